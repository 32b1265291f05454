"""One column of a file becomes the rows of a frame, by what the file, the options and any model say of it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from whytree._base.errors import DataError
from whytree._base.messages import tr
from whytree.data.columns import are_missing
from whytree.data.files import codes, learning
from whytree.data.files.cells import UNDECLARED, Array, Declared, Remarks, is_text, shown
from whytree.data.files.columns import TextColumn
from whytree.data.files.conventions import Conventions
from whytree.data.files.matching import match_column, on_trained_scale
from whytree.data.files.options import ReadOptions
from whytree.data.raw import plain_arrow
from whytree.data.reading import is_missing, read_number
from whytree.data.schema import Column, Written


@dataclass
class Typed:
    rows: Any  # an array that pandas takes
    written: Written
    remarks: Remarks = field(default_factory=Remarks)
    codes: tuple[tuple[str, str], ...] = ()  # as `Described.labels`
    in_order: bool = False  # as `Declared.in_order`


def type_column(conventions: Conventions, position: int, trained: Column | None) -> Typed:
    cells, options = conventions.cells, conventions.options
    name, declared = cells.names[position], cells.declared.get(position, UNDECLARED)
    written = _as_told(name, declared.written, trained, options)
    is_categorical = options.is_categorical(name) or (declared.kind is not None and not options.is_numeric(name))
    column = _read(
        name, _readable(name, cells.columns[position]), conventions, written, trained, declared, is_categorical
    )
    column.rows = _without_markers(column.rows, column.written)
    # JSON has no infinity, and no model has learnt from one.
    column.written = replace(column.written, missing_numbers=tuple(filter(math.isfinite, written.missing_numbers)))
    column.in_order = declared.in_order or (is_categorical and bool(declared.labels))

    if trained is not None and not trained.withheld:
        if trained.has_levels and declared.labels:
            column.rows = codes.as_model_knows(column.rows, declared.labels, trained)
        return column
    if is_categorical and declared.labels:
        column.rows, column.codes = codes.with_labels(column.rows, declared.labels, declared.kind == "ordered")
    elif is_categorical or (trained is not None and trained.withheld == "number"):
        column.rows = pd.Categorical(column.rows)
    if (levels := options.ordered_levels(name)) is not None or (is_categorical and declared.kind == "ordered"):
        if levels == [] and _has_no_order(column, declared):
            raise DataError(
                tr(
                    "Column {column} holds words, which have no order of their own. List them from the lowest, as in "
                    "{option}.",
                    column=shown(name),
                    option=options.spell("ordered", f"{name}=low,middle,high"),
                )
            )
        column.rows = codes.in_order(name, column.rows, levels or (), column.codes, written, cells)
    if name in options.categorical and levels is None:
        column.rows = column.rows.as_unordered()
    return column


def _has_no_order(column: Typed, declared: Declared) -> bool:
    """Codes have an order, and so do the levels that a file lists."""
    is_listed = column.in_order or column.rows.ordered or declared.kind == "ordered"
    words = (level for level in column.rows.categories if isinstance(level, str) and not level.isdecimal())
    return not is_listed and any(words)


def _as_told(name: str, declared: Written, trained: Column | None, options: ReadOptions) -> Written:
    """What the model or else the file says, with the markers of all three."""
    written, markers = declared if trained is None else trained.written, options.markers(name)
    if not markers and not options.merge_case and (trained is None or declared is UNDECLARED.written):
        return written
    numbers = [number for marker in markers if not math.isnan(number := read_number(marker, options.decimal)[0])]
    return replace(
        written,
        missing=tuple(dict.fromkeys((*written.missing, *declared.missing, *markers))),
        missing_numbers=tuple(dict.fromkeys((*written.missing_numbers, *declared.missing_numbers, *numbers))),
        missing_range=declared.missing_range or written.missing_range,
        ignore_case=written.ignore_case or options.merge_case,
    )


def _readable(name: str, cells: Array) -> Array:
    cells = plain_arrow(cells)
    kind = cells.type
    is_bytes = pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)
    if is_bytes or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        raise DataError(
            tr("Column {column} holds lists, records or bytes. Give each part a column of its own.", column=shown(name))
        )
    return cells


def _read(
    name: str,
    cells: Array,
    conventions: Conventions,
    written: Written,
    trained: Column | None,
    declared: Declared,
    is_categorical: bool,
) -> Typed:
    is_listed = pa.types.is_dictionary(cells.type) and is_text(pa.array([], cells.type.value_type))
    if not is_listed and not is_text(cells):
        rows = _typed_rows(cells)
        if trained is not None and trained.kind == "number" and declared.written.fraction:
            rows = on_trained_scale(rows, trained.written)
        elif trained is not None and _may_be_fractions(rows, trained.written):
            doubt = tr(
                "Column {column} held percentages in training, with 12% as 12, and all its values here lie within 1. "
                "If they are fractions, multiply them by 100.",
                column=shown(name),
            )
            return Typed(rows, written, Remarks(doubts=[doubt]))
        return Typed(rows, written)

    column = TextColumn(name, cells.cast(pa.large_string()) if is_listed else cells, conventions, written)
    if declared.labels:
        rows = column.labels()
    elif trained is not None and not (trained.withheld and is_listed):
        rows = match_column(column, trained, declared.written.fraction)
    elif conventions.options.is_numeric(name):
        rows = learning.chosen_numbers(column)
    elif is_listed:
        rows = learning.listed_categories(column, cells.to_pandas().dtype)
    else:
        rows = learning.chosen_categories(column) if is_categorical else learning.learn_column(column)
    return Typed(rows, column.written, column.remarks)


def _may_be_fractions(rows: Any, trained: Written) -> bool:
    """Only .xlsx says which numbers are shown as percentages."""
    is_percent = trained.unit == "%" and not trained.fraction and rows.dtype.kind == "f"
    return is_percent and 0 < np.fmax.reduce(np.abs(rows), initial=0) <= 1


def _typed_rows(cells: Array) -> Any:
    if pa.types.is_decimal(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_integer(cells.type) and cells.null_count:
        cells = cells.cast(pa.float64(), safe=False)
    elif pa.types.is_boolean(cells.type) and cells.null_count:
        return pd.arrays.BooleanArray(*(np.asarray(part) for part in (pc.fill_null(cells, False), cells.is_null())))
    elif pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))  # older pandas would take nanoseconds, which end in 2262
    if pa.types.is_float64(cells.type):  # pandas would lend it read-only, and the whole frame would be copied
        return cells.to_numpy(zero_copy_only=False)
    series = cells.to_pandas()
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _without_markers(rows: Any, written: Written) -> Any:
    """A marker such as -999 also stands for -999.0, and for that number in a format that has types."""
    if not (written.missing_numbers or written.missing_range):
        return rows
    if isinstance(rows, pd.Categorical):
        return rows.remove_categories([level for level in rows.categories.tolist() if is_missing(written, level)])
    if isinstance(rows, np.ndarray) and rows.dtype.kind in "iuf" and (marked := are_missing(written, rows)).any():
        return np.where(marked, np.nan, rows)
    return rows
