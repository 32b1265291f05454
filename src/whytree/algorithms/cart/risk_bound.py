"""`cp`: not growing what pruning is sure to remove."""

from collections.abc import Callable

import numpy as np

from whytree.data.raw import Flags, Floats, Integers
from whytree.engine.frontier import Totals


class RiskBound:
    """A split stays only if every node above it can pay `alpha` for each split on the way down to it, and no node can
    save more than its own risk. A node's *bound* is the least that any of them would have left."""

    def __init__(self, alpha: float, risk_of: Callable[[Totals], Floats]) -> None:
        self.alpha, self.risk_of = alpha, risk_of
        self.bounds = np.empty(0)  # of every node so far
        self.handed_down = [np.full(1, np.inf)]

    def hopeless(self, totals: Totals) -> Flags:
        """Of the root, or of the children of the splits noted since the last call."""
        bounds = np.minimum(np.concatenate(self.handed_down), self.risk_of(totals))
        self.bounds, self.handed_down = np.concatenate([self.bounds, bounds]), [np.empty(0)]
        return bounds <= self.alpha

    def note_splits(self, ids: Integers) -> None:
        self.handed_down.append(np.repeat(self.bounds[ids] - self.alpha, 2))
