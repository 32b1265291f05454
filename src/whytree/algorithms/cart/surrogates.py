"""Surrogate splits (Breiman et al. 1984, section 5.3): for rows that a split cannot place, the splits on other
columns that best imitate it. They are found and ranked as in rpart."""

from dataclasses import dataclass, replace

import numpy as np

from whytree.data.raw import Flags, Floats, Integers, Positions
from whytree.engine.frontier import TIE_TOLERANCE
from whytree.engine.memory import MemoryFrontier
from whytree.engine.search import BestCuts
from whytree.engine.sorting import MISSING_RANK, POSITION_BITS
from whytree.engine.tally import runs
from whytree.kernels import kernel
from whytree.tree.nodes import STAY
from whytree.tree.routes import ADJUSTED, AGREEMENT, Routes
from whytree.tree.routing import FIRST_KEY, FIRST_SPLIT, LAST_KEY, LAST_SPLIT, MISSING

_FIRST_MISSING = MISSING_RANK << 32


@dataclass(frozen=True, eq=False)
class Sides:
    """How the main splits divide the rows that they can place."""

    pulls: Floats  # for each position: its weight if it goes left, negated if right, or 0 if unplaced
    weight: Floats  # nodes × 2
    n_rows: Integers  # for each node

    def majority(self, on_tie: int) -> Integers:
        lead = self.weight[:, 1] - self.weight[:, 0]
        return np.where(np.abs(lead) <= TIE_TOLERANCE * self.weight.sum(axis=1), on_tie, lead > 0)


def weigh_sides(frontier: MemoryFrontier, taken: Positions, flipped: Flags, weights: Floats) -> Sides:
    """`taken` is each position's branch before the nodes marked in `flipped` were turned round."""
    n_nodes = len(frontier.ids)
    sides = Sides(np.zeros(len(taken)), np.zeros((n_nodes, 2)), np.zeros(n_nodes, np.int64))
    _weigh(frontier.starts, taken, flipped, weights, sides.pulls, sides.weight, sides.n_rows)
    return sides


@dataclass(frozen=True, eq=False)
class Surrogates:
    """The surrogates that are kept, node after node and the best first."""

    nodes: Integers
    routes: Routes  # one for each
    cuts: BestCuts  # the neighbours of those on numbers, at (column, node)

    def behind(self, main: Routes) -> Routes:
        """The main splits, each followed by its surrogates."""
        n_nodes, split = len(main), np.flatnonzero(main.n_branches)
        parts = [(slice(0, n_nodes), main), (slice(n_nodes, None), self.routes)]
        both = Routes.gather(n_nodes + len(self.nodes), parts)
        owners = np.concatenate([split, self.nodes])
        order = both.nodes[np.concatenate([split, n_nodes + np.arange(len(self.nodes))]), FIRST_SPLIT]
        order = order[np.argsort(owners, kind="stable")]
        nodes, n_splits = main.nodes.copy(), np.bincount(owners, minlength=n_nodes)
        nodes[:, LAST_SPLIT] = np.cumsum(n_splits)
        nodes[:, FIRST_SPLIT] = nodes[:, LAST_SPLIT] - n_splits
        return replace(both, nodes=nodes, splits=both.splits[order], notes=both.notes[order])


def find_surrogates(
    frontier: MemoryFrontier, sides: Sides, main_columns: Integers, most: int, fewest: int
) -> Surrogates:
    """For the nodes whose main column is not -1. One on levels must send `fewest` rows the other way than the main."""
    schema, values = frontier.schema, frontier.data.table.values
    n_columns, n_nodes = len(schema.columns), len(main_columns)
    n_levels = np.zeros(n_columns, np.int64)
    nominal = schema.of_kind("category")
    n_levels[nominal] = schema.n_levels[nominal]
    room = (np.minimum(n_levels[:, None], np.diff(frontier.starts)) * (main_columns >= 0)).ravel()
    first_cell = (np.cumsum(room) - room).reshape(n_columns, n_nodes)
    agreed, found = np.zeros((n_columns, n_nodes)), np.zeros((2, n_columns, n_nodes), np.int64)
    cells = np.empty((room.sum(), 2), np.int64)
    rows = frontier.entries, frontier.starts, sides.pulls, sides.weight, sides.n_rows
    frontier.over_columns(
        n_columns,
        lambda *some: _imitate(*some, *rows, main_columns, n_levels, fewest, first_cell, agreed, found, cells),
    )

    placed, majority = np.maximum(sides.weight.sum(axis=1), 1e-300), sides.weight.max(axis=1)
    agreement, adjusted = agreed / placed, (agreed - majority) / np.maximum(placed - majority, 1e-300)
    merit = np.where(agreed - majority > TIE_TOLERANCE * placed, agreement.round(11), 0).T
    ranked = np.argsort(-merit, axis=1, kind="stable")[:, :most]
    nodes, ranks = np.nonzero(np.take_along_axis(merit, ranked, axis=1))
    columns = ranked[nodes, ranks]

    def neighbours(chosen: Integers, at: Integers) -> tuple[Floats, Floats]:
        below = found[0, chosen, at]
        pair = values[frontier.rows[frontier.entries[chosen, np.array([below, below + 1])] & POSITION_BITS], chosen]
        return pair[0].copy(), pair[1].copy()

    on_levels = n_levels[columns] > 0
    cuts = BestCuts(np.arange(n_columns), agreed, np.full(agreed.shape, -1), neighbours)
    at = columns[~on_levels], nodes[~on_levels]
    on_cuts = turned_round(cuts.routes(*at, schema), found[1][at] > 0)
    at = columns[on_levels], nodes[on_levels]
    kept, starts = runs(first_cell[at], first_cell[at] + found[0][at])
    codes = values[frontier.rows[cells[kept, 0]], np.repeat(at[0], np.diff(starts))]
    parts = [(~on_levels, on_cuts), (on_levels, Routes.of_levels(at[0], starts, codes, cells[kept, 1], 2, STAY))]
    routes = Routes.gather(len(nodes), parts)
    routes.notes[routes.nodes[:, FIRST_SPLIT], AGREEMENT] = agreement[columns, nodes]
    routes.notes[routes.nodes[:, FIRST_SPLIT], ADJUSTED] = adjusted[columns, nodes]
    return Surrogates(nodes, routes, cuts)


