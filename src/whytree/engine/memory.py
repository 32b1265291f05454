"""Training data that is held in memory, and its frontier of sorted columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from whytree.data import limits
from whytree.data.raw import Flags, Floats, Integers, Positions
from whytree.data.schema import Schema
from whytree.data.table import Table
from whytree.data.target import Target
from whytree.engine import partition
from whytree.engine.frontier import Choice, Result, Run, Totals
from whytree.engine.row_search import search_cuts, search_subsets
from whytree.engine.search import Search, Terms
from whytree.engine.sorting import THREADED_CELLS, sort_columns
from whytree.engine.tally import Tally, count_cells, fill_cells
from whytree.errors import DataError, ParameterError
from whytree.threads import Threads
from whytree.tree.nodes import SHARE
from whytree.tree.routing import place_the_rest

TALLY_SUMS = 2_000_000  # a tally of several columns is kept to about this many sums


@dataclass(frozen=True, eq=False)
class TrainingSet:
    table: Table
    target: Target
    targets: Floats  # each row's number, or the number of its class
    weights: Floats

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def n_rows(self) -> int:
        return len(self.table)

    def take(self, rows: Integers) -> "TrainingSet":
        """Some of the rows, under the same schema and with the same classes."""
        return TrainingSet(self.table.take(rows), self.target, self.targets[rows], self.weights[rows])

    def class_rows(self) -> Integers:
        return np.bincount(self.targets.astype(np.intp), minlength=self.target.n_classes)

    def with_class_weights(self, factors: Floats) -> "TrainingSet":
        return replace(self, weights=self.weights * factors[self.targets.astype(np.intp)])

    def root(self, run: Run, by_target: bool = False) -> "MemoryFrontier":
        """Within every node, rows are in order of class; in order of a numeric target only if `by_target`."""
        rows = np.flatnonzero(self.weights > 0).astype(np.int32)
        if not len(rows):
            raise DataError("Every row has a weight of zero. At least one weight must be above zero.")
        if self.target.n_classes or by_target:
            keys = self.targets.astype(np.int16) if self.target.n_classes else self.targets  # 16 bits sort by counting
            rows = rows[np.argsort(keys.take(rows), kind="stable")]
        entries = sort_columns(self.table, rows, run.threads)
        return _single_node(self, run.threads, rows, self.weights.take(rows), entries, depth=0)


def in_memory(source: object, what: str) -> TrainingSet:
    """The training set, for a method that needs the rows themselves."""
    if not isinstance(source, TrainingSet):
        raise ParameterError(f"{what} needs the table in memory and is not available on Dask. Fit it on a sample.")
    return source


@dataclass(eq=False)
class MemoryFrontier:
    """Node i has the positions from `starts[i]` up to `starts[i + 1]`: in `rows`, `targets` and `weights`, and in
    every column of `entries`, where they are sorted by value (see `sorting`)."""

    data: TrainingSet
    threads: Threads
    totals: Totals
    ids: Integers
    depth: int
    starts: Integers
    rows: Positions  # of the table
    targets: Floats
    weights: Floats
    entries: Integers
    facts: "WeightFacts"

    def __post_init__(self) -> None:
        self.schema, self.target = self.data.schema, self.data.target

    def batches(self) -> Iterable["MemoryFrontier"]:
        return (self,)

    def positions(self, node: int) -> slice:
        return slice(int(self.starts[node]), int(self.starts[node + 1]))

    def over_columns(self, n_columns: int, work: Callable[[int, int], Result]) -> list[Result]:
        return self.threads.over(n_columns, work, n_columns * len(self.rows) > THREADED_CELLS)

    def tally(self, columns: Integers, centred: bool = True, node: int | None = None) -> Tally:
        """One tally of these columns, at every open node or at one alone."""
        first, n_nodes = (0, len(self.ids)) if node is None else (int(node), 1)
        columns = np.asarray(columns, np.int64)
        starts = count_cells(self.entries, columns, self.starts, first, n_nodes)
        n_cells, width = int(starts[-1]), self.totals.sums.shape[1]
        remedy = "Leave out columns that identify rows, or use a regressor if the target is a quantity."
        limits.check_limit(n_cells * width, limits.MAX_COUNTS, "Values times classes come to {} counts", remedy)
        tally = Tally(
            columns, n_nodes, starts, np.empty(n_cells), np.empty(n_cells, np.int64), np.zeros((n_cells, width))
        )
        centres = np.empty(0) if self.target.n_classes else self.totals.mean * centred
        fill_cells(
            *self.data.table.cells, self.entries, columns, self.starts, first, n_nodes,
            self.rows, self.targets, self.weights, centres, tally.values, tally.n_rows, tally.sums,
        )  # fmt: skip
        return tally

    def search(self, columns: Integers, work: Callable[[Tally], Result], centred: bool = True) -> list[Result]:
        if not len(columns):
            return []
        n_levels, n_rows = self.schema.n_levels[columns], len(self.rows)
        most_cells = np.where(n_levels > 0, np.minimum((n_levels + 1) * len(self.ids), n_rows), n_rows)
        lots = np.cumsum(most_cells) * self.totals.sums.shape[1] // TALLY_SUMS

        def search_some(begin: int, end: int) -> list[Result]:
            edges = [begin, *(begin + 1 + np.flatnonzero(np.diff(lots[begin:end]))).tolist(), end]
            return [work(self.tally(columns[first:last], centred)) for first, last in pairwise(edges)]

        return [result for results in self.over_columns(len(columns), search_some) for result in results]

    def search_cuts(self, columns: Integers, terms: Terms) -> list[Search]:
        return search_cuts(self, columns, terms)

    def search_subsets(self, columns: Integers, terms: Terms) -> list[Search]:
        return search_subsets(self, columns, terms)

    def place(self, choice: Choice) -> tuple[Positions, Floats]:
        """Each row's branch (or SHARE or STAY), and the weight at each node that its main split could not place."""
        taken, missing_weight = np.empty(len(self.rows), np.int32), np.zeros(len(self.ids))
        arguments = (*self.data.table.cells, *choice.routes.arrays, self.starts, self.rows)
        if partition.place_by_order(*arguments, self.entries, taken):
            place_the_rest(*arguments, self.weights, taken, missing_weight)
        return taken if choice.taken is None else choice.taken, missing_weight

    def divide(self, choice: Choice) -> "MemoryDivision":
        return MemoryDivision(self, choice)

    def reweighted(self, weights: Floats, depth: int = 0) -> "MemoryFrontier":
        """From a root, which stays usable, another with a new weight for each table row; zero leaves a row out.

        Folds, boosting rounds and subtrees that are grown afresh all share one sort in this way.
        """
        kept = weights.take(self.rows) > 0
        rows, moves = self.rows[kept], np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        entries = self.copy_entries(moves, np.empty(0, np.int32), np.array([0, len(rows)]))
        return _single_node(self.data, self.threads, rows, weights.take(rows), entries, depth)

    def copy_entries(self, moves: Positions, copies: Positions, new_starts: Integers) -> Integers:
        entries = np.empty((len(self.entries), new_starts[-1]), np.int64)
        node_of = np.repeat(np.arange(len(new_starts) - 1, dtype=np.int32), np.diff(new_starts))
        self.over_columns(
            len(entries),
            lambda *some: partition.move_entries(self.entries, *some, moves, copies, node_of, new_starts, entries),
        )
        return entries


