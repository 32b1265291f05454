"""How C5.0 chooses a node's test.

Each column's gain is reduced by the bits that it takes to name its best split among all that it offers. Of the columns
that then gain enough, that with the highest gain ratio wins.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from whytree._base.dtypes import Floats, Integers, Positions
from whytree.algorithms.c50 import scoring
from whytree.algorithms.c50.choosing import choose_tests
from whytree.algorithms.c50.params import EMPTY_BELOW, ROUNDING, C50Params
from whytree.algorithms.c50.scoring import (
    CUT,
    GAIN,
    GROUPED,
    N_FACTS,
    LevelGroups,
)
from whytree.algorithms.common.gain_ratio import routes_of_winners
from whytree.engine.count_table import CountTable
from whytree.engine.frontier import Choice, Totals, largest_counts, stops
from whytree.engine.memory import MemoryFrontier
from whytree.tree.nodes import SHARE, STAY, Stop
from whytree.tree.routes import Routes

STIRLING_ROWS = 512
# A node of more rows than this, most of them lacking the column, does not share its lightest rows among many branches.
CROWDED_ROWS, CROWDED_BRANCHES, LIGHT_ROW = 1_000, 10, 0.1
_NO_GROUPS = LevelGroups(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64))
_NO_CUTS, _NO_CHAIN = np.empty(0), np.empty((0, scoring.N_STEP_FACTS))


@dataclass(frozen=True, eq=False)
class C50Ranking:
    """Every column's test at every open node: see `scoring`."""

    facts: Floats
    groupings: list[LevelGroups]
    ratios: Floats  # columns × nodes; minus infinity for a test that does not reach the bar
    bars: Floats  # the gain that a test needed at each node
    winners: Integers  # -1 for none


class C50:
    impurity_name, score_name = "entropy", "gain ratio"

    def __init__(self, params: C50Params) -> None:
        self.params = params
        self._columns: Integers | None = None

    def stops(self, totals: Totals) -> Integers:
        weight, leaf_rate = totals.weight, self.params.leaf_rate
        return stops(
            (weight < EMPTY_BELOW, Stop.EMPTY),
            (weight < 2 * self.params.min_cases - ROUNDING, Stop.TOO_SMALL),
            (largest_counts(totals.sums) >= scoring.NEARLY * weight, Stop.NEARLY_PURE),
            ((leaf_rate > 0) & (np.rint(leaf_rate * weight) < 2), Stop.MAX_LEAVES),
        )

    def choose(self, frontier: MemoryFrontier) -> Choice:
        params, totals = self.params, frontier.totals
        if self._columns is None:  # the sorted ones first, so that they share a count table
            usable = np.flatnonzero(params.usable)
            self._columns = usable[np.argsort(frontier.columns.runs[usable] < 0, kind="stable")]
        facts = blank_facts(len(params.kinds), len(totals))

        def search(count_table: CountTable) -> LevelGroups | None:
            score_cuts(count_table, totals, params, facts)
            return group_levels(count_table, totals, params, facts)

        groupings = [found for found in frontier.search(self._columns, search) if found]
        ranked, chosen = choose_tests(facts, totals.weight, params.kinds, params.leaf_rate, params.bar_parts)
        self.ranking = C50Ranking(facts, groupings, *ranked)
        return self._with_shares(frontier, Choice(self.routes(self.ranking), *chosen))

    def routes(self, ranking: C50Ranking) -> Routes:
        winners, n_nodes = ranking.winners, len(ranking.winners)
        cuts, missing = ranking.facts[winners, np.arange(n_nodes), CUT], np.full(n_nodes, SHARE)
        routes = routes_of_winners(winners, self.params.schema.n_levels, cuts, np.zeros(n_nodes), missing)
        if self.params.schema.all_numbers:
            return routes
        for groups in ranking.groupings or [_NO_GROUPS]:
            scoring.join_levels(routes.arrays, self.params.kinds, ranking.facts, groups)
        return routes

    def _with_shares(self, frontier: MemoryFrontier, choice: Choice) -> Choice:
        """Apply C5.0's two exceptions to the usual sharing of rows that lack the split's column.

        At a large node with many branches, where most rows lack the column, the lightest of those rows are dropped. And
        with costs, the shares follow the rows' weights as they were before the costs multiplied them.
        """
        n_rows, n_branches, copies = frontier.totals.n_rows, choice.routes.n_branches, frontier.data.copies
        if frontier.data.weight_kind == "counts":
            n_rows = np.add.reduceat(copies[frontier.rows], frontier.starts[:-1])
        (crowded,) = ((n_rows > CROWDED_ROWS) & (n_branches >= CROWDED_BRANCHES)).nonzero()
        if not len(crowded) and not self.params.weighs_classes:
            return choice
        taken, _ = frontier.place(choice)
        for positions in map(frontier.positions, crowded.tolist()):
            shared, its_copies = taken[positions] == SHARE, copies[frontier.rows[positions]]
            if its_copies[shared].sum() > its_copies.sum() / 2:
                taken[positions][shared & (frontier.weights[positions] < LIGHT_ROW * its_copies)] = STAY
        shares = _unscaled_shares(frontier, n_branches, taken, self.params) if self.params.weighs_classes else None
        return replace(choice, taken=taken, shares=shares)


