"""The kernels of error-based pruning, and the whole of it for rows that are in memory.

To judge a raising, a node's rows are sent down its largest child's subtree, with the shares for missing values worked
out afresh at each depth. A *load* is what the rows come to at each node: a table with the columns named below.
A *complete* row, which has no gaps, is never shared. So those that are in the subtree already would stay where they
are, and only the others are sent.
"""

from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree._base.kernels import allocating, kernel, subroutine
from whytree.algorithms.c45.settings import EPSILON, PRUNING_MARGIN
from whytree.algorithms.common.branch_order import SortingRoom, sort_by_branch
from whytree.algorithms.common.error_bounds import added_within_kernels
from whytree.data.table import Cells
from whytree.tree.nodes import STAY
from whytree.tree.routing import MISSING, N_BRANCHES, RouteArrays

N_ROWS, WEIGHT, SHARE, MISSING_WEIGHT, COUNTS = range(5)  # the class counts fill the rest of a row
_FLOOR = SHARE  # in a load of complete rows, the estimated errors of the leaves below on those rows alone
LEAF, RAISE, KEEP = range(3)

Bound = tuple[float, float]  # the confidence level and its deviate


class Shape(NamedTuple):
    """A draft's nodes."""

    nodes: Integers  # as in `Routes`
    first_child: Integers
    origin: Integers  # the node that the question came from


class Sorter(NamedTuple):
    """What sends rows down a draft's questions."""

    table: Cells
    routes: RouteArrays
    labels: Positions  # of the table's rows
    has_gap: Flags
    room: SortingRoom


@kernel
def verdict(alone: float, as_tree: float, raised: float) -> int:
    """Whether to keep a split, make it a leaf or raise its branch, from the estimated errors of each.

    The simpler tree wins unless it is estimated to make clearly more errors.
    """
    if alone - (min(as_tree, raised) + PRUNING_MARGIN) < EPSILON:
        return LEAF
    return RAISE if raised - (as_tree + PRUNING_MARGIN) < EPSILON else KEEP


@kernel
def largest_child(shape: Shape, load: Floats, node: int) -> int:
    """The child with the most weight; the last of them, on a tie."""
    largest, most = shape.first_child[node], 0.0
    for child in range(largest, largest + shape.nodes[node, N_BRANCHES]):
        if most - load[child, WEIGHT] < EPSILON:
            largest, most = child, load[child, WEIGHT]
    return largest


@kernel
def list_subtree(shape: Shape, top: int, room: Integers) -> Integers:
    """The node and all below it, in reading order. The list lasts until `room` is used again."""
    (nodes, first_child, _), listed, pending = shape, room[0], room[1]
    pending[0], n_pending, n_listed = top, 1, 0
    while n_pending:
        n_pending -= 1
        node = listed[n_listed] = pending[n_pending]
        n_listed += 1
        for child in range(first_child[node] + nodes[node, N_BRANCHES] - 1, first_child[node] - 1, -1):
            pending[n_pending] = child
            n_pending += 1
    return listed[:n_listed]


@kernel
def as_leaf(load: Floats, node: int, bound: Bound) -> float:
    weight = most = 0.0
    for column in range(COUNTS, load.shape[1]):
        weight, most = weight + load[node, column], max(most, load[node, column])
    return weight - most + added_within_kernels(weight, weight - most, bound[0], bound[1], np.bool_(False))


@kernel
def estimate_leaves(shape: Shape, load: Floats, subtree: Integers, bound: Bound) -> float:
    total = 0.0
    for node in subtree:
        total += 0.0 if shape.nodes[node, N_BRANCHES] else as_leaf(load, node, bound)
    return total


@kernel
def carry_out(outcome: int, shape: Shape, load: Floats, trial: Floats, node: int, subtree: Integers) -> None:
    """Make the node a leaf, or put a child's subtree in its place with the load that `trial` holds for it."""
    nodes, first_child, origin = shape
    if outcome == LEAF:
        nodes[node, N_BRANCHES], nodes[node, MISSING] = 0, STAY
    if outcome == RAISE:
        child = subtree[0]
        for below in subtree[1:]:
            for column in range(load.shape[1]):
                load[below, column] = trial[below, column]
        for column in range(nodes.shape[1]):
            nodes[node, column] = nodes[child, column]
        first_child[node], origin[node] = first_child[child], origin[child]
        load[node, MISSING_WEIGHT] = trial[child, MISSING_WEIGHT]


@subroutine
def _sort_by_branch(sorter: Sorter, node: int, rows: Positions, weights: Floats, bounds: Integers) -> float:
    return sort_by_branch(sorter.table, sorter.routes, node, rows, weights, sorter.room, bounds)


@allocating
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


