"""Searches of a frontier in memory: by a fast scan where there is one, by rows for medians, and else by tally."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.engine import medians, scan
from whytree.engine.scoring import pick_cuts
from whytree.engine.search import BestCuts, BestSubsets, Search, Terms, best_cuts, best_subsets
from whytree.engine.sorting import POSITION_BITS
from whytree.engine.tally import Tally

if TYPE_CHECKING:
    from whytree.engine.memory import MemoryFrontier


def search_cuts(frontier: MemoryFrontier, columns: Integers, terms: Terms) -> list[Search]:
    if not len(columns):
        return []
    if terms.criterion == "absolute_error":
        return frontier.search(columns, lambda tally: best_cuts(tally, terms, median_cut_gains(frontier, tally, terms)))
    if terms.criterion == "squared_error" or frontier.target.n_classes == 2:
        return [_scan(frontier, columns, terms, by_sums=True)]
    if frontier.target.n_classes and frontier.facts.whole_total:
        return [_scan(frontier, columns, terms, by_sums=False)]
    return frontier.search(columns, lambda tally: best_cuts(tally, terms), terms.centred)


def search_subsets(frontier: MemoryFrontier, columns: Integers, terms: Terms) -> list[Search]:
    if terms.criterion == "absolute_error":
        return frontier.search(columns, lambda tally: median_subsets(frontier, tally, terms))
    return frontier.search(columns, lambda tally: best_subsets(tally, terms), terms.centred)


def _scan(frontier: MemoryFrontier, columns: Integers, terms: Terms, by_sums: bool) -> BestCuts:
    totals, facts, shape = frontier.totals, frontier.facts, (len(columns), len(frontier.ids))
    gains, places, sides = np.full(shape, -np.inf), np.empty(shape, np.int64), np.empty(shape, np.int64)
    table = facts.x_log_x if terms.criterion == "entropy" else np.empty(0)
    limits = terms.min_rows, terms.min_weight, terms.tolerance, terms.ignore_missing, table
    rows: tuple
    if by_sums:
        weights = frontier.weights[:0] if facts.all_ones else frontier.weights
        rows = frontier.targets, weights, totals.weight, totals.sums[:, 1].copy(), totals.mean
    else:
        rows = frontier.targets.astype(np.int64), frontier.weights.astype(np.int64), totals.sums

    def scan_some(begin: int, end: int) -> None:
        some = slice(begin, end)
        (scan.scan_sums if by_sums else scan.scan_classes)(
            terms.code, frontier.entries, columns[some], frontier.starts, *rows, *limits,
            gains[some], places[some], sides[some],
        )  # fmt: skip

    def neighbours(chosen: Integers, nodes: Integers) -> tuple[Floats, Floats]:
        column, below = columns[chosen], places[chosen, nodes]
        positions = frontier.entries[column, np.array([below, below + 1])] & POSITION_BITS
        values = frontier.data.table.values[frontier.rows[positions], column]
        return values[0].copy(), values[1].copy()

    frontier.over_columns(len(columns), scan_some)
    return BestCuts(columns, gains, sides, neighbours)


def _cells(frontier: MemoryFrontier, tally: Tally, first_node: int) -> tuple:
    rows = frontier.starts, first_node, tally.n_nodes, frontier.targets, frontier.weights
    return frontier.entries, tally.columns, *rows, tally.starts, tally.n_rows


def median_cut_gains(frontier: MemoryFrontier, tally: Tally, terms: Terms, first_node: int = 0) -> Floats:
    """As `search.cut_gains`, for absolute error. `first_node` is the node of a tally of one node."""
    cells, limits = _cells(frontier, tally, first_node), (terms.min_rows, terms.min_weight)
    order = np.arange(len(tally.values))
    gains = np.full((2, len(order)), -np.inf)
    gains[0] = medians.score_orders(*cells, order, *limits)
    missing = np.isnan(tally.values)
    if missing.any():
        group = np.repeat(np.arange(len(tally.starts) - 1), np.diff(tally.starts))
        order = np.lexsort((~missing, group))
        gains[1, order] = medians.score_orders(*cells, order, *limits)
        gains[1, missing] = -np.inf
    return gains


def median_subsets(frontier: MemoryFrontier, tally: Tally, terms: Terms, first_node: int = 0) -> BestSubsets:
    """The best cut in the order of the levels' medians, which for absolute error need not be the best subset."""
    cells = _cells(frontier, tally, first_node)
    group = np.repeat(np.arange(len(tally.starts) - 1), np.diff(tally.starts))
    order = np.lexsort((medians.cell_medians(*cells, tally.sums), group))
    gains = np.full((2, len(order)), -np.inf)
    gains[0] = medians.score_orders(*cells, order, terms.min_rows, terms.min_weight)
    best, last_below, _ = pick_cuts(tally.starts, gains, terms.tolerance)
    sides = np.empty(len(order), np.int64)
    sides[order] = np.arange(len(order)) > last_below[group]
    sides ^= sides[tally.starts[group]]
    return BestSubsets(tally.columns, best.reshape(-1, tally.n_nodes), tally.starts, tally.values, sides)
