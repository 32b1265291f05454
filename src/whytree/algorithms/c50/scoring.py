"""Kernels that find each column's best C5.0 test from a count table.

With φ(x) = x·log₂ x, the *information* of some counts is φ(their sum) − Σ φ(count): their entropy times their sum.
A gain is information saved over the node's whole weight, so a column's missing values discount it.
"""

import math
from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree._base.kernels import kernel, subroutine
from whytree.algorithms.common.gain_ratio import MOST_SIDE, SIDE_SHARE
from whytree.engine.count_table import CountArrays
from whytree.engine.frontier import TIE_TOLERANCE
from whytree.tree.routing import COLUMN, FIRST_KEY, FIRST_SPLIT, LAST_KEY, N_BRANCHES, RouteArrays

# How a column is tested.
NUMBER, ORDERED, TWO_LEVELS, EVERY_LEVEL, GROUPED = range(5)
# What is found for a column at a node. GAIN is net of CHARGE, and minus infinity if there is no test. BRANCHES is
# the count by which near ties are settled. Values up to CUT go below a cut.
GAIN, SPLIT_INFORMATION, CHARGE, N_CANDIDATES, BRANCHES, CUT, N_FACTS = range(7)
# A step in the grouping of levels, for a lesson. KEPT and ABSORBED are the groups that merged, as first made.
N_GROUPS, KEPT, ABSORBED, RAW_GAIN, COST, STEP_INFORMATION, N_STEP_FACTS = range(7)

LEAST_GAIN = 1e-4
TRACE = 1e-4  # a level that weighs no more than this is absent
ALIKE = 1e-3  # levels whose class shares all differ by no more than this are pooled at once
NEARLY = 0.999
PLAIN_BRANCHES = 3  # C5.0 counts a branch for "not applicable" in every test but a grouped one
STORED_PAIRS = 2_000  # with more groups than this, the loss of each merger is worked out anew whenever it is needed
_ROUNDING, _SAME_SUM = 1e-9, 1e-14
_LN_2 = math.log(2)


class Problem(NamedTuple):
    """Some columns at the open nodes."""

    columns: Integers
    cells: CountArrays
    kinds: Integers  # of each column of the table
    n_levels: Integers
    weights: Floats  # of each node
    counts: Floats
    min_cases: float
    x_log_x: Floats


@subroutine
def _phi(count: float, table: Floats) -> float:
    whole = np.uint64(np.int64(count))
    if whole < np.uint64(len(table)) and whole == count:
        return table[whole]
    return count * np.log2(count) if count > 0 else 0.0


@subroutine
def _add_up(
    sums: Floats, first: int, last: int, present: Integers, n_present: int, sizes: Floats, totals: Floats
) -> float:  # fmt: skip
    """Fill each cell's size and each class's total. Gives the sum."""
    for cell in range(np.uint64(first), np.uint64(last)):
        sizes[cell] = 0.0
    for index in range(np.uint64(n_present)):
        label, total = np.uint64(present[index]), 0.0
        for cell in range(np.uint64(first), np.uint64(last)):
            sizes[cell], total = sizes[cell] + sums[cell, label], total + sums[cell, label]
        totals[0, label] = total
    known = 0.0
    for cell in range(np.uint64(first), np.uint64(last)):
        known += sizes[cell]
    return known


@subroutine
def _list_classes(counts: Floats, node: int, present: Integers) -> int:
    """A deep node has few of the classes. Gives their number."""
    n_present = 0
    for label in range(len(present)):
        present[n_present] = label
        n_present += counts[node, label] > 0
    return n_present


@subroutine
def _middle(below: float, above: float) -> float:
    """The midpoint of two values, as C5.0 finds it in single precision.

    The precision decides which side a value on the midpoint goes to, as with 1.2 between 1.1 and 1.3, so it must be
    copied to get C5.0's thresholds. Where single precision cannot part the two values, the exact midpoint is used.
    """
    single = (np.float32(below) + np.float32(above)) / np.float32(2)
    reach = (np.float64(single) + np.float64(np.nextafter(single, np.float32(np.inf)))) / 2  # all that rounds to it
    middle = below / 2 + above / 2
    middle = reach if abs(reach - middle) < (above - below) / 100 else middle
    return middle if below <= middle < above else below


