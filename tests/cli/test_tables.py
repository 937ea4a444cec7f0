from pathlib import Path

import joblib
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression

import irframe
from irframe import limits
from irframe.cli.readers import Reading
from irframe.cli.readers.numbers import Numerals
from irframe.cli.readers.reference import read_reference, read_table
from irframe.cli.readers.rows import Rows


def csv(frame, **settings):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | settings)


def dated(frame, spelling):
    return frame.assign(opened=pd.to_datetime(frame["opened"]).dt.strftime(spelling))


def priced(frame, thousands, mark):
    marks = str.maketrans({",": thousands, ".": mark})
    spelt = frame["net income"].map(lambda value: f"{value:,}".translate(marks), na_action="ignore")
    return frame.assign(**{"net income": spelt})


FORMS = {
    "semicolons and decimal commas": lambda frame: csv(frame, sep=";", decimal=","),
    "tabs": lambda frame: csv(frame, sep="\t"),
    "thousands commas": lambda frame: csv(priced(frame, ",", ".")),
    "thousands points": lambda frame: csv(priced(frame, ".", ","), sep=";"),
    "thousands spaces": lambda frame: csv(priced(frame, "\u00a0", ","), sep=";"),
    "byte-order mark": lambda frame: csv(frame).encode("utf-8-sig"),
    "UTF-16": lambda frame: csv(frame, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "Windows": lambda frame: csv(frame, lineterminator="\r\n").encode("cp1252"),
    "empty rows": lambda frame: csv(frame).replace("\n", "\n\n,,,,,\n  \n", 3),
    "title": lambda frame: f"Report,,,,,\n# Exported: 2024\n\n{csv(frame)}",
    "totals": lambda frame: f"{csv(frame)}Total,123.5,,,,\n",
    "units": lambda frame: csv(frame).replace("\n", "\nyears,EUR,,,,\n", 1),
    "day first": lambda frame: csv(dated(frame, "%d/%m/%Y")),
    "month first, short year": lambda frame: csv(dated(frame, "%m/%d/%y")),
    "month names": lambda frame: csv(dated(frame, "%d %b %Y")),
    "header's case and spaces": lambda frame: csv(frame.rename(columns=lambda name: f" {name.upper()} ")),
    "order": lambda frame: csv(frame.iloc[:, ::-1]),
    "index": lambda frame: csv(frame, index=True),
    "padded with NULs": lambda frame: csv(frame).replace("clerk", "clerk\0\0"),
    "categories typed otherwise": lambda frame: csv(frame).replace("clerk", "Clerk ").replace("é", "e\u0301"),
}


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def rows_of(path, data, **reading):
    return list(Rows(Path(path), data, Reading(**reading)).starting_at(0))


def check_reads_as(path, table, model):
    pd.testing.assert_frame_equal(read_reference(path, model, Reading()), table, check_exact=True)
    pd.testing.assert_frame_equal(pd.DataFrame(rows_of(path, table)), table, check_exact=True)


@pytest.mark.parametrize("form", FORMS)
def test_other_spellings_give_the_clean_table(table, pipeline, form):
    check_reads_as(write("other.csv", FORMS[form](pd.read_csv("train.csv"))), table, pipeline)


def test_parquet_and_xlsx_give_the_clean_table(table, pipeline):
    typed = table.assign(opened=pd.to_datetime(table["opened"]))
    typed.to_parquet("other.parquet")
    check_reads_as(Path("other.parquet"), table, pipeline)
    with pd.ExcelWriter("other.xlsx") as book:
        pd.DataFrame({"Notes": ["see next sheet"]}).to_excel(book, sheet_name="notes", index=False)
        typed.to_excel(book, sheet_name="rows", startrow=2, startcol=1, index=False)
    check_reads_as(Path("other.xlsx"), table, pipeline)


def test_a_clean_file_is_read_as_pandas_reads_it(cli):
    path = write(
        "t.csv",
        'n,gap,x,word,flag,odd,n,\n1,1,1e-3, a,TRUE,?,007,\n2,NA,inf,"b\n""c",false,3,8,\n3,4,1.234,NA,True,4,9,\n',
    )
    found = read_table(path, Reading(verbatim=["odd"]))
    pd.testing.assert_frame_equal(found, pd.read_csv(path).iloc[:, :-1], check_exact=True)


@pytest.mark.parametrize("text", ["a,b\nlow,high\n1,2\nlow,low\n", "kind,n\npart,1\nrest,5\ntotal,2\n"])
def test_a_row_that_only_looks_like_units_or_totals_is_kept(cli, text):
    pd.testing.assert_frame_equal(read_table(write("t.csv", text)), pd.read_csv("t.csv"))


def test_codes_that_look_like_numbers_are_not_silently_made_numbers(cli):
    path = write("t.csv", 'codes,b\n"1,2",1\n"3,4",2\n')
    with pytest.raises(irframe.IrframeError, match="--verbatim 'codes'"):
        read_reference(path, lambda rows: rows["codes"] == "1,2", Reading())
    assert read_reference(path, lambda rows: rows["codes"].str.len(), Reading())["codes"][0] == "1,2"


def test_public_tables_are_read_as_pandas_reads_them(data_dir):
    for path in data_dir.glob("*.csv"):
        pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path), check_exact=True)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"])
)
def test_numbers_survive_any_spelling(cents, marks):
    spelt = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert Numerals("f", None, ";").read(pd.Series(spelt)).tolist() == [each / 100 for each in cents]


