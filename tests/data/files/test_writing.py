import csv
import io

import pytest

from whytree.data.files.writing import csv_cell, csv_text


def round_trip(text):
    return list(csv.reader(io.StringIO(csv_text([text], [[csv_cell(text)]]), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", '=A("b,c")'])
def test_a_formula_becomes_text(text):
    assert round_trip(text) == [["'" + text]] * 2


@pytest.mark.parametrize("text", ["yes", "-1", "+2.5", "-1e-3", "-", "+", "<=50K", "a,b", 'a"b', "a\nb", "a;=1", ""])
def test_other_text_is_unchanged(text):
    assert round_trip(text) == [[text]] * 2
