"""Kernels that move the open nodes' rows, and their sorted entries, into the children.

Rows get new positions at every layer, so that each node's are contiguous and deep nodes work within the cache. Every
move is stable. A row that is shared out becomes one position in each child, with its part of the weight.
"""

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Floats, Integers, Positions
from whytree._base.kernels import inlined, kernel
from whytree._base.kernels.intrinsics import pick
from whytree.data.table import Cells
from whytree.engine.count_table import RowArrays
from whytree.engine.sorting import MISSING_RANK, POSITION_BITS
from whytree.tree.nodes import SHARE, STAY
from whytree.tree.routing import (
    COLUMN,
    CUTS,
    FIRST_KEY,
    FIRST_SPLIT,
    KIND,
    LAST_KEY,
    LEVELS,
    LINEAR,
    N_BRANCHES,
    STRICT_CUTS,
    UNPLACED,
    RouteArrays,
)

# The columns of a table of moments.
WEIGHT, MEAN, RESIDUE, SQUARES, LOWEST, HIGHEST = range(6)

NO_CLASS_ROWS = np.empty((0, 0))  # see `count_classes`

_ENTRIES_AT_ONCE = 512


@kernel
def order_by_class(targets: Floats, weights: Floats, n_classes: int) -> Positions:
    """The rows of positive weight, by a stable counting sort. With no classes, they stay as they are."""
    if n_classes <= 2:  # counters in memory would wait for each other
        n_rows = n_second = first = 0
        for row in range(np.uint64(len(targets))):
            n_rows, n_second = n_rows + (weights[row] > 0), n_second + ((weights[row] > 0) & (targets[row] == 1))
        rows, second = np.empty(n_rows, np.int32), n_rows - n_second
        for row in range(np.uint64(len(targets))):
            if weights[row] > 0:
                is_second = (targets[row] == 1) & (n_classes > 0)
                rows[np.uint64(pick(is_second, second, first))] = row
                first, second = first + (not is_second), second + is_second
        return rows
    next_free = np.zeros(n_classes + 2, np.int64)
    for row in range(np.uint64(len(targets))):
        next_free[np.uint64(1 + np.int64(targets[row]))] += weights[row] > 0
    for label in range(n_classes + 1):
        next_free[label + 1] += next_free[label]
    rows = np.empty(next_free[n_classes + 1], np.int32)
    for row in range(np.uint64(len(targets))):
        if weights[row] > 0:
            its = np.uint64(np.int64(targets[row]))
            rows[np.uint64(next_free[its])] = row
            next_free[its] += 1
    return rows


@kernel
def gather(values: Floats, rows: Positions) -> Floats:
    """As `np.take`, which would first copy the rows into a wider type."""
    found = np.empty(len(rows))
    for position in range(np.uint64(len(rows))):
        found[position] = values[np.uint64(rows[position])]
    return found


