"""Count tables as workers make them and add them up: only the cells that occur, in the order of a key."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from whytree._base.dtypes import Codes, Flags, Floats, Integers, Positions
from whytree._base.kernels import inlined, kernel
from whytree.distributed import pool
from whytree.distributed.blocks import Block
from whytree.distributed.holdings import Holding
from whytree.engine.count_table import CountTable, runs

_CODE_BITS = 32


class Request(NamedTuple):
    """Some columns at a run of the open nodes."""

    columns: Integers
    n_values: Integers  # of each of them, missing included
    first_node: int
    is_counted: Flags  # of each node of the run
    width: int  # of a cell's sums
    centres: Floats  # of the nodes; empty for classes
    squares_weights: bool = False

    @property
    def n_nodes(self) -> int:
        return len(self.is_counted)


class Counts(NamedTuple):
    keys: Integers  # a cell's group, as in `CountTable`, and then its code in the low bits
    figures: Floats  # its number of rows, and then its sums

    @staticmethod
    def add(*parts: "Counts") -> "Counts":
        return reduce(_add_two, parts)

    def cells_of(self, groups: Integers) -> tuple[Integers, Integers]:
        """As `runs` gives them."""
        return runs(*np.searchsorted(self.keys, np.array([groups, groups + 1]) << _CODE_BITS))

    def count_table(self, request: Request, columns: Integers, values: list[Floats]) -> CountTable:
        """Of some of the columns that were requested. `values` gives the meaning of every column's codes."""
        n_nodes, places = request.n_nodes, np.searchsorted(request.columns, columns)
        cells, starts = self.cells_of((places[:, None] * n_nodes + np.arange(n_nodes)).ravel())
        codes = np.split(self.keys[cells] & (1 << _CODE_BITS) - 1, starts[n_nodes:-1:n_nodes])
        decoded = np.concatenate([values[column][some] for column, some in zip(columns, codes, strict=True)])
        n_rows, sums = self.figures[cells, 0].astype(np.int64), np.ascontiguousarray(self.figures[cells, 1:])
        return CountTable(columns, n_nodes, starts, decoded, n_rows, sums)


class Parents(NamedTuple):
    """The last layer's counts of every column, and its nodes whose rows all went to two open children."""

    counts: Counts
    n_nodes: int  # in that layer
    nodes: Integers
    larger: Integers  # beside them, among the open children
    smaller: Integers

    def complete(self, counted: Counts, n_nodes: int) -> Counts:
        """The larger children have not been counted. Theirs is what the smaller ones leave of their parents'."""
        whole = _moved(self.counts, self.n_nodes, self.nodes, n_nodes, self.larger, 1.0)
        keys, figures = Counts.add(whole, _moved(counted, n_nodes, self.smaller, n_nodes, self.larger, -1.0), counted)
        (occur,) = figures[:, 0].nonzero()
        return Counts(keys.take(occur), figures.take(occur, axis=0))


