"""Quinlan's scores for a test, from a count table: its gain, discounted for missing values, and its split information.

A numeric column offers its best cut by gain, and a categorical one a branch for each level. C4.5 and C5.0 share these.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whytree._base import limits
from whytree._base.dtypes import Flags, Floats, Integers
from whytree._base.kernels import inlined, kernel, subroutine
from whytree.engine.count_table import CountArrays, CountTable
from whytree.engine.frontier import Totals, largest_counts, rank_column
from whytree.tree.nodes import STAY
from whytree.tree.routes import MARGIN, Routes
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
from whytree.tree.tree import N_RIVALS, Tree

NEGLIGIBLE = 1e-6  # a smaller count holds no information
SIDE_SHARE, MOST_SIDE = 0.1, 25.0  # each side of a cut holds this part of the rows per class, but need not pass 25

_GAIN, _SPLIT_INFORMATION, _N_CANDIDATES, _KNOWN, _LEAST, _BELOW, _ABOVE, _HEAVIEST = range(8)
_LN_2 = float(np.log(2))
_MOST_LOGARITHMS = 1 << 22


class GainRatioParams(NamedTuple):
    """Which tests are allowed, and how they are compared."""

    min_cases: float  # the least weight on both sides of a cut, or in two of a column's levels
    side_share: float  # SIDE_SHARE, or 0 to ask no more of a large node
    slack: float  # how far a weight may fall short of a minimum
    tolerance: float  # a later cut must gain more than an earlier one by this much
    by_level: Flags  # for each column of the table
    gaps: Floats  # for each column: values are parted only if they differ by more than this
    x_log_x: Floats  # see `logarithms`


def logarithms(weight: float) -> Floats:
    """n·log₂ n for the whole counts that a table of this weight can have, which spares most logarithms."""
    counts = np.arange(int(min(weight, _MOST_LOGARITHMS)) + 1, dtype=np.float64)
    return counts * np.log2(np.maximum(counts, 1))


def leaf_errors(tree: Tree) -> Floats:
    """The weight that each node would misclassify as a leaf."""
    return tree.weight - largest_counts(tree.counts)


class BestSplits:
    """Each column's test at each node. The arrays are columns × nodes."""

    def __init__(self, figures: Floats) -> None:
        self.figures = figures
        self.gain = figures[_GAIN]  # in bits a row, before any penalty
        self.split_information = figures[_SPLIT_INFORMATION]
        self.n_candidates = figures[_N_CANDIDATES]  # the cuts that were allowed; for levels, 1 if the test is
        self.known = figures[_KNOWN]  # the weight of the rows that have a value
        self.least = figures[_LEAST]  # the weight asked of a branch
        self.below, self.above = figures[_BELOW], figures[_ABOVE]  # the values on either side of the cut
        self.heaviest = figures[_HEAVIEST]  # the branch with the most weight

    @classmethod
    def join(cls, best_splits: Sequence["BestSplits"]) -> "BestSplits":
        """Of several runs of columns at the same nodes."""
        return (
            best_splits[0]
            if len(best_splits) == 1
            else cls(np.concatenate([each.figures for each in best_splits], axis=1))
        )


def score_columns(count_table: CountTable, totals: Totals, params: GainRatioParams) -> BestSplits:
    """`totals` are those of the count table's nodes."""
    return _score(count_table, totals, params, np.empty(0))


def gains_of_cuts(count_table: CountTable, totals: Totals, params: GainRatioParams) -> Floats:
    """For a lesson, the gain of a cut after each cell; NaN where none is allowed."""
    gains = np.full(len(count_table.values), np.nan)
    _score(count_table, totals, params, gains)
    return gains


def _score(count_table: CountTable, totals: Totals, params: GainRatioParams, gains: Floats) -> BestSplits:
    figures = np.zeros((_HEAVIEST + 1, len(count_table.columns), count_table.n_nodes))
    params = params._replace(min_cases=float(params.min_cases))
    _score_groups(count_table.columns, count_table.arrays, totals.weight, totals.sums, params, figures, gains)
    return BestSplits(figures)


