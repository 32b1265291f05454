"""The scan of the smallest nodes, where a loop for each column would mostly start and stop.

Sixteen columns share each instruction, one in each *lane*. A row's rank in a lane is how many of the node's rows have a
lower value, so every lane has its cuts at the same places: after 1 row, after 2, and so on. A column with gaps takes a
second lane, in which they come first. The lanes are filled once for a subtree, and each node's ranks then serve as its
children's values. This covers Gini and squared error, without weights.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Floats, Integers, Positions
from whytree._base.kernels import inlined
from whytree._base.kernels.lanes import (
    REAL_LANES,
    WHOLE_LANES,
    Lanes,
    add,
    count_above,
    each,
    if_above,
    load,
    multiply,
    store,
)
from whytree.engine.coding import Codes
from whytree.engine.count_table import RowArrays
from whytree.engine.scan import NodeSums, ScanParams
from whytree.engine.scoring import ENTROPY, SQUARED_ERROR
from whytree.engine.sorting import MISSING_RANK, POSITION_BITS

MOST_ROWS = 64  # ranking costs their square

_AT_ONCE = 4  # rows that are ranked together
_GROUP = (MOST_ROWS + _AT_ONCE) * WHOLE_LANES  # the items of sixteen lanes, row after row
_FIRST_POSITION, _N_LANES = range(2)
_LANE_NUMBERS = np.arange(WHOLE_LANES, dtype=np.uint16)
_INVERSES = 1 / np.maximum(np.arange(MOST_ROWS + 1), 1)


class RankRoom(NamedTuple):
    most_rows: int  # of a node that is scanned in this way
    filled: Integers  # the subtree's first position, and how many lanes it has
    lanes: Integers  # of each column: its first and its last. A constant one has the lane past the end
    values: NDArray[np.uint16]  # of the subtree's rows
    ranks: NDArray[np.uint16]  # of the node's rows, each times WHOLE_LANES and plus its lane
    gains: Floats  # of each lane
    n_below: Floats  # the rows below its cut
    sums: Floats  # classes × ranks × lanes; kept zeroed
    excess: Floats  # classes × lanes
    counts: Floats  # of the classes that the node has
    turns: Integers  # of a row that has each rank

    @classmethod
    def of(cls, n_lanes: int, n_classes: int, rows: RowArrays, params: ScanParams) -> "RankRoom":
        """`n_lanes` is the number of columns, and of those that may have gaps once more."""
        applies = params.criterion != ENTROPY and not len(rows.weights) and params.min_weight <= params.min_rows
        n_groups, n_kinds = -(-n_lanes // WHOLE_LANES) * applies, min(max(n_classes, 1), MOST_ROWS)
        by_row = np.zeros(n_groups * _GROUP, np.uint16), np.empty(n_groups * _GROUP, np.uint16)
        by_lane = np.empty(n_groups * WHOLE_LANES + 1), np.empty(n_groups * WHOLE_LANES)
        by_class = np.zeros(n_kinds * _GROUP), np.empty(n_kinds * REAL_LANES), np.empty(n_kinds)
        lists = np.empty(2, np.int64), np.empty((n_lanes, 2), np.int64)
        return cls(MOST_ROWS * applies, *lists, *by_row, *by_lane, *by_class, np.empty(MOST_ROWS, np.int64))


@inlined
def _first_item(lane: int) -> np.uint64:
    return np.uint64(lane) // np.uint64(WHOLE_LANES) * np.uint64(_GROUP) + np.uint64(lane) % np.uint64(WHOLE_LANES)


@inlined
def empty_lanes(room: RankRoom, node: NodeSums) -> None:
    room.filled[_FIRST_POSITION], room.filled[_N_LANES], room.gains[len(room.gains) - 1] = node.start, 0, -np.inf


@inlined
def fill_from_codes(room: RankRoom, column: int, codes: Codes, missing: int, rows: Positions, node: NodeSums) -> None:
    """`missing` is the code of a gap, or one that no row has."""
    at, first = _first_item(room.filled[_N_LANES]), codes[np.uint64(rows[np.uint64(node.start)])]
    varies = has_gap = False
    for position in range(np.uint64(node.start), np.uint64(node.end)):
        code = room.values[at] = codes[np.uint64(rows[position])]
        varies, has_gap, at = varies | (code != first), has_gap | (code == missing), at + np.uint64(WHOLE_LANES)
    _take_lanes(room, column, node, varies, missing if has_gap else -1)


@inlined
def fill_from_entries(room: RankRoom, column: int, run: Integers, node: NodeSums) -> None:
    first, value, rank = _first_item(room.filled[_N_LANES]), 0, run[np.uint64(node.start)] >> 32
    for place in range(np.uint64(node.start), np.uint64(node.end)):
        value, rank = value + (run[place] >> 32 != rank), run[place] >> 32
        room.values[first + np.uint64(((run[place] & POSITION_BITS) - node.start) * WHOLE_LANES)] = value
    _take_lanes(room, column, node, value > 0, value if rank == MISSING_RANK else -1)


@inlined
def _take_lanes(room: RankRoom, column: int, node: NodeSums, varies: bool, missing: int) -> None:
    lane, has_second = room.filled[_N_LANES], varies & (missing >= 0)
    first, second = _first_item(lane), _first_item(lane + 1)
    for turn in range(np.uint64((node.end - node.start) * has_second)):
        value = room.values[first + turn * np.uint64(WHOLE_LANES)]
        room.values[second + turn * np.uint64(WHOLE_LANES)] = (value + 1) * (value != missing)
    room.filled[_N_LANES], lane = lane + varies + has_second, lane if varies else len(room.gains) - 1
    room.lanes[column, 0], room.lanes[column, 1] = lane, lane + has_second


@inlined
def scan_lanes(room: RankRoom, targets: Floats, node: NodeSums, counts: Floats, params: ScanParams) -> None:
    """Find each lane's best cut. A cut's *excess* is what the rows below it have over their share of a sum."""
    start, n_rows, n_lanes = np.uint64(node.start), np.uint64(node.end - node.start), room.filled[_N_LANES]
    has_classes, step, is_one_sum = params.criterion != SQUARED_ERROR, np.uint64(WHOLE_LANES), True
    if has_classes:  # the rows are in order of class
        lowest, highest = targets[start], targets[start + n_rows - np.uint64(1)]
        n_highest = counts[np.uint64(np.int64(highest))]
        is_one_sum, centre, lift = counts[np.uint64(np.int64(lowest))] + n_highest == node.weight, lowest, 1.0
        total, scale = n_highest * (highest - lowest), 2 / (highest - lowest) ** 2
    else:  # every row is lifted above zero, so that a rank's sum shows whether any row has it
        centre, lift, total, scale = node.centre, 2 * np.sqrt(counts[2]) + 1e-150, counts[1], 1.0
    for lane in range(0, n_lanes, WHOLE_LANES):
        group, width = _first_item(lane), np.uint64(min(n_lanes - lane, WHOLE_LANES))
        _rank_rows(room, group, np.uint64(node.start - room.filled[_FIRST_POSITION]), n_rows)
        kind, label = np.uint64(0), targets[start]
        for turn in range(n_rows):
            target, amount = targets[start + turn], node.weight  # times n, so that the excess of a class is whole
            if is_one_sum:
                amount *= target - centre + lift
            else:
                kind, label = kind + np.uint64(target != label), target
                room.counts[kind] = counts[np.uint64(np.int64(target))]
            for at in range(group + turn * step, group + turn * step + width):
                room.sums[kind * np.uint64(_GROUP) + room.ranks[at]] += amount
        for first in range(np.uint64(0), width, np.uint64(REAL_LANES)):
            if is_one_sum:
                gains, n_below = _scan_sum(room.sums, first, node, total + node.weight * lift, scale, params.min_rows)
            else:
                gains, n_below = _scan_classes(room, first, node, kind + np.uint64(1), params.min_rows)
            store(room.gains, np.uint64(lane) + first, gains)
            store(room.n_below, np.uint64(lane) + first, n_below)


@inlined
def _rank_rows(room: RankRoom, group: np.uint64, first_row: np.uint64, n_rows: np.uint64) -> None:
    values, ranks, step = room.values[group + first_row * np.uint64(WHOLE_LANES) :], room.ranks, np.uint64(WHOLE_LANES)
    end, lanes, steps = n_rows * step, load(_LANE_NUMBERS, 0), each(step)
    for a in range(np.uint64(0), end, np.uint64(_AT_ONCE) * step):
        b, c, d = a + step, a + step + step, a + step + step + step
        value_a, value_b, value_c, value_d = load(values, a), load(values, b), load(values, c), load(values, d)
        rank_a = rank_b = rank_c = rank_d = each(np.uint64(0))
        for at in range(np.uint64(0), end, step):
            other = load(values, at)
            rank_a, rank_b = count_above(rank_a, value_a, other), count_above(rank_b, value_b, other)
            rank_c, rank_d = count_above(rank_c, value_c, other), count_above(rank_d, value_d, other)
        store(ranks, group + a, add(multiply(rank_a, steps), lanes))
        store(ranks, group + b, add(multiply(rank_b, steps), lanes))
        store(ranks, group + c, add(multiply(rank_c, steps), lanes))
        store(ranks, group + d, add(multiply(rank_d, steps), lanes))


@inlined
def _scan_sum(sums: Floats, first: np.uint64, node: NodeSums, total: float, scale: float, min_rows: int) -> Lanes:
    """For a numeric target or two classes."""
    zero = excess = each(0.0)
    best, scale = (each(-np.inf), zero), scale / (node.weight * node.weight)
    for rank in range(node.end - node.start):
        at = first + np.uint64(rank * WHOLE_LANES)
        found = load(sums, at)
        best = _better(best, multiply(excess, excess), found, rank, node, scale, min_rows)
        excess = add(excess, add(found, each(-total)))
        store(sums, at, zero)
    return best


@inlined
def _scan_classes(room: RankRoom, first: np.uint64, node: NodeSums, n_kinds: np.uint64, min_rows: int) -> Lanes:
    zero = each(0.0)
    for kind in range(n_kinds):
        store(room.excess, kind * np.uint64(REAL_LANES), zero)
    best, scale = (each(-np.inf), zero), 1 / (node.weight * node.weight)
    for rank in range(node.end - node.start):
        squares = all_found = zero
        for kind in range(n_kinds):
            at, its = kind * np.uint64(_GROUP) + first + np.uint64(rank * WHOLE_LANES), kind * np.uint64(REAL_LANES)
            found, excess = load(room.sums, at), load(room.excess, its)
            squares, all_found = add(squares, multiply(excess, excess)), add(all_found, found)
            store(room.excess, its, add(excess, add(found, each(-room.counts[kind]))))
            store(room.sums, at, zero)
        best = _better(best, squares, all_found, rank, node, scale, min_rows)
    return best


@inlined
def _better(
    best: Lanes, squares: Lanes, found: Lanes, rank: int, node: NodeSums, scale: float, min_rows: int
) -> tuple[Lanes, Lanes]:  # fmt: skip
    """The best gains and the rows below their cuts, after trying a cut below this rank where any row has it."""
    (gains, n_below), n_above = best, node.end - node.start - rank
    if min(rank, n_above) < min_rows:
        return best
    factor = scale * (_INVERSES[np.uint64(rank)] + _INVERSES[np.uint64(n_above)])
    gain = if_above(found, each(0.0), multiply(squares, each(factor)), each(-np.inf))
    n_below = if_above(gain, add(gains, each(node.tolerance)), each(float(rank)), n_below)
    return if_above(gain, gains, gain, gains), n_below


@inlined
def best_lane(room: RankRoom, column: int, tolerance: float) -> np.uint64:
    """On a tie, missing values go above the cut."""
    first, last = np.uint64(room.lanes[column, 0]), np.uint64(room.lanes[column, 1])
    return first + np.uint64(room.gains[last] > room.gains[first] + tolerance)


@inlined
def take_sides(room: RankRoom, lane: np.uint64, node: NodeSums, sides: Positions) -> tuple[int, int, int]:
    """By a lane's cut. Gives the number of rows below it, and the positions of its two neighbours."""
    first, n_below, highest_below = _first_item(np.int64(lane)), np.int64(room.n_below[lane]), 0.0
    for turn in range(np.uint64(node.end - node.start)):
        rank = room.ranks[first + turn * np.uint64(WHOLE_LANES)] // np.uint16(WHOLE_LANES)
        sides[turn], room.turns[rank] = np.int64(rank) >= n_below, turn
        highest_below = max(highest_below, float(np.int64(rank) & (np.int64(rank) - n_below) >> 63))
    return int(n_below), node.start + room.turns[np.uint64(np.int64(highest_below))], node.start + room.turns[n_below]


@inlined
def move_lanes(room: RankRoom, node: NodeSums, moves: Positions) -> None:
    """`moves` has each row's new position."""
    step, first = np.uint64(WHOLE_LANES), room.filled[_FIRST_POSITION]
    for lane in range(0, room.filled[_N_LANES], WHOLE_LANES):
        group = _first_item(lane)
        for turn in range(np.uint64(node.end - node.start)):
            store(room.values, group + np.uint64(moves[turn] - first) * step, load(room.ranks, group + turn * step))
