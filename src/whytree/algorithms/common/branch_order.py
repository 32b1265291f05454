"""Sorting a node's rows by branch, which is most of the work when C4.5 or C5.0 tries raising a subtree."""

from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Floats, Integers, Positions
from whytree._base.kernels import inlined
from whytree._base.kernels.intrinsics import pick
from whytree.data.table import Cells
from whytree.tree.routing import (
    COLUMN,
    CUTS,
    FIRST_KEY,
    FIRST_SPLIT,
    KIND,
    LAST_KEY,
    LEVELS,
    MISSING,
    N_BRANCHES,
    RouteArrays,
    look_up,
)


class SortingRoom(NamedTuple):
    taken: Positions
    rows: Positions
    weights: Floats

    @classmethod
    def of(cls, n_rows: int) -> "SortingRoom":
        return cls(np.empty(n_rows, np.int32), np.empty(n_rows, np.int32), np.empty(n_rows))


@inlined
def sort_by_branch(
    table: Cells, routes: RouteArrays, node: int, rows: Positions, weights: Floats, room: SortingRoom, bounds: Integers
) -> float:
    """Stably, in place. Branch b's rows then begin at `bounds[b]`, and any to share come last.

    Returns the weight that the split could not place. Most rows tend to take one branch, and would wait for each other
    at its counter. So they are set apart first, at the front of the room, and the others at its back.
    """
    missing_weight = _take_branches(table, routes, node, rows, weights, room.taken)
    n_branches = routes.nodes[node, N_BRANCHES]
    for branch in range(n_branches + 2):
        bounds[branch] = 0
    if not len(rows):
        return 0.0
    taken, last, n_usual, n_others = room.taken, np.uint64(len(rows) - 1), np.uint64(0), np.uint64(0)
    usual = taken[len(rows) >> 1]
    for index in range(np.uint64(len(rows))):
        branch = taken[n_others] = taken[index]
        place = pick(branch == usual, n_usual, last - n_others)
        room.rows[place], room.weights[place] = rows[index], weights[index]
        n_usual, n_others = n_usual + np.uint64(branch == usual), n_others + np.uint64(branch != usual)
    for index in range(n_others):
        bounds[np.uint64(taken[index] + 1)] += 1
    start, bounds[usual + 1] = 0, n_usual
    for branch in range(1, n_branches + 2):  # each is now the start of the branch before it, and advances to its end
        start, bounds[branch] = start + bounds[branch], start
    for index in range(n_others):
        following = np.uint64(taken[index] + 1)
        place = np.uint64(bounds[following])
        bounds[following] += 1
        rows[place], weights[place] = room.rows[last - index], room.weights[last - index]
    first, bounds[usual + 1] = np.uint64(bounds[usual + 1]), bounds[usual + 1] + np.int64(n_usual)
    for index in range(n_usual):
        rows[first + index], weights[first + index] = room.rows[index], room.weights[index]
    return missing_weight


@inlined
def _take_branches(
    table: Cells, routes: RouteArrays, node: int, rows: Positions, weights: Floats, taken: Positions
) -> float:
    (cells, row_step, column_step), (nodes, splits, keys, branches) = table, routes
    split = nodes[node, FIRST_SPLIT]
    fallback = nodes[node, N_BRANCHES] if nodes[node, MISSING] < 0 else nodes[node, MISSING]
    first, last, offset = splits[split, FIRST_KEY], splits[split, LAST_KEY], splits[split, COLUMN] * column_step
    by_cut, cut, missing_weight = splits[split, KIND] == CUTS, keys[first], 0.0
    for index in range(np.uint64(len(rows) if by_cut else 0)):
        value = cells[np.uint64(rows[index] * row_step + offset)]
        taken[index] = value > cut
        if np.isnan(value):
            taken[index], missing_weight = fallback, missing_weight + weights[index]
    for index in range(np.uint64(0 if by_cut else len(rows))):
        branch = taken[index] = _find_level(
            cells[np.uint64(rows[index] * row_step + offset)], keys, branches, first, last
        )
        if branch < 0:
            taken[index], missing_weight = fallback, missing_weight + weights[index]
    return missing_weight


@inlined
def _find_level(value: float, keys: Floats, branches: Integers, first: int, last: int) -> int:
    """As `look_up`, but with no search if every level up to this one is listed."""
    if 0 <= value < last - first and keys[np.uint64(first + int(value))] == value:
        return branches[np.uint64(first + int(value))]
    return look_up(value, LEVELS, first, last, keys, branches)
