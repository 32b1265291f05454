"""Choosing a tree's size by cross-validation (Breiman et al. 1984, section 3.4), for any algorithm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import sqrt
from typing import Any, NamedTuple

import msgspec
import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree.algorithms.common.folds import folds
from whytree.algorithms.common.learned import Learned
from whytree.algorithms.common.pruning_settings import N_FOLDS, STANDARD_ERRORS, PruningSettings
from whytree.algorithms.common.pruning_settings import cv_parameter as cv_parameter
from whytree.algorithms.pruning.complexity import ROUNDING, Loss, Subtrees
from whytree.engine.frontier import Run
from whytree.engine.memory import MemoryFrontier, TrainingSet
from whytree.engine.recorder import Recorder
from whytree.tree.model import ComplexityRow
from whytree.tree.notes import Note, note
from whytree.tree.prediction import descend
from whytree.tree.tree import Tree

CELLS_AT_ONCE = 10_000_000  # folds are grown together up to this many rows × (columns + classes)


class ChosenSize(NamedTuple):
    """How the size of a tree was chosen from its complexity table."""

    subtrees: Subtrees
    table: tuple[ComplexityRow, ...]
    loss_name: str
    size: int  # the row of the table that was chosen
    best: int | None  # the row of least error, if cross-validation chose
    n_standard_errors: float


def cross_prune(
    settings: PruningSettings,
    data: TrainingSet,
    root: MemoryFrontier,
    grow_on: Callable[[Sequence[MemoryFrontier], Recorder | None], list[Tree]],
    loss: Loss,
    run: Run,
) -> Learned:
    """Grow a tree, and prune it as the settings say. Without `prune`, it is left as it was grown.

    `root` holds the rows of `data`, whose weights it may have altered. `grow_on` gets it or some parts of it, and for
    each returns a tree that is ready to predict, with counts in the weights of `data` (see `CostModel.with_answers`).
    """
    if settings.prune is None:
        return Learned(tuple(grow_on([root], run.recorder)))
    subtrees = Subtrees.of(grow_on([root.reweighted(root.data.weights)], run.recorder)[0], loss)

    def grow_folds(roots: Sequence[MemoryFrontier], parts: Floats) -> list[Subtrees]:
        return [Subtrees.of(tree, loss) for tree in grow_on(roots, None)]

    table = cross_validate_sizes(settings.cv, data, root, subtrees, grow_folds, loss, run.seed)
    return choose_size(settings, subtrees, table, loss, run.recorder)


def choose_size(
    settings: PruningSettings,
    subtrees: Subtrees,
    table: tuple[ComplexityRow, ...],
    loss: Loss,
    recorder: Recorder | None,
) -> Learned:
    """The subtree that the rule picks from a table; the largest if there is no rule to apply."""
    size, best, n_standard_errors = len(table) - 1, None, float(STANDARD_ERRORS.get(settings.cv_rule, settings.cv_rule))
    if settings.prune == "cv" and table[0].cv_error is not None:
        errors = np.array([row.cv_error for row in table])
        best = int(np.argmax(errors <= errors.min() + ROUNDING))
        room = n_standard_errors * (table[best].cv_standard_error or 0.0)
        size = int(np.argmax(errors <= errors[best] + room + ROUNDING))
    if recorder:
        recorder.note(ChosenSize(subtrees, table, loss.name, size, best, n_standard_errors))
    notes: tuple[Note, ...] = ()
    if best is not None and size == 0 and not subtrees.tree.is_leaf[0]:
        notes = (note("all_pruned"),)
    # The folds tried the size at the geometric mean of its range of prices.
    cp = None if best is None else sqrt(table[size].cp) * sqrt(table[max(size - 1, 0)].cp)
    return Learned((subtrees.subtree(size),), notes=notes, complexity_table=table, cp=cp)


def cross_validate_sizes(
    cv: Any,
    data: TrainingSet,
    root: MemoryFrontier,
    subtrees: Subtrees,
    grow_folds: Callable[[Sequence[MemoryFrontier], Floats], list[Subtrees]],
    loss: Loss,
    seed: int | None,
) -> tuple[ComplexityRow, ...]:
    """The complexity table with each size's error on held-out rows, if there are rows to hold out.

    `grow_folds` gets the rows of some folds, sorted already, and each one's part of the whole weight, which prices are
    scaled by.
    """
    table, cps, whole_weight = subtrees.table(), subtrees.cps, data.weights.sum()
    # A size is best over a range of prices, and is tried at the range's geometric mean.
    prices = np.append(10 * cps[0], np.sqrt(cps[1:]) * np.sqrt(cps[:-1])) * subtrees.scale
    held_out = _HeldOut(loss, subtrees.scale / whole_weight, np.zeros((2, len(cps) + 1)))
    tested = np.zeros(data.n_rows)
    dealt = folds(data, N_FOLDS if cv is None else cv, seed or 0)
    alteration = 1.0 if root.data is data else root.data.weights / np.where(data.weights > 0, data.weights, 1)
    all_rows = _without_exposure(data, data.weights).sum()
    at_once = max(1, CELLS_AT_ONCE // (data.n_rows * (len(data.schema.columns) + data.target.n_classes)))
    while some := list(islice(dealt, at_once)):
        parts = np.array([_without_exposure(data, fold.training).sum() for fold in some]) / all_rows
        grown = grow_folds([root.reweighted(fold.training * alteration) for fold in some], parts)
        for sequence, part, fold in zip(grown, parts, some, strict=True):
            first_size = Subtrees.sizes_below(sequence.links.complexity, prices * part)
            held_out.add(sequence.tree, first_size, fold.test_set(data))
            tested += fold.test
            if fold.test_table:
                data, tested = fold.test_table, fold.test_table.weights
        del fold  # or its weights would last through the next fold's growth
    if not tested.any():
        return table

    mean, mean_square = np.maximum(np.cumsum(held_out.changes, axis=1)[:, :-1], 0) / tested.sum()
    mean_square *= _without_exposure(data, tested).sum() / tested.sum()
    n_tested = data.sizes[tested > 0].sum()
    if data.weight_kind != "sampling":  # weights count as repeats of a row, but never as less than one row each
        n_tested = max(n_tested, _without_exposure(data, data.weights)[tested > 0].sum())
    standard_error = np.sqrt(np.maximum(mean_square - mean**2, 0) / n_tested)
    return tuple(
        msgspec.structs.replace(row, cv_error=error, cv_standard_error=spread)
        for row, error, spread in zip(table, mean.tolist(), standard_error.tolist(), strict=True)
    )


def _without_exposure(data: TrainingSet, weights: Floats) -> Floats:
    """With rates, as in rpart, it is rows that make up a fold and that have errors, not units of exposure."""
    return weights if data.exposures is None else weights / data.exposures


@dataclass(frozen=True)
class _HeldOut:
    """Σ w·e and Σ w·e² over the held-out rows, as changes from each size to the next."""

    loss: Loss
    unit: float  # of the errors e: the root's mean
    changes: Floats

    def add(self, tree: Tree, first_size: Integers, test: TrainingSet) -> None:
        """Add the errors of some held-out rows for every size of the tree.

        As the tree shrinks, the node that answers a row moves from its leaf up toward the root. Each node answers for a
        range of sizes: those that have its parent's split but not its own.
        """
        n_places = self.changes.shape[1]
        nodes = descend(tree, test.table)
        targets, weights, until = test.targets, test.weights, np.full(test.n_rows, n_places - 1)
        exposures = np.ones(test.n_rows) if test.exposures is None else test.exposures
        since_of = np.append(first_size, 0)[tree.parent]
        # Most nodes answer at no size, so each points to the nearest above it that does.
        answers, above = since_of < first_size, tree.parent.copy()
        for layer in tree.layers[2:]:
            parents = tree.parent[layer]
            above[layer] = np.where(answers[parents], parents, above[parents])
        while len(nodes):
            since, errors = since_of[nodes], self.loss.errors(tree, nodes, targets) / self.unit
            for changes, amounts in zip(self.changes, (weights * errors, weights * exposures * errors**2), strict=True):
                changes += np.bincount(since, amounts, n_places) - np.bincount(until, amounts, n_places)
            goes_on = since > 0
            nodes, targets, weights, until = above[nodes[goes_on]], targets[goes_on], weights[goes_on], since[goes_on]
            exposures = exposures[goes_on]
