from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import irframe
from irframe.cli.readers import Reading
from irframe.cli.readers.formats import open_table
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


@pytest.fixture
def small_blocks(cli, monkeypatch):
    monkeypatch.setattr("irframe.cli.readers.tables._CHUNK_CELLS", 0)
    monkeypatch.setattr("irframe.cli.readers.tables._LEAST_ROWS", 2)


WORDS = {
    "x": "x",
    '"x"': "x",
    '"a,b"': "a,b",
    '5"': '5"',
    '"a""b"': 'a"b',
    '"a\nb"': "a\nb",
    '"a\r\n"': "a\r\n",
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([*WORDS, *["x"] * 8, "", " ", ","]), min_size=10),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_cells_and_their_lines_do_not_depend_on_where_a_block_ends(small_blocks, spelt, end):
    text, expected = f"n,word{end}", {}
    for each in ["x", *spelt]:
        if each in WORDS:
            expected[len(text.splitlines()) + 1] = ["1000", WORDS[each]]
        text += f"1000,{each}{end}" if each in WORDS else each + end
    cells = open_table(write("t.csv", text), Reading(separator=",")).whole()
    assert dict(zip(cells.index, cells.to_numpy().tolist(), strict=True)) == expected


@pytest.mark.parametrize("above", range(1, 12))
def test_an_unclosed_quotation_mark_and_totals_are_found_wherever_a_block_ends(small_blocks, above):
    rows = "n,word\n" + "1,plain\n" * above
    with pytest.raises(irframe.IrframeError, match=f"line {above + 2} .* quotation"):
        read_table(write("t.csv", f'{rows}2,"open\n'))
    assert read_table(write("t.csv", f"{rows}Total\n\n\n"))["n"].tolist() == [1] * above


@pytest.mark.parametrize(
    "column",
    [["+1", "-2"], ["0x1F", "0x2"], ["inf", "-Inf"], ["1.0", "2.0"], ["1e3", "1e30"], [str(2**63 + 5), "7"]],
    ids=" ".join,
)
def test_a_column_has_the_type_that_pandas_gives_it_and_not_arrows(cli, column):
    expected = pd.read_csv(write("t.csv", "a,b\n" + "".join(f"{cell},x\n" for cell in column)))
    pd.testing.assert_frame_equal(read_table(Path("t.csv")), expected, check_exact=True)
    assert [row["a"] for row in rows_of("t.csv", expected)] == expected["a"].tolist()


def test_a_row_of_missing_values_is_a_row(cli):
    path = write("t.csv", "a,b\n1,2\nNA,NA\n,\n3,4\n")
    assert read_table(path)["a"].fillna(0).tolist() == [1, 0, 3]


def test_a_file_whose_every_row_is_bad_gives_a_failure_for_each(table):
    rows = rows_of(write("t.csv", csv(table.head(0)) + "1,2\n" * 3), table, separator=",")
    assert [each.message[:7] for each in rows] == ["Line 2 ", "Line 3 ", "Line 4 "]