@allocating
def _all_but_complete(
    sorter: Sorter, rows: Positions, weights: Floats, begin: int, end: int
) -> tuple[Positions, Floats]:  # fmt: skip
    """A copy of the rows, without those from `begin` to `end` that have no gaps."""
    new_rows, new_weights, size = np.empty(len(rows) + 1, np.int32), np.empty(len(rows) + 1), np.uint64(0)
    for index in range(len(rows)):
        new_rows[size], new_weights[size] = rows[index], weights[index]
        size += np.uint64(sorter.has_gap[np.uint64(rows[index])] | (index < begin) | (index >= end))
    return new_rows[:size], new_weights[:size]


@allocating
def _rows_of_branch(
    rows: Positions, weights: Floats, bounds: Integers, branch: int, share: float
) -> tuple[Positions, Floats]:  # fmt: skip
    begin, end, shared = bounds[branch], bounds[branch + 1], bounds[len(bounds) - 2]
    if share > 0 and shared < len(rows):
        return _join(rows, weights, begin, end, shared, share)
    return rows[begin:end], weights[begin:end]


@subroutine
def _find_shares(shape: Shape, node: int, weights: Floats, bounds: Integers, trial: Floats) -> None:
    """Each child's SHARE of the rows that lack the column. It begins as the weight that the child has already."""
    first, n_branches, placed = shape.first_child[node], shape.nodes[node, N_BRANCHES], 0.0
    for branch in range(n_branches):
        size = trial[first + branch, SHARE]
        for index in range(np.uint64(bounds[branch]), np.uint64(bounds[branch + 1])):
            size += weights[index]
        trial[first + branch, SHARE], placed = size, placed + size
    for child in range(first, first + n_branches):
        part = trial[child, SHARE] / placed if placed > 0 else 1 / n_branches
        trial[child, SHARE] = part if part > EPSILON and shape.nodes[node, MISSING] < 0 else 0.0


@allocating
def _estimate_raised(
    sorter: Sorter, shape: Shape, top: int, rows: Positions, weights: Floats, complete: Floats, estimates: Floats,
    bound: Bound, enough: float, room: Integers, trial: Floats,
) -> float:  # fmt: skip
    """The estimated errors of a subtree that holds its `complete` rows and these. It visits only where these go.

    More rows never lower an estimate. So it can stop, with a lower bound, once that is more than `enough`.
    """
    (nodes, first_child, _), pending, total = shape, [(top, rows, weights)], complete[top, _FLOOR]
    while len(pending) and total <= enough:
        node, rows, weights = pending.pop()
        total -= complete[node, _FLOOR]
        first, n_branches = first_child[node], nodes[node, N_BRANCHES]
        if not n_branches:
            for column in range(COUNTS, trial.shape[1]):
                trial[node, column] = complete[node, column]
            for index in range(np.uint64(len(rows))):
                trial[node, np.uint64(COUNTS + sorter.labels[np.uint64(rows[index])])] += weights[index]
            total += as_leaf(trial, node, bound)
            continue
        bounds = room[: n_branches + 2]
        shares = _sort_by_branch(sorter, node, rows, weights, bounds) > 0
        for child in range(first, first + n_branches):
            trial[child, SHARE] = shares * complete[child, WEIGHT]
        if shares:
            _find_shares(shape, node, weights, bounds, trial)
        for branch in range(n_branches):
            child = first + branch
            if bounds[branch] < bounds[branch + 1] or trial[child, SHARE] > 0:
                its_rows, its_weights = _rows_of_branch(rows, weights, bounds, branch, trial[child, SHARE])
                pending.append((child, its_rows, its_weights))
                total += complete[child, _FLOOR]
            else:
                total += estimates[child]
    return total


@allocating
def _pass_down(
    sorter: Sorter, shape: Shape, subtree: Integers, rows: Positions, weights: Floats, trial: Floats
) -> None:
    """Fill `trial` for the subtree with what these rows come to."""
    (nodes, first_child, _), labels, pending = shape, sorter.labels, [(rows, weights)]
    for node in subtree:  # reading order is the order in which a stack gives them back
        rows, weights = pending.pop()
        first, n_branches = first_child[node], nodes[node, N_BRANCHES]
        trial[node, N_ROWS], trial[node, MISSING_WEIGHT] = len(rows), 0.0
        for column in range(COUNTS, trial.shape[1]):
            trial[node, column] = 0.0
        if not n_branches:
            for index in range(np.uint64(len(rows))):
                trial[node, np.uint64(COUNTS + labels[np.uint64(rows[index])])] += weights[index]
            continue
        bounds = np.empty(n_branches + 2, np.int64)
        trial[node, MISSING_WEIGHT] = _sort_by_branch(sorter, node, rows, weights, bounds)
        for child in range(first, first + n_branches):
            trial[child, SHARE] = 0.0
        _find_shares(shape, node, weights, bounds, trial)
        for branch in range(n_branches - 1, -1, -1):
            pending.append(_rows_of_branch(rows, weights, bounds, branch, trial[first + branch, SHARE]))
    for place in range(len(subtree) - 1, -1, -1):
        node, total = subtree[place], 0.0
        for column in range(COUNTS, trial.shape[1]):
            for child in range(first_child[node], first_child[node] + nodes[node, N_BRANCHES]):
                trial[node, column] += trial[child, column]
            total += trial[node, column]
        trial[node, WEIGHT] = total


