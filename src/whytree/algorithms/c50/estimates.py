"""The kernel of local pruning. From the leaves up, it keeps each subtree, makes it a leaf, or raises a branch of it.

The tree can change shape, so a node reaches its children through *slots*: those from `first_slot[node]` on, where
`links[slot]` is the node in each. Slot 0 holds the root. The rows of the nodes being visited lie in one buffer. A
node sorts its own by branch, and a child's are copied to the free end only if it also has a part of some shared rows.

A *complete* row, which has no gaps, is never shared. So to judge a raising, the complete rows that are in the raised
subtree already are left where they are, and only the others are sent down it.
"""

import numpy as np

from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree._base.kernels import inlined, kernel, subroutine
from whytree.algorithms.c50.params import EMPTY_BELOW, ROUNDING
from whytree.algorithms.common.branch_order import SortingRoom, sort_by_branch
from whytree.algorithms.common.error_bounds import added_within_kernels
from whytree.tree.routing import COLUMN, FIRST_SPLIT, KIND, LEVELS, N_BRANCHES

# Where a node stands. One that is pruned AGAIN regrows nothing; one TO_REGROW waits for its branches to be regrown.
UNPRUNED, AGAIN, TO_REGROW, SETTLED = range(4)
# What is known of a node: its rows and estimated errors, and then the figures of the last decision about it.
# FLOOR is what its large leaves are estimated to get wrong of their complete rows, which more rows can only raise.
N_ROWS, MISSING_WEIGHT, COMPLETE_WEIGHT, FLOOR, ESTIMATE = range(5)
WEIGHT, ERRORS, AS_LEAF, POOLED, AS_SUBTREE, AS_BRANCH, BRANCH_WEIGHT, OUTCOME, N_DECISIONS, N_FIGURES = range(5, 15)
KEPT, MADE_LEAF, RAISED, REGROWN = range(4)
# A node's own rows in the buffer, those that its parent shares out, and where the free end began when it was reached.
_BEGIN, _END, _SHARED_BEGIN, _SHARED_END, _TOP, _DEPTH, _N_PLACES = range(7)

MARGIN = 0.1  # the simpler choice wins unless it is estimated to make this many more errors
LEAST_RAISED = 0.1  # of its parent's weight
WHOLE_RAISED = 0.95  # a lighter branch keeps only its top test
NO_ROOM = -1


@subroutine
def _weight(counts: Floats, node: int) -> float:
    weight = 0.0
    for label in range(np.uint64(counts.shape[1])):
        weight += counts[np.uint64(node), label]
    return weight


@subroutine
def _as_leaf(counts: Floats, node: int, factors: Floats, confidence: float, z: float) -> tuple[float, float]:
    """A node's training errors as a leaf, and the pessimistic estimate of its errors on new rows.

    Costs have multiplied the weights by `factors`. The confidence limit is worked out on the weights without them.
    """
    most, weight = 0.0, 0.0
    for label in range(np.uint64(len(factors))):
        most, weight = counts[node, label] if counts[node, label] > most else most, weight + counts[node, label]
    errors, plain, price = weight - most, weight, 1.0
    if len(factors) == 2:
        plain = counts[node, 0] / factors[0] + counts[node, 1] / factors[1]
        price = factors[0] if counts[node, 1] > counts[node, 0] else factors[1]
    return errors, errors + price * added_within_kernels(plain, errors / price, confidence, z, np.bool_(True))


@inlined
def _add_rows(labels: Positions, rows: Positions, weights: Floats, begin: int, end: int, counts: Floats) -> None:
    """The rows come in runs of one class, which are summed in a register."""
    position = np.uint64(begin)
    while position < np.uint64(end):
        label = labels[np.uint64(rows[position])]
        total = counts[np.uint64(label)]
        while position < np.uint64(end) and labels[np.uint64(rows[position])] == label:
            total, position = total + weights[position], position + np.uint64(1)
        counts[np.uint64(label)] = total


