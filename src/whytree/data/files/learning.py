"""Deciding what a column holds, when no model says so."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whytree.data.files import dates, numbers
from whytree.data.files.cells import Mask, clean_text, counted, matches, shown
from whytree.data.files.columns import TextColumn
from whytree.data.raw import Floats

_SAMPLE = 1_000
_FEW_WORDS = 5


def learn_column(column: TextColumn) -> Any:
    """The column's rows, as an array that pandas takes."""
    options = column.options
    if column.name in options.categorical:
        return _chosen_categories(column)
    if column.name in options.numeric:
        return _chosen_numbers(column)
    if column.cells.typed:
        return _labels(column)
    if (plain := column.plain_numbers()) is not None:
        return plain
    if not len(column.values):
        return np.full(len(column.codes), np.nan) if len(column.texts) < 2 else _labels(column)
    if (booleans := column.booleans()) is not None:
        column.note_markers()
        return booleans
    # A look at the first texts spares a column of names or identifiers the full search.
    sample = column.values[:_SAMPLE]
    if not pc.any(pc.match_substring_regex(sample, "[0-9０-９]")).as_py():
        return _labels(column)
    if (numbers.fits_number(sample, ".") | numbers.fits_number(sample, ",")).any():
        found = _numbers(column)
    elif dates.fits_date(sample).any():
        found = _dates(column)
    else:
        found = None
    if found is None:
        _doubt_units(column)
        return _labels(column)
    column.note_markers()
    return found


def _numbers(column: TextColumn) -> np.ndarray | None:
    texts, spell = column.texts, column.options.spell
    if numbers.are_codes(texts) or numbers.are_long_codes(column.values):
        return None
    if matches(column.values, r"\(\d+\)|\d+-").all():  # (1), (2) and (3) are labels, not debts
        return None
    fits = np.logical_or(*column.fitting)
    if (strays := ~fits & ~column.is_marker).any():
        _doubt_strays(column, fits, strays, "numbers")
        return None
    point_only, comma_only = (fitting & ~other for fitting, other in (column.fitting, column.fitting[::-1]))
    if point_only.any() and comma_only.any():
        column.remarks.doubts.append(
            f"{column.subject} holds both {column.example(point_only)} and {column.example(comma_only)}, so it was "
            "read as categories. If they are numbers, write them with one decimal mark."
        )
        return None
    signs = numbers.signs_in(texts)
    if len(signs) > 1:
        column.remarks.doubts.append(
            f"{column.subject} mixes {' and '.join(signs)}, so it was read as categories. Convert it to one unit, or "
            f"pass {spell('numeric', column.name)} to drop the signs."
        )
        return None
    values = column.numbers()
    if (strays := np.isnan(values) & ~column.is_marker).any():
        column.remarks.doubts.append(
            f"{column.subject} holds {column.example(strays)}, which is no number when the decimal mark is "
            f'"{column.remarks.decimal}", so the column was read as categories. Is that the right mark?'
        )
        return None
    if signs == ["%"] and (bare := ~matches(texts, ".*[%％].*") & ~column.is_marker & (values != 0)).any():
        column.remarks.doubts.append(
            f"{column.subject} holds percentages, but {column.example(bare)} has no sign. 12% was read as 12, and "
            "0.12 as 0.12: check that they are on one scale."
        )
    elif signs:
        column.remarks.notes.append(f"{column.subject}: dropped the sign {signs[0]} from its numbers.")
    return _whole_if_written_so(column, values)


def _whole_if_written_so(column: TextColumn, values: Floats) -> np.ndarray:
    rows = column.spread(values, np.nan)
    has_fraction = matches(column.texts, rf".*(?:[{column.remarks.decimal or '.'}]\d|\d[eE]).*").any()
    is_whole = not has_fraction and (np.abs(rows) < 2**53).all()
    return rows.astype(np.int64) if is_whole else rows


def _dates(column: TextColumn) -> np.ndarray | None:
    fits = dates.fits_date(column.texts)
    if (fits | column.is_marker).all():
        moments = column.dates()
        fits = ~np.isnat(moments)
        if (fits | column.is_marker).all():
            return column.spread(moments, "NaT")
    _doubt_strays(column, fits, ~fits & ~column.is_marker, "dates")
    return None