def _moved(counts: Counts, n_nodes: int, nodes: Integers, n_new: int, new_nodes: Integers, factor: float) -> Counts:
    """The cells of some nodes, as those of others. Both ascend."""
    places = np.arange((counts.keys[-1] >> _CODE_BITS) // n_nodes + 1)[:, None]
    groups, new_groups = (places * n_nodes + nodes).ravel(), (places * n_new + new_nodes).ravel()
    cells, starts = counts.cells_of(groups)
    keys = counts.keys.take(cells) + np.repeat(new_groups - groups << _CODE_BITS, np.diff(starts))
    return Counts(keys, counts.figures.take(cells, axis=0) * factor)


def cell_bytes(width: int) -> int:
    return 8 * (2 + width)


class _Rows(NamedTuple):
    """A block's rows at some nodes. What does not apply is empty."""

    starts: Integers
    ends: Integers
    rows: Positions
    labels: Codes
    deviations: Floats  # from the node's centre
    weights: Floats


def count_blocks(request: Request, blocks: list[Block], holdings: list[Holding]) -> Counts:
    pairs = list(zip(blocks, holdings, strict=True))
    sizes = sum(np.diff(_starts(holding, request)) for holding in holdings)
    if request.n_nodes * request.n_values.sum() > 2 * _most_cells(sizes, request):
        return Counts.add(*(_count_what_occurs(block, holding, request) for block, holding in pairs))

    # Most values occur at most nodes, so each gets a cell, and all the blocks add to one table.
    firsts = np.append(0, np.cumsum(request.n_values)) * request.n_nodes
    figures = pool.full((firsts[-1], 1 + request.width), 0)
    is_plain = not len(request.centres) and all(holding.weights is None for _, holding in pairs)
    for block, holding in pairs:
        at_nodes = _rows_at_nodes(block, holding, request, with_weights=not is_plain)
        for column, first, last in zip(request.columns, firsts, firsts[1:], strict=False):
            _count_every_value(block.codes[column], at_nodes, figures[first:last])
    keys = pool.empty(len(figures), np.int64)
    n_cells = _drop_empty_cells(request.n_values, request.n_nodes, is_plain, keys, figures)
    return Counts(keys[:n_cells], figures[:n_cells])


def _starts(holding: Holding, request: Request) -> Integers:
    return holding.starts[request.first_node : request.first_node + request.n_nodes + 1]


def _most_cells(sizes: Any, request: Request) -> int:
    return sum(int(np.minimum(sizes, n_values).sum()) for n_values in request.n_values)


def _rows_at_nodes(block: Block, holding: Holding, request: Request, with_weights: bool = True) -> _Rows:
    starts = _starts(holding, request)
    positions, nothing = slice(starts[0], starts[-1]), np.empty(0)
    rows = holding.rows[positions]
    weights = (
        pool.full(len(rows), 1 if holding.weights is None else holding.weights[positions]) if with_weights else nothing
    )
    weights **= 1 + request.squares_weights
    spans = starts[:-1] - starts[0], np.where(request.is_counted, starts[1:], starts[:-1]) - starts[0]
    if len(request.centres):
        deviations = holding.targets(block, positions) - request.centres.repeat(np.diff(starts))
        return _Rows(*spans, rows, np.empty(0, np.uint16), deviations, weights)
    return _Rows(*spans, rows, holding.targets(block, positions, np.uint16), nothing, weights)


def _count_what_occurs(block: Block, holding: Holding, request: Request) -> Counts:
    at_nodes = _rows_at_nodes(block, holding, request)
    room = _most_cells(at_nodes.ends - at_nodes.starts, request)
    keys, figures, n_cells = pool.empty(room, np.int64), pool.full((room, 1 + request.width), 0), 0
    for place, (column, n_values) in enumerate(zip(request.columns, request.n_values, strict=True)):
        spare = np.full(n_values, -1), keys[n_cells:], figures[n_cells:]
        n_cells += _count_new_values(block.codes[column], place * request.n_nodes, at_nodes, *spare)
    order = np.argsort(keys[:n_cells], kind="stable")
    return Counts(keys[order], figures.take(order, axis=0))


@kernel
def _count_every_value(codes: Codes, at_nodes: _Rows, figures: Floats) -> None:
    """Add to one column's cells. With no weights, only the classes are counted, and not their sum."""
    starts, ends, rows, labels, _, weights = at_nodes
    n_codes, one = np.uint64(len(figures) // len(starts)), np.uint64(1)
    for node in range(len(starts)):
        first, start, end = np.uint64(node) * n_codes, np.uint64(starts[node]), np.uint64(ends[node])
        if len(weights):
            for position in range(start, end):
                _add_row(at_nodes, position, figures, first + codes[np.uint64(rows[position])])
        else:
            for position in range(start, end):
                figures[first + codes[np.uint64(rows[position])], one + labels[position]] += 1.0


@kernel
def _drop_empty_cells(n_values: Integers, n_nodes: int, lacks_sums: bool, keys: Integers, figures: Floats) -> int:
    """Move the others to the front, give them keys, and say how many they are."""
    n_cells = cell = 0
    for group in range(len(n_values) * n_nodes):
        for code in range(n_values[group // n_nodes]):
            for which in range(1, figures.shape[1] if lacks_sums else 0):
                figures[cell, 0] += figures[cell, which]
            if figures[cell, 0]:
                keys[n_cells] = group << _CODE_BITS | code
                for which in range(figures.shape[1]):
                    figures[n_cells, which] = figures[cell, which]
                n_cells += 1
            cell += 1
    return n_cells


@kernel
def _count_new_values(
    codes: Codes, first_group: int, at_nodes: _Rows, cell_of: Integers, keys: Integers, figures: Floats
) -> int:
    """Each node gets cells as it meets their codes, so the work never exceeds the number of rows. Says how many."""
    starts, ends, rows, n_cells = at_nodes.starts, at_nodes.ends, at_nodes.rows, 0
    for node in range(len(starts)):
        first_cell, group = n_cells, (first_group + node) << _CODE_BITS
        for position in range(np.uint64(starts[node]), np.uint64(ends[node])):
            code = np.uint64(codes[np.uint64(rows[position])])
            if cell_of[code] < first_cell:
                cell_of[code], keys[n_cells] = n_cells, group | np.int64(code)
                n_cells += 1
            _add_row(at_nodes, position, figures, np.uint64(cell_of[code]))
    return n_cells


@inlined
def _add_row(at_nodes: _Rows, position: int, figures: Floats, cell: int) -> None:
    weight = at_nodes.weights[position]
    figures[cell, 0] += 1.0
    if len(at_nodes.labels):
        figures[cell, np.uint64(1) + at_nodes.labels[position]] += weight
    else:
        deviation = at_nodes.deviations[position]
        figures[cell, 1] += weight
        figures[cell, 2] += weight * deviation
        figures[cell, 3] += weight * deviation * deviation


def _add_two(one: Counts, other: Counts) -> Counts:
    if np.array_equal(one.keys, other.keys):
        return Counts(one.keys, np.add(one.figures, other.figures, out=pool.empty(one.figures.shape)))
    places = pool.empty(len(one.keys), np.int64), pool.empty(len(other.keys), np.int64)
    n_cells = _interleave(one.keys, other.keys, *places)
    total = Counts(pool.empty(n_cells, np.int64), pool.full((n_cells, one.figures.shape[1]), 0))
    for part, its_places in zip((one, other), places, strict=True):
        _add_at(*part, its_places, *total)
    return total


@kernel
def _interleave(left: Integers, right: Integers, left_places: Integers, right_places: Integers) -> int:
    """Where each of two ascending runs of keys falls in their union, and the size of that."""
    on_left = on_right = size = 0
    while on_left < len(left) or on_right < len(right):
        from_left = on_right == len(right) or (on_left < len(left) and left[on_left] <= right[on_right])
        if on_right < len(right) and (not from_left or left[on_left] == right[on_right]):
            right_places[on_right] = size
            on_right += 1
        if from_left:
            left_places[on_left] = size
            on_left += 1
        size += 1
    return size


@kernel
def _add_at(keys: Integers, figures: Floats, places: Integers, all_keys: Integers, totals: Floats) -> None:
    for cell in range(np.uint64(len(keys))):
        place = np.uint64(places[cell])
        all_keys[place] = keys[cell]
        for which in range(np.uint64(figures.shape[1])):
            totals[place, which] += figures[cell, which]
