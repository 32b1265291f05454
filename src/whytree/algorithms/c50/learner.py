"""How C5.0 chooses a node's test: by gain ratio, among tests whose gain, net of a charge for the search, is high."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from whytree.algorithms.c50 import scoring
from whytree.algorithms.c50.scoring import (
    BRANCHES,
    CELL,
    EVERY_LEVEL,
    GAIN,
    GROUPED,
    N_CANDIDATES,
    N_FACTS,
    NUMBER,
    ORDERED,
    SPLIT_INFORMATION,
    TWO_LEVELS,
)
from whytree.algorithms.c50.terms import EMPTY_BELOW, ROUNDING, Terms
from whytree.data import limits
from whytree.data.raw import Floats, Integers, Positions
from whytree.data.schema import Schema
from whytree.engine.frontier import TIE_TOLERANCE, Choice, Totals, rank_columns, stops
from whytree.engine.memory import MemoryFrontier
from whytree.engine.search import Search, gather_routes, route_every_level
from whytree.engine.steps import Step
from whytree.engine.tally import Tally, runs
from whytree.tree.nodes import SHARE, STAY, Stop
from whytree.tree.routes import Routes

STIRLING_ROWS = 512
# A node of more rows than this, most of them lacking the column, does not share its lightest rows among many branches.
CROWDED_ROWS, CROWDED_BRANCHES, LIGHT_ROW = 1_000, 10, 0.1
_NO_CUTS, _NO_CHAIN = np.empty(0), np.empty((0, scoring.N_STEP_FACTS))


class C50:
    impurity_name, score_name = "entropy", "gain ratio"

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.plain = np.flatnonzero(terms.usable & (terms.kinds != GROUPED))
        self.grouped = np.flatnonzero(terms.usable & (terms.kinds == GROUPED))

    def stops(self, totals: Totals) -> Integers:
        weight = totals.weight
        return stops(
            (weight < EMPTY_BELOW, Stop.EMPTY),
            (weight < 2 * self.terms.min_cases - ROUNDING, Stop.TOO_SMALL),
            (totals.sums.max(axis=1) >= scoring.NEARLY * weight, Stop.NEARLY_PURE),
            (self.terms.allowance(weight) < 2, Stop.MAX_LEAVES),
        )

    def choose(self, frontier: MemoryFrontier) -> Choice:
        terms, weight = self.terms, frontier.totals.weight
        searches: list[Cuts | Groupings] = [
            *frontier.search(self.plain, lambda tally: Cuts.of(tally, weight, terms)),
            *frontier.search(self.grouped, lambda tally: Groupings.of(tally, weight, terms)),
        ]
        facts = np.zeros((len(terms.kinds), len(weight), N_FACTS))
        facts[:, :, GAIN] = -np.inf
        for search in searches:
            facts[search.columns] = search.facts
        if terms.leaf_rate:
            branches = facts[:, :, BRANCHES] - (terms.kinds != GROUPED)[:, None]
            facts[branches > terms.allowance(weight) + 1, GAIN] = -np.inf
        winners, bars = scoring.choose_tests(facts, weight, *terms.bar_parts)
        winners[self._too_deep(frontier)] = -1
        self.facts, self.bars = facts, bars  # for `describe`

        gains, nodes = facts[:, :, GAIN], np.arange(len(weight))
        ratios = gains / np.maximum(facts[:, :, SPLIT_INFORMATION], 1e-300)
        ratios[gains < np.maximum(scoring.NEARLY * bars, scoring.LEAST_GAIN)] = -np.inf
        won = ratios[winners, nodes]
        ratios[winners, nodes] = np.where(winners < 0, won, 1e300)  # a near tie may have gone to a lower ratio
        columns, scores = rank_columns(ratios, np.full(len(weight), TIE_TOLERANCE))
        scores[:, 0] = np.where(winners < 0, 0.0, won)
        stop = stops(
            (self._too_deep(frontier), Stop.MAX_DEPTH),
            (gains.max(axis=0) == -np.inf, Stop.NO_SPLIT),
            (winners < 0, Stop.SMALL_GAIN),
        )
        routes = gather_routes(list[Search](searches), winners, frontier.schema)
        gain = np.where(winners < 0, 0.0, gains[winners, nodes]) * weight
        return self._with_shares(frontier, Choice(routes, stop, gain, columns, scores))

    def _too_deep(self, frontier: MemoryFrontier) -> np.ndarray:
        """The growing loop itself knows the depth, unless it is growing subtrees afresh."""
        return np.zeros(len(frontier.ids), bool)

    def _with_shares(self, frontier: MemoryFrontier, choice: Choice) -> Choice:
        """The two ways in which C5.0 shares out the rows that lack the column otherwise than the engine would."""
        n_rows, n_branches = frontier.totals.n_rows, choice.routes.n_branches
        crowded = np.flatnonzero((n_rows > CROWDED_ROWS) & (n_branches >= CROWDED_BRANCHES))
        if not len(crowded) and not self.terms.weighs_classes:
            return choice
        taken, _ = frontier.place(choice)
        for positions in map(frontier.positions, crowded.tolist()):
            shared = taken[positions] == SHARE
            if shared.mean() > 0.5:
                taken[positions][shared & (frontier.weights[positions] < LIGHT_ROW)] = STAY
        shares = unscaled_shares(frontier, n_branches, taken, self.terms) if self.terms.weighs_classes else None
        return replace(choice, taken=taken, shares=shares)

    def describe(self, frontier: MemoryFrontier, choice: Choice, node: int) -> Sequence[Step]:
        return []


def unscaled_shares(frontier: MemoryFrontier, n_branches: Integers, taken: Positions, terms: Terms) -> Floats:
    """Each branch's part of the rows that have a value, without the weights that costs gave their classes."""
    first_child, placed = np.cumsum(n_branches) - n_branches, taken >= 0
    children = np.repeat(first_child, np.diff(frontier.starts)) + taken
    weights = frontier.weights / terms.class_factors[frontier.targets.astype(np.intp)]
    known = np.bincount(children[placed], weights[placed], n_branches.sum())
    parents = np.repeat(np.arange(len(n_branches)), n_branches)
    return known / np.bincount(parents, known)[parents]


