"""The first reading of the table: its schema, its classes, and the values or bins that each column is counted by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat
from dask.delayed import Delayed

from whytree._base import limits
from whytree._base.dtypes import Floats, Integers
from whytree._base.errors import DataError
from whytree.data.columns import descriptions, learn_levels, number_column, typed_column
from whytree.data.raw import Coded, Numbers, RawTable, open_table
from whytree.data.schema import UNDESCRIBED, Column, Described, Schema, name_list
from whytree.data.table import Table, check_shape, chosen_columns, refuse_infinite
from whytree.data.target import Target, learn_classes, learn_numbers, read_weights
from whytree.distributed.partitions import Partition, in_partition
from whytree.distributed.quantiles import Summary
from whytree.distributed.rounds import add_up, task


@dataclass(frozen=True, eq=False)
class Coding:
    """How every partition is encoded. A cell's code is the place of its value in `values[column]`."""

    schema: Schema
    target: Target
    n_rows: int
    values: list[Floats]  # ascending: the levels' numbers, the distinct values, or each bin's largest; and then NaN
    level_codes: list[dict[Any, float]]  # for each column, from what a cell holds to its level
    binned: tuple[int, ...]


class _Seen(NamedTuple):
    """What some partitions hold in one column. Cells of no declared type may be numbers in one and text in another."""

    numbers: dict[bool, Summary]  # by whether they are dates
    distinct: list[Any] | None = None
    order: Any = "values"  # as in `Coded`
    form: Numbers | None = None  # the type and zone of its numbers, with none of them

    @property
    def kinds(self) -> list[bool | None]:
        """A partition in which the column is empty has no say."""
        held = [is_date for is_date, summary in self.numbers.items() if len(summary.values)]
        return [*held, *[None] * (self.distinct is not None)]


class _Survey(NamedTuple):
    n_rows: int
    names: list[str] | None
    columns: list[_Seen]
    target_name: str = ""
    labels: Any = None  # one row of y for each class
    described: str = "{}"  # as in `RawTable`
    target_described: Described = UNDESCRIBED


def survey(partitions: Sequence[Delayed], categorical_features: Any, classifies: bool, max_bins: int) -> Coding:
    """The schema and the classes are those that the whole table would have in memory."""

    def read(mixed: set[int]) -> _Survey:
        look = partial(_look_at, categorical_features, mixed, classifies, max_bins)
        parts = [task(look, number, partition) for number, partition in enumerate(partitions)]
        return add_up("the survey", parts, partial(_merge, max_bins))

    found = read(set())
    check_shape(found.n_rows, len(found.columns))
    if mixed := {index for index, seen in enumerate(found.columns) if len(seen.kinds) > 1}:
        found = read(mixed)

    columns, values, level_codes, binned = [], [], [], []
    names = _names(found.names, len(found.columns))
    each_column = zip(names, found.columns, descriptions(found.described, names), strict=True)
    for index, (name, seen, described) in enumerate(each_column):
        if seen.distinct is None:
            assert seen.form is not None
            summary = seen.numbers[seen.form.is_date].thinned(max_bins)
            known, codes = summary.values, {}
            column = number_column(name, replace(seen.form, values=known), described)
            binned += [] if summary.complete else [index]
        else:
            column, numbers = learn_levels(
                name, Coded(np.arange(len(seen.distinct)), seen.distinct, seen.order), described
            )
            known = np.arange(len(column.levels), dtype=np.float64)
            codes = dict(zip(seen.distinct, numbers.tolist(), strict=True))
        columns.append(column)
        values.append(np.append(known, np.nan))
        level_codes.append(codes)
    classes = learn_classes(found.labels)[0].classes if classifies else None
    target = Target(found.target_name, classes, found.target_described)
    schema = Schema(tuple(columns), named=found.names is not None)
    return Coding(schema, target, found.n_rows, values, level_codes, tuple(binned))


def _names(names: list[str] | None, n_columns: int) -> list[str]:
    return names or [f"x{index}" for index in range(n_columns)]


