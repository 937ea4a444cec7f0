"""Each kind of column, planted as the cause, through the whole life of an explanation."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import irframe
from tests.recording import Recorder, two_classes

N = 240
RNG = np.random.default_rng(0)
STEPS = np.r_[4, RNG.integers(5, size=N - 1)]
NOISE = RNG.normal(size=N)
DAYS = pd.Timestamp("2021-03-01") + pd.to_timedelta(np.arange(5) * 40, "D")
WORDS = ["a", "b", "c", "d", "e"]


def column(values, dtype=None):
    """Five values, the last of which is the first row's."""
    return pd.Series(values, dtype=dtype).iloc[STEPS].reset_index(drop=True)


COLUMNS = {
    **{name: column(range(5), name) for name in ("int8", "uint64", "Int32", "int64[pyarrow]")},
    **{
        name: column([0.1, 0.2, 0.3, 0.4, 0.5], name)
        for name in ("float16", "float32", "Float64", "float[pyarrow]")
    },
    **{name: column(WORDS, name) for name in ("object", "str", "string", "string[pyarrow]", "category")},
    **{name: column([False] * 4 + [True], name) for name in ("bool", "bool[pyarrow]")},
    "boolean": column([None, False, False, False, True], "boolean"),
    "object bool": column([None, False, False, False, True], object),
    "Int64 gaps": column([None, 1, 2, 3, 4], "Int64"),
    "object int": column([None, 1, 2, 3, 4], object),
    "object gaps": column([None, *WORDS[1:]], object),
    "mixed": column([1, "b", 2.5, None, "e"], object),
    "bytes": column([b"a", b"b", b"c", b"d", b"e"], object),
    "ordered": column(WORDS, pd.CategoricalDtype(["z", *WORDS[::-1]], ordered=True)),
    "int category": column([10, 20, 30, 40, 50], "category"),
    "intervals": column(pd.cut(range(5), 5)),
    "arrow string": column([None, *WORDS[1:]], pd.ArrowDtype(pa.string())),
    "sparse": column([0, 0, 0, 1.0, 2.0], "Sparse[float64]"),
    "dates": column(DAYS.as_unit("s")),
    "ns dates": column(DAYS.as_unit("ns") + pd.Timedelta(123456789)),
    "zoned": column(DAYS.tz_localize("America/New_York")),
    "date gaps": column([pd.NaT, *DAYS[1:]]),
    "date objects": column([None, *DAYS.date[1:]], object),
    "datetime objects": column(list(DAYS.to_pydatetime()), object),
    "arrow dates": column(DAYS.date, pd.ArrowDtype(pa.date32())),
    "arrow timestamps": column(DAYS, pd.ArrowDtype(pa.timestamp("us"))),
    "times": column([dt.time(hour) for hour in range(5)], object),
    "periods": column(DAYS.to_period("M")),
    "durations": column(DAYS - DAYS[0] + pd.Timedelta(hours=1)),
    "duration objects": column([dt.timedelta(hours=hour) for hour in range(5)], object),
    "decimals": column([Decimal(f"{step}.10") for step in range(5)], object),
    "large": column([2**60 + step * 2**40 + 1 for step in range(5)]),
    "large and close": column([2**60 + step for step in range(5)]),
    "huge": column([1e300, 2e300, 3e300, 4e300, 5e300]),
    "tiny": column([1e-300, 2e-300, 3e-300, 4e-300, 5e-300]),
    "infinite": column([-np.inf, 1, 2, 3, np.inf]),
    "minus infinity": column([4, 1, 2, 3, -np.inf]),
    **{f"missing {name}": column([1, 2, 3, 4, None], name) for name in ("float64", "Int64", "object")},
    "missing word": column([*WORDS[:4], None], "str"),
    "missing date": column([*DAYS[:4], pd.NaT]),
}
BOTH = pytest.mark.parametrize("spec", [None, "conditions"])
SETTINGS = [
    {},
    {"spec": "lime", "samples": 400},
    {"spec": "slime", "samples": 400},
    {"discretiser": "tree", "surrogate": "tree"},
    {"discretiser": "tree:scope=global"},
    {"discretiser": "quartile:scope=local", "sampler": "neighbours:radius=1"},
]


def table(values):
    return pd.DataFrame({"c": values, "x": NOISE, "note": "same"})


def same_as(values, value):
    cells = pd.Series(list(values), dtype=object)
    return (
        cells.isna() if pd.isna(value) else cells.map(lambda cell: not pd.isna(cell) and cell == value)
    ).to_numpy()


