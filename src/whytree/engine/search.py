"""The best two-way split of each column at each open node, and the routes for those that win."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from whytree._base import limits
from whytree._base.dtypes import Flags, Floats, Integers
from whytree._base.kernels import kernel, subroutine
from whytree.data.schema import Schema
from whytree.engine import scoring
from whytree.engine.count_table import CountTable, runs
from whytree.tree.nodes import STAY
from whytree.tree.routes import Routes

MissingSides = NDArray[
    np.signedinteger
]  # 1 where missing values go below a cut, 0 where above, -1 where there are none

CRITERIA = {
    "gini": scoring.GINI,
    "entropy": scoring.ENTROPY,
    "squared_error": scoring.SQUARED_ERROR,
    "sample_variance": scoring.SAMPLE_VARIANCE,
    "poisson": scoring.POISSON,
    "absolute_error": scoring.ABSOLUTE_ERROR,
}
_BRANCH_OF_SIDE = np.array([1, 0, STAY])
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # those that a float holds exactly


@dataclass(frozen=True)
class SearchParams:
    """What a search scores, and what each side must hold."""

    criterion: str
    tolerance: Floats  # for each node: gains that differ by no more than this are tied
    min_rows: int = 1
    min_weight: float = 0.0
    ignore_missing: bool = False  # score a column on the rows that have it, instead of finding a side for the rest
    ordering_only: bool = False  # for two classes or a number, try only the cuts in the order of the levels' means
    allows_zero_mean: bool = False  # for Poisson deviance: a side with no events is no bar, as its rate will be shrunk
    # Only a search by count table can heed these two.
    count_rows: Callable[[CountTable], Integers] | None = None  # each cell's rows, if they are not the table's own
    allows_cuts: Callable[[CountTable], Flags] | None = None  # beside `cut_gains`, which cuts may be made

    @property
    def need_count_tables(self) -> bool:
        return self.count_rows is not None or self.allows_cuts is not None

    def rows_in(self, count_table: CountTable) -> Integers:
        """Each cell's rows, as `min_rows` counts them."""
        return count_table.n_rows if self.count_rows is None else self.count_rows(count_table)

    def bar_cuts(self, count_table: CountTable, gains: Floats) -> Floats:
        return gains if self.allows_cuts is None else np.where(self.allows_cuts(count_table), gains, -np.inf)

    @property
    def code(self) -> int:
        return scoring.RATE if self.allows_zero_mean else CRITERIA[self.criterion]

    @property
    def centred(self) -> bool:
        """Whether count tables should measure a numeric target from the node's mean."""
        return self.criterion != "poisson"


class Search(Protocol):
    """What was found for some columns."""

    @property
    def columns(self) -> Integers: ...

    @property
    def gains(self) -> Floats:
        """Columns × nodes; minus infinity where no split is allowed."""

    def routes(self, places: Integers, nodes: Integers, schema: Schema) -> Routes:
        """The splits of `columns[places]` at those nodes. Where a node has no missing values, they STAY."""


@dataclass(frozen=True, eq=False)
class BestCuts:
    columns: Integers
    gains: Floats
    missing_below: MissingSides
    # The values on either side of the cuts at (places, nodes). The upper is NaN if it is the missing values.
    neighbours: Callable[[Integers, Integers], tuple[Floats, Floats]]

    def routes(self, places: Integers, nodes: Integers, schema: Schema) -> Routes:
        missing = _BRANCH_OF_SIDE[self.missing_below[places, nodes]]
        return cut_routes(self.columns[places], *self.neighbours(places, nodes), missing, schema)


def cut_routes(columns: Integers, below: Floats, above: Floats, missing: Integers, schema: Schema) -> Routes:
    """Splits between neighbouring values."""
    cuts, margins = midpoints(below, above)
    routes = Routes.of_cuts(columns, cuts, missing, margins)
    if schema.all_numbers or not (n_levels := schema.n_levels[columns]).any():
        return routes
    # An ordered column is cut like a number, and then stated as sets of levels.
    ordered = n_levels > 0
    codes, starts = runs(np.zeros(ordered.sum(), np.int64), n_levels[ordered])
    branches = (codes > np.repeat(cuts[ordered], n_levels[ordered])).astype(np.int64)
    levels = Routes.of_levels(columns[ordered], starts, codes.astype(np.float64), branches, 2, missing[ordered])
    return Routes.gather(len(columns), [(~ordered, routes.take(~ordered)), (ordered, levels)])


@dataclass(frozen=True, eq=False)
class BestSubsets:
    columns: Integers
    gains: Floats
    starts: Integers  # as in the count table
    values: Floats
    sides: Integers  # of each cell

    def routes(self, places: Integers, nodes: Integers, schema: Schema) -> Routes:
        groups = places * self.gains.shape[1] + nodes
        last = self.starts[groups + 1] - 1
        has_missing = np.isnan(self.values[last])
        cells, starts = runs(self.starts[groups], last + 1 - has_missing)
        first_side = self.sides[self.starts[groups]]  # the first level present leads to branch 0
        missing = np.where(has_missing, self.sides[last] ^ first_side, STAY)
        branches = self.sides[cells] ^ np.repeat(first_side, starts[1:] - starts[:-1])
        return Routes.of_levels(self.columns[places], starts, self.values[cells], branches, 2, missing)


