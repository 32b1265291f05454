"""Which of a block's rows are at which open node, and how they move on. The kernels are those used in memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from whytree._base.dtypes import Codes, Flags, Floats, Integers, Positions
from whytree._base.kernels import kernel
from whytree.distributed import pool
from whytree.distributed.blocks import Block, changed_table
from whytree.distributed.survey import Coding
from whytree.engine import partition
from whytree.engine.count_table import RowArrays
from whytree.engine.frontier import Totals
from whytree.engine.partition import HIGHEST, LOWEST, MEAN, NO_CLASS_ROWS, RESIDUE, SQUARES, WEIGHT
from whytree.tree.nodes import SHARE, STAY
from whytree.tree.routes import Routes
from whytree.tree.routing import COLUMN, FIRST_SPLIT, choose_branch


class Holding(NamedTuple):
    """Node i has the positions from `starts[i]` up to `starts[i + 1]`. Within a node, rows are in order of class."""

    starts: Integers
    rows: Positions  # of the block
    weights: Floats | None  # None if all are 1
    checksum: int  # of the block, which is read afresh if its worker is lost
    class_rows: Floats = NO_CLASS_ROWS  # nodes × classes, which speed up counting if every weight is 1

    def targets(self, block: Block, positions: slice = slice(None), dtype: DTypeLike = np.float64) -> NDArray[Any]:
        if block.checksum != self.checksum:
            raise changed_table()
        targets = pool.empty(len(self.rows[positions]), dtype)
        _gather(block.targets, self.rows[positions], targets)
        return targets

    def read(self, block: Block) -> tuple[Positions, Floats, Floats]:
        """The rows, targets and weights, as the engine's kernels take them."""
        return self.rows, self.targets(block), pool.full(len(self.rows), 1) if self.weights is None else self.weights


@kernel
def _gather(values: NDArray[Any], rows: Positions, found: NDArray[Any]) -> None:
    for position in range(np.uint64(len(rows))):
        found[position] = values[np.uint64(rows[position])]


class Sums(NamedTuple):
    """What some blocks have at each of some nodes."""

    n_rows: Integers
    figures: Floats  # each class's weight, or the moments of `engine.partition`
    are_moments: bool

    @classmethod
    def of(
        cls, n_classes: int, starts: Integers, n_branches: Integers, taken: Positions, targets: Floats, weights: Floats,
        class_rows: Floats = NO_CLASS_ROWS,
    ) -> "Sums":  # fmt: skip
        """For the children of some nodes, over the rows that took one branch."""
        first_child = _first_children(n_branches)
        n_rows, figures = np.zeros(first_child[-1], np.int64), np.zeros((first_child[-1], n_classes or 6))
        if n_classes:
            is_shared, no_shares = taken == SHARE, np.zeros(len(n_rows))
            placed = np.where(is_shared, STAY, taken) if is_shared.any() else taken
            partition.count_classes(
                starts, first_child, placed, no_shares, targets, weights, class_rows, n_rows, figures
            )
        else:
            partition.count_moments(starts, first_child, taken, targets, weights, n_rows, figures)
        return cls(n_rows, figures, not n_classes)

    @staticmethod
    def add(*parts: "Sums") -> "Sums":
        n_rows, figures = np.sum([part.n_rows for part in parts], 0), np.array([part.figures for part in parts])
        are_moments = parts[0].are_moments
        return Sums(n_rows, _pool_moments(figures) if are_moments else figures.sum(axis=0), are_moments)

    def totals(self) -> Totals:
        if not self.are_moments:
            return Totals.of_counts(self.n_rows, self.figures)
        weight, mean, residue, squares, lowest, highest = np.ascontiguousarray(self.figures.T)
        return Totals.of_moments(self.n_rows, weight, mean, squares, lowest >= highest, residue)


def _pool_moments(parts: Floats) -> Floats:
    """Each part's sums are about its own mean, and are shifted to the common one, so that no digits cancel."""
    weight, mean, residue, squares, lowest, highest = parts.transpose(2, 0, 1)
    pooled = np.zeros(parts.shape[1:])
    pooled[:, WEIGHT], pooled[:, LOWEST], pooled[:, HIGHEST] = weight.sum(0), lowest.min(0), highest.max(0)
    held = pooled[:, WEIGHT] > 0
    means = (weight * mean).sum(0)[held] / pooled[held, WEIGHT]
    pooled[held, MEAN] = np.clip(means, pooled[held, LOWEST], pooled[held, HIGHEST])
    shift = mean - pooled[:, MEAN]
    pooled[:, RESIDUE] = (residue + weight * shift).sum(0)
    pooled[:, SQUARES] = (squares + shift * (2 * residue + weight * shift)).sum(0)
    return pooled


class Outcome(NamedTuple):
    """What a layer's splits did with the rows of some blocks."""

    placed: Sums  # for each child
    to_share: Sums  # for each parent: the rows that go down every branch, in shares that depend on all blocks
    missing_weight: Floats

    @staticmethod
    def add(*parts: "Outcome") -> "Outcome":
        placed, to_share, missing_weight = zip(*parts, strict=True)
        return Outcome(Sums.add(*placed), Sums.add(*to_share), np.sum(missing_weight, 0))


class Branches(NamedTuple):
    taken: NDArray[Any]  # for each position of a holding, in the narrowest type
    outcome: Outcome


