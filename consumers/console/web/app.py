"""Puts the console's web application together."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from flask import Flask, Response, current_app, jsonify, render_template, request
from jinja2 import ChoiceLoader, PackageLoader
from pydantic import ValidationError
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from stream_gmm.errors import StreamGMMError
from stream_gmm.monitoring.report import rendering, wording
from stream_gmm.settings.console import ConsoleSettings

from ...http.server import serving
from ..store.calendar import MOST_A_DAY
from ..store.queue import MOST_COUNTED
from ..views.player import MOST_LISTED
from . import charts, context, guards, reading, writing


@contextmanager
def serving_console(store: Path, settings: ConsoleSettings) -> Iterator[str]:
    """Serve in the background, and give the URL."""
    app = create_app(store, settings)
    # Compiling the templates and importing Matplotlib would otherwise delay the first pages.
    for name in app.jinja_env.list_templates(["html"]):
        app.jinja_env.get_template(name)
    charts.alerts_over_time([0.0], UTC)
    with serving(app, settings.host, settings.port, "console") as url:
        yield url


def create_app(store: Path, settings: ConsoleSettings) -> Flask:
    guards.check_exposure(settings)
    app = Flask(__package__)
    app.config.update(STORE=store, TIME_ZONE=settings.time_zone, SEND_FILE_MAX_AGE_DEFAULT=300)
    _add_templates(app)
    app.before_request(partial(guards.admit, settings))
    app.after_request(guards.protect)
    app.teardown_request(context.close_database)
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(ValidationError, _refuse_values)
    for failure in (sqlite3.DatabaseError, StreamGMMError):
        app.register_error_handler(failure, _store_failed)
    app.register_blueprint(reading.routes)
    app.register_blueprint(reading.routes, name="api", url_prefix="/api")
    app.register_blueprint(writing.routes)
    app.add_url_rule("/", "home", reading.incidents)
    app.add_url_rule("/page.css", "style_sheet", _style_sheet)
    app.add_url_rule("/-/healthy", "healthy", lambda: Response("healthy\n", mimetype="text/plain"))
    return app


def _add_templates(app: Flask) -> None:
    loader = ChoiceLoader([PackageLoader(__package__), rendering.TEMPLATES])
    app.jinja_options = {**rendering.OPTIONS, "loader": loader}
    app.jinja_env.filters |= wording.FILTERS | {"when": _when}
    app.jinja_env.globals |= {
        "charts": charts,
        "author": context.author,
        "filtered_url": context.filtered_url,
        "here": context.here,
        "link": context.link,
        "zone": context.zone,
        "LONGEST_NOTE": writing.LONGEST_NOTE,
        "MOST_A_DAY": MOST_A_DAY,
        "MOST_COUNTED": MOST_COUNTED,
        "MOST_LISTED": MOST_LISTED,
    }


def _when(time: datetime | float, *, seconds: bool = False) -> str:
    return wording.when(time, context.zone(), seconds=seconds)


def _style_sheet() -> Response:
    """The style sheet that the console shares with the report."""
    return Response(
        render_template("page.css"), mimetype="text/css", headers={"Cache-Control": "max-age=300"}
    )


def _refuse_values(error: ValidationError) -> Response:
    problems = (": ".join([*map(str, each["loc"][:1]), each["msg"]]) for each in error.errors())
    return _refuse(BadRequest("; ".join(problems)))


def _store_failed(error: Exception) -> Response:
    """The store is locked or damaged, or its disk is full."""
    current_app.logger.error("cannot use the store", extra={"cause": str(error)})
    cause = error.__cause__ or error
    return _refuse(ServiceUnavailable(f"The store cannot be used, so nothing was saved: {cause}."))


def _refuse(error: HTTPException) -> Response:
    if request.path.startswith("/api/"):
        response = jsonify(error=error.description)
    else:
        response = Response(render_template("error.html", error=error))
    response.status_code = error.code or 500
    response.headers.extend(each for each in error.get_headers() if each[0] != "Content-Type")
    return response
