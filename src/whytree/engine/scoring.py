"""Kernels that score splits from a tally: cuts, subsets of levels, and one branch for each level.

A *cost* is a set of rows' impurity times its weight, and a *gain* is the parent's cost less its children's. A later
candidate replaces an earlier one only if it gains more by over the node's tolerance, so rounding breaks no ties.
"""

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.kernels import kernel, subroutine

GINI, ENTROPY, SQUARED_ERROR, SAMPLE_VARIANCE, POISSON, ABSOLUTE_ERROR = range(6)

EXACT_LEVELS = 12  # up to this many levels at a node, every subset can be tried
ORDERING_CLASSES = 8  # past that, the levels are put in order by the share of each of the heaviest classes
REFINING_PASSES = 10


@subroutine
def _weight(criterion: int, sums: Floats, row: int) -> float:
    weight = sums[row, 0]
    if criterion <= ENTROPY:
        for label in range(1, sums.shape[1]):
            weight += sums[row, label]
    return weight


@subroutine
def _cost(criterion: int, sums: Floats, row: int, n_rows: int, min_rows: int, min_weight: float) -> float:
    """The cost of `sums[row]`, or infinity if those rows may not form a child."""
    weight = _weight(criterion, sums, row)
    if n_rows < min_rows or weight < min_weight:
        return np.inf
    cost = 0.0
    if weight <= 0:
        return cost
    if criterion <= ENTROPY:
        for label in range(sums.shape[1]):
            count = sums[row, label]
            if count > 0:
                cost += count * (1 - count / weight if criterion == GINI else np.log2(weight / count))
        return cost
    total = sums[row, 1]
    if criterion == POISSON:  # without the term Σ w·y·ln y, which no split changes
        return -total * np.log(total / weight) if total > 0 else np.inf
    cost = max(sums[row, 2] - total * (total / weight), 0.0)
    if criterion == SAMPLE_VARIANCE:  # weights count as repeats of a row, but never as less than one row each
        size = max(weight, n_rows)
        return cost * size / (size - 1) if size > 1 else 0.0
    return cost


@subroutine
def _clear(work: Floats, row: int) -> None:
    for index in range(work.shape[1]):
        work[row, index] = 0.0


@subroutine
def _add(work: Floats, row: int, sums: Floats, cell: int, factor: float) -> None:
    for index in range(work.shape[1]):
        work[row, index] += factor * sums[cell, index]


@subroutine
def _score_prefixes(
    criterion: int, n_rows: Integers, sums: Floats, order: Integers, size: int, min_rows: int, min_weight: float,
    work: Floats, gains: Floats,
) -> None:  # fmt: skip
    """Set `gains[i]` to the gain of dividing the cells in `order` after the i-th; minus infinity if not allowed.

    Each side is summed from its own end, so that neither is a difference of large numbers.
    """
    side = np.int64(0)
    _clear(work, side)
    count = 0
    for index in range(size - 1, -1, -1):
        gains[index] = -_cost(criterion, work, side, count, min_rows, min_weight)
        _add(work, side, sums, order[index], 1.0)
        count += n_rows[order[index]]
    parent = _cost(criterion, work, side, count, side, 0.0)
    _clear(work, side)
    count = 0
    for index in range(size):
        _add(work, side, sums, order[index], 1.0)
        count += n_rows[order[index]]
        if gains[index] > -np.inf:
            gains[index] += parent - _cost(criterion, work, side, count, min_rows, min_weight)


@kernel
def costs(criterion: int, n_rows: Integers, sums: Floats) -> Floats:
    """The cost of each row of `sums`."""
    found = np.empty(len(sums))
    for row in range(len(sums)):
        found[row] = _cost(criterion, sums, row, n_rows[row], np.int64(0), 0.0)
    return found


