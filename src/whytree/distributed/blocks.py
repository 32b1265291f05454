"""The second reading of the table: each partition becomes a block of small codes, which its worker keeps."""

from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Codes, Floats, Integers
from whytree._base.errors import DataError
from whytree._base.kernels import inlined, kernel
from whytree.data.columns import typed_column
from whytree.data.raw import Numbers, RawTable, open_table, spread
from whytree.data.table import Table
from whytree.data.target import learn_classes, learn_numbers, read_weights
from whytree.data.weights import WeightTotals
from whytree.distributed import pool
from whytree.distributed.partitions import Partition
from whytree.distributed.survey import Coding
from whytree.tree.prediction import rows_at_nodes
from whytree.tree.tree import Tree

_AT_ONCE, _GRID = 512, 2_048


class Facts(NamedTuple):
    """What the client needs to know of some blocks."""

    n_rows: int  # including those of weight zero
    class_rows: Integers
    lowest: list[Floats]  # for each binned column, the least value in each bin
    weights: WeightTotals

    @staticmethod
    def add(*parts: "Facts") -> "Facts":
        n_rows, class_rows, lowest, weights = zip(*parts, strict=True)
        least = [np.min(each, 0) for each in zip(*lowest, strict=True)]
        return Facts(sum(n_rows), np.sum(class_rows, 0), least, WeightTotals.add(*weights))


class Block(NamedTuple):
    """The rows of positive weight. A tuple, so that Dask can weigh it, and spill it to disk if it must."""

    codes: list[Codes]  # for each column, in the narrowest type that holds them
    targets: NDArray[Any]
    weights: Floats | None  # None if all are 1
    checksum: int
    facts: Facts


def changed_table() -> DataError:
    return DataError(
        "The table gave different rows when it was read again. If it is drawn at random or shuffled, or its files "
        "change, write it to Parquet and fit on that."
    )


def encode_block(coding: Coding, partition: Partition) -> Block:
    X, y, sample_weight = partition
    raw, n_classes = open_table(X), coding.target.n_classes
    weights = read_weights(sample_weight, raw.n_rows)
    targets = _encode_targets(coding, y) if raw.n_rows else np.empty(0, np.uint8 if n_classes else np.float64)
    kept = slice(None) if weights.all() else weights > 0

    codes, lowest = [], []
    for index, known in enumerate(coding.values):
        cells = _cells(coding, raw, index)[kept] if raw.n_rows else np.empty(0)
        found, least = cells, np.full(len(known), np.inf)
        if coding.schema.columns[index].has_levels:
            found = np.nan_to_num(cells, nan=len(known) - 1)
        else:
            found = pool.empty(len(cells), np.uint32)
            cells = np.ascontiguousarray(cells).view()
            cells.flags.writeable = False  # or else the kernel would be compiled for both kinds of array
            _find_bins(cells, known, found, least)
            if least[-1] < np.inf or (index not in coding.binned and (least < known).any()):
                raise changed_table()
        codes.append(_narrow(found))
        lowest += [least] * (index in coding.binned)

    class_rows = np.bincount(targets, minlength=n_classes) if n_classes else np.zeros(0, np.int64)
    targets, checksum = targets[kept], 0
    for array in (*codes, targets):
        checksum = crc32(array.data, checksum)
    facts = Facts(raw.n_rows, class_rows, lowest, WeightTotals.of(weights))
    return Block(codes, targets, None if (weights[kept] == 1).all() else weights[kept], checksum, facts)


def facts_of(block: Block) -> Facts:
    return block.facts


def count_rows_at_nodes(block: Block, coding: Coding, tree: Tree) -> Integers:
    """The rows that a block's weights count. A bin goes by its largest value, since no cut divides a bin."""
    values = np.column_stack([known[codes] for known, codes in zip(coding.values, block.codes, strict=True)])
    copies = np.ones(len(values)) if block.weights is None else block.weights
    return rows_at_nodes(tree, Table(coding.schema, values), copies) if len(values) else np.zeros(len(tree), np.int64)


def _narrow(codes: NDArray[Any]) -> Codes:
    return codes.astype(np.min_scalar_type(int(codes.max(initial=0))))


def _look_up(values: list[Any], codes: dict[Any, Any]) -> list[Any]:
    try:
        return [codes[value] for value in values]
    except KeyError:
        raise changed_table() from None


def _encode_targets(coding: Coding, y: Any) -> NDArray[Any]:
    if not coding.target.n_classes:
        return learn_numbers(y)[1]
    here, targets = learn_classes(y)
    numbers = _look_up(here.labels, {label: number for number, label in enumerate(coding.target.labels)})
    return _narrow(np.array(numbers))[targets.astype(np.intp)]


def _cells(coding: Coding, raw: RawTable, index: int) -> Floats:
    column = coding.schema.columns[index]
    if not column.has_levels:
        numbers = typed_column(raw, index, categorical=False)
        if not isinstance(numbers, Numbers):
            raise changed_table()
        return numbers.values
    coded = raw.coded(index)
    return spread(coded, _look_up(coded.distinct, coding.level_codes[index])).values


@kernel
def _find_bins(cells: Floats, ends: Floats, codes: Codes, least: Floats) -> None:
    """Each cell's first bin whose end is not below it, and the least cell in each bin. The last end is NaN.

    An even grid narrows the search, mostly to two bins. Some hundred cells take each of its steps together, so that
    none waits for the one before it.
    """
    span = ends[max(len(ends) - 2, 0)] - ends[0]
    scale, firsts, widest = _GRID / span if span > 0 else 0.0, np.zeros(_GRID + 2, np.int64), 0
    for end in ends[:-1]:
        firsts[_grid_place(end, ends[0], scale) + 1] += 1
    for place in range(_GRID + 1):
        widest, firsts[place + 1] = max(widest, firsts[place + 1]), firsts[place + 1] + firsts[place]
    for place in range(_GRID + 1):
        firsts[place] = min(firsts[place], len(ends) - 1 - widest)
    lows = np.empty(_AT_ONCE, np.uint64)
    for first in range(0, len(cells), _AT_ONCE):
        some, its_codes, size = cells[first : first + _AT_ONCE], codes[first : first + _AT_ONCE], widest + 1
        for at in range(len(some)):
            lows[at] = firsts[np.uint64(_grid_place(some[at], ends[0], scale))]
        while size > 1:
            half = size >> 1
            middles = ends[half - 1 :]
            for at in range(len(some)):
                lows[at] += np.uint64(half) & np.uint64(-np.int64(middles[lows[at]] < some[at]))
            size -= half
        for at in range(len(some)):
            its_codes[at] = len(ends) - 1 if np.isnan(some[at]) else np.int64(lows[at])
            if some[at] < least[lows[at]]:
                least[lows[at]] = some[at]


@inlined
def _grid_place(value: float, origin: float, scale: float) -> int:
    """It never falls as the value rises, however that rounds or overflows."""
    place = (value - origin) * scale
    return int(min(place, float(_GRID)) if place > 0 else 0.0)
