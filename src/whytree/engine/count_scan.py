"""The twin of `scan` for few-valued columns: a column's best cut at a node, from a histogram of its codes.

A histogram is *dense* at a node that has many rows for each code: it is cleared and read whole, and several columns are
counted in one pass. At a smaller node it is *sparse*: the codes that occur are marked as bits, and only they are
visited. Either way the result is a list of the codes that occur, in order, with their sums.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Floats, Integers
from whytree._base.kernels import inlined, kernel, subroutine
from whytree._base.kernels.intrinsics import trailing_zeros
from whytree._base.kernels.lanes import add_pair
from whytree.engine.coding import MOST_VALUES, CodedColumns, Codes
from whytree.engine.count_table import RowArrays
from whytree.engine.scan import (
    Findings,
    FoundCut,
    NodeSums,
    OpenNodes,
    ScanParams,
    entropy_cost,
    sums_at,
    two_sums_gain,
    x_log_x,
)
from whytree.engine.scoring import ENTROPY, SQUARED_ERROR

_LEAST_DENSE_ROWS = 8
_MOST_DENSE_SUMS = 1 << 20


class SlotCuts(NamedTuple):
    """Each slot's best cut at one node."""

    gains: Floats
    places: Integers  # the code below it × MOST_VALUES + the code above it
    missing_below: Integers  # -1 if the node has none