@kernel
def place_by_order(
    table: Cells, routes: RouteArrays, starts: Integers, rows: Positions, entries: Integers, runs: Integers,
    taken: Positions,
) -> bool:  # fmt: skip
    """Fill `taken` with the branch of each row that its main split can place, and say whether any is left UNPLACED.

    The split's column is sorted, so a search for each key replaces a look at every row's value. A node whose
    column has no entries is passed over.
    """
    (cells, row_step, column_step), (nodes, splits, keys, branches) = table, routes
    any_unplaced = False
    for node in range(len(nodes)):
        start, end = starts[node], starts[node + 1]
        if nodes[node, N_BRANCHES] == 0 or splits[nodes[node, FIRST_SPLIT], KIND] == LINEAR:
            any_unplaced |= nodes[node, N_BRANCHES] > 0
            for position in range(start, end):
                taken[position] = UNPLACED if nodes[node, N_BRANCHES] else STAY
            continue
        split = nodes[node, FIRST_SPLIT]
        kind, column = splits[split, KIND], splits[split, COLUMN]
        if runs[column] < 0:
            continue
        run, offset = entries[runs[column]], column * column_step
        key = splits[split, FIRST_KEY]
        if kind == CUTS and splits[split, LAST_KEY] - key == 2 and run[end - 1] >> 32 != MISSING_RANK:
            stop, high = start, end  # the usual question needs one search
            while stop < high:
                middle = (stop + high) >> 1
                is_below = cells[rows[run[middle] & POSITION_BITS] * row_step + offset] <= keys[key]
                stop, high = (middle + 1, high) if is_below else (stop, middle)
            for index in range(np.uint64(start), np.uint64(end)):
                taken[np.uint64(run[index] & POSITION_BITS)] = branches[np.uint64(key + (np.int64(index) >= stop))]
            continue
        while start < end:
            value = cells[rows[run[start] & POSITION_BITS] * row_step + offset]
            while key < splits[split, LAST_KEY] and (keys[key] < value or (keys[key] == value and kind == STRICT_CUTS)):
                key += 1
            placed = run[start] >> 32 != MISSING_RANK and key < splits[split, LAST_KEY]
            placed = placed and (kind != LEVELS or keys[key] == value)
            limit = keys[key] if placed else value
            stop, high = start + 1, end
            while stop < high:
                middle = (stop + high) >> 1
                other = cells[rows[run[middle] & POSITION_BITS] * row_step + offset]
                if run[middle] >> 32 == run[start] >> 32 or other < limit or (other == limit and kind != STRICT_CUTS):
                    stop = middle + 1
                else:
                    high = middle
            branch = branches[key] if placed else UNPLACED
            any_unplaced |= not placed
            for index in range(np.uint64(start), np.uint64(stop)):
                taken[np.uint64(run[index] & POSITION_BITS)] = branch
            start = stop
    return any_unplaced


@inlined
def _count_shared(taken: Positions, start: int, end: int) -> int:
    n_shared = 0
    for position in range(np.uint64(start), np.uint64(end)):
        n_shared += taken[position] == SHARE
    return n_shared


@kernel
def find_shares(
    starts: Integers, first_child: Integers, taken: Positions, weights: Floats, min_share: float, shares: Floats
) -> int:
    """Each child's part of the weight that was placed at its parent, if that has rows to share. Counts those."""
    n_shared = 0
    for node in range(len(starts) - 1):
        total, n_here = 0.0, _count_shared(taken, starts[node], starts[node + 1])
        if n_here:
            for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                if taken[position] >= 0:
                    shares[np.uint64(first_child[node] + taken[position])] += weights[position]
                    total += weights[position]
            for child in range(first_child[node], first_child[node + 1]):
                shares[child] = shares[child] / total if shares[child] > min_share * total else 0.0
        n_shared += n_here
    return n_shared


@kernel
def find_other_shares(first_child: Integers, weight: Floats, min_share: float, shares: Floats) -> None:
    """Where no row was shared, they follow from the children's weights."""
    for node in range(len(first_child) - 1):
        total = found = 0.0
        for child in range(first_child[node], first_child[node + 1]):
            total, found = total + weight[child], found + shares[child]
        for child in range(first_child[node], first_child[node] if found else first_child[node + 1]):
            shares[child] = weight[child] / total if weight[child] > min_share * total else 0.0


@kernel
def count_classes(
    starts: Integers, first_child: Integers, taken: Positions, shares: Floats, targets: Floats, weights: Floats,
    class_rows: Floats, n_rows: Integers, counts: Floats,
) -> None:  # fmt: skip
    """`class_rows` has each parent's class counts if every weight is 1, and is otherwise empty.

    The rows are in order of class, so with two children each class is summed in registers.
    """
    for node in range(len(starts) - 1):
        first, start, end = first_child[node], np.uint64(starts[node]), np.uint64(starts[node + 1])
        if first_child[node + 1] - first == 2 and shares[first] == shares[first + 1] == 0:
            for label in range(counts.shape[1] if len(class_rows) else 0):
                stop, n_left, n_right = start + np.uint64(class_rows[node, label]), 0, 0
                for position in range(start, stop):
                    n_left, n_right = n_left + (taken[position] == 0), n_right + (taken[position] == 1)
                n_rows[first], n_rows[first + 1] = n_rows[first] + n_left, n_rows[first + 1] + n_right
                counts[first, label], counts[first + 1, label], start = n_left, n_right, stop
            while start < end:
                target, n_left, n_right, left, right = targets[start], 0, 0, 0.0, 0.0
                while start < end and targets[start] == target:
                    goes_left, goes_right = taken[start] == 0, taken[start] == 1
                    n_left, n_right = n_left + goes_left, n_right + goes_right
                    left, right = left + goes_left * weights[start], right + goes_right * weights[start]
                    start += np.uint64(1)
                n_rows[first], n_rows[first + 1] = n_rows[first] + n_left, n_rows[first + 1] + n_right
                counts[first, np.int64(target)], counts[first + 1, np.int64(target)] = left, right
        for position in range(start, end):
            its = np.uint64(np.int64(targets[position]))
            if taken[position] >= 0:
                only = np.uint64(first_child[node] + taken[position])
                n_rows[only] += 1
                counts[only, its] += weights[position]
            elif taken[position] == SHARE:
                for child in range(first_child[node], first_child[node + 1]):
                    n_rows[child] += shares[child] > 0
                    counts[child, its] += weights[position] * shares[child]


