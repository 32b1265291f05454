"""Columns that identify rows, or nearly do. A split on one fits the training rows and says nothing about new ones."""

import re
from typing import Any

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers
from whytree.data.columns import typed_column
from whytree.data.raw import Coded, open_table
from whytree.data.table import Table

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|no\.?|nr\.?|number|#))$|[a-z]I[dD]$|^(?i:id|unnamed)[\W_]|번호$")
_FEWEST_ROWS = 5
_MANY_ROWS = 50
_MANY_LEVELS = 20
_HEAD = 64
_OLDEST = 120  # a table by age or by percent has a row for each
# Whole numbers that are years, months such as 202603, or days such as 20260304.
_DATES = ((1_500, 2_200), (190_001, 220_012), (19_000_101, 22_001_231))


def identifiers_in_frame(frame: Any, targets: Floats, are_classes: bool, are_counts: bool, n_dropped: int) -> list[str]:
    """Of a pandas frame. They are found before it is encoded, since they may have more levels than a model can hold.

    A small table of counts may have one row for each level. `n_dropped` rows have been left out.
    """
    raw, head, found = open_table(frame), open_table(frame.head(_HEAD * _HEAD)), []
    for index, name in enumerate(frame.columns):
        top = typed_column(head, index, categorical=False)
        if isinstance(top, Coded) and top.order != "ranked" and 3 * len(top.distinct) > (top.codes >= 0).sum():
            found += [name] * _are_names(raw.coded(index).codes, targets, are_classes, are_counts)
        elif not isinstance(top, Coded) and top.held == "numbers" and _whole_and_varied(top.values[:_HEAD, None])[0]:
            found += [name] * _are_serial_numbers(name, frame[name].to_numpy(np.float64), n_dropped)
    return found


def identifiers_in_table(table: Table, targets: Floats, are_classes: bool, are_counts: bool) -> list[str]:
    if len(table) < _FEWEST_ROWS:
        return []
    columns, head, found = table.schema.columns, table.values[:_HEAD], []
    for index in np.flatnonzero(_whole_and_varied(head)).tolist():
        column, values = columns[index], table.values[:, index]
        if column.kind == "category" and len(column.levels) >= _FEWEST_ROWS:
            found += [column.name] * _are_names(
                np.nan_to_num(values, nan=-1).astype(np.int64), targets, are_classes, are_counts
            )
        elif column.kind == "number" and not column.written.duration:
            found += [column.name] * _are_serial_numbers(column.name, values)
    return found


def _whole_and_varied(head: Floats) -> Flags:
    """For each column of a table's first rows, whether it may be one. This spares nearly all the others a pass."""
    ordered = np.sort(head, axis=0)
    n_repeats, n_present = (ordered[1:] == ordered[:-1]).sum(axis=0), (head == head).sum(axis=0)
    return (3 * n_repeats < 2 * n_present) & ((head == np.floor(head)).sum(axis=0) == n_present)


def _are_names(codes: Integers, targets: Floats, are_classes: bool, are_counts: bool) -> bool:
    """Whether nearly every row has a level of its own; or most do, and those that share one have little else alike."""
    present = codes >= 0
    sizes = np.bincount(codes[present])
    n_levels, n_rows = np.count_nonzero(sizes), int(present.sum())
    if n_levels > 0.9 * n_rows:
        return n_rows >= (_MANY_LEVELS if are_counts else _FEWEST_ROWS)
    if are_counts or n_levels < _MANY_LEVELS or 2 * n_levels <= n_rows:
        return False
    return _share_foretold(codes[present], sizes, targets[present], are_classes) < 0.25


def _share_foretold(codes: Integers, sizes: Integers, targets: Floats, are_classes: bool) -> float:
    """The covariance of a row's target with those of the other rows of its level, as a share of the variance.

    It is 1 if the level always tells the target, and near 0 for noise. A row that is alone in its level adds nothing.
    """
    n_others = sizes[codes] - 1
    shared = n_others > 0
    if are_classes:
        classes = targets.astype(np.int64)
        _, cell, n_in_cell = np.unique(codes * (classes.max() + 1) + classes, return_inverse=True, return_counts=True)
        chance = float(np.square(np.bincount(classes) / len(classes)).sum())
        covariances, variance = (n_in_cell[cell] - 1)[shared] / n_others[shared] - chance, 1 - chance
    else:
        centred = targets - targets.mean()
        others = np.bincount(codes, centred)[codes] - centred
        covariances, variance = (centred * others)[shared] / n_others[shared], float(centred.var())
    return float(covariances.sum()) / len(codes) / variance if variance else 0.0


def _are_serial_numbers(name: str, values: Floats, n_dropped: int = 0) -> bool:
    """Whether whole numbers are distinct by design. Prices and measurements may be so too, but only by chance."""
    head = values[: _HEAD * _HEAD]
    if len(values) < _FEWEST_ROWS or not _are_mostly_distinct(head) or not _are_mostly_distinct(values):
        return False
    if not np.isfinite(values).all() or (values != np.floor(values)).any():
        return False
    if _ID_NAME.search(name):
        return True
    ordered = np.unique(values)
    low, high, n_rows = ordered[0], ordered[-1], len(values)
    if len(ordered) < n_rows or any(first <= low and high <= last for first, last in _DATES):
        return False
    if low >= 0 and high <= n_rows + n_dropped and high - low < n_rows + n_dropped and (values == ordered).all():
        return True
    if low > 1 and high <= _OLDEST:
        return False
    # So many values drawn from so narrow a range would have had repeats: about n² / 2 over the range.
    return bool(n_rows >= _MANY_ROWS and n_rows**2 / (2 * (high - low + 1)) >= 20 and not _are_steps(ordered))


def _are_mostly_distinct(values: Floats) -> bool:
    ordered = np.sort(values)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1])) > 0.9 * len(values)


def _are_steps(ordered: Floats) -> bool:
    """Whether they are multiples of a step, as doses and round prices are, and serial numbers are not."""
    return bool(np.gcd.reduce(np.diff(ordered).astype(np.int64)) > 1)