def routes_of_winners(
    columns: Integers, n_levels: Integers, cuts: Floats, margins: Floats, missing: Integers
) -> Routes:  # fmt: skip
    """For each node a cut of its column, or a branch for each level, or a leaf if its column is -1."""
    n_keys = np.where(columns < 0, 0, n_levels[columns])
    remedy = "Set max_depth, or leave out the columns with the most levels."
    limits.check_limit(int(n_keys.sum()), limits.MAX_NODES, "The tree would have over {} nodes", remedy)
    return Routes(*_routes_of_winners(columns, n_keys, cuts, margins, missing))


@kernel
def _routes_of_winners(
    columns: Integers, n_levels: Integers, cuts: Floats, margins: Floats, missing: Integers
) -> tuple[Integers, Integers, Floats, Floats, Integers]:  # fmt: skip
    n_splits = n_keys = 0
    for node in range(len(columns)):
        if columns[node] >= 0:
            n_splits, n_keys = n_splits + 1, n_keys + (n_levels[node] or 2)
    nodes, splits = np.zeros((len(columns), 4), np.int64), np.empty((n_splits, 4), np.int64)
    notes, keys, branches = np.zeros((n_splits, 3)), np.empty(n_keys), np.empty(n_keys, np.int64)
    split = key = 0
    for node in range(len(columns)):
        nodes[node, MISSING] = STAY
        if columns[node] < 0:
            continue
        n_branches = n_levels[node] or 2
        nodes[node, FIRST_SPLIT], nodes[node, LAST_SPLIT] = split, split + 1
        nodes[node, N_BRANCHES], nodes[node, MISSING] = n_branches, missing[node]
        splits[split, KIND], splits[split, COLUMN] = LEVELS if n_levels[node] else CUTS, columns[node]
        splits[split, FIRST_KEY], splits[split, LAST_KEY] = key, key + n_branches
        for branch in range(n_branches):
            keys[key + branch], branches[key + branch] = branch, branch
        if not n_levels[node]:
            keys[key], keys[key + 1], notes[split, MARGIN] = cuts[node], np.inf, margins[node]
        split, key = split + 1, key + n_branches
    return nodes, splits, notes, keys, branches


@inlined
def rank_winner_first(
    merits: Floats, node: int, winner: int, tolerance: float, columns: Integers, scores: Floats
) -> None:
    """Fill a node's row of a `Choice`'s columns and scores, from columns × nodes of merits.

    The winner leads even if a near tie went to it from a higher merit.
    """
    for rank in range(1 + N_RIVALS):
        columns[node, rank], scores[node, rank] = -1, 0.0
    for column in range(len(merits)):
        rank_column(
            columns[node], scores[node], column, np.inf if column == winner else merits[column, node], tolerance
        )
    if winner >= 0:
        scores[node, 0] = merits[winner, node]


@subroutine
def _x_log_x(count: float, table: Floats) -> float:
    if count < len(table):
        whole = np.int64(count)
        if whole == count and whole >= 0:
            return table[np.uint64(whole)]
    return count * np.log2(count) if count >= NEGLIGIBLE else 0.0


