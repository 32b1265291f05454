"""Training data that is held in memory, and its frontier of sorted columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from whytree._base import limits
from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree._base.errors import DataError, ParameterError
from whytree.data.schema import Schema
from whytree.data.table import Table
from whytree.data.target import Target
from whytree.data.weights import WeightKind, WeightTotals, is_cross_tabulation, whole_if_near
from whytree.engine import partition
from whytree.engine.columns import Columns, FrontierRows, WeightFacts
from whytree.engine.count_table import CountTable, RowArrays
from whytree.engine.counting import NodeKinds, number_classes
from whytree.engine.frontier import Choice, Result, Run, Totals
from whytree.engine.partition import NO_CLASS_ROWS
from whytree.engine.row_search import search_cuts, search_subsets
from whytree.engine.search import Search, SearchParams
from whytree.tree.nodes import SHARE
from whytree.tree.prediction import rows_at_nodes
from whytree.tree.tree import Tree

COUNT_TABLE_SUMS = 1_000_000  # a count table of several columns is kept to about this many sums


@dataclass(frozen=True, eq=False)
class TrainingSet:
    table: Table
    target: Target
    targets: Floats  # each row's number, or the number of its class
    weights: Floats
    weight_kind: WeightKind | None = None
    # The table's own weights have been divided by the first of these, and multiplied by their classes' in the second.
    per_row: float = 1.0
    class_factors: Floats | None = None
    exposures: Floats | None = None  # for rates: the targets have been divided by these, and the weights multiplied
    # What governs the folds, if anything does:
    groups: Integers | None = None  # rows that share a number stay together
    times: Floats | None = None
    test: "TrainingSet | None" = None  # other rows, in their own weights, perhaps with classes that these lack
    fixed_copies: Floats | None = None  # `copies`, for a method that changes the weights of single rows

    def __post_init__(self) -> None:
        for name in "targets", "weights":  # a user's read-only or strided array would compile each kernel anew
            if not getattr(self, name).flags.carray:
                object.__setattr__(self, name, getattr(self, name).copy())

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def n_rows(self) -> int:
        return len(self.table)

    def take(self, rows: Integers) -> "TrainingSet":
        """Some of the rows, under the same schema and with the same classes."""
        arrays = {
            name: getattr(self, name) for name in ("targets", "weights", "exposures", "fixed_copies", "groups", "times")
        }
        taken: dict[str, Any] = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, table=self.table.take(rows), **taken)

    def part(self, weights: Floats) -> "TrainingSet":
        """The rows that have some of these weights, as on one side of a fold."""
        return replace(self, weights=weights).take(np.flatnonzero(weights))

    def own_weights(self, weights: Floats, rows: Positions | slice = slice(None)) -> Floats:
        """Some rows' weights as the table gave them, before they were scaled or their classes were weighted."""
        if self.exposures is not None:
            return whole_if_near(weights * self.per_row / self.exposures[rows])
        if self.class_factors is not None:
            factors = np.where(self.class_factors > 0, self.class_factors, 1)
            return whole_if_near(weights * self.per_row / factors[self.targets[rows].astype(np.intp)])
        return weights if self.per_row == 1 else whole_if_near(weights * self.per_row)

    @cached_property
    def weight_totals(self) -> WeightTotals:
        return WeightTotals.of(self.own_weights(self.weights))

    @cached_property
    def is_cross_tabulation(self) -> bool:
        """Whether the table itself shows that its weights count the rows in its cells."""
        totals, classes = self.weight_totals, self.targets if self.target.n_classes else None
        if totals.are_ones or totals.likely_kind != "counts":
            return False
        return is_cross_tabulation(self.table.values, classes)

    @cached_property
    def copies(self) -> Floats:
        """How many rows of the table written out each row stands for: its count, or else 1, or 0 if it is left out."""
        if self.fixed_copies is not None:
            return self.fixed_copies
        return self.own_weights(self.weights) if self.weight_kind == "counts" else (self.weights > 0).astype(np.float64)

    @cached_property
    def sizes(self) -> Floats:
        """What each row adds to the size of a leaf. Respondents have equal parts of their effective number."""
        totals = self.weight_totals
        return self.copies * (totals.effective / totals.n_rows) if self.weight_kind == "sampling" else self.copies

    @property
    def in_rows(self) -> bool:
        """Whether the weights are numbers of rows."""
        are_own = self.class_factors is None and self.exposures is None
        return are_own and (self.weight_kind == "counts" or self.weight_totals.are_ones)

    def class_rows(self) -> Integers:
        return np.bincount(self.targets.astype(np.intp), minlength=self.target.n_classes)

    def class_totals(self) -> Floats:
        return np.bincount(self.targets.astype(np.intp), self.weights, self.target.n_classes).astype(np.float64)

    def rows_written_out(self, tree: Tree) -> Integers:
        return rows_at_nodes(tree, self.table, self.copies)

    def with_weights_as(self, kind: WeightKind | None, per_row: float = 1.0) -> "TrainingSet":
        return replace(self, weights=self.weights / per_row, weight_kind=kind, per_row=self.per_row * per_row)

    def with_class_weights(self, factors: Floats) -> "TrainingSet":
        if (factors == 1).all():
            return self
        all_factors = factors if self.class_factors is None else self.class_factors * factors
        return replace(self, weights=self.weights * factors[self.targets.astype(np.intp)], class_factors=all_factors)

    def root(
        self, run: Run, by_target: bool = False, sort_all: bool = False, for_histograms: bool = False
    ) -> "MemoryFrontier":
        """Within every node, rows are in order of class; in order of a numeric target only if `by_target`.

        Either that or `sort_all` gives sorted entries to the few-valued columns too. A learner that scans for cuts,
        and so needs few count tables, has more of its columns counted if it says `for_histograms`.
        """
        rows = self.rows_in_order(by_target)
        columns = Columns.prepare(self.table, rows, run.threads, sort_all or by_target, for_histograms)
        weights = self.weights if self.weights.min() == self.weights.max() == 1 else self.weights.take(rows)
        return MemoryFrontier.of_one_node(self, columns, rows, weights, depth=0)

    def rows_in_order(self, by_target: bool = False) -> Positions:
        """The rows of a root."""
        rows = partition.order_by_class(self.targets, self.weights, self.target.n_classes)
        if not len(rows):
            raise DataError("Every row has a weight of zero. At least one weight must be above zero.")
        if by_target and not self.target.n_classes:
            rows = rows[np.argsort(self.targets.take(rows), kind="stable")]
        return rows


