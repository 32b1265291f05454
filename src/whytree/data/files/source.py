"""From a path or a stream to cells. The format is told from the content, so a file's name does not matter."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from whytree._base import limits
from whytree._base.errors import DataError
from whytree._base.messages import tr
from whytree.data.files.arff import is_arff, read_arff
from whytree.data.files.cells import FileCells, Remarks
from whytree.data.files.delimited import read_delimited
from whytree.data.files.names import read_with_names
from whytree.data.files.options import ReadOptions
from whytree.data.files.parquet import ParquetRows, read_folder, read_parquet, with_keys
from whytree.data.files.statistical import program_of, read_statistical

MAX_UNPACKED_BYTES = 2**32
MAX_LINE_BYTES = 2**26

_ENCODINGS = ["utf_16", "cp949", "cp1252"]  # of a file that is not UTF-8; each one more is mistaken for these
_MOST_MESS = 0.8  # a table has more symbols than the prose that charset-normalizer's own limit is for
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Part:
    """Some of a table that lies in several files, or in one that is read in pieces."""

    name: str
    content: bytes | ParquetRows
    is_whole_file: bool
    keys: Mapping[str, Any] = field(default_factory=dict)  # the columns that its path holds, as Arrow scalars


Source = str | os.PathLike[str] | IO[Any] | Part


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return tr("standard input") if os.fspath(source) == "-" else os.fspath(source)
    return str(getattr(source, "name", None) or tr("the stream"))


def read_cells(source: Source, options: ReadOptions, remarks: Remarks, are_new: bool) -> FileCells:
    """`are_new` is for rows to predict, of which none may be lost for being empty."""
    if isinstance(source, Part):
        if isinstance(source.content, ParquetRows):
            return with_keys(read_parquet(source.content), source.keys)
        return with_keys(_read_content(source.content, None, options, remarks, are_new), source.keys)
    if not isinstance(source, str | os.PathLike):
        data = source.read()
        if isinstance(data, str):
            return _read_text(_with_line_feeds(data.encode()), None, options, remarks, are_new)
        return _read_content(data, None, options, remarks, are_new)
    if os.fspath(source) == "-":
        return _read_content(sys.stdin.buffer.read(), None, options, remarks, are_new)
    path = Path(source).expanduser()
    return read_folder(path) if path.is_dir() else _read_content(path.read_bytes(), path, options, remarks, are_new)


def _read_content(data: bytes, path: Path | None, options: ReadOptions, remarks: Remarks, are_new: bool) -> FileCells:
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(data)
    if data.startswith(_WORKBOOKS):
        from whytree.data.files.excel import read_excel

        return read_excel(data, options, remarks)
    if options.sheet is not None:
        option = options.spell("sheet", options.sheet)
        raise DataError(tr("This is not a workbook, so it has no sheets. Leave out {option}.", option=option))
    if data.startswith(b"PAR1\x15"):
        return read_parquet(data)
    if program := program_of(data):
        return read_statistical(program, data, path, options)
    encoding = _encoding_of(data, options, remarks)
    try:
        text = data if encoding in ("utf-8", "utf-8-sig") else data.decode(encoding).encode()  # the readers check UTF-8
        return _read_text(_with_line_feeds(text), path, options, remarks, are_new)
    except UnicodeError:
        line = data.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        raise DataError(
            tr("Line {line} is not text in the encoding {name}. Name another encoding.", line=line, name=encoding)
        ) from None


def _read_text(text: bytes, path: Path | None, options: ReadOptions, remarks: Remarks, are_new: bool) -> FileCells:
    if text.count(b"\0", 0, 1000) * 8 > len(text[:1000]):
        raise _not_text(options)
    if is_arff(text):
        return read_arff(text, options, remarks)
    names = path.with_suffix(".names") if path and path.suffix in (".data", ".test", ".cases") else None
    if names and names.is_file() and options.header_line is None:
        declarations = names.read_text(options.encoding or "utf-8-sig", errors="replace")
        if (cells := read_with_names(text, declarations, names.name, options, remarks)) is not None:
            return cells
    return read_delimited(text, options, remarks, are_new)


def _unpack(data: bytes) -> bytes:
    """In pieces, so that a small file cannot unpack to fill the memory."""
    pieces, size = [], 0
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while piece := file.read(MAX_LINE_BYTES):
                if len(piece) == MAX_LINE_BYTES and b"\n" not in piece and b"\r" not in piece:
                    raise DataError(
                        tr("A line is longer than the limit of {limit:,} bytes. Is this a table?", limit=MAX_LINE_BYTES)
                    )
                pieces.append(piece)
                size += len(piece)
                limits.check_limit(
                    size, MAX_UNPACKED_BYTES, tr("The file unpacks to {{}} bytes or more"), tr("Unpack it first.")
                )
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(
            tr("The gzip file is damaged or cut short ({error}). Copy or compress it again.", error=error)
        ) from None
    return b"".join(pieces)


def _encoding_of(data: bytes, options: ReadOptions, remarks: Remarks) -> str:
    if options.encoding:
        return options.encoding
    with suppress(pa.ArrowInvalid):  # unlike `decode`, this makes no copy
        ends = pa.array([0, len(data)]).buffers()[1]
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
        return "utf-8"
    from charset_normalizer import from_bytes

    if (best := from_bytes(data, cp_isolation=_ENCODINGS, threshold=_MOST_MESS).best()) is None:
        raise _not_text(options)
    found = best.encoding
    if not found.startswith("utf"):
        remarks.encoding = found
        doubt = tr(
            "The file is not UTF-8, and was read as {name}. If its letters come out wrong, name the encoding, as in "
            "{option}.",
            name=found,
            option=options.spell("encoding", "cp1252" if found == "cp949" else "cp949"),
        )
        remarks.doubts.append(doubt)
    return found


def _with_line_feeds(text: bytes) -> bytes:
    """Without a byte-order mark, and with a line feed at the end of every line."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.endswith(b"\n") else text + b"\n"


def _not_text(options: ReadOptions) -> DataError:
    return DataError(
        tr(
            "This is not CSV, Excel, Parquet or another format that whytree reads, or its encoding is unusual. If it "
            "is text, name the encoding, as in {option}.",
            option=options.spell("encoding", "utf-16-le"),
        )
    )