@subroutine
def _count_complete(
    sorter: Sorter, leaf: int, rows: Positions, weights: Floats, bound: Bound, complete: Floats
) -> None:
    for column in range(complete.shape[1]):
        complete[leaf, column] = 0.0
    for index in range(np.uint64(len(rows))):
        row = np.uint64(rows[index])
        weight = 0.0 if sorter.has_gap[row] else weights[index]
        complete[leaf, WEIGHT] += weight
        complete[leaf, np.uint64(COUNTS + sorter.labels[row])] += weight
    complete[leaf, _FLOOR] = as_leaf(complete, leaf, bound)


@allocating
def _leaf_counts(shape: Shape, load: Floats, subtree: Integers) -> Floats:
    counts, n_leaves = np.empty((len(subtree), load.shape[1] - COUNTS)), 0
    for node in subtree:
        for label in range(counts.shape[1]):
            counts[n_leaves, label] = load[node, COUNTS + label]
        n_leaves += shape.nodes[node, N_BRANCHES] == 0
    return counts[:n_leaves]


@kernel
def prune_rows(
    sorter: Sorter, shape: Shape, load: Floats, trial: Floats, bound: Bound, rows: Positions, weights: Floats,
    watched: Flags, listing: Integers,
) -> list[tuple[int, int, Floats, Floats]]:  # fmt: skip
    """Judge each split once its children have been, depth first, with the rows of the nodes on the way to it.
    With no rows, no branch is raised.

    For each judgement of a split whose origin is `watched`, this gives that origin, the outcome, and the class counts
    of the leaves: as they were, and with the largest branch raised if that was tried.
    """
    (nodes, first_child, origin), no_bounds, raising = shape, np.empty(0, np.int64), len(rows) > 0
    progress, estimates = np.empty(len(load), np.int64), np.empty(len(load))  # how many branches are done; their errors
    complete, room = np.empty(load.shape), np.empty(len(load) + 2, np.int64)
    path, history = [(np.int64(0), rows, weights, no_bounds)], []
    while len(path):
        node, rows, weights, bounds = path[-1]
        first, n_branches = first_child[node], nodes[node, N_BRANCHES]
        if not len(bounds):
            bounds, progress[node] = np.empty(n_branches + 2, np.int64), 0
            _sort_by_branch(sorter, node, rows, weights, bounds)
            path[-1] = node, rows, weights, bounds
        while progress[node] < n_branches and not nodes[first + progress[node], N_BRANCHES]:
            leaf, begin, end = first + progress[node], bounds[progress[node]], bounds[progress[node] + 1]
            estimates[leaf] = as_leaf(load, leaf, bound)
            _count_complete(sorter, leaf, rows[begin:end], weights[begin:end], bound, complete)
            progress[node] += 1
        if progress[node] < n_branches:
            child = first + progress[node]
            rows, weights = _rows_of_branch(rows, weights, bounds, progress[node], load[child, SHARE])
            progress[node] += 1
            path.append((child, rows, weights, no_bounds))
            continue

        child, alone, as_tree, raised = largest_child(shape, load, node), as_leaf(load, node, bound), 0.0, np.inf
        for each in range(first, first + n_branches):
            as_tree += estimates[each]
            for column in range(load.shape[1]):
                complete[node, column] = complete[each, column] + (complete[node, column] if each > first else 0.0)
        if raising and nodes[child, N_BRANCHES]:  # to raise a leaf is to make the node one, which is tried anyway
            begin, end = bounds[child - first], bounds[child - first + 1]
            sent, sent_weights = _all_but_complete(sorter, rows, weights, begin, end)
            enough = as_tree + 2 * PRUNING_MARGIN
            raised = _estimate_raised(
                sorter, shape, child, sent, sent_weights, complete, estimates, bound, enough, room, trial
            )
        outcome, subtree = verdict(alone, as_tree, raised), no_bounds
        if raised < np.inf and (outcome == RAISE or watched[origin[node]]):
            subtree, n_rows = list_subtree(shape, child, listing), len(rows)
            sent, sent_weights = _join(rows, weights, np.int64(0), n_rows, n_rows, 1.0)
            _pass_down(sorter, shape, subtree, sent, sent_weights, trial)
        if watched[origin[node]]:
            tried = _leaf_counts(shape, trial, subtree)
            history.append(
                (origin[node], outcome, _leaf_counts(shape, load, list_subtree(shape, node, listing)), tried)
            )
            subtree = list_subtree(shape, child, listing)
        carry_out(outcome, shape, load, trial, node, subtree)
        if outcome == LEAF:
            complete[node, _FLOOR] = as_leaf(complete, node, bound)
        estimates[node] = alone if outcome == LEAF else as_tree
        path.pop()
        if outcome == RAISE:  # its leaves have other rows now
            path.append((node, rows, weights, no_bounds))
    return history