def in_memory(source: object, what: str) -> TrainingSet:
    """The training set, for a method that needs the rows themselves."""
    if not isinstance(source, TrainingSet):
        raise ParameterError(f"{what} needs the table in memory and is not available on Dask. Fit it on a sample.")
    return source


@dataclass(eq=False)
class MemoryFrontier(FrontierRows):
    data: TrainingSet
    columns: Columns
    totals: Totals
    ids: Integers
    depth: int

    def __post_init__(self) -> None:
        self.schema, self.target, self.threads = self.data.schema, self.data.target, self.columns.threads

    @classmethod
    def of_one_node(
        cls, data: TrainingSet, columns: Columns, rows: Positions, weights: Floats, depth: int
    ) -> "MemoryFrontier":
        starts, targets, facts = np.array([0, len(rows)]), partition.gather(data.targets, rows), WeightFacts.of(weights)
        if facts.all_ones and data.target.n_classes:
            counts = np.diff(targets.searchsorted(np.arange(data.target.n_classes + 1.0)))
            totals = Totals.of_counts(starts[1:].copy(), counts[None].astype(np.float64))
        else:
            all_in_one = np.array([0, 1]), np.zeros(len(rows), np.int32), np.ones(1)
            totals = _count_children(data.target, starts, *all_in_one, targets, weights, NO_CLASS_ROWS)
        return cls(starts, rows, targets, weights, facts, data, columns, totals, np.zeros(1, np.int64), depth)

    @staticmethod
    def side_by_side(roots: Sequence["MemoryFrontier"], ids: Integers) -> "MemoryFrontier":
        """One frontier of several roots that were `reweighted` from the same one."""
        starts = np.cumsum([0, *(len(root.rows) for root in roots)])
        rows, targets, weights = (
            np.concatenate([getattr(root, name) for root in roots]) for name in ("rows", "targets", "weights")
        )
        entries = np.hstack([root.columns.entries + start for root, start in zip(roots, starts, strict=False)])
        whole_totals = [root.facts.whole_total for root in roots]
        facts = WeightFacts(all(root.facts.all_ones for root in roots), max(whole_totals) * all(whole_totals))
        columns, totals = roots[0].columns.with_entries(entries), Totals.join([root.totals for root in roots])
        return MemoryFrontier(
            starts, rows, targets, weights, facts, roots[0].data, columns, totals, ids, roots[0].depth
        )

    @property
    def entries(self) -> Integers:
        """Every column's sorted entries, for a method that asked its root to `sort_all`."""
        assert self.columns.few is None
        return self.columns.entries

    @cached_property
    def kinds(self) -> NodeKinds:
        return number_classes(self.starts, self.targets, self.target.n_classes)

    def batches(self) -> Iterable["MemoryFrontier"]:
        return (self,)

    def over_columns(self, n_columns: int, work: Callable[[int, int], Result]) -> list[Result]:
        return self.columns.in_threads(n_columns, len(self.rows), work)

    def centres(self, centred: bool = True) -> Floats:
        return np.empty(0) if self.target.n_classes else self.totals.mean * centred

    def count_table(self, columns: Integers, centred: bool = True, node: int | None = None) -> CountTable:
        """One count table of these columns, at every open node or at one alone."""
        nodes = range(len(self.ids)) if node is None else range(node, node + 1)
        problem = self, nodes, self.centres(centred), self.totals.sums.shape[1]
        found = [self.columns.count_table(lot, *problem) for lot in self.columns.lots(np.asarray(columns, np.int64))]
        return found[0] if len(found) == 1 else replace(CountTable.join(found), first_node=nodes.start)

    def search(self, columns: Integers, work: Callable[[CountTable], Result], centred: bool = True) -> list[Result]:
        if not len(columns):
            return []
        n_rows, n_nodes, width = len(self.rows), len(self.ids), self.totals.sums.shape[1]
        problem = self, range(n_nodes), self.centres(centred), width

        def search_some(begin: int, end: int) -> list[Result]:
            lots = self.columns.lots(np.asarray(columns[begin:end], np.int64))
            parts = [part for lot in lots for part in lot.within(COUNT_TABLE_SUMS // width, n_rows, n_nodes)]
            return [work(self.columns.count_table(part, *problem)) for part in parts]

        return [result for results in self.over_columns(len(columns), search_some) for result in results]

    def with_squared_weights(self) -> "MemoryFrontier":
        return replace(self, weights=self.weights**2, facts=WeightFacts())

    def search_cuts(self, columns: Integers, params: SearchParams) -> list[Search]:
        return search_cuts(self, columns, params)

    def search_subsets(self, columns: Integers, params: SearchParams) -> list[Search]:
        return search_subsets(self, columns, params)

    def place(self, choice: Choice) -> tuple[Positions, Floats]:
        """As `Columns.place`, unless the choice says where the rows go."""
        taken, missing_weight = self.columns.place(choice.routes, self)
        return taken if choice.taken is None else choice.taken, missing_weight

    def divide(self, choice: Choice) -> "MemoryChildren":
        return MemoryChildren(self, choice)

    def reweighted(self, weights: Floats, depth: int = 0) -> "MemoryFrontier":
        """From a root, which stays usable, another with a new weight for each table row; zero leaves a row out.

        Folds, boosting rounds and subtrees that are grown afresh all share one sort in this way.
        """
        kept = weights.take(self.rows) > 0
        rows, moves = self.rows[kept], np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        columns = self.columns.moved(moves, np.empty(0, np.int32), np.array([0, len(rows)]))
        return self.of_one_node(self.data, columns, rows, weights.take(rows), depth)


def _count_children(
    target: Target, starts: Integers, first_child: Integers, taken: Positions, shares: Floats, targets: Floats,
    weights: Floats, class_rows: Floats,
) -> Totals:  # fmt: skip
    n_rows = np.zeros(len(shares), np.int64)
    if target.n_classes:
        counts = np.zeros((len(shares), target.n_classes))
        partition.count_classes(starts, first_child, taken, shares, targets, weights, class_rows, n_rows, counts)
        return Totals.of_counts(n_rows, counts)
    moments = np.zeros((len(shares), 6))
    partition.count_moments(starts, first_child, taken, targets, weights, n_rows, moments)
    weight, mean, residue, squares, lowest, highest = np.ascontiguousarray(moments.T)
    return Totals.of_moments(n_rows, weight, mean, squares, lowest >= highest, residue)


class MemoryChildren:
    def __init__(self, parents: MemoryFrontier, choice: Choice) -> None:
        self._parents, self._n_branches = parents, choice.routes.n_branches
        self.taken, self.missing_weight = parents.place(choice)
        self._first_child = np.zeros(len(parents.ids) + 1, np.int64)
        np.add.accumulate(self._n_branches, out=self._first_child[1:])
        self.shares, self._n_shared = np.zeros(self._first_child.item(-1)), 0
        grouped, has_shares = (parents.starts, self._first_child, self.taken), SHARE in choice.routes.missing
        if has_shares:
            self._n_shared = partition.find_shares(*grouped, parents.weights, choice.min_share, self.shares)
            self.shares = self.shares if choice.shares is None else choice.shares
        figures = parents.targets, parents.weights, parents.totals.sums if parents.facts.all_ones else NO_CLASS_ROWS
        self.totals = _count_children(parents.target, *grouped, self.shares, *figures)
        if has_shares and choice.shares is None:
            partition.find_other_shares(self._first_child, self.totals.weight, choice.min_share, self.shares)

    def rows_of(self, child: int) -> tuple[Positions, Floats]:
        node = int(np.searchsorted(self._first_child, child, side="right")) - 1
        positions = self._parents.positions(node)
        taken = self.taken[positions]
        parts = np.where(taken == SHARE, self.shares[child], taken == child - self._first_child[node])
        return self._parents.rows[positions][parts > 0], (self._parents.weights[positions] * parts)[parts > 0]

    def keep(self, open_children: Flags, ids: Integers) -> MemoryFrontier:
        parents, columns = self._parents, self._parents.columns
        ends = np.zeros(len(open_children) + 1, np.int64)
        np.add.accumulate(self.totals.n_rows * open_children, out=ends[1:])
        (opened,) = open_children.nonzero()
        n_rows, starts = int(ends[-1]), np.zeros(len(opened) + 1, np.int64)
        starts[1:] = ends[1:][opened]
        if self._n_shared:
            most = max(limits.MAX_COUNTS, 4 * columns.table.values.size)
            what, remedy = "Sharing out rows with gaps makes {} cells", "Leave out many-level columns that have gaps."
            limits.check_limit(n_rows * (len(columns.entries) + 3), most, what, remedy)

        facts = WeightFacts() if self._n_shared else parents.facts
        rows, targets, moves = np.empty(n_rows, np.int32), np.empty(n_rows), np.empty(len(parents.rows), np.int32)
        weights = np.empty(0 if facts.all_ones else n_rows)
        copies = np.empty(n_rows + self._n_shared if self._n_shared else 0, np.int32)
        partition.move_rows(
            parents.starts, self._first_child, self.taken, self.shares, np.where(open_children, ends[:-1], -1),
            RowArrays(parents.rows, parents.targets, parents.weights), RowArrays(rows, targets, weights), moves, copies,
        )  # fmt: skip
        if facts.all_ones:
            weights = parents.weights[:n_rows]

        if self._n_shared or np.count_nonzero(self._n_branches > 2):
            columns = columns.moved(moves, copies, starts)
        elif len(columns.entries):
            columns.move_two_ways(parents.starts, self._first_child, ends, moves)
        totals, depth = self.totals.take(opened), parents.depth + 1
        return MemoryFrontier(starts, rows, targets, weights, facts, parents.data, columns, totals, ids, depth)
