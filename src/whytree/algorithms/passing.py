"""Passing a node's training rows down one child's subtree, to learn what it would hold if it took the node's place.

This is all that error-based pruning needs of the rows. Shares for missing values are worked out afresh at each level.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from whytree.algorithms.draft import Draft
from whytree.data.raw import Floats, Integers, Positions
from whytree.engine.frontier import Choice, Run, Source
from whytree.engine.memory import TrainingSet
from whytree.engine.tally import runs
from whytree.kernels import kernel, subroutine
from whytree.tree.routing import COLUMN, CUTS, FIRST_KEY, FIRST_SPLIT, KIND, LAST_KEY, MISSING, N_BRANCHES


class Passer(Protocol):
    at_once: int  # how many trials are worth gathering for one call

    def send(self, trials: Mapping[int, Integers]) -> None:
        """Fill the draft's `trial` for each `{node: draft.subtree(child)}`. No node is below another."""


def passer_for(data: Source, run: Run, draft: Draft, min_share: float) -> Passer:
    if isinstance(data, TrainingSet):
        return HeldRows(data, draft, min_share)
    return FollowedRows(data, run, draft, min_share)


class FollowedRows:
    """For rows that are held elsewhere: one walk from the root serves any number of trials, and sees only totals."""

    at_once = sys.maxsize

    def __init__(self, data: Source, run: Run, draft: Draft, min_share: float) -> None:
        self.data, self.run, self.draft, self.min_share = data, run, draft, min_share

    def send(self, trials: Mapping[int, Integers]) -> None:
        draft, trial = self.draft, self.draft.trial
        stand_in, wanted = np.arange(len(draft.origin)), np.zeros(len(draft.origin), bool)
        for node, subtree in trials.items():
            stand_in[node], wanted[subtree] = subtree[0], draft.n_children[subtree] > 0
            for tried, figures in zip(trial.arrays, draft.load.arrays, strict=True):
                tried[subtree], tried[subtree[0]] = 0, figures[node]
            while node >= 0 and not wanted[node]:
                wanted[node], node = True, draft.parent[node]

        frontier, nodes = self.data.root(self.run), stand_in[:1]
        while True:
            blank = np.zeros(len(nodes), np.int64), np.zeros(len(nodes)), np.empty((0, 0), np.int64), np.empty((0, 0))
            division = frontier.divide(Choice(draft.routes.take(nodes), *blank, self.min_share))
            children, _ = runs(draft.first_child[nodes], draft.first_child[nodes] + draft.n_children[nodes])
            totals, trial.missing_weight[nodes] = division.totals, division.missing_weight
            trial.n_rows[children], trial.weight[children] = totals.n_rows, totals.weight
            trial.counts[children], trial.share[children] = totals.sums, division.shares
            is_open = wanted[children] & (totals.n_rows > 0)
            if not is_open.any():
                return
            nodes = stand_in[children[is_open]]
            frontier = division.keep(is_open, nodes)


@dataclass(slots=True)
class _Stage:
    """A node's rows. Once sorted by its question, those of branch b begin at `bounds[b]`, and any shared come last."""

    node: int
    rows: Positions
    weights: Floats
    origin: int = -1  # whose question they are sorted by
    bounds: Integers | None = None