@kernel
def _score_groups(
    columns: Integers, cells: CountArrays, node_weight: Floats, node_counts: Floats, params: GainRatioParams,
    figures: Floats, gains: Floats,
) -> None:  # fmt: skip
    """Information here is entropy times weight: the sum's x·log x less that of each part."""
    (starts, values, _, sums), (min_cases, side_share, slack, tolerance, by_level, gaps, table) = cells, params
    n_nodes, n_classes = node_counts.shape
    labels, totals, left = np.empty(n_classes, np.uint64), np.empty(n_classes), np.empty(n_classes)
    inverses = np.empty(n_classes)
    for node in range(n_nodes):
        weight, n_present = node_weight[node], np.uint64(0)
        for label in range(n_classes):  # a deep node has few of the classes
            labels[n_present] = label
            n_present += np.uint64(node_counts[node, label] > 0)
        for place in range(len(columns)):
            first, end = starts[place * n_nodes + node], starts[place * n_nodes + node + 1]
            has_missing = np.isnan(values[end - 1])
            end -= has_missing
            known = information = 0.0
            for index in range(n_present):
                total = node_counts[node, labels[index]] - (sums[end, labels[index]] if has_missing else 0.0)
                totals[index], left[index], inverses[index] = total, 0.0, 1 / max(total, 1e-100)
                known += total
                information -= _x_log_x(total, table)
            information += _x_log_x(known, table)
            least, n_candidates, best, branch_terms, heaviest = min_cases, 0, 0.0, 0.0, 0

            if by_level[columns[place]]:
                remainder, most, n_large = 0.0, 0.0, 0
                for cell in range(np.uint64(first), np.uint64(end)):
                    size = 0.0
                    for index in range(n_present):
                        size += sums[cell, labels[index]]
                        remainder -= _x_log_x(sums[cell, labels[index]], table)
                    branch_terms += _x_log_x(size, table)
                    n_large += size >= least - slack
                    if size > most + NEGLIGIBLE:
                        most, heaviest = size, int(values[cell])
                drop = information - (remainder + branch_terms)
                n_candidates, best = int(n_large >= 2), drop / weight if drop * known >= NEGLIGIBLE * weight else 0.0
            else:
                if side_share * known / n_classes > min_cases + slack:
                    least = min(side_share * known / n_classes, MOST_SIDE)
                gap, size, best_size, best_cell = gaps[columns[place]], 0.0, 0.0, np.uint64(first)
                for cell in range(np.uint64(first), np.uint64(max(end - 1, first))):
                    for index in range(n_present):
                        left[index] += sums[cell, labels[index]]
                        size += sums[cell, labels[index]]
                    if min(size, known - size) < least - slack or values[cell] + gap >= values[cell + np.uint64(1)]:
                        continue
                    # A cut gains at most χ² nats, which spares most logarithms once a fair cut has been found.
                    chi_square = 0.0
                    for index in range(n_present):
                        chi_square += (left[index] * known - size * totals[index]) ** 2 * inverses[index]
                    if chi_square < _LN_2 * best * weight * size * (known - size) and not len(gains):
                        n_candidates += 1
                        continue
                    remainder = _x_log_x(size, table) + _x_log_x(known - size, table)
                    for index in range(n_present):
                        remainder -= _x_log_x(left[index], table) + _x_log_x(totals[index] - left[index], table)
                    drop = information - remainder
                    gain = drop / weight if drop * known >= NEGLIGIBLE * weight else 0.0
                    if len(gains):
                        gains[cell] = gain
                    if gain > best + tolerance or not n_candidates:
                        best, best_size, best_cell = gain if gain > tolerance else 0.0, size, np.uint64(cell)
                    n_candidates += 1
                if n_candidates:
                    figures[_BELOW, place, node] = values[best_cell]
                    figures[_ABOVE, place, node] = values[best_cell + np.uint64(1)]
                    branch_terms = _x_log_x(best_size, table) + _x_log_x(known - best_size, table)
                    heaviest = int(known - best_size > best_size + NEGLIGIBLE)

            spread = _x_log_x(weight, table) - branch_terms - _x_log_x(weight - known, table)
            figures[_GAIN, place, node], figures[_N_CANDIDATES, place, node] = best, n_candidates
            figures[_SPLIT_INFORMATION, place, node] = spread / weight if spread >= NEGLIGIBLE else 0.0
            figures[_KNOWN, place, node], figures[_LEAST, place, node] = known, least
            figures[_HEAVIEST, place, node] = heaviest
