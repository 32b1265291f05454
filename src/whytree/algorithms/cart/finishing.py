"""What CART fills in once the tree is grown."""

from dataclasses import replace

import numpy as np

from whytree.engine.medians import node_medians
from whytree.engine.memory import TrainingSet
from whytree.engine.statistics import answer_empty_nodes
from whytree.tree.nodes import STAY
from whytree.tree.prediction import descend
from whytree.tree.routing import MISSING
from whytree.tree.tree import Tree


def send_missing_with_the_majority(tree: Tree) -> Tree:
    """Where training saw no missing value, one goes to the child with more rows, and to the second on a tie."""
    nodes, (inner,) = tree.routes.nodes.copy(), tree.n_children.nonzero()
    learnt, majority = nodes[:, MISSING].take(inner), tree.n_rows[1::2] <= tree.n_rows[2::2]  # siblings come in pairs
    nodes[:, MISSING][inner] = np.where(learnt == STAY, majority, learnt)
    return replace(tree, routes=tree.routes.with_nodes(nodes))


def with_medians(tree: Tree, data: TrainingSet) -> Tree:
    """For absolute error, nodes answer with their medians."""
    rows = np.flatnonzero(data.weights > 0)
    rows = rows[np.argsort(data.targets[rows], kind="stable")]
    leaves = descend(tree, data.table)[rows]
    medians, deviations = node_medians(tree.parent, tree.weight, leaves, data.targets[rows], data.weights[rows])
    return answer_empty_nodes(replace(tree, answer=medians[:, None], impurity=deviations))


def with_poisson_deviance(tree: Tree, data: TrainingSet) -> Tree:
    """Half the mean deviance: the mean of y·ln y, less that of the mean."""
    from scipy.special import xlogy

    terms = data.weights * xlogy(data.targets, data.targets)
    totals = tree.sum_over_leaves(np.bincount(descend(tree, data.table), terms, len(tree)))
    mean = tree.answer[:, 0]
    return replace(
        tree,
        impurity=np.maximum(totals / np.where(tree.weight > 0, tree.weight, 1) - xlogy(mean, mean), 0)
        * (tree.variance > 0),
    )
