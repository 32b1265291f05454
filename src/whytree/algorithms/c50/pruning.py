"""From a grown C5.0 tree to a finished one. Local pruning may have branches grown afresh, so the two take turns."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from whytree._base.dtypes import Integers
from whytree.algorithms.c50 import estimates
from whytree.algorithms.c50.estimates import AGAIN, MISSING_WEIGHT, N_FIGURES, N_ROWS, NO_ROOM, UNPRUNED
from whytree.algorithms.c50.finishing import derive_statistics, tidy
from whytree.algorithms.c50.global_pruning import prune_globally
from whytree.algorithms.c50.growing import BranchesToRegrow, Grown, regrow
from whytree.algorithms.c50.learner import C50
from whytree.algorithms.c50.params import C50Params
from whytree.algorithms.c50.scoring import EVERY_LEVEL
from whytree.engine.frontier import Run
from whytree.engine.memory import TrainingSet
from whytree.tree.nodes import Stop
from whytree.tree.routes import Routes
from whytree.tree.tree import Tree, breadth_first

_CARRIED = ("counts", "stop", "score", "rival_columns", "rival_scores", "grown_as")


class LocalPruning(NamedTuple):
    """The pruner once it has finished, with the figures of its last decision about each node."""

    pruner: "Pruner"
    params: C50Params


def prune_locally(grown: Grown, data: TrainingSet, params: C50Params, run: Run) -> Tree:
    """The pruned tree, with counts and questions but not yet what `derive_statistics` makes of them."""
    pruner, n_grown = Pruner(grown.tree, data, params), grown.n_nodes
    is_watched = bool(run.recorder and run.recorder.is_listening)
    while (to_regrow := pruner.prune(is_watched)) is not None:
        regrown = regrow(to_regrow, n_grown, data, params, run)
        pruner.graft(to_regrow.slots, regrown.tree)
        n_grown += regrown.n_nodes
    if run.recorder and is_watched:
        run.recorder.note(LocalPruning(pruner, params))
    return pruner.tree()


class Pruner:
    """Holds a tree in the form that `estimates` describes. Nodes that drop out of it remain in the arrays."""

    def __init__(self, tree: Tree, data: TrainingSet, params: C50Params) -> None:
        self._data, self._params = data, params
        self.routes = replace(tree.routes, nodes=tree.routes.nodes.copy())
        self.n_branches_grown = tree.n_children
        self.first_slot, self.links = tree.first_child, np.arange(len(tree))
        self.states = np.full(len(tree), UNPRUNED if params.regrows else AGAIN)
        self.figures = np.zeros((len(tree), N_FIGURES))
        self.arrays: dict[str, Any] = {name: getattr(tree, name).copy() for name in _CARRIED}
        self._rows, self._labels = data.rows_in_order(), data.targets.astype(np.int32)
        self.arrays["counts"][0] = np.bincount(self._labels, data.weights, data.target.n_classes)
        self.figures[0, N_ROWS] = len(self._rows)
        self._complete = np.zeros(tree.counts.shape)  # the counts of the rows that have no gaps
        self._has_gap = np.isnan(data.table.values[:, params.has_gaps]).any(axis=1)
        self._room = 4 * len(self._rows)

    def prune(self, in_full: bool) -> BranchesToRegrow | None:
        """Prune as far as can be done without growing anything. None means that the tree is finished."""
        params, n_rows = self._params, len(self._rows)
        table, tree = (
            (self._data.table.cells, self._labels, self._has_gap),
            (self.routes.arrays, self.first_slot, self.links),
        )
        limits = params.class_factors, params.bound.confidence, params.bound.deviate, params.min_cases
        while True:
            rows, weights = np.empty(self._room, np.int32), np.empty(self._room)
            new_rows, new_weights = np.empty(self._room // 4, np.int32), np.empty(self._room // 4)
            rows[:n_rows], weights[:n_rows] = self._rows, self._data.weights[self._rows]
            found = np.empty((len(self.links), 3), np.int64)
            n_found = estimates.prune_pass(
                table, tree, limits, rows, weights, n_rows, self.states, self.arrays["counts"], self._complete,
                self.figures, new_rows, new_weights, found, in_full,
            )  # fmt: skip
            if n_found != NO_ROOM:
                break
            self._room *= 2
        if not n_found:
            return None
        slots, depths, ends = found[:n_found].T
        return BranchesToRegrow(slots, depths, np.diff(ends, prepend=0), new_rows[: ends[-1]], new_weights[: ends[-1]])

    def graft(self, slots: Integers, regrown: Tree) -> None:
        """Put the children of `regrown`'s root in these slots."""
        n_old, n_new = len(self.links), len(regrown)
        self.links[slots] = n_old + 1 + np.arange(len(slots))
        self.states[self.states == estimates.TO_REGROW] = AGAIN
        self.routes = Routes.gather(n_old + n_new, [(slice(n_old), self.routes), (slice(n_old, None), regrown.routes)])
        self.n_branches_grown = np.concatenate([self.n_branches_grown, regrown.n_children])
        self.first_slot = np.concatenate([self.first_slot, n_old + regrown.first_child])
        self.links = np.concatenate([self.links, n_old + np.arange(n_new)])
        self.states = np.concatenate([self.states, np.full(n_new, AGAIN)])
        self.figures = np.concatenate([self.figures, np.zeros((n_new, N_FIGURES))])
        self._complete = np.concatenate([self._complete, np.zeros(regrown.counts.shape)])
        self.arrays = {name: np.concatenate([old, getattr(regrown, name)]) for name, old in self.arrays.items()}

    def tree(self) -> Tree:
        nodes = breadth_first(self.first_slot, self.routes.n_branches, self.links)
        arrays = {name: array[nodes] for name, array in self.arrays.items()}
        is_leaf = self.routes.n_branches[nodes] == 0
        arrays["stop"][is_leaf & (self.n_branches_grown[nodes] > 0)] = Stop.PRUNED
        return Tree.without_figures(
            self.routes.take(nodes).with_leaves(is_leaf),
            n_rows=self.figures[nodes, N_ROWS].astype(np.int64),
            missing_weight=self.figures[nodes, MISSING_WEIGHT],
            impurity_name=C50.impurity_name,
            score_name=C50.score_name,
            **arrays,
        )


def prune_tree(grown: Grown, data: TrainingSet, params: C50Params, run: Run) -> Tree:
    """Prune a grown tree locally and globally, on the weights in `data`.

    Rules are made from this tree, and boosting measures its errors, before any leaves are merged.
    """
    tree = prune_locally(grown, data, params, run) if params.prunes else grown.tree
    tree = derive_statistics(tree, params, unscale=True)
    if params.prunes_globally:
        tree = prune_globally(tree, data, params, run.recorder)
    return tidy(tree, params, run.recorder, only_empty=True)


def merge_leaves(tree: Tree, params: C50Params, run: Run) -> Tree:
    """Merge sibling leaves of one class below splits that gave each level a branch. Later trees of a vote skip this."""
    return tidy(tree, params, run.recorder, only_empty=False) if (params.kinds == EVERY_LEVEL).any() else tree
