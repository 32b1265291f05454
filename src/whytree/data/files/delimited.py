"""CSV, TSV and their kin, cut into cells.

Arrow's reader takes files with one regular row on each line. The standard library's takes the rest, since it can say
on which line a row starts. In a large file Arrow parses columns of plain decimals itself, and if one of their cells
turns out to be anything else, the file is read again as text.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from whytree._base import limits
from whytree._base.dtypes import Flags, Integers
from whytree._base.errors import DataError
from whytree._base.messages import ntr, tr
from whytree._base.threads import Threads, count_threads
from whytree.data.files.cells import (
    USUAL_GAPS,
    Array,
    Declared,
    FileCells,
    Remarks,
    check_width,
    places,
    shown,
    trim_text,
)
from whytree.data.files.layout import HEAD, Record, extent, find_header
from whytree.data.files.numbers import MARKS, show_their_mark
from whytree.data.files.options import ReadOptions
from whytree.data.reading import DATE_PATTERN, MARKERS, clean_text, number_pattern
from whytree.data.schema import DecimalMark, Written

_DELIMITERS = "\t;|,"  # in order of preference: a comma is the likeliest to be part of a cell
_EXCEL_HINT = re.compile(rb'"?sep=([ -~\t])"?\n')
_END = "\ue000"  # a line added after the last: a quote that is never closed swallows it
_LARGE = 2**20  # bytes, from which it pays not to keep numbers as text
_BATCH = 20_000
_MOST_FOOTNOTES = 10
_FOOTNOTE = re.compile(r"[*#※].*|[^\d:]+:.*|(\S+ ){2}.*", re.DOTALL)


class _Parsing(NamedTuple):
    delimiter: str
    width: int
    mark: DecimalMark = "."
    floats: Sequence[int] = ()  # the columns to parse straight to numbers; the others are text


def read_delimited(text: bytes, options: ReadOptions, remarks: Remarks, are_new: bool) -> FileCells:
    """`text` is UTF-8, and every line of it ends in a line feed. `are_new` is for rows to predict."""
    hint = _EXCEL_HINT.match(text)
    if hint:
        text = text[hint.end() - 1 :]
    delimiter = options.delimiter or (hint[1].decode() if hint else _find_delimiter(text, options))
    if delimiter == " ":
        text = text.replace(b"\t", b" ")
    head = _head(text, delimiter, options)
    header_line, names = find_header(head, "line", options, remarks)
    check_width(len(names))
    if are_new and len(names) == 1 and re.search(rb"\n[ \t]*\n", text):
        # In a table of one column, a blank line is a row whose value is missing.
        rows = [row for row in _records(text.rstrip() + b"\n", delimiter, keep_blank=True) if row[0] > header_line]
        columns, lines = _as_columns(_even_rows(rows, names, delimiter, options, remarks), 1)
        return FileCells(names, columns, lines, delimiter=delimiter)
    mark, floats = _columns_of_floats(head, header_line, names, options) if len(text) >= _LARGE else (".", [])
    if floats and (body := _read_regular(text, _Parsing(delimiter, len(names), mark, floats), header_line)):
        declared = dict.fromkeys(floats, Declared(written=Written(decimal=mark)))
        return FileCells(names, *body, delimiter=delimiter, declared=declared)
    body = _read_regular(text, _Parsing(delimiter, len(names)), header_line)
    if body is None:
        records = (row for row in _records(text, delimiter) if row[0] > header_line and row[0] not in options.skip_line)
        body = _as_columns(_even_rows(records, names, delimiter, options, remarks), len(names))
    return FileCells(names, *body, delimiter=delimiter)


def _columns_of_floats(
    head: list[Record], header_line: int, names: list[str], options: ReadOptions
) -> tuple[DecimalMark, list[int]]:
    """A decimal mark, and the columns whose first cells are plain numbers that show it, as 2.5 does and 2.500 not."""
    rows = [cells for line, cells in head if line > header_line and len(cells) == len(names)]
    open_to_it = {
        position: [cell for cell in cells if cell not in USUAL_GAPS]
        for position, (name, cells) in enumerate(zip(map(clean_text, names), zip(*rows, strict=True), strict=False))
        if not (options.keep_text or options.is_categorical(name) or options.markers(name))
    }
    for mark in [options.decimal] if options.decimal else MARKS:
        plain = re.compile(rf"-?\d+(?:[{mark}]\d+)?(?:[eE][+-]?\d+)?", re.ASCII).fullmatch
        if found := [at for at, cells in open_to_it.items() if show_their_mark(cells, mark) and all(map(plain, cells))]:
            return mark, found
    return ".", []


def _records(text: bytes, delimiter: str, keep_blank: bool = False) -> Iterator[Record]:
    """Each row, with the line on which it starts."""

    def lines() -> Iterator[str]:
        yield from io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="\n")
        yield _END

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                raise DataError(
                    tr('A quote on line {line} is never closed. Close it, or write it as "" inside quotes.', line=line)
                )
            if keep_blank or len(cells) > 1 or (cells and trim_text(cells[0])):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise DataError(
            tr(
                "A cell that starts on line {line} is too long; the limit is {limit:,} characters. Is a quote on that "
                "line never closed?",
                line=line,
                limit=limits.MAX_CELL_LENGTH,
            )
        ) from None


def _head(text: bytes, delimiter: str, options: ReadOptions) -> list[Record]:
    """The first rows; fewer of them if they are very wide."""
    head: list[Record] = []
    n_cells = 0
    for line, cells in _records(text, delimiter):
        if len(cells) > limits.MAX_COLUMNS:
            check_width(len(cells))
        if line >= (options.header_line or 0) and line not in options.skip_line and any(cells):
            head.append((line, cells))
            n_cells += len(cells)
        if len(head) >= HEAD or (len(head) > 10 and n_cells > 100 * HEAD):
            break
    return head


def _find_delimiter(text: bytes, options: ReadOptions) -> str:
    """The mark that cuts the most rows into the same number of cells."""

    def score(delimiter: str) -> float:
        try:
            widths = [len(cells) for _, cells in _head(text, delimiter, options)]
        except DataError:
            # Read with the wrong mark, quotes fall in the wrong places. With the right one, the error comes again.
            widths = [line.count(delimiter.encode()) + 1 for line in islice(io.BytesIO(text), HEAD) if line.strip()]
        several = Counter(width for width in widths if width > 1)
        if not several:
            return 0
        usual = several.most_common(1)[0][0]
        titles = len(list(takewhile(lambda width: width == 1, widths)))
        return sum(1 if width == usual else 0.9 if width > 1 else -1 for width in widths[titles:])

    scores = {delimiter: score(delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if (scores[best] <= 0 or best == "\t") and _is_parted_by_spaces(text, options, scores[best] > 0):
        return " "
    if scores[best] > 0 and best != ",":
        return best
    return "\t" if _is_one_column_of_numbers(text) else ","


def _is_one_column_of_numbers(text: bytes) -> bool:
    """Whether a name with no comma stands over such as 1,5 and 2,25, whose commas part no cells."""
    name, *lines = (trim_text(line.decode()) for line in islice(io.BytesIO(text), HEAD))
    cells = [line for line in lines if line.lower() not in ("", *MARKERS)]
    is_name = bool(name) and "," not in name
    return (
        is_name
        and any("," in cell for cell in cells)
        and all(re.fullmatch(number_pattern(","), cell) for cell in cells)
    )


def _is_parted_by_spaces(text: bytes, options: ReadOptions, has_tabs: bool) -> bool:
    """Whether runs of white space make a table, which one column of names such as New York does not."""
    top = b"".join(islice(io.BytesIO(text), (options.header_line or 0) + HEAD))
    try:
        rows = [cells[: extent(cells)] for _, cells in _head(top.replace(b"\t", b" "), " ", options)]
        tabbed = [cells for _, cells in _head(top, "\t", options)]
    except DataError:
        return False
    rows = [cells for cells in rows if cells and not cells[0].startswith("#")]
    if len(rows) < 3 or len({len(cells) for cells in rows[1:]}) > 1 or len(rows[1]) - len(rows[0]) not in (0, 1):
        return False
    if has_tabs:  # which must be uneven, or leave numbers together
        is_uneven = len({len(cells) for cells in tabbed}) > 1 and len(rows[0]) == len(rows[1]) and b"\t\t" in top
        return is_uneven or all(re.search(r"\d {2,}[-\d]", cells[0]) for cells in tabbed[1:])
    if all(re.fullmatch(DATE_PATTERN, " ".join(cells), re.IGNORECASE) for cells in rows[1:]):
        return False
    if len(rows[0]) != 2 or len(rows[1]) != 2:
        return len(rows[0]) > 2
    first, second = zip(*rows[1:], strict=True)
    has_numbers = any(all(re.fullmatch(r"[-+]?[.\d]+", cell) for cell in column) for column in (first, second))
    return b"  " in top or (has_numbers and len(set(second)) > 1)  # 12 kg and 7 kg are one column


def _read_regular(text: bytes, parsing: _Parsing, header_line: int) -> tuple[list[Array], Integers] | None:
    """The columns and each row's line, or None if the file needs more care."""
    header_start = start = 0
    for _ in range(header_line):
        header_start, start = start, text.index(b"\n", start) + 1
    if parsing.delimiter == " " or start == len(text) or text.count(b'"', header_start, start) % 2:
        return None
    block_size = max(2**20, 2**12 * parsing.width)  # a block that stays in the processor's cache is parsed sooner
    edges = [start]
    while edges[-1] < len(text):
        edges.append(text.find(b"\n", edges[-1] + 4 * block_size) + 1 or len(text))
    with Threads(count_threads(None)) as threads:
        parsed = threads.map(lambda ends: _read_piece(text, *ends, parsing, block_size), list(pairwise(edges)))
    tables = [table for table, _ in parsed]
    if any(table is None for table in tables):
        return None
    is_row = np.concatenate([filled for _, filled in parsed])
    return pa.concat_tables(tables).columns, np.flatnonzero(is_row) + header_line + 1