@kernel
def middles(below: Floats, above: Floats) -> Floats:
    """`_middle` of each pair of values, for a lesson."""
    found = np.empty(len(below))
    for index in range(len(below)):
        found[index] = _middle(below[index], above[index])
    return found


@subroutine
def least_side(known: float, n_classes: int, min_cases: float) -> float:
    """The weight that a cut of a number must leave on each side."""
    return max(min_cases, min(MOST_SIDE, SIDE_SHARE * known / n_classes))


@subroutine
def _best_cut(
    sums: Floats, sizes: Floats, first: int, last: int, known: float, least: float, totals: Floats, present: Integers,
    n_present: int, before: float, table: Floats, work: Floats, remainders: Floats,
) -> tuple[float, int, float, int]:  # fmt: skip
    """The least information that any cut leaves, that cut's cell, the weight below it, and the number of cuts.

    A cut inside a run of cells that all have one class is never the best, so it is scored only for a lesson. So is
    one whose χ² is too low: a cut saves at most that many nats of the information `before` it, and needs no logarithm.
    `work[2]` has each class's term, which begins as φ of its total.
    """
    for index in range(n_present):
        work[0, index], work[1, index] = 0.0, 0.0  # below the cut, and the same when its term was last worked out
        work[3, index] = 1 / max(totals[0, present[index]], 1e-100)
    best, best_cell, best_below, n_candidates, below, slack = np.inf, -1, 0.0, 0, 0.0, TIE_TOLERANCE * known
    one = np.uint64(1)
    for cell in range(np.uint64(first), np.uint64(last - 1)):
        below += sizes[cell]
        within_run, chi_square = False, 0.0
        for index in range(np.uint64(n_present)):
            label = np.uint64(present[index])
            count = work[0, index] = work[0, index] + sums[cell, label]
            within_run |= (sums[cell, label] == sizes[cell]) & (sums[cell + one, label] == sizes[cell + one])
            excess = count * known - below * totals[0, label]
            chi_square += excess * excess * work[3, index]
        if below < least - 1e-5:
            continue
        if known - below < least - _ROUNDING:
            break
        n_candidates += 1
        if not len(remainders) and (
            chi_square < _LN_2 * (before - best) * below * (known - below)
            or (within_run and n_candidates > 1 and known - below - sizes[cell + one] >= least)
        ):
            continue
        remainder = _phi(below, table) + _phi(known - below, table)
        for index in range(np.uint64(n_present)):
            count = work[0, index]
            if count != work[1, index]:
                work[1, index] = count
                work[2, index] = _phi(count, table) + _phi(totals[0, np.uint64(present[index])] - count, table)
            remainder -= work[2, index]
        if len(remainders):
            remainders[cell] = remainder
        if remainder < best - slack:
            best, best_cell, best_below = remainder, int(np.int64(cell)), below
    return best, best_cell, best_below, n_candidates


@subroutine
def _information(counts: Floats, row: int, present: Integers, n_present: int, size: float, table: Floats) -> float:
    information = _phi(size, table)
    for index in range(n_present):
        information -= _phi(counts[row, present[index]], table)
    return information