def planted(value):
    return Recorder(lambda rows: two_classes(0.1 + 0.8 * same_as(rows["c"], value)))


def planted_weight(e, model, data):
    """A condition is worth the whole step, and a contribution what the step adds to the mean."""
    return pytest.approx(0.9 - model(data)[:, 1].mean() if e.shapley else 0.8)


def check_life(e, model, data, row):
    """The explanation predicts its own row, survives saving, and replays."""
    read = irframe.Explanation.from_json(e.to_json())
    assert read == e == pickle.loads(pickle.dumps(e))
    assert abs(read.predict(row) - e.prediction) == pytest.approx([e.fidelity.gap], abs=1e-9)
    assert (
        e.fidelity.gap < 0.05
        if e.shapley
        else read.predict(row) == pytest.approx([e.prediction - e.remainder])
    )
    assert irframe.verify(read, model, data=data).differences == []


@pytest.mark.parametrize("name", COLUMNS)
@BOTH
def test_a_column_of_any_dtype_is_found_and_keeps_its_dtype(name, spec):
    data = table(COLUMNS[name])
    model = planted(data.c[0])
    e = irframe.explain(model, data.iloc[0], data=data, spec=spec)
    assert (e.effects[0].concept.columns, e.effects[0].weight) == (("c",), planted_weight(e, model, data))
    assert all(batch.dtypes.equals(data.dtypes) for batch in model.batches)
    assert set(map(repr, model.seen.c.dropna())) <= set(map(repr, data.c))
    if not (e.shapley and "infin" in name):  # a curve is level beyond its last finite knot
        assert e.predict(data) == pytest.approx(model(data)[:, 1])
    check_life(e, model, data, data.iloc[0])


@pytest.mark.parametrize("name", COLUMNS)
def test_a_counterfactual_of_any_dtype_flips_the_model(name):
    data = table(COLUMNS[name])
    model = planted(data.c[0])
    e = irframe.explain(model, data.iloc[:1], data=data, spec="rules", max_queries=400)
    assert e.predict(data) == pytest.approx(model(data)[:, 1])
    changed = irframe.Explanation.from_json(e.to_json()).counterfactuals[0].instance
    assert irframe.explain(model, changed, data=data, samples=64).decision == 0
    if name not in ("intervals", "periods", "sparse", "arrow string", "arrow timestamps"):
        assert changed.dtypes.equals(data.dtypes)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_every_recipe_takes_every_dtype_at_once(settings):
    data = pd.DataFrame(
        {
            name: values.sample(frac=1, random_state=seed).array
            for seed, (name, values) in enumerate(COLUMNS.items())
        }
    )
    data["c"] = COLUMNS["str"]
    model = planted("e")
    e = irframe.explain(model, data.iloc[0], data=data, **settings, top=5)
    assert "c" in e.effects[0].concept.columns
    check_life(e, model, data, data.iloc[0])


NEW = {
    "int8": [1000, 2.5, None],
    "Int32": [2.5, None],
    "float32": [0.75, np.inf, None],
    "bool": [None],
    "str": ["new", "", None],
    "object": ["new", 7, None],
    "category": ["new", None],
    "ordered": ["z", "new"],
    "int category": [60, None],
    "dates": [pd.Timestamp("2030-01-01"), None],
    "zoned": [pd.Timestamp("2030-01-01", tz="UTC"), None],
    "date objects": [dt.date(2030, 1, 1)],
    "durations": [pd.Timedelta(days=900), None],
    "decimals": [Decimal("9.99"), None],
    "large": [2**61 + 1, None],
}


@pytest.mark.parametrize(("name", "value"), [(name, value) for name in NEW for value in NEW[name]])
@BOTH
def test_a_value_that_the_data_lacks_reaches_the_model(name, value, spec):
    data, row, model = table(COLUMNS[name]), {"c": value, "x": 0.0, "note": "same"}, planted(value)
    e = irframe.explain(model, row, data=data, spec=spec)
    assert e.prediction == pytest.approx(0.9)
    assert (e.effects[0].concept.columns, e.effects[0].weight) == (("c",), planted_weight(e, model, data))
    check_life(e, model, data, row)


