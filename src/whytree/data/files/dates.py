"""Dates as people write them. Each spelling is turned into ISO 8601, once for each distinct day and time of day."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whytree.data.files.cells import Array, Mask, matches, rewrite
from whytree.data.files.options import DateOrder

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}

_MONTH = rf"(?i:{'|'.join(_MONTH_NUMBERS)})\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR_FIRST = (
    rf"\d{{4}}(?:[-/]\d\d?[-/]\d\d?|\. ?\d\d?\. ?\d\d?\.?| ?[년年] ?\d\d? ?[월月] ?\d\d? ?[일日]|-{_MONTH}-\d\d?)"
)
# A year of two digits is taken only in shapes that are not those of a version number or a score.
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d|\d\d-\d\d-\d\d"
_NAMED = rf"(?:{_DAY}\.?[- /]?{_MONTH}|{_MONTH}[- ]{_DAY}),?[- /]?(?:\d{{4}}|\d\d)"
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?[ \x{202f}]?((?i:[ap]\.?m\.?))? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?"
_TIME_PARTS = re.compile(_TIME.replace(r"\x{202f}", "\u202f"))
_MOMENT = r"{}(?P<day>{}|{}|{})(?:(?:T|,? +)(?P<time>{}))?".format(
    _WEEKDAY, _YEAR_FIRST, _YEAR_LAST, _NAMED, re.sub(r"\((?!\?)", "(?:", _TIME)
)
_PARTS = re.compile(r"\d+|(?<![a-z\d])[a-z]{3,}|(?<=\d)[a-z]{3,}")

MOMENTS = pa.timestamp("us")


def cast_iso(texts: Array) -> Array | None:
    """The quick way for what programs write, or None if any text is not ISO 8601. Times with a zone go to UTC."""
    for kind in (MOMENTS, pa.timestamp("us", "UTC")):
        try:
            texts[:100].cast(kind)
            return texts.cast(kind).cast(MOMENTS)
        except pa.ArrowInvalid:
            continue
    return None


def fits_date(texts: Array) -> Mask:
    return matches(texts, _MOMENT)


def read_dates(texts: Array, order: DateOrder) -> np.ndarray:
    """Each text's moment, or NaT. `order` settles only the spellings that need it."""
    parts = pc.extract_regex(texts, f"^(?:{_MOMENT})$")
    days = rewrite(pc.struct_field(parts, "day"), lambda text: _iso_day(text, order))
    times = rewrite(pc.struct_field(parts, "time"), _iso_time)
    moments = pc.binary_join_element_wise(days, times, "T").cast(pa.timestamp("us", "UTC")).cast(MOMENTS)
    return moments.to_numpy(zero_copy_only=False)


def _iso_day(text: str, order: DateOrder) -> str | None:
    parts = _PARTS.findall(text.lower())
    numbers = [part for part in parts if part.isdigit()]
    if len(parts) != 3:
        return None
    if len(numbers) == 2:
        month = _MONTH_NUMBERS.get(next(part for part in parts if not part.isdigit()), 0)
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
    else:
        layout = "ymd" if len(parts[0]) == 4 else order
        year, month, day = parts[layout.index("y")], int(parts[layout.index("m")]), parts[layout.index("d")]
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX and Python read %y
    try:
        return date(century + int(year), month, int(day)).isoformat() if len(year) > 1 else None
    except ValueError:
        return None


def _iso_time(text: str) -> str | None:
    parts = _TIME_PARTS.fullmatch(text or "00:00")
    assert parts is not None
    hours, minutes, seconds, fraction, half, zone = parts.groups("")
    hour = int(hours) % 12 + 12 * (half[0] in "pP") if half else int(hours)
    offset = zone.replace(":", "").ljust(5, "0") if zone[:1] in ("+", "-") else "+0000"
    if max(hour, int(hours), int(offset[1:3])) > 23 or max(int(minutes), int(seconds or 0), int(offset[3:])) > 59:
        return None
    return f"{hour:02}:{minutes}:{seconds or '00'}.{fraction[:6] or 0}{offset}"


def orders_that_fit(texts: Array) -> list[DateOrder]:
    """The orders of day, month and year under which the most texts are dates.

    A year of two digits is taken to come first only if nothing else fits, and dots always put the day before the month.
    """
    orders: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
    counts = {order: int((~np.isnat(read_dates(texts, order))).sum()) for order in orders}
    best = [order for order in orders if counts[order] == max(counts.values())]
    if "dmy" in best and not matches(texts, r"[^\d]*\d\d?[-/]\d\d?[-/].*").any():
        return ["dmy"]
    return best[:-1] if len(best) > 1 and best[-1] == "ymd" else best