@pytest.mark.parametrize(
    ("text", "cause", "reading", "value"),
    [
        ("a;b\n1.234;x\n2.500;y\n", "Line 2 .* '1.234' .* --decimal", {"decimal": ","}, 1234),
        ('a,b\n"1,234",x\n"2,500",y\n', "Line 2 .* '1,234' .* --decimal", {"decimal": ","}, 1.234),
        (
            "a,b\n01/02/2024,x\n03/04/2024,y\n",
            "Line 2 .* --date-format",
            {"date_format": "%d/%m/%Y"},
            "2024-02-01",
        ),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "day or month", {"verbatim": ["a"]}, "01/02/2024"),
        ("1.5,2\n3,4\n", "--header-line 0", {"header_line": 0}, 1.5),
    ],
)
def test_what_is_ambiguous_is_asked_about(cli, text, cause, reading, value):
    with pytest.raises(irframe.IrframeError, match=cause):
        read_table(write("t.csv", text))
    assert read_table(Path("t.csv"), Reading(**reading)).iloc[0, 0] == value


def test_another_column_settles_the_decimal_mark(cli):
    assert read_table(write("t.csv", "a;b\n1.234;0,5\n2.500;1,25\n"))["a"].tolist() == [1234, 2500]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 .* 3 fields"),
        ('a,b\n1,"x\n2,y\n', "line 2 .* quotation"),
        (",".join(f"c{n}" for n in range(limits.COLUMNS + 1)), "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_table_is_refused(cli, content, cause):
    with pytest.raises(irframe.IrframeError, match=cause):
        read_table(write("t.csv", content))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused(cli, name):
    with pytest.raises(irframe.IrframeError, match=name):
        read_table(write(name, "a,b\n1,2\n"))


def test_a_workbook_with_two_tables_needs_a_sheet(cli):
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, 1.234), (book.create_sheet("later"), 2.345)):
        sheet.append(["a", "b"])
        sheet.append([value, "0,5"])
    book.save("t.xlsx")
    with pytest.raises(irframe.IrframeError, match="--sheet"):
        read_table(Path("t.xlsx"))
    assert read_table(Path("t.xlsx"), Reading(sheet="later")).iloc[0].tolist() == [2.345, 0.5]


def test_another_code_page_is_not_taken_for_windows_1252(table):
    data = table.replace("café owner", "повар")
    path = write("t.csv", csv(data).encode("cp1251"))
    with pytest.raises(irframe.IrframeError, match="--encoding"):
        rows_of(path, data)
    pd.testing.assert_frame_equal(pd.DataFrame(rows_of(path, data, encoding="cp1251")), data)


def test_a_bad_cell_fails_only_its_own_row(table):
    rows = rows_of(write("t.csv", csv(table.head(3).assign(age=["30", "thirty", "40"]))), table)
    assert [row["age"] for row in rows[::2]] == [30, 40]
    assert "Line 3 of t.csv has 'thirty' in the column 'age'" in rows[1].message


def test_later_chunks_keep_the_first_ones_spelling(cli, monkeypatch):
    monkeypatch.setattr("irframe.cli.readers.tables._CHUNK_CELLS", 0)
    monkeypatch.setattr("irframe.cli.readers.tables._LEAST_ROWS", 2)
    data = pd.DataFrame({"day": pd.to_datetime(["2024-01-01"]), "x": [0.5]})
    rows = Rows(write("t.csv", "day;x\n31/01/2024;0,5\n" + "01/02/2024;1.234\n" * 4), data, Reading())
    assert [row.tolist() for row in rows.starting_at(4)] == [[pd.Timestamp("2024-02-01"), 1234]]


