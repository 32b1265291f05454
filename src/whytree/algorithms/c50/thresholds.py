"""C5.0's thresholds, which are values that occur in training."""

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.engine.memory import TrainingSet


class TrainingValues:
    """Each column's distinct values among the rows that have a weight. A column is sorted when first needed."""

    def __init__(self, data: TrainingSet) -> None:
        self._values, self._rows = data.table.values, slice(None) if data.weights.all() else data.weights > 0
        self._sorted: dict[int, Floats] = {}

    def column(self, column: int) -> Floats:
        return self._values[self._rows, column]

    def of(self, column: int) -> Floats:
        """In ascending order, with one NaN at the end if any value is missing."""
        if column not in self._sorted:
            self._sorted[column] = np.unique(self.column(column))
        return self._sorted[column]

    def has_gaps(self, column: int) -> bool:
        return bool(np.isnan(self.of(column)[-1]))

    def thresholds(self, columns: Integers, below: Floats, above: Floats) -> Floats:
        """For cuts between neighbours at a node: the largest value in the whole table that is not past the middle."""
        cuts = _middles(below, above)
        for column in set(columns.tolist()):
            its, values = columns == column, self.of(column)
            cuts[its] = values[values.searchsorted(cuts[its], side="right") - 1]
        return cuts + 0.0  # no minus zero


def _middles(below: Floats, above: Floats) -> Floats:
    """C5.0 takes the middle in single precision, which decides the side of a value that lies on it, as 1.2 does
    between 1.1 and 1.3. Doing the same gives its thresholds. Where that is too coarse to lie between, it is not used.
    """
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        single = (below.astype(np.float32) + above.astype(np.float32)) / np.float32(2)
        reach = (single.astype(np.float64) + np.nextafter(single, np.float32(np.inf))) / 2
        exact = below / 2 + above / 2
        usable = np.abs(reach - exact) < (above - below) / 100
    middles = np.where(usable, reach, exact)
    return np.where((below <= middles) & (middles < above), middles, below)
