"""Training data that is held by Dask's workers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from dask.delayed import Delayed

from whytree._base.dtypes import Floats, Integers
from whytree._base.errors import DataError
from whytree.data.schema import Schema
from whytree.data.target import Target
from whytree.data.weights import WeightKind, WeightTotals
from whytree.distributed.blocks import Facts, changed_table, count_rows_at_nodes, encode_block, facts_of
from whytree.distributed.frontier import ClusterFrontier, Encoded
from whytree.distributed.holdings import Sums, hold_all, sum_root
from whytree.distributed.rounds import Lots, add_up, for_each, keep, shared, task
from whytree.distributed.survey import Coding, survey
from whytree.engine.frontier import Run
from whytree.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class ClusterTable:
    """It is read only when it is first needed, so an option that cannot run on Dask is refused at once."""

    partitions: list[Delayed]
    categorical_features: Any
    classifies: bool
    max_bins: int

    @cached_property
    def coding(self) -> Coding:
        return survey(self.partitions, self.categorical_features, self.classifies, self.max_bins)

    @cached_property
    def encoded(self) -> Encoded:
        coding = shared(self.coding)
        coding, *blocks = keep([coding, *(task(encode_block, coding, partition) for partition in self.partitions)])
        facts = add_up("the encoding", [task(facts_of, block) for block in blocks], Facts.add)
        if facts.n_rows != self.coding.n_rows:
            raise changed_table()
        return Encoded(self.coding, coding, Lots.of(blocks), facts)


@dataclass(frozen=True, eq=False)
class ClusterSource:
    table: ClusterTable
    weight_kind: WeightKind | None = None
    per_row: float = 1.0
    class_factors: Floats | None = None

    @property
    def schema(self) -> Schema:
        return self.table.coding.schema

    @property
    def target(self) -> Target:
        return self.table.coding.target

    @property
    def n_rows(self) -> int:
        return self.table.coding.n_rows

    @property
    def weight_totals(self) -> WeightTotals:
        return self.table.encoded.facts.weights

    def class_rows(self) -> Integers:
        return self.table.encoded.facts.class_rows

    def class_totals(self) -> Floats:
        return self.root(Run()).totals.sums[0]

    def rows_written_out(self, tree: Tree) -> Integers:
        encoded, sent = self.table.encoded, shared(tree)
        parts = for_each(count_rows_at_nodes, [encoded.lots.blocks], encoded.workers_coding, sent)
        return encoded.lots.add_lists("the rows at each node", parts, _add_arrays)

    def with_weights_as(self, kind: WeightKind | None, per_row: float = 1.0) -> "ClusterSource":
        return replace(self, weight_kind=kind, per_row=self.per_row * per_row)

    def with_class_weights(self, factors: Floats) -> "ClusterSource":
        return replace(self, class_factors=factors if self.class_factors is None else self.class_factors * factors)

    def root(self, run: Run) -> ClusterFrontier:
        encoded, n_classes = self.table.encoded, self.target.n_classes
        holdings = keep(for_each(hold_all, [encoded.lots.blocks], n_classes, self.per_row, self.class_factors))
        parts = for_each(sum_root, [encoded.lots.blocks, holdings], n_classes)
        totals = encoded.lots.add_lists("the root", parts, Sums.add).totals()
        if not totals.n_rows[0]:
            raise DataError("Every row has a weight of zero. At least one weight must be above zero.")
        are_whole = n_classes > 0 and self.weight_totals.whole and self.per_row == 1 and self.class_factors is None
        are_exact = are_whole and self.weight_totals.total < 2**53
        return ClusterFrontier(encoded, holdings, totals, np.zeros(1, np.int64), 0, are_exact)


def _add_arrays(*parts: Integers) -> Integers:
    return np.sum(parts, axis=0)
