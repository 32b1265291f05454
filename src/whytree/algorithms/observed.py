"""The values that each numeric column takes in training, on which Quinlan's programs put their thresholds."""

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.engine.frontier import Frontier
from whytree.engine.tally import Tally
from whytree.kernels import kernel


class Observed:
    """Read from the root's tally, so it needs no rows."""

    def __init__(self, root: Frontier) -> None:
        numeric = root.schema.of_kind("number", "date")
        found = [values for some in root.search(numeric, _known_values) for values in some]
        self._ends = np.zeros(len(root.schema.columns) + 1, np.int64)
        self._ends[numeric + 1] = list(map(len, found))
        self._all, self._ends = np.concatenate([np.empty(0), *found]), np.cumsum(self._ends)
        # Distinct, and ascending.
        self.values = {column: self._all[self._ends[column] : self._ends[column + 1]] for column in numeric.tolist()}

    def at_most(self, columns: Integers, limits: Floats, slack: Floats | float = 0.0) -> Floats:
        """Each column's largest value that is at most the limit, or passes it by less than `slack`."""
        return _at_most(self._all, self._ends, np.ascontiguousarray(columns), limits + 0.0, limits * 0 + slack)


@kernel
def _at_most(values: Floats, ends: Integers, columns: Integers, limits: Floats, slack: Floats) -> Floats:
    found = np.empty(len(columns))
    for at in range(len(columns)):
        low, high = ends[columns[at]], ends[columns[at] + 1]
        while high - low > 1:
            middle = (low + high) >> 1
            fits = values[middle] <= limits[at] or values[middle] - limits[at] < slack[at]
            low, high = (middle, high) if fits else (low, middle)
        found[at] = values[low]
    return found


def _known_values(tally: Tally) -> list[Floats]:
    groups = (tally.values[tally.group(place, 0)] for place in range(len(tally.columns)))
    return [values[: len(values) - np.isnan(values[-1])] for values in groups]
