"""Kernels that send rows down a tree, in growing and in prediction alike. See `Routes` for the arrays.

They check no bounds: a tree from a file is validated before it gets here. Indexes in the hot loops are unsigned,
which spares Numba's test for a negative index.
"""

from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Floats, Integers, Positions
from whytree._base.kernels import inlined, kernel, subroutine
from whytree.data.table import Cells
from whytree.tree.nodes import SHARE

FIRST_SPLIT, LAST_SPLIT, N_BRANCHES, MISSING = range(4)
KIND, COLUMN, FIRST_KEY, LAST_KEY = range(4)
CUTS, STRICT_CUTS, LEVELS, LINEAR = range(4)
UNPLACED = -3  # apart from SHARE and STAY


class RouteArrays(NamedTuple):
    nodes: Integers
    splits: Integers
    keys: Floats
    branches: Integers


@subroutine
def _linear_branch(cells: Floats, at: int, column_step: int, keys: Floats, first: int, last: int, n: int) -> int:
    best, best_score = 0, -np.inf
    for branch in range(n):
        score = keys[first + branch]
        term = first + n
        while term < last:
            value = cells[at + int(keys[term]) * column_step]
            n_scores = int(keys[term + 2])
            if np.isnan(value) or (n_scores > 0 and value < 0):
                value = keys[term + 1]
            elif n_scores > 0:
                value = keys[term + 3 + int(value)]
            score += keys[term + 3 + n_scores + branch] * value
            term += 3 + n_scores + n
        if score > best_score:
            best, best_score = branch, score
    return best


@inlined
def look_up(value: float, kind: int, first: int, last: int, keys: Floats, branches: Integers) -> int:
    """The branch of a value under a split on cuts or levels, or UNPLACED."""
    if np.isnan(value) or first == last:
        return UNPLACED
    low, size = first, last - first
    while size > 1:
        half = size >> 1
        key = keys[np.uint64(low + half - 1)]
        low += half * ((key < value) | ((key == value) & (kind == STRICT_CUTS)))
        size -= half
    if kind == LEVELS and keys[np.uint64(low)] != value:
        return UNPLACED
    return branches[np.uint64(low)]


@inlined
def choose_branch(
    cells: Floats, at: int, column_step: int, nodes: Integers, splits: Integers, keys: Floats, branches: Integers,
    node: int,
) -> tuple[int, int]:  # fmt: skip
    for split in range(nodes[node, FIRST_SPLIT], nodes[node, LAST_SPLIT]):
        kind, first, last = splits[split, KIND], splits[split, FIRST_KEY], splits[split, LAST_KEY]
        if kind == LINEAR:
            return _linear_branch(cells, at, column_step, keys, first, last, nodes[node, N_BRANCHES]), 0
        branch = look_up(cells[at + splits[split, COLUMN] * column_step], kind, first, last, keys, branches)
        if branch != UNPLACED:
            return branch, split - nodes[node, FIRST_SPLIT]
    return nodes[node, MISSING], UNPLACED


@kernel
def branch_of_row(
    cells: Floats, at: int, column_step: int, nodes: Integers, splits: Integers, keys: Floats, branches: Integers,
    node: int,
) -> tuple[int, int]:  # fmt: skip
    """The branch (or SHARE or STAY) for the row whose first cell is `at`, and which split decided.

    That is 0 for the main split, 1 for the first surrogate and so on, or UNPLACED if none did.
    """
    return choose_branch(cells, at, column_step, nodes, splits, keys, branches, node)


@subroutine
def place_rows(
    table: Cells, routes: RouteArrays, node: int, rows: Positions, weights: Floats, taken: Positions
) -> float:
    """Fill in each row's branch (or SHARE or STAY) at a node. Gives the weight that the main split missed."""
    (cells, row_step, column_step), (nodes, splits, keys, branches) = table, routes
    split, missing_weight = nodes[node, FIRST_SPLIT], 0.0
    kind, first, last = splits[split, KIND], splits[split, FIRST_KEY], splits[split, LAST_KEY]
    offset = splits[split, COLUMN] * column_step
    for index in range(np.uint64(len(rows))):
        at, branch = rows[index] * row_step, UNPLACED
        if kind != LINEAR:  # most rows need no more than this
            branch = look_up(cells[np.uint64(at + offset)], kind, first, last, keys, branches)
        if branch == UNPLACED:
            branch, by = choose_branch(cells, at, column_step, nodes, splits, keys, branches, node)
            missing_weight += weights[index] if by != 0 else 0.0
        taken[index] = branch
    return missing_weight


@kernel
def place_the_rest(
    table: Cells, routes: RouteArrays, starts: Integers, rows: Positions, weights: Floats, taken: Positions,
    missing_weight: Floats,
) -> None:  # fmt: skip
    """For rows grouped by node, give a branch to each that is UNPLACED, and weigh those that the main split missed."""
    (cells, row_step, column_step), (nodes, splits, keys, branches) = table, routes
    for node in range(len(nodes)):
        for position in range(starts[node], starts[node + 1]):
            if taken[position] == UNPLACED:
                at = rows[position] * row_step
                taken[position], by = choose_branch(cells, at, column_step, nodes, splits, keys, branches, node)
                if by != 0:
                    missing_weight[node] += weights[position]


@kernel
def step_down(
    table: Cells, routes: RouteArrays, first_child: Integers, begin: int, end: int, reached: Integers
) -> None:
    """Move each row on from where it has `reached`, until it is at a leaf, stays, or is to be shared out."""
    (cells, row_step, column_step), (nodes, splits, keys, branches) = table, routes
    for row in range(begin, end):
        node = reached[row]
        while nodes[node, N_BRANCHES]:
            branch, _ = choose_branch(cells, row * row_step, column_step, nodes, splits, keys, branches, node)
            if branch < 0:
                break
            node = first_child[node] + branch
        reached[row] = node


@kernel
def share_out(
    table: Cells, routes: RouteArrays, first_child: Integers, share: Floats, reached: Integers, starts: Integers,
    ends: Integers, parts: Floats,
) -> None:  # fmt: skip
    """List where each row ends, from left to right, and what part of it ends there.

    Fills `starts`, and as much of `ends` and `parts` as fits; `starts[-1]` tells how much room they need.
    """
    (cells, row_step, column_step), (nodes, splits, keys, branches) = table, routes
    pending, pending_part = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    n_ends = 0
    for row in range(len(reached)):
        pending[0], pending_part[0], n_pending = reached[row], 1.0, 1
        while n_pending:
            n_pending -= 1
            node, part = pending[n_pending], pending_part[n_pending]
            branch, _ = choose_branch(cells, row * row_step, column_step, nodes, splits, keys, branches, node)
            if branch >= 0:
                pending[n_pending] = first_child[node] + branch
                n_pending += 1
            elif branch == SHARE:
                for child in range(first_child[node] + nodes[node, N_BRANCHES] - 1, first_child[node] - 1, -1):
                    if share[child] > 0:
                        pending[n_pending], pending_part[n_pending] = child, part * share[child]
                        n_pending += 1
            else:
                if n_ends < len(ends):
                    ends[n_ends], parts[n_ends] = node, part
                n_ends += 1
        starts[row + 1] = n_ends
