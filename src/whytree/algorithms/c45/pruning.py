"""What C4.5 does to a grown tree: it collapses splits that save no errors, and then prunes by estimated errors."""

from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Flags, Floats
from whytree.algorithms.c45.draft import Draft
from whytree.algorithms.c45.pruning_by_totals import prune_by_totals
from whytree.algorithms.c45.raising import Sorter, prune_rows
from whytree.algorithms.c45.settings import COLLAPSE_MARGIN, C45Settings
from whytree.algorithms.common.branch_order import SortingRoom
from whytree.algorithms.common.error_bounds import ErrorBound
from whytree.algorithms.common.gain_ratio import leaf_errors
from whytree.engine.frontier import Run, Source
from whytree.engine.memory import TrainingSet
from whytree.engine.recorder import Recorder
from whytree.tree.edit import make_leaves
from whytree.tree.nodes import Stop
from whytree.tree.tree import Tree


class Collapse(NamedTuple):
    """The training errors of each node as a leaf and of the leaves below it, and the splits that save none."""

    tree: Tree
    errors: Floats
    below: Floats
    useless: Flags


class PruningBound(NamedTuple):
    """How errors on new rows are estimated."""

    bound: ErrorBound
    confidence: float  # as the user gave it


class Judgement(NamedTuple):
    """One decision about a split. A node is judged again after a branch above it is raised."""

    node: int
    bound: ErrorBound
    leaves: Floats  # the class counts of the leaves below it
    raised_leaves: Floats | None  # those of its largest branch's leaves, if that were raised
    outcome: int


def collapse(tree: Tree, recorder: Recorder | None) -> Tree:
    errors = leaf_errors(tree)
    below = tree.sum_over_leaves(errors)
    useless = below >= errors - COLLAPSE_MARGIN
    if recorder:
        recorder.note(Collapse(tree, errors, below, useless))
    return make_leaves(tree, useless, Stop.COLLAPSED)


def prune(tree: Tree, settings: C45Settings, data: Source, run: Run) -> Tree:
    """Prune from the leaves up, by estimated errors.

    Each split is compared with two simpler trees: a leaf, and its largest branch put in its place (subtree raising).
    """
    if len(tree) == 1:
        return tree
    draft, bound, raises = Draft(tree), ErrorBound.of_j48(settings.confidence), bool(settings.subtree_raising)
    if run.recorder:
        run.recorder.note(PruningBound(bound, settings.confidence))
    if isinstance(data, TrainingSet):
        _prune_in_memory(draft, bound, raises, data, run.recorder)
    else:
        prune_by_totals(draft, (bound.confidence, bound.deviate), raises, data, run)
    return draft.finish()


def _prune_in_memory(
    draft: Draft, bound: ErrorBound, raises: bool, data: TrainingSet, recorder: Recorder | None
) -> None:
    grown_as, load, trial = draft.tree.grown_as, draft.load, draft.trial
    watched = np.fromiter(map(recorder.watches, grown_as.tolist()), bool) if recorder else np.zeros(len(load), bool)
    rows = np.flatnonzero((data.weights > 0) & raises).astype(np.int32)
    room, has_gap = SortingRoom.of(len(rows)), np.asarray(np.isnan(data.table.values).any(axis=1))
    sorter = Sorter(data.table.cells, draft.routes.arrays, data.targets.astype(np.int32), has_gap, room)
    figures = load, trial, (bound.confidence, bound.deviate)
    history = prune_rows(sorter, draft.shape, *figures, rows, data.weights[rows], watched, draft.listing)
    for origin, outcome, leaves, raised in history:
        assert recorder is not None
        recorder.note(Judgement(int(grown_as[origin]), bound, leaves, raised if len(raised) else None, outcome))
