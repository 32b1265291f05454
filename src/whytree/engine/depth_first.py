"""Finishing a tree node by node, without a return to Python for each layer.

A layer costs a fixed half millisecond, and a pass over every open row and column. That is most of the time of a deep
tree on a real table. So a learner whose rules are plain hands its open nodes over, and they are grown in *rounds*: each
thread takes some, and grows them depth first until it has done its share or filled its room. What still waits is dealt
out afresh. The scans are those of the layers, and no figure depends on how the rounds fall.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from whytree._base.dtypes import Integers
from whytree.engine.builder import Batch, TreeBuilder
from whytree.engine.coding import CodedColumns
from whytree.engine.count_scan import Histograms
from whytree.engine.count_table import RowArrays
from whytree.engine.frontier import Choice, Totals
from whytree.engine.memory import MemoryFrontier
from whytree.engine.node_arrays import (
    DEEPEST,
    END,
    N_CHILDREN,
    N_KEYS,
    N_SEARCHED,
    N_WAITING,
    NODE,
    START,
    ChildArrays,
    Growth,
    Limits,
    Room,
    Searched,
    TrainingArrays,
)
from whytree.engine.node_split import grow_tasks
from whytree.engine.rank_scan import MOST_ROWS, RankRoom
from whytree.engine.row_search import SCANNED_CRITERIA, scan_terms
from whytree.engine.scan import ScanRoom
from whytree.engine.scoring import SubsetRoom
from whytree.engine.search import SearchParams
from whytree.engine.sorting import THREADED_CELLS
from whytree.tree.nodes import Stop
from whytree.tree.routes import Routes
from whytree.tree.routing import RouteArrays
from whytree.tree.tree import N_RIVALS

_MOST_ENTRIES = 1_000_000  # of a node; a larger one is better divided among threads by its sorted columns
_CELLS_IN_A_ROUND = 200_000_000  # a few tenths of a second, after which progress is told and Ctrl-C is heard
_MOST_NODES = 8_192  # searched by a thread in a round; fewer for a small table, to keep the room in proportion
_MOST_COUNTS = 1 << 16  # that their children hold
_BALANCE = 0.8


@dataclass(frozen=True)
class PlainParams:
    """All that a learner does, if it takes the two-way split that gains most and judges each node by itself alone."""

    criterion: str
    min_rows: int  # on each side of a split
    min_weight: float
    split_rows: int  # of a node that is searched
    split_weight: float
    min_gain: float


def can_finish(frontier: MemoryFrontier, plain: PlainParams) -> bool:
    """This must not depend on the number of threads."""
    is_sorted = frontier.columns.runs >= 0
    if plain.criterion not in SCANNED_CRITERIA or is_sorted[frontier.schema.of_kind("category")].any():
        return False
    if frontier.target.n_classes > 2 and is_sorted.any() and not frontier.facts.whole_total:
        return False
    n_sorted = len(frontier.columns.entries)
    return n_sorted < 2 or n_sorted * int(frontier.totals.n_rows.max()) <= _MOST_ENTRIES


class DepthFirst:
    """It uses up the frontier."""

    def __init__(self, frontier: MemoryFrontier, depths: Integers, plain: PlainParams, max_depth: int | None) -> None:
        self._frontier, columns, n_columns = frontier, frontier.columns, len(frontier.schema.columns)
        self._tasks = np.array([-1 - frontier.ids, frontier.starts[:-1], frontier.starts[1:], depths]).T.copy()
        self._params = scan_terms(
            frontier, SearchParams(plain.criterion, np.empty(0), plain.min_rows, plain.min_weight)
        )
        deepest = np.iinfo(np.int64).max if max_depth is None else int(max_depth)
        self._limits = Limits(deepest, int(plain.split_rows), float(plain.split_weight), float(plain.min_gain))
        is_nominal = np.zeros(n_columns, bool)
        is_nominal[frontier.schema.of_kind("category")] = True
        sorted_columns = columns.entries, columns.entries.view(np.uint32), columns.runs
        subtracts = bool(frontier.target.n_classes and frontier.facts.whole_total)  # other sums would gather rounding
        coded = columns.few or CodedColumns.none(n_columns)
        self._training = TrainingArrays(
            columns.table.cells,
            coded,
            *sorted_columns,
            frontier.schema.n_levels,
            is_nominal,
            frontier.arrays,
            subtracts,
        )
        self._rooms: dict[int, tuple[Room, Growth]] = {}
        self.depth = frontier.depth

    @property
    def open_rows(self) -> int:
        return int((self._tasks[:, END] - self._tasks[:, START]).sum())

    def rounds(self, builder: TreeBuilder) -> Iterator[None]:
        """Add the nodes to the builder, with a pause after each round."""
        while len(self._tasks):
            waiting = []
            for batch, left in self._frontier.threads.map(lambda share: self._grow(*share), self._deal()):
                next_id = builder.n_nodes
                builder.add(batch._replace(ids=np.where(batch.ids < 0, -1 - batch.ids, next_id + batch.ids)))
                left[:, NODE] = np.where(left[:, NODE] < 0, left[:, NODE], -1 - next_id - left[:, NODE])
                waiting.append(left)
            self._tasks = np.concatenate(waiting)
            yield
        self._rooms.clear()

    def _deal(self) -> list[tuple[int, Integers, int]]:
        """Each thread's tasks, and how many rows it may split before they are dealt again."""
        tasks, n_threads, n_columns = self._tasks, self._frontier.threads.count, len(self._training.runs)
        most_rows = _CELLS_IN_A_ROUND // (n_columns + 4)
        if n_threads == 1 or self.open_rows * n_columns < THREADED_CELLS:
            return [(0, tasks, most_rows)]
        sizes = tasks[:, END] - tasks[:, START]
        order, loads, owners = np.argsort(-sizes), [0] * n_threads, []
        for size in sizes[order].tolist():
            owners.append(loads.index(min(loads)))
            loads[owners[-1]] += size
        if min(loads) < _BALANCE * max(loads):  # deal again as soon as the largest node has been split
            most_rows = int(sizes.max())
        return [(each, tasks[order[np.equal(owners, each)]], most_rows) for each in range(n_threads) if loads[each]]

    def _grow(self, thread: int, tasks: Integers, most_rows: int) -> tuple[Batch, Integers]:
        """What was grown, and the tasks that are left."""
        n_rows = int((tasks[:, END] - tasks[:, START]).max())
        if thread not in self._rooms or len(self._rooms[thread][0].moves) < n_rows:
            self._rooms[thread] = self._new_room(n_rows), self._new_growth(n_rows)
        room, growth = self._rooms[thread]
        growth.counts[:] = 0
        n_begun = grow_tasks(tasks, most_rows, self._training, self._params, self._limits, room, growth)
        self.depth = max(self.depth, int(growth.counts[DEEPEST]))
        left = np.concatenate([growth.stack[: growth.counts[N_WAITING], : tasks.shape[1]], tasks[n_begun:]])
        return self._batch(growth), left

    def _batch(self, growth: Growth) -> Batch:
        """A copy, since the next round writes over it."""
        counts, (nodes, splits, keys, branches) = growth.counts.tolist(), growth.searched.routes
        size, n_splits, n_keys = counts[N_SEARCHED], counts[N_CHILDREN] // 2, counts[N_KEYS]
        ids, stop, gain, columns, scores, missing_weight = _heads(size, *growth.searched[:6])
        routes = *_heads(size, nodes), *_heads(n_splits, splits, growth.searched.notes), *_heads(n_keys, keys, branches)
        choice = Choice(Routes(*routes), stop, gain, columns, scores)
        n_rows, weight, sums, mean, stops = _heads(2 * n_splits, *growth.children)
        children = Totals(n_rows, weight, sums, mean, stops == int(Stop.PURE))
        return Batch(ids, choice, missing_weight, children, stops, np.zeros(len(stops)))

    def _new_room(self, n_rows: int) -> Room:
        """For nodes of up to so many rows."""
        training, params, width = self._training, self._params, self._frontier.totals.sums.shape[1]
        coded, n_classes, n_sorted_rows = (
            training.coded,
            self._frontier.target.n_classes,
            n_rows * bool(len(training.entries)),
        )
        histograms = Histograms.of(coded, training.rows, params, n_classes, n_rows.bit_length())
        n_levels = int(coded.n_values[coded.slots[training.is_nominal]].max(initial=0))
        weights = np.empty(n_rows if len(training.rows.weights) else 0)
        return Room(
            histograms=histograms,
            ranks=RankRoom.of(2 * len(training.runs), n_classes, training.rows, params),
            scan=ScanRoom.of(params.criterion, n_sorted_rows, n_classes),
            subsets=SubsetRoom.of(n_levels, width),
            cell_rows=np.empty(n_levels, np.int64),
            cell_sums=np.empty((n_levels, width)),
            ordered=np.empty(n_levels, np.uint16),
            sides=np.empty(len(histograms.listed), np.int64),
            side_of_code=np.empty(n_levels, np.int32),
            slots=np.empty(len(training.runs), np.int64),
            found=np.empty((len(training.runs), 2), np.int64),
            moves=np.empty(n_rows, np.int32),
            spare=RowArrays(np.empty(n_rows, np.int32), np.empty(n_rows), weights),
            spare_entries=np.empty(n_sorted_rows + 1, np.int64),
        )

    def _new_growth(self, n_rows: int) -> Growth:
        width, n_layers = self._frontier.totals.sums.shape[1], n_rows.bit_length() + 1
        most_splits = len(self._frontier.ids) << min(self._limits.max_depth, 32)
        all_rows = len(self._frontier.rows)
        in_proportion = min(all_rows, max(all_rows // 64, 1_536))
        size = max(1, min(_MOST_NODES, max(_MOST_COUNTS // (2 * width), 256), in_proportion, most_splits))
        most_keys = 2 + max(self._training.n_levels.tolist())
        n_keys, size = (2 if most_keys == 2 else 8) * size + MOST_ROWS * most_keys, size + MOST_ROWS
        (nodes, stop), (gain, missing_weight) = np.empty((2, size), np.int64), np.empty((2, size))
        ranking = np.empty((size, 1 + N_RIVALS), np.int64), np.empty((size, 1 + N_RIVALS))
        pointers = np.empty((size, 4), np.int64), np.empty((size, 4), np.int64)
        routes = RouteArrays(*pointers, np.empty(n_keys), np.empty(n_keys, np.int64))
        searched = Searched(nodes, stop, gain, *ranking, missing_weight, routes, np.empty((size, 3)))
        (rows, stops), (weights, means) = np.empty((2, 2 * size + 1), np.int64), np.empty((2, 2 * size + 1))
        children = ChildArrays(rows, weights, np.empty((2 * size + 1, width)), means, stops)
        stack, varying = np.empty((n_layers, 7), np.int64), np.empty((n_layers, len(self._training.runs)), np.int64)
        return Growth(np.zeros(6, np.int64), stack, varying, searched, children, most_keys)


def _heads(size: int, *arrays: Any) -> list[Any]:
    return [array[:size].copy() for array in arrays]
