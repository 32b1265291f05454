"""CSV for people to open in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'^$|[,;\t"\r\n]')


def csv_cell(text: str) -> str:
    """A text as one cell. If a spreadsheet would run it as a formula, an apostrophe goes in front."""
    if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_text(names: Sequence[str], columns: Sequence[Iterable[str]]) -> str:
    """A header and rows. The cells of `columns` are numbers, or have been through `csv_cell`."""
    rows = map(",".join, zip(*columns, strict=True))
    return "\n".join([",".join(map(csv_cell, names)), *rows, ""])
