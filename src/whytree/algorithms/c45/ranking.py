"""How C4.5 picks among the columns' tests: the threshold penalty, the average-gain filter, and the best ratio."""

from dataclasses import dataclass

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers
from whytree._base.kernels import kernel
from whytree.algorithms.c45.settings import EPSILON, C45Settings
from whytree.algorithms.common.gain_ratio import BestSplits, rank_winner_first
from whytree.data.schema import Schema
from whytree.tree.nodes import Stop
from whytree.tree.tree import N_RIVALS

AVERAGE_SLACK = 1e-3  # how far a gain may fall short of the average
MANY_LEVELS = 0.3  # a column with this many levels for each training row gains much by chance
_NO_SPLIT, _NO_GAIN, _SMALL_GAIN = int(Stop.NO_SPLIT), int(Stop.NO_GAIN), int(Stop.SMALL_GAIN)


@dataclass(frozen=True, eq=False)
class C45Ranking:
    """How each column fared at each node. The arrays are columns × nodes, except the last two, which are by node."""

    best_splits: BestSplits
    penalty: Floats
    gain: Floats  # less the penalty
    ratio: Floats
    score: Floats  # one of those two
    valid: Flags
    averaged: Flags
    eligible: Flags
    average: Floats  # NaN if there is nothing to average
    winner: Integers  # -1 for none


def many_valued(schema: Schema, n_rows: float) -> Flags:
    """The columns with so many levels that they would inflate the average gain.

    They are left out of the average, but may still win.
    """
    many = (schema.n_levels > 0) & (MANY_LEVELS * n_rows - schema.n_levels <= EPSILON)
    return many & ~many.all()


def rank_splits(
    best_splits: BestSplits, weight: Floats, settings: C45Settings, by_level: Flags, many: Flags
) -> tuple[C45Ranking, tuple]:
    """Also gives the stop, gain, columns and scores of a `Choice`."""
    tests = best_splits.gain, best_splits.split_information, best_splits.n_candidates
    rules = bool(settings.threshold_penalty), filters(settings), settings.criterion == "gain_ratio"
    ranked, chosen = _rank_splits(tests, weight, rules, by_level, many)
    return C45Ranking(best_splits, *ranked), chosen


def filters(settings: C45Settings) -> bool:
    """Whether the average-gain filter applies. It cannot change a choice by plain gain, since the highest gain is never
    below the average.
    """
    return bool(settings.average_gain_filter) and settings.criterion == "gain_ratio"


@kernel
def _rank_splits(tests: tuple, weight: Floats, rules: tuple[bool, bool, bool], by_level: Flags, many: Flags) -> tuple:
    (raw_gain, information, n_candidates), (penalises, filters, by_ratio) = tests, rules
    n_columns, n_nodes = shape = raw_gain.shape
    penalty, gain, ratio, merits = np.zeros(shape), np.empty(shape), np.zeros(shape), np.empty(shape)
    valid, averaged, eligible = np.empty(shape, np.bool_), np.empty(shape, np.bool_), np.empty(shape, np.bool_)
    score, average, winners = ratio if by_ratio else gain, np.empty(n_nodes), np.empty(n_nodes, np.int64)
    stop, won = np.zeros(n_nodes, np.int64), np.zeros(n_nodes)
    columns, scores = np.empty((n_nodes, 1 + N_RIVALS), np.int64), np.empty((n_nodes, 1 + N_RIVALS))
    for node in range(n_nodes):
        total, n_averaged, any_offered, any_gains, any_pays = 0.0, 0, False, False, False
        for column in range(n_columns):
            raw, offered = raw_gain[column, node], n_candidates[column, node] > 0
            if penalises and offered:
                penalty[column, node] = np.log2(n_candidates[column, node]) / weight[node]
            net = gain[column, node] = raw - penalty[column, node]
            if information[column, node] > 0:
                ratio[column, node] = net / information[column, node]
            # A test on levels stays in the average even if it gains nothing, and a threshold does not.
            is_valid = valid[column, node] = offered and (by_level[column] or net >= EPSILON)
            counts = averaged[column, node] = is_valid and not many[column]
            total, n_averaged, any_offered = total + net * counts, n_averaged + counts, any_offered or offered
            any_gains, any_pays = any_gains or (offered and raw > EPSILON), any_pays or (is_valid and raw > EPSILON)
        average[node], winner, best = total / n_averaged if n_averaged else np.nan, -1, 0.0
        for column in range(n_columns):  # a column takes the lead only if it clearly beats the leader, or else zero
            passes = not filters or gain[column, node] >= average[node] - AVERAGE_SLACK
            eligible[column, node] = valid[column, node] and passes
            merit = merits[column, node] = score[column, node] if eligible[column, node] else -np.inf
            if merit - best > EPSILON:
                winner, best = column, merit
        winners[node] = winner
        rank_winner_first(merits, node, winner, EPSILON, columns, scores)
        if winner >= 0:
            won[node] = raw_gain[winner, node] * weight[node]
        elif any_gains:
            stop[node] = _NO_SPLIT if any_pays else _SMALL_GAIN  # the penalty took it all
        else:
            stop[node] = _NO_GAIN if any_offered else _NO_SPLIT
    return (penalty, gain, ratio, score, valid, averaged, eligible, average, winners), (stop, won, columns, scores)