def hold_all(block: Block, n_classes: int, per_row: float, class_factors: Floats | None) -> Holding:
    """The root's holding."""
    rows = np.argsort(block.targets, kind="stable") if n_classes else np.arange(len(block.targets))
    weights = None if block.weights is None else block.weights[rows]
    if per_row != 1:
        weights = (np.ones(len(rows)) if weights is None else weights) / per_row
    if class_factors is not None:
        weights = class_factors[block.targets[rows]] * (1 if weights is None else weights)
        rows, weights = rows[weights > 0], weights[weights > 0]
    class_rows = (
        np.bincount(block.targets, minlength=n_classes)[None].astype(np.float64)
        if n_classes and weights is None
        else NO_CLASS_ROWS
    )
    return Holding(np.array([0, len(rows)]), rows.astype(np.int32), weights, block.checksum, class_rows)


def sum_root(block: Block, holding: Holding, n_classes: int) -> Sums:
    rows, targets, weights = holding.read(block)
    return Sums.of(n_classes, holding.starts, np.ones(1, np.int64), np.zeros(len(rows), np.int32), targets, weights)


def take_branches(block: Block, holding: Holding, coding: Coding, routes: Routes) -> Branches:
    """Every node has at most one split, on one column."""
    (rows, targets, weights), starts = holding.read(block), holding.starts
    inner = np.flatnonzero(routes.n_branches)
    columns = routes.splits[routes.nodes[inner, FIRST_SPLIT], COLUMN]
    taken, missing_weight = pool.full(len(rows), STAY, np.int32), np.zeros(len(routes))
    for column in np.unique(columns):
        values = coding.values[column].view()
        values.flags.writeable = False  # as a table's cells are, so that one compiled version serves both
        at_nodes = starts, inner[columns == column], rows, weights
        _place(block.codes[column], values, routes.arrays, *at_nodes, taken, missing_weight)

    n_classes, shares_rows = coding.target.n_classes, (routes.missing == SHARE).astype(np.int64)
    placed = Sums.of(n_classes, starts, routes.n_branches, taken, targets, weights, holding.class_rows)
    kept = pool.full(len(taken), taken, np.min_scalar_type(-1 - int(routes.n_branches.max())))
    if not shares_rows.any():
        return Branches(kept, Outcome(placed, Sums(np.zeros(0, np.int64), np.zeros((0, 1)), False), missing_weight))
    together = np.where(taken == SHARE, np.int32(0), np.int32(STAY))
    to_share = Sums.of(n_classes, starts, np.ones(len(routes), np.int64), together, targets, weights)
    return Branches(kept, Outcome(placed, to_share, missing_weight))


@kernel
def _place(
    codes: Codes, values: Floats, routes: tuple[Integers, Integers, Floats, Integers], starts: Integers,
    nodes: Integers, rows: Positions, weights: Floats, taken: Positions, missing_weight: Floats,
) -> None:  # fmt: skip
    """For the nodes that ask about one column. Each asks once for each code that it meets."""
    asked_at, branch_of = np.zeros(len(values), np.int64), np.empty(len(values), np.int32)
    is_missed = np.empty(len(values), np.bool_)
    for node in nodes:
        for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            code = codes[np.uint64(rows[position])]
            if asked_at[code] != node + 1:
                # With no step between columns, a code is the place of its value.
                branch, by = choose_branch(values, np.int64(code), 0, routes[0], routes[1], routes[2], routes[3], node)
                asked_at[code], branch_of[code], is_missed[code] = node + 1, branch, by != 0
            taken[position] = branch_of[code]
            if is_missed[code]:
                missing_weight[node] += weights[position]


def outcome_of(lot: list[Branches]) -> Outcome:
    return Outcome.add(*(branches.outcome for branches in lot))


def move_on(holding: Holding, branches: Branches, children: tuple[Integers, Floats, Flags]) -> Holding:
    """The holding of the next layer. `children` is each node's number of them, their shares, and which are open."""
    n_branches, shares, is_open = children
    sizes, to_share = branches.outcome.placed.n_rows, branches.outcome.to_share.n_rows
    n_shared = int(to_share.sum())
    if n_shared:
        sizes = sizes + to_share.repeat(n_branches) * (shares > 0)
    ends = np.append(0, np.cumsum(sizes * is_open))
    n_rows, all_ones = int(ends[-1]), holding.weights is None and not n_shared
    rows, weights = pool.empty(n_rows, np.int32), pool.empty(0 if all_ones else n_rows)
    moves, copies = pool.empty(len(holding.rows), np.int32), pool.empty(n_rows + n_shared if n_shared else 0, np.int32)
    taken, no_targets = pool.full(len(branches.taken), branches.taken, np.int32), np.empty(0)
    old_weights = pool.full(0 if all_ones else len(taken), 1) if holding.weights is None else holding.weights
    partition.move_rows(
        holding.starts, _first_children(n_branches), taken, shares, np.where(is_open, ends[:-1], -1),
        RowArrays(holding.rows, no_targets, old_weights), RowArrays(rows, no_targets, weights), moves, copies,
    )  # fmt: skip
    placed = branches.outcome.placed
    class_rows = placed.figures[is_open] if all_ones and not placed.are_moments else NO_CLASS_ROWS
    return Holding(ends[np.append(is_open, True)], rows, None if all_ones else weights, holding.checksum, class_rows)


def _first_children(n_branches: Integers) -> Integers:
    return np.append(0, np.cumsum(n_branches))
