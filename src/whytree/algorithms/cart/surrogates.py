"""Surrogate splits (Breiman et al. 1984, section 5.3).

A surrogate is a split on another column that sends most rows the same way as the main split. It places the rows that
lack the main split's column. They are found and ranked as in rpart (Therneau and Atkinson, section 5.2).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree._base.kernels import kernel, subroutine
from whytree.engine.columns import WeightFacts
from whytree.engine.count_table import CountArrays, CountTable, runs
from whytree.engine.counting import NodeKinds
from whytree.engine.frontier import TIE_TOLERANCE, Totals
from whytree.engine.memory import MemoryFrontier
from whytree.engine.search import BestCuts
from whytree.tree.nodes import STAY
from whytree.tree.routes import ADJUSTED, AGREEMENT, Routes
from whytree.tree.routing import FIRST_KEY, FIRST_SPLIT, LAST_KEY, LAST_SPLIT, MISSING, N_BRANCHES, RouteArrays

LEFT, RIGHT, NEITHER = range(3)


@dataclass(frozen=True, eq=False)
class Sides:
    """How the main splits divide the rows."""

    taken: Positions  # each position's branch, before any node was turned round
    flipped: Flags  # the nodes that were
    weight: Floats  # nodes × 2, after it
    judged: Floats | None  # each position's weight, if surrogates are not judged by the frontier's own

    def majority(self, on_tie: int) -> Integers:
        lead = self.weight[:, RIGHT] - self.weight[:, LEFT]
        return np.where(np.abs(lead) <= TIE_TOLERANCE * self.weight.sum(axis=1), on_tie, lead > 0)


class _BySide(MemoryFrontier):
    """Some nodes of a frontier, whose count tables count the sides as if they were classes."""

    @classmethod
    def of(cls, frontier: MemoryFrontier, nodes: Integers, sides: Sides) -> tuple["_BySide", "_BySide"]:
        """By weight, and by rows. They are the same if the weights are numbers of rows."""
        starts, entries = frontier.starts, frontier.columns.entries
        positions: Integers | slice = slice(None)
        if len(nodes) < len(frontier.ids):
            positions, starts = runs(frontier.starts[nodes], frontier.starts[nodes + 1])
            entries = entries.take(positions, axis=1)
            entries -= np.repeat(frontier.starts[nodes] - starts[:-1], np.diff(starts))
        facts = WeightFacts(all_ones=frontier.facts.all_ones and sides.judged is None)
        weights = (frontier.weights if sides.judged is None else sides.judged)[positions]
        side = _sides_of_rows(starts, sides.taken[positions], sides.flipped[nodes])
        rows = starts, frontier.rows[positions], side, weights, facts
        totals = Totals.of_counts(np.diff(starts), np.zeros((len(nodes), 3)))
        data = frontier.data
        by_weight = cls(*rows, data, frontier.columns.with_entries(entries), totals, nodes, frontier.depth)
        if data.in_rows:
            return by_weight, by_weight
        if data.weight_kind == "counts":
            counts = data.own_weights(frontier.weights[positions], by_weight.rows)
            return by_weight, replace(by_weight, weights=counts)
        return by_weight, replace(by_weight, weights=np.ones(len(side)), facts=WeightFacts(all_ones=True))

    @cached_property
    def kinds(self) -> NodeKinds:
        side = self.targets.astype(np.uint16)
        return NodeKinds(side, side, np.full(len(self.ids), 3))  # a node that has room for every class needs no labels

    def centres(self, centred: bool = True) -> Floats:
        return np.empty(0)


@dataclass(frozen=True, eq=False)
class Surrogates:
    """The surrogates that are kept, node after node and the best first."""

    nodes: Integers
    routes: Routes  # one for each
    cuts: BestCuts  # the neighbours of those on numbers
    places: tuple[Integers, Integers]  # of each in `cuts`

    def behind(self, main: Routes) -> Routes:
        """The main splits, each followed by its surrogates."""
        both, nodes = Routes.join([main, self.routes]), main.nodes.copy()
        order = _splits_in_order(nodes, self.nodes, both.nodes[len(main) :, FIRST_SPLIT].copy())
        return Routes(nodes, both.splits[order], both.notes[order], both.keys, both.branches)


def find_surrogates(
    frontier: MemoryFrontier, sides: Sides, wanted: Integers, main_columns: Integers, barred: Integers, most: int,
    fewest: int,
) -> Surrogates:  # fmt: skip
    """For the `wanted` nodes. One on levels must send `fewest` rows the other way than the main split does."""
    (by_side, by_rows), schema = _BySide.of(frontier, wanted, sides), frontier.schema
    is_nominal = np.array([column.kind == "category" for column in schema.columns])
    agreed, below, above = np.zeros((3, len(is_nominal), len(wanted)))
    flipped, placed = np.zeros(agreed.shape, bool), sides.weight[wanted].sum(axis=1)

    def problem(count_table: CountTable) -> tuple:
        n_rows = count_table.sums if by_rows is by_side else by_rows.count_table(count_table.columns).sums
        return count_table.columns, count_table.arrays, n_rows, TIE_TOLERANCE * placed

    def cut(count_table: CountTable) -> None:
        _imitate_by_cuts(*problem(count_table), agreed, below, above, flipped)

    def divide_levels(count_table: CountTable) -> tuple[CountTable, Integers]:
        branches = np.full(len(count_table.values), -1)
        _imitate_by_levels(*problem(count_table), fewest, agreed, branches)
        return count_table.only(branches >= 0), branches[branches >= 0]

    is_sorted = frontier.columns.runs >= 0
    for these in is_sorted, ~is_sorted:  # a count table of both kinds would be copied together from two
        by_side.search(np.flatnonzero(these & ~is_nominal), cut)
    divisions = by_side.search(np.flatnonzero(is_nominal), divide_levels)
    agreed[main_columns[wanted], np.arange(len(wanted))] = agreed[barred] = 0

    majority = sides.weight[wanted].max(axis=1)
    agreement, adjusted = agreed / placed, (agreed - majority) / np.maximum(placed - majority, 1e-300)
    merit = np.where(agreed - majority > TIE_TOLERANCE * placed, agreement.round(11), 0).T
    ranked = np.argsort(-merit, axis=1, kind="stable")[:, :most]
    nodes, ranks = np.nonzero(np.take_along_axis(merit, ranked, axis=1))
    columns = ranked[nodes, ranks]

    cuts = BestCuts(np.arange(len(agreed)), agreed, np.full(agreed.shape, -1), lambda *at: (below[at], above[at]))
    on_cuts = ~is_nominal[columns]
    at = columns[on_cuts], nodes[on_cuts]
    parts = [(on_cuts, turned_round(cuts.routes(*at, schema), flipped[at]))]
    for count_table, branches in divisions:
        these = ~on_cuts & (columns >= count_table.columns[0]) & (columns <= count_table.columns[-1])
        groups = np.searchsorted(count_table.columns, columns[these]) * count_table.n_nodes + nodes[these]
        cells, starts = runs(count_table.starts[groups], count_table.starts[groups + 1])
        parts.append(
            (these, Routes.of_levels(columns[these], starts, count_table.values[cells], branches[cells], 2, STAY))
        )
    routes = Routes.gather(len(nodes), parts)
    routes.notes[routes.nodes[:, FIRST_SPLIT], AGREEMENT] = agreement[columns, nodes]
    routes.notes[routes.nodes[:, FIRST_SPLIT], ADJUSTED] = adjusted[columns, nodes]
    return Surrogates(wanted[nodes], routes, cuts, (columns, nodes))


def turned_round(routes: Routes, which: Flags) -> Routes:
    """With the two branches of these nodes' main splits exchanged."""
    turned = Routes(routes.nodes.copy(), routes.splits, routes.notes, routes.keys, routes.branches.copy())
    _turn_round(turned.arrays, which)
    return turned


