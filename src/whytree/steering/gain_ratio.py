"""Steering C4.5 and C5.0 trees, which rank splits by gain ratio and prune by estimated errors."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import structs

from whytree.algorithms.c45.learner import C45
from whytree.algorithms.c45.pruning import collapse, prune
from whytree.algorithms.c50 import prepare
from whytree.algorithms.c50.growing import finish_growth
from whytree.algorithms.c50.learner import C50
from whytree.algorithms.c50.params import C50Params
from whytree.algorithms.c50.pruning import merge_leaves, prune_tree
from whytree.algorithms.c50.scoring import CHARGE, GAIN, SPLIT_INFORMATION
from whytree.algorithms.c50.winnowing import winnow
from whytree.algorithms.measures import entropy
from whytree.engine.memory import MemoryFrontier
from whytree.steering.base import Candidate, Steering, rows_of
from whytree.tree.nodes import SHARE, STAY, CutSplit, Question
from whytree.tree.tree import Tree


class _GainRatioSteering(Steering):
    sets_missing_aside = True

    def score(self, node: MemoryFrontier, question: Question, best: Candidate | None) -> float:
        gain = self.gain(node, question) - (best.charge if best else 0.0)
        if self.learner.score_name == "gain":
            return gain
        # The rows that lack the column count as one more branch.
        information = entropy(counts=np.bincount(self.scored_branches(node, question) - STAY, node.weights))
        return gain / information if information else 0.0

    def place_missing(self, node: MemoryFrontier, question: Question) -> Question:
        if question.missing == STAY and getattr(self.settings, "share_missing", True):
            return structs.replace(question, missing=SHARE)
        return super().place_missing(node, question)


class C45Steering(_GainRatioSteering):
    @cached_property
    def learner(self) -> C45:
        return C45(self.settings, self.whole)

    def best_splits(self, node: MemoryFrontier) -> Iterable[Candidate]:
        ranking = self.learner.ranking
        for column in np.flatnonzero(ranking.best_splits.n_candidates[:, 0] > 0).tolist():
            question = self.learner.routes(replace(ranking, winner=np.array([column]))).question(0)
            assert question is not None
            score, charge = float(ranking.score[column, 0]), float(ranking.penalty[column, 0])
            yield Candidate(
                question, score, float(ranking.best_splits.gain[column, 0]), charge, bool(ranking.eligible[column, 0])
            )

    def prune(self, subtree: Tree, root: MemoryFrontier, tree: Tree) -> Tree:
        if self.settings.collapse:
            subtree = collapse(subtree, None)
        if self.settings.prune and len(subtree) > 1:
            subtree = prune(subtree, self.settings, rows_of(root), self.run)
        return subtree


class C50Steering(_GainRatioSteering):
    @cached_property
    def _prepared(self) -> tuple[MemoryFrontier, C50Params]:
        root, params = prepare(self.settings, self.data, self.run)
        return root, params.without(winnow(root.data, params, self.run)) if self.settings.winnow else params

    @cached_property
    def whole(self) -> MemoryFrontier:
        return self._prepared[0]

    @cached_property
    def learner(self) -> C50:
        return C50(self._prepared[1])

    def best_splits(self, node: MemoryFrontier) -> Iterable[Candidate]:
        ranking, observed = self.learner.ranking, self.learner.params.observed
        for column in np.flatnonzero(ranking.facts[:, 0, GAIN] > -np.inf).tolist():
            question = self.learner.routes(replace(ranking, winners=np.array([column]))).question(0)
            assert question is not None
            if isinstance(question.split, CutSplit):
                cut = observed.at_most(np.array([column]), np.array(question.split.cuts)) + 0.0
                question = structs.replace(question, split=structs.replace(question.split, cuts=tuple(cut.tolist())))
            gain, information, charge = ranking.facts[column, 0, [GAIN, SPLIT_INFORMATION, CHARGE]].tolist()
            score = gain / information if information else 0.0
            yield Candidate(question, score, gain + charge, charge, bool(ranking.ratios[column, 0] > -np.inf))

    def prune(self, subtree: Tree, root: MemoryFrontier, tree: Tree) -> Tree:
        params = self.learner.params
        grown = finish_growth(subtree, params, None)
        if len(grown.tree) == 1:
            return grown.tree
        if params.max_depth is not None:  # pruning may grow branches afresh, and counts their depth from this root
            params = replace(params, max_depth=params.max_depth - root.depth)
        return merge_leaves(prune_tree(grown, rows_of(root), params, self.run), params, self.run)
