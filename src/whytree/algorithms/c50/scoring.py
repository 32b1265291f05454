"""Kernels that find each column's best C5.0 test from a tally, and choose among the columns.

With φ(x) = x·log₂ x, the *information* of some counts is φ(their sum) − Σ φ(count): their entropy times their sum.
A gain is information saved over the node's whole weight, so a column's missing values discount it.
"""

import math

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.engine.frontier import TIE_TOLERANCE
from whytree.kernels import kernel, subroutine

# How a column is tested.
NUMBER, ORDERED, TWO_LEVELS, EVERY_LEVEL, GROUPED = range(5)
# What is found for a column at a node. GAIN is net of CHARGE, and minus infinity if there is no test. BRANCHES is
# the count by which near ties are settled. For a cut, CELL is the last below it.
GAIN, SPLIT_INFORMATION, CHARGE, N_CANDIDATES, BRANCHES, CELL, N_FACTS = range(7)
# A step in the grouping of levels, for a lesson. KEPT and ABSORBED are the first cells of the groups that merged.
N_GROUPS, KEPT, ABSORBED, RAW_GAIN, COST, STEP_INFORMATION, N_STEP_FACTS = range(7)

LEAST_GAIN = 1e-4
TRACE = 1e-4  # a level that weighs no more than this is absent
ALIKE = 1e-3  # levels whose class shares all differ by no more than this are pooled at once
NEARLY = 0.999
LARGEST_SIDE = 25.0  # however large the node, this much on each side of a cut is enough
PLAIN_BRANCHES = 3  # C5.0 counts a branch for "not applicable" in every test but a grouped one
STORED_PAIRS = 2_000  # with more groups than this, the loss of each merger is worked out anew whenever it is needed
_ROUNDING = 1e-9


@subroutine
def _phi(count: float, table: Floats) -> float:
    whole = np.uint64(np.int64(count))
    if whole < np.uint64(len(table)) and whole == count:
        return table[whole]
    return count * np.log2(count) if count > 0 else 0.0


@subroutine
def _add_up(sums: Floats, first: int, last: int, sizes: Floats, totals: Floats, present: Integers) -> tuple[float, int]:
    """Fill each cell's size, each class's total and the list of classes that occur. Gives the sum, and their number."""
    for label in range(len(totals)):
        totals[label] = 0.0
    for cell in range(np.uint64(first), np.uint64(last)):
        for label in range(np.uint64(len(totals))):
            totals[label] += sums[cell, label]
    known, n_present = 0.0, 0
    for label in range(len(totals)):
        known += totals[label]
        present[n_present] = label
        n_present += totals[label] > 0
    for cell in range(np.uint64(first), np.uint64(last)):
        size = 0.0
        for index in range(np.uint64(n_present)):
            size += sums[cell, np.uint64(present[index])]
        sizes[cell] = size
    return known, n_present


@subroutine
def _best_cut(
    sums: Floats, sizes: Floats, first: int, last: int, known: float, least: float, totals: Floats, present: Integers,
    n_present: int, table: Floats, work: Floats, remainders: Floats,
) -> tuple[float, int, float, int]:  # fmt: skip
    """The least information that a cut leaves, its cell, the weight below it, and the number of candidates.

    Information is concave along a run of cells of one class, so only a lesson needs the cuts within such a run.
    """
    for index in range(n_present):
        work[0, index], work[1, index], work[2, index] = 0.0, -1.0, 0.0  # below the cut; when last scored; the term
    best, best_cell, best_below, n_candidates, below, slack = np.inf, -1, 0.0, 0, 0.0, TIE_TOLERANCE * known
    one = np.uint64(1)
    for cell in range(np.uint64(first), np.uint64(last - 1)):
        below += sizes[cell]
        within_run = False
        for index in range(np.uint64(n_present)):
            label = np.uint64(present[index])
            work[0, index] += sums[cell, label]
            within_run |= (sums[cell, label] == sizes[cell]) & (sums[cell + one, label] == sizes[cell + one])
        if below < least - 1e-5:
            continue
        if known - below < least - _ROUNDING:
            break
        n_candidates += 1
        if within_run and n_candidates > 1 and known - below - sizes[cell + one] >= least and not len(remainders):
            continue
        remainder = _phi(below, table) + _phi(known - below, table)
        for index in range(np.uint64(n_present)):
            count = work[0, index]
            if count != work[1, index]:
                work[1, index] = count
                work[2, index] = _phi(count, table) + _phi(totals[np.uint64(present[index])] - count, table)
            remainder -= work[2, index]
        if len(remainders):
            remainders[cell] = remainder
        if remainder < best - slack:
            best, best_cell, best_below = remainder, np.int64(cell), below
    return best, best_cell, best_below, n_candidates


