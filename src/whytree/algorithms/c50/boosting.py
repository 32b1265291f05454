"""C5.0's boosting.

Each trial grows a tree or ruleset, and then moves weight to the rows that it got wrong. In the second half of the
trials, a row that the remaining votes could no longer put right is dropped.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from whytree._base.dtypes import Floats, Integers
from whytree.algorithms.c50.finishing import plain_decision
from whytree.algorithms.c50.growing import grow_tree
from whytree.algorithms.c50.params import C50Params
from whytree.algorithms.c50.pruning import merge_leaves, prune_tree
from whytree.algorithms.c50.rules import make_rules
from whytree.algorithms.common.costs import cost_decision
from whytree.algorithms.common.learned import Learned
from whytree.data.table import Table
from whytree.engine.frontier import Run
from whytree.engine.memory import MemoryFrontier, TrainingSet
from whytree.tree.model import Member
from whytree.tree.notes import note
from whytree.tree.prediction import rows_at_nodes, tree_votes
from whytree.tree.ruleset import UNMATCHED_STRENGTH, RuleSet
from whytree.tree.weighting import Weighting

FAULTLESS = 0.1  # a trial that gets less weight wrong leaves nothing to boost
HOPELESS = 0.49  # of the weight
LEAST_WEIGHT = 1e-3
LEAF_ROOM = 1.1  # later trees may be about this much larger than the first
FEWEST_VOTERS = 3
# In a table of more rows than this, those that were never wrong are not grown on once their weight is so low.
LARGE_TABLE, SETTLED_WEIGHT = 4_001, 0.2


@dataclass(frozen=True)
class Trial:
    """How one tree or ruleset did on the rows that were still in play."""

    size: int
    n_rows: float
    n_wrong: float
    wrong: float
    right: float

    @property
    def shift(self) -> float:
        """The weight that moves from the right rows to the wrong ones."""
        return (self.right - self.wrong) / 4

    @property
    def scale(self) -> float:
        """What brings the weights back to an average of 1."""
        return self.n_rows / (self.right + self.wrong)

    def raised(self, weights: Floats) -> Floats:
        return self.scale * (weights + self.shift / self.n_wrong)

    def lowered(self, weights: Floats) -> Floats:
        return np.maximum(self.scale * weights * (1 - self.shift / self.right), LEAST_WEIGHT)


class Boosting(NamedTuple):
    """Every trial that was made, and how many of them vote."""

    trials: list[Trial]
    n_kept: int
    params: C50Params


def boost(root: MemoryFrontier, params: C50Params, run: Run, n_trials: int, early_stopping: bool) -> Learned:
    data = root.data
    sizes, never_wrong, true = data.sizes, np.ones(1), data.targets.astype(np.intp)
    votes, most_votes = np.zeros(data.n_rows * data.target.n_classes), np.zeros(data.n_rows)
    first_vote = np.arange(data.n_rows) * data.target.n_classes  # of each row
    weights = data.weights / np.where(sizes > 0, sizes, 1)  # of one copy of a counted row
    members: list[Member] = []
    trials: list[Trial] = []
    reason = ""
    for number in range(n_trials):
        if run.recorder:
            run.recorder.begin_member(number)
        weighted = replace(data, weights=weights * sizes)
        grown = grow_tree(root.reweighted(_to_grow_on(weights, never_wrong[0], params) * sizes), params, run)
        tree = prune_tree(grown, weighted, params, run)
        del grown  # or it would last through the next trial's growth
        member: Member = tree
        if params.makes_rules:
            member = make_rules(tree, weighted, params, run)
        elif not number:
            member = merge_leaves(tree, params, run)
        if not number:
            leaf_rate = LEAF_ROOM * np.count_nonzero(tree.weight[tree.is_leaf]) / params.n_rows
            params = replace(params, regrows=False, leaf_rate=leaf_rate)
            # Reweighting soon cancels what costs did to the weights, so the vote must weigh them again.
            decision = cost_decision(
                params.costs, only_possible=params.costs is not None, favourite=member.decision.favourite
            )

        labels, confidence = _training_vote(member, data.table, run)
        votes[first_vote + labels] += confidence
        most_votes = np.maximum(most_votes, votes[first_vote + labels])
        if 2 * (number + 1) > n_trials:  # the trials that remain could not put these rows right
            weights = np.where(most_votes - votes[first_vote + true] > n_trials - 1 - number, 0.0, weights)
        wrong, in_play = labels != true, weights > 0
        size = len(member.rules) if isinstance(member, RuleSet) else member.n_leaves
        trial = Trial(
            size,
            float(sizes[in_play].sum()),
            float(sizes[wrong & in_play].sum()),
            float((weights * sizes)[wrong].sum()),
            float((weights * sizes)[~wrong].sum()),
        )
        trials.append(trial)
        members.append(_as_boosted(member, weighted) if number else member)
        if number == n_trials - 1:
            break
        if trial.wrong < FAULTLESS:
            reason = "boosting_faultless"
            break
        if trial.wrong >= HOPELESS * trial.n_rows or (number and size == (not params.makes_rules)):
            reason = "boosting_next_hopeless" if number else "boosting_first_hopeless"
            del members[max(number, 1) :]
            break
        weights = np.where(wrong, trial.raised(weights), trial.lowered(weights)) * in_play
        never_wrong = trial.lowered(never_wrong)

    notes = [note(reason, n_kept=len(members), n_trials=n_trials)] if reason else []
    if early_stopping and 1 < len(members) < FEWEST_VOTERS:
        del members[1:]
        notes.append(note("too_few_voters"))
    if run.recorder:
        run.recorder.note(Boosting(trials, len(members), params))
    return Learned(tuple(members), decision, tuple(notes))


def _as_boosted(member: Member, data: TrainingSet) -> Member:
    """A later tree or ruleset, whose counts are of the weights that the trials before it left."""
    if isinstance(member, RuleSet):
        return structs.replace(member, weighting=Weighting("boosting"))
    if data.weight_kind == "counts":
        member = replace(member, n_rows=rows_at_nodes(member, data.table, data.copies * (data.weights > 0)))
    return replace(member, weighting=Weighting("boosting"))


def _to_grow_on(weights: Floats, never_wrong: float, params: C50Params) -> Floats:
    """The weights to grow the next tree on. To save time, a large table leaves out the rows that were never wrong.

    Pruning counts all the rows again, so the finished tree's counts include them.
    """
    if params.n_rows <= LARGE_TABLE or never_wrong > SETTLED_WEIGHT or not params.prunes:
        return weights
    kept = weights * (np.abs(weights - never_wrong) >= LEAST_WEIGHT)
    return kept if kept.any() else weights


def _training_vote(member: Member, table: Table, run: Run) -> tuple[Integers, Floats]:
    """Each row's class and the confidence in it, which in training is not smoothed."""
    if isinstance(member, RuleSet):
        verdict = member.judge(table)
        return verdict.labels, np.array([*(rule.confidence for rule in member.rules), UNMATCHED_STRENGTH])[verdict.rule]
    return tree_votes(replace(member, decision=plain_decision(member), smoothed=False), table, run.threads.count)