class HeldRows:
    """For rows in memory. It keeps those on the path to the last node, so nodes are best taken depth first."""

    at_once = 1

    def __init__(self, data: TrainingSet, draft: Draft, min_share: float) -> None:
        self.draft, self.min_share, self.cells = draft, min_share, data.table.cells
        self.labels = data.targets.astype(np.int32)
        rows = np.flatnonzero(data.weights > 0).astype(np.int32)
        self._path = [_Stage(0, rows, data.weights[rows])]
        self._depths = {0: 0}  # of the nodes on the path
        self._room = np.empty((2, len(rows)), np.int32), np.empty(len(rows))

    def rows_at(self, node: int) -> tuple[Positions, Floats]:
        """The table rows at a node, and their weights there. They stay as they are only until the next call."""
        stage = self._reach(node)
        return stage.rows, stage.weights

    def send(self, trials: Mapping[int, Integers]) -> None:
        draft = self.draft
        for node, subtree in trials.items():
            stage = self._reach(node)
            # Where no row was shared, the child's own rows would go as they did, so only the others are sent.
            adding = not (draft.load.missing_weight[node] or draft.load.missing_weight[subtree].any())
            own = (0, 0)
            if adding:
                bounds, branch = self._bounds(stage), subtree[0] - draft.first_child[node]
                own = bounds[branch], bounds[branch + 1]
            _pass_down(
                *self.cells, *draft.routes.arrays, draft.first_child, subtree, stage.rows, stage.weights, *own,
                self.labels, self.min_share, *self._room, adding, *draft.load.arrays[:3], *draft.trial.arrays,
            )  # fmt: skip

    def _reach(self, node: int) -> _Stage:
        draft, descent = self.draft, []
        while node not in self._depths:
            descent.append(node)
            node = draft.parent.item(node)
        while len(self._path) > self._depths[node] + 1:
            del self._depths[self._path.pop().node]
        for child in reversed(descent):
            stage = self._path[-1]
            bounds, branch = self._bounds(stage), child - draft.first_child[stage.node]
            own, shared = slice(bounds[branch], bounds[branch + 1]), slice(bounds[-2], None)
            rows, weights = stage.rows[own], stage.weights[own]
            if bounds[-2] < bounds[-1] and (share := draft.load.share[child]):
                rows = np.concatenate([rows, stage.rows[shared]])
                weights = np.concatenate([weights, stage.weights[shared] * share])
            self._depths[child] = len(self._path)
            self._path.append(_Stage(child, rows, weights))
        return self._path[-1]

    def _bounds(self, stage: _Stage) -> Integers:
        draft = self.draft
        if stage.bounds is None or stage.origin != draft.origin[stage.node]:
            stage.origin, stage.bounds = draft.origin[stage.node], np.empty(draft.n_children[stage.node] + 2, np.int64)
            question = *self.cells, *draft.routes.arrays, stage.node
            _sort_by_branch(*question, stage.rows, stage.weights, *self._room, stage.bounds)
        return stage.bounds


@subroutine
def _find_level(value: float, keys: Floats, branches: Integers, first: int, last: int) -> int:
    """A level's branch, or -1."""
    if not value >= 0:
        return -1
    low = first + np.int64(value)
    if low >= last or keys[np.uint64(low)] != value:  # not every level is listed
        low, high = first, last - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if keys[np.uint64(middle)] < value else (low, middle)
    return branches[np.uint64(low)] if keys[np.uint64(low)] == value else -1


@kernel
def _sort_by_branch(
    cells: Floats, row_step: int, column_step: int, nodes: Integers, splits: Integers, keys: Floats,
    branches: Integers, node: int, rows: Positions, weights: Floats, room: Positions, weight_room: Floats,
    bounds: Integers,
) -> float:  # fmt: skip
    """In place, for a question of one cut or of levels: see `_Stage`. Returns the weight that it could not place."""
    split, n_branches = nodes[node, FIRST_SPLIT], nodes[node, N_BRANCHES]
    first, last, offset = splits[split, FIRST_KEY], splits[split, LAST_KEY], splits[split, COLUMN] * column_step
    by_cut, cut = splits[split, KIND] == CUTS, keys[first]
    fallback, missing_weight = n_branches if nodes[node, MISSING] < 0 else nodes[node, MISSING], 0.0
    for branch in range(n_branches + 2):
        bounds[branch] = 0
    for index in range(np.uint64(len(rows))):
        value = cells[np.uint64(rows[index] * row_step + offset)]
        branch = np.int64(value > cut) if by_cut else _find_level(value, keys, branches, first, last)
        if branch < 0 or np.isnan(value):
            branch, missing_weight = fallback, missing_weight + weights[index]
        room[0, index], room[1, index], weight_room[index] = branch, rows[index], weights[index]
        bounds[np.uint64(branch + 1)] += 1
    start = 0
    for branch in range(1, n_branches + 2):  # each is now the start of the branch before it, and advances to its end
        start, bounds[branch] = start + bounds[branch], start
    for index in range(np.uint64(len(rows))):
        following = np.uint64(room[0, index] + 1)
        place = np.uint64(bounds[following])
        bounds[following] += 1
        rows[place], weights[place] = room[1, index], weight_room[index]
    return missing_weight