def _read_piece(text: bytes, begin: int, end: int, parsing: _Parsing, block_size: int) -> tuple[pa.Table | None, Flags]:
    """Some whole lines as a table, if each is blank or one regular row; and which of them are not blank."""
    piece = memoryview(text)[begin:end]
    characters = np.frombuffer(piece, np.uint8)
    ends = characters == ord("\n")
    filled = np.ones(np.count_nonzero(ends), bool)
    if text.find(b'"', begin, end) >= 0:
        spaced = 1 + np.flatnonzero((characters[1:] == ord('"')) & (characters[:-1] == ord(" ")))
        if np.isin(characters[spaced - 2], list(f"{parsing.delimiter} \n".encode())).any():
            return None, filled  # Arrow would keep the quotes of a cell that starts with a space
    names = [str(index) for index in range(parsing.width)]
    types = dict.fromkeys(names, pa.string()) | {names[position]: pa.float64() for position in parsing.floats}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(piece),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=parsing.delimiter),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=USUAL_GAPS, decimal_point=parsing.mark),
        )
    except pa.ArrowInvalid:
        return None, filled
    if len(table) != len(filled):
        filled = np.diff(np.flatnonzero(ends), prepend=-1) > 1
    is_regular = len(table) == filled.sum() and not (len(table) and "\n" in str(table.columns[-1][-1].as_py()))
    return table if is_regular else None, filled


