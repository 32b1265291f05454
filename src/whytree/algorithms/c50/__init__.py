"""C5.0 (Quinlan), as release 2.07 runs in R's C50: a pruned gain-ratio tree, which may become rules and be boosted."""

from dataclasses import replace

import numpy as np

from whytree.algorithms.c50.boosting import boost
from whytree.algorithms.c50.settings import C50Settings
from whytree.algorithms.c50.terms import Terms
from whytree.algorithms.c50.trees import make_member
from whytree.algorithms.c50.winnowing import winnow
from whytree.algorithms.learned import Learned
from whytree.data.schema import name_list
from whytree.engine.frontier import Run, Source
from whytree.engine.memory import TrainingSet, in_memory
from whytree.errors import DataError


def learn(settings: C50Settings, source: Source, run: Run) -> Learned:
    data = _with_mean_weight_one(in_memory(source, "C5.0"))
    terms, notes = Terms.of(settings, data), []
    data = data.with_class_weights(terms.class_factors)
    if settings.winnow:
        dropped = winnow(data, terms, run)
        terms = terms.without(dropped)
        if dropped.any():
            notes.append(f"Winnowing dropped {name_list([data.schema.names[at] for at in np.flatnonzero(dropped)])}.")
    if settings.trials == 1:
        learned = Learned((make_member(data.root(run), data, terms, run),))
    else:
        learned = boost(data, terms, run, int(settings.trials), bool(settings.early_stopping))
    return replace(learned, notes=(*notes, *learned.notes))


def _with_mean_weight_one(data: TrainingSet) -> TrainingSet:
    """Among the rows that have any weight."""
    if not data.weights.any():
        raise DataError("Every row has a weight of zero. At least one weight must be above zero.")
    weights = data.weights / data.weights.max()  # so that their sum cannot overflow, and equal ones become exactly 1
    return replace(data, weights=weights * (np.count_nonzero(weights) / weights.sum()))