class Histograms(NamedTuple):
    """Room for one thread's counting.

    A code has `width` sums: the weight of each class, or Σw and Σw·d, and last the number of rows if `counts_rows`.
    """

    sums: Floats  # the sparse histogram, which is kept zeroed, and then the layers of dense ones
    width: int
    counts_rows: bool
    first_layer: int
    layer_size: int
    n_layers: int
    firsts: Integers  # of each slot, where it starts in `listed` and, times the width, in a layer
    marks: NDArray[np.uint64]  # a bit for each code; kept zeroed
    listed: Codes  # the codes that occur at the node
    present: Integers  # the classes that do
    below: Floats  # their weights below a cut
    gains: Floats
    dense: Integers  # slots
    cuts: SlotCuts

    @classmethod
    def of(
        cls, coded: CodedColumns, rows: RowArrays, params: ScanParams, n_classes: int, n_layers: int
    ) -> "Histograms":
        counts_rows = len(rows.weights) > 0 and params.min_rows > 1
        width, most = max(n_classes, 2) + counts_rows, int(coded.n_values.max(initial=0))
        firsts = np.zeros(len(coded.n_values) + 1, np.int64)
        np.add.accumulate(coded.n_values, out=firsts[1:])
        layer_size = int(firsts[-1]) * width
        n_layers = min(n_layers, _MOST_DENSE_SUMS // max(layer_size, 1))
        sums = np.empty(most * width + n_layers * layer_size)
        sums[: most * width] = 0
        lists = np.zeros(MOST_VALUES // 64, np.uint64), np.empty(firsts[-1], np.uint16)
        classes = np.empty(width, np.int64), np.empty(width)
        layout = width, counts_rows, most * width, layer_size, n_layers
        cuts = SlotCuts(np.empty(len(firsts)), np.zeros(len(firsts), np.int64), np.zeros(len(firsts), np.int64))
        return cls(
            sums, *layout, firsts, *lists, *classes, np.empty(2 * most + 1), np.empty(len(firsts), np.int64), cuts
        )


@inlined
def is_dense(room: Histograms, n_rows: int, n_codes: int) -> bool:
    return n_rows >= _LEAST_DENSE_ROWS + (n_codes * (8 + room.width) >> 4)


@inlined
def dense_start(room: Histograms, layer: int, slot: int) -> int:
    return room.first_layer + layer * room.layer_size + room.firsts[np.uint64(slot)] * room.width


@inlined
def list_classes(room: Histograms, counts: Floats, criterion: int) -> int:
    """Note which sums a node's scans must read, and say how many."""
    n_present = 0
    if criterion == SQUARED_ERROR or len(counts) <= 2:
        room.present[0], room.present[1] = 0, 1
        return n_present + 2
    for label in range(np.uint64(len(counts))):
        room.present[np.uint64(n_present)] = label
        n_present += counts[label] > 0
    return n_present


@subroutine
def count_densely(
    coded: CodedColumns, slots: Integers, rows: RowArrays, node: NodeSums, criterion: int, room: Histograms, layer: int
) -> None:
    """Fill these slots' histograms in a layer. The slots may come to be in another order."""
    n_flags, counts_flags = 0, criterion != SQUARED_ERROR and not len(rows.weights)
    for place in range(len(slots)):
        slot = slots[place]
        start = np.uint64(dense_start(room, layer, slot))
        for index in range(start, start + np.uint64(coded.n_values[slot] * room.width)):
            room.sums[index] = 0.0
        if counts_flags and coded.n_values[slot] == 2:
            slots[place], slots[n_flags], n_flags = slots[n_flags], slot, n_flags + 1
    for place in range(0, n_flags, 4):
        _count_flags(coded, slots[place : min(place + 4, n_flags)], rows, node, room, layer)
    for place in range(n_flags, len(slots), 4):
        _count_codes(coded, slots[place : place + 4], rows, node, criterion, room, layer)


@inlined
def _count_flags(
    coded: CodedColumns, slots: Integers, rows: RowArrays, node: NodeSums, room: Histograms, layer: int
) -> None:  # fmt: skip
    """For up to four columns of two values. The sum of a class's codes is its count of the second."""
    begin, last = node.start, len(slots) - 1
    codes_a, codes_b = coded.codes[slots[0]], coded.codes[slots[min(1, last)]]
    codes_c, codes_d = coded.codes[slots[min(2, last)]], coded.codes[slots[last]]
    while begin < node.end:
        end, label = class_end(rows.targets, begin, node.end), np.int64(rows.targets[np.uint64(begin)])
        a = b = c = d = 0
        for position in range(np.uint64(begin), np.uint64(end)):
            row = np.uint64(rows.rows[position])
            a, b, c, d = a + codes_a[row], b + codes_b[row], c + codes_c[row], d + codes_d[row]
        for place in range(len(slots)):
            at, count = dense_start(room, layer, slots[place]) + label, (a, b, c, d)[place]
            room.sums[at], room.sums[at + room.width] = end - begin - count, count
        begin = end


@inlined
def class_end(targets: Floats, begin: int, end: int) -> int:
    """Where the class at position `begin` ends. A node's rows are in order of class."""
    target, last, size = targets[np.uint64(begin)], begin, end - begin
    if targets[np.uint64(end - 1)] == target:
        return end
    while size > 1:
        last, size = last + (size >> 1) * (targets[np.uint64(last + (size >> 1))] == target), size - (size >> 1)
    return last + 1


@inlined
def _count_codes(
    coded: CodedColumns, slots: Integers, rows: RowArrays, node: NodeSums, criterion: int, room: Histograms, layer: int
) -> None:  # fmt: skip
    """Up to four columns share a pass, so that no sum waits long for the one before it."""
    sums, width, last, one = room.sums, np.uint64(room.width), len(slots) - 1, np.uint64(1)
    a, b, c, d = slots[0], slots[min(1, last)], slots[min(2, last)], slots[last]
    codes_a, codes_b, codes_c, codes_d = coded.codes[a], coded.codes[b], coded.codes[c], coded.codes[d]
    start_a, start_b = np.uint64(dense_start(room, layer, a)), np.uint64(dense_start(room, layer, b))
    start_c, start_d = np.uint64(dense_start(room, layer, c)), np.uint64(dense_start(room, layer, d))
    for position in range(np.uint64(node.start), np.uint64(node.end)):
        row, weight = np.uint64(rows.rows[position]), rows.weights[position] if len(rows.weights) else 1.0
        at_a, at_b = start_a + codes_a[row] * width, start_b + codes_b[row] * width
        at_c, at_d = start_c + codes_c[row] * width, start_d + codes_d[row] * width
        if criterion == SQUARED_ERROR:
            amount = (rows.targets[position] - node.centre) * weight
            add_pair(sums, at_a, weight, amount)
            if last > 0:
                add_pair(sums, at_b, weight, amount)
            if last > 1:
                add_pair(sums, at_c, weight, amount)
            if last > 2:
                add_pair(sums, at_d, weight, amount)
        else:
            _add_to_some(sums, (at_a, at_b, at_c, at_d), last, np.uint64(np.int64(rows.targets[position])), weight)
        if room.counts_rows:
            _add_to_some(sums, (at_a, at_b, at_c, at_d), last, width - one, 1.0)


@inlined
def _add_to_some(sums: Floats, cells: tuple, last: int, which: int, amount: float) -> None:
    sums[cells[0] + which] += amount
    if last > 0:
        sums[cells[1] + which] += amount
    if last > 1:
        sums[cells[2] + which] += amount
    if last > 2:
        sums[cells[3] + which] += amount


@inlined
def _list_dense(room: Histograms, slot: int, n_codes: int, start: int, n_present: int) -> np.int64:
    """List the codes of a dense histogram that occur, and say how many."""
    sums, width, first = room.sums, np.uint64(room.width), np.uint64(room.firsts[np.uint64(slot)])
    end, at, one, other = first, np.uint64(start), np.uint64(room.present[0]), np.uint64(room.present[n_present - 1])
    for code in range(np.uint64(n_codes)):
        occurs = (sums[at + one] != 0) | (sums[at + other] != 0)
        for kind in range(np.uint64(1), np.uint64(n_present - 1)):
            occurs |= sums[at + np.uint64(room.present[kind])] != 0
        room.listed[end] = code
        end, at = end + np.uint64(occurs), at + width
    return np.int64(end - first)


@inlined
def _count_sparsely(
    coded: CodedColumns, slot: int, rows: RowArrays, node: NodeSums, criterion: int, room: Histograms
) -> np.int64:
    """Fill the sparse histogram, list its codes, and say how many."""
    codes, sums, marks, one, width = (
        coded.codes[np.uint64(slot)],
        room.sums,
        room.marks,
        np.uint64(1),
        np.uint64(room.width),
    )
    # One word marks up to 64 codes. With more, it marks the words of `marks` that have any.
    bits, is_wide, six, low_bits = np.uint64(0), coded.n_values[np.uint64(slot)] > 64, np.uint64(6), np.uint64(63)
    for position in range(np.uint64(node.start), np.uint64(node.end)):
        code = np.uint64(codes[np.uint64(rows.rows[position])])
        at, weight = code * width, rows.weights[position] if len(rows.weights) else 1.0
        if criterion == SQUARED_ERROR:
            add_pair(sums, at, weight, (rows.targets[position] - node.centre) * weight)
        else:
            sums[at + np.uint64(np.int64(rows.targets[position]))] += weight
        if room.counts_rows:
            sums[at + width - one] += 1.0
        if is_wide:
            marks[code >> six] |= one << (code & low_bits)
            code >>= six
        bits |= one << code
    first = end = np.uint64(room.firsts[np.uint64(slot)])
    if not is_wide:
        marks[0], bits = bits, one
    while bits:
        word, bits = np.uint64(trailing_zeros(bits)), bits & (bits - one)
        marked, marks[word] = marks[word], 0
        while marked:
            room.listed[end] = word << six | np.uint64(trailing_zeros(marked))
            end, marked = end + one, marked & (marked - one)
    return np.int64(end - first)


@inlined
def clear_sparse(room: Histograms, listed: Codes, n_present: int) -> None:
    sums, width = room.sums, np.uint64(room.width)
    one, other = np.uint64(room.present[0]), np.uint64(room.present[n_present - 1])
    for index in range(np.uint64(len(listed))):
        at = listed[index] * width
        sums[at + one] = sums[at + other] = sums[at + width - np.uint64(1)] = 0.0
        for kind in range(np.uint64(1), np.uint64(n_present - 1)):
            sums[at + np.uint64(room.present[kind])] = 0.0


@inlined
def _term(criterion: int, count: float, table: Floats) -> float:
    return x_log_x(count, table) if criterion == ENTROPY else count * count


@inlined
def _merit(criterion: int, weight: float, params: float, table: Floats) -> float:
    """A side's cost negated, but for a part that adds up to the same over both sides."""
    return params - x_log_x(weight, table) if criterion == ENTROPY else params / weight


@inlined
def best_listed_cut(
    listed: Codes, start: int, has_gap: bool, node: NodeSums, counts: Floats, n_present: int, params: ScanParams,
    room: Histograms,
) -> FoundCut:  # fmt: skip
    """The best gain, the place in `listed` below its cut, and the side of the missing values, which are listed last.

    A mispredicted branch costs more than the arithmetic, so no branch here depends on a gain.
    """
    sums, gains, criterion, table, one = room.sums, room.gains, params.criterion, params.x_log_x, np.uint64(1)
    width, origin, size = np.uint64(room.width), np.uint64(start), np.uint64(len(listed))
    first, second = np.uint64(room.present[0]), np.uint64(room.present[n_present - 1])
    all_total, parent = counts[second], 0.0
    if n_present != 2:
        for kind in range(np.uint64(n_present)):
            parent += _term(criterion, counts[np.uint64(room.present[kind])], table)
        parent = _merit(criterion, node.weight, parent, table)
    elif criterion == ENTROPY:
        parent = -entropy_cost(node.weight, all_total, table)
    is_plain = np.uint64(n_present == 2 and criterion != ENTROPY and not params.has_limits)
    has_classes, mean, least = 1.0 * (criterion != SQUARED_ERROR), all_total / node.weight, 1e-15 * node.weight
    scale = (1 + has_classes) * node.weight
    n_tried, n_best, bar, gains[0] = np.uint64(0), np.uint64(0), -np.inf, -np.inf
    for below in range(1 + has_gap):
        at = origin + listed[size - one] * width
        weight, total, n_rows = below * sums[at + first], below * sums[at + second], below * sums[at + width - one]
        for kind in range(np.uint64(n_present if n_present != 2 else 0)):
            room.below[kind] = below * sums[at + np.uint64(room.present[kind])]
        n_cuts = size - one - np.uint64(below)
        for index in range(n_cuts * is_plain):  # the usual case, without the tests of the loop below
            at = origin + listed[index] * width
            weight, total = weight + sums[at + first], total + sums[at + second]
            held = weight + total * has_classes
            excess, n_tried = total - held * mean, n_tried + one
            gain = gains[n_tried] = excess * excess * (scale / (held * max(node.weight - held, least)))
            n_best, bar = n_tried if gain > bar else n_best, max(bar, gain + node.tolerance)
        for index in range(n_cuts * (one - is_plain)):
            at = origin + listed[index] * width
            if n_present == 2:
                weight, total = weight + sums[at + first], total + sums[at + second]
                held = weight if criterion == SQUARED_ERROR else weight + total
                gain = two_sums_gain(criterion, held, total, node.weight, all_total, table)
            else:
                held = left_terms = right_terms = 0.0
                for kind in range(np.uint64(n_present)):
                    label = np.uint64(room.present[kind])
                    count = room.below[kind] = room.below[kind] + sums[at + label]
                    held, left_terms = held + count, left_terms + _term(criterion, count, table)
                    right_terms += _term(criterion, max(counts[label] - count, 0.0), table)
                rest = max(node.weight - held, 0.0 if criterion == ENTROPY else 1e-15 * node.weight)
                gain = _merit(criterion, held, left_terms, table) + _merit(criterion, rest, right_terms, table)
            if params.has_limits:
                n_rows = n_rows + sums[at + width - one] if room.counts_rows else held
                allowed = min(held, max(node.weight - held, 0.0)) >= params.min_weight
                allowed &= (params.min_rows <= 1) | (min(n_rows, node.end - node.start - n_rows) >= params.min_rows)
                gain = gain if allowed else -np.inf
            n_tried += one
            gains[n_tried] = gain
            n_best, bar = max(n_best, n_tried * np.uint64(gain > bar)), max(bar, gain + node.tolerance)
    goes_below = np.int64(n_best >= size)
    place = max(np.int64(n_best) - 1 - goes_below * (len(listed) - 1), 0)
    return gains[n_best] - parent, place, goes_below if has_gap else -1


@inlined
def ends_in_gap(coded: CodedColumns, slot: int, listed: Codes) -> bool:
    return np.isnan(coded.values[np.uint64(slot), listed[np.uint64(len(listed) - 1)]])


@inlined
def list_codes(
    coded: CodedColumns, slot: int, rows: RowArrays, node: NodeSums, criterion: int, n_present: int, room: Histograms,
    layer: int,
) -> tuple[np.int64, np.int64]:  # fmt: skip
    """List the codes that occur, and say where the slot's histogram starts and how many they are.

    If it is dense, the layer must hold it already. A sparse one starts at 0, and `clear_sparse` must follow.
    """
    start, n_codes = np.int64(0), coded.n_values[np.uint64(slot)]
    if is_dense(room, (node.end - node.start) * (layer < room.n_layers), n_codes):
        start = dense_start(room, layer, slot)
        size = _list_dense(room, slot, n_codes, start, n_present)
    else:
        size = _count_sparsely(coded, slot, rows, node, criterion, room)
    return start, size


@inlined
def dense_slots(coded: CodedColumns, columns: Integers, n_rows: int, room: Histograms) -> int:
    """List in `room.dense` the slots of those columns that are dense for so many rows, and say how many."""
    size = 0
    for column in columns:
        slot = room.dense[size] = coded.slots[column]
        size += slot >= 0 and is_dense(room, n_rows, coded.n_values[slot])
    return size


@subroutine
def scan_histograms(
    coded: CodedColumns, slots: Integers, rows: RowArrays, node: NodeSums, counts: Floats, params: ScanParams,
    room: Histograms, layer: int,
) -> None:  # fmt: skip
    """Fill in the cuts of these slots, whose dense histograms the layer holds."""
    n_present, cuts = list_classes(room, counts, params.criterion), room.cuts
    for slot in slots:
        start, size = list_codes(coded, slot, rows, node, params.criterion, n_present, room, layer)
        listed, cuts.gains[slot] = room.listed[room.firsts[slot] :][:size], -np.inf
        if len(listed) > 1:
            has_gap = ends_in_gap(coded, slot, listed)
            gain, below, side = best_listed_cut(listed, start, has_gap, node, counts, n_present, params, room)
            cuts.gains[slot], cuts.missing_below[slot] = gain, side
            cuts.places[slot] = listed[below] * MOST_VALUES + listed[below + 1]
        if not start:
            clear_sparse(room, listed, n_present)


@kernel
def scan_counts(
    coded: CodedColumns, columns: Integers, slots: Integers, rows: RowArrays, nodes: OpenNodes, params: ScanParams,
    room: Histograms, found: Findings,
) -> None:  # fmt: skip
    """As `scan.scan_entries`, but with the places of `SlotCuts`."""
    layer, cuts = np.int64(0), room.cuts
    for index in range(len(nodes.weight)):
        node, counts = sums_at(nodes, index), nodes.sums[index]
        dense = room.dense[: dense_slots(coded, columns, (node.end - node.start) * room.n_layers, room)]
        count_densely(coded, dense, rows, node, params.criterion, room, layer)
        scan_histograms(coded, slots, rows, node, counts, params, room, layer)
        for place in range(len(slots)):
            found.gains[place, index], found.places[place, index] = cuts.gains[slots[place]], cuts.places[slots[place]]
            found.missing_below[place, index] = cuts.missing_below[slots[place]]
