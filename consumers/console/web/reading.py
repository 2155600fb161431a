"""The addresses that show something. Each is a page, and under /api the same as JSON."""

from collections.abc import Iterator

from flask import Blueprint, Response, abort, render_template, request
from pydantic import BaseModel

from ..store.database import connect
from ..store.merges import shown_as
from ..store.queue import Filters, Queue
from ..store.verdicts import all_feedback
from ..views.incident import incident_view
from ..views.listing import CaseView, case, cases, queue_view
from ..views.player import link_view, player_view
from ..views.status import status_view
from .context import PageArguments, arguments, database, store_path, zone
from .export import csv_lines

routes = Blueprint("pages", __name__)


@routes.get("/incidents")
def incidents() -> Response:
    filters = arguments(Filters)
    view = queue_view(database(), filters, zone(), arguments(PageArguments).page)
    return _answer("queue.html", view, filters=filters)


@routes.get("/incidents/<incident_id>")
def incident(incident_id: str) -> Response:
    at, found = arguments(PageArguments), find(incident_id)
    pages = at.alerts_page, at.accounts_page
    queue = Queue(database(), arguments(Filters), zone())
    view = incident_view(database(), found, queue, zone(), at.alert, *pages)
    return _answer("incident.html", view)


@routes.get("/player")
def player() -> Response:
    at = arguments(PageArguments)
    view = player_view(database(), at.id, zone(), at.page, at.events_since)
    if not view:
        abort(404, "The console holds nothing of this player.")
    return _answer("player.html", view, since=at.events_since)


@routes.get("/link")
def link() -> Response:
    at = arguments(PageArguments)
    return _answer("link.html", link_view(database(), at.value, at.page))


@routes.get("/status")
def status() -> Response:
    return _answer("notices.html", status_view(database()))


@routes.get("/incidents.csv")
def export() -> Response:
    path, filters, reader = store_path(), arguments(Filters), zone()

    def lines() -> Iterator[str]:
        with connect(path) as db:
            yield from csv_lines(cases(db, Queue(db, filters, reader, whole=True).ids()))

    return _download("incidents.csv", "text/csv", lines())


@routes.get("/feedback.jsonl")
def feedback() -> Response:
    path = store_path()

    def lines() -> Iterator[str]:
        with connect(path) as db:
            yield from (f"{record.model_dump_json()}\n" for record in all_feedback(db))

    return _download("feedback.jsonl", "application/jsonl", lines())


def find(incident_id: str) -> CaseView:
    """An incident, or the one that it has become a part of."""
    db = database()
    return case(db, shown_as(db, incident_id)) or abort(404, "The console holds no such incident.")


def _answer(template: str, view: BaseModel, **more: object) -> Response:
    if request.blueprint == "api":
        return Response(view.model_dump_json(), mimetype="application/json")
    db = database()
    judged = list(cases(db, request.args.getlist("judged")))
    return Response(
        render_template(template, **vars(view), **more, status=status_view(db), judged=judged)
    )


def _download(name: str, kind: str, lines: Iterator[str]) -> Response:
    return Response(
        lines, mimetype=kind, headers={"Content-Disposition": f"attachment; filename={name}"}
    )
