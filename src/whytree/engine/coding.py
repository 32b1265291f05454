"""Finding the columns that have few distinct values, and giving each of their cells a small code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Flags, Floats, Integers
from whytree._base.kernels import inlined, kernel
from whytree._base.kernels.intrinsics import CELLS_IN_A_LINE, prefetch
from whytree._base.threads import Threads
from whytree.data.table import Cells, Table
from whytree.engine.scoring import sort_by_key
from whytree.engine.sorting import THREADED_CELLS

Codes = NDArray[np.uint16]

FEW_VALUES = 256  # missing included
MOST_VALUES = 4_096  # that are worth counting, if only histograms are wanted and not count tables
LEAST_ROWS = 2_000  # for count tables, a smaller table is sorted in no time

_ROWS_FOR_A_VALUE = 8  # with fewer, to sort a column of more than FEW_VALUES is quicker than to count it
_SAMPLE_ROWS = 1_024
_SURELY_FEW = 8  # values in the sample; such a column gets a small hash table
_COLUMNS_AT_ONCE, _ROWS_AT_ONCE = 256, 128  # a block of a row-major table that stays in cache while it is read


class CodedColumns(NamedTuple):
    """Each few-valued column has a *slot*. Its codes ascend with its values, and missing comes last."""

    slots: Integers  # of each column of the table, or -1
    codes: Codes  # slots × table rows
    values: Floats  # slots × codes
    n_values: Integers

    @classmethod
    def none(cls, n_columns: int) -> "CodedColumns":
        return cls(np.full(n_columns, -1), np.empty((0, 0), np.uint16), np.empty((0, 0)), np.empty(0, np.int64))


def find_few_valued(table: Table, threads: Threads, for_histograms: bool = False) -> CodedColumns | None:
    n_rows, n_levels = len(table), table.schema.n_levels
    if n_rows < LEAST_ROWS and not for_histograms:
        return None
    most = min(max(n_rows // _ROWS_FOR_A_VALUE, FEW_VALUES), MOST_VALUES) if for_histograms else FEW_VALUES
    is_number = n_levels == 0
    room = np.where(n_levels < (MOST_VALUES if for_histograms else most), n_levels + 1, 0)
    sample = table.values[:: max(n_rows // _SAMPLE_ROWS, 1)][: min(2 * most, _SAMPLE_ROWS)]
    room[is_number] = n_rows if n_rows <= most else _room_for_values(sample[:, is_number], most)
    (columns,) = room.nonzero()
    codes, values = np.empty((len(columns), n_rows), np.uint16), np.empty((len(columns), room.max()))
    n_values, bits = np.zeros(len(columns), np.int64), table.cells._replace(values=table.cells.values.view(np.int64))

    def code(begin: int, end: int) -> None:
        for first in range(begin, end, _COLUMNS_AT_ONCE):
            some = slice(first, min(first + _COLUMNS_AT_ONCE, end))
            its_columns, found = columns[some], (codes[some], values[some], n_values[some])
            if not (numeric := is_number[its_columns]).all():
                _code_levels(table.cells, its_columns, n_levels, *found)
            if numeric.any():
                _code_as_met(
                    bits, its_columns, room[its_columns] * numeric, found[0], found[1].view(np.int64), found[2]
                )
                _renumber(numeric, *found)

    threads.over(len(columns), code, codes.size > THREADED_CELLS)
    slots = np.full(len(n_levels), -1)
    slots[columns] = np.where(n_values > 0, np.arange(len(columns)), -1)
    return CodedColumns(slots, codes, values, n_values) if n_values.any() else None


def _room_for_values(sample: Floats, most: int) -> Integers:
    """How many values to allow each column, by some rows spread over the table. Too few repeats rule it out at once.

    The sample is a copy, and is sorted in place.
    """
    sample.sort(axis=0)
    n_met = (sample[1:] > sample[:-1]).sum(axis=0)
    expected = -most * math.expm1(-len(sample) / most)  # if `most` values were all as common
    return np.where(n_met < 1.08 * expected, np.where(n_met < _SURELY_FEW, FEW_VALUES, most), 0)


@kernel
def _code_levels(
    table: Cells, columns: Integers, n_levels: Integers, codes: Codes, values: Floats, n_values: Integers
) -> None:
    """A level is its own code. Other columns are passed over."""
    cells, row_step, column_step = table
    for slot in range(len(columns)):
        missing, highest, offset = n_levels[columns[slot]], 0, columns[slot] * column_step
        if missing:
            for row in range(codes.shape[1]):
                value = cells[np.uint64(row * row_step + offset)]
                codes[slot, np.uint64(row)] = code = int(value if value >= 0 else missing)
                highest = max(highest, code)
            n_values[slot], values[slot, missing] = highest + 1, np.nan
            for code in range(missing):
                values[slot, code] = code


@kernel
def _code_as_met(
    table: Cells, columns: Integers, room: Integers, codes: Codes, found: Integers, n_values: Integers
) -> None:
    """Number each column's values, as bits, in the order of meeting them. One that outgrows its room gets none."""
    bits, row_step, column_step = table
    n_bits, firsts = np.empty(len(columns), np.int64), np.empty(len(columns) + 1, np.int64)
    firsts[0] = 0
    for slot in range(len(columns)):
        n_bits[slot] = 1
        while 1 << n_bits[slot] < 8 * room[slot]:
            n_bits[slot] += 1
        firsts[slot + 1] = firsts[slot] + (1 << n_bits[slot])
    hashed = np.zeros(firsts[len(columns)], np.uint16)  # a hash table for each column, which holds code + 1
    share = _ROWS_AT_ONCE * row_step // len(columns) if CELLS_IN_A_LINE < row_step <= 2 * len(columns) else 0
    for block in range(0, codes.shape[1], _ROWS_AT_ONCE):
        for slot in range(len(columns)):
            for ahead in range(0, share, CELLS_IN_A_LINE):  # each column fetches its share of the next block
                prefetch(bits, (block + _ROWS_AT_ONCE) * row_step + slot * share + ahead)
            if room[slot] and (n_values[slot] or not block):
                cells = bits[block * row_step + columns[slot] * column_step :]
                some, its_table = codes[slot][block : block + _ROWS_AT_ONCE], hashed[firsts[slot] : firsts[slot + 1]]
                n_values[slot] = _code_block(
                    cells, row_step, some, its_table, n_bits[slot], found[slot][: room[slot]], n_values[slot]
                )