def with_missing(routes: Routes, missing: Integers) -> Routes:
    nodes = routes.nodes.copy()
    nodes[:, MISSING] = np.where(routes.n_branches, missing, STAY)
    return replace(routes, nodes=nodes)


@kernel
def _turn_round(routes: RouteArrays, which: Flags) -> None:
    nodes, splits, _, branches = routes
    for node in range(len(nodes)):
        if which[node]:
            split, missing = nodes[node, FIRST_SPLIT], nodes[node, MISSING]
            nodes[node, MISSING] = 1 - missing if missing >= 0 else missing
            for key in range(splits[split, FIRST_KEY], splits[split, LAST_KEY]):
                branches[key] ^= 1


@kernel
def _sides_of_rows(starts: Integers, taken: Positions, flipped: Flags) -> Floats:
    sides = np.empty(len(taken))
    for node in range(len(flipped)):
        turn = int(flipped[node])
        for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            sides[position] = NEITHER if taken[position] < 0 else taken[position] ^ turn
    return sides


@kernel
def _splits_in_order(nodes: Integers, owners: Integers, surrogates: Integers) -> Integers:
    """Each node's main split and then its surrogates, whose `owners` ascend. `nodes` is made to point here."""
    order, size, at = np.empty(len(nodes) + len(owners), np.int64), 0, 0
    for node in range(len(nodes)):
        order[size], nodes[node, FIRST_SPLIT] = nodes[node, FIRST_SPLIT], size
        size += nodes[node, N_BRANCHES] > 0
        while at < len(owners) and owners[at] == node:
            order[size], size, at = surrogates[at], size + 1, at + 1
        nodes[node, LAST_SPLIT] = size
    return order[:size]


