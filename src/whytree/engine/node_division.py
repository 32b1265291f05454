"""Writing down the split that one node has chosen, and moving its rows to their sides, for `node_split`."""

import numpy as np

from whytree._base.kernels import inlined
from whytree.engine import count_scan, rank_scan
from whytree.engine.coding import MOST_VALUES
from whytree.engine.count_table import RowArrays
from whytree.engine.node_arrays import (
    N_CHILDREN,
    N_KEYS,
    N_SEARCHED,
    Growth,
    Room,
    TrainingArrays,
)
from whytree.engine.scan import NodeSums
from whytree.engine.search import midpoint
from whytree.engine.sorting import MISSING_RANK, POSITION_BITS
from whytree.tree.nodes import STAY
from whytree.tree.routes import ADJUSTED, AGREEMENT, MARGIN
from whytree.tree.routing import (
    COLUMN,
    CUTS,
    FIRST_KEY,
    FIRST_SPLIT,
    KIND,
    LAST_KEY,
    LAST_SPLIT,
    LEVELS,
    MISSING,
    N_BRANCHES,
)


@inlined
def _note_split(growth: Growth, kind: int, column: int, n_keys: int, missing: int, margin: float) -> None:
    """Its keys are the next `n_keys`."""
    counts, searched = growth.counts, growth.searched
    number, first_key = counts[N_CHILDREN] >> 1, counts[N_KEYS]
    route, split = searched.routes.nodes[np.uint64(counts[N_SEARCHED])], searched.routes.splits[np.uint64(number)]
    route[FIRST_SPLIT], route[LAST_SPLIT], route[N_BRANCHES], route[MISSING] = number, number + 1, 2, missing
    split[KIND], split[COLUMN], split[FIRST_KEY], split[LAST_KEY] = kind, column, first_key, first_key + n_keys
    notes, counts[N_KEYS] = searched.notes[np.uint64(number)], first_key + n_keys
    notes[MARGIN], notes[AGREEMENT], notes[ADJUSTED] = margin, 0.0, 0.0


@inlined
def _note_cut(growth: Growth, column: int, n_levels: int, below: float, above: float, missing_below: int) -> None:
    """As `search.cut_routes` states it."""
    routes, first, (cut, margin) = growth.searched.routes, np.uint64(growth.counts[N_KEYS]), midpoint(below, above)
    routes.keys[first], routes.keys[first + np.uint64(1)] = cut, np.inf
    routes.branches[first], routes.branches[first + np.uint64(1)] = 0, 1
    for level in range(np.uint64(n_levels)):
        routes.keys[first + level], routes.branches[first + level] = level, level > cut
    kind, n_keys = (LEVELS, n_levels) if n_levels else (CUTS, 1 + (cut < np.inf))
    missing = 1 - missing_below if missing_below >= 0 else STAY
    _note_split(growth, kind, column, n_keys, missing, 0.0 if n_levels else margin)


@inlined
def place_by_code(training: TrainingArrays, room: Room, growth: Growth, node: NodeSums, column: int) -> int:
    """Note the split, put each row's side in `room.moves`, and say how many go left."""
    coded, rows, searched, index = training.coded, training.rows, growth.searched, growth.counts[N_SEARCHED]
    slot, start, n_rows, n_right = coded.slots[column], np.uint64(node.start), np.uint64(node.end - node.start), 0
    codes, values, last = coded.codes[slot], coded.values[slot], coded.n_values[slot] - 1
    if training.is_nominal[column]:
        first, n_keys = room.histograms.firsts[slot], growth.counts[N_KEYS]
        listed, sides = room.histograms.listed[first : first + room.found[column, 0]], room.sides[first:]
        for cell in range(len(listed)):  # the first level present leads to branch 0
            searched.routes.keys[n_keys + cell] = values[listed[cell]]
            searched.routes.branches[n_keys + cell] = room.side_of_code[listed[cell]] = sides[cell] ^ sides[0]
        has_gap = count_scan.ends_in_gap(coded, slot, listed)
        missing = room.side_of_code[last] if has_gap else STAY
        _note_split(growth, np.int64(LEVELS), column, len(listed) - has_gap, missing, 0.0)
        for turn in range(n_rows):
            side = room.moves[turn] = room.side_of_code[codes[np.uint64(rows.rows[start + turn])]]
            n_right += side
    else:
        place, missing_below = np.uint64(room.histograms.cuts.places[slot]), room.histograms.cuts.missing_below[slot]
        below, above = place // np.uint64(MOST_VALUES), place % np.uint64(MOST_VALUES)
        _note_cut(growth, column, training.n_levels[column], values[below], values[above], missing_below)
        has_gap, span = missing_below >= 0, np.uint64(last - (missing_below == 1)) - above
        for turn in range(n_rows):
            goes_right = np.uint64(codes[np.uint64(rows.rows[start + turn])] - above) <= span
            room.moves[turn], n_right = goes_right, n_right + goes_right  # type: ignore[assignment]
    missing_weight = 0.0
    for position in range(start, start + n_rows * np.uint64(has_gap)):
        is_missing = codes[np.uint64(rows.rows[position])] == last
        missing_weight += is_missing * (rows.weights[position] if len(rows.weights) else 1.0)
    searched.missing_weight[index] = missing_weight
    return node.end - node.start - n_right


