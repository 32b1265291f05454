"""One column of text becomes numbers, dates, booleans or labels."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whytree.data import limits
from whytree.data.files import dates, numbers
from whytree.data.files.cells import Array, Mask, Remarks, clean_text, counted, matches, shown, to_mask, trim
from whytree.data.files.conventions import Conventions
from whytree.data.files.options import DateOrder, DecimalMark
from whytree.data.raw import Floats
from whytree.errors import DataError

# These mean missing among numbers, dates and booleans. Among labels they are labels: NA may be North America.
MARKERS = ("?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n", "-", "--", "–", "—", ".")

_SAMPLE = 200


@dataclass
class TextColumn:
    """A column's distinct texts, and the ways to read them. Work is done once for each distinct text."""

    name: str
    raw: Array
    conventions: Conventions
    remarks: Remarks
    decimal: DecimalMark | None = field(default=None, init=False)  # set if the column had to be told
    date_order: DateOrder | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.cells, self.options = self.conventions.cells, self.conventions.options
        self.subject = f"Column {shown(self.name)}"
        if (pc.max(pc.binary_length(self.raw)).as_py() or 0) > limits.MAX_CELL_LENGTH:
            lengths = pc.fill_null(pc.utf8_length(self.raw), 0).to_numpy()
            what = f"{self.subject} has a cell of {{}} characters on {self.cells.place(int(lengths.argmax()))}"
            limits.check_limit(int(lengths.max()), limits.MAX_CELL_LENGTH, what, "Shorten it, or leave the column out.")

    @cached_property
    def _coded(self) -> tuple[Array, np.ndarray]:
        coded = pc.dictionary_encode(self.raw)
        coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
        texts = trim(coded.dictionary.cast(pa.string()))
        if pc.all(pc.string_is_ascii(texts)).as_py() is False:
            texts = pa.array([clean_text(text) for text in texts.to_pylist()], pa.string())
        gaps = pc.is_in(texts, pa.array(["", *self.options.missing]))
        clean = pc.dictionary_encode(pc.if_else(gaps, None, texts))
        codes = pc.fill_null(clean.indices.take(coded.indices), -1)
        return clean.dictionary, codes.to_numpy()

    @property
    def texts(self) -> Array:
        """The distinct texts that are not missing, trimmed, in the order in which they first occur."""
        return self._coded[0]

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `texts`, or -1."""
        return self._coded[1]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def is_marker(self) -> Mask:
        return to_mask(pc.is_in(pc.utf8_lower(self.texts), pa.array(MARKERS)))

    @cached_property
    def values(self) -> Array:
        """The distinct texts that are not markers."""
        return self.texts.filter(pa.array(~self.is_marker))

    def first(self, chosen: Mask) -> tuple[str, str]:
        """The first of some distinct texts, and where it first occurs."""
        position = int(chosen.argmax())
        return self.texts[position].as_py(), self.cells.place(int((self.codes == position).argmax()))

    def example(self, chosen: Mask) -> str:
        text, place = self.first(chosen)
        return f"{shown(text)} ({place})"

    def spread(self, values: np.ndarray, gap: Any) -> np.ndarray:
        """Give each row the value of its text."""
        return np.append(values, np.array([gap], values.dtype))[self.codes]

    def plain_numbers(self) -> np.ndarray | None:
        """The rows' numbers, if all are written as a program writes them and can mean only one thing."""
        if self.options.decimal == ",":
            return None
        texts = self.raw
        values = numbers.cast_plain(texts)
        if values is None and numbers.cast_plain(self._without_gaps(texts[:100])) is not None:
            texts = self._without_gaps(texts)
            values = numbers.cast_plain(texts)
        if values is None or numbers.are_codes(texts):
            return None
        is_whole = pa.types.is_integer(values.type)
        if not (is_whole and not values.null_count) and numbers.are_long_codes(texts):
            return None
        could_be_groups = not is_whole and self.cells.delimiter != "," and self.options.decimal is None
        if could_be_groups and numbers.marks_that_fit(trim(texts[:_SAMPLE])) != ".":
            return None
        return values.to_numpy(zero_copy_only=False)

    def _without_gaps(self, texts: Array) -> Array:
        texts = pc.ascii_trim_whitespace(texts)
        return pc.if_else(pc.is_in(texts, pa.array(["", "?", "NA", "N/A", *self.options.missing])), None, texts)

    def numbers(self, drop_unit: bool = False) -> Floats:
        """The number of each distinct text, or NaN."""
        texts = numbers.split_unit(self.texts)[0] if drop_unit else self.texts
        point, comma = numbers.read_numbers(texts, "."), numbers.read_numbers(texts, ",")
        differs = ~((point == comma) | (np.isnan(point) & np.isnan(comma)))
        if not differs.any():
            return point
        self.decimal = self.conventions.decimal(texts)
        if self.decimal is None:
            position, spell = int(differs.argmax()), self.options.spell
            raise DataError(
                f"{self.subject} holds {self.example(differs)}, and nothing shows which mark is the decimal one. "
                f"Pass {spell('decimal', '.')} if it means {point[position]:g}, {spell('decimal', ',')} if it means "
                f"{comma[position]:g}, or {spell('categorical', self.name)} if it is a label."
            )
        values = point if self.decimal == "." else comma
        has_comma = to_mask(pc.match_substring(texts, "," if self.decimal == "." else ".")) & ~np.isnan(values)
        telling = has_comma if self.decimal == "." or has_comma.any() else differs & ~np.isnan(values)
        if telling.any() and self.options.decimal is None:
            text = self.texts[int(telling.argmax())]
            self.remarks.notes.append(f"{self.subject}: read {shown(text)} as {values[telling.argmax()]:.15g}.")
        return values

    def dates(self) -> np.ndarray:
        """The moment of each distinct text, or NaT."""
        plain = dates.cast_iso(pc.if_else(pa.array(self.is_marker), None, self.texts))
        if plain is not None:
            return plain.to_numpy(zero_copy_only=False)
        day_first, month_first = dates.read_dates(self.texts, "dmy"), dates.read_dates(self.texts, "mdy")
        differs = day_first.view(np.int64) != month_first.view(np.int64)
        if not differs.any() and not self.options.date_order and not np.isnat(day_first[~self.is_marker]).any():
            return day_first
        order = self.conventions.date_order(self.texts)
        if order is None and differs.any():
            spell = self.options.spell
            raise DataError(
                f"{self.subject} holds {self.example(differs)}, and nothing shows whether the day or the month comes "
                f"first. Pass {spell('date_order', 'dmy')} or {spell('date_order', 'mdy')}."
            )
        moments = dates.read_dates(self.texts, order or "dmy")
        telling = ~np.isnat(moments) & (differs | (order == "ymd"))
        if telling.any():
            self.date_order = order
            if self.options.date_order is None:
                text, day = self.texts[int(telling.argmax())], moments[telling.argmax()].astype("datetime64[D]")
                self.remarks.notes.append(f"{self.subject}: read {shown(text)} as {day}.")
        return moments

    def booleans(self) -> Any | None:
        """The rows as booleans, if every text is true or false in some letter case."""
        if not len(self.values) or not matches(self.values[:_SAMPLE], "(?i:true|false)").all():
            return None
        if not matches(self.values, "(?i:true|false)").all():
            return None
        truths, gaps = self.spread(matches(self.texts, "(?i:true)"), False), self.spread(self.is_marker, True)
        return pd.arrays.BooleanArray(truths, gaps) if gaps.any() else truths

    def labels(self, texts: Array | None = None) -> Any:
        """The rows as text: their own, or a replacement for each distinct text."""
        chosen = self.texts if texts is None else texts
        return chosen.take(pa.array(self.codes, mask=self.codes < 0)).to_pandas().array

    def note_markers(self) -> None:
        if self.is_marker.any():
            listed = ", ".join(shown(text) for text in self.texts.filter(pa.array(self.is_marker)).to_pylist())
            cells = counted(int(self.counts[self.is_marker].sum()), "cell")
            self.remarks.notes.append(f"{self.subject}: took {listed} as missing ({cells}).")