def _as_columns(rows: Iterator[Record], width: int) -> tuple[list[Array], Integers]:
    chunks: list[list[Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    while batch := list(islice(rows, _BATCH)):
        lines += [line for line, _ in batch]
        for column, cells in zip(chunks, zip(*(cells for _, cells in batch), strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks], np.array(lines, np.int64)


def _even_rows(
    records: Iterable[Record], names: list[str], delimiter: str, options: ReadOptions, remarks: Remarks
) -> Iterator[Record]:
    """Rows as wide as the header. Empty cells past the last name, or the lack of them, do not make a row ragged."""
    width, named = len(names), extent(names)
    ragged, swallowing = [], []
    footnotes: list[Record] = []  # unless rows follow them
    for line, cells in records:
        if len(cells) == 1 < named and options.ragged is None and _FOOTNOTE.fullmatch(cells[0]):
            footnotes.append((line, cells))
            continue
        if footnotes and extent(cells):
            raise _ragged_error(*footnotes[0], named, delimiter, options)
        if len(cells) != width:
            filled = extent(cells)
            if filled and (len(cells) < named or filled > width):
                if options.ragged is None:
                    raise _ragged_error(line, cells, named, delimiter, options)
                ragged.append(line)
                if options.ragged == "skip":
                    continue
            cells = (cells + [""] * width)[:width]
        if "\n" in "".join(cells) and any("\n" in cell and cell.count(delimiter) >= named - 1 > 0 for cell in cells):
            swallowing.append(line)
        yield line, cells
    if len(footnotes) > _MOST_FOOTNOTES:
        raise _ragged_error(*footnotes[0], named, delimiter, options)
    _remark_on_rows([line for line, _ in footnotes], ragged, swallowing, options, remarks)


def _remark_on_rows(
    footnotes: list[int], ragged: list[int], swallowing: list[int], options: ReadOptions, remarks: Remarks
) -> None:
    if footnotes:
        remarks.notes.append(tr("Passed over the text under the table, on {places}.", places=places("line", footnotes)))
    n, where = len(ragged), places("line", ragged)
    if ragged and options.ragged == "skip":
        note = ntr("Left out {n:,} ragged row: {places}.", "Left out {n:,} ragged rows: {places}.", n, places=where)
        remarks.notes.append(note)
    elif ragged:
        note = ntr(
            "Filled or cut {n:,} ragged row: {places}.", "Filled or cut {n:,} ragged rows: {places}.", n, places=where
        )
        remarks.notes.append(note)
    if swallowing:
        doubt = tr(
            "A quoted cell on {places} runs over several lines and seems to hold whole rows. Check for a stray quote "
            "there.",
            places=places("line", swallowing),
        )
        remarks.doubts.append(doubt)


def _ragged_error(line: int, cells: list[str], width: int, delimiter: str, options: ReadOptions) -> DataError:
    fault = ntr(
        "Line {line} has {n:,} cell, but the header has {width:,}: {text}.",
        "Line {line} has {n:,} cells, but the header has {width:,}: {text}.",
        len(cells),
        line=line,
        width=width,
        text=shown(delimiter.join(cells)),
    )
    ways = {way: options.spell("ragged", way) for way in ("skip", "fill")}
    if len(cells) < width:
        remedy = tr(
            "Mend the line, or pass {skip} to leave such rows out, or {fill} to take the absent cells as missing.",
            **ways,
        )
    else:
        remedy = tr(
            "Put quotes around any cell that holds {mark}, or pass {skip} to leave such rows out, or {fill} to drop "
            "the extra cells.",
            mark=repr(delimiter),
            **ways,
        )
    return DataError(f"{fault} {remedy}")
