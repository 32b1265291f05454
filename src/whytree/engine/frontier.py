"""What the growing loop and the algorithms ask of the data, wherever it is held."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree._base.kernels import inlined, kernel
from whytree._base.threads import Threads
from whytree.data.schema import Schema
from whytree.data.target import Target
from whytree.data.weights import WeightKind, WeightTotals
from whytree.engine.count_table import CountTable
from whytree.engine.recorder import Recorder
from whytree.engine.search import Search, SearchParams
from whytree.tree.nodes import Stop
from whytree.tree.routes import Routes
from whytree.tree.tree import N_RIVALS, Tree

Result = TypeVar("Result")

# Gains are tied within this part of a node's scale. It is far above rounding error, and far below what data can show.
TIE_TOLERANCE = 1e-11
LEAST_TOLERANCE = 1e-300


@dataclass(frozen=True)
class Run:
    """The circumstances of one fit."""

    threads: Threads = field(default_factory=Threads)
    seed: int | None = None  # set if the settings call for chance
    recorder: Recorder | None = None  # set when the fit is replayed for a lesson


@dataclass(frozen=True, eq=False)
class Totals:
    """What the rows of each of some nodes add up to."""

    n_rows: Integers
    weight: Floats
    sums: Floats  # as in a count table, with the mean as centre
    mean: Floats  # zero for classes
    pure: Flags  # every row has the same target

    def __len__(self) -> int:
        return len(self.weight)

    @classmethod
    def of_counts(cls, n_rows: Integers, counts: Floats) -> "Totals":
        weight, pure = _add_counts(counts)
        return cls(n_rows, weight, counts, np.zeros(len(counts)), pure)

    @classmethod
    def of_moments(
        cls, n_rows: Integers, weight: Floats, mean: Floats, squares: Floats, pure: Flags, residue: Floats | float = 0.0
    ) -> "Totals":
        """`residue` is Σw·d, which the rounding of a large mean leaves far enough from zero to break ties."""
        sums = np.empty((len(weight), 3))
        sums[:, 0], sums[:, 1], sums[:, 2] = weight, residue, squares
        return cls(n_rows, weight, sums, mean, pure)

    @classmethod
    def join(cls, parts: Sequence["Totals"]) -> "Totals":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def take(self, nodes: Any) -> "Totals":
        return Totals(self.n_rows[nodes], self.weight[nodes], self.sums[nodes], self.mean[nodes], self.pure[nodes])

    def tolerance(self, criterion: str) -> Floats:
        """How near two gains at each node must be to count as tied."""
        if criterion in ("gini", "entropy"):
            scale = self.weight
        elif criterion == "poisson":
            scale = self.weight * self.mean
        else:
            scale = np.sqrt(self.sums[:, 2] * self.weight) if criterion == "absolute_error" else self.sums[:, 2]
        return np.maximum(TIE_TOLERANCE * scale, LEAST_TOLERANCE)


@dataclass(frozen=True, eq=False)
class Choice:
    """What an algorithm decided for each open node."""

    routes: Routes
    stop: Integers  # why, for a node that it left a leaf
    gain: Floats
    columns: Integers  # nodes × (1 + N_RIVALS): the best column and then its rivals, or -1
    scores: Floats  # beside them
    min_share: float = 0.0  # a branch with no more than this part of the weight gets none of a shared row
    # A branch for each of the frontier's rows, if training places rows otherwise than prediction does.
    taken: Positions | None = None
    shares: Floats | None = None  # each branch's part of a shared row, if not its part of the weight that was placed

    @classmethod
    def of_routes(cls, routes: Routes, min_share: float = 0.0, shares: Floats | None = None) -> "Choice":
        """For sending rows down questions that are settled already."""
        blank = np.zeros(len(routes), np.int64), np.zeros(len(routes)), np.empty((0, 0), np.int64), np.empty((0, 0))
        return cls(routes, *blank, min_share, shares=shares)

    @classmethod
    def join(cls, choices: Sequence["Choice"]) -> "Choice":
        if len(choices) == 1:
            return choices[0]
        ends = np.cumsum([len(choice.stop) for choice in choices])
        parts = [(slice(end - len(each.stop), end), each.routes) for each, end in zip(choices, ends, strict=True)]
        arrays = [np.concatenate([getattr(each, name) for each in choices]) for name in _CHOICE_ARRAYS]
        stop, gain, columns, scores = arrays
        return cls(Routes.gather(int(ends[-1]), parts), stop, gain, columns, scores, choices[0].min_share)


_CHOICE_ARRAYS = ("stop", "gain", "columns", "scores")


class Frontier(Protocol):
    """The nodes of one layer that are still open, with their rows."""

    schema: Schema
    target: Target
    totals: Totals
    ids: Integers  # the nodes' numbers in the tree as it is grown
    depth: int

    def batches(self) -> Iterable["Frontier"]:
        """The nodes in runs, each small enough for its count tables to be held at once."""

    def search(self, columns: Integers, work: Callable[[CountTable], Result], centred: bool = True) -> list[Result]:
        """Call `work`, perhaps on several threads, with count tables that cover the columns in their order."""

    def with_squared_weights(self) -> "Frontier":
        """The same nodes, for a `search` whose count tables hold Σw² in place of Σw."""

    def search_cuts(self, columns: Integers, params: SearchParams) -> list[Search]:
        """The best cut of each column at each node."""

    def search_subsets(self, columns: Integers, params: SearchParams) -> list[Search]:
        """The best division of each column's levels at each node."""

    def divide(self, choice: Choice) -> "Children":
        """Send the rows down the chosen splits."""


