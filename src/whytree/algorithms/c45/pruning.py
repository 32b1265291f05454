"""What C4.5 does to a grown tree: it collapses splits that save no errors, and then prunes by estimated errors."""

import math

import numpy as np

from whytree.algorithms.c45.pruning_lesson import judgement_steps, method_steps, record_collapse
from whytree.algorithms.c45.settings import COLLAPSE_MARGIN, EPSILON, PRUNING_MARGIN, C45Settings
from whytree.algorithms.draft import Draft
from whytree.algorithms.error_bounds import ErrorBound
from whytree.algorithms.passing import Passer, passer_for
from whytree.data.raw import Integers
from whytree.engine.frontier import Run, Source
from whytree.engine.recorder import Recorder
from whytree.tree.nodes import Stop
from whytree.tree.tree import Tree


def collapse(tree: Tree, recorder: Recorder | None) -> Tree:
    errors = tree.weight - tree.counts.max(axis=1)
    below = tree.sum_over_leaves(errors)
    useless = below >= errors - COLLAPSE_MARGIN
    if recorder:
        record_collapse(recorder, tree, errors, below, useless)
    return tree.cut(useless, Stop.COLLAPSED)


def prune(tree: Tree, settings: C45Settings, data: Source, run: Run) -> Tree:
    if len(tree) == 1:
        return tree
    draft = Draft(tree)
    passer = passer_for(data, run, draft, EPSILON) if settings.subtree_raising else None
    bound = ErrorBound.of_j48(settings.confidence)
    if run.recorder:
        run.recorder.add_general("How pruning estimates errors", method_steps(bound, settings.confidence))
    _Pruner(draft, bound, passer, run.recorder).run()
    return draft.finish()


class _Pruner:
    """A node is judged once its children have been: as a leaf, as it is, and with its largest branch raised."""

    def __init__(self, draft: Draft, bound: ErrorBound, passer: Passer | None, recorder: Recorder | None) -> None:
        self.draft, self.bound, self.passer, self.recorder = draft, bound, passer, recorder
        self.estimate = np.zeros(len(draft.origin))  # of a node's subtree once it is judged; until then, as a leaf
        self.n_awaited = np.zeros(len(draft.origin), np.int64)  # its children that are still to be judged
        self.ready: list[int] = []

    def run(self) -> None:
        self._open(0)
        trials: dict[int, Integers] = {}
        while self.ready:
            node = self.ready.pop()
            # Raising a leaf would only make the node a leaf, which is tried anyway.
            if self.passer and self.draft.n_children[largest := self._largest_child(node)]:
                trials[node] = self.draft.subtree(largest)
            else:
                self._judge(node, None)
            if self.passer and trials and (len(trials) >= self.passer.at_once or not self.ready):
                self.passer.send(trials)
                for node, subtree in trials.items():
                    self._judge(node, subtree)
                trials = {}

    def _open(self, top: int) -> None:
        """Have every split from here down judged."""
        draft = self.draft
        nodes = draft.subtree(top)
        self.estimate[nodes] = self.bound.estimates(draft.load.counts, nodes)
        inner = nodes[draft.n_children[nodes] > 0]
        np.add.at(self.n_awaited, draft.parent[inner[1:]], 1)
        self.ready += inner[self.n_awaited[inner] == 0][::-1].tolist()

    def _largest_child(self, node: int) -> int:
        """The last, on a tie."""
        children = self.draft.children(node)
        largest, most = children.start, 0.0
        for child, weight in enumerate(self.draft.load.weight[children.start : children.stop].tolist(), children.start):
            if most - weight < EPSILON:
                largest, most = child, weight
        return largest

    def _judge(self, node: int, raisable: Integers | None) -> None:
        draft, children = self.draft, self.draft.children(node)
        as_leaf, as_tree = self.estimate.item(node), sum(self.estimate[children.start : children.stop].tolist())
        raised = math.inf
        if raisable is not None:
            raised = sum(self.bound.estimates(draft.trial.counts, raisable[draft.n_children[raisable] == 0]).tolist())
        if as_leaf - (min(as_tree, raised) + PRUNING_MARGIN) < EPSILON:
            outcome = "leaf"
        else:
            outcome = "raise" if raised - (as_tree + PRUNING_MARGIN) < EPSILON else "keep"
        if self.recorder:
            self._record(self.recorder, node, raisable, outcome)
        if outcome == "leaf":
            draft.make_leaf(node)
        elif outcome == "raise":
            assert raisable is not None
            draft.lift(node, raisable)
            self._open(node)  # its leaves have other rows now
            return
        else:
            self.estimate[node] = as_tree
        if (parent := draft.parent.item(node)) >= 0:
            self.n_awaited[parent] -= 1
            if not self.n_awaited[parent]:
                self.ready.append(parent)

    def _record(self, recorder: Recorder, node: int, raisable: Integers | None, outcome: str) -> None:
        draft = self.draft
        if not recorder.watches(grown_as := int(draft.tree.grown_as[draft.origin[node]])):
            return
        below, counts = draft.subtree(node), draft.load.counts
        leaves = counts[below[draft.n_children[below] == 0]]
        raised = None if raisable is None else draft.trial.counts[raisable[draft.n_children[raisable] == 0]]
        again = bool(recorder.notes[grown_as].pruning)
        recorder.add_pruning(grown_as, judgement_steps(self.bound, counts[node], leaves, raised, outcome, again))
