"""What a model knows of the table it learnt from: its columns, their levels, and the target."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

Level = str | bool | int | float
Kind = Literal["number", "date", "category", "ordered"]

# Levels of a pandas categorical sort by code point, unless `frame.attrs[DECLARED_ORDER]` lists the column's name.
# The ARFF reader needs this: C4.5's ties follow the declared order, yet the levels are not ranked.
DECLARED_ORDER = "whytree.declared_order"

EPOCH = datetime(1970, 1, 1)


class Column(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One predictor.

    Every value is encoded as a float64, with NaN for missing: a number as itself, a date as seconds since 1970
    (in UTC if it has a time zone), and a level as its position in `levels`. A boolean column is a category with
    the levels False and True.
    """

    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordered")

    @property
    def is_boolean(self) -> bool:
        return bool(self.levels) and all(isinstance(level, bool) for level in self.levels)


class Schema(msgspec.Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """The predictors, in order. Columns of an array have no names of their own and are called x0, x1, ..."""

    columns: tuple[Column, ...]
    named: bool = True

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def n_levels(self) -> NDArray[np.int64]:
        """Zero for numbers and dates."""
        return np.array([len(column.levels) for column in self.columns], np.int64)

    @cached_property
    def all_numbers(self) -> bool:
        return all(column.kind == "number" for column in self.columns)

    def of_kind(self, *kinds: Kind) -> NDArray[np.int64]:
        """The positions of the columns of these kinds."""
        return np.array([index for index, column in enumerate(self.columns) if column.kind in kinds], np.int64)


def level_text(level: object) -> str:
    """A level or class as people write it: 3.0 is `3`, since a gap turns pandas' whole numbers into floats."""
    if isinstance(level, float) and level.is_integer() and abs(level) < 1e15:
        return str(int(level))
    return str(level)


def to_datetime(seconds: float) -> datetime:
    """The moment that an encoded date stands for, to the nearest microsecond."""
    return EPOCH + timedelta(seconds=seconds)


def name_list(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message, cut short if there are many."""
    quoted = [f'"{name}"' for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more
