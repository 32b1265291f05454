"""The values that each numeric column takes in training, on which Quinlan's programs put their thresholds."""

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.engine.frontier import Frontier
from whytree.engine.tally import Tally


class Observed:
    """Read from the root's tally, so it needs no rows."""

    def __init__(self, root: Frontier) -> None:
        numeric = root.schema.of_kind("number", "date")
        found = (values for some in root.search(numeric, _known_values) for values in some)
        self.values: dict[int, Floats] = dict(zip(numeric.tolist(), found, strict=True))  # distinct, and ascending

    def at_most(self, columns: Integers, limits: Floats, slack: Floats | float = 0.0) -> Floats:
        """Each column's largest value that is at most the limit, or passes it by less than `slack`."""
        found, slack = np.empty(len(columns)), np.broadcast_to(slack, limits.shape)
        for column in set(columns.tolist()):
            its, values = np.flatnonzero(columns == column), self.values[column]
            places = values.searchsorted(limits[its] + slack[its], side="right") - 1
            excess = values[places] - limits[its]
            found[its] = values[places - ((excess > 0) & (excess >= slack[its]))]
        return found


def _known_values(tally: Tally) -> list[Floats]:
    groups = (tally.values[tally.group(place, 0)] for place in range(len(tally.columns)))
    return [values[: len(values) - np.isnan(values[-1])] for values in groups]