@kernel
def score_plain_tests(problem: Problem, facts: Floats, remainders: Floats) -> None:
    """Fill `facts` (table columns × nodes × N_FACTS) for cuts, and for tests with a branch for each level.

    Unless it is empty, `remainders` gets the information left by each candidate cut, at the cell below it.
    """
    columns, (starts, values, _n_rows, sums), kinds, n_levels, weights, counts, min_cases, table = problem
    n_nodes, n_classes = counts.shape
    sizes, totals, present = np.empty(len(sums)), np.empty((1, n_classes)), np.empty(n_classes, np.int64)
    work, terms = np.empty((4, n_classes)), np.empty((2, n_classes))
    for node in range(n_nodes):
        weight, n_present = weights[node], _list_classes(counts, node, present)
        for index in range(n_present):
            terms[0, index] = -1.0
        for place in range(len(columns)):
            column, first, last = columns[place], starts[place * n_nodes + node], starts[place * n_nodes + node + 1]
            last -= np.isnan(values[last - 1])
            kind = kinds[column]
            if last - first < 2 or kind == GROUPED:
                continue
            known = _add_up(sums, first, last, present, n_present, sizes, totals)
            before = _phi(known, table)
            for index in range(np.uint64(n_present)):  # columns without gaps have the same totals, but for rounding
                total = totals[0, np.uint64(present[index])]
                if abs(total - terms[0, index]) > _SAME_SUM * total:
                    terms[0, index], terms[1, index] = total, _phi(total, table)
                work[2, index], before = terms[1, index], before - terms[1, index]
            remainder, spread, charge, branches = 0.0, 0.0, 0.0, PLAIN_BRANCHES
            if kind <= ORDERED:
                least = least_side(known, n_classes, min_cases) if kind == NUMBER else min_cases
                remainder, cell, below, n_candidates = _best_cut(
                    sums, sizes, first, last, known, least, totals, present, n_present, before, table, work, remainders
                )
                if cell < 0:
                    continue
                choices, cut = float(n_candidates), values[cell + 1] - 1  # absent levels go below
                if kind == NUMBER:  # a cut in a wide gap stands for many; halves, since a range can overflow
                    gap, cut = values[cell + 1] / 2 - values[cell] / 2, _middle(values[cell], values[cell + 1])
                    choices = min(choices, (values[last - 1] / 2 - values[first] / 2) / gap) if gap > 0 else choices
                charge, spread = np.log2(choices), _phi(below, table) + _phi(known - below, table)
                facts[column, node, CUT], facts[column, node, N_CANDIDATES] = cut, n_candidates
            else:
                n_large = 0
                for cell in range(first, last):
                    n_large += sizes[cell] >= min_cases - _ROUNDING
                    remainder += _information(sums, cell, present, n_present, sizes[cell], table)
                    spread += _phi(sizes[cell], table)
                if n_large < 2:
                    continue
                branches = n_levels[column] + 1
            spread = _phi(weight, table) - spread - _phi(weight - known, table)
            facts[column, node, GAIN] = (before - remainder - charge) / weight
            facts[column, node, SPLIT_INFORMATION] = spread / weight
            facts[column, node, CHARGE], facts[column, node, BRANCHES] = charge / weight, branches


@subroutine
def _log_partitions(n_levels: int, n_groups: int, stirling: Floats) -> float:
    """log₂ of the number of ways to put levels into groups (a Stirling number of the second kind).

    Beyond the table, a saddle-point approximation gives it to within 0.1 bit.
    """
    if n_groups == n_levels:
        return 0.0
    if n_levels < len(stirling):
        return stirling[n_levels, n_groups]
    mean = saddle = n_levels / n_groups
    for _ in range(60):  # Newton's method for saddle = mean·(1 − exp(−saddle))
        saddle -= (saddle + mean * np.expm1(-saddle)) / (1 - mean * np.exp(-saddle))
    ways = math.lgamma(n_levels + 1.0) - math.lgamma(n_groups + 1.0) - n_levels * np.log(saddle)
    ways += n_groups * (saddle + np.log(-np.expm1(-saddle))) - np.log(2 * np.pi * n_levels * (1 + saddle - mean)) / 2
    return ways / np.log(2.0)


_SIZE, _INFORMATION, _LEAST_LOSS, _FIRST_CLASS = range(4)  # the columns of a table of groups


@subroutine
def _merging_loss(groups: Floats, one: int, other: int, n_present: int, table: Floats) -> float:
    loss = _phi(groups[one, _SIZE] + groups[other, _SIZE], table)
    for column in range(np.uint64(_FIRST_CLASS), np.uint64(_FIRST_CLASS + n_present)):
        loss -= _phi(groups[one, column] + groups[other, column], table)
    return loss - groups[one, _INFORMATION] - groups[other, _INFORMATION]


@subroutine
def _pool_alike(
    sums: Floats, sizes: Floats, first: int, last: int, present: Integers, n_present: int, groups: Floats,
    group_of: Integers,
) -> int:  # fmt: skip
    """Make the first groups, and give their number. A level joins the first group that has the same class shares."""
    n_groups = 0
    for cell in range(first, last):
        group_of[cell] = -1
        if sizes[cell] <= TRACE:
            continue
        group = 0
        while group < n_groups:
            index = 0
            while index < n_present:
                share = groups[group, _FIRST_CLASS + index] / groups[group, _SIZE]
                if abs(share - sums[cell, present[index]] / sizes[cell]) > ALIKE:
                    break
                index += 1
            if index == n_present:
                break
            group += 1
        if group == n_groups:
            n_groups += 1
            for column in range(_FIRST_CLASS + n_present):
                groups[group, column] = 0.0
        group_of[cell] = group
        groups[group, _SIZE] += sizes[cell]
        for index in range(n_present):
            groups[group, _FIRST_CLASS + index] += sums[cell, present[index]]
    return n_groups


