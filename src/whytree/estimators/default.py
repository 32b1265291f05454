"""The tree that `whytree fit` grows when it is given no algorithm. docs/pruning.md has the evidence for it."""

from typing import Any

from whytree.estimators.registry import ALGORITHMS, Task


def default_estimator(task: Task, max_leaves: int | None = None) -> Any:
    """An unfitted CART that prunes itself by cross-validation, the same way every time.

    The least error gives needlessly large trees and a whole standard error gives up accuracy, so it allows half of one.
    """
    return ALGORITHMS["cart"].estimator_class(task)(prune="cv", cv_rule=0.5, max_leaf_nodes=max_leaves)
