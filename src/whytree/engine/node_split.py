"""The kernel of `depth_first`: it splits one node at a time, and keeps the nodes that wait on a stack.

The smaller child is taken first, so the stack never holds more than log₂ of the rows. Each *layer* of the stack lists
the columns that still vary at its node, and may hold their dense histograms. Where counts are whole, only the smaller
child is counted, and the larger one's histograms are what is left of its parent's.
"""

import numpy as np

from whytree._base.dtypes import Integers
from whytree._base.kernels import inlined, kernel, subroutine
from whytree.engine import count_scan, rank_scan
from whytree.engine.count_scan import dense_slots, dense_start
from whytree.engine.count_table import RowArrays
from whytree.engine.frontier import LEAST_TOLERANCE, TIE_TOLERANCE
from whytree.engine.node_arrays import (
    DEEPEST,
    DEPTH,
    END,
    IS_COUNTED,
    IS_IN_LANES,
    N_CHILDREN,
    N_COLUMNS,
    N_KEYS,
    N_ROWS,
    N_SEARCHED,
    N_WAITING,
    NODE,
    START,
    ChildArrays,
    Growth,
    Limits,
    Room,
    TrainingArrays,
)
from whytree.engine.node_division import move_rows, place_by_code, place_by_order, place_by_rank
from whytree.engine.node_search import search_node
from whytree.engine.partition import split_entries
from whytree.engine.rank_scan import MOST_ROWS
from whytree.engine.scan import NodeSums, ScanParams
from whytree.engine.scoring import SQUARED_ERROR
from whytree.tree.nodes import STAY, Stop
from whytree.tree.routing import (
    FIRST_SPLIT,
    LAST_SPLIT,
    MISSING,
    N_BRANCHES,
)
from whytree.tree.tree import N_RIVALS

_FEW_ROWS = 16  # are counted one by one, and more by a search for the end of each class
_PURE, _MAX_DEPTH, _TOO_SMALL, _NO_SPLIT, _SMALL_GAIN = (
    int(stop) for stop in (Stop.PURE, Stop.MAX_DEPTH, Stop.TOO_SMALL, Stop.NO_SPLIT, Stop.SMALL_GAIN)
)


@kernel
def grow_tasks(
    tasks: Integers,
    most_rows: int,
    training: TrainingArrays,
    params: ScanParams,
    limits: Limits,
    room: Room,
    growth: Growth,
) -> int:
    """Grow the tasks' subtrees until `most_rows` rows have been split or `growth` is full. Says how many were begun."""
    for index in range(len(tasks)):
        if not _grow_subtree(tasks[index], most_rows, training, params, limits, room, growth):
            return index + 1
    return len(tasks)


@subroutine
def _grow_subtree(
    task: Integers,
    most_rows: int,
    training: TrainingArrays,
    params: ScanParams,
    limits: Limits,
    room: Room,
    growth: Growth,
) -> bool:
    """Says whether there is time and room for more."""
    counts, stack, varying, searched, children, _ = growth
    for field in range(len(task)):
        stack[0, field] = task[field]
    for column in range(varying.shape[1]):
        varying[0, column] = column
    stack[0, N_COLUMNS], stack[0, IS_COUNTED], stack[0, IS_IN_LANES], counts[N_WAITING] = varying.shape[1], 0, 0, 1
    _add_up(training.rows, task[START], task[END], params.criterion, children, len(children.stop) - 1)
    goes_on = True
    while counts[N_WAITING] and (goes_on or stack[counts[N_WAITING] - 1, IS_IN_LANES]):  # lanes cannot be dealt
        layer = counts[N_WAITING] = counts[N_WAITING] - 1
        index, place = counts[N_SEARCHED], stack[layer, NODE] if stack[layer, NODE] >= 0 else len(children.stop) - 1
        sums, weight = children.sums[place], children.weight[place]
        tolerance = max(TIE_TOLERANCE * (sums[2] if params.criterion == SQUARED_ERROR else weight), LEAST_TOLERANCE)
        node = NodeSums(stack[layer, START], stack[layer, END], weight, children.mean[place], tolerance)
        search_node(training, params, room, growth, node, sums, layer)

        column, gain = searched.columns[index, 0], max(searched.scores[index, 0], 0.0)  # rounding can go below zero
        stop = _NO_SPLIT if column < 0 else _SMALL_GAIN if gain + tolerance < limits.min_gain else 0
        searched.nodes[index], searched.stop[index], searched.gain[index] = stack[layer, NODE], stop, gain
        for rank in range(1 + N_RIVALS):
            searched.scores[index, rank] = max(searched.scores[index, rank], 0.0) / weight
        searched.missing_weight[index], route = 0.0, searched.routes.nodes[index]
        route[FIRST_SPLIT], route[LAST_SPLIT], route[N_BRANCHES], route[MISSING] = 0, 0, 0, STAY
        if not stop:
            if stack[layer, IS_IN_LANES] and not training.is_nominal[column]:
                n_left = place_by_rank(training, room, growth, node, column)
            elif training.runs[column] < 0:
                n_left = place_by_code(training, room, growth, node, column)
            else:
                n_left = place_by_order(training, room, growth, node, column)
            move_rows(training.rows, room, node, n_left)
            is_last = counts[N_ROWS] + node.end - node.start >= most_rows  # histograms are not dealt out with the nodes
            _add_children(training, params, limits, room, growth, node, n_left, training.subtracts and not is_last)
        counts[N_SEARCHED] = index + 1
        counts[N_ROWS] += node.end - node.start
        has_keys = counts[N_KEYS] + MOST_ROWS * growth.most_keys <= len(searched.routes.keys)
        goes_on = has_keys and index + MOST_ROWS < len(searched.stop) and counts[N_ROWS] < most_rows
    return goes_on


