"""Columns with few distinct values are never sorted or moved: each node counts them from their codes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Floats, Integers, Positions
from whytree._base.kernels import inlined, kernel, subroutine
from whytree._base.kernels.intrinsics import trailing_zeros
from whytree.engine.coding import MOST_VALUES, CodedColumns, Codes
from whytree.engine.count_table import CountArrays, NodeRun, RowArrays
from whytree.tree.routing import (
    COLUMN,
    CUTS,
    FIRST_KEY,
    FIRST_SPLIT,
    KIND,
    LAST_KEY,
    LEVELS,
    LINEAR,
    N_BRANCHES,
    STRICT_CUTS,
    UNPLACED,
    RouteArrays,
)

Kinds = NDArray[np.uint16]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

_BYTES_TO_BITS = 0x0102040810204080  # times eight bytes of 0 or 1, this gathers them as the bits of the top byte


class CountingRoom(NamedTuple):
    """Zeroed room for one column at one node, which the kernels leave zeroed."""

    counts: Positions  # codes × kinds
    sums: Floats
    seen: Bytes  # of each code
    seen_words: Words  # the same, eight at a time
    present: Codes

    @classmethod
    def of(cls, n_codes: int, width: int) -> "CountingRoom":
        seen, shape = np.zeros(n_codes + 7 & -8, np.uint8), (n_codes, width)
        return cls(np.zeros(shape, np.int32), np.zeros(shape), seen, seen.view(np.uint64), np.empty(n_codes, np.uint16))


class NodeKinds(NamedTuple):
    """Only the classes that a node has take up room in its counts, so each node numbers them afresh as its *kinds*."""

    kinds: Kinds  # of each row; empty for a numeric target
    labels: Kinds  # each kind's class, from the node's first position on
    widths: Integers  # how many sums each node has


def number_classes(starts: Integers, targets: Floats, n_classes: int) -> NodeKinds:
    kinds, labels = np.empty((2, len(targets) if n_classes else 0), np.uint16)
    widths = np.full(len(starts) - 1, 3)
    if n_classes:
        _number_classes(starts, targets, kinds, labels, widths)
    return NodeKinds(kinds, labels, widths)


@kernel
def place_by_code(
    coded: CodedColumns, routes: RouteArrays, starts: Integers, rows: Positions, taken: Positions
) -> bool:
    """As `partition.place_by_order`, for the nodes whose splits are on few-valued columns."""
    (slots, codes, values, n_values), (nodes, splits, keys, branches) = coded, routes
    branch_of, lowest = np.empty(MOST_VALUES, np.int32), 0
    for node in range(len(nodes)):
        split = nodes[node, FIRST_SPLIT]
        if not nodes[node, N_BRANCHES] or splits[split, KIND] == LINEAR or slots[splits[split, COLUMN]] < 0:
            continue
        kind, key, last = splits[split, KIND], splits[split, FIRST_KEY], splits[split, LAST_KEY]
        slot = np.uint64(slots[splits[split, COLUMN]])
        if kind == CUTS and last - key == 2:  # the usual question, which a small node answers without a table
            cut, branch_of[0], branch_of[1], branch_of[2] = keys[key], UNPLACED, branches[key], branches[key + 1]
            for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                value = values[slot, codes[slot, np.uint64(rows[position])]]
                branch = branch_of[np.uint64((value <= cut) + 2 * (value > cut))]
                taken[position], lowest = branch, min(lowest, branch)
            continue
        for code in range(n_values[slot]):
            value = values[slot, code]
            while key < last and (keys[key] < value or (keys[key] == value and kind == STRICT_CUTS)):
                key += 1
            placed = key < last and (keys[key] == value if kind == LEVELS else not np.isnan(value))
            branch_of[code] = branches[key] if placed else UNPLACED
        for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            branch = branch_of[codes[slot, np.uint64(rows[position])]]
            taken[position], lowest = branch, min(lowest, branch)
    return lowest < 0


@kernel
def _number_classes(starts: Integers, targets: Floats, kinds: Kinds, labels: Kinds, widths: Integers) -> None:
    for node in range(len(widths)):
        start, kind, label = np.uint64(starts[node]), -1, -1.0
        for position in range(start, np.uint64(starts[node + 1])):
            kind, label = kind + (targets[position] != label), targets[position]  # the rows are in order of class
            kinds[position], labels[start + np.uint64(kind)] = kind, np.int64(label)
        widths[node] = kind + 1


@inlined
def _count(
    codes: Codes, n_codes: int, start: int, end: int, arrays: RowArrays, kinds: Kinds, n_kinds: np.uint64,
    centre: float, room: CountingRoom,
) -> None:  # fmt: skip
    """Add a node's rows to `counts[code, kind]` and `sums[code]`, and mark the codes as seen.

    `kinds` is empty for a numeric target. `weights` is empty if all are 1, and classes then need no sums.
    """
    (rows, targets, weights), counts, sums, seen = arrays, room.counts, room.sums, room.seen
    if len(kinds) and end - start > 4 * n_codes:  # a large node marks its codes afterwards
        if len(weights):
            for position in range(np.uint64(start), np.uint64(end)):
                code, kind = codes[np.uint64(rows[position])], np.uint64(kinds[position])
                counts[code, kind] += 1
                sums[code, kind] += weights[position]
        else:
            for position in range(np.uint64(start), np.uint64(end)):
                kind = np.uint64(kinds[position])
                counts[codes[np.uint64(rows[position])], kind] += 1
        for each in range(np.uint64(n_codes)):
            for other in range(n_kinds):
                seen[each] |= counts[each, other] > 0
        return
    for position in range(np.uint64(start), np.uint64(end)):
        code = codes[np.uint64(rows[position])]
        seen[code] = 1
        if len(kinds):
            counts[code, kinds[position]] += 1
            if len(weights):
                sums[code, kinds[position]] += weights[position]
        else:
            weight, deviation = weights[position] if len(weights) else 1.0, targets[position] - centre
            counts[code, 0] += 1
            sums[code, 0] += weight
            sums[code, 1] += weight * deviation
            sums[code, 2] += weight * deviation * deviation


@subroutine
def _list_codes(seen_words: Words, n_codes: int, present: Codes) -> int:
    """List the codes that are marked as seen, and clear the marks. Eight are read at a time, since most are not set."""
    size, n_words = 0, (n_codes + 7) >> 3
    for first in range(0, n_words, 8):
        bits = np.uint64(0)
        for word in range(np.uint64(min(8, n_words - first))):
            at = np.uint64(first) + word
            bits |= np.uint64(seen_words[at] * np.uint64(_BYTES_TO_BITS)) >> np.uint64(56) << np.uint64(8) * word
            seen_words[at] = 0
        while bits:
            present[np.uint64(size)] = 8 * first + np.int64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            size += 1
    return size


@subroutine
def _count_four(four: tuple, start: int, end: int, arrays: RowArrays, kinds: Kinds, found: Floats) -> None:
    """Count a node's rows in four columns at once. `found` is columns × codes × kinds × (rows, weight).

    In one column most rows add to the same cell, each waiting for the last. Four such chains overlap.
    """
    (first, second, third, fourth), (rows, _, weights) = four, arrays
    for position in range(np.uint64(start), np.uint64(end)):
        row, kind = np.uint64(rows[position]), np.uint64(kinds[position])
        weight = weights[position] if len(weights) else 1.0
        _add_row(found, 0, first[row], kind, weight)
        _add_row(found, 1, second[row], kind, weight)
        _add_row(found, 2, third[row], kind, weight)
        _add_row(found, 3, fourth[row], kind, weight)


@inlined
def _add_row(found: Floats, place: int, code: int, kind: np.uint64, weight: float) -> None:
    n_rows, total = found[place, code, kind, 0] + 1.0, found[place, code, kind, 1] + weight
    found[place, code, kind, 0], found[place, code, kind, 1] = n_rows, total


@inlined
def _take_counts(found: Floats, n_codes: int, n_kinds: np.uint64, room: CountingRoom) -> None:
    """Move one column of `_count_four`'s into the room, as `_count` would have filled it."""
    for code in range(np.uint64(n_codes)):
        for kind in range(n_kinds):
            room.counts[code, kind], room.sums[code, kind] = int(found[code, kind, 0]), found[code, kind, 1]
            room.seen[code] |= found[code, kind, 0] > 0
            found[code, kind, 0], found[code, kind, 1] = 0.0, 0.0


