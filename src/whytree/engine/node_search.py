"""Finding the best split of one node, for `node_split`."""

import numpy as np

from whytree._base.dtypes import Floats, Integers
from whytree._base.kernels import inlined, subroutine
from whytree.engine import count_scan, rank_scan
from whytree.engine.coding import Codes
from whytree.engine.count_scan import dense_slots
from whytree.engine.frontier import rank_column
from whytree.engine.node_arrays import IS_COUNTED, IS_IN_LANES, N_COLUMNS, N_SEARCHED, Growth, Room, TrainingArrays
from whytree.engine.rank_scan import RankRoom
from whytree.engine.scan import NodeSums, ScanParams, best_sorted_cut
from whytree.engine.scoring import SQUARED_ERROR, SubsetParams, best_subset, sort_by_key
from whytree.tree.tree import N_RIVALS


@inlined
def search_node(
    training: TrainingArrays, params: ScanParams, room: Room, growth: Growth, node: NodeSums, sums: Floats, layer: int
) -> None:
    """Rank the columns by their best splits, and drop from the layer's list those that have none."""
    coded, histograms, index, n_rows = training.coded, room.histograms, growth.counts[N_SEARCHED], node.end - node.start
    task, varying = growth.stack[layer], growth.varying[layer][: growth.stack[layer, N_COLUMNS]]
    is_in_lanes, counted_at = n_rows <= room.ranks.most_rows, layer
    if is_in_lanes:
        if not task[IS_IN_LANES]:
            _fill_lanes(training, varying, node, room.ranks)
        task[IS_IN_LANES], counted_at = 1, histograms.n_layers
        rank_scan.scan_lanes(room.ranks, training.rows.targets, node, sums, params)
    else:
        if layer < histograms.n_layers and not task[IS_COUNTED]:
            dense = histograms.dense[: dense_slots(coded, varying, n_rows, histograms)]
            count_scan.count_densely(coded, dense, training.rows, node, params.criterion, histograms, layer)
        n_slots = 0
        for each in varying:
            room.slots[n_slots] = coded.slots[each]
            n_slots += coded.slots[each] >= 0 and not training.is_nominal[each]
        slots = room.slots[:n_slots]
        count_scan.scan_histograms(coded, slots, training.rows, node, sums, params, histograms, layer)
    n_present = count_scan.list_classes(histograms, sums, params.criterion) if len(room.ordered) else 0

    columns, gains, n_kept = growth.searched.columns[index], growth.searched.scores[index], np.uint64(0)
    for rank in range(1 + N_RIVALS):
        columns[rank], gains[rank] = -1, 0.0
    for turn in range(np.uint64(len(varying))):
        column = np.uint64(varying[turn])
        slot = coded.slots[column]
        if is_in_lanes and not training.is_nominal[column]:
            gain = room.ranks.gains[rank_scan.best_lane(room.ranks, column, node.tolerance)]
            varies = gain > -np.inf
        elif slot < 0:
            run, varies = training.entries[training.runs[column]], True
            gain, room.found[column, 0], room.found[column, 1] = best_sorted_cut(
                run, training.rows, node, sums, params, room.scan
            )
        elif training.is_nominal[column]:
            start, size = count_scan.list_codes(
                coded, slot, training.rows, node, params.criterion, n_present, histograms, counted_at
            )
            listed = histograms.listed[histograms.firsts[slot] :][:size]
            gain, varies, room.found[column, 0] = -np.inf, size > 1, size
            if varies and n_present == 2 and not params.has_limits:
                gain = _best_subset_in_order(listed, start, slot, node, sums, params, room)
            elif varies:
                gain = _best_subset(listed, start, slot, node, params, room)
            if not start:
                count_scan.clear_sparse(histograms, listed, n_present)
        else:
            gain = room.histograms.cuts.gains[np.uint64(slot)]
            varies = gain > -np.inf
        varying[n_kept], n_kept = column, n_kept + np.uint64(varies)
        rank_column(columns, gains, np.int64(column), gain, node.tolerance)
    task[N_COLUMNS] = n_kept


@subroutine
def _fill_lanes(training: TrainingArrays, columns: Integers, node: NodeSums, ranks: RankRoom) -> None:
    coded = training.coded
    rank_scan.empty_lanes(ranks, node)
    for column in columns:
        slot = coded.slots[column]
        if slot < 0:
            rank_scan.fill_from_entries(ranks, column, training.entries[training.runs[column]], node)
        elif not training.is_nominal[column]:
            missing = coded.n_values[slot] - np.isnan(coded.values[slot, coded.n_values[slot] - 1])
            rank_scan.fill_from_codes(ranks, column, coded.codes[slot], missing, training.rows.rows, node)


@inlined
def _best_subset_in_order(
    listed: Codes, start: int, slot: int, node: NodeSums, counts: Floats, params: ScanParams, room: Room
) -> float:
    """With two classes or a number, and no limits, it is a cut in the order that `scoring.best_subset` would try."""
    histograms, order, keys, size = room.histograms, room.subsets.order, room.subsets.keys, np.uint64(len(listed))
    first, second, sums = np.uint64(histograms.present[0]), np.uint64(histograms.present[1]), histograms.sums
    has_classes = params.criterion != SQUARED_ERROR
    is_first_heavier = counts[first] > counts[second] or (counts[first] == counts[second] and second != 1)
    by = first if has_classes and is_first_heavier else second
    for cell in range(size):
        at = np.uint64(start + listed[cell] * histograms.width)
        order[cell], keys[cell] = cell, sums[at + by] / (sums[at + first] + sums[at + second] * has_classes)
    sort_by_key(order, len(listed), keys)
    for place in range(size):
        room.ordered[place] = listed[np.uint64(order[place])]
    in_order, sides = room.ordered[:size], room.sides[histograms.firsts[np.uint64(slot)] :]
    gain, last, _ = count_scan.best_listed_cut(
        in_order, start, np.bool_(False), node, counts, np.int64(2), params, histograms
    )
    for place in range(size):
        sides[np.uint64(order[place])] = np.int64(place) > last
    return gain


@subroutine
def _best_subset(listed: Codes, start: int, slot: int, node: NodeSums, params: ScanParams, room: Room) -> float:
    """Copy a histogram into a count table, and search that."""
    sums, width, cell_sums = room.histograms.sums, room.histograms.width, room.cell_sums
    for cell in range(np.uint64(len(listed))):
        at, weight = np.uint64(start + listed[cell] * width), 0.0
        if params.criterion == SQUARED_ERROR:  # squares within a cell would cancel in every gain
            weight, total = sums[at], sums[at + np.uint64(1)]
            cell_sums[cell, 0], cell_sums[cell, 1], cell_sums[cell, 2] = weight, total, total * (total / weight)
        else:
            for label in range(np.uint64(cell_sums.shape[1])):
                cell_sums[cell, label], weight = sums[at + label], weight + sums[at + label]
        n_rows = sums[at + np.uint64(width - 1)] if room.histograms.counts_rows else weight
        room.cell_rows[cell] = np.int64(n_rows) if params.min_rows > 1 else 1
    first, limits = (
        room.histograms.firsts[slot],
        SubsetParams(params.criterion, params.min_rows, params.min_weight, False),
    )
    sides = room.sides[first : first + len(listed)]
    return best_subset(room.cell_rows, cell_sums, sides, limits, node.tolerance, room.subsets)