@inlined
def _code_block(
    cells: Integers, step: int, codes: Codes, hashed: Codes, n_bits: int, found: Integers, count: int
) -> int:
    """Says how many values are known now, or 0 to give up."""
    one, shift = np.uint64(1), np.uint64(64 - n_bits)
    for row in range(np.uint64(len(codes))):
        value = cells[row * np.uint64(step)]
        code = np.uint64(hashed[_hash(value, shift)])
        if not code or found[code - one] != value:
            magnitude = value & 0x7FFFFFFFFFFFFFFF  # one form for every NaN, and for both zeros
            value = 0x7FF8000000000000 if magnitude > 0x7FF0000000000000 else value if magnitude else 0
            at = _hash(value, shift)
            while hashed[at] and found[hashed[at] - one] != value:
                at = (at + one) & np.uint64(len(hashed) - 1)
            if not hashed[at]:
                if count == len(found) or magnitude == 0x7FF0000000000000:  # sorting refuses infinity
                    return 0
                found[count], hashed[at], count = value, count + 1, count + 1
            code = np.uint64(hashed[at])
        codes[row] = code - one
    return count


@inlined
def _hash(value: int, shift: np.uint64) -> np.uint64:
    return np.uint64(np.uint64(value ^ value >> 32) * np.uint64(0x9E3779B97F4A7C15)) >> shift


@kernel
def _renumber(wanted: Flags, codes: Codes, values: Floats, n_values: Integers) -> None:
    """Put the wanted slots' values in order, and change their codes to match."""
    order, keys, new_codes = (
        np.empty(values.shape[1], np.int64),
        np.empty(values.shape[1]),
        np.empty(values.shape[1], np.uint16),
    )
    for slot in range(len(codes)):
        size, has_moved = n_values[slot] * wanted[slot], False
        for code in range(size):
            order[code], keys[code] = code, np.inf if np.isnan(values[slot, code]) else values[slot, code]
        sort_by_key(order, size, keys)
        for code in range(size):
            new_codes[order[code]], has_moved = code, has_moved | (order[code] != code)
            values[slot, code] = keys[order[code]] if keys[order[code]] < np.inf else np.nan
        for row in range(np.uint64(codes.shape[1] * has_moved)):
            codes[np.uint64(slot), row] = new_codes[codes[np.uint64(slot), row]]
