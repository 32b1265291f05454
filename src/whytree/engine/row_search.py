"""Searches of a frontier in memory: by a fast scan where there is one, by rows for medians, and else by count table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree.engine import medians
from whytree.engine.coding import MOST_VALUES
from whytree.engine.count_scan import Histograms, scan_counts
from whytree.engine.count_table import CountTable
from whytree.engine.scan import Findings, OpenNodes, ScanParams, ScanRoom, scan_entries
from whytree.engine.scoring import pick_cuts
from whytree.engine.search import BestCuts, BestSubsets, Search, SearchParams, best_cuts, best_subsets
from whytree.engine.sorting import POSITION_BITS

if TYPE_CHECKING:
    from whytree.engine.memory import MemoryFrontier

SCANNED_CRITERIA = ("gini", "entropy", "squared_error")
_THIS_AND_NEXT = np.array([[0], [1]])


def search_cuts(frontier: MemoryFrontier, columns: Integers, params: SearchParams) -> list[Search]:
    if params.criterion == "absolute_error":
        return frontier.search(
            columns, lambda count_table: best_cuts(count_table, params, median_cut_gains(frontier, count_table, params))
        )
    n_classes, scannable = frontier.target.n_classes, params.criterion in SCANNED_CRITERIA
    scannable &= not params.need_count_tables
    with_entries, counted, gaps_matter = columns, columns[:0], False
    if (few := frontier.columns.few) is not None:
        with_entries, counted = (columns[(frontier.columns.runs[columns] < 0) == is_few] for is_few in (False, True))
        if params.ignore_missing:  # the scan of counts always finds a side for them
            slots = few.slots[counted]
            gaps_matter = bool(np.isnan(few.values[slots, few.n_values[slots] - 1]).any())
    searches: list[Search] = []
    for some, scan_them, can_scan in (
        (with_entries, _scan_entries, scannable and (n_classes <= 2 or frontier.facts.whole_total)),
        (counted, _scan_counts, scannable and not gaps_matter),
    ):
        if len(some) and can_scan:
            searches.append(scan_them(frontier, some, params))
        elif len(some):
            searches += frontier.search(some, lambda count_table: best_cuts(count_table, params), params.centred)
    return searches


def search_subsets(frontier: MemoryFrontier, columns: Integers, params: SearchParams) -> list[Search]:
    if params.criterion == "absolute_error":
        return frontier.search(columns, lambda count_table: median_subsets(frontier, count_table, params))
    return frontier.search(columns, lambda count_table: best_subsets(count_table, params), params.centred)


def scan_terms(frontier: MemoryFrontier, params: SearchParams) -> ScanParams:
    min_rows, min_weight = int(params.min_rows), float(params.min_weight)
    table = frontier.facts.x_log_x if params.criterion == "entropy" else np.empty(0)
    return ScanParams(params.code, min_rows, min_weight, min_rows > 1 or min_weight > 0, params.ignore_missing, table)


def _prepare_scan(
    frontier: MemoryFrontier, columns: Integers, params: SearchParams
) -> tuple[OpenNodes, ScanParams, Findings]:
    totals, shape = frontier.totals, (len(columns), len(frontier.ids))
    nodes = OpenNodes(frontier.starts, totals.weight, totals.sums, totals.mean, params.tolerance)
    return (
        nodes,
        scan_terms(frontier, params),
        Findings(np.empty(shape), np.empty(shape, np.int32), np.empty(shape, np.int8)),
    )


def _scan_entries(frontier: MemoryFrontier, columns: Integers, params: SearchParams) -> BestCuts:
    entries, runs = frontier.columns.entries, frontier.columns.runs[columns]
    nodes, scan_params, found = _prepare_scan(frontier, columns, params)

    def scan_some(begin: int, end: int) -> None:
        room = ScanRoom.of(scan_params.criterion, len(frontier.rows), frontier.target.n_classes)
        some = found.of_columns(slice(begin, end))
        scan_entries(entries, runs[begin:end], frontier.arrays, nodes, scan_params, room, some)

    def neighbours(chosen: Integers, nodes: Integers) -> tuple[Floats, Floats]:
        positions = entries[runs[chosen], found.places[chosen, nodes] + _THIS_AND_NEXT] & POSITION_BITS
        cells, row_step, column_step = frontier.data.table.cells
        values = cells.take(frontier.rows.take(positions) * np.int64(row_step) + columns[chosen] * column_step)
        return values[0], values[1]

    frontier.over_columns(len(columns), scan_some)
    return BestCuts(columns, found.gains, found.missing_below, neighbours)


def _scan_counts(frontier: MemoryFrontier, columns: Integers, params: SearchParams) -> BestCuts:
    few = frontier.columns.few
    assert few is not None
    slots, (nodes, scan_params, found) = few.slots[columns], _prepare_scan(frontier, columns, params)

    def scan_some(begin: int, end: int) -> None:
        room = Histograms.of(few, frontier.arrays, scan_params, frontier.target.n_classes, n_layers=1)
        some = slice(begin, end)
        scan_counts(few, columns[some], slots[some], frontier.arrays, nodes, scan_params, room, found.of_columns(some))

    def neighbours(chosen: Integers, nodes: Integers) -> tuple[Floats, Floats]:
        below, above = np.divmod(found.places[chosen, nodes], MOST_VALUES)
        return few.values[slots[chosen], below], few.values[slots[chosen], above]

    frontier.over_columns(len(columns), scan_some)
    return BestCuts(columns, found.gains, found.missing_below, neighbours)


def _cells(frontier: MemoryFrontier, count_table: CountTable, first_node: int) -> tuple:
    rows = frontier.starts, first_node, count_table.n_nodes, frontier.targets, frontier.weights
    return medians.SortedRows(frontier.entries, count_table.columns, *rows), count_table.arrays


def median_cut_gains(
    frontier: MemoryFrontier, count_table: CountTable, params: SearchParams, first_node: int = 0
) -> Floats:
    """As `search.cut_gains`, for absolute error. `first_node` is the node of a count table of one node."""
    cells, limits = _cells(frontier, count_table, first_node), (params.min_rows, params.min_weight)
    order = np.arange(len(count_table.values))
    gains = np.full((2, len(order)), -np.inf)
    gains[0] = medians.score_orders(*cells, order, *limits)
    missing = np.isnan(count_table.values)
    if missing.any():
        group = np.repeat(np.arange(len(count_table.starts) - 1), np.diff(count_table.starts))
        order = np.lexsort((~missing, group))
        gains[1, order] = medians.score_orders(*cells, order, *limits)
        gains[1, missing] = -np.inf
    return params.bar_cuts(count_table, gains)


def median_subsets(
    frontier: MemoryFrontier, count_table: CountTable, params: SearchParams, first_node: int = 0
) -> BestSubsets:
    """The best cut in the order of the levels' medians, which for absolute error need not be the best subset."""
    cells = _cells(frontier, count_table, first_node)
    group = np.repeat(np.arange(len(count_table.starts) - 1), np.diff(count_table.starts))
    order = np.lexsort((medians.cell_medians(*cells), group))
    gains = np.full((2, len(order)), -np.inf)
    gains[0] = medians.score_orders(*cells, order, params.min_rows, params.min_weight)
    best, last_below, _ = pick_cuts(count_table.starts, gains, params.tolerance)
    sides = np.empty(len(order), np.int64)
    sides[order] = np.arange(len(order)) > last_below[group]
    sides ^= sides[count_table.starts[group]]
    return BestSubsets(
        count_table.columns, best.reshape(-1, count_table.n_nodes), count_table.starts, count_table.values, sides
    )