@pytest.mark.parametrize("spec", [None, "conditions", "lime", "slime", "rules"])
@pytest.mark.parametrize(
    ("values", "value"),
    [
        ([np.nan] * N, 3.0),
        ([None] * N, "word"),
        ([7] * N, 8),
        ([False] * N, True),
        ([f"id{place}" for place in range(N)], "id3"),
        ([f"id{place}" for place in range(N)], "other"),
    ],
    ids=["no numbers", "no words", "constant", "all false", "known id", "new id"],
)
def test_empty_constant_and_unique_columns(values, value, spec):
    data, row, model = table(values), {"c": value, "x": 0.0, "note": "same"}, planted(value)
    e = irframe.explain(model, row, data=data, spec=spec)
    assert e.prediction == pytest.approx(0.9)
    if spec in (None, "conditions", "rules"):  # the others draw only what the data holds
        assert (e.effects[0].concept.columns, e.effects[0].weight > 0.3) == (("c",), True)
    check_life(e, model, data, row)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("int8", "many"),
        ("float32", [1]),
        ("bool", "maybe"),
        ("str", ["a"]),
        ("dates", "soon"),
        ("dates", 5),
        ("decimals", "x"),
    ],
)
def test_a_value_of_the_wrong_kind_names_its_column(name, value):
    with pytest.raises(irframe.IrframeError, match="The column 'c' holds"):
        irframe.explain(planted(0), {"x": 0.0, "c": value, "note": "same"}, data=table(COLUMNS[name]))


def test_a_column_of_lists_is_refused_by_name():
    with pytest.raises(irframe.IrframeError, match="Cannot use the column 'c'"):
        irframe.Explainer(planted(0), table([[1]] * N))


POLARS = [
    "Int8",
    "UInt64",
    "Float32",
    "String",
    "Categorical",
    "Enum",
    "Boolean",
    "Date",
    "Datetime",
    "zoned",
    "Duration",
    "Decimal",
    "Time",
    "large",
]


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("name", POLARS)
def test_a_polars_column_keeps_its_dtype(name, gaps):
    pl = pytest.importorskip("polars")
    values, dtype = {
        "Enum": (WORDS, pl.Enum(["z", *WORDS])),
        "Boolean": ([False] * 4 + [True], pl.Boolean),
        "Date": (DAYS.date, pl.Date),
        "Datetime": (DAYS.to_pydatetime(), pl.Datetime("ns")),
        "zoned": (DAYS.tz_localize("Asia/Tokyo").to_pydatetime(), pl.Datetime("ms", "Asia/Tokyo")),
        "Duration": ([dt.timedelta(hours=hour) for hour in range(5)], pl.Duration("ms")),
        "Decimal": ([Decimal(f"{step}.10") for step in range(5)], pl.Decimal(6, 2)),
        "Time": ([dt.time(hour) for hour in range(5)], pl.Time),
        "large": ([2**60 + step for step in range(5)], pl.Int64),
    }.get(name) or (WORDS if name in ("String", "Categorical") else range(5), getattr(pl, name))
    cells = [None if gaps and step == 0 else values[step] for step in STEPS.tolist()]
    data = pl.DataFrame({"c": pl.Series(cells, dtype=dtype), "x": NOISE})
    model = planted(data["c"][0])
    e = irframe.explain(model, data[0], data=data)
    assert (e.effects[0].concept.columns, e.effects[0].weight) == (("c",), planted_weight(e, model, data))
    assert all(batch.schema == data.schema for batch in model.batches)
    assert set(pl.concat(model.batches)["c"]) == set(data["c"])
    assert e.predict(data) == pytest.approx(model(data)[:, 1])
    check_life(e, model, data, data.row(0))
    changed = irframe.explain(model, data[0], data=data, spec="rules").counterfactuals[0].instance
    assert isinstance(changed, pl.DataFrame) and model(changed).argmax() == 0


def test_predict_reads_dates_on_the_datas_clock():
    data = table(pd.date_range("2020-01-01", periods=N, freq="h", tz="America/New_York"))
    e = irframe.explain(lambda rows: rows["c"] > data.c[100], data.iloc[200], data=data)
    assert (e.predict(data.assign(c=data.c.dt.tz_convert("UTC"))) == e.predict(data)).all()
    assert e.predict(data[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("values", "value", "label"),
    [(column(list("12345")), 5, "c = 5"), (COLUMNS["float32"], 0.3, "c = 0.3"), (STEPS * 1.0, 3, "c = 3")],
)
def test_a_category_may_come_in_another_type(values, value, label):
    e = irframe.explain(
        lambda rows: np.isclose(rows["c"].astype(float), value),
        [value, 0, "same"],
        table(values),
        categorical="c",
        spec="conditions",
    )
    assert (e.effects[0].label, e.effects[0].weight) == (label, pytest.approx(1))