def turned_round(routes: Routes, which: Flags) -> Routes:
    """With the two branches of these nodes' main splits exchanged."""
    splits, branches = routes.splits[routes.nodes[which, FIRST_SPLIT]], routes.branches.copy()
    branches[runs(splits[:, FIRST_KEY], splits[:, LAST_KEY])[0]] ^= 1
    missing = np.where(which & (routes.missing >= 0), 1 - routes.missing, routes.missing)
    return with_missing(replace(routes, branches=branches), missing)


def with_missing(routes: Routes, missing: Integers) -> Routes:
    nodes = routes.nodes.copy()
    nodes[:, MISSING] = np.where(routes.n_branches, missing, STAY)
    return replace(routes, nodes=nodes)


@kernel
def _weigh(
    starts: Integers, taken: Positions, flipped: Flags, weights: Floats, pulls: Floats, weight: Floats, n_rows: Integers
) -> None:  # fmt: skip
    for node in range(len(n_rows)):
        left, right, count = 0.0, 0.0, 0
        for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            if taken[position] >= 0:
                side, each = taken[position] ^ flipped[node], weights[position]
                pulls[position] = each * (1 - 2 * side)
                left, right, count = left + each * (1 - side), right + each * side, count + 1
        weight[node, 0], weight[node, 1], n_rows[node] = left, right, count


@kernel
def _imitate(
    begin: int, end: int, entries: Integers, starts: Integers, pulls: Floats, side_weight: Floats, n_placed: Integers,
    main_columns: Integers, n_levels: Integers, fewest: int, first_cell: Integers, agreed: Floats, found: Integers,
    cells: Integers,
) -> None:  # fmt: skip
    """For each column and node, the most weight that a split can send the way of the main one.

    For a cut, `found` gets the entry below it, and whether the lower side goes right. For levels it gets their number,
    and `cells` gets a position and the branch of each.
    """
    one = np.uint64(1)
    for column in range(begin, end):
        run = entries[column]
        for node in range(len(main_columns)):
            if main_columns[node] < 0 or main_columns[node] == column:
                continue
            start, known, n_rows = starts[node], starts[node + 1], n_placed[node]
            left, right = side_weight[node, 0], side_weight[node, 1]
            slack = TIE_TOLERANCE * (left + right)
            while known > start and run[known - 1] >= _FIRST_MISSING:
                known -= 1
                pull = pulls[run[known] & POSITION_BITS]
                left, right, n_rows = left - max(pull, 0.0), right + min(pull, 0.0), n_rows - (pull != 0)
            if n_rows < 2:
                continue
            best, lead, count, n_left, n_astray, cell = 0.0, 0.0, 0, 0, 0, first_cell[column, node]
            index, last = np.uint64(start), np.uint64(known)
            while index < last:
                first_entry = run[index]
                while index < last and run[index] <= first_entry | POSITION_BITS:
                    pull = pulls[np.uint64(run[index] & POSITION_BITS)]
                    lead, count, n_left = lead + pull, count + (pull != 0), n_left + (pull > 0)
                    index += one
                if not n_levels[column]:
                    agreeing = max(right + lead, left - lead)
                    if agreeing > best + slack and 2 <= count <= n_rows - 2:
                        best, found[0, column, node] = agreeing, index - one
                        found[1, column, node] = left - lead > right + lead
                elif count:
                    goes_right = lead < 0 if abs(lead) > slack else left <= right + slack
                    cells[cell, 0], cells[cell, 1], cell = first_entry & POSITION_BITS, goes_right, cell + 1
                    best, n_astray = best + abs(lead), n_astray + (n_left if goes_right else count - n_left)
                    lead, count, n_left = 0.0, 0, 0
            if n_levels[column]:
                found[0, column, node] = cell - first_cell[column, node]
                best = (best + left + right) / 2 if n_astray >= fewest and n_rows - n_astray >= 2 else 0.0
            agreed[column, node] = best
