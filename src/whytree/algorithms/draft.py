"""A classification tree that pruning can edit: a node becomes a leaf, or a child's subtree is lifted into its place."""

from dataclasses import dataclass, replace

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.engine import scoring
from whytree.engine.tally import runs
from whytree.kernels import kernel
from whytree.tree.nodes import STAY, Stop
from whytree.tree.routes import Routes
from whytree.tree.routing import N_BRANCHES
from whytree.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Load:
    """What the training rows come to at each node, as in `Tree`."""

    n_rows: Integers
    weight: Floats
    counts: Floats
    share: Floats
    missing_weight: Floats

    @classmethod
    def of(cls, tree: Tree) -> "Load":
        return cls(*(each.copy() for each in (tree.n_rows, tree.weight, tree.counts, tree.share, tree.missing_weight)))

    @property
    def arrays(self) -> tuple[Integers, Floats, Floats, Floats, Floats]:
        return self.n_rows, self.weight, self.counts, self.share, self.missing_weight


class Draft:
    """Nodes keep their numbers, and a node's children remain neighbours. Those that are cut off are never reached."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.routes: Routes = replace(tree.routes, nodes=tree.routes.nodes.copy())
        self.n_children = self.routes.n_branches
        self.first_child, self.parent, self.stop = tree.first_child.copy(), tree.parent.copy(), tree.stop.copy()
        self.origin = np.arange(len(tree))  # the node of `tree` whose question stands here
        self.load = Load.of(tree)
        self.trial = Load.of(tree)  # what a subtree would hold if it were lifted: see `passing`
        self._pending = np.empty((2, len(tree)), np.int64)

    def children(self, node: int) -> range:
        first = self.first_child.item(node)
        return range(first, first + self.n_children.item(node))

    def subtree(self, node: int) -> Integers:
        """The node and all below it, in reading order."""
        return _list_subtree(self.routes.nodes, self.first_child, node, self._pending).copy()

    def make_leaf(self, node: int, reason: Stop = Stop.PRUNED) -> None:
        self.routes.nodes[node], self.stop[node] = (0, 0, 0, STAY), reason

    def lift(self, node: int, subtree: Integers) -> None:
        """Put a child's subtree in the node's place, with the counts that `trial` holds for it."""
        child, below = subtree[0], subtree[1:]
        for figures, tried in zip(self.load.arrays, self.trial.arrays, strict=True):
            figures[below] = tried[below]
        self.load.missing_weight[node] = self.trial.missing_weight[child]
        for figures in self.routes.nodes, self.first_child, self.origin:
            figures[node] = figures[child]
        self.parent[self.children(node)] = node

    def finish(self) -> Tree:
        """The tree as it now stands. A question keeps the score and rivals that it was chosen with."""
        levels = [np.zeros(1, np.int64)]
        while len(levels[-1]):
            first = self.first_child[levels[-1]]
            levels.append(runs(first, first + self.n_children[levels[-1]])[0])
        kept = np.concatenate(levels)
        n_rows, weight, counts, share, missing_weight = (each[kept] for each in self.load.arrays)
        origin, routes, stop = self.origin[kept], self.routes.take(kept), self.stop[kept]
        divisor, costs = np.where(weight > 0, weight, 1), scoring.costs(scoring.ENTROPY, n_rows, counts)

        # A leaf that was given more rows may no longer have the reason that it stopped for.
        pruned = (stop == Stop.PRUNED) | (stop == Stop.COLLAPSED)
        refilled = (routes.n_branches == 0) & ~pruned & (n_rows != self.tree.n_rows[origin])
        stop[refilled] = np.where(costs[refilled] > 0, Stop.REFILLED, Stop.PURE)
        stop[(routes.n_branches == 0) & (n_rows == 0)] = Stop.EMPTY
        chosen = ("variance", "gain", "score", "rival_columns", "rival_scores", "complexity", "grown_as")
        tree = replace(
            self.tree, routes=routes, n_rows=n_rows, weight=weight, counts=counts, answer=counts / divisor[:, None],
            impurity=costs / divisor, share=share, missing_weight=missing_weight, stop=stop,
            **{name: getattr(self.tree, name)[origin] for name in chosen},
        )  # fmt: skip
        for node in np.flatnonzero(n_rows == 0).tolist():
            tree.answer[node] = tree.answer[tree.parent[node]]
        return tree


@kernel
def _list_subtree(nodes: Integers, first_child: Integers, top: int, room: Integers) -> Integers:
    listed, pending = room[0], room[1]
    pending[0], n_pending, n_listed = top, 1, 0
    while n_pending:
        n_pending -= 1
        node = listed[n_listed] = pending[n_pending]
        n_listed += 1
        for child in range(first_child[node] + nodes[node, N_BRANCHES] - 1, first_child[node] - 1, -1):
            pending[n_pending] = child
            n_pending += 1
    return listed[:n_listed]