@dataclass(frozen=True, eq=False)
class WeightFacts:
    """What is so of the weights at every level, and lets a scan go faster."""

    all_ones: bool = False
    whole_total: int = 0  # their sum if they are whole and small, or else 0

    @classmethod
    def of(cls, weights: Floats) -> "WeightFacts":
        if weights.min() == weights.max() == 1:
            return cls(True, len(weights))
        whole = weights.sum() <= 8 * len(weights) and (weights == np.floor(weights)).all()
        return cls(False, int(weights.sum()) if whole else 0)

    @cached_property
    def x_log_x(self) -> Floats:
        """n·log₂ n for every count that can occur; empty unless the weights are whole."""
        counts = np.arange(self.whole_total + bool(self.whole_total), dtype=np.float64)
        return counts * np.log2(np.maximum(counts, 1))


def _single_node(
    data: TrainingSet, threads: Threads, rows: Positions, weights: Floats, entries: Integers, depth: int
) -> MemoryFrontier:
    starts, targets = np.array([0, len(rows)]), data.targets.take(rows)
    taken, first_child = np.zeros(len(rows), np.int32), np.array([0, 1])
    totals = count_children(data.target, starts, first_child, taken, np.ones(1), targets, weights)
    ids = np.zeros(1, np.int64)
    return MemoryFrontier(
        data, threads, totals, ids, depth, starts, rows, targets, weights, entries, WeightFacts.of(weights)
    )