@inlined
def place_by_order(training: TrainingArrays, room: Room, growth: Growth, node: NodeSums, column: int) -> int:
    """As `place_by_code`, for a sorted column."""
    (cells, row_step, column_step), rows, searched = training.table, training.rows, growth.searched
    run, below, side, index = (
        training.entries[training.runs[column]],
        room.found[column, 0],
        room.found[column, 1],
        growth.counts[N_SEARCHED],
    )
    offset, known = column * column_step, node.end
    low = cells[rows.rows[run[below] & POSITION_BITS] * row_step + offset]
    high = cells[rows.rows[run[below + 1] & POSITION_BITS] * row_step + offset]
    _note_cut(growth, column, training.n_levels[column], low, high, side)
    while run[known - 1] >> 32 == MISSING_RANK:
        known -= 1
    for place in range(np.uint64(node.start), np.uint64(known)):
        room.moves[np.uint64((run[place] & POSITION_BITS) - node.start)] = np.int64(place) > below
    for gap in range(known, node.end):
        room.moves[(run[gap] & POSITION_BITS) - node.start] = 1 - side
        searched.missing_weight[index] += rows.weights[run[gap] & POSITION_BITS] if len(rows.weights) else 1.0
    return below + 1 - node.start + (node.end - known) * (side == 1)


@inlined
def place_by_rank(training: TrainingArrays, room: Room, growth: Growth, node: NodeSums, column: int) -> int:
    """As `place_by_code`, for a column in lanes."""
    ranks, n_missing = room.ranks, 0
    lane = rank_scan.best_lane(ranks, np.uint64(column), node.tolerance)
    n_left, below, above = rank_scan.take_sides(ranks, lane, node, room.moves)
    for position in range(node.start, node.end if ranks.lanes[column, 0] < ranks.lanes[column, 1] else 0):
        n_missing += np.isnan(_value(training, column, position))
    side = np.int64(lane) - ranks.lanes[column, 0] if n_missing else -1
    low, high = _value(training, column, below), _value(training, column, above)
    _note_cut(growth, column, training.n_levels[column], low, high, side)
    growth.searched.missing_weight[growth.counts[N_SEARCHED]] = n_missing
    return n_left


@inlined
def _value(training: TrainingArrays, column: int, position: int) -> float:
    """By way of its code if it has one, which is likelier to be in the cache."""
    (cells, row_step, column_step), coded, row = training.table, training.coded, training.rows.rows[np.uint64(position)]
    slot = coded.slots[np.uint64(column)]
    if slot < 0:
        return cells[np.uint64(row * row_step + column * column_step)]
    return coded.values[np.uint64(slot), coded.codes[np.uint64(slot), np.uint64(row)]]


@inlined
def move_rows(rows: RowArrays, room: Room, node: NodeSums, n_left: int) -> None:
    """A stable partition without branches. Each side in `room.moves` gives way to a position."""
    spare, start, n_rows = room.spare, np.uint64(node.start), np.uint64(node.end - node.start)
    left, right = np.uint64(0), np.uint64(n_left)
    for turn in range(n_rows):
        side = np.uint64(room.moves[turn])
        new = np.uint64(left + side * np.uint64(right - left))
        spare.rows[new], spare.targets[new] = rows.rows[start + turn], rows.targets[start + turn]
        room.moves[turn], left, right = start + new, left + (side ^ np.uint64(1)), right + side
    for turn in range(n_rows):
        rows.rows[start + turn], rows.targets[start + turn] = spare.rows[turn], spare.targets[turn]
    if len(rows.weights):
        for turn in range(n_rows):
            spare.weights[np.uint64(room.moves[turn]) - start] = rows.weights[start + turn]
        for turn in range(n_rows):
            rows.weights[start + turn] = spare.weights[turn]
