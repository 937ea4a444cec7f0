"""Faults in reading the command line's files."""

from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import irframe
from irframe.cli import main
from irframe.cli.readers import Reading
from irframe.cli.readers.images import read_image
from irframe.cli.readers.reference import read_reference, read_table
from tests.cli.test_tables import csv, rows_of, write

NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)).round(2), columns=list("abcd"))
DEEP = np.random.default_rng(0).integers(2**16, size=(12, 20, 3), dtype=np.uint16)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(frame, suffix):
    if suffix == "csv":
        return write("t.csv", csv(frame))
    frame.to_excel("t.xlsx", index=False)
    return Path("t.xlsx")


def with_cell(value, frame=NUMBERS):
    """The frame with `value` in the column b, on line 5 of its file."""
    return frame.assign(b=frame["b"].astype(object).mask(frame.index == 3, value))


def read_reordered(model):
    rows = write("rows.csv", csv(NUMBERS.iloc[:, ::-1]))
    return read_reference(write("data.csv", csv(NUMBERS)), model, Reading(), rows)


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize(
    "model",
    [
        LinearRegression().fit(NUMBERS.to_numpy(), NUMBERS["a"]),
        lambda rows: rows.iloc[:, 0] * 1e-12,
        lambda rows: np.where(rows.iloc[:, 0] > 0, "yes", "no"),
        lambda rows, rng=np.random.default_rng(0): rows.iloc[:, 0] + rng.normal(0, 0.01, len(rows)),  # noqa: B008
    ],
    ids=["fitted on an array", "tiny outputs", "labels", "noisy"],
)
def test_two_orders_of_columns_are_refused_for_a_positional_model(model):
    with pytest.raises(irframe.IrframeError, match=r"order .* has a, b, c, d, and rows.csv has d, c, b, a"):
        read_reordered(model)


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression().fit(NUMBERS, NUMBERS["a"]),
        lambda rows: rows.to_numpy(np.float32).sum(axis=1),
        lambda rows, rng=np.random.default_rng(0): rows["a"] + rng.normal(0, 0.01, len(rows)),  # noqa: B008
    ],
    ids=["fitted on names", "rounding", "noisy"],
)
def test_the_order_of_columns_is_free_where_the_answers_do_not_depend_on_it(model):
    pd.testing.assert_frame_equal(read_reordered(model), NUMBERS)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?", "#SPILL!", "#¡VALOR!", "#NV", "Err:502"])
def test_an_error_value_among_numbers_is_missing_with_a_note(capsys, suffix, error):
    path, expected = saved(with_cell(error), suffix), with_cell(np.nan).astype(float)
    for read in (lambda: read_table(path), lambda: pd.DataFrame(rows_of(path, NUMBERS))):
        pd.testing.assert_frame_equal(read(), expected)
        assert f"read as missing. The first is {error!r}, on line 5" in capsys.readouterr().err


def test_not_available_is_missing_among_words_too_as_it_is_for_pandas():
    path = write("t.csv", "tag,n\na,1\n#N/A,2\nb,3\n")
    for found in (read_table(path), pd.DataFrame(rows_of(path, pd.read_csv(path)))):
        pd.testing.assert_frame_equal(found, pd.read_csv(path))


def test_a_first_row_of_error_values_is_not_taken_for_units():
    found = read_table(write("t.csv", "a,b\n#DIV/0!,#DIV/0!\n1,2\n3,4\n"))
    assert found.fillna(0).to_numpy().tolist() == [[0, 0], [1, 2], [3, 4]]


def test_an_error_value_is_missing_among_dates_and_decimal_commas_and_stays_among_words():
    found = read_table(write("t.csv", "day;x;tag\n31.01.2024;0,5;a\n#REF!;#REF!;#REF!\n01.02.2024;1,5;b\n"))
    expected = {"day": ["2024-01-31", None, "2024-02-01"], "x": [0.5, None, 1.5], "tag": ["a", "#REF!", "b"]}
    assert csv(found) == csv(pd.DataFrame(expected))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("word", ["about 3", "?", "-"])
