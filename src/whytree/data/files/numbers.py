"""Numbers as people write them: with group marks, either decimal mark, a currency or percent sign, or in brackets."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whytree.data.files.cells import Array, Mask, matches, to_mask
from whytree.data.raw import Floats

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|KRW|CNY|INR|CAD|AUD|kr\.?|zł|Kč|원|円|元)"
_SIGN = rf"(?:{_CURRENCY}|%)"
_DIGITS = {
    # The second form of each has groups; with a decimal point they may be India's, as in 12,34,567.
    ".": r"(?:(?:\d+|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+))(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?",
    ",": r"(?:(?:\d+|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ ']\d{3})+))(?:,\d+)?|,\d+)(?:[eE][+-]?\d+)?",
}
_INFINITY = r"[+-]?(?i:inf|infinity)"
_SWAPPED_MARKS = bytes.maketrans(b".,", b",.")
_UNIT = r"(?:[a-zA-Z]|[^\x00-\x7f])[^\d ]*"


def _pattern(mark: str) -> str:
    digits = _DIGITS[mark]
    amount = rf"(?:{_SIGN} ?{digits}|{digits}(?: ?{_SIGN})?)"
    return rf"[+-]?{amount}|{_SIGN} ?[+-]{digits}|{amount}-|\({amount}\)|{_SIGN} ?\({digits}\)|{_INFINITY}"


def cast_plain(texts: Array) -> Array | None:
    """The quick way for what programs write: int64 or float64, or None if any text is not a plain number."""
    for kind in (pa.int64(), pa.float64()):
        try:
            texts[:100].cast(kind)  # a failed cast of the whole column would be slow
            return texts.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def swap_marks(texts: Array) -> Array:
    """Commas for points and points for commas. On the bytes, that is several times as fast as Arrow's replacing."""
    chunks = []
    for chunk in texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]:
        present, offsets, data = chunk.buffers()
        swapped = pa.py_buffer(data.to_pybytes().translate(_SWAPPED_MARKS) if data else b"")
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), [present, offsets, swapped], offset=chunk.offset))
    return pa.chunked_array(chunks, texts.type)


def are_codes(texts: Array) -> bool:
    """Whether any text is a code such as 007 or 0x1F, which would not survive as a number."""
    zeros = texts.filter(pc.starts_with(texts, "0"))
    return bool(matches(zeros.filter(pc.greater(pc.binary_length(zeros), 1)), r"\d+|0[xX][[:xdigit:]]+").any())


def are_long_codes(texts: Array) -> bool:
    """Whether the texts are whole numbers, some with more digits than a float64 keeps."""
    if pc.all(pc.ascii_is_decimal(texts[:100])).as_py() is False:
        return False
    return (pc.max(pc.binary_length(texts)).as_py() or 0) > 15 and bool(pc.all(pc.ascii_is_decimal(texts)).as_py())


def _plain_signs(texts: Array) -> Array:
    """Full-width digits, no-break spaces and typographic signs become their ASCII twins."""
    if pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return texts
    # A power or a fraction must not be flattened into digits: 10² is not 102.
    texts = pc.utf8_normalize(pc.replace_substring_regex(texts, r"\p{No}", "?"), "NFKC")
    return pc.replace_substring(pc.replace_substring_regex(texts, "[−–]", "-"), "’", "'")


def fits_number(texts: Array, mark: str) -> Mask:
    return matches(_plain_signs(texts), _pattern(mark))


def read_numbers(texts: Array, mark: str) -> Floats:
    """Each text's number under one decimal mark, or NaN. A percent sign is dropped: 12% is 12."""
    texts = _plain_signs(texts)
    fits = matches(texts, _pattern(mark))
    bare = texts.filter(pa.array(fits))
    negative = to_mask(pc.match_substring_regex(bare, r"^[^\d]*[-(]|-$"))
    for pattern in (_SIGN, r"^[^\d.,iI]+|[-) ]+$", rf"[ '{',' if mark == '.' else '.'}]"):
        bare = pc.replace_substring_regex(bare, pattern, "")
    sizes = pc.replace_substring(bare, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.full(len(texts), np.nan)
    values[fits] = np.where(negative, -sizes, sizes)
    return values


def signs_in(texts: Array) -> list[str]:
    """The currency and percent signs that occur."""
    found = pc.extract_regex(_plain_signs(texts), rf"(?P<sign>{_SIGN})").drop_null()
    return sorted(pc.unique(pc.struct_field(found, "sign")).to_pylist())


def split_unit(texts: Array) -> tuple[Array, str | None]:
    """The texts without their unit, if those that have one all have the same, as in `12 kg`."""
    found = pc.extract_regex(texts, rf"^[+-]?\d[\d.,]* ?(?P<unit>{_UNIT})$").drop_null()
    units = pc.unique(pc.struct_field(found, "unit")).to_pylist()
    if len(units) != 1 or 2 * len(found) <= len(texts):
        return texts, None
    return pc.replace_substring_regex(texts, rf"(\d) ?{_UNIT}$", r"\1"), units[0]


def marks_that_fit(texts: Array) -> str:
    """The decimal marks under which the most texts are numbers: ".", ",", or both if the texts do not tell."""
    return better_marks(fits_number(texts, "."), fits_number(texts, ","))


def better_marks(fits_point: Mask, fits_comma: Mask) -> str:
    point, comma = fits_point.sum(), fits_comma.sum()
    return ".," if point == comma else "." if point > comma else ","


def show_their_mark(texts: list[str], mark: str) -> bool:
    """Whether a mark among plain numbers can only be a decimal one: a group mark has three digits after it."""
    return re.search(rf"[{mark}](\d\d?|\d{{4,}})\n", "\n".join([*texts, ""])) is not None


def comma_groups_thousands(texts: Array, delimiter: str | None) -> bool:
    """Whether 3,900 must be thousands because of the company that it keeps.

    Beside a bare 300, it was not written to three decimal places, or 300 would be 300,000. It could still have been
    written with as many places as it needs, where semicolons hint at decimal commas; but then it would not end in 0.
    """
    if not matches(texts, r"[^\d]*[1-9]\d{0,2}[^\d]*|[^\d]*0[^\d]*").any():
        return False
    return delimiter != ";" or bool(matches(texts, r".*,\d\d0[^\d]*").any())
