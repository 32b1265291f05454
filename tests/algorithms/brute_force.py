"""Slow and obvious impurities and searches, written from the definitions."""

from itertools import combinations

import numpy as np
import pandas as pd


def cost(criterion, y, weights):
    """Impurity times weight."""
    if criterion in ("gini", "entropy"):
        shares = np.array([weights[y == label].sum() for label in set(y)]) / weights.sum()
        return weights.sum() * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares))
    if criterion == "absolute_error":
        return min(weights @ np.abs(y - centre) for centre in y)
    mean = np.average(y, weights=weights)
    if criterion == "squared_error":
        return weights @ (y - mean) ** 2
    return weights @ (y * np.log(np.where(y > 0, y, 1) / mean)) if mean > 0 else np.inf


def divisions(column):
    """Every way in which CART may divide rows by a column, as masks."""
    missing = column.isna().to_numpy()
    if pd.api.types.is_numeric_dtype(column):
        for value in column.dropna().unique():
            yield (column <= value).to_numpy()
            yield (column <= value).to_numpy() | missing
        return
    groups = [(column == level).to_numpy() for level in column.dropna().unique()] + [missing] * bool(missing.any())
    for size in range(1, len(groups) // 2 + 1):
        for chosen in combinations(groups, size):
            yield np.any(chosen, axis=0)


def gain(criterion, left, y, weights):
    return cost(criterion, y, weights) - sum(cost(criterion, y[side], weights[side]) for side in (left, ~left))


def best_gain(criterion, X, y, weights, min_rows=1, min_weight=0.0):
    allowed = [
        left
        for name in X
        for left in divisions(X[name])
        if min(left.sum(), (~left).sum()) >= min_rows and min(weights[left].sum(), weights[~left].sum()) >= min_weight
    ]
    return max((gain(criterion, left, y, weights) for left in allowed), default=-np.inf)