@subroutine
def _known(first: int, last: int, values: Floats, weights: Floats, n_rows: Floats) -> tuple[int, float, float, float]:
    """Of a group's cells that are not missing: their end, the weight on each side, and the rows that are placed."""
    last, left, right, count = last - np.isnan(values[last - 1]), 0.0, 0.0, 0.0
    for cell in range(np.uint64(first), np.uint64(last)):
        left, right = left + weights[cell, LEFT], right + weights[cell, RIGHT]
        count += n_rows[cell, LEFT] + n_rows[cell, RIGHT]
    return last, left, right, count


@kernel
def _imitate_by_cuts(
    columns: Integers, cells: CountArrays, n_rows: Floats, slack: Floats, agreed: Floats, below: Floats, above: Floats,
    flipped: Flags,
) -> None:  # fmt: skip
    """For each column and node: the most weight that a cut can send the way of the main split, the values on either
    side of that cut, and whether the lower ones go right. Each side needs two rows."""
    starts, values, weights = cells.starts, cells.values, cells.sums
    for group in range(len(starts) - 1):
        column, node = columns[group // len(slack)], group % len(slack)
        last, left, right, n_placed = _known(starts[group], starts[group + 1], values, weights, n_rows)
        best = lead = count = 0.0
        for cell in range(np.uint64(starts[group]), np.uint64(last)):
            lead += weights[cell, LEFT] - weights[cell, RIGHT]
            count += n_rows[cell, LEFT] + n_rows[cell, RIGHT]
            agreeing = max(right + lead, left - lead)
            if agreeing > best + slack[node] and 2 <= count <= n_placed - 2:
                best, flipped[column, node] = agreeing, left - lead > right + lead
                below[column, node], above[column, node] = values[cell], values[cell + np.uint64(1)]
        agreed[column, node] = best


@kernel
def _imitate_by_levels(
    columns: Integers, cells: CountArrays, n_rows: Floats, slack: Floats, fewest: int, agreed: Floats,
    branches: Integers,
) -> None:  # fmt: skip
    """Each level follows its own majority or, if that is tied, the column's. One with no placed row gets no branch."""
    starts, values, weights = cells.starts, cells.values, cells.sums
    for group in range(len(starts) - 1):
        column, node = columns[group // len(slack)], group % len(slack)
        last, left, right, n_placed = _known(starts[group], starts[group + 1], values, weights, n_rows)
        agreeing = n_astray = 0.0
        for cell in range(starts[group], last):
            if n_rows[cell, LEFT] + n_rows[cell, RIGHT]:
                lead = weights[cell, LEFT] - weights[cell, RIGHT]
                branches[cell] = lead < 0 if abs(lead) > slack[node] else left <= right + slack[node]
                agreeing, n_astray = (
                    agreeing + weights[cell, branches[cell]],
                    n_astray + n_rows[cell, 1 - branches[cell]],
                )
        agreed[column, node] = agreeing if n_astray >= fewest and n_placed - n_astray >= 2 else 0.0
