"""A sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whytree.data import limits
from whytree.data.files.cells import Array, Cells, Remarks, check_width, matches, shown
from whytree.data.files.layout import HEAD, find_header
from whytree.data.files.numbers import marks_that_fit
from whytree.data.files.options import ReadOptions
from whytree.data.schema import name_list
from whytree.errors import DataError

MAX_UNPACKED_BYTES = 2**31


def read_excel(data: bytes, options: ReadOptions, remarks: Remarks) -> Cells:
    try:
        _check_size(data)
        workbook = fastexcel.read_excel(data)
        sheet = _choose_sheet(workbook, options, remarks)
        check_width(sheet.width)
        # Text keeps codes such as 007, but rounds numbers to nine places, so the cells are fetched in both forms.
        texts = [pc.fill_null(column, "") for column in sheet.to_arrow().columns]
        numbers = _load(workbook, sheet.name, "float").to_arrow().columns
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise DataError(
            f"This is not a workbook that can be read ({str(error).splitlines()[0]}). If it is a zip archive, unpack "
            "it; if it has a password, remove that; or save the sheet as CSV."
        ) from None

    first = max((options.header_line or 1) - 1, 0)
    head = zip(*(column[first : first + HEAD].to_pylist() for column in texts), strict=True)
    header, names = find_header(
        [(row, list(cells)) for row, cells in enumerate(head, first + 1)], "row", options, remarks
    )
    names += [""] * (len(texts) - len(names))
    columns = [
        _join(text[header:], number[header:], options.decimal) for text, number in zip(texts, numbers, strict=True)
    ]
    return Cells(names, columns, np.arange(header, sheet.height) + 1, unit="row")


def _check_size(data: bytes) -> None:
    if data.startswith(b"PK"):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check_limit(size, MAX_UNPACKED_BYTES, "The workbook unpacks to {} bytes", "Save the sheet as CSV.")


def _load(workbook: Any, name: str, kind: str) -> Any:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)


def _choose_sheet(workbook: Any, options: ReadOptions, remarks: Remarks) -> Any:
    names, choice = workbook.sheet_names, options.sheet
    if choice in names:
        return _load(workbook, str(choice), "string")
    if choice is not None:
        if str(choice).isdecimal() and 1 <= int(choice) <= len(names):
            return _load(workbook, names[int(choice) - 1], "string")
        raise DataError(f"There is no sheet {shown(choice)}. The sheets, counted from 1, are {name_list(names, 20)}.")
    for name in names:
        sheet = _load(workbook, name, "string")
        if sheet.visible == "visible" and sheet.width:
            if others := [other for other in names if other != name]:
                remarks.notes.append(
                    f"Read the sheet {shown(name)}. The workbook also has {name_list(others)}; "
                    f"choose one with {options.spell('sheet', others[0])}."
                )
            return sheet
    raise DataError("The workbook is empty: no visible sheet holds anything.")


def _join(texts: Array, numbers: Array, decimal: str | None) -> Array:
    """A column of numbers if that is all it holds. Otherwise text, in which the numbers have all their digits."""
    is_number = matches(texts, r"-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?") & ~numbers.is_null().to_numpy(zero_copy_only=False)
    is_number &= ~matches(texts, r"\d{16,20}")  # an account number, held as text because a float would change it
    filled = ~matches(texts, "")
    if filled.any() and (is_number == filled).all():
        values = numbers.to_numpy(zero_copy_only=False)
        return numbers.cast(pa.int64()) if ((np.abs(values) < 2**53) & (values == np.floor(values))).all() else numbers
    # Excel keeps a time of day as a moment on the day before its calendar starts.
    texts = pc.replace_substring_regex(texts, r"^1899-12-31 (\d\d:\d\d)(?::00$)?", r"\1")
    exact = numbers.cast(pa.string())
    written = texts.filter(pa.array(~is_number))
    if (decimal or marks_that_fit(written)) == ",":
        exact = pc.replace_substring(exact, ".", ",")
    if 2 * is_number.sum() >= filled.sum():
        exact = pc.replace_substring_regex(exact, r"[.,]\d{3}$", r"\00")  # 1.2340 cannot be taken for 1,234
    return pc.if_else(pa.array(is_number & ~matches(texts, r"-?[1-9]\d{0,19}")), exact, texts)