def _look_at(
    categorical_features: Any, mixed: set[int], classifies: bool, max_bins: int, number: int, partition: Partition
) -> _Survey:
    X, y, sample_weight = partition
    raw = open_table(X)
    if not raw.n_rows:  # its types are often not those of the others
        return _Survey(0, None, [])
    names = _names(raw.names, raw.n_columns)
    forced = chosen_columns(categorical_features, names) | mixed
    with in_partition(number):
        target, targets = learn_classes(y) if classifies else learn_numbers(y)
        weights = None if sample_weight is None else read_weights(sample_weight, raw.n_rows)
        columns = [_see(raw, index, name, index in forced, weights, max_bins) for index, name in enumerate(names)]
    labels = y.take(_first_rows(targets), axis=0) if classifies else None
    return _Survey(raw.n_rows, raw.names, columns, target.name, labels, raw.described, target.described)


def _first_rows(classes: Floats) -> Integers:
    """Where each class first occurs."""
    firsts = pd.Series(classes).drop_duplicates()
    return firsts.sort_values().index.to_numpy()


def _see(raw: RawTable, index: int, name: str, categorical: bool, weights: Floats | None, max_bins: int) -> _Seen:
    column = typed_column(raw, index, categorical)
    if isinstance(column, Coded):
        _check_levels(name, column.distinct)
        return _Seen({}, column.distinct, column.order)
    values = column.values
    if weights is not None:
        values, weights = values[weights > 0], weights[weights > 0]
    if np.isinf(values).any():
        raise refuse_infinite(Table(Schema((Column(name, "number"),)), column.values[:, None]), 0)
    return _Seen({column.is_date: Summary.of(values, weights, max_bins)}, form=replace(column, values=np.empty(0)))


def _check_levels(name: str, distinct: list[Any]) -> None:
    """Checked at every step, so that a column of identifiers is refused before it is gathered."""
    remedy = "If it identifies rows or holds free text, leave it out."
    limits.check_limit(len(distinct), limits.MAX_LEVELS, f'Column "{name}" has at least {{}} levels', remedy)


def _merge(max_bins: int, *surveys: _Survey) -> _Survey:
    parts = [each for each in surveys if each.n_rows]
    if not parts:
        return surveys[0]
    first = parts[0]
    names = _names(first.names, len(first.columns))
    for other in parts[1:]:
        if (others := _names(other.names, len(other.columns))) != names:
            differing = name_list(sorted(set(names) ^ set(others))) or "their order"
            raise DataError(f"The partitions' columns differ, in {differing}. Select the same columns from each.")
    columns = [_merge_column(name, [each.columns[at] for each in parts], max_bins) for at, name in enumerate(names)]
    labels = None
    if first.labels is not None:
        some = [each.labels for each in parts]
        labels = np.concatenate(some) if isinstance(first.labels, np.ndarray) else concat(some, ignore_order=True)
        if isinstance(labels, pd.Series) and labels.dtype == "category" == first.labels.dtype:
            labels = labels.cat.as_ordered() if first.labels.cat.ordered else labels
        labels = labels.take(_first_rows(learn_classes(labels)[1]), axis=0)
    return first._replace(n_rows=sum(each.n_rows for each in parts), columns=columns, labels=labels)


def _merge_column(name: str, parts: list[_Seen], max_bins: int) -> _Seen:
    numbers = {
        is_date: Summary.merge([seen.numbers[is_date] for seen in parts if is_date in seen.numbers], max_bins)
        for is_date in {is_date for seen in parts for is_date in seen.numbers}
    }
    listed = [seen for seen in parts if seen.distinct is not None]
    if not listed:
        return _Seen(numbers, form=next((seen for seen in parts if seen.kinds), parts[0]).form)
    if len({tuple(seen.distinct) for seen in listed if seen.order == "ranked" and seen.distinct}) > 1:
        raise DataError(
            f'The ordered column "{name}" lists different levels in different partitions. Give it one '
            "pandas.CategoricalDtype, with astype."
        )
    distinct = list(dict.fromkeys(value for seen in listed for value in seen.distinct or ()))
    _check_levels(name, distinct)
    return _Seen(numbers, distinct, listed[0].order)