@kernel
def _join(
    rows: Positions, weights: Floats, begin: int, end: int, tail: int, share: float
) -> tuple[Positions, Floats]:  # fmt: skip
    """A copy of the rows from `begin` to `end`, and of those from `tail` on with a share of their weight."""
    size = end - begin + len(rows) - tail
    new_rows, new_weights = np.empty(size, np.int32), np.empty(size)
    for index in range(size):
        old, part = (begin + index, 1.0) if begin + index < end else (begin + index - end + tail, share)
        new_rows[index], new_weights[index] = rows[np.uint64(old)], weights[np.uint64(old)] * part
    return new_rows, new_weights


@kernel
def _pass_down(
    cells: Floats, row_step: int, column_step: int, nodes: Integers, splits: Integers, keys: Floats,
    branches: Integers, first_child: Integers, subtree: Integers, all_rows: Positions, all_weights: Floats,
    skip_from: int, skip_to: int, labels: Positions, min_share: float, room: Positions, weight_room: Floats,
    adding: bool, old_n_rows: Integers, old_weight: Floats, old_counts: Floats, n_rows: Integers, weight: Floats,
    counts: Floats, share: Floats, missing_weight: Floats,
) -> None:  # fmt: skip
    """Count the rows, less those skipped, at each node of the subtree: from zero or, if `adding`, on top of the old."""
    pending = [_join(all_rows, all_weights, np.int64(0), skip_from, skip_to, 1.0)]
    for node in subtree:  # reading order is the order in which a stack gives them back
        rows, weights = pending.pop()
        first, n_branches = first_child[node], nodes[node, N_BRANCHES]
        n_rows[node], missing_weight[node] = adding * old_n_rows[node] + len(rows), 0.0
        for label in range(counts.shape[1]):
            counts[node, label] = old_counts[node, label] if adding and not n_branches else 0.0
        if not n_branches:
            for index in range(np.uint64(len(rows))):
                counts[node, np.uint64(labels[np.uint64(rows[index])])] += weights[index]
            continue
        bounds, placed = np.empty(n_branches + 2, np.int64), 0.0
        missing_weight[node] = _sort_by_branch(
            cells, row_step, column_step, nodes, splits, keys, branches, node, rows, weights, room, weight_room, bounds
        )
        for branch in range(n_branches):
            size = adding * old_weight[first + branch]
            for index in range(np.uint64(bounds[branch]), np.uint64(bounds[branch + 1])):
                size += weights[index]
            share[first + branch], placed = size, placed + size
        for branch in range(n_branches - 1, -1, -1):
            part = share[first + branch] / placed if placed > 0 else 1 / n_branches
            part = share[first + branch] = part if part > min_share and nodes[node, MISSING] < 0 else 0.0
            begin, end = bounds[branch], bounds[branch + 1]
            if part > 0 and bounds[n_branches] < len(rows):
                pending.append(_join(rows, weights, begin, end, bounds[n_branches], part))
            else:
                pending.append((rows[begin:end], weights[begin:end]))
    for place in range(len(subtree) - 1, -1, -1):
        node, total = subtree[place], 0.0
        for label in range(counts.shape[1]):
            for child in range(first_child[node], first_child[node] + nodes[node, N_BRANCHES]):
                counts[node, label] += counts[child, label]
            total += counts[node, label]
        weight[node] = total
