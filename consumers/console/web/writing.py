"""The addresses that change something: verdicts, and the reader's own preferences."""

from flask import Blueprint, Response, abort, redirect, render_template, request
from pydantic import BaseModel, Field
from werkzeug import Response as Redirect

from stream_gmm.detection.feedback import Verdict
from stream_gmm.events.durations import DAY

from ..store.verdicts import add_verdict
from ..views.status import status_view
from .context import author, database, link, zone_names
from .reading import find

routes = Blueprint("writes", __name__)

LONGEST_NOTE, LONGEST_NAME = 2000, 100


class Decision(BaseModel, extra="forbid", str_strip_whitespace=True):
    verdict: Verdict
    note: str = Field("", max_length=LONGEST_NOTE)
    author: str = Field("", max_length=LONGEST_NAME)


@routes.post("/api/incidents/<incident_id>/verdict")
def judge_one(incident_id: str) -> Response:
    decision, found = Decision.model_validate_json(request.get_data()), find(incident_id)
    name = author(decision.author)
    add_verdict(database(), [found.incident_id], decision.verdict, name, decision.note)
    return Response(find(incident_id).model_dump_json(), mimetype="application/json")


@routes.post("/verdicts")
def judge() -> Redirect:
    """The form says which incident to show afterwards. With none, it is the queue."""
    form, chosen = request.form, request.form.getlist("incident")
    note = form.get("note", "").replace("\r\n", "\n")
    decision = Decision.model_validate({"verdict": form.get("verdict"), "note": note})
    if not add_verdict(database(), chosen, decision.verdict, author(), decision.note):
        abort(400, "No incident that the console holds was chosen.")
    # An incident that is opened again is the one to look at.
    if shown := form.get("stay" if decision.verdict == "open" else "then"):
        return redirect(link("incident", incident_id=shown, judged=chosen), 303)
    return redirect(link("incidents", page=form.get("page"), judged=chosen), 303)


@routes.get("/preferences")
def preferences() -> str:
    return render_template("preferences.html", zones=zone_names(), status=status_view(database()))


@routes.post("/preferences")
def prefer() -> Redirect:
    response = redirect(link("incidents"), 303)
    for name in ("author", "zone"):
        value = request.form.get(name, "").strip()[:LONGEST_NAME]
        response.set_cookie(name, value, max_age=365 * DAY, httponly=True, samesite="Lax")
    return response
