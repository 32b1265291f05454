"""Growing a C5.0 tree, or growing some of its branches afresh."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree.algorithms.c50.learner import C50
from whytree.algorithms.c50.params import C50Params
from whytree.algorithms.c50.scoring import NEARLY
from whytree.algorithms.common.gain_ratio import leaf_errors
from whytree.engine.frontier import Choice, Run, Totals
from whytree.engine.grow import grow
from whytree.engine.memory import MemoryFrontier, TrainingSet
from whytree.engine.recorder import Recorder
from whytree.tree.edit import make_leaves
from whytree.tree.nodes import STAY, Stop
from whytree.tree.routes import Routes
from whytree.tree.routing import COLUMN, CUTS, FIRST_KEY, FIRST_SPLIT, KIND
from whytree.tree.tree import N_RIVALS, Tree


@dataclass(frozen=True, eq=False)
class Grown:
    tree: Tree  # without the splits that save no errors
    n_nodes: int  # with them


@dataclass(frozen=True, eq=False)
class BranchesToRegrow:
    """Branches that are to be grown afresh. Each one's rows follow the last one's."""

    slots: Integers
    depths: Integers
    sizes: Integers
    rows: Positions
    weights: Floats


class Collapse(NamedTuple):
    """The splits that save no training errors, and the errors of each node as a leaf and of the leaves below it."""

    idle: Flags
    errors: Floats
    below: Floats


def grow_tree(root: MemoryFrontier, params: C50Params, run: Run) -> Grown:
    """Grow a tree, and remove the splits that save no training errors. The root's rows are moved, so it cannot be used
    again.
    """
    return _grow(root, C50(params), params.max_depth, run.recorder)


def regrow(to_regrow: BranchesToRegrow, first_number: int, data: TrainingSet, params: C50Params, run: Run) -> Grown:
    """All the branches at once, as the children of a root that stands for no node, and is numbered `first_number`."""
    rows = replace(data.take(to_regrow.rows.astype(np.int64)), weights=to_regrow.weights)
    recorder = run.recorder.for_regrowth(first_number) if run.recorder and run.recorder.is_listening else None
    grown = _grow(rows.root(run), _Regrower(params, to_regrow), None, recorder)
    if run.recorder and recorder:
        run.recorder.keep_regrowth(recorder, first_number, to_regrow.rows)
    return replace(grown, tree=replace(grown.tree, grown_as=grown.tree.grown_as + first_number))


def _grow(root: MemoryFrontier, learner: C50, max_depth: int | None, recorder: Recorder | None) -> Grown:
    tree = grow(root, learner, max_depth, recorder)
    return finish_growth(tree, learner.params, recorder, keeps_root=isinstance(learner, _Regrower))


def finish_growth(tree: Tree, params: C50Params, recorder: Recorder | None, keeps_root: bool = False) -> Grown:
    # A threshold is lowered to a value that occurs in training, which sends every training row the same way.
    routes = tree.routes
    splits = routes.splits[routes.nodes[~tree.is_leaf, FIRST_SPLIT]]
    cuts = splits[splits[:, KIND] == CUTS]
    keys = cuts[:, FIRST_KEY]
    routes.keys[keys] = params.observed.at_most(cuts[:, COLUMN], routes.keys[keys]) + 0.0  # no minus zero
    return Grown(_collapse(tree, recorder, keeps_root), len(tree))


def _collapse(tree: Tree, recorder: Recorder | None, keeps_root: bool) -> Tree:
    """Remove the subtrees that make no fewer training errors than a leaf."""
    own = leaf_errors(tree)
    below, idle = np.where(tree.is_leaf, own, 0.0), np.zeros(len(tree), bool)
    for layer in reversed(tree.layers):
        idle[layer] = ~tree.is_leaf[layer] & (below[layer] >= NEARLY * own[layer])
        if layer.start:
            np.add.at(below, tree.parent[layer], np.where(idle[layer], own[layer], below[layer]))
    idle[0] &= not keeps_root
    if recorder:
        recorder.note(Collapse(idle, own, below))
    return make_leaves(tree, idle, Stop.COLLAPSED)


class _Regrower(C50):
    """Deals the rows out to the branches, and then grows each as usual, from the depth where it lies."""

    def __init__(self, params: C50Params, to_regrow: BranchesToRegrow) -> None:
        super().__init__(params)
        self._to_regrow = to_regrow
        self._depths: Integers | None = None  # of the nodes that were made last

    def stops(self, totals: Totals) -> Integers:
        if self._depths is None:
            return np.zeros(1, np.int64)
        found = np.where(self._depths >= (self.params.max_depth or np.inf), Stop.MAX_DEPTH.value, super().stops(totals))
        self._open_depths = self._depths[(found == 0) & ~totals.pure]
        return found

    def choose(self, frontier: MemoryFrontier) -> Choice:
        if frontier.depth:
            choice = super().choose(frontier)
            self._depths = np.repeat(self._open_depths + 1, choice.routes.n_branches)
            return choice
        self._depths, sizes, none = self._to_regrow.depths, self._to_regrow.sizes, np.zeros(1, np.int64)
        routes = Routes.of_levels(none, np.zeros(2, np.int64), np.empty(0), none[:0], len(sizes), STAY)
        taken = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[frontier.rows]
        shape = 1, 1 + N_RIVALS
        return Choice(routes, none, np.zeros(1), np.full(shape, -1), np.zeros(shape), taken=taken)
