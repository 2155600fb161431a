"""Fills a store from the files of incidents and alerts that a replay wrote."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from stream_gmm.detection.feedback import complaint
from stream_gmm.errors import StreamGMMError

from .store.database import Database, transaction

Model = TypeVar("Model", bound=BaseModel)

_AT_ONCE = 5000


def load(
    db: Database, path: Path, model: type[Model], write: Callable[[Database, list[Model]], None]
) -> None:
    """Parse each line of a JSON Lines file as a `model`, and store them with `write`."""

    def parse(number: int, line: str) -> Model:
        try:
            return model.model_validate_json(line)
        except ValidationError as error:
            problem = f"{path} line {number} is no {model.__name__}: {complaint(error)}"
            raise StreamGMMError(problem) from None

    with path.open(encoding="utf-8-sig", errors="replace") as file:
        records = (parse(number, line) for number, line in enumerate(file, 1) if line.strip())
        while some := list(islice(records, _AT_ONCE)):
            with transaction(db):
                write(db, some)