@kernel
def count_moments(
    starts: Integers, first_child: Integers, taken: Positions, targets: Floats, weights: Floats, n_rows: Integers,
    moments: Floats,
) -> None:  # fmt: skip
    """In two passes, since squares about any point but the mean lose digits. No regression tree shares rows out."""
    for node in range(len(starts) - 1):
        for child in range(first_child[node], first_child[node + 1]):
            moments[child, LOWEST], moments[child, HIGHEST] = np.inf, -np.inf
        for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            if taken[position] >= 0:
                its, target = np.uint64(first_child[node] + taken[position]), targets[position]
                n_rows[its] += 1
                moments[its, WEIGHT] += weights[position]
                moments[its, MEAN] += weights[position] * target
                moments[its, LOWEST] = min(moments[its, LOWEST], target)
                moments[its, HIGHEST] = max(moments[its, HIGHEST], target)
        for child in range(first_child[node], first_child[node + 1]):
            if n_rows[child]:  # held within the range, so that equal targets have exactly their own mean
                mean = moments[child, MEAN] / moments[child, WEIGHT]
                moments[child, MEAN] = min(max(mean, moments[child, LOWEST]), moments[child, HIGHEST])
        for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            if taken[position] >= 0:
                its = np.uint64(first_child[node] + taken[position])
                deviation = targets[position] - moments[its, MEAN]
                moments[its, RESIDUE] += weights[position] * deviation
                moments[its, SQUARES] += weights[position] * deviation * deviation


@inlined
def _copy_row(old: RowArrays, position: int, moved: RowArrays, new: np.uint64, share: float) -> None:
    moved.rows[new] = old.rows[position]
    if len(moved.targets):
        moved.targets[new] = old.targets[position]
    if len(moved.weights):
        moved.weights[new] = old.weights[position] * share


@kernel
def move_rows(
    starts: Integers, first_child: Integers, taken: Positions, shares: Floats, next_free: Integers, old: RowArrays,
    moved: RowArrays, moves: Positions, copies: Positions,
) -> None:  # fmt: skip
    """Give the rows of open children their new positions, which begin at `next_free[child]` (-1 if it is closed).

    `moves` gets each old position's new one, or -1 for none. For a row that is shared out it gets -2 - i, and its new
    positions are listed from `copies[i]` up to a -1. What is empty in `moved` needs no moving.
    """
    n_copies = 0
    for node in range(len(starts) - 1):
        first, start, end = first_child[node], np.uint64(starts[node]), np.uint64(starts[node + 1])
        n_shared = _count_shared(taken, starts[node], starts[node + 1]) if len(copies) else 0
        if first_child[node + 1] - first == 2 and not n_shared:
            left, right = next_free[first], next_free[first + 1]
            left_step, right_step = left >= 0, right >= 0
            for position in range(start, end):
                goes_left, goes_right = taken[position] == 0, taken[position] == 1
                moves[position] = place = goes_left * (left + 1) + goes_right * (right + 1) - 1
                left, right = left + (goes_left & left_step), right + (goes_right & right_step)
                if place >= 0:
                    _copy_row(old, position, moved, np.uint64(place), 1.0)
            continue
        for position in range(start, end):
            moves[position] = -1
            if taken[position] >= 0:
                only = np.uint64(first_child[node] + taken[position])
                if next_free[only] >= 0:
                    new = np.uint64(next_free[only])
                    next_free[only] += 1
                    moves[position] = new
                    _copy_row(old, position, moved, new, 1.0)
            elif taken[position] == SHARE:
                moves[position] = -2 - n_copies
                for child in range(first_child[node], first_child[node + 1]):
                    if next_free[child] >= 0 and shares[child] > 0:
                        new = np.uint64(next_free[child])
                        next_free[child] += 1
                        copies[n_copies] = new
                        n_copies += 1
                        _copy_row(old, position, moved, new, shares[child])
                copies[n_copies] = -1
                n_copies += 1


