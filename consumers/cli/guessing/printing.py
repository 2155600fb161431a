"""Writes a draft as a settings file, with its remarks as comments."""

from collections.abc import Iterator
from typing import Any, get_args

from stream_gmm.settings.events import EventSettings, RoleName

from ...sinks.logging import printable
from .draft import Draft

_ORDER = list(EventSettings.model_fields)


def settings_lines(draft: Draft) -> Iterator[str]:
    yield "# Guessed from a sample: check each line, then pass this file with --config."
    if draft.open:
        yield f"# Nothing runs until you fill in these keys: {', '.join(draft.open)}."
    else:
        yield f"# With these settings the start of the sample gives {draft.outcome}."
    yield "\n[events]"
    for key in sorted(draft.values, key=_ORDER.index):
        yield _line(key, draft.values[key], draft.remarks.get(key, ""))
    if draft.doubt:
        yield f"\n# Still to settle: {printable(draft.doubt)}"
    if draft.left_out:
        yield "\n# Left out of numeric and categorical:"
        yield from (f"#   {printable(path)}: {why}" for path, why in draft.left_out.items())
    if draft.roles:
        yield f"\n[events.roles]  # each is one of {', '.join(get_args(RoleName))}"
    for name, (role, count) in draft.roles.items():
        if role == "unsure":
            yield "# " + _line(_toml(name), "", f"{count:,} left out of spend until given a role")
        else:
            yield _line(_toml(name), role, f"{count:,} in the sample")
    if draft.currency:
        yield f"\n[currencies]\ndefault = {_toml(draft.currency)}"


def _line(key: str, value: Any, remark: str) -> str:
    return f"{key} = {_toml(value)}" + (f"  # {printable(remark)}" if remark else "")


def _toml(value: Any) -> str:
    """
    >>> print(_toml({"a.b": ['5" disk', False]}))
    { "a.b" = ["5\\U00000022 disk", false] }
    """
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str):
        safe = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
        return f'"{"".join(safe)}"'
    return str(value).lower()