@subroutine
def _divide(
    table: tuple, tree: tuple, buffer: tuple, node: int, params: tuple, counts: Floats, sizes: Floats,
    complete: Floats, figures: Floats, adding: bool,
) -> float:  # fmt: skip
    """Sort the node's rows by branch, and fill its children's `counts` and `sizes`. Gives the weight that is shared.

    If `adding`, these rows come on top of the `complete` ones, and a large child gets only a size unless its counts
    are needed.
    """
    (cells, labels, _), (routes, first_slot, links), (factors, _, _, min_cases) = table, tree, params
    rows, weights, room, places, shares, bounds, gaps = buffer
    n_branches, first, n_classes = routes.nodes[node, N_BRANCHES], first_slot[node], np.uint64(len(gaps))
    begin, end = places[node, _BEGIN], places[node, _END]
    missing = sort_by_branch(cells, routes, node, rows[begin:end], weights[begin:end], room, bounds)
    shared_begin = begin + bounds[n_branches]
    for branch in range(n_branches):
        child, low, high = np.uint64(links[first + branch]), begin + bounds[branch], begin + bounds[branch + 1]
        places[child, _BEGIN], places[child, _END] = low, high
        places[child, _SHARED_BEGIN], places[child, _SHARED_END] = shared_begin, end
        places[child, _TOP], places[child, _DEPTH] = places[node, _TOP], places[node, _DEPTH] + 1
        sizes[child], shares[child] = figures[child, COMPLETE_WEIGHT], 0.0
        is_large = adding and shared_begin == end and sizes[child] >= min_cases
        if not is_large or (low < high and not routes.nodes[child, N_BRANCHES]):
            sizes[child] = -1.0
            for label in range(n_classes):
                counts[child, label] = complete[child, label] if adding else 0.0
            _add_rows(labels, rows, weights, low, high, counts[child])
    for label in range(n_classes if missing else np.uint64(0)):
        gaps[label] = 0.0
    _add_rows(labels, rows, weights, shared_begin, end, gaps)

    known = 0.0
    for slot in range(first, first + n_branches if missing else first):
        for label in range(n_classes):
            shares[links[slot]] += counts[links[slot], label] / factors[label]
        known += shares[links[slot]]
    for slot in range(first, first + n_branches):
        child = links[slot]
        if missing:
            shares[child] = shares[child] / known if known > 0 else 1 / n_branches
            places[child, _SHARED_END] = places[child, _SHARED_END] if shares[child] > 0 else shared_begin
            for label in range(n_classes):
                counts[child, label] += shares[child] * gaps[label]
        if sizes[child] < 0:
            sizes[child] = _weight(counts, child)
    return missing


@subroutine
def _floor(complete: Floats, leaf: int, weight: float, params: tuple) -> float:
    """A small leaf has none, since it may be pooled. Nor has any under costs, where its class sets an error's price."""
    factors, confidence, z, min_cases = params
    return _as_leaf(complete, leaf, factors, confidence, z)[1] if weight >= min_cases and factors[0] == 1 else 0.0


@subroutine
def _count_complete(table: tuple, buffer: tuple, leaf: int, params: tuple, complete: Floats, figures: Floats) -> None:
    labels, has_gap, rows, weights, places, total = table[1], table[2], buffer[0], buffer[1], buffer[3], 0.0
    for label in range(complete.shape[1]):
        complete[leaf, label] = 0.0
    for position in range(np.uint64(places[leaf, _BEGIN]), np.uint64(places[leaf, _END])):
        row = np.uint64(rows[position])
        weight = 0.0 if has_gap[row] else weights[position]
        complete[leaf, np.uint64(labels[row])] += weight
        total += weight
    figures[leaf, COMPLETE_WEIGHT], figures[leaf, FLOOR] = total, _floor(complete, leaf, total, params)


@subroutine
def _n_rows(places: Integers, node: int) -> int:
    return places[node, _END] - places[node, _BEGIN] + places[node, _SHARED_END] - places[node, _SHARED_BEGIN]


@subroutine
def _copy_rows(buffer: tuple, node: int, new_rows: Positions, new_weights: Floats, at: int) -> int:
    """Write a node's rows, with its part of the shared ones, from `at` on. Gives where they end, or NO_ROOM."""
    rows, weights, _, places, shares, _, _ = buffer
    for part in range(2):
        begin, end = places[node, _BEGIN + 2 * part], places[node, _END + 2 * part]
        if at + end - begin > len(new_rows):
            return NO_ROOM
        share = shares[node] if part else 1.0
        for position in range(begin, end):
            new_rows[at], new_weights[at] = rows[position], weights[position] * share
            at += 1
    return at


@subroutine
def _gather(buffer: tuple, node: int) -> bool:
    """Copy a node's own rows and its shared rows into one run of the buffer. False if there is no room."""
    places = buffer[3]
    if places[node, _SHARED_BEGIN] == places[node, _SHARED_END]:
        return True
    end = _copy_rows(buffer, node, buffer[0], buffer[1], places[node, _TOP])
    places[node, _BEGIN], places[node, _END], places[node, _TOP] = places[node, _TOP], end, end
    return end != NO_ROOM


@subroutine
def _pooled_estimate(tree: tuple, node: int, counts: Floats, sizes: Floats, pool: Floats, params: tuple) -> float:
    """The estimated errors of a node's small branches, which are charged as one leaf."""
    (nodes, _, _, _), first_slot, links = tree
    factors, confidence, z, min_cases = params
    filled = 0.0
    for slot in range(first_slot[node], first_slot[node] + nodes[node, N_BRANCHES]):
        if EMPTY_BELOW <= sizes[links[slot]] < min_cases - ROUNDING:
            for label in range(len(factors)):
                pool[0, label] = (pool[0, label] if filled else 0.0) + counts[links[slot], label]
            filled = 1.0
    return _as_leaf(pool, np.int64(0), factors, confidence, z)[1] if filled else 0.0


