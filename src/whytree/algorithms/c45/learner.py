"""Growing a C4.5 tree. A categorical column has a branch for each of its levels, and a numeric one is cut in two."""

import numpy as np

from whytree._base.dtypes import Integers
from whytree.algorithms.c45.ranking import C45Ranking, many_valued, rank_splits
from whytree.algorithms.c45.settings import EPSILON, C45Settings
from whytree.algorithms.c45.thresholds import Thresholds
from whytree.algorithms.common.gain_ratio import (
    SIDE_SHARE,
    BestSplits,
    GainRatioParams,
    logarithms,
    routes_of_winners,
    score_columns,
)
from whytree.engine.frontier import Choice, Frontier, Totals, largest_counts, stops
from whytree.tree.nodes import SHARE, Stop
from whytree.tree.routes import Routes


class C45:
    impurity_name = "entropy"

    def __init__(self, settings: C45Settings, root: Frontier) -> None:
        self.settings, self.schema = settings, root.schema
        self.score_name = settings.criterion.replace("_", " ")
        self.thresholds = Thresholds(settings, root)
        weight = root.totals.weight[0]
        self.many_valued = many_valued(self.schema, max(root.totals.n_rows[0], weight))
        by_level = np.array([column.has_levels for column in self.schema.columns])
        side_share, gaps = SIDE_SHARE * bool(settings.scale_min_cases), self.thresholds.gaps
        self.params = GainRatioParams(
            settings.min_cases, side_share, EPSILON, EPSILON, by_level, gaps, logarithms(weight)
        )

    def stops(self, totals: Totals) -> Integers:
        too_small = 2 * self.settings.min_cases - totals.weight > EPSILON
        return stops(
            (too_small, Stop.TOO_SMALL), (totals.weight - largest_counts(totals.sums) < EPSILON, Stop.NEARLY_PURE)
        )

    def choose(self, frontier: Frontier) -> Choice:
        totals, every_column = frontier.totals, np.arange(len(self.schema.columns))
        best_splits = BestSplits.join(
            frontier.search(every_column, lambda count_table: score_columns(count_table, totals, self.params))
        )
        rules = self.settings, self.params.by_level, self.many_valued
        self.ranking, (stop, gain, columns, scores) = rank_splits(best_splits, totals.weight, *rules)
        return Choice(self.routes(self.ranking), stop, gain, columns, scores, min_share=EPSILON)

    def routes(self, ranking: C45Ranking) -> Routes:
        columns, best_splits = ranking.winner, ranking.best_splits
        (nodes,) = ((columns >= 0) & ~self.params.by_level[columns]).nonzero()
        won, (cuts, margins) = (columns[nodes], nodes), np.zeros((2, len(columns)))
        cuts[nodes], margins[nodes] = self.thresholds.place(won[0], best_splits.below[won], best_splits.above[won])
        missing = np.full(len(columns), SHARE)
        if not self.settings.share_missing:
            missing = best_splits.heaviest[columns, np.arange(len(columns))].astype(np.int64)
        return routes_of_winners(columns, self.schema.n_levels, cuts, margins, missing)
