"""The columns of a frontier in memory. Each is either sorted, and moved with the rows, or few-valued and counted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from whytree._base import limits
from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree._base.threads import Threads
from whytree.data.table import Table
from whytree.engine import counting, partition
from whytree.engine.coding import CodedColumns, find_few_valued
from whytree.engine.count_table import (
    CountArrays,
    CountTable,
    NodeRun,
    RowArrays,
    SortedColumns,
    count_cells,
    fill_cells,
)
from whytree.engine.frontier import Result
from whytree.engine.sorting import THREADED_CELLS, sort_columns
from whytree.tree.nodes import STAY
from whytree.tree.routes import Routes
from whytree.tree.routing import UNPLACED, place_the_rest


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


@dataclass(eq=False)
class FrontierRows(ABC):
    """The rows of some nodes. Node i has the positions from `starts[i]` up to `starts[i + 1]`."""

    starts: Integers
    rows: Positions  # of the table
    targets: Floats
    weights: Floats
    facts: WeightFacts

    @property
    def uneven_weights(self) -> Floats:
        """Empty if every weight is 1, for kernels that then go faster."""
        return self.weights[:0] if self.facts.all_ones else self.weights

    @property
    def arrays(self) -> RowArrays:
        return RowArrays(self.rows, self.targets, self.uneven_weights)

    @property
    @abstractmethod
    def kinds(self) -> counting.NodeKinds: ...

    def positions(self, node: int) -> slice:
        return slice(int(self.starts[node]), int(self.starts[node + 1]))


class Lot(NamedTuple):
    """Some columns that are all counted or all sorted, and so can fill one count table."""

    columns: Integers
    is_counted: bool
    places: Integers  # their slots, or their rows of entries
    n_values: Integers  # that each can have
    most_values: int

    def most_cells(self, n_rows: int, n_nodes: int) -> Integers:
        return np.minimum(self.n_values * n_nodes, n_rows)

    def within(self, budget: int, n_rows: int, n_nodes: int) -> list["Lot"]:
        """In parts of about so many cells."""
        if len(self.columns) * min(self.most_values * n_nodes, n_rows) <= budget:
            return [self]
        return [
            self._replace(columns=self.columns[a:b], places=self.places[a:b], n_values=self.n_values[a:b])
            for a, b in _runs_of_equals(self.most_cells(n_rows, n_nodes).cumsum() // budget)
        ]


@dataclass(frozen=True, eq=False)
class Columns:
    table: Table
    threads: Threads
    few: CodedColumns | None
    runs: Integers  # for each column of the table, its row of `entries`, or -1 if it is few-valued
    entries: Integers  # see `sorting`; each node's are at its positions
    # The distinct values of each column that has had them listed, from `rank_starts[column]` on. Ranks point into them.
    by_rank: Floats
    rank_starts: Integers
    _lots: dict[bytes, list[Lot]] = field(default_factory=dict)  # shared by every layer

    @classmethod
    def prepare(
        cls, table: Table, rows: Positions, threads: Threads, sort_all: bool, for_histograms: bool = False
    ) -> "Columns":
        few = None if sort_all else find_few_valued(table, threads, for_histograms)
        runs = np.arange(len(table.schema.columns))
        to_sort = runs if few is None else runs[few.slots < 0]
        if few is not None:
            runs = np.where(few.slots < 0, np.cumsum(few.slots < 0) - 1, -1)
        entries = sort_columns(table, to_sort, rows, threads)
        return cls(table, threads, few, runs, entries, np.empty(0), np.zeros(len(runs) + 1, np.int64))

    def in_threads(self, n_columns: int, n_rows: int, work: Callable[[int, int], Result]) -> list[Result]:
        return self.threads.over(n_columns, work, n_columns * n_rows > THREADED_CELLS)

    def lots(self, columns: Integers) -> list[Lot]:
        """The columns in runs that are all counted or all sorted. Every layer asks for the same few."""
        if (key := columns.tobytes()) not in self._lots:
            counted, n_levels = self.runs[columns] < 0, self.table.schema.n_levels[columns]
            places, n_values = self.runs[columns], np.where(n_levels > 0, n_levels + 1, len(self.table))
            if self.few is not None:
                places = np.where(counted, self.few.slots[columns], places)
                n_values = np.where(counted, self.few.n_values[self.few.slots[columns]], n_values)
            self._lots[key] = [
                Lot(
                    columns[a:b].copy(),
                    any(counted[a:b]),
                    places[a:b],
                    n_values[a:b],
                    int(n_values[a:b].max(initial=0)),
                )
                for a, b in _runs_of_equals(counted)
            ]
        return self._lots[key]

    def count_table(self, lot: Lot, rows: FrontierRows, nodes: range, centres: Floats, width: int) -> CountTable:
        """`centres` is empty for classes."""
        which = NodeRun(rows.starts, nodes.start, len(nodes), centres)
        if self.few is None or not lot.is_counted:
            starts = count_cells(self.entries, lot.places, which)
            found = CountArrays(starts, *_room_for_cells(int(starts[-1]), width, np.zeros))
            in_order = SortedColumns(self.entries, self.runs, self.by_rank, self.rank_starts)
            fill_cells(self.table.cells, in_order, lot.columns, which, rows.arrays, found)
            return CountTable(lot.columns, len(nodes), *found, nodes.start)
        n_cells = sum(lot.most_cells(rows.starts[nodes.stop] - rows.starts[nodes.start], len(nodes)).tolist())
        starts, room = (
            np.empty(len(lot.places) * len(nodes) + 1, np.int64),
            counting.CountingRoom.of(lot.most_values, width),
        )
        found = CountArrays(starts, *_room_for_cells(n_cells, width, np.empty))
        counting.fill_count_table(self.few, lot.places, which, rows.arrays, rows.kinds, room, found)
        used = slice(starts.item(-1))
        return CountTable(
            lot.columns, len(nodes), starts, found.values[used], found.n_rows[used], found.sums[used], nodes.start
        )

    def place(self, routes: Routes, rows: FrontierRows) -> tuple[Positions, Floats]:
        """Each row's branch (or SHARE or STAY), and the weight at each node that its main split could not place."""
        taken, missing_weight = np.empty(len(rows.rows), np.int32), np.zeros(len(routes))
        arguments = self.table.cells, routes.arrays, rows.starts, rows.rows
        unplaced = partition.place_by_order(*arguments, self.entries, self.runs, taken)
        if self.few is not None:
            unplaced |= counting.place_by_code(self.few, routes.arrays, rows.starts, rows.rows, taken)
        if unplaced:
            place_the_rest(*arguments, rows.weights, taken, missing_weight)
        return taken, missing_weight

    def moved(self, moves: Positions, copies: Positions, new_starts: Integers) -> "Columns":
        """A copy with the entries at their new positions: see `partition.move_rows`."""
        entries = np.empty((len(self.entries), new_starts[-1]), np.int64)
        if len(entries):
            node_of = np.arange(len(new_starts) - 1, dtype=np.int32).repeat(new_starts[1:] - new_starts[:-1])
            arguments = moves, copies, node_of, new_starts, entries
            self.in_threads(
                len(entries), len(moves), lambda *some: partition.move_entries(self.entries, *some, *arguments)
            )
        return self.with_entries(entries)

    def with_entries(self, entries: Integers) -> Self:
        return type(self)(
            self.table, self.threads, self.few, self.runs, entries, self.by_rank, self.rank_starts, self._lots
        )

    def move_two_ways(self, starts: Integers, first_child: Integers, ends: Integers, moves: Positions) -> None:
        """The same in place, when no node has more than two children and no row is shared."""
        halves = self.entries.view(np.uint32)  # Numba runs only on little-endian machines

        def move(begin: int, end: int) -> None:
            partition.move_entries_two_ways(self.entries, halves, begin, end, starts, first_child, ends, moves)

        self.in_threads(len(self.entries), len(moves), move)


class UnsortedColumns(Columns):
    """Where no cut is searched for, columns need no order, and rows are placed by looking at their values."""

    def place(self, routes: Routes, rows: FrontierRows) -> tuple[Positions, Floats]:
        taken = np.repeat(np.where(routes.n_branches, UNPLACED, STAY).astype(np.int32), np.diff(rows.starts))
        missing_weight = np.zeros(len(routes))
        place_the_rest(self.table.cells, routes.arrays, rows.starts, rows.rows, rows.weights, taken, missing_weight)
        return taken, missing_weight


def _runs_of_equals(values: Integers | Flags) -> Iterable[tuple[int, int]]:
    return pairwise([0, *(1 + np.flatnonzero(values[1:] != values[:-1])).tolist(), len(values)])


def _room_for_cells(n_cells: int, width: int, new_sums: Callable[..., Floats]) -> tuple[Floats, Integers, Floats]:
    remedy = "Leave out columns that identify rows, or use a regressor if the target is a quantity."
    limits.check_limit(n_cells * width, limits.MAX_COUNTS, "Values times classes come to {} counts", remedy)
    return np.empty(n_cells), np.empty(n_cells, np.int64), new_sums((n_cells, width))