@dataclass(frozen=True, eq=False)
class EveryLevel:
    """Splits with a branch for each level of the schema, and a last one for missing values if the node has any."""

    columns: Integers
    gains: Floats
    has_missing: Flags

    def routes(self, places: Integers, nodes: Integers, schema: Schema) -> Routes:
        columns, has_missing = self.columns[places], self.has_missing[places, nodes]
        n_levels = schema.n_levels[columns]
        return route_every_level(columns, schema, n_levels + has_missing, np.where(has_missing, n_levels, STAY))


def route_every_level(columns: Integers, schema: Schema, n_branches: Integers, missing: Integers | int) -> Routes:
    """Level i leads to branch i."""
    remedy = "Set max_depth, or leave out the columns with the most levels."
    limits.check_limit(int(n_branches.sum()), limits.MAX_NODES, "The tree would have over {} nodes", remedy)
    codes, starts = runs(np.zeros(len(columns), np.int64), schema.n_levels[columns])
    return Routes.of_levels(columns, starts, codes.astype(np.float64), codes, n_branches, missing)


def every_level(count_table: CountTable, params: SearchParams) -> EveryLevel:
    shape = len(count_table.columns), count_table.n_nodes
    gains = scoring.score_levels(params.code, count_table.starts, count_table.n_rows, count_table.sums)
    return EveryLevel(
        count_table.columns,
        gains.reshape(shape),
        np.isnan(count_table.values[count_table.starts[1:] - 1]).reshape(shape),
    )


def cut_gains(count_table: CountTable, params: SearchParams) -> Floats:
    """The gain of every cut: see `scoring.score_cuts`."""
    gains = np.full((2, len(count_table.values)), -np.inf)
    cells = count_table.starts, count_table.values, params.rows_in(count_table), count_table.sums
    scoring.score_cuts(params.code, *cells, params.min_rows, params.min_weight, gains)
    return params.bar_cuts(count_table, gains)


def best_cuts(count_table: CountTable, params: SearchParams, gains: Floats | None = None) -> BestCuts:
    """The best cuts by `cut_gains`, or by the gains given."""
    count_table = count_table.known() if params.ignore_missing else count_table
    gains = cut_gains(count_table, params) if gains is None else gains
    shape = len(count_table.columns), count_table.n_nodes
    best, cells, side = scoring.pick_cuts(count_table.starts, gains, params.tolerance)
    values = np.append(count_table.values, [np.nan, np.nan])
    below, above = values[cells].reshape(shape), values[cells + 1].reshape(shape)
    side = np.where(np.isnan(values[count_table.starts[1:] - 1]), side, -1).reshape(shape)
    return BestCuts(count_table.columns, best.reshape(shape), side, lambda *at: (below[at], above[at]))


def best_subsets(count_table: CountTable, params: SearchParams) -> BestSubsets:
    """Missing values count as one more level."""
    count_table = count_table.known() if params.ignore_missing else count_table
    starts, width = count_table.starts, count_table.sums.shape[1]
    best, sides = np.empty(len(starts) - 1), np.zeros(len(count_table.values), np.int64)
    ordering_only = params.ordering_only and (params.code > scoring.ENTROPY or width <= 2)
    subset_params = scoring.SubsetParams(params.code, int(params.min_rows), float(params.min_weight), ordering_only)
    room = scoring.SubsetRoom.of(int((starts[1:] - starts[:-1]).max(initial=0)), width)
    cells = count_table.arrays._replace(n_rows=params.rows_in(count_table))
    scoring.score_subsets(cells, subset_params, params.tolerance, room, best, sides)
    return BestSubsets(count_table.columns, best.reshape(-1, count_table.n_nodes), starts, count_table.values, sides)


def gather_gains(searches: list[Search], n_columns: int, n_nodes: int) -> Floats:
    if len(searches) == 1 and len(searches[0].columns) == n_columns:
        return searches[0].gains
    gains = np.full((n_columns, n_nodes), -np.inf)
    for search in searches:
        gains[search.columns] = search.gains
    return gains


def gather_routes(searches: list[Search], winners: Integers, schema: Schema) -> Routes:
    """Routes for every node, from its winning column; -1 makes a leaf."""
    parts = []
    for search in searches:
        places = winners
        if len(search.columns) < len(schema.columns):
            place_of = np.full(len(schema.columns) + 1, -1)
            place_of[search.columns] = np.arange(len(search.columns))
            places = place_of[winners]
        (nodes,) = (places >= 0).nonzero()
        if len(nodes):
            routes = search.routes(places[nodes], nodes, schema)
            if len(nodes) == len(winners):
                return routes
            parts.append((nodes, routes))
    return Routes.gather(len(winners), parts)


@subroutine
def midpoint(low: float, high: float) -> tuple[float, float]:
    """The cut halfway between neighbouring values, and its margin. Below the missing values, a cut is infinite.

    The last bit or two of rounding is tidied away, so that the cut between 0.1 and 0.7 is the 0.4 that gets printed.
    """
    if np.isnan(high):
        return np.inf, 0.0
    cut = low / 2 + high / 2
    places = 14 - np.floor(np.log10(max(abs(low), abs(high))))
    if 0 <= places < len(_POWERS_OF_TEN):
        scale = _POWERS_OF_TEN[int(places)]
        tidy = np.rint(cut * scale) / scale + 0.0
        cut = tidy if abs(tidy - cut) < (high - low) / 8 else cut
    cut = cut if low <= cut < high else low
    return cut, min(cut - low, high - cut)


@kernel
def midpoints(below: Floats, above: Floats) -> tuple[Floats, Floats]:
    cuts, margins = np.empty(len(below)), np.empty(len(below))
    for index in range(len(below)):
        cuts[index], margins[index] = midpoint(below[index], above[index])
    return cuts, margins