@subroutine
def _gather_others(has_gap: Flags, buffer: tuple, node: int, raised: int, begin: int, end: int) -> bool:
    """Give a child the node's rows, but for the complete ones from `begin` to `end`. False if there is no room."""
    rows, weights, places = buffer[0], buffer[1], buffer[3]
    top = np.uint64(places[node, _TOP])
    if places[node, _TOP] + places[node, _END] - places[node, _BEGIN] >= len(rows):
        return False
    for position in range(places[node, _BEGIN], places[node, _END]):
        row = rows[np.uint64(position)]
        rows[top], weights[top] = row, weights[np.uint64(position)]
        top += np.uint64(has_gap[np.uint64(row)] | (position < begin) | (position >= end))
    places[raised, _BEGIN], places[raised, _END], places[raised, _TOP] = places[node, _TOP], top, top
    places[raised, _SHARED_END] = places[raised, _SHARED_BEGIN]
    return True


@subroutine
def _raised_estimate(
    table: tuple, tree: tuple, buffer: tuple, raised: int, complete: Floats, figures: Floats, trial: tuple,
    params: tuple, enough: float,
) -> float:  # fmt: skip
    """The estimated errors of a subtree that holds its complete rows and those gathered, or else NO_ROOM.

    It stops, with a lower bound, once that is more than `enough`.
    """
    (nodes, _, _, _), first_slot, links = tree
    (factors, confidence, z, min_cases), (counts, sizes, pool, pending) = params, trial
    pending[0], n_pending, estimate = raised, 1, figures[raised, FLOOR]
    while n_pending and estimate <= enough:
        n_pending -= 1
        inner = pending[n_pending]
        estimate -= figures[inner, FLOOR]
        if not _gather(buffer, inner):
            return NO_ROOM
        _divide(table, tree, buffer, inner, params, counts, sizes, complete, figures, np.bool_(True))
        estimate += _pooled_estimate(tree, inner, counts, sizes, pool, params)
        for slot in range(first_slot[inner], first_slot[inner] + nodes[inner, N_BRANCHES]):
            child = links[slot]
            if sizes[child] < min_cases - ROUNDING:
                continue
            if not _n_rows(buffer[3], child):
                estimate += figures[child, ESTIMATE]
            elif nodes[child, N_BRANCHES]:
                pending[n_pending], n_pending, estimate = child, n_pending + 1, estimate + figures[child, FLOOR]
            else:
                estimate += _as_leaf(counts, child, factors, confidence, z)[1]
    return max(estimate, 0.0)


