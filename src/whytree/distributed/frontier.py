"""The open nodes of a tree that grows on Dask. This is the client's side: it holds counts, never rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed
from dask.utils import parse_bytes

from whytree._base.dtypes import Flags, Floats, Integers
from whytree._base.errors import ParameterError
from whytree.distributed.blocks import Facts
from whytree.distributed.counts import Counts, Parents, Request, cell_bytes, count_blocks
from whytree.distributed.holdings import Outcome, move_on, outcome_of, take_branches
from whytree.distributed.rounds import Lots, for_each, keep, shared, task
from whytree.distributed.survey import Coding
from whytree.engine.count_table import CountTable
from whytree.engine.frontier import Choice, Result, Totals
from whytree.engine.search import BestCuts, Search, SearchParams, best_cuts, best_subsets

COUNT_TABLE_MEMORY = "32 MB"  # the most for one count table, unless Dask's configuration has whytree.tally-memory


@dataclass(frozen=True, eq=False)
class Encoded:
    """The table as the workers keep it."""

    coding: Coding
    workers_coding: Delayed
    lots: Lots
    facts: Facts

    @cached_property
    def n_values(self) -> Integers:
        return np.array([len(values) for values in self.coding.values])

    def between_bins(self, cuts: BestCuts) -> BestCuts:
        """Cuts that divide no bin, and so send every training row the way that it was counted.

        A cell's value is the largest in its bin. A cut goes just above the last such value that is not past halfway.
        """

        def neighbours(places: Integers, nodes: Integers) -> tuple[Floats, Floats]:
            below, above = cuts.neighbours(places, nodes)
            for column, lowest in zip(self.coding.binned, self.facts.lowest, strict=True):
                at, ends = (cuts.columns[places] == column) & ~np.isnan(above), self.coding.values[column]
                next_bin = np.searchsorted(ends, below[at] / 2 + above[at] / 2, side="right")
                next_bin = np.clip(next_bin, np.searchsorted(ends, below[at]) + 1, np.searchsorted(ends, above[at]))
                below[at], above[at] = ends[next_bin - 1], lowest[next_bin]
            return below, above

        return replace(cuts, neighbours=neighbours)


@dataclass(eq=False)
class ClusterFrontier:
    encoded: Encoded
    holdings: list[Delayed]  # a list for each lot
    totals: Totals
    ids: Integers
    depth: int
    are_exact: bool  # the sums are whole numbers, so that one count table can be taken from another
    parents: Parents | None = None
    first_node: int = 0  # of a batch, among the nodes of the holdings
    squares_weights: bool = False
    _whole: dict[bool, tuple[Request, Counts]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.schema, self.target = self.encoded.coding.schema, self.encoded.coding.target

    def batches(self) -> Iterator["ClusterFrontier"]:
        sizes = _most_cells(self.totals.n_rows, self.encoded.n_values)
        if len(batches := self._within_budget(sizes)) == 1:
            yield self
            return
        for nodes in batches:
            totals, ids = self.totals.take(nodes), self.ids[nodes]
            yield replace(self, totals=totals, ids=ids, first_node=nodes.start, parents=None)

    def _within_budget(self, n_cells: Integers) -> list[slice]:
        """Runs of items whose cells fit in the memory for one count table. An item that is too large stands alone."""
        budget = parse_bytes(dask.config.get("whytree.tally-memory", COUNT_TABLE_MEMORY))
        most, up_to, edges = budget // cell_bytes(self.totals.sums.shape[1]), np.append(0, np.cumsum(n_cells)), [0]
        while edges[-1] < len(n_cells):
            edges.append(max(int(np.searchsorted(up_to, up_to[edges[-1]] + most, side="right")) - 1, edges[-1] + 1))
        return [slice(*pair) for pair in pairwise(edges)]

    def search(self, columns: Integers, work: Callable[[CountTable], Result], centred: bool = True) -> list[Result]:
        """If every column fits in one count table, one round counts them all, and serves each search of these nodes."""
        if not len(columns):
            return []
        values, sizes = self.encoded.coding.values, _most_cells(self.encoded.n_values, self.totals.n_rows)
        if len(self._within_budget(sizes)) == 1:
            if centred not in self._whole:
                self._whole[centred] = self._count(np.arange(len(values)), centred, self.parents)
            request, counts = self._whole[centred]
            return [work(counts.count_table(request, columns, values))]
        results = []
        for lot in self._within_budget(sizes[columns]):
            request, counts = self._count(np.unique(columns[lot]), centred)
            results.append(work(counts.count_table(request, columns[lot], values)))
        return results

    def _count(self, columns: Integers, centred: bool, parents: Parents | None = None) -> tuple[Request, Counts]:
        centres = np.empty(0) if self.target.n_classes else self.totals.mean * centred
        is_counted, lots = np.ones(len(self.ids), bool), self.encoded.lots
        if parents:
            is_counted[parents.larger] = False
        layout = self.encoded.n_values[columns], self.first_node, is_counted, self.totals.sums.shape[1]
        request = Request(columns, *layout, centres, self.squares_weights)
        sent = shared(request)
        parts = [task(count_blocks, sent, *lot) for lot in zip(lots.blocks, self.holdings, strict=True)]
        counts = lots.add_up("a count table", parts, Counts.add)
        return request, parents.complete(counts, request.n_nodes) if parents else counts

    def as_parents(self, n_branches: Integers, children: Totals, is_open: Flags) -> Parents | None:
        """What spares counting the larger of each pair of open children."""
        if not self._whole:
            return None
        (nodes,) = (n_branches == 2).nonzero()
        first_child, number = np.cumsum(n_branches) - n_branches, is_open.cumsum() - 1
        nodes = nodes[is_open[first_child[nodes]] & is_open[first_child[nodes] + 1]]
        left, right = first_child[nodes], first_child[nodes] + 1
        has_all = children.n_rows[left] + children.n_rows[right] == self.totals.n_rows[nodes]
        nodes, left, right = nodes[has_all], left[has_all], right[has_all]
        is_right = children.n_rows[right] > children.n_rows[left]
        _, counts = next(iter(self._whole.values()))
        return Parents(counts, len(self.ids), nodes, number[left + is_right], number[right - is_right])

    def with_squared_weights(self) -> "ClusterFrontier":
        return replace(self, squares_weights=True, parents=None)

    def search_cuts(self, columns: Integers, params: SearchParams) -> list[Search]:
        return self.search(
            columns, lambda count_table: self.encoded.between_bins(best_cuts(count_table, params)), params.centred
        )

    def search_subsets(self, columns: Integers, params: SearchParams) -> list[Search]:
        return self.search(columns, lambda count_table: best_subsets(count_table, params), params.centred)

    def divide(self, choice: Choice) -> "ClusterChildren":
        return ClusterChildren(self, choice)


def _most_cells(these: Integers, those: Integers) -> Integers:
    """For each of these, Σ min(it, one of those): a node has no more cells than rows, or than a column has values."""
    those = np.sort(those)
    n_smaller = np.searchsorted(those, these)
    return np.append(0, np.cumsum(those))[n_smaller] + these * (len(those) - n_smaller)


class ClusterChildren:
    """Unlike one in memory, it leaves its frontier as it was."""

    def __init__(self, parents: ClusterFrontier, choice: Choice) -> None:
        self._parents, self._n_branches = parents, choice.routes.n_branches
        lots, sent = parents.encoded.lots, (parents.encoded.workers_coding, shared(choice.routes))
        self._branches = keep(for_each(take_branches, [lots.blocks, parents.holdings], *sent))
        parts = [task(outcome_of, branches) for branches in self._branches]
        placed, to_share, self.missing_weight = lots.add_up("the children", parts, Outcome.add)
        self._are_exact = parents.are_exact and not to_share.n_rows.any()

        self.totals = placed.totals()
        self.shares = np.zeros(len(self.totals))
        if len(to_share.n_rows):
            parent, weight = np.arange(len(parents.ids)).repeat(self._n_branches), self.totals.weight
            all_placed = np.bincount(parent, weight)[parent]
            np.divide(weight, all_placed, out=self.shares, where=weight > choice.min_share * all_placed)
            n_rows = placed.n_rows + to_share.n_rows[parent] * (self.shares > 0)
            self.totals = Totals.of_counts(n_rows, placed.figures + to_share.figures[parent] * self.shares[:, None])

    def rows_of(self, child: int) -> tuple[Any, Floats]:
        raise ParameterError("A lesson lists rows, so it needs the table in memory. Explain a fit on a sample.")

    def keep(self, open_children: Flags, ids: Integers) -> ClusterFrontier:
        parents, children = self._parents, shared((self._n_branches, self.shares, open_children))
        holdings = keep(for_each(move_on, [parents.holdings, self._branches], children))
        known = parents.as_parents(self._n_branches, self.totals, open_children) if self._are_exact else None
        totals = self.totals.take(open_children)
        return ClusterFrontier(parents.encoded, holdings, totals, ids, parents.depth + 1, self._are_exact, known)