@pytest.mark.parametrize("frame", [NUMBERS, NUMBERS.assign(b=0)], ids=["varied", "constant"])
def test_any_other_word_among_numbers_is_refused_with_its_line(suffix, word, frame):
    path = saved(with_cell(word, frame), suffix)
    with pytest.raises(irframe.IrframeError, match="--verbatim 'b'") as refusal:
        read_reference(path, lambda rows: rows["a"], Reading())
    for message in (str(refusal.value), rows_of(path, frame)[3].message):
        assert f"Line 5 of {path} has {word!r}" in message


def test_categories_that_are_mostly_numbers_are_read_verbatim_or_for_an_encoder():
    cars = pd.DataFrame({"doors": ["2", "3", "4", "5more"] * 3})
    path, encoder = write("t.csv", csv(cars)), make_pipeline(OneHotEncoder(), LinearRegression())
    pd.testing.assert_frame_equal(read_table(path, Reading(verbatim=["doors"])), cars)
    pd.testing.assert_frame_equal(read_reference(path, encoder.fit(cars, range(12)), Reading()), cars)
    pd.testing.assert_frame_equal(pd.DataFrame(rows_of(path, cars)), cars)


def test_labels_and_categories_that_differ_only_in_case_are_one():
    def purity(frame, *flags):
        line = ["audit", "purity", str(write("t.csv", csv(frame))), "--label", "y", *flags]
        result = CliRunner().invoke(main, line)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    clean = NUMBERS[["a"]].assign(job=["clerk", "nurse"] * 20, y=np.where(NUMBERS["a"] > 0, "good", "bad"))
    typed = clean.copy()
    typed.loc[::5, ["job", "y"]] = typed.loc[::5, ["job", "y"]].map(str.title)
    assert purity(typed) == purity(clean) != purity(typed, "--verbatim", "y")


@pytest.mark.parametrize(
    "settings",
    [{}, {"compression": "lzw", "predictor": True}, {"byteorder": ">"}, {"tile": (16, 16)}],
    ids=str,
)
def test_a_colour_tiff_keeps_its_sixteen_bits(settings):
    tifffile.imwrite("a.tif", DEEP, **settings)
    tifffile.imwrite("b.tif", DEEP.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", **settings)
    for name in ("a.tif", "b.tif"):
        np.testing.assert_array_equal(read_image(Path(name)), DEEP, strict=True)


@pytest.mark.parametrize("pixels", [DEEP, DEEP[..., 0]], ids=["colour", "grey"])
def test_a_png_keeps_its_sixteen_bits_and_is_laid_on_white(pixels):
    opacity = np.full((12, 20), 65535, np.uint16)
    opacity[0], opacity[1] = 0, 65535 // 5
    expected = pixels.copy()
    expected[0], expected[1] = 65535, np.rint(pixels[1] / 5 + 65535 * 4 / 5)
    for stored, right in ((pixels.copy(), pixels), (np.dstack([pixels, opacity]), expected)):
        path = write("a.png", bytes(imagecodecs.png_encode(stored)))
        np.testing.assert_array_equal(read_image(path), right, strict=True)


@pytest.mark.parametrize("extra", ["unassalpha", "assocalpha", "unspecified"])
def test_a_deep_tiffs_fourth_channel_means_what_the_file_says(extra):
    fifth = np.dstack([np.full((4, 4, 3), 5000), np.full((4, 4), 65535 // 5)]).astype(np.uint16)
    tifffile.imwrite("a.tif", fifth, photometric="rgb", extrasamples=[extra])
    right = {"unassalpha": 1000 + 52428, "assocalpha": 5000 + 52428, "unspecified": 5000}[extra]
    assert (read_image(Path("a.tif")) == right).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_image_is_turned_as_a_shallow_one_is(orientation):
    tifffile.imwrite("deep.tif", DEEP, extratags=[(274, "H", 1, orientation)])
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray((DEEP >> 8).astype(np.uint8)).save("shallow.png", exif=exif)
    assert np.array_equal(read_image(Path("deep.tif")) >> 8, read_image(Path("shallow.png")))


def test_a_damaged_deep_image_is_refused():
    tifffile.imwrite("a.tif", DEEP)
    for content in (bytes(imagecodecs.png_encode(DEEP)), Path("a.tif").read_bytes()):
        with pytest.raises(irframe.IrframeError, match=r"cut\.png"):
            read_image(write("cut.png", content[:-600]))
