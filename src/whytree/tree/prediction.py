"""What one tree says of encoded rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree._base.threads import Threads
from whytree.data.table import Table
from whytree.tree import routing
from whytree.tree.hops import hop_down
from whytree.tree.nodes import SHARE
from whytree.tree.tree import Tree

ROWS_FOR_A_THREAD = 20_000


@dataclass(frozen=True)
class Ends:
    """Where rows end. Row i ends in `nodes[starts[i]:starts[i + 1]]`, in the `parts` beside them."""

    starts: Integers
    nodes: Integers
    parts: Floats

    def blend(self, values: Floats) -> Floats:
        """For each row, its ends' values weighted by their parts."""
        return np.add.reduceat(values[self.nodes] * self.parts[:, None], self.starts[:-1], axis=0)


def descend(tree: Tree, table: Table, n_threads: int = 1) -> Integers:
    """The node where each row stops moving whole: a leaf, or a node that keeps it or shares it out."""
    reached = np.empty(len(table), np.int64)

    def move(begin: int, end: int) -> None:
        hop_down(table.cells, tree.hops, len(tree.layers) - 1, begin, end, reached)
        if not tree.hops.complete and not tree.is_leaf.take(reached[begin:end]).all():
            routing.step_down(table.cells, tree.routes.arrays, tree.first_child, begin, end, reached)

    with Threads(max(1, min(n_threads, len(table) // ROWS_FOR_A_THREAD))) as threads:
        threads.over(len(table), move)
    return reached


def _shared_rows(tree: Tree, reached: Integers) -> Integers:
    return np.flatnonzero(tree.routes.missing[reached] == SHARE) if tree.shares_rows else reached[:0]


def find_ends(tree: Tree, table: Table, reached: Integers | None = None) -> Ends:
    reached = descend(tree, table) if reached is None else reached
    if not tree.shares_rows:
        return Ends(np.arange(len(table) + 1), reached, np.ones(len(table)))
    starts, room = np.zeros(len(table) + 1, np.int64), 4 * len(table)
    while True:
        nodes, parts = np.empty(room, np.int64), np.empty(room)
        arguments = (table.cells, tree.routes.arrays, tree.first_child, tree.share)
        routing.share_out(*arguments, reached, starts, nodes, parts)
        if starts[-1] <= room:
            return Ends(starts, nodes[: starts[-1]], parts[: starts[-1]])
        room = int(starts[-1])


def _blend(tree: Tree, table: Table, reached: Integers, rows: Integers, values: Floats) -> Floats:
    """In batches, since a row of gaps ends in every leaf."""
    size = max(1, 20_000_000 // values.size)
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    return np.concatenate([find_ends(tree, table.take(batch), reached[batch]).blend(values) for batch in batches])


def _values_at_ends(tree: Tree, table: Table, reached: Integers, values: Floats) -> Floats:
    found = values.take(reached, axis=0)
    shared = _shared_rows(tree, reached)
    if len(shared):
        found[shared] = _blend(tree, table, reached, shared, values)
    return found


def tree_answers(tree: Tree, table: Table, n_threads: int = 1) -> Floats:
    """Each row's class probabilities as they are reported, or its number in a column of its own."""
    reached = descend(tree, table, n_threads)
    answers = _values_at_ends(tree, table, reached, tree.answer)
    if tree.smoothed:
        support = _values_at_ends(tree, table, reached, tree.support[:, None])
        answers = (support * answers + tree.answer[0]) / (support + 1)
    return answers


def tree_labels(tree: Tree, table: Table, n_threads: int = 1) -> Integers:
    """Each row's class number."""
    reached = descend(tree, table, n_threads)
    labels = tree.label.take(reached)
    shared = _shared_rows(tree, reached)
    if len(shared):
        labels[shared] = tree.decision.for_sums().choose(_blend(tree, table, reached, shared, tree.answer))
    return labels


def tree_votes(tree: Tree, table: Table, n_threads: int = 1) -> tuple[Integers, Floats]:
    """Each row's class number and its reported probability, from one pass down the tree."""
    reached = descend(tree, table, n_threads)
    labels = tree.label.take(reached)
    strength = tree.answer[reached, labels]
    if len(shared := _shared_rows(tree, reached)):
        blend = _blend(tree, table, reached, shared, tree.answer)
        labels[shared] = tree.decision.for_sums().choose(blend)
        strength[shared] = blend[np.arange(len(shared)), labels[shared]]
    if tree.smoothed:
        support = _values_at_ends(tree, table, reached, tree.support[:, None])[:, 0]
        strength = (support * strength + tree.answer[0, labels]) / (support + 1)
    return labels, strength


def tree_leaves(tree: Tree, table: Table, n_threads: int = 1) -> Integers:
    """The node where each row ends. Of several, the one with its largest part, and the leftmost on a tie."""
    reached = descend(tree, table, n_threads)
    shared = _shared_rows(tree, reached)
    if len(shared):
        ends = find_ends(tree, table.take(shared), reached[shared])
        owner = np.repeat(np.arange(len(shared)), np.diff(ends.starts))
        reached[shared] = ends.nodes[np.lexsort((-ends.parts, owner))[ends.starts[:-1]]]
    return reached


def tree_paths(tree: Tree, table: Table) -> Any:
    """A sparse matrix of rows × nodes, with a 1 for each node that the row, or a part of it, passes."""
    from scipy.sparse import csr_matrix

    ends = find_ends(tree, table)
    rows, nodes = [np.repeat(np.arange(len(table)), np.diff(ends.starts))], [ends.nodes]
    while len(nodes[-1]):
        below_root = nodes[-1] > 0
        rows.append(rows[-1][below_root])
        nodes.append(tree.parent[nodes[-1][below_root]])
    where = np.concatenate(rows), np.concatenate(nodes)
    return csr_matrix((np.ones(len(where[0]), bool), where), shape=(len(table), len(tree))).astype(np.int64)


def rows_at_nodes(tree: Tree, table: Table, copies: Floats) -> Integers:
    """How many rows come to each node, where each of the table's stands for so many. A shared row counts in each."""
    return np.ceil(tree_paths(tree, table).T @ copies).astype(np.int64) * (tree.n_rows > 0)


def step(tree: Tree, table: Table, row: int, node: int) -> tuple[int, int]:
    """One row's branch (or SHARE or STAY) at a node, and the split that decided: see `routing.branch_of_row`."""
    cells, row_step, column_step = table.cells
    return routing.branch_of_row(cells, row * row_step, column_step, *tree.routes.arrays, node)
