"""The one way to take rows from parallel columns, to join them, and to save them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .arrays import Selection, State
from .texts import Texts


@dataclass(frozen=True, eq=False)
class Columnar:
    """Each field is an array with rows along its first axis, `Texts`, or a tuple of those."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def take(self, selection: Selection) -> Self:
        return type(self)(*(take(column, selection) for column in vars(self).values()))

    def with_columns(self, **columns: Any) -> Self:
        """As `dataclasses.replace`, at a fifth of its cost, which matters to a batch of one."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **columns)
        return copy

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*map(_join, zip(*(vars(part).values() for part in parts), strict=True)))

    def state(self) -> State:
        return {name: _saved(column) for name, column in vars(self).items()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**{name: _restored(column) for name, column in state.items()})


def take(column: Any, selection: Selection) -> Any:
    if isinstance(column, tuple):
        return tuple(take(each, selection) for each in column)
    return column.take(selection) if isinstance(column, Texts | Columnar) else column[selection]


def _join(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], tuple):
        return tuple(map(_join, zip(*parts, strict=True)))
    if isinstance(parts[0], Texts | Columnar):
        return type(parts[0]).join(parts)
    return np.concatenate(parts)


def _saved(column: Any) -> Any:
    if isinstance(column, tuple):
        return {"fields": list(map(_saved, column))}
    return list(column) if isinstance(column, Texts) else column.copy()


def _restored(column: Any) -> Any:
    if isinstance(column, dict):
        return tuple(map(_restored, column["fields"]))
    return Texts.of(column) if isinstance(column, list) else column
