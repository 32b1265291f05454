"""Columns with few distinct values are never sorted or moved: each node counts them from one byte a cell."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whytree.data.raw import Floats, Integers, Positions
from whytree.data.table import Table
from whytree.engine.scoring import ENTROPY, GINI
from whytree.engine.search import Sides
from whytree.kernels import kernel, subroutine
from whytree.tree.routing import COLUMN, FIRST_KEY, FIRST_SPLIT, KIND, LAST_KEY, LEVELS, STRICT_CUTS, UNPLACED

Bytes = NDArray[np.uint8]

MOST_VALUES = 256  # missing included
LEAST_ROWS = 2_000  # a smaller table is sorted in no time, and so is spared compiling these kernels
_SLOTS_AT_ONCE = 16  # columns counted in one pass over a node's rows, so that their counts stay in cache
_HASH_BITS = 10


@dataclass(frozen=True, eq=False)
class FewValued:
    """Each such column has a *slot*. Its codes ascend with its values, and missing comes last."""

    slots: Integers  # of each column of the table, or -1
    codes: Bytes  # table rows × slots
    values: Floats  # slots × MOST_VALUES
    n_values: Integers

    @property
    def arrays(self) -> tuple[Bytes, Floats, Integers]:
        return self.codes, self.values, self.n_values

    def scratch(self, slots: Integers, width: int) -> Floats:
        """Zeroed room for `_count`, which the kernels leave zeroed after each node."""
        return np.zeros((min(len(slots), _SLOTS_AT_ONCE), self.n_values[slots].max(), width + 1))


def find_few_valued(table: Table) -> FewValued | None:
    if len(table) < LEAST_ROWS:
        return None
    # The first rows rule out most numeric columns, before any room is set aside for them.
    candidates = np.flatnonzero(table.schema.n_levels < MOST_VALUES)
    first_rows = np.sort(table.values[: 2 * MOST_VALUES, candidates], axis=0)
    candidates = candidates[(first_rows[1:] > first_rows[:-1]).sum(axis=0) < MOST_VALUES]
    if not len(candidates):
        return None
    cells, row_step, column_step = table.cells
    codes, found = np.empty((len(candidates), len(table)), np.uint8), np.full((len(candidates), MOST_VALUES), np.nan)
    n_values = _code_as_met(cells.view(np.int64), row_step, column_step, candidates, codes, found.view(np.int64))
    few = np.flatnonzero((n_values <= MOST_VALUES) & ~np.isinf(found).any(axis=1))  # sorting refuses infinity
    if not len(few):
        return None
    order = np.argsort(found[few], axis=1, kind="stable")
    in_order = np.empty((len(table), len(few)), np.uint8)
    _renumber(codes, few, np.argsort(order, axis=1), in_order)
    slots = np.full(len(table.schema.columns), -1)
    slots[candidates[few]] = np.arange(len(few))
    return FewValued(slots, in_order, np.take_along_axis(found[few], order, axis=1), n_values[few])


@kernel
def _code_as_met(
    bits: Integers, row_step: int, column_step: int, columns: Integers, codes: Bytes, found: Integers
) -> Integers:  # fmt: skip
    """Number each column's values in the order of meeting them, and give up at one too many."""
    n_values, table = np.empty(len(columns), np.int64), np.empty(1 << _HASH_BITS, np.int64)
    for place in range(len(columns)):
        for bucket in range(len(table)):
            table[bucket] = -1
        count = 0
        for row in range(codes.shape[1]):
            value = bits[np.uint64(row * row_step + columns[place] * column_step)]
            magnitude = value & 0x7FFFFFFFFFFFFFFF  # one form for every NaN, and for both zeros
            value = 0x7FF8000000000000 if magnitude > 0x7FF0000000000000 else value if magnitude else 0
            at = np.uint64(value ^ value >> 32) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _HASH_BITS)
            while table[at] >= 0 and found[place, np.uint64(table[at])] != value:
                at = (at + np.uint64(1)) & np.uint64(len(table) - 1)
            if table[at] < 0:
                count += 1
                if count > MOST_VALUES:
                    break
                table[at], found[place, count - 1] = count - 1, value
            codes[place, np.uint64(row)] = table[at]
        n_values[place] = count
    return n_values


@kernel
def _renumber(codes: Bytes, places: Integers, new_codes: Integers, by_row: Bytes) -> None:
    for row in range(np.uint64(len(by_row))):
        for slot in range(np.uint64(len(places))):
            by_row[row, slot] = new_codes[slot, codes[np.uint64(places[slot]), row]]


