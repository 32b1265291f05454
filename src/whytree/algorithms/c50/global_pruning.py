"""C5.0's global pruning, which follows local pruning.

It removes the subtrees that save the fewest training errors per leaf, for as long as the errors that this adds come to
no more than one standard error of the tree's training errors.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree._base.kernels import kernel
from whytree.algorithms.c50.params import ROUNDING, C50Params
from whytree.algorithms.common.gain_ratio import leaf_errors
from whytree.engine.memory import TrainingSet
from whytree.engine.recorder import Recorder
from whytree.tree.edit import make_leaves
from whytree.tree.prediction import tree_labels
from whytree.tree.routing import COLUMN, FIRST_SPLIT
from whytree.tree.tree import Tree

_ROUND, _NODE, _ADDED, _N_LEAVES, _BUDGET, _FITS, _N_FIGURES = range(7)


@dataclass(frozen=True, eq=False)
class Round:
    """The subtrees that were weakest at one turn."""

    nodes: Integers
    added_errors: Floats
    n_leaves: Floats  # that are not empty
    budget: float  # what was left before

    @property
    def fits(self) -> bool:
        return float(self.added_errors.sum()) <= self.budget


class GlobalPruning(NamedTuple):
    """The tree before global pruning, its training errors, and what each round did."""

    tree: Tree
    errors: float
    rounds: list[Round]


def tested_columns(tree: Tree) -> Integers:
    return np.unique(tree.routes.splits[tree.routes.nodes[~tree.is_leaf, FIRST_SPLIT], COLUMN])


def prune_globally(tree: Tree, data: TrainingSet, params: C50Params, recorder: Recorder | None) -> Tree:
    own = leaf_errors(tree)
    below, n_leaves = tree.sum_over_leaves(own), tree.sum_over_leaves(tree.weight > 0)
    errors = float(below[0])
    if params.has_gaps[tested_columns(tree)].any():  # a shared row is right or wrong as a whole
        errors = float(data.weights[tree_labels(tree, data.table) != data.targets].sum())
    budget = float(np.sqrt(errors * max(1 - errors / tree.weight[0], 0.0)))

    steps, shape = np.empty((len(tree), _N_FIGURES)), (tree.parent, tree.n_children.copy())
    steps = steps[: _weakest_first(*shape, own, below, n_leaves, budget, steps)]
    if recorder and recorder.is_listening:
        rounds = [
            Round(some[:, _NODE].astype(np.int64), some[:, _ADDED], some[:, _N_LEAVES], some.item(0, _BUDGET))
            for some in np.split(steps, 1 + np.flatnonzero(np.diff(steps[:, _ROUND])))
            if len(some)
        ]
        recorder.note(GlobalPruning(tree, errors, rounds))
    removed = np.zeros(len(tree), bool)
    removed[steps[steps[:, _FITS] > 0, _NODE].astype(np.intp)] = True
    return make_leaves(tree, removed)


@kernel
def _weakest_first(
    parent: Integers, n_children: Integers, own: Floats, below: Floats, n_leaves: Floats,
    budget: float, steps: Floats,
) -> int:  # fmt: skip
    """Fill a row of `steps` for each subtree that is weakest in some round, and give their number.

    `own` has each node's errors as a leaf. `below` and `n_leaves` are of its subtree, and change as that shrinks.
    """
    prices, is_gone = np.empty(len(own)), np.zeros(len(own), np.bool_)
    n_steps, n_rounds = 0, 0
    while budget > 0:
        least = np.inf
        for node in range(len(own)):
            is_gone[node] |= node > 0 and is_gone[parent[node]]
            added = own[node] - below[node]
            stands = n_children[node] > 0 and not is_gone[node] and added <= budget
            prices[node] = added / max(n_leaves[node] - 1, ROUNDING) if stands else np.inf
            least = min(least, prices[node])
        if least == np.inf:
            break
        first_step, total = n_steps, 0.0
        for node in range(len(own)):
            is_gone[node] |= node > 0 and is_gone[parent[node]]
            if prices[node] <= least + ROUNDING and not is_gone[node]:
                step, is_gone[node] = steps[n_steps], True
                step[_ROUND], step[_NODE], step[_BUDGET], step[_FITS] = n_rounds, node, budget, 0.0
                step[_ADDED], step[_N_LEAVES] = own[node] - below[node], n_leaves[node]
                n_steps, total = n_steps + 1, total + step[_ADDED]
        if total > budget:
            break
        budget, n_rounds = budget - total, n_rounds + 1
        for at in range(first_step, n_steps):
            steps[at, _FITS], node = 1.0, int(steps[at, _NODE])
            while node >= 0:
                below[node] += steps[at, _ADDED]
                n_leaves[node] -= steps[at, _N_LEAVES] - 1
                node = parent[node]
    return n_steps
