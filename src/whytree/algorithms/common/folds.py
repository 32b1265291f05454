"""Dealing rows into folds for cross-validation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree._base.errors import ParameterError
from whytree.engine.memory import TrainingSet

MOST_SHUFFLED = 2**21  # counts that add up to more are spread evenly over the folds, in time that depends on the table


@dataclass(frozen=True, eq=False)
class Fold:
    """The weight that each row has in training and in the test. A row that stands for several may be in both."""

    training: Floats
    test: Floats
    test_table: TrainingSet | None = None  # rows from outside the data, which are tested instead of its own

    @classmethod
    def of_rows(cls, data: TrainingSet, training: Integers, test: Integers) -> "Fold":
        """From the positions of whole rows. One that is listed twice has twice its weight."""
        learnt, tested = (np.bincount(rows, minlength=data.n_rows) * data.weights for rows in (training, test))
        return cls(learnt, tested)

    def test_set(self, data: TrainingSet) -> TrainingSet:
        """The rows that are held out, of the data that was dealt."""
        return self.test_table or data.part(self.test)


class FoldBudget(NamedTuple):
    """How much testing is enough. A big table needs only some of its folds for a steady score."""

    fewest_rows: int  # held out, however wide the table
    enough_rows: int
    enough_of_the_rarer: int  # of two classes
    most_cells: int  # over all the folds

    def n_folds(self, data: TrainingSet, n_dealt: int, n_rows: int, n_columns: int) -> int:
        """The most to run, if each works on a table of this shape."""
        affordable = max(self.most_cells // (n_rows * n_columns), ceil(self.fewest_rows / n_rows * n_dealt))
        if data.groups is not None or data.times is not None:  # each fold has other groups or times, so each tells more
            return affordable
        shortfall = self.enough_rows / data.sizes.sum()
        if data.target.n_classes == 2:
            rarer = np.bincount(data.targets.astype(np.intp), data.sizes, 2).min()
            shortfall = max(shortfall, self.enough_of_the_rarer / max(rarer, 1))
        return min(ceil(shortfall * n_dealt), affordable)


def folds(data: TrainingSet, cv: Any, seed: int | None) -> Iterator[Fold]:
    """The folds that a `cv` parameter stands for. Neither side of any is empty.

    A number of folds follows the data's groups or times, or else deals counted rows as it would deal the table written
    out. A splitter keeps each row whole. A test table makes the one fold, whatever `cv` is.
    """
    present = data.weights > 0
    if data.test is not None:
        test = _like_training(data.test, data)
        return iter([Fold(data.weights, np.zeros(data.n_rows), test)] if test.n_rows else [])
    if not isinstance(cv, Integral):
        found: Iterator[Fold] = (Fold.of_rows(data, *pair) for pair in _pairs(cv, data))
    # Within an outer fold, one group or one time may be all that is left.
    elif data.groups is not None and np.ptp(data.groups[present]):
        found = _by_group(data, data.groups, int(cv), seed)
    elif data.times is not None and np.ptp(data.times[present]):
        found = _by_time(data, data.times, int(cv))
    else:
        found = _dealt(data, int(cv), seed)
    return (fold for fold in found if fold.training.any() and fold.test.any())


def deal_folds(targets: Floats, n_folds: int, seed: int | None) -> Integers:
    """Each row's fold. Rows are shuffled, put in order of target and dealt in turn.

    So every fold gets its part of each class, or of each range of a number, and a class may be rarer than the folds
    are many. With fewer rows than folds, each row is a fold.
    """
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    dealt = np.empty(len(targets), np.int64)
    dealt[shuffled[np.argsort(targets[shuffled], kind="stable")]] = np.arange(len(targets)) % n_folds
    return dealt


def _like_training(test: TrainingSet, data: TrainingSet) -> TrainingSet:
    """A test table, weighted as the training rows are. A class that those lack is missed by every size of tree."""
    if data.target.n_classes:
        test = replace(test.take(np.flatnonzero(test.targets < data.target.n_classes)), target=data.target)
    per_row = test.weight_totals.per_respondent if data.weight_kind == "sampling" and test.n_rows else data.per_row
    test = test.with_weights_as(data.weight_kind, per_row)
    return test if data.class_factors is None else test.with_class_weights(data.class_factors)


def _by_group(data: TrainingSet, groups: Integers, n_folds: int, seed: int | None) -> Iterator[Fold]:
    """Groups are dealt as rows are, by their mean target, so that a rare class reaches as many folds as it can."""
    weights = np.bincount(groups, data.weights)
    present, dealt = np.flatnonzero(weights), np.full(len(weights), -1)
    means = np.bincount(groups, data.weights * data.targets)[present] / weights[present]
    dealt[present] = deal_folds(means, n_folds, seed)
    for fold in range(min(n_folds, len(present))):
        held_out = dealt[groups] == fold
        yield Fold(data.weights * ~held_out, data.weights * held_out)


def _by_time(data: TrainingSet, times: Floats, n_folds: int) -> Iterator[Fold]:
    """The later half of the rows is cut into periods, and each is predicted from all that came before it.

    So every fold learns from enough rows to stand for the whole. The latest comes first, and no moment is parted.
    """
    present = data.weights > 0
    moments, of_row = np.unique(times[present], return_inverse=True)
    before = np.append(0, np.cumsum(np.bincount(of_row, data.copies[present])))
    wanted = before[-1] * (0.5 + np.linspace(0, 0.5, min(n_folds, len(moments)), endpoint=False))
    starts = moments[np.unique(np.clip(np.searchsorted(before, wanted), 1, len(moments) - 1))]
    for start, end in reversed(list(pairwise([*starts, np.inf]))):
        yield Fold(data.weights * (times < start), data.weights * ((times >= start) & (times < end)))


def _dealt(data: TrainingSet, n_folds: int, seed: int | None) -> Iterator[Fold]:
    counts = data.copies
    if data.weight_kind is None and data.is_cross_tabulation:  # a cell that is held out whole could never be learnt
        counts = data.own_weights(data.weights)
    copies = np.ceil(counts)
    each = data.weights / np.maximum(copies, 1)
    deal = _shuffle_copies if copies.sum() <= max(MOST_SHUFFLED, data.n_rows) else _spread_copies
    for held_out in deal(data.targets, copies.astype(np.int64), int(min(n_folds, copies.sum())), seed):
        yield Fold(each * (copies - held_out), each * held_out)


def _shuffle_copies(targets: Floats, copies: Integers, n_folds: int, seed: int | None) -> Iterator[Integers]:
    """How many copies of each row each fold holds out. Only the rows' numbers are written out, never the table."""
    rows = np.repeat(np.arange(len(copies), dtype=np.int32), copies)
    dealt = deal_folds(targets[rows], n_folds, seed).astype(np.int32)
    return (np.bincount(rows[dealt == fold], minlength=len(copies)) for fold in range(n_folds))


