"""What every request has: the store, and the reader's name, time zone and filters."""

import getpass
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from flask import current_app, g, request, url_for
from pydantic import AwareDatetime, BaseModel, Field

from ..store.database import Database, connect
from ..store.queue import Filters

Model = TypeVar("Model", bound=BaseModel)
Page = Annotated[int, Field(ge=1, le=10**9)]


class PageArguments(BaseModel):
    """The rest of the query string: whom a page is about, and where in its lists the reader is."""

    id: str = ""
    """A player's id. It is not a part of the path, since it may be any text, even `..`."""
    value: str = ""
    alert: str = ""
    page: Page = 1
    alerts_page: Page = 1
    accounts_page: Page = 1
    events_since: AwareDatetime | None = None


def store_path() -> Path:
    return Path(current_app.config["STORE"])


def database() -> Database:
    if "database" not in g:
        g.exits = ExitStack()
        g.database = g.exits.enter_context(connect(store_path()))
    db: Database = g.database
    return db


def close_database(_: BaseException | None) -> None:
    if "exits" in g:
        g.exits.close()


def arguments(model: type[Model]) -> Model:
    """The query string, checked. A form sends its empty fields too, which count as not given."""
    return model.model_validate({name: value for name, value in request.args.items() if value})


def filtered_url(endpoint: str, **values: Any) -> str:
    """An address that keeps the queue's filters, so that next and previous follow them."""
    kept: dict[str, Any] = {name: request.args.get(name) or None for name in Filters.model_fields}
    return url_for(endpoint, **kept | values)


def link(page: str, /, **values: Any) -> str:
    return filtered_url(f"pages.{page}", **values)


def here(**changes: Any) -> str:
    """This page's address, with some arguments changed."""
    given: dict[str, Any] = {
        name: value for name, value in request.args.items() if name in PageArguments.model_fields
    }
    return filtered_url(request.endpoint or "", **given | changes | (request.view_args or {}))


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones())


def zone() -> ZoneInfo:
    chosen = request.cookies.get("zone")
    return ZoneInfo(
        chosen if chosen and chosen in zone_names() else current_app.config["TIME_ZONE"]
    )


def author(claimed: str = "") -> str:
    """The name to keep with a verdict.

    A program that signs in may claim to act for someone. Without users, names are taken on trust.
    """
    if g.user:
        return f"{claimed} (through {g.user})" if claimed else str(g.user)
    return claimed or request.cookies.get("author") or _account_name()


def _account_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return "analyst"