class Children(Protocol):
    """The children of a frontier's nodes, in order."""

    totals: Totals
    shares: Floats  # of each child
    missing_weight: Floats  # of each parent

    def rows_of(self, child: int) -> tuple[Any, Floats]:
        """A child's table rows and their weights, for a lesson."""

    def keep(self, open_children: Flags, ids: Integers) -> Frontier:
        """The next frontier, whose nodes have these numbers. This uses up the last one."""


class Source(Protocol):
    """Training data."""

    @property
    def schema(self) -> Schema: ...

    @property
    def target(self) -> Target: ...

    @property
    def n_rows(self) -> int:
        """Including any of weight zero."""

    @property
    def weight_kind(self) -> WeightKind | None: ...

    @property
    def per_row(self) -> float:
        """What the table's own weights have been divided by."""

    @property
    def class_factors(self) -> Floats | None:
        """What each class's weights have been multiplied by."""

    @property
    def weight_totals(self) -> WeightTotals:
        """Of the table's own weights."""

    def class_rows(self) -> Integers:
        """How many rows each class has."""

    def class_totals(self) -> Floats:
        """How much weight each class has."""

    def rows_written_out(self, tree: Tree) -> Integers:
        """How many rows come to each node of a tree, if the weights are counts."""

    def with_weights_as(self, kind: WeightKind | None, per_row: float = 1.0) -> Self:
        """The same rows, with their weights taken for this kind and divided by `per_row`."""

    def with_class_weights(self, factors: Floats) -> Self:
        """The same rows, each with its weight multiplied by its class's factor."""

    def root(self, run: Run) -> Frontier:
        """A frontier of one node, with every row of positive weight."""


def stops(*reasons: tuple[Flags, Stop]) -> Integers:
    """For each node, the first reason that applies to it."""
    found = np.zeros(len(reasons[0][0]), np.int64)
    for applies, reason in reversed(reasons):
        found[applies] = int(reason)
    return found


@kernel
def _add_counts(counts: Floats) -> tuple[Floats, Flags]:
    """Each node's weight, and whether it has one class at most. NumPy is slow along so short an axis."""
    weight, pure = np.empty(len(counts)), np.empty(len(counts), np.bool_)
    for node in range(len(counts)):
        total, n_present = 0.0, 0
        for label in range(counts.shape[1]):
            total, n_present = total + counts[node, label], n_present + (counts[node, label] > 0)
        weight[node], pure[node] = total, n_present <= 1
    return weight, pure


@kernel
def largest_counts(counts: Floats) -> Floats:
    largest = np.zeros(len(counts))
    for node in range(len(counts)):
        for label in range(counts.shape[1]):
            largest[node] = max(largest[node], counts[node, label])
    return largest


@kernel
def rank_columns(scores: Floats, tolerance: Floats) -> tuple[Integers, Floats]:
    """From columns × nodes of scores, the `columns` and `scores` of a choice. A tie goes to the earlier column."""
    n_nodes = scores.shape[1]
    columns, best = np.empty((n_nodes, 1 + N_RIVALS), np.int64), np.empty((n_nodes, 1 + N_RIVALS))
    for node in range(n_nodes):
        for rank in range(1 + N_RIVALS):
            columns[node, rank], best[node, rank] = -1, 0.0
        its_columns, its_best = columns[node], best[node]
        for column in range(len(scores)):
            rank_column(its_columns, its_best, column, scores[column, node], tolerance[node])
    return columns, best


@inlined
def rank_column(columns: Integers, best: Floats, column: int, score: float, tolerance: float) -> None:
    """Put a column in its place among a node's best so far, where -1 marks a place that is free."""
    rank = 1 + N_RIVALS
    while rank and score > -np.inf and (columns[rank - 1] < 0 or score > best[rank - 1] + tolerance):
        rank -= 1
        if rank < N_RIVALS:
            columns[rank + 1], best[rank + 1] = columns[rank], best[rank]
    if rank <= N_RIVALS:
        columns[rank], best[rank] = column, score