@kernel
def prune_pass(
    table: tuple, tree: tuple, params: tuple, rows: Positions, weights: Floats, n_rows: int, states: Integers,
    counts: Floats, complete: Floats, figures: Floats, new_rows: Positions, new_weights: Floats, to_regrow: Integers,
    in_full: bool,
) -> int:  # fmt: skip
    """Prune every node that is not settled and has nothing TO_REGROW below it. The first `n_rows` rows are the root's.

    For each branch that is to be regrown, `to_regrow` gets its slot, its depth and where its rows end in `new_rows`.
    Gives the number of these, or NO_ROOM; then the pass can be made again with longer buffers.
    A lesson needs each estimate `in_full`, even that of a branch which is plainly not worth raising.
    """
    (nodes, splits, _, _), first_slot, links = tree
    factors, confidence, z, min_cases = params
    n_nodes, n_classes = counts.shape
    places, sizes, own_rows = (
        np.empty((n_nodes, _N_PLACES), np.int64),
        np.empty(n_nodes),
        np.empty((n_nodes, 2), np.int64),
    )
    room = SortingRoom(np.empty(n_rows, np.int32), np.empty(n_rows, np.int32), np.empty(n_rows))
    buffer = rows, weights, room, places, np.empty(n_nodes), np.empty(n_nodes + 2, np.int64), np.empty(n_classes)
    stack, pool = np.empty(n_nodes, np.int64), np.empty((1, n_classes))
    trial = np.empty((n_nodes, n_classes)), np.empty(n_nodes), pool, np.empty(n_nodes, np.int64)
    for place in range(_N_PLACES):
        places[links[0], place] = n_rows * ((place == _END) | (place == _TOP))
    stack[0], height, n_uprooted, n_new_rows = 0, 1, 0, np.int64(0)
    while height:
        height -= 1
        descending = stack[height] >= 0  # on the way back up, a slot is held as its complement
        slot = stack[height] if descending else ~stack[height]
        node = links[slot]
        first, last = first_slot[node], first_slot[node] + nodes[node, N_BRANCHES]
        weight = sizes[node] = _weight(counts, node)
        if descending:
            if first == last or weight < EMPTY_BELOW:
                nodes[node, N_BRANCHES], states[node] = 0, SETTLED
                figures[node, ESTIMATE] = _as_leaf(counts, node, factors, confidence, z)[1]
                _count_complete(table, buffer, node, params, complete, figures)
                continue
            if not _gather(buffer, node):
                return NO_ROOM
            figures[node, MISSING_WEIGHT] = _divide(
                table, tree, buffer, node, params, counts, sizes, complete, figures, np.bool_(False)
            )
            stack[height], height = ~slot, height + 1
            for below in range(first, last):
                child = links[below]
                figures[child, N_ROWS] = _n_rows(places, child)
                own_rows[below, 0], own_rows[below, 1] = places[child, _BEGIN], places[child, _END]
                if states[node] == TO_REGROW:
                    n_new_rows = _copy_rows(buffer, child, new_rows, new_weights, n_new_rows)
                    if n_new_rows == NO_ROOM:
                        return NO_ROOM
                    to_regrow[n_uprooted, 0], to_regrow[n_uprooted, 1] = below, places[child, _DEPTH]
                    to_regrow[n_uprooted, 2], n_uprooted = n_new_rows, n_uprooted + 1
                elif states[node] == AGAIN or states[child] != SETTLED:
                    states[child] = AGAIN if states[node] == AGAIN else states[child]
                    stack[height], height = below, height + 1
            continue

        as_subtree = figures[node, POOLED] = _pooled_estimate(tree, node, counts, sizes, pool, params)
        split, raised, raised_weight, waits = nodes[node, FIRST_SPLIT], np.int64(-1), 0.0, False
        errors, as_leaf = _as_leaf(counts, node, factors, confidence, z)
        figures[node, COMPLETE_WEIGHT], figures[node, FLOOR], raised_slot = 0.0, 0.0, first
        for below in range(first, last):
            child, its_weight = links[below], sizes[links[below]]
            figures[node, COMPLETE_WEIGHT] += figures[child, COMPLETE_WEIGHT]
            figures[node, FLOOR] += figures[child, FLOOR]
            for label in range(n_classes):
                complete[node, label] = complete[child, label] + (complete[node, label] if below > first else 0.0)
            waits |= states[child] != SETTLED
            as_subtree += figures[child, ESTIMATE] if its_weight >= min_cases - ROUNDING else 0.0
            if (
                nodes[child, N_BRANCHES]
                and its_weight > max(raised_weight, LEAST_RAISED * weight - 2 * ROUNDING) + ROUNDING
            ):
                same_column = splits[nodes[child, FIRST_SPLIT], COLUMN] == splits[split, COLUMN]
                if not same_column or splits[split, KIND] == LEVELS:
                    raised, raised_weight, raised_slot = child, its_weight, below
        if waits or states[node] == TO_REGROW:
            continue
        as_branch = np.inf
        if raised >= 0:
            if not _gather_others(table[2], buffer, node, raised, own_rows[raised_slot, 0], own_rows[raised_slot, 1]):
                return NO_ROOM
            enough = np.inf if in_full else as_subtree + 2 * MARGIN
            as_branch = _raised_estimate(table, tree, buffer, raised, complete, figures, trial, params, enough)
            if as_branch == NO_ROOM:
                return NO_ROOM

        outcome = KEPT
        if as_leaf <= min(as_subtree, as_branch) + MARGIN:
            outcome, nodes[node, N_BRANCHES] = MADE_LEAF, 0
            figures[node, FLOOR] = _floor(complete, node, figures[node, COMPLETE_WEIGHT], params)
        elif as_branch <= as_subtree + MARGIN:
            outcome = REGROWN if states[node] == UNPRUNED and raised_weight < WHOLE_RAISED * weight else RAISED
            links[slot], states[raised] = raised, TO_REGROW if outcome == REGROWN else AGAIN
            figures[raised, N_ROWS] = figures[node, N_ROWS]
            for label in range(n_classes):
                counts[raised, label] = counts[node, label]
            for place in range(_N_PLACES):
                places[raised, place] = places[node, place]
            places[raised, _SHARED_END] = places[raised, _SHARED_BEGIN]
            stack[height], height = slot, height + 1
        states[node], figures[node, ESTIMATE] = SETTLED, as_leaf if outcome == MADE_LEAF else as_subtree
        figures[node, WEIGHT], figures[node, ERRORS], figures[node, AS_LEAF] = weight, errors, as_leaf
        figures[node, AS_SUBTREE], figures[node, AS_BRANCH] = as_subtree, as_branch
        figures[node, BRANCH_WEIGHT], figures[node, OUTCOME] = raised_weight, outcome
        figures[node, N_DECISIONS] += 1
    return n_uprooted