@subroutine
def _information(counts: Floats, row: int, present: Integers, n_present: int, size: float, table: Floats) -> float:
    information = _phi(size, table)
    for index in range(n_present):
        information -= _phi(counts[row, present[index]], table)
    return information


@kernel
def score_plain_tests(
    kinds: Integers, n_levels: Integers, starts: Integers, values: Floats, sums: Floats, weights: Floats,
    min_cases: float, table: Floats, facts: Floats, remainders: Floats,
) -> None:  # fmt: skip
    """Fill `facts` (columns × nodes × N_FACTS) for cuts, and for tests with a branch for each level.

    Unless it is empty, `remainders` gets the information left by each candidate cut, at the cell below it.
    """
    n_classes = sums.shape[1]
    sizes, totals, present = np.empty(len(sums)), np.empty((1, n_classes)), np.empty(n_classes, np.int64)
    work = np.empty((3, n_classes))
    for place in range(len(kinds)):
        for node in range(len(weights)):
            found, weight, kind = facts[place, node], weights[node], kinds[place]
            first, last = starts[place * len(weights) + node], starts[place * len(weights) + node + 1]
            last -= np.isnan(values[last - 1])
            found[GAIN] = -np.inf
            if last - first < 2:
                continue
            known, n_present = _add_up(sums, first, last, sizes, totals[0], present)
            remainder, spread, charge, branches = 0.0, 0.0, 0.0, PLAIN_BRANCHES
            if kind <= ORDERED:
                least = max(min_cases, min(LARGEST_SIDE, 0.1 * known / n_classes)) if kind == NUMBER else min_cases
                remainder, cell, below, n_candidates = _best_cut(
                    sums, sizes, first, last, known, least, totals[0], present, n_present, table, work, remainders
                )
                if cell < 0:
                    continue
                choices = float(n_candidates)
                if kind == NUMBER:  # a cut in a wide gap stands for many; halves, since a range can overflow
                    gap = values[cell + 1] / 2 - values[cell] / 2
                    choices = min(choices, (values[last - 1] / 2 - values[first] / 2) / gap) if gap > 0 else choices
                charge, spread = np.log2(choices), _phi(below, table) + _phi(known - below, table)
                found[CELL], found[N_CANDIDATES] = cell, n_candidates
            else:
                n_large = 0
                for cell in range(first, last):
                    n_large += sizes[cell] >= min_cases - _ROUNDING
                    remainder += _information(sums, cell, present, n_present, sizes[cell], table)
                    spread += _phi(sizes[cell], table)
                if n_large < 2:
                    continue
                branches = n_levels[place] + 1
            before = _information(totals, np.int64(0), present, n_present, known, table)
            found[GAIN], found[CHARGE], found[BRANCHES] = (
                (before - remainder - charge) / weight,
                charge / weight,
                branches,
            )
            found[SPLIT_INFORMATION] = (_phi(weight, table) - spread - _phi(weight - known, table)) / weight


@subroutine
def _log_partitions(n_levels: int, n_groups: int, stirling: Floats) -> float:
    """log₂ of the number of ways to put levels into groups. Past the table, by the saddle point, to within 0.1 bit."""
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
    groups: Floats, alive: Integers, n_alive: int, losses: Floats, n_present: int, large: float, spare_large: bool,
    margin: float, table: Floats,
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
            loss = losses[one, other] if len(losses) else _merging_loss(groups, one, other, n_present, table)
            least = min(least, loss)
            if loss < best - margin and not (spare_large and min(groups[one, _SIZE], groups[other, _SIZE]) >= large):
                best, best_one, best_other = loss, place, later
        groups[one, _LEAST_LOSS] = least
    return best_one, best_other, best


