"""The parameters of one C5.0 tree: the settings, as the data, costs, winnowing and boosting alter them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers
from whytree.algorithms.c50.choosing import Bar
from whytree.algorithms.c50.scoring import EVERY_LEVEL, GROUPED, NUMBER, ORDERED, TWO_LEVELS
from whytree.algorithms.c50.settings import C50Settings
from whytree.algorithms.common.error_bounds import ErrorBound
from whytree.algorithms.common.gain_ratio import logarithms
from whytree.algorithms.common.observed import Observed
from whytree.data.schema import Schema
from whytree.engine.memory import MemoryFrontier, TrainingSet

EMPTY_BELOW = 0.05  # a branch that weighs less is empty
ROUNDING = 1e-9  # parts of rows that should add up to a limit may fall short of it by this
MANY_LEVELS = 0.3  # of the rows
LEAST_CASES = 1e-3  # whatever costs do to the limit, a branch must weigh more than rounding error


@dataclass(frozen=True, eq=False)
class C50Params:
    schema: Schema
    observed: Observed
    has_gaps: Flags  # of each column
    kinds: Integers  # how each column is tested: see `scoring`
    usable: Flags  # of each column
    n_rows: int  # of the table written out, or the effective number of respondents
    min_cases: float
    bound: ErrorBound
    max_depth: int | None
    costs: Floats | None  # true × predicted
    class_factors: Floats  # by which costs have multiplied the weights; all 1 unless there are two classes
    x_log_x: Floats
    prunes: bool
    prunes_globally: bool
    makes_rules: bool
    filters_by_gain: bool = True
    regrows: bool = True
    leaf_rate: float = 0.0  # in boosting, the leaves allowed for each unit of weight; 0 sets no limit

    @classmethod
    def of(cls, settings: C50Settings, root: MemoryFrontier, costs: Floats | None, factors: Floats) -> "C50Params":
        schema, n_rows, values = root.schema, round(root.data.sizes.sum()), root.data.table.values
        kinds = np.where(schema.n_levels <= 2, TWO_LEVELS, GROUPED if settings.group_levels else EVERY_LEVEL)
        kinds[schema.of_kind("number", "date")], kinds[schema.of_kind("ordered")] = NUMBER, ORDERED
        barred = (kinds >= TWO_LEVELS) & (schema.n_levels + 1 >= MANY_LEVELS * n_rows) & (not settings.group_levels)
        gaps = np.isnan(values if len(root.rows) == len(values) else values[root.rows])
        return cls(
            schema=schema,
            observed=Observed(root),
            has_gaps=np.asarray(gaps.any(axis=0)),
            kinds=kinds,
            usable=(~barred | barred.all()) & ((kinds == NUMBER) | (schema.n_levels > 1)),
            n_rows=n_rows,
            min_cases=max(float(settings.min_cases * factors.min()), LEAST_CASES),
            bound=ErrorBound.of_quinlan(settings.confidence),
            max_depth=settings.max_depth,
            costs=costs,
            class_factors=factors,
            x_log_x=logarithms(n_rows),
            prunes=bool(settings.prune),
            makes_rules=bool(settings.ruleset),
            prunes_globally=bool(settings.prune and settings.global_pruning and costs is None),
        )

    def without(self, columns: Flags) -> "C50Params":
        return replace(self, usable=self.usable & ~columns)

    @cached_property
    def weighs_classes(self) -> bool:
        return bool((self.class_factors != 1).any())

    @cached_property
    def bar_parts(self) -> Bar:
        """Up to 500 rows a class, only the mean gain counts, and from 1,000 only the bits do. Between, they blend."""
        large = min(max((self.n_rows // len(self.class_factors) - 500) / 500, 0.0), 1.0)
        return Bar(1 - large, 0.9 * large) if self.filters_by_gain else Bar(0.0, 0.0)


def class_factors(costs: Floats | None, data: TrainingSet) -> Floats:
    """With two classes, costs act as weights: each class's is the cost of missing it, scaled to average 1."""
    if costs is None or len(costs) != 2:
        return np.ones(data.target.n_classes)
    factors = costs.sum(axis=1)
    return factors / (factors[data.targets.astype(np.intp)] @ data.weights / data.weights.sum())
