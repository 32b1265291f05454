"""From a tree to a ruleset.

The path to each node is a candidate rule, and is simplified. A subset of the candidates is then chosen by the principle
of minimum description length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Floats
from whytree.algorithms.c50.params import C50Params
from whytree.algorithms.c50.rules.candidates import CandidateRule, propose
from whytree.algorithms.c50.rules.sample import RuleData
from whytree.algorithms.c50.rules.selection import RuleSelection, select
from whytree.algorithms.common.gain_ratio import leaf_errors
from whytree.data.target import Target
from whytree.engine.frontier import Run
from whytree.engine.memory import TrainingSet
from whytree.tree.decision import Decision
from whytree.tree.ruleset import Rule, RuleSet
from whytree.tree.tree import Tree


class RuleMaking(NamedTuple):
    """How a tree became rules."""

    candidates: Sequence[CandidateRule]
    selection: RuleSelection
    chosen: Sequence[CandidateRule]
    sample: RuleData
    target: Target
    uncovered: Floats  # each class's weight that no rule covers
    merits: Floats  # of each class, as the default


def make_rules(tree: Tree, data: TrainingSet, params: C50Params, run: Run) -> RuleSet:
    sample = RuleData.of(data, params)
    candidates = propose(tree, sample, params)
    tree_errors = float(leaf_errors(tree)[tree.is_leaf].sum())
    selection = select(candidates, sample, params, tree_errors)
    chosen = sorted((candidates[at] for at in selection.chosen), key=lambda each: (each.label, -each.vote))

    covered = np.zeros(len(sample.weights), bool)
    for each in chosen:
        covered[each.rows] = True
    uncovered = np.bincount(sample.labels, sample.weights * ~covered, len(sample.counts)).astype(np.float64)
    merits = (uncovered + 1) / (uncovered.sum() + 2.001) + sample.counts / sample.total
    default = int(merits.argmax())
    if run.recorder and run.recorder.is_listening:
        run.recorder.note(RuleMaking(candidates, selection, chosen, sample, data.target, uncovered, merits))
    decision = Decision(favourite=default)  # the votes have weighed any costs already
    return RuleSet(tuple(_rule(each, sample) for each in chosen), default, tuple(sample.counts.tolist()), decision)


def _rule(candidate: CandidateRule, sample: RuleData) -> Rule:
    cover, errors = candidate.cover, candidate.errors
    lift = (cover - errors + 1) / (cover + 2) / float(sample.counts[candidate.label] / sample.total)
    n_rows = int(np.ceil(sample.copies[candidate.rows].sum()))
    return Rule(candidate.conditions, candidate.label, cover, errors, candidate.vote, lift, n_rows)