def _spread_copies(targets: Floats, copies: Integers, n_folds: int, seed: int | None) -> Iterator[Integers]:
    """The same, but the rows are shuffled whole, so that each one's copies are dealt one after another."""
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    order, ends = shuffled[np.argsort(targets[shuffled], kind="stable")], np.empty_like(copies)
    ends[order] = np.cumsum(copies[order])
    return ((ends - fold - 1) // n_folds - (ends - copies - fold - 1) // n_folds for fold in range(n_folds))


def _pairs(cv: Any, data: TrainingSet) -> Iterable[Iterable[Integers]]:
    if hasattr(cv, "split"):
        return _ask_splitter(cv, data)
    if isinstance(cv, list | tuple) and cv and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in cv):
        return ([_positions(side, data.n_rows) for side in pair] for pair in cv)
    numbers = np.array(cv, dtype=object)
    if numbers.shape != (data.n_rows,):
        raise ParameterError(
            f"cv has the shape {numbers.shape}, but needs one fold number for each of the {data.n_rows:,} rows. "
            "If the estimator is fitted on parts of a table, give a number of folds or a splitter instead."
        )
    numbers = np.array(numbers.tolist())
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all() or numbers.min() == numbers.max():
        raise ParameterError("cv must give every row a fold number, and use at least two different ones.")
    return ((np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)) for fold in np.unique(numbers))


def _ask_splitter(splitter: Any, data: TrainingSet) -> Iterator[list[Integers]]:
    targets = data.targets.astype(np.int64) if data.target.n_classes else data.targets
    groups = {} if data.groups is None else {"groups": data.groups}
    try:
        for pair in splitter.split(data.table.values, targets, **groups):
            yield [_positions(side, data.n_rows) for side in pair]
    except ValueError as error:
        raise ParameterError(
            f"The splitter given as cv failed: {error} A number of folds suits any table. For a splitter that needs "
            "groups, name a group_column, or pass cv=list(splitter.split(X, y, groups))."
        ) from error


def _positions(side: Any, n_rows: int) -> Integers:
    rows = np.asarray(side)
    if rows.dtype == bool and rows.shape == (n_rows,):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (len(rows) and (rows.dtype.kind not in "iu" or not 0 <= rows.min() <= rows.max() < n_rows)):
        raise ParameterError(f"The (train, test) pairs of cv must hold row positions from 0 to {n_rows - 1:,}.")
    return rows.astype(np.int64)
