"""CART (Breiman, Friedman, Olshen and Stone 1984): grow by two-way splits, then prune by cost and complexity."""

from dataclasses import replace
from typing import Any

import numpy as np

from whytree.algorithms.cart.finishing import send_missing_with_the_majority, with_medians, with_poisson_deviance
from whytree.algorithms.cart.learner import CART
from whytree.algorithms.cart.settings import CARTSettings
from whytree.algorithms.learned import Learned
from whytree.algorithms.weakest_links import weakest_links
from whytree.data.raw import Floats
from whytree.data.schema import level_text, name_list
from whytree.engine.frontier import Frontier, Run, Source
from whytree.engine.grow import grow
from whytree.engine.memory import in_memory
from whytree.engine.scoring import EXACT_LEVELS
from whytree.errors import DataError, ParameterError
from whytree.tree.nodes import Stop
from whytree.tree.tree import Tree


def learn(settings: CARTSettings, data: Source, run: Run) -> Learned:
    if class_weight := getattr(settings, "class_weight", None):
        data = data.with_class_weights(_class_factors(class_weight, data))
    root = _root(settings, data, run)
    learner = CART(settings, root, data.n_rows, run.seed)
    tree = send_missing_with_the_majority(grow(root, learner, settings.max_depth, run.recorder))
    if settings.criterion in ("absolute_error", "poisson"):
        finish = with_poisson_deviance if settings.criterion == "poisson" else with_medians
        tree = finish(tree, in_memory(data, settings.criterion))
    if run.recorder:
        run.recorder.note_grown(tree)

    if learner.leaf_limit:
        made = learner.leaf_limit.best_first(tree)
        if run.recorder:
            _teaching().record_leaf_limit(run.recorder, tree, made, learner.leaf_limit.max_splits + 1, data.schema)
        tree = tree.cut(~np.isin(np.arange(len(tree)), made), Stop.MAX_LEAVES)
    if settings.ccp_alpha > 0:
        risk = impurity_risk(tree)
        links = weakest_links(tree, risk)
        if run.recorder:
            _teaching().record_cost_complexity(run.recorder, tree, risk, links, settings.ccp_alpha)
        # With a hair to spare, so that a price from the pruning path cuts its link in any program's rounding.
        tree = replace(tree, complexity=links.complexity).cut(links.complexity <= settings.ccp_alpha * (1 + 1e-12))
    return Learned((tree,), notes=_shortcuts(settings, data))


def impurity_risk(tree: Tree) -> Floats:
    """Each node's impurity times its part of the weight: what `ccp_alpha` is a price in."""
    return tree.impurity * tree.weight / tree.weight[0]


def _teaching() -> Any:
    from whytree.algorithms.teaching import cart

    return cart


def _root(settings: CARTSettings, data: Source, run: Run) -> Frontier:
    if settings.criterion == "absolute_error":
        return in_memory(data, 'criterion="absolute_error"').root(run, by_target=True)
    if settings.criterion == "poisson":
        rows = in_memory(data, 'criterion="poisson"')
        if rows.targets.min() < 0:
            raise DataError("Some value(s) of y are negative, which is not allowed for Poisson regression.")
        if rows.weights.any() and not rows.targets @ rows.weights > 0:
            raise DataError("Sum of y is not positive, which is necessary for Poisson regression.")
    return data.root(run)


def _class_factors(class_weight: Any, data: Source) -> Floats:
    if class_weight == "balanced":
        rows = data.class_rows()
        return rows.sum() / (np.count_nonzero(rows) * np.maximum(rows, 1))
    names, labels = data.target.class_names, data.target.labels
    by_text = {level_text(label): weight for label, weight in class_weight.items()}
    given = [class_weight.get(label, by_text.get(name)) for label, name in zip(labels, names, strict=True)]
    # A fold may lack a class, so an unknown one is taken for a slip only if some class goes without a weight.
    if None in given and sum(weight is not None for weight in given) < len(class_weight):
        unknown = name_list(name for name in by_text if name not in names)
        raise ParameterError(f"class_weight names {unknown}, but the classes are {name_list(names)}.")
    if not all(
        weight is None or (isinstance(weight, int | float | np.number) and 0 <= weight < 1e30) for weight in given
    ):
        raise ParameterError(f"The weights in class_weight must be numbers from 0 up. Got {class_weight!r}.")
    return np.array([1.0 if weight is None else weight for weight in given], np.float64)


def _shortcuts(settings: CARTSettings, data: Source) -> tuple[str, ...]:
    """A note on the columns whose subsets may not have been searched in full."""
    if settings.criterion == "absolute_error":
        most, how = 2, "Their levels were divided in the order of their medians"
    elif data.target.n_classes > 2:
        most, how = EXACT_LEVELS, f"At nodes with more than {EXACT_LEVELS}, a heuristic search chose the subset"
    else:
        return ()
    names = [column.name for column in data.schema.columns if column.kind == "category" and len(column.levels) > most]
    if not names:
        return ()
    return (f"Some columns have more than {most} levels: {name_list(names)}. {how}, which may miss the best.",)
