"""Reads the settings from a TOML file and the environment, with errors that name the key."""

import contextlib
import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from ..errors import SettingsError
from . import Settings

PREFIX = "STREAM_GMM_"


def load_settings(path: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    """The defaults, overridden by the file, overridden by `STREAM_GMM_SECTION__KEY` variables."""
    values = _read(path) if path else {}
    variables = {}
    for name, text in environ.items():
        if name.startswith(PREFIX) and "__" in name:
            key = name.removeprefix(PREFIX).lower().replace("__", ".")
            _assign(values, key, _parse(key, text))
            variables[key] = name
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(_explain(error, variables)) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read the settings file {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML in UTF-8: {error}") from None


def _assign(values: dict[str, Any], key: str, value: Any) -> None:
    *tables, name = key.split(".")
    for table in tables:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise SettingsError(f"{key}: {table} is not a table")
    values[name] = value


def _parse(key: str, text: str) -> Any:
    """Turn a variable's text into the list, table or `false` that its key takes."""
    choices = _choices(key)
    if text.lower() == "false" and Literal[False] in choices:
        return False
    are_collections = [get_origin(each) in (tuple, dict) for each in choices]
    if any(are_collections) and text.lstrip().startswith(("[", "{")):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {text}")["value"]
    elif all(are_collections):
        return [item.strip() for item in text.split(",") if item.strip()]
    return text


def _choices(key: str) -> list[Any]:
    """The types that a key may have. An entry of a table has the type of the table's values."""
    known = dict(_keys(Settings))
    table = known.get(key.rpartition(".")[0])
    annotation = get_args(table)[1] if get_origin(table) is dict else known.get(key)
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    return [get_args(each)[0] if get_origin(each) is Annotated else each for each in members]


def _keys(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every dotted key with its type, those inside lists of tables too."""
    for name, field in model.model_fields.items():
        yield prefix + name, field.annotation
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from _keys(inner, f"{prefix}{name}.")


def _explain(error: ValidationError, variables: Mapping[str, str]) -> str:
    """One line for each wrong key. Values are left out, since one may be a secret."""
    known = dict(_keys(Settings))
    problems: dict[str, str] = {}
    for each in error.errors():
        path = [part for part in each["loc"] if isinstance(part, str)]
        source = variables.get(".".join(path))
        if each["type"] == "extra_forbidden":
            key = ".".join(path)
            problem = f"unknown key; the nearest is {_nearest(key, list(known))}"
        else:
            # pydantic ends the path with the member of a union that it tried.
            while path and ".".join(path) not in known:
                path.pop()
            key, problem = ".".join(path), each["msg"].removeprefix("Value error, ")
        source = source or next(
            (name for at, name in variables.items() if f"{at}.".startswith(f"{key}.")), ""
        )
        problems.setdefault(f"{key} (from {source})" if source else key, problem)
    return "\n".join(f"{key}: {problem}" if key else problem for key, problem in problems.items())


def _nearest(key: str, known: list[str]) -> str:
    """Prefer the same name in another section, as when a section's heading was forgotten."""
    name = key.rpartition(".")[2].lower()
    namesakes = [each for each in known if each.rpartition(".")[2] == name]
    return difflib.get_close_matches(key.lower(), namesakes or known, n=1, cutoff=0)[0]