@kernel
def place_by_code(
    codes: Bytes, values: Floats, n_values: Integers, slots: Integers, nodes: Integers, splits: Integers, keys: Floats,
    branches: Integers, chosen: Integers, starts: Integers, rows: Positions, taken: Positions,
) -> bool:  # fmt: skip
    """As `partition.place_by_order`, for the `chosen` nodes, whose splits are on few-valued columns."""
    branch_of, lowest = np.empty(MOST_VALUES, np.int32), 0
    for node in chosen:
        split = nodes[node, FIRST_SPLIT]
        kind, key, last = splits[split, KIND], splits[split, FIRST_KEY], splits[split, LAST_KEY]
        slot = np.uint64(slots[splits[split, COLUMN]])
        for code in range(n_values[slot]):
            value = values[slot, code]
            while key < last and (keys[key] < value or (keys[key] == value and kind == STRICT_CUTS)):
                key += 1
            placed = key < last and (keys[key] == value if kind == LEVELS else not np.isnan(value))
            branch_of[code] = branches[key] if placed else UNPLACED
        for position in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            branch = branch_of[codes[np.uint64(rows[position]), slot]]
            taken[position], lowest = branch, min(lowest, branch)
    return lowest < 0


@subroutine
def _count(
    codes: Bytes, slots: Integers, first: int, n_slots: int, start: int, end: int, rows: Positions, targets: Floats,
    weights: Floats, centres: Floats, node: int, labels: Integers, counts: Floats,
) -> int:  # fmt: skip
    """Add a node's rows to `counts[place, code]`: their number, and then their sums. Returns how many sums there are.

    Only the classes that the node has take up room. `labels` gets their numbers.
    """
    zero, one, width = np.uint64(0), np.uint64(1), np.uint64(0)
    if len(centres):
        for position in range(np.uint64(start), np.uint64(end)):
            row, weight, deviation = np.uint64(rows[position]), weights[position], targets[position] - centres[node]
            for place in range(np.uint64(n_slots)):
                code = codes[row, np.uint64(slots[np.uint64(first) + place])]
                counts[place, code, 0] += 1.0
                counts[place, code, 1] += weight
                counts[place, code, 2] += weight * deviation
                counts[place, code, 3] += weight * deviation * deviation
        for index in range(3):
            labels[index] = index
        return 3
    label = -1.0
    for position in range(np.uint64(start), np.uint64(end)):
        if targets[position] != label:  # the rows are in order of class
            label = targets[position]
            labels[width] = np.int64(label)
            width += one
        row, weight = np.uint64(rows[position]), weights[position]
        for place in range(np.uint64(n_slots)):
            code = codes[row, np.uint64(slots[np.uint64(first) + place])]
            counts[place, code, zero] += 1.0
            counts[place, code, width] += weight
    return np.int64(width)


@subroutine
def _list_codes(counts: Floats, place: int, n_codes: int, present: Integers) -> int:
    size = np.uint64(0)
    for code in range(np.uint64(n_codes)):
        present[size] = code
        size += np.uint64(counts[np.uint64(place), code, 0] > 0)
    return np.int64(size)


@kernel
def fill_tally(
    codes: Bytes, values: Floats, n_values: Integers, slots: Integers, starts: Integers, first_node: int, n_nodes: int,
    rows: Positions, targets: Floats, weights: Floats, centres: Floats, counts: Floats, cell_starts: Integers,
    cell_values: Floats, n_rows: Integers, sums: Floats,
) -> None:  # fmt: skip
    """Fill a tally whose sums are zero. `cell_starts` leaves room for every cell that could occur, and is closed up."""
    labels, present = np.empty(sums.shape[1], np.int64), np.empty(MOST_VALUES + 1, np.int64)
    sizes = np.empty(len(slots) * n_nodes, np.int64)
    for first in range(0, len(slots), _SLOTS_AT_ONCE):
        n_slots = min(_SLOTS_AT_ONCE, len(slots) - first)
        for node in range(first_node, first_node + n_nodes):
            start, end = starts[node], starts[node + 1]
            width = _count(
                codes, slots, first, n_slots, start, end, rows, targets, weights, centres, node, labels, counts
            )
            for place in range(n_slots):
                slot, group = slots[first + place], (first + place) * n_nodes + node - first_node
                sizes[group] = _list_codes(counts, place, n_values[slot], present)
                for index in range(sizes[group]):
                    code, cell = present[index], cell_starts[group] + index
                    cell_values[cell], n_rows[cell] = values[slot, code], np.int64(counts[place, code, 0])
                    counts[place, code, 0] = 0.0
                    for which in range(width):
                        sums[cell, labels[which]] = counts[place, code, 1 + which]
                        counts[place, code, 1 + which] = 0.0
    n_cells = 0
    for group in range(len(sizes)):
        for cell in range(cell_starts[group], cell_starts[group] + sizes[group]):
            cell_values[n_cells], n_rows[n_cells] = cell_values[cell], n_rows[cell]
            for which in range(sums.shape[1]):
                sums[n_cells, which] = sums[cell, which]
            n_cells += 1
        cell_starts[group] = n_cells - sizes[group]
    cell_starts[len(sizes)] = n_cells