def _doubt_strays(column: TextColumn, fits: Mask, strays: Mask, kind: str) -> None:
    """Speak up if the column would be numbers or dates but for a few words."""
    n_fitting, n_strays = int(column.counts[fits].sum()), int(column.counts[strays].sum())
    if n_fitting < n_strays or (strays.sum() > _FEW_WORDS and n_fitting < 4 * n_strays):
        return
    spell, (word, _) = column.options.spell, column.first(strays)
    more = f" and {counted(n_strays - 1, 'more cell')}" if n_strays > 1 else ""
    remedy = f"If that means missing, pass {spell('missing', word)}"
    if n_strays == 1 and column.codes[0] == strays.argmax():
        remedy += f"; if the row holds units or notes, {spell('skip_line', int(column.cells.lines[0]))}"
    elif kind == "numbers" and strays.sum() > 1:
        remedy += f", or {spell('numeric', column.name)} to treat every such word so"
    column.remarks.doubts.append(
        f"{column.subject} holds {kind} but for {column.example(strays)}{more}, so it was read as categories. "
        f"{remedy}. If it does hold categories, pass {spell('categorical', column.name)}."
    )


def _doubt_units(column: TextColumn) -> None:
    bare, unit = numbers.split_unit(column.values[:_SAMPLE])
    if unit and len(bare) > 2 and (numbers.fits_number(bare, ".") | numbers.fits_number(bare, ",")).all():
        column.remarks.doubts.append(
            f"{column.subject} holds numbers with the unit {shown(unit)}, and was read as categories. "
            f"Pass {column.options.spell('numeric', column.name)} to read the numbers."
        )


def _chosen_numbers(column: TextColumn) -> np.ndarray:
    values = column.numbers(drop_unit=True)
    if (strays := np.isnan(values) & ~column.is_marker).any():
        cells = counted(int(column.counts[strays].sum()), "cell")
        column.remarks.notes.append(f"{column.subject}: took {cells} as missing, such as {column.example(strays)}.")
    return _whole_if_written_so(column, values)


def _chosen_categories(column: TextColumn) -> Any:
    """Plain numbers stay numbers, so that 9 sorts before 10, unless that would merge levels such as 1.1 and 1.10."""
    plain = None if numbers.are_codes(column.values) else numbers.cast_plain(column.values)
    if plain is None or len(pc.unique(plain)) < len(plain) or numbers.are_long_codes(column.values):
        return _labels(column)
    levels = pc.if_else(pa.array(column.is_marker), None, column.texts).cast(plain.type)
    return np.asarray(column.labels(levels))


def learn_declared(column: TextColumn, declared: Any) -> Any:
    """Labels whose levels the file lists, in its order. `declared` is their pandas type."""
    levels = dict.fromkeys(clean_text(level) for level in declared.categories)
    kept = [level for level in levels if level and level not in column.options.missing]
    rows = pd.Categorical(_labels(column), kept, declared.ordered)
    return rows.remove_unused_categories() if column.options.merge_case else rows


def _labels(column: TextColumn) -> Any:
    texts, spell = column.texts, column.options.spell
    if (column.is_marker & ~matches(texts, r"[-–—.]+")).any():
        word, _ = column.first(column.is_marker & ~matches(texts, r"[-–—.]+"))
        column.remarks.notes.append(
            f"{column.subject}: kept {shown(word)} as a level. If it means missing, pass {spell('missing', word)}."
        )
    folded = pc.dictionary_encode(pc.utf8_lower(texts))
    if len(folded.dictionary) == len(texts):
        return column.labels()

    groups = folded.indices.to_numpy()
    by_use = np.lexsort((-column.counts, groups))
    commonest = by_use[np.searchsorted(groups[by_use], groups)]
    rarer = commonest != np.arange(len(texts))
    pair = f"{column.example(rarer)} and {shown(texts[int(commonest[rarer.argmax()])])}"
    if column.options.merge_case:
        column.remarks.notes.append(f"{column.subject}: merged levels that differ in letter case, such as {pair}.")
        return column.labels(texts.take(commonest))
    column.remarks.doubts.append(
        f"{column.subject} has levels that differ only in letter case, such as {pair}. They were kept apart; "
        f"pass {spell('merge_case')} to merge them."
    )
    return column.labels()