@kernel
def score_cuts(
    criterion: int, starts: Integers, values: Floats, n_rows: Integers, sums: Floats, min_rows: int, min_weight: float,
    gains: Floats,
) -> None:  # fmt: skip
    """The gain of a cut after each cell: in `gains[0]` with missing values above it, in `gains[1]` with them below."""
    order, work, found = np.empty(len(values), np.int64), np.empty((1, sums.shape[1])), np.empty(len(values))
    for group in range(len(starts) - 1):
        first, size = starts[group], starts[group + 1] - starts[group]
        for below in range(2 if size > 2 and np.isnan(values[first + size - 1]) else 1):
            order[0] = first + size - 1
            for index in range(size - below):
                order[index + below] = first + index
            _score_prefixes(criterion, n_rows, sums, order, size, min_rows, min_weight, work, found)
            for index in range(size - below):
                gains[below, first + index] = found[index + below]


@kernel
def pick_cuts(starts: Integers, gains: Floats, tolerance: Floats) -> tuple[Floats, Integers, Integers]:
    """Each group's best gain, the cell below its cut, and whether missing values go below.

    On a tie, missing values above the cut come before missing values below it, and then the lowest cut wins.
    """
    n_groups = len(starts) - 1
    best, cells, missing_below = np.empty(n_groups), np.empty(n_groups, np.int64), np.empty(n_groups, np.int64)
    for group in range(n_groups):
        best[group], cells[group], missing_below[group] = -np.inf, 0, 0
        for below in range(2):
            for cell in range(starts[group], starts[group + 1]):
                if gains[below, cell] > best[group] + tolerance[group % len(tolerance)]:
                    best[group], cells[group], missing_below[group] = gains[below, cell], cell, below
    return best, cells, missing_below


@kernel
def score_levels(criterion: int, starts: Integers, n_rows: Integers, sums: Floats) -> Floats:
    """The gain of giving each cell of a group a branch of its own; minus infinity if it has fewer than two."""
    gains, work = np.empty(len(starts) - 1), np.empty((1, sums.shape[1]))
    zero = np.int64(0)
    for group in range(len(gains)):
        _clear(work, zero)
        remainder, count = 0.0, 0
        for cell in range(starts[group], starts[group + 1]):
            remainder += _cost(criterion, sums, cell, n_rows[cell], zero, 0.0)
            _add(work, zero, sums, cell, 1.0)
            count += n_rows[cell]
        several = starts[group + 1] - starts[group] > 1
        gains[group] = _cost(criterion, work, zero, count, zero, 0.0) - remainder if several else -np.inf
    return gains


@subroutine
def _sort_cells(order: Integers, size: int, keys: Floats) -> None:
    """Shell's sort, by key and then by cell. Numba's own sorts take longer to compile than all of this file."""
    gap = 1
    while gap < size // 3:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, size):
            cell, hole = order[index], index
            while hole >= gap:
                other = order[hole - gap]
                if keys[other] < keys[cell] or (keys[other] == keys[cell] and other < cell):
                    break
                order[hole] = other
                hole -= gap
            order[hole] = cell
        gap //= 3


@subroutine
def _try_all_subsets(
    criterion: int, n_rows: Integers, sums: Floats, first: int, size: int, min_rows: int, min_weight: float,
    tolerance: float, work: Floats, counts: Integers, sides: Integers,
) -> float:  # fmt: skip
    """Row m of `work` gets the sums of the cells whose bits are set in m."""
    zero = np.int64(0)
    _clear(work, zero)
    counts[0] = 0
    for bit in range(size):
        for rest in range(1 << bit):
            for index in range(work.shape[1]):
                work[rest | 1 << bit, index] = work[rest, index] + sums[first + bit, index]
            counts[rest | 1 << bit] = counts[rest] + n_rows[first + bit]
    whole = (1 << size) - 1
    parent = _cost(criterion, work, whole, counts[whole], zero, 0.0)
    best, chosen = -np.inf, 0
    for subset in range(1, whole, 2):
        gain = parent - _cost(criterion, work, subset, counts[subset], min_rows, min_weight)
        gain -= _cost(criterion, work, whole ^ subset, counts[whole ^ subset], min_rows, min_weight)
        if gain > best + tolerance:
            best, chosen = gain, subset
    for bit in range(size):
        sides[first + bit] = 1 - (chosen >> bit & 1)
    return best


