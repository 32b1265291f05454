"""The tree that `whytree fit` grows when it is given no algorithm. docs/pruning.md has the evidence for it."""

from typing import Any

from whytree.estimators.registry import ALGORITHMS, Task


def default_estimator(task: Task, max_leaves: int | None = None) -> Any:
    """An unfitted CART that prunes itself by cross-validation, the same way every time."""
    return ALGORITHMS["cart"].estimator_class(task)(prune="cv", max_leaf_nodes=max_leaves)
