"""Dealing rows into folds for cross-validation."""

import numpy as np

from whytree.data.raw import Floats, Integers


def deal_folds(targets: Floats, n_folds: int, seed: int | None) -> Integers:
    """Each row's fold. Rows are shuffled, put in order of target and dealt in turn.

    So every fold gets its part of each class, or of each range of a number, and a class may be rarer than the folds
    are many. With fewer rows than folds, each row is a fold.
    """
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    folds = np.empty(len(targets), np.int64)
    folds[shuffled[np.argsort(targets[shuffled], kind="stable")]] = np.arange(len(targets)) % n_folds
    return folds