@kernel
def score_groupings(
    n_levels: Integers, starts: Integers, values: Floats, sums: Floats, weights: Floats, min_cases: float,
    table: Floats, stirling: Floats, most_cells: int, facts: Floats, branch_of: Integers, chain: Floats,
) -> None:  # fmt: skip
    """Merge each column's levels pair by pair, and keep the grouping with the best gain ratio, net of its cost.

    Fills `facts`, where N_CANDIDATES is the number of groups, and each cell's branch (-1 for none). Unless it is
    empty, `chain` gets a row for each step of a single column at a single node.
    """
    n_classes, large = sums.shape[1], min_cases - TRACE
    sizes, totals, present = np.empty(len(sums)), np.empty((1, n_classes)), np.empty(n_classes, np.int64)
    groups, alive = np.empty((most_cells, _FIRST_CLASS + n_classes)), np.empty(most_cells, np.int64)
    merged_into, merged_at = np.empty(most_cells, np.int64), np.empty(most_cells, np.int64)
    stored = np.empty((min(most_cells, STORED_PAIRS), min(most_cells, STORED_PAIRS)))
    for place in range(len(n_levels)):
        for node in range(len(weights)):
            found, weight = facts[place, node], weights[node]
            first, last = starts[place * len(weights) + node], starts[place * len(weights) + node + 1]
            last -= np.isnan(values[last - 1])
            found[GAIN] = -np.inf
            if last - first < 2:
                continue
            known, n_present = _add_up(sums, first, last, sizes, totals[0], present)
            saved = before = _information(totals, np.int64(0), present, n_present, known, table)
            spread = all_spread = _phi(weight, table) - _phi(weight - known, table)
            n_here = n_large = 0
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
            saved, spread, n_large, losses = before, all_spread, 0, stored[: len(stored) * (n_groups <= len(stored))]
            for group in range(n_groups):
                information = _phi(groups[group, _SIZE], table)
                spread -= information
                for index in range(n_present):
                    information -= _phi(groups[group, _FIRST_CLASS + index], table)
                groups[group, _INFORMATION], groups[group, _LEAST_LOSS] = information, -np.inf
                alive[group], merged_at[group] = group, -1
                saved, n_large = saved - information, n_large + (groups[group, _SIZE] >= large)
                for other in range(group if len(losses) and n_groups > 2 else 0):
                    losses[other, group] = _merging_loss(groups, other, group, n_present, table)

            scored = n_groups < n_here and n_large >= 2
            while n_groups >= 2:
                if scored:
                    cost = _log_partitions(n_here, n_groups, stirling)
                    if (saved - cost) / spread >= best - TIE_TOLERANCE:
                        best, best_saved, best_spread = (saved - cost) / spread, saved, spread
                        best_cost, best_count = cost, n_groups
                    if len(chain):
                        step = chain[n_here - n_groups]
                        step[N_GROUPS], step[RAW_GAIN], step[COST], step[STEP_INFORMATION] = (
                            n_groups,
                            saved,
                            cost,
                            spread,
                        )
                if n_groups == 2:
                    break
                at, later, loss = _cheapest_pair(
                    groups, alive, n_groups, losses, n_present, large, n_large == 2, LEAST_GAIN * weight, table
                )
                one, other, scored = alive[at], alive[later], True
                n_large -= (groups[one, _SIZE] >= large) + (groups[other, _SIZE] >= large)
                spread += _phi(groups[one, _SIZE], table) + _phi(groups[other, _SIZE], table)
                for column in range(_FIRST_CLASS + n_present):
                    groups[one, column] += groups[other, column]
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
                        if len(losses):
                            losses[low, high] = loss
                if len(chain):
                    for cell in range(last - 1, first - 1, -1):
                        if branch_of[cell] == one or branch_of[cell] == other:
                            chain[n_here - n_groups, KEPT if branch_of[cell] == one else ABSORBED] = cell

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
            found[GAIN], found[CHARGE] = best_saved / weight - best_cost / known, best_cost / known
            found[SPLIT_INFORMATION], found[N_CANDIDATES] = best_spread / weight, best_count
            found[BRANCHES] = best_count + (n_here < n_levels[place])


@kernel
def choose_tests(facts: Floats, weights: Floats, by_mean: float, by_length: float) -> tuple[Integers, Floats]:
    """Each node's winning column (-1 for none), and the gain that a test needed there.

    That bar is `by_mean` times the mean gain, plus `by_length` times what it costs to name one of the tests.
    """
    winners, bars = np.empty(len(weights), np.int64), np.empty(len(weights))
    for node in range(len(weights)):
        n_tests, gains = 0, 0.0
        for column in range(len(facts)):
            if facts[column, node, GAIN] >= LEAST_GAIN:
                n_tests, gains = n_tests + 1, gains + facts[column, node, GAIN]
        bars[node] = by_mean * gains / max(n_tests, 1) + by_length * np.log2(max(n_tests, 1)) / weights[node]
        winner, best, best_gain, best_branches = -1, 0.0, 0.0, 0.0
        for column in range(len(facts)):
            gain, branches = facts[column, node, GAIN], facts[column, node, BRANCHES]
            if gain < max(LEAST_GAIN, NEARLY * bars[node]) or facts[column, node, SPLIT_INFORMATION] <= 0:
                continue
            ratio = gain / facts[column, node, SPLIT_INFORMATION]
            simpler = branches < best_branches or (branches == best_branches and gain > best_gain + TIE_TOLERANCE)
            if ratio > best + TIE_TOLERANCE or (ratio > NEARLY * best and simpler):
                winner, best, best_gain, best_branches = column, ratio, gain, branches
        winners[node] = winner
    return winners, bars
