from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irframe
from irframe.cli.readers import Reading
from irframe.cli.readers.reference import read_table
from tests.cli.test_tables import csv, rows_of, write


def test_floats_and_long_codes_are_those_of_pandas_to_the_last_digit(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": rng.normal(size=500) * 10.0 ** rng.integers(-30, 30, 500), "code": [10**22 + 1, 7] * 250}
    )
    expected = pd.read_csv(write("t.csv", csv(frame)))
    for path in (Path("t.csv"), write("comma.csv", csv(frame, sep=";", decimal=","))):
        pd.testing.assert_frame_equal(read_table(path), expected, check_exact=True)
        assert [row["x"] for row in rows_of(path, expected[["x"]])] == expected["x"].tolist()


@pytest.mark.parametrize("separator", [",", "¦"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_bad_lines_are_named_after_values_that_span_lines(cli, separator, end):
    lines = ["n,word", '1,"two', 'lines"', "", '2,5" pipe', "3", "4,x,y", "5\x000,x", "6,x,"]
    path = write("t.csv", end.join(lines).replace(",", separator))
    first, second, *bad, last = rows_of(path, pd.DataFrame({"n": [1], "word": ["x"]}), separator=separator)
    assert [row.tolist() for row in (first, second, last)] == [
        [1, f"two{end}lines"],
        [2, '5" pipe'],
        [6, "x"],
    ]
    causes = ["Line 6 of t.csv has 1 fields", "Line 7 of t.csv has 3 fields", "Line 8 of t.csv holds a NUL"]
    assert [each.message[: len(cause)] for each, cause in zip(bad, causes, strict=True)] == causes


def test_a_column_that_turns_to_words_far_down_keeps_its_spelling(cli):
    empty = "," * 1000  # pandas guesses types a block at a time, and the blocks of a wide file are short
    lines = [f"code,late{empty}", *[f"007,{empty}"] * 2500, f"A1,word{empty}"]
    found = read_table(write("t.csv", "\n".join(lines)), Reading(separator=","))
    pd.testing.assert_frame_equal(found, pd.read_csv("t.csv", usecols=["code", "late"], dtype=str))


def test_rows_keep_the_leading_zeros_of_a_text_column(cli):
    rows = rows_of(
        write("t.csv", "code,n\n007,1\n010,2\n"), pd.DataFrame({"code": ["007", "A1"], "n": [0.5, 1]})
    )
    assert [row.tolist() for row in rows] == [["007", 1.0], ["010", 2.0]]


def test_a_point_far_down_a_semicolon_file_is_still_asked_about(cli):
    with pytest.raises(irframe.IrframeError, match=r"Line 3002 .* --decimal"):
        read_table(write("t.csv", "a;b\n" + "1;2\n" * 3000 + "1.234;2\n"))