def blank_facts(n_columns: int, n_nodes: int) -> Floats:
    facts = np.zeros((n_columns, n_nodes, N_FACTS))
    facts[:, :, GAIN] = -np.inf
    return facts


def _problem(count_table: CountTable, totals: Totals, params: C50Params) -> scoring.Problem:
    columns, nodes = (params.kinds, params.schema.n_levels), (totals.weight, totals.sums)
    return scoring.Problem(count_table.columns, count_table.arrays, *columns, *nodes, params.min_cases, params.x_log_x)


def score_cuts(
    count_table: CountTable, totals: Totals, params: C50Params, facts: Floats, remainders: Floats = _NO_CUTS
) -> None:
    """Fill the facts of the count table's columns that are cut, or that have a branch for each level."""
    if np.count_nonzero(params.kinds[count_table.columns] != GROUPED):
        scoring.score_plain_tests(_problem(count_table, totals, params), facts, remainders)


def group_levels(
    count_table: CountTable, totals: Totals, params: C50Params, facts: Floats, chain: Floats = _NO_CHAIN
) -> LevelGroups | None:
    """Fill the facts of the count table's grouped columns, if it has any."""
    grouped = params.kinds[count_table.columns] == GROUPED
    if not np.count_nonzero(grouped):
        return None
    most_cells = int((count_table.starts[1:] - count_table.starts[:-1]).reshape(len(grouped), -1)[grouped].max())
    stirling = log_stirling_numbers(min(1 << most_cells.bit_length(), STIRLING_ROWS))
    branch_of = np.full(len(count_table.values), -1)
    scoring.score_groupings(_problem(count_table, totals, params), facts, stirling, most_cells, branch_of, chain)
    return LevelGroups(count_table.columns, count_table.starts, count_table.values, branch_of)


def _unscaled_shares(frontier: MemoryFrontier, n_branches: Integers, taken: Positions, params: C50Params) -> Floats:
    """Each branch's part of the rows that have a value, without the weights that costs gave their classes."""
    first_child, placed = np.cumsum(n_branches) - n_branches, taken >= 0
    children = np.repeat(first_child, np.diff(frontier.starts)) + taken
    weights = frontier.weights / params.class_factors[frontier.targets.astype(np.intp)]
    known = np.bincount(children[placed], weights[placed], n_branches.sum()).astype(np.float64)
    parents = np.repeat(np.arange(len(n_branches)), n_branches)
    return known / np.bincount(parents, known)[parents]


@cache
def log_stirling_numbers(size: int) -> Floats:
    """log₂ of the number of ways to put n things into r groups, for n and r below `size`."""
    table, log_groups = np.full((size, size), -np.inf), np.log2(np.arange(1, size))
    table[0, 0] = 0.0
    for n in range(1, size):
        table[n, 1:] = np.logaddexp2(table[n - 1, :-1], log_groups + table[n - 1, 1:])
    return table