@inlined
def _add_children(
    training: TrainingArrays,
    params: ScanParams,
    limits: Limits,
    room: Room,
    growth: Growth,
    node: NodeSums,
    n_left: int,
    subtracts: bool,
) -> None:
    """Add up the two children, and put those that are open on the stack in their parent's place, the smaller on top."""
    counts, stack, varying, _, children, _ = growth
    first, layer, middle = counts[N_CHILDREN], counts[N_WAITING], node.start + n_left
    depth, n_columns, edges = stack[layer, DEPTH] + 1, stack[layer, N_COLUMNS], (node.start, middle, node.end)
    counts[N_CHILDREN], counts[DEEPEST] = first + 2, max(counts[DEEPEST], depth)
    larger, is_in_lanes = np.int64(node.end - middle > n_left), stack[layer, IS_IN_LANES]
    for side in larger, 1 - larger:
        child, top = first + side, counts[N_WAITING]
        is_pure = _add_up(training.rows, edges[side], edges[side + 1], params.criterion, children, child)
        is_small = children.n_rows[child] < limits.split_rows or children.weight[child] < limits.split_weight
        children.stop[child] = _PURE if is_pure else _MAX_DEPTH if depth >= limits.max_depth else _TOO_SMALL * is_small
        if not children.stop[child]:
            stack[top, NODE], stack[top, START], stack[top, END] = child, edges[side], edges[side + 1]
            stack[top, DEPTH], stack[top, N_COLUMNS], stack[top, IS_COUNTED] = depth, n_columns, 0
            stack[top, IS_IN_LANES] = is_in_lanes
            for place in range(np.uint64(n_columns * (top > layer))):
                varying[top, place] = varying[layer, place]
            counts[N_WAITING] = top + 1
    if is_in_lanes:
        rank_scan.move_lanes(room.ranks, node, room.moves)
    elif counts[N_WAITING] > layer:
        for run in range(len(training.entries)):
            bounds = node.start, node.end, node.start, middle, node.end
            split_entries(
                training.entries[run], training.halves[run], room.moves, node.start, bounds, room.spare_entries
            )

    histograms, n_rows = room.histograms, children.n_rows[first + larger]
    if (
        subtracts
        and not children.stop[first + larger]
        and layer + 1 < histograms.n_layers
        and n_rows > room.ranks.most_rows
    ):
        dense = histograms.dense[: dense_slots(training.coded, varying[layer][:n_columns], n_rows, histograms)]
        smaller = NodeSums(edges[1 - larger], edges[2 - larger], 0.0, 0.0, 0.0)
        count_scan.count_densely(training.coded, dense, training.rows, smaller, params.criterion, histograms, layer + 1)
        for slot in dense:
            start = np.uint64(dense_start(histograms, layer, slot))
            for at in range(start, start + np.uint64(training.coded.n_values[slot] * histograms.width)):
                histograms.sums[at] -= histograms.sums[at + np.uint64(histograms.layer_size)]
        stack[layer, IS_COUNTED] = stack[layer + 1, IS_COUNTED] = 1


@inlined
def _add_up(rows: RowArrays, start: int, end: int, criterion: int, children: ChildArrays, child: int) -> bool:
    """Fill in a node's totals, to the bit as `partition` counts them, and say whether it is pure."""
    targets, weights, sums = rows.targets, rows.weights, children.sums[child]
    weight = mean = 0.0
    if criterion == SQUARED_ERROR:
        lowest, highest, residue, squares = np.inf, -np.inf, 0.0, 0.0
        for position in range(np.uint64(start), np.uint64(end)):
            each, target = weights[position] if len(weights) else 1.0, targets[position]
            weight, mean, lowest, highest = (
                weight + each,
                mean + each * target,
                min(lowest, target),
                max(highest, target),
            )
        mean = min(max(mean / weight, lowest), highest)
        for position in range(np.uint64(start), np.uint64(end)):
            each, deviation = weights[position] if len(weights) else 1.0, targets[position] - mean
            residue, squares = residue + each * deviation, squares + each * deviation * deviation
        sums[0], sums[1], sums[2], is_pure = weight, residue, squares, lowest >= highest
    else:
        for label in range(np.uint64(len(sums))):
            sums[label] = 0.0
        begin, is_pure = start, targets[np.uint64(start)] == targets[np.uint64(end - 1)]
        if end - start <= _FEW_ROWS and not len(weights):
            for position in range(np.uint64(start), np.uint64(end)):
                sums[np.uint64(np.int64(targets[position]))] += 1.0
            begin, weight = end, float(end - start)
        while begin < end:
            stop = count_scan.class_end(targets, begin, end)
            count = 0.0 if len(weights) else float(stop - begin)
            for position in range(np.uint64(begin), np.uint64(stop if len(weights) else begin)):
                count += weights[position]
            sums[np.uint64(np.int64(targets[np.uint64(begin)]))], weight, begin = count, weight + count, stop
    children.n_rows[child], children.weight[child], children.mean[child] = end - start, weight, mean
    return is_pure
