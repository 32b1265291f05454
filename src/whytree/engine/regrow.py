"""Growing on from some leaves of a tree, with any learner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Integers
from whytree.engine.count_table import runs
from whytree.engine.frontier import Choice
from whytree.engine.grow import Learner, grow_together
from whytree.engine.memory import MemoryFrontier
from whytree.tree.tree import Tree


def frontiers_at(tree: Tree, root: MemoryFrontier, nodes: Sequence[int] | Integers) -> dict[int, MemoryFrontier]:
    """For each of these nodes that any row reaches, a root with its rows, their weights and its depth.

    The whole table's `root` is used up. Its columns were sorted once, and these roots inherit the order.
    """
    asked = np.zeros(len(tree), bool)
    asked[nodes] = True
    wanted = asked.copy()
    for layer in reversed(tree.layers[1:]):
        wanted[tree.parent[layer][wanted[layer]]] = True
    found: dict[int, MemoryFrontier] = {}
    frontier = root
    while True:
        ids = frontier.ids
        found |= {int(ids[at]): _one_node(frontier, at) for at in np.flatnonzero(asked[ids]).tolist()}
        child_ids, _ = runs(tree.first_child[ids], tree.first_child[ids] + tree.n_children[ids])
        if not wanted[child_ids].any():
            return found
        children = frontier.divide(Choice.of_routes(tree.routes.take(ids), shares=tree.share[child_ids]))
        is_open = wanted[child_ids] & (children.totals.n_rows > 0)
        if not is_open.any():
            return found
        frontier = children.keep(is_open, child_ids[is_open])


class Regrown(NamedTuple):
    leaf: int
    root: MemoryFrontier  # its rows, whose sorted columns have been used up
    tree: Tree


def grow_from_leaves(
    tree: Tree, leaves: Integers, root: MemoryFrontier, learner: Learner, max_depth: int | None
) -> list[Regrown]:
    """What grows from each leaf that has rows, for `edit.graft`. `max_depth` is that of the whole tree.

    The learner takes its limits from the whole table's `root`, which is used up.
    """
    roots = frontiers_at(tree, root, leaves)
    trees = grow_together(list(roots.values()), learner, max_depth) if roots else []
    return list(map(Regrown, roots, roots.values(), trees))


def _one_node(frontier: MemoryFrontier, at: int) -> MemoryFrontier:
    its = frontier.positions(at)
    return replace(
        frontier,
        starts=np.array([0, its.stop - its.start]),
        rows=frontier.rows[its].copy(),
        targets=frontier.targets[its].copy(),
        weights=frontier.weights[its].copy(),
        columns=frontier.columns.with_entries(frontier.columns.entries[:, its] - its.start),
        totals=frontier.totals.take([at]),
        ids=np.zeros(1, np.int64),
    )