def count_children(
    target: Target, starts: Integers, first_child: Integers, taken: Positions, shares: Floats, targets: Floats,
    weights: Floats,
) -> Totals:  # fmt: skip
    n_rows = np.zeros(len(shares), np.int64)
    if target.n_classes:
        counts = np.zeros((len(shares), target.n_classes))
        partition.count_classes(starts, first_child, taken, shares, targets, weights, n_rows, counts)
        return Totals.of_counts(n_rows, counts)
    moments = np.zeros((len(shares), 6))
    partition.count_moments(starts, first_child, taken, targets, weights, n_rows, moments)
    weight, mean, residue, squares, lowest, highest = np.ascontiguousarray(moments.T)
    return Totals.of_moments(n_rows, weight, mean, squares, lowest >= highest, residue)


class MemoryDivision:
    def __init__(self, parents: MemoryFrontier, choice: Choice) -> None:
        self._parents, self._n_branches = parents, choice.routes.n_branches
        self._taken, self.missing_weight = parents.place(choice)
        self._first_child = np.zeros(len(parents.ids) + 1, np.int64)
        np.cumsum(self._n_branches, out=self._first_child[1:])
        self.shares = np.zeros(self._first_child[-1])
        self._n_shared = 0
        grouped = parents.starts, self._first_child, self._taken
        if (choice.routes.missing == SHARE).any():
            partition.find_shares(*grouped, parents.weights, choice.min_share, self.shares)
            self._n_shared = int(np.count_nonzero(self._taken == SHARE))
        self.totals = count_children(parents.target, *grouped, self.shares, parents.targets, parents.weights)

    def rows_of(self, child: int) -> tuple[Positions, Floats]:
        node = int(np.searchsorted(self._first_child, child, side="right")) - 1
        positions = self._parents.positions(node)
        taken = self._taken[positions]
        parts = np.where(taken == SHARE, self.shares[child], taken == child - self._first_child[node])
        return self._parents.rows[positions][parts > 0], (self._parents.weights[positions] * parts)[parts > 0]

    def keep(self, open_children: Flags, ids: Integers) -> MemoryFrontier:
        parents = self._parents
        ends = np.zeros(len(open_children) + 1, np.int64)
        np.cumsum(self.totals.n_rows * open_children, out=ends[1:])
        n_rows = int(ends[-1])
        if self._n_shared:
            what, remedy = "Sharing out rows with gaps makes {} cells", "Leave out many-level columns that have gaps."
            limits.check_limit(
                n_rows * len(parents.entries), max(limits.MAX_COUNTS, 4 * parents.data.table.values.size), what, remedy
            )
        rows, targets, weights = np.empty(n_rows, np.int32), np.empty(n_rows), np.empty(n_rows)
        moves = np.empty(len(parents.rows), np.int32)
        copies = np.empty(n_rows + self._n_shared if self._n_shared else 0, np.int32)
        partition.move_rows(
            parents.starts, self._first_child, self._taken, self.shares, np.where(open_children, ends[:-1], -1),
            parents.rows, parents.targets, parents.weights, rows, targets, weights, moves, copies,
        )  # fmt: skip
        starts = ends[np.append(open_children, True)]
        if self._n_shared or self._n_branches.max() > 2:
            entries = parents.copy_entries(moves, copies, starts)
        else:
            entries = self._move_in_place(moves, ends)
        facts = WeightFacts() if self._n_shared else parents.facts
        totals = self.totals.take(open_children)
        return MemoryFrontier(
            parents.data,
            parents.threads,
            totals,
            ids,
            parents.depth + 1,
            starts,
            rows,
            targets,
            weights,
            entries,
            facts,
        )

    def _move_in_place(self, moves: Positions, ends: Integers) -> Integers:
        parents, first, last = self._parents, self._first_child[:-1], self._first_child[1:]
        bounds = ends[np.array([first, np.minimum(first + 1, last), last]).T.copy()]
        room = int(self.totals.n_rows.max()) + 1

        def move(begin: int, end: int) -> None:
            spare = np.empty(room, np.int64)
            partition.move_entries_two_ways(parents.entries, begin, end, parents.starts, bounds, moves, spare)

        parents.over_columns(len(parents.entries), move)
        return parents.entries
