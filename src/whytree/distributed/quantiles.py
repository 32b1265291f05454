"""Summaries of a numeric column that merge: all its distinct values while they are few, and then its quantiles."""

from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Floats
from whytree._base.kernels import kernel
from whytree.distributed import pool

_FINENESS = 16  # a summary has this many values for each bin, so thinning it moves an edge by 1/16 of a bin at most
_LEAST_SIZE = 1_024


class Summary(NamedTuple):
    """Ascending values that occur, the largest included. Each has the weight since the one before."""

    values: Floats
    weights: Floats
    complete: bool  # no value was left out

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, max_bins: int) -> "Summary":
        """Missing values are passed over."""
        if weights is None:
            values, weights = pool.full(len(values), values), pool.full(len(values), 1)
            values.sort()
        else:
            order = np.argsort(values)
            values, weights = values[order], weights[order]
        size = _join_equals(values, weights)
        thin = cls(values[:size], weights[:size], True).thinned(max(_FINENESS * max_bins, _LEAST_SIZE))
        return cls(thin.values.copy(), thin.weights.copy(), thin.complete)  # a view would hold on to the whole column

    @classmethod
    def merge(cls, summaries: list["Summary"], max_bins: int) -> "Summary":
        values, weights, complete = zip(*summaries, strict=True)
        merged = cls.of(np.concatenate(values), np.concatenate(weights), max_bins)
        return merged._replace(complete=merged.complete and all(complete))

    def thinned(self, size: int) -> "Summary":
        """With at most `size` values, at even steps of weight.

        A very common value, such as the zero of a sparse column, gets a step to itself, and the other steps are spread
        over the remaining weight.
        """
        if len(self.values) <= size:
            return self
        others, n_steps = float(self.weights.sum()), size
        if self.weights.max() > (common := 2 * others / (size - 1)):
            is_rare = self.weights <= common
            others, n_steps = float(self.weights.sum(where=is_rare)), size - 2 * int(np.count_nonzero(~is_rare))
        values, weights = np.empty(size + 1), np.empty(size + 1)
        size = _thin(self.values, self.weights, common, others, n_steps, values, weights)
        return Summary(values[:size], weights[:size], False)


@kernel
def _join_equals(values: Floats, weights: Floats) -> int:
    """Bring each of the sorted values to the front once, with its total weight. Says how many they are."""
    size = np.uint64(0)
    for at in range(np.uint64(len(values))):
        if size and values[at] == values[size - np.uint64(1)]:
            weights[size - np.uint64(1)] += weights[at]
        elif not np.isnan(values[at]):
            values[size], weights[size] = values[at] + 0.0, weights[at]  # adding zero turns -0.0 into 0.0
            size += np.uint64(1)
    return int(size)


@kernel
def _thin(
    values: Floats, weights: Floats, common: float, others: float, n_steps: int, new_values: Floats, new_weights: Floats
) -> int:
    """`others` is the total of the weights that are no more than `common`. Says how many values it kept."""
    n_kept, step, up_to, since, goal = 0, 1, 0.0, 0.0, others * (1 / n_steps)
    for at in range(len(values)):
        up_to, since = up_to + weights[at] * (weights[at] <= common), since + weights[at]
        is_end = at == len(values) - 1 or max(weights[at], weights[at + 1]) > common
        while up_to >= goal and step < n_steps:
            is_end, step, goal = True, step + 1, others * ((step + 1) / n_steps)
        if is_end:
            new_values[n_kept], new_weights[n_kept], since, n_kept = values[at], since, 0.0, n_kept + 1
    return n_kept