@subroutine
def _x_log_x(count: float, table: Floats) -> float:
    if len(table):
        return table[np.uint64(np.int64(count))]
    return count * np.log2(count) if count > 0 else 0.0


@kernel
def scan_counts(
    criterion: int, codes: Bytes, values: Floats, n_values: Integers, slots: Integers, starts: Integers,
    rows: Positions, targets: Floats, weights: Floats, centres: Floats, node_sums: Floats, min_rows: int,
    min_weight: float, tolerance: Floats, table: Floats, counts: Floats, best: Floats, places: Positions,
    missing_below: Sides,
) -> None:  # fmt: skip
    """As the kernels of `scan`. A place is the code below the cut, times MOST_VALUES, plus the code above it."""
    n_sums = node_sums.shape[1]
    labels, present = np.empty(n_sums, np.int64), np.empty(MOST_VALUES + 1, np.int64)
    left, totals = np.empty(n_sums), np.empty(n_sums)
    one = np.uint64(1)
    for first in range(0, len(slots), _SLOTS_AT_ONCE):
        n_slots = min(_SLOTS_AT_ONCE, len(slots) - first)
        for node in range(len(starts) - 1):
            start, end = starts[node], starts[node + 1]
            width = _count(
                codes, slots, first, n_slots, start, end, rows, targets, weights, centres, node, labels, counts
            )
            # A side's merit is its cost negated, but for a part that adds up to the same over both sides.
            all_weight = parent = 0.0
            for which in range(width):
                total = totals[which] = node_sums[node, labels[which]]
                all_weight += total
                parent += _x_log_x(total, table) if criterion == ENTROPY else total * total
            if criterion == ENTROPY:
                parent -= _x_log_x(all_weight, table)
            elif criterion == GINI:
                parent /= all_weight
            else:
                all_weight, parent = totals[0], totals[1] * totals[1] / totals[0]
            for place in range(np.uint64(n_slots)):
                slot = slots[first + np.int64(place)]
                size = _list_codes(counts, np.int64(place), n_values[slot], present)
                has_missing = np.isnan(values[slot, present[size - 1]])
                bar, top, top_place, top_below = -np.inf, -np.inf, 0, -1
                for below in range(2 if has_missing else 1):
                    for which in range(np.uint64(width)):
                        left[which] = below * counts[place, np.uint64(present[size - 1]), which + one]
                    n_left = below * counts[place, np.uint64(present[size - 1]), 0]
                    for index in range(np.uint64(max(size - 1 - below, 0))):
                        code = np.uint64(present[index])
                        n_left += counts[place, code, 0]
                        weight = other = left_terms = right_terms = 0.0
                        for which in range(np.uint64(width)):
                            here = left[which] = left[which] + counts[place, code, which + one]
                            there = max(totals[which] - here, 0.0)
                            weight, other = weight + here, other + there
                            if criterion == ENTROPY:
                                left_terms += _x_log_x(here, table)
                                right_terms += _x_log_x(there, table)
                            else:
                                left_terms, right_terms = left_terms + here * here, right_terms + there * there
                        if criterion > ENTROPY:
                            weight, other = left[0], max(totals[0] - left[0], 0.0)
                            left_terms, right_terms = left[1] * left[1], (totals[1] - left[1]) ** 2
                        if criterion == ENTROPY:
                            merit = left_terms + right_terms - _x_log_x(weight, table) - _x_log_x(other, table)
                        else:
                            merit = left_terms / weight + right_terms / max(other, 1e-15 * all_weight)
                        better = (merit > bar) & (min(n_left, end - start - n_left) >= min_rows)
                        better &= min(weight, other) >= min_weight
                        bar, top = (merit + tolerance[node], merit) if better else (bar, top)
                        top_place, top_below = (np.int64(index), below) if better else (top_place, top_below)
                column = first + np.int64(place)
                best[column, node] = top - parent
                places[column, node] = present[top_place] * MOST_VALUES + present[top_place + 1]
                missing_below[column, node] = top_below if has_missing else -1
                for index in range(np.uint64(size)):
                    for which in range(np.uint64(width + 1)):
                        counts[place, np.uint64(present[index]), which] = 0.0