@dataclass(frozen=True, eq=False)
class Cuts:
    """The tests of the columns that are cut, or that have a branch for each level."""

    columns: Integers
    facts: Floats
    neighbours: Floats  # 2 × columns × nodes: the values on either side of a cut
    terms: Terms

    @classmethod
    def of(cls, tally: Tally, weights: Floats, terms: Terms, remainders: Floats = _NO_CUTS) -> "Cuts":
        columns, facts = tally.columns, np.zeros((len(tally.columns), len(weights), N_FACTS))
        scoring.score_plain_tests(
            terms.kinds[columns], terms.schema.n_levels[columns], tally.starts, tally.values, tally.sums, weights,
            terms.min_cases, terms.x_log_x, facts, remainders,
        )  # fmt: skip
        cells = facts[:, :, CELL].astype(np.intp)
        return cls(columns, facts, tally.values.take([cells, cells + 1], mode="clip"), terms)

    @property
    def gains(self) -> Floats:
        return self.facts[:, :, GAIN]

    def routes(self, places: Integers, nodes: Integers, schema: Schema) -> Routes:
        columns, (below, above) = self.columns[places], self.neighbours[:, places, nodes]
        kinds, parts = self.terms.kinds[columns], []
        if (which := kinds == NUMBER).any():
            cuts = self.terms.values.thresholds(columns[which], below[which], above[which])
            parts.append((which, Routes.of_cuts(columns[which], cuts, SHARE, 0.0)))
        if (which := kinds == ORDERED).any():  # levels that are absent from the node go below the cut
            n_levels = schema.n_levels[columns[which]]
            codes, starts = runs(np.zeros(len(n_levels), np.int64), n_levels)
            branches = codes >= np.repeat(above[which], n_levels)
            parts.append((which, Routes.of_levels(columns[which], starts, codes * 1.0, branches, 2, SHARE)))
        if (which := (kinds == TWO_LEVELS) | (kinds == EVERY_LEVEL)).any():
            parts.append((which, route_every_level(columns[which], schema, schema.n_levels[columns[which]], SHARE)))
        return Routes.gather(len(nodes), parts)


@dataclass(frozen=True, eq=False)
class Groupings:
    """The tests of the columns whose levels are grouped."""

    columns: Integers
    facts: Floats
    starts: Integers  # as in the tally
    values: Floats
    branch_of: Integers  # each cell

    @classmethod
    def of(cls, tally: Tally, weights: Floats, terms: Terms, chain: Floats = _NO_CHAIN) -> "Groupings":
        facts, branch_of = np.zeros((len(tally.columns), len(weights), N_FACTS)), np.full(len(tally.values), -1)
        most_cells = int(np.diff(tally.starts).max())
        stirling = log_stirling_numbers(min(1 << most_cells.bit_length(), STIRLING_ROWS))
        scoring.score_groupings(
            terms.schema.n_levels[tally.columns], tally.starts, tally.values, tally.sums, weights, terms.min_cases,
            terms.x_log_x, stirling, most_cells, facts, branch_of, chain,
        )  # fmt: skip
        return cls(tally.columns, facts, tally.starts, tally.values, branch_of)

    @property
    def gains(self) -> Floats:
        return self.facts[:, :, GAIN]

    def routes(self, places: Integers, nodes: Integers, schema: Schema) -> Routes:
        """Levels that are absent from the node make a last, empty branch."""
        columns, facts = self.columns[places], self.facts[places, nodes].T
        n_levels, groups = schema.n_levels[columns], places * self.facts.shape[1] + nodes
        remedy = "Set max_depth, or leave out the columns with the most levels."
        limits.check_limit(int(n_levels.sum()), limits.MAX_NODES, "The tests at one depth would list {} levels", remedy)
        codes, starts = runs(np.zeros(len(nodes), np.int64), n_levels)
        branches = np.repeat(facts[N_CANDIDATES].astype(np.int64), n_levels)
        cells, bounds = runs(self.starts[groups], self.starts[groups + 1])
        offsets, placed = np.repeat(starts[:-1], np.diff(bounds)), self.branch_of[cells] >= 0
        branches[offsets[placed] + self.values[cells[placed]].astype(np.intp)] = self.branch_of[cells[placed]]
        return Routes.of_levels(columns, starts, codes * 1.0, branches, facts[BRANCHES].astype(np.int64), SHARE)


@cache
def log_stirling_numbers(size: int) -> Floats:
    """log₂ of the number of ways to put n things into r groups, for n and r below `size`."""
    table, log_groups = np.full((size, size), -np.inf), np.log2(np.arange(1, size))
    table[0, 0] = 0.0
    for n in range(1, size):
        table[n, 1:] = np.logaddexp2(table[n - 1, :-1], log_groups + table[n - 1, 1:])
    return table