@subroutine
def _cheapest_pair(
    groups: Floats, alive: Integers, n_alive: int, losses: Floats, stores: bool, n_present: int, large: float,
    spare_large: bool, margin: float, table: Floats,
) -> tuple[int, int, float]:  # fmt: skip
    """The places in `alive` of the pair to merge, and its loss. A later pair must lose less by `margin`.

    No pair that a group leads loses less than its _LEAST_LOSS, which lets most groups be passed over.
    """
    best, best_one, best_other = np.inf, -1, -1
    for place in range(n_alive - 1):
        one = alive[place]
        if groups[one, _LEAST_LOSS] >= best - margin:
            continue
        least = np.inf
        for later in range(place + 1, n_alive):
            other = alive[later]
            loss = losses[one, other] if stores else _merging_loss(groups, one, other, n_present, table)
            least = min(least, loss)
            if loss < best - margin and not (spare_large and min(groups[one, _SIZE], groups[other, _SIZE]) >= large):
                best, best_one, best_other = loss, place, later
        groups[one, _LEAST_LOSS] = least
    return best_one, best_other, best


@kernel
def score_groupings(
    problem: Problem, facts: Floats, stirling: Floats, most_cells: int, branch_of: Integers, chain: Floats
) -> None:
    """Merge each column's levels pair by pair, and keep the grouping with the best gain ratio, net of its cost.

    Fills `facts`, where N_CANDIDATES is the number of groups, and each cell's branch (-1 for none). For a lesson
    about one column at one node, `chain` is not empty. It gets a row for each step, and `branch_of` the first groups.
    """
    columns, (starts, values, _n_rows, sums), kinds, n_levels, weights, counts, min_cases, table = problem
    (n_nodes, n_classes), large = counts.shape, min_cases - TRACE
    sizes, totals, present = np.empty(len(sums)), np.empty((1, n_classes)), np.empty(n_classes, np.int64)
    groups, alive = np.empty((most_cells, _FIRST_CLASS + n_classes)), np.empty(most_cells, np.int64)
    merged_into, merged_at = np.empty(most_cells, np.int64), np.empty(most_cells, np.int64)
    losses = np.empty((min(most_cells, STORED_PAIRS), min(most_cells, STORED_PAIRS)))
    for node in range(n_nodes):
        weight, n_present = weights[node], _list_classes(counts, node, present)
        for place in range(len(columns)):
            column, first, last = columns[place], starts[place * n_nodes + node], starts[place * n_nodes + node + 1]
            last -= np.isnan(values[last - 1])
            if last - first < 2 or kinds[column] != GROUPED:
                continue
            known = _add_up(sums, first, last, present, n_present, sizes, totals)
            saved = before = _information(totals, np.int64(0), present, n_present, known, table)
            spread = all_spread = _phi(weight, table) - _phi(weight - known, table)
            n_here, n_large = np.int64(0), 0
            for cell in range(first, last):
                n_here, n_large = n_here + (sizes[cell] > TRACE), n_large + (sizes[cell] >= large)
                saved -= _information(sums, cell, present, n_present, sizes[cell], table)
                spread -= _phi(sizes[cell], table)
            if n_here < 2 or not n_large:
                continue

            n_groups = n_first = _pool_alike(sums, sizes, first, last, present, n_present, groups, branch_of)
            best, best_saved, best_spread, best_cost, best_count = saved / spread, saved, spread, 0.0, n_here
            if len(chain):
                chain[0, N_GROUPS], chain[0, RAW_GAIN], chain[0, STEP_INFORMATION] = n_here, saved, spread
            saved, spread, n_large, stores = before, all_spread, 0, n_groups <= len(losses)
            for group in range(n_groups):
                information = _phi(groups[group, _SIZE], table)
                spread -= information
                for index in range(n_present):
                    information -= _phi(groups[group, _FIRST_CLASS + index], table)
                groups[group, _INFORMATION], groups[group, _LEAST_LOSS] = information, -np.inf
                alive[group], merged_at[group] = group, -1
                saved, n_large = saved - information, n_large + (groups[group, _SIZE] >= large)
                for other in range(group if stores and n_groups > 2 else 0):
                    losses[other, group] = _merging_loss(groups, other, group, n_present, table)

            scored = n_groups < n_here and n_large >= 2
            while n_groups >= 2:
                if scored:
                    cost = _log_partitions(n_here, n_groups, stirling)
                    if (saved - cost) / spread >= best - TIE_TOLERANCE:
                        best, best_saved, best_spread = (saved - cost) / spread, saved, spread
                        best_cost, best_count = cost, n_groups
                    if len(chain):
                        step = n_here - n_groups
                        chain[step, N_GROUPS], chain[step, RAW_GAIN] = n_groups, saved
                        chain[step, COST], chain[step, STEP_INFORMATION] = cost, spread
                if n_groups == 2:
                    break
                at, later, loss = _cheapest_pair(
                    groups, alive, n_groups, losses, stores, n_present, large, n_large == 2, LEAST_GAIN * weight, table
                )
                one, other, scored = alive[at], alive[later], True
                n_large -= (groups[one, _SIZE] >= large) + (groups[other, _SIZE] >= large)
                spread += _phi(groups[one, _SIZE], table) + _phi(groups[other, _SIZE], table)
                for index in range(_FIRST_CLASS + n_present):
                    groups[one, index] += groups[other, index]
                groups[one, _INFORMATION], groups[one, _LEAST_LOSS] = groups[one, _INFORMATION] + loss, -np.inf
                saved, spread = saved - loss, spread - _phi(groups[one, _SIZE], table)
                n_groups, n_large = n_groups - 1, n_large + (groups[one, _SIZE] >= large)
                merged_into[other], merged_at[other] = one, n_groups
                for index in range(later, n_groups):
                    alive[index] = alive[index + 1]
                for index in range(n_groups if n_groups > 2 else 0):
                    low, high = min(one, alive[index]), max(one, alive[index])
                    if low < high:
                        loss = _merging_loss(groups, low, high, n_present, table)
                        groups[low, _LEAST_LOSS] = min(groups[low, _LEAST_LOSS], loss)
                        if stores:
                            losses[low, high] = loss
                if len(chain):
                    chain[n_here - n_groups, KEPT], chain[n_here - n_groups, ABSORBED] = one, other

            if len(chain):
                continue
            n_branches = 0
            for group in range(n_first):  # a group merges only into an earlier one, whose branch is known by then
                stands = merged_at[group] < best_count
                alive[group] = n_branches if stands else alive[merged_into[group]]
                n_branches += stands
            n_branches = 0
            for cell in range(first, last):
                if branch_of[cell] >= 0:
                    branch_of[cell] = n_branches if best_count == n_here else alive[branch_of[cell]]
                    n_branches += 1
            facts[column, node, GAIN] = best_saved / weight - best_cost / known
            facts[column, node, SPLIT_INFORMATION] = best_spread / weight
            facts[column, node, CHARGE], facts[column, node, N_CANDIDATES] = best_cost / known, best_count
            facts[column, node, BRANCHES] = best_count + (n_here < n_levels[column])