@kernel
def fill_count_table(
    coded: CodedColumns, slots: Integers, nodes: NodeRun, rows: RowArrays, node_kinds: NodeKinds, room: CountingRoom,
    table: CountArrays,
) -> None:  # fmt: skip
    """Fill a count table that has room for every cell that could occur. Its sums need not be zero."""
    (_, codes, values, n_values), (starts, first_node, n_nodes, centres) = coded, nodes
    (kinds, labels, widths), (counts, sums, _seen, seen_words, present) = node_kinds, room
    cell_starts, cell_values, cell_rows, cell_sums = table
    n_sums, summed = np.uint64(cell_sums.shape[1]), len(rows.weights) or len(centres)
    # Large nodes of a classification are counted ahead, four columns at a time.
    large, n_large, n_fours = 4 * len(counts) * counts.shape[1], 0, len(slots) // 4 if len(kinds) else 0
    for node in range(first_node, first_node + n_nodes if n_fours else first_node):
        n_large += starts[node + 1] - starts[node] >= large
    ahead, cell = np.zeros((n_large, 4, len(counts), counts.shape[1], 2)), np.uint64(0)
    for place in range(len(slots)):
        slot, its_codes, n_met = slots[place], codes[slots[place]], 0
        for node in range(first_node, first_node + n_nodes):
            start, centre, width = starts[node], centres[node] if len(centres) else 0.0, np.uint64(widths[node])
            end, n_codes = starts[node + 1], n_values[slot]
            if end - start >= large and place < 4 * n_fours:
                if place % 4 == 0:
                    four = its_codes, codes[slots[place + 1]], codes[slots[place + 2]], codes[slots[place + 3]]
                    _count_four(four, start, end, rows, kinds, ahead[n_met])
                _take_counts(ahead[n_met][place % 4], n_codes, width, room)
                n_met += 1
            else:
                _count(its_codes, n_codes, start, end, rows, kinds, width, centre, room)
            cell_starts[place * n_nodes + node - first_node] = cell
            for index in range(np.uint64(_list_codes(seen_words, n_codes, present))):
                code, n_rows = present[index], 0
                for which in range(n_sums if width < n_sums else np.uint64(0)):
                    cell_sums[cell, which] = 0.0
                for kind in range(width):
                    label = np.uint64(labels[np.uint64(start) + kind]) if width < n_sums else kind
                    n_rows += counts[code, kind]
                    cell_sums[cell, label] = sums[code, kind] if summed else counts[code, kind]
                    counts[code, kind], sums[code, kind] = 0, 0.0
                cell_values[cell], cell_rows[cell] = values[np.uint64(slot), code], n_rows
                cell += np.uint64(1)
    cell_starts[len(slots) * n_nodes] = cell