@inlined
def split_entries(
    run: Integers, positions: NDArray[np.uint32], moves: Positions, first_move: int, bounds: tuple[int, ...],
    spare: Integers,
) -> None:  # fmt: skip
    """Divide a node's entries two ways, in place and free of branches. `moves[0]` is for position `first_move`.

    `bounds` has the node's old start and end, and its children's new start, middle and end. `positions` views the
    entries' positions at its even indexes. A block's new positions are all looked up before any entry moves, which
    lets the cache misses overlap: 3 ns an entry in a node of a million rows, instead of 5.
    """
    first, last, left, right = np.uint64(bounds[0]), np.uint64(bounds[1]), np.uint64(bounds[2]), np.uint64(0)
    middle, high = np.uint64(bounds[3]), np.uint64(bounds[4])
    while first < last:
        stop = min(last, first + np.uint64(_ENTRIES_AT_ONCE))
        for index in range(first, stop):
            positions[index + index] = np.uint32(moves[np.uint64(positions[index + index] - first_move)])
        for index in range(first, stop):
            entry = run[index]
            new = np.uint64(entry & POSITION_BITS)
            run[left], spare[right] = entry, entry
            left += np.uint64(new < middle)
            right += np.uint64(np.uint64(new - middle) < high - middle)
        first = stop
    for index in range(right):
        run[middle + index] = spare[index]


@kernel
def move_entries_two_ways(
    entries: Integers, halves: NDArray[np.uint32], begin: int, end: int, starts: Integers, first_child: Integers,
    ends: Integers, moves: Positions,
) -> None:  # fmt: skip
    """Child i gets the new positions from `ends[i]` up to `ends[i + 1]`."""
    most = 0
    for each in range(len(ends) - 1):
        most = max(most, ends[each + 1] - ends[each])
    spare = np.empty(most + 1, np.int64)
    for column in range(begin, end):
        run, positions = entries[column], halves[column]
        for node in range(len(starts) - 1):
            child, following = first_child[node], first_child[node + 1]
            if ends[child] < ends[following]:
                bounds = starts[node], starts[node + 1], ends[child], ends[min(child + 1, following)], ends[following]
                split_entries(run, positions, moves, np.int64(0), bounds, spare)


@kernel
def move_entries(
    entries: Integers, begin: int, end: int, moves: Positions, copies: Positions, node_of: Positions,
    new_starts: Integers, new_entries: Integers,
) -> None:  # fmt: skip
    """For any number of children, and for shared rows. `node_of` gives each new position's node."""
    next_free = np.empty(len(new_starts), np.uint64)
    for column in range(begin, end):
        run, out = entries[column], new_entries[column]
        for node in range(len(new_starts)):
            next_free[node] = new_starts[node]
        for index in range(np.uint64(len(moves))):
            rank = run[index] & ~POSITION_BITS
            new = moves[np.uint64(run[index] & POSITION_BITS)]
            if new >= 0:
                its = np.uint64(node_of[np.uint64(new)])
                out[next_free[its]] = rank | new
                next_free[its] += np.uint64(1)
            elif new < -1:
                copy = -2 - new
                while copies[copy] >= 0:
                    its = np.uint64(node_of[copies[copy]])
                    out[next_free[its]] = rank | copies[copy]
                    next_free[its] += np.uint64(1)
                    copy += 1