def test_a_model_of_dates_gets_dates_and_verifies(cli, table):
    source = "def f(rows):\n    return rows['opened'].dt.year + rows['age']\n"
    write("dated.py", source)
    write("rows.csv", csv(dated(table.head(12), "%d.%m.%Y")))
    data = table.assign(opened=pd.to_datetime(table["opened"]))
    found = cli.explanation("rows.csv --row 3 --data train.csv --model dated.py:f -o e.json")
    expected = irframe.explain(
        lambda rows: rows["opened"].dt.year + rows["age"], data.iloc[3], data, samples=200
    )
    assert (found.prediction, found.effects) == (expected.prediction, expected.effects)
    assert "holds" in cli.ok("verify e.json --data train.csv --model dated.py:f")


def test_a_model_fitted_on_other_spellings_gets_those(table, pipeline):
    own = dated(table, "%d/%m/%Y").assign(job=" " + table["job"])
    pipeline.fit(own, table["owner"])
    pd.testing.assert_frame_equal(read_reference(write("own.csv", csv(own)), pipeline, Reading()), own)
    pd.testing.assert_frame_equal(pd.DataFrame(rows_of("test.csv", own)), own.head(12))


def test_a_function_that_takes_two_spellings_of_dates_is_asked_about(table):
    path = write("t.csv", csv(dated(table, "%d/%m/%Y")))
    with pytest.raises(irframe.IrframeError, match="--verbatim 'opened'"):
        read_reference(path, lambda rows: rows["opened"].str[:2].astype(int), Reading())


def test_lightgbm_gets_categories_under_the_files_own_names(cli, table):
    lightgbm = pytest.importorskip("lightgbm")
    data = table.drop(columns="opened").astype({"job": "category"})
    model = lightgbm.LGBMRegressor(n_estimators=5, min_child_samples=2, verbose=-1).fit(data, data["age"])
    joblib.dump(model, "lightgbm.joblib")
    found = cli.explanation("test.csv --row 3 --data train.csv --model lightgbm.joblib")
    assert found == irframe.explain(model, data.iloc[3], data, samples=200)


@pytest.fixture
def numbers():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)).round(2), columns=["a", "b"])
    return frame.assign(y=(frame["a"] > 0).astype(int))


def test_an_arrays_model_is_spared_an_index_and_a_label_that_can_be_told(cli, numbers):
    model = LogisticRegression().fit(numbers[["a", "b"]].to_numpy(), numbers["y"])
    for frame in (numbers, numbers.reset_index(names="id")):
        for index in (False, True):
            assert list(read_reference(write("t.csv", csv(frame, index=index)), model, Reading())) == [
                "a",
                "b",
            ]


def test_a_label_that_cannot_be_told_needs_drop(cli, numbers):
    model, path = (
        LinearRegression().fit(numbers[["a", "b"]].to_numpy(), numbers["y"]),
        write("t.csv", csv(numbers)),
    )
    for each in (model, lambda rows: model.predict(rows.to_numpy())):
        with pytest.raises(irframe.IrframeError, match="--drop"):
            read_reference(path, each, Reading())
        assert list(read_reference(path, each, Reading(drop=["Y"]))) == ["a", "b"]
        unlabelled = write("rows.csv", csv(numbers[["a", "b"]]))
        assert list(read_reference(path, each, Reading(), unlabelled)) == ["a", "b"]


def test_a_function_gets_the_names_and_columns_that_it_runs_on(cli, numbers):
    path = write("t.csv", csv(numbers.rename(columns=lambda name: f"{name.upper()} ")))
    assert list(read_reference(path, lambda rows: rows["a"], Reading())) == ["a", "b", "y"]
    path = write("t.csv", csv(numbers.assign(y="yes")))
    assert list(read_reference(path, lambda rows: rows.to_numpy(float).sum(axis=1), Reading())) == ["a", "b"]


def test_a_missing_column_is_named(cli, table, pipeline):
    write("rows.csv", csv(table.drop(columns="job")))
    assert "lacks these columns of --data: job" in cli.refusal(
        "explain rows.csv --data train.csv --model model.joblib"
    )
    assert "lacks these columns of the model: job" in cli.refusal(
        "explain test.csv --data rows.csv --model model.joblib"
    )


def test_an_audits_label_is_found_in_any_case_and_must_be_filled(cli, numbers):
    write("t.csv", csv(numbers))
    write("upper.csv", csv(numbers.rename(columns={"y": "Y "})))
    assert cli.ok("audit purity upper.csv --label y") == cli.ok("audit purity t.csv --label y")
    write("t.csv", csv(numbers.assign(y=numbers["y"].mask(numbers.index == 4))))
    assert "'y' of t.csv is empty in row 4" in cli.refusal("audit purity t.csv --label y")


def test_a_parquet_index_may_repeat(table, pipeline):
    table.assign(opened=pd.to_datetime(table["opened"])).set_axis(np.arange(60) // 2).to_parquet("t.parquet")
    pd.testing.assert_frame_equal(
        read_reference(Path("t.parquet"), pipeline, Reading(), Path("test.csv")), table
    )