@subroutine
def _move_single_levels(
    criterion: int, n_rows: Integers, sums: Floats, first: int, size: int, min_rows: int, min_weight: float,
    tolerance: float, work: Floats, counts: Integers, sides: Integers,
) -> float:  # fmt: skip
    """Move levels across one at a time while that helps, and return what it gained."""
    for side in range(2):
        _clear(work, side)
        counts[side] = 0
    for cell in range(first, first + size):
        _add(work, sides[cell], sums, cell, 1.0)
        counts[sides[cell]] += n_rows[cell]
    start = 0.0
    for side in range(2):
        start += _cost(criterion, work, side, counts[side], min_rows, min_weight)
    cost = start
    for _ in range(REFINING_PASSES):
        before = cost
        for cell in range(first, first + size):
            for _attempt in range(2):  # the second moves it back
                old, new = sides[cell], 1 - sides[cell]
                _add(work, old, sums, cell, -1.0)
                _add(work, new, sums, cell, 1.0)
                counts[old], counts[new], sides[cell] = counts[old] - n_rows[cell], counts[new] + n_rows[cell], new
                moved = _cost(criterion, work, old, counts[old], min_rows, min_weight)
                moved += _cost(criterion, work, new, counts[new], min_rows, min_weight)
                if moved < cost - tolerance:
                    cost = moved
                    break
        if cost == before:
            break
    return start - cost


@kernel
def score_subsets(
    criterion: int, starts: Integers, n_rows: Integers, sums: Floats, min_rows: int, min_weight: float,
    tolerance: Floats, ordering_only: bool, work: Floats, best: Floats, sides: Integers,
) -> None:  # fmt: skip
    """Each group's best division in two: its gain, and the side of each cell. The first cell is on side 0.

    With two classes or a numeric target, the best division is a cut in the order of the levels' means (Breiman et al.
    1984, theorem 4.5), unless a limit on size forbids that cut. `ordering_only` looks no further even then.
    `work` needs a row for each subset of the largest group that has at most EXACT_LEVELS cells.
    """
    order, keys, found = np.empty(len(sums), np.int64), np.empty(len(sums)), np.empty(len(sums))
    counts, totals = np.empty(len(work), np.int64), np.empty((1, sums.shape[1]))
    zero = np.int64(0)
    for group in range(len(best)):
        first, size, slack = starts[group], starts[group + 1] - starts[group], tolerance[group % len(tolerance)]
        if size < 2:
            continue
        _clear(totals, zero)
        for cell in range(first, first + size):
            _add(totals, zero, sums, cell, 1.0)
        n_present = 0
        for label in range(sums.shape[1] if criterion <= ENTROPY else 0):
            n_present += totals[0, label] > 0
        solved, gain = False, -np.inf
        if n_present <= 2 or size > EXACT_LEVELS:
            solved = n_present <= 2
            for _ in range(1 if solved else min(n_present, ORDERING_CLASSES)):
                by = 1
                if criterion <= ENTROPY:
                    for label in range(sums.shape[1]):
                        by = label if totals[0, label] > totals[0, by] else by
                    totals[0, by] = -1.0
                for index in range(size):
                    order[index] = first + index
                    keys[first + index] = sums[first + index, by] / _weight(criterion, sums, first + index)
                _sort_cells(order, size, keys)
                _score_prefixes(criterion, n_rows, sums, order, size, min_rows, min_weight, work, found)
                last = -1
                for index in range(size - 1):
                    solved &= ordering_only or found[index] > -np.inf
                    if found[index] > gain + slack:
                        gain, last = found[index], index
                for index in range(size if last >= 0 else 0):
                    sides[order[index]] = index > last
            if not solved and n_present <= 2 and criterion != POISSON:
                # A forbidden cut matters only if it would have been the best.
                _score_prefixes(criterion, n_rows, sums, order, size, zero + 1, 0.0, work, found)
                solved = True
                for index in range(size - 1):
                    solved &= found[index] <= gain + slack
        if not solved and size <= EXACT_LEVELS:
            gain = _try_all_subsets(
                criterion, n_rows, sums, first, size, min_rows, min_weight, slack, work, counts, sides
            )
        elif not solved and gain > -np.inf and criterion != POISSON:
            gain += _move_single_levels(
                criterion, n_rows, sums, first, size, min_rows, min_weight, slack, work, counts, sides
            )
        best[group] = gain
        for cell in range(first + size - 1, first - 1, -1):
            sides[cell] ^= sides[first]