class LevelGroups(NamedTuple):
    """The best grouping of levels, for the grouped columns of a count table."""

    columns: Integers
    starts: Integers
    values: Floats
    branch_of: Integers  # each cell


@kernel
def join_levels(routes: RouteArrays, kinds: Integers, facts: Floats, groups: LevelGroups) -> None:
    """In splits that have a branch for each level, join those of ordered columns and of the columns of `groups`.

    Grouped levels that no row at the node has go to one more branch, which is empty.
    """
    nodes, splits, _, branches = routes
    for node in range(len(nodes)):
        if not nodes[node, N_BRANCHES]:
            continue
        split = nodes[node, FIRST_SPLIT]
        column, first, last = splits[split, COLUMN], splits[split, FIRST_KEY], splits[split, LAST_KEY]
        if kinds[column] == ORDERED:
            nodes[node, N_BRANCHES] = 2
            for key in range(first, last):
                branches[key] = key - first > facts[column, node, CUT]
        for place in range(len(groups.columns) if kinds[column] == GROUPED else 0):
            if groups.columns[place] == column:
                nodes[node, N_BRANCHES], group = int(facts[column, node, BRANCHES]), place * len(nodes) + node
                for key in range(first, last):
                    branches[key] = int(facts[column, node, N_CANDIDATES])
                for cell in range(groups.starts[group], groups.starts[group + 1]):
                    if groups.branch_of[cell] >= 0:
                        branches[first + int(groups.values[cell])] = groups.branch_of[cell]
