"""The kernel that chooses each node's C5.0 test among the columns' best."""

from typing import NamedTuple

import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree._base.kernels import inlined, kernel
from whytree.algorithms.c50.scoring import BRANCHES, GAIN, GROUPED, LEAST_GAIN, NEARLY, SPLIT_INFORMATION
from whytree.algorithms.common.gain_ratio import rank_winner_first
from whytree.engine.frontier import TIE_TOLERANCE
from whytree.tree.nodes import Stop
from whytree.tree.tree import N_RIVALS

_NO_SPLIT, _SMALL_GAIN = int(Stop.NO_SPLIT), int(Stop.SMALL_GAIN)


class Bar(NamedTuple):
    """A test must gain `by_mean` times the mean gain, plus `by_length` times what it costs to name one of the tests."""

    by_mean: float
    by_length: float


@kernel
def choose_tests(facts: Floats, weights: Floats, kinds: Integers, leaf_rate: float, bar: Bar) -> tuple[tuple, tuple]:
    """Gives the ratios, bars and winners of a `C50Ranking`, and the stop, gain, columns and scores of a `Choice`.

    A test with more branches than the `leaf_rate` allows is struck from the facts.
    """
    n_nodes = len(weights)
    ratios, bars, winners = np.empty((len(facts), n_nodes)), np.zeros(n_nodes), np.empty(n_nodes, np.int64)
    stop, gain = np.zeros(n_nodes, np.int64), np.zeros(n_nodes)
    columns, scores = np.empty((n_nodes, 1 + N_RIVALS), np.int64), np.empty((n_nodes, 1 + N_RIVALS))
    for node in range(n_nodes):
        n_tests, gains, has_test = 0.0, 0.0, False
        for column in range(len(facts)):
            n_branches = facts[column, node, BRANCHES] - (kinds[column] != GROUPED)
            if leaf_rate and n_branches > np.rint(leaf_rate * weights[node]) + 1:
                facts[column, node, GAIN] = -np.inf
            has_test |= facts[column, node, GAIN] > -np.inf
            if facts[column, node, GAIN] >= LEAST_GAIN:
                n_tests, gains = n_tests + 1, gains + facts[column, node, GAIN]
        if n_tests:
            bars[node] = bar.by_mean * gains / n_tests + bar.by_length * np.log2(n_tests) / weights[node]
        winner = winners[node] = _best_ratio(facts, node, bars[node], ratios)
        rank_winner_first(ratios, node, winner, TIE_TOLERANCE, columns, scores)
        if winner < 0:
            stop[node] = _SMALL_GAIN if has_test else _NO_SPLIT
        else:
            gain[node] = facts[winner, node, GAIN] * weights[node]
    return (ratios, bars, winners), (stop, gain, columns, scores)


@inlined
def _best_ratio(facts: Floats, node: int, bar: float, ratios: Floats) -> int:
    """The winning column, or -1. `ratios` gets those of the tests that reach the bar, and else minus infinity."""
    winner, best, best_gain, best_branches = -1, 0.0, 0.0, 0.0
    for column in range(len(facts)):
        gain, branches, ratios[column, node] = facts[column, node, GAIN], facts[column, node, BRANCHES], -np.inf
        if gain < LEAST_GAIN or gain < NEARLY * bar or facts[column, node, SPLIT_INFORMATION] <= 0:
            continue
        ratio = ratios[column, node] = gain / facts[column, node, SPLIT_INFORMATION]
        simpler = branches < best_branches or (branches == best_branches and gain > best_gain + TIE_TOLERANCE)
        if ratio > best + TIE_TOLERANCE or (ratio > NEARLY * best and simpler):
            winner, best, best_gain, best_branches = column, ratio, gain, branches
    return winner
