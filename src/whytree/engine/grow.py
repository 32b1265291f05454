"""The growing loop, which every algorithm shares: one layer at a time, until no node is open."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from whytree._base import limits
from whytree._base.dtypes import Integers
from whytree._base.threads import Threads
from whytree.engine.builder import Batch, TreeBuilder
from whytree.engine.depth_first import DepthFirst, PlainParams, can_finish
from whytree.engine.frontier import Children, Choice, Frontier, Totals
from whytree.engine.memory import MemoryFrontier
from whytree.engine.progress import Progress, current_listener
from whytree.engine.recorder import Recorder
from whytree.tree.nodes import Stop
from whytree.tree.tree import Tree


class Learner(Protocol):
    """What an algorithm brings to the loop. One that has `plain_params` lets `depth_first` finish its trees."""

    impurity_name: str  # a criterion of `search.CRITERIA`, which the nodes report
    score_name: str

    def stops(self, totals: Totals) -> Integers:
        """For new nodes, a `Stop` for each that is not worth searching. The loop itself stops pure and empty ones."""

    def choose(self, frontier: Any) -> Choice:
        """Split each open node, or leave it a leaf. The figures of the last choice are kept for a recorder."""


def grow(frontier: Frontier, learner: Learner, max_depth: int | None = None, recorder: Recorder | None = None) -> Tree:
    """Grow a tree from a root, which is used up."""
    depths = np.array([frontier.depth])
    stop = _stops(frontier.totals, depths, learner, max_depth)
    builder = TreeBuilder(frontier.totals, stop)
    if recorder and isinstance(frontier, MemoryFrontier) and recorder.watches(0):
        recorder.note_rows(0, frontier.rows, frontier.weights)

    if stop[0] == 0:
        _grow_frontier(builder, frontier, depths, learner, max_depth, recorder)
    threads = frontier.threads if isinstance(frontier, MemoryFrontier) else Threads()
    (tree,) = builder.trees(learner.impurity_name, learner.score_name, threads)
    if recorder:
        recorder.note_grown(tree)
    return tree


def grow_together(roots: Sequence[MemoryFrontier], learner: Learner, max_depth: int | None = None) -> list[Tree]:
    """A tree from each root, by a learner that treats every node alike. The roots may lie at different depths.

    A layer costs a millisecond or two however few its rows are, and trees that share their layers share that cost.
    """
    if len(roots) == 1:
        return [grow(roots[0], learner, max_depth)]
    totals, depths = Totals.join([root.totals for root in roots]), np.array([root.depth for root in roots])
    stops = _stops(totals, depths, learner, max_depth)
    builder = TreeBuilder(totals, stops)
    if len(ids := np.flatnonzero(stops == 0)):
        frontier = MemoryFrontier.side_by_side([roots[at] for at in ids.tolist()], ids)
        _grow_frontier(builder, frontier, depths[ids], learner, max_depth, None)
    return builder.trees(learner.impurity_name, learner.score_name, roots[0].threads)


def _grow_frontier(
    builder: TreeBuilder,
    frontier: Frontier,
    depths: Integers,
    learner: Learner,
    max_depth: int | None,
    recorder: Recorder | None,
) -> None:
    n_classes, whole_weight, listener = frontier.target.n_classes, frontier.totals.weight.sum(), current_listener()
    plain: PlainParams | None = None if recorder else getattr(learner, "plain_params", None)
    while True:
        if plain and isinstance(frontier, MemoryFrontier) and can_finish(frontier, plain):
            part = frontier.totals.weight.sum() / whole_weight / len(frontier.rows)  # that each row stands for
            growth = DepthFirst(frontier, depths, plain, max_depth)
            for _ in growth.rounds(builder):
                _check_size(builder.n_nodes, n_classes)
                if listener:
                    listener(Progress(growth.depth, builder.n_nodes, float(1 - part * growth.open_rows)))
            return
        choice = Choice.join([learner.choose(batch) for batch in frontier.batches()])
        first_id, n_children = builder.n_nodes, int(choice.routes.n_branches.sum())
        _check_size(first_id + n_children, n_classes)
        children = frontier.divide(choice)
        if recorder:
            _record(recorder, learner, frontier, choice, children, first_id)
        depths = (depths + 1).repeat(choice.routes.n_branches)
        new_stops = _stops(children.totals, depths, learner, max_depth)
        builder.add(Batch(frontier.ids, choice, children.missing_weight, children.totals, new_stops, children.shares))
        is_open = new_stops == 0
        (opened,) = is_open.nonzero()
        if listener:
            unsettled = children.totals.weight[is_open].sum() / whole_weight
            listener(Progress(frontier.depth + 1, builder.n_nodes, float(1 - unsettled)))
        if not len(opened):
            return
        frontier, depths = children.keep(is_open, first_id + opened), depths[opened]
        del children  # which holds the last layer's rows


def _stops(totals: Totals, depths: Integers, learner: Learner, max_depth: int | None) -> Integers:
    if max_depth is None:
        found = learner.stops(totals)
    else:
        too_deep = depths >= max_depth
        found = np.where(too_deep, int(Stop.MAX_DEPTH), 0 if too_deep.all() else learner.stops(totals))
    found[totals.pure] = int(Stop.PURE)
    found[totals.n_rows == 0] = int(Stop.EMPTY)
    return found


def _check_size(n_nodes: int, n_classes: int) -> None:
    remedy = "Set max_depth, leave out columns that identify rows, or use a regressor if the target is a quantity."
    limits.check_limit(n_nodes, limits.MAX_NODES, "The tree would have at least {} nodes", remedy)
    limits.check_limit(n_nodes * n_classes, limits.MAX_COUNTS, "The tree would hold at least {} class counts", remedy)


def _record(
    recorder: Recorder, learner: Learner, frontier: Frontier, choice: Choice, children: Children, first_id: int
) -> None:
    assert isinstance(frontier, MemoryFrontier)
    for index, node in enumerate(frontier.ids.tolist()):
        if recorder.watches(node):
            recorder.note_choice(learner, frontier, choice, index)
    for child in range(len(children.totals)):
        if recorder.watches(first_id + child):
            recorder.note_rows(first_id + child, *children.rows_of(child))
