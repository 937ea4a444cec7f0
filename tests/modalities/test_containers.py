"""The objects that hold a table or a row."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import irframe
from tests.recording import Recorder, two_classes, weights

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {"age": RNG.integers(18, 80, 300), "pay": RNG.normal(size=300), "job": RNG.choice(["cook", "clerk"], 300)}
)
NUMBERS = FRAME[["age", "pay"]].to_numpy()


def by_name(rows):
    return two_classes(0.1 + 0.5 * (np.asarray(rows["age"]) > 40) + 0.2 * (np.asarray(rows["job"]) == "cook"))


def by_position(rows):
    return two_classes(0.1 + 0.8 * (np.asarray(rows)[:, 0].astype(float) > 40))


def summary(e):
    return [(effect.label, round(effect.weight, 9)) for effect in e.effects]


ROWS = {
    "dict": FRAME.iloc[0].to_dict(),
    "reversed": FRAME.iloc[0][::-1],
    "extra": pd.concat([pd.Series({"label": 1}), FRAME.iloc[0]]),
    "list": FRAME.iloc[0].tolist(),
    "nested": [FRAME.iloc[0].tolist()],
    "records": FRAME.iloc[:1].to_dict("records"),
    "array": FRAME.to_numpy()[0],
    "array of one": FRAME.to_numpy()[:1],
    "frame": FRAME.iloc[:1, ::-1],
    "named tuple": next(FRAME.iloc[:, ::-1].itertuples()),
    "record": FRAME.to_records(index=False)[0],
    "arrow": pa.Table.from_pandas(FRAME.iloc[:1]),
}


@pytest.mark.parametrize("spec", [None, "conditions"])
@pytest.mark.parametrize("form", ROWS)
def test_a_row_in_any_form_gets_the_same_explanation(form, spec):
    explainer = irframe.Explainer(by_name, FRAME, spec=spec)
    e = explainer.explain(ROWS[form])
    assert summary(e) == summary(explainer.explain(FRAME.iloc[0]))
    assert e.predict(ROWS[form]) == pytest.approx([e.prediction], abs=0.02 if e.shapley else None)
    assert irframe.verify(e, by_name, data=FRAME)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"age": 1, "pay": 1}, "lacks these columns of the data: job"),
        ([1, 2], "2 values, and the data has 3 columns"),
        (FRAME.iloc[:2], "not 2 rows. Use explain_many"),
        ([[1, 2, 3]] * 2, "not 2 rows"),
        ("text", "must be one row"),
        (None, "must be one row"),
        ([], "must be one row"),
        (np.zeros((2, 2, 2)), "must be one row"),
        (pd.Series([1, 2, 3], ["age", "age", "job"]), "stand twice: age"),
    ],
)
def test_what_is_not_one_row_is_refused(row, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(by_name, row, data=FRAME)


@pytest.mark.parametrize(
    "data", [FRAME[:0], np.zeros(5), "train.csv", [[1, 2], [3]], FRAME[["age", "age"]], {"a": 1}]
)
def test_what_is_not_a_table_is_refused(data):
    with pytest.raises(irframe.IrframeError, match=r"table|twice"):
        irframe.Explainer(by_name, data)


@pytest.mark.parametrize(
    "rows",
    [
        FRAME[:3],
        FRAME[:3].to_numpy(),
        FRAME[:3].to_dict("records"),
        FRAME[:3].to_dict("list"),
        FRAME[:3].to_records(),
    ],
)
def test_many_rows_in_any_form(rows):
    explainer = irframe.Explainer(by_name, FRAME)
    singly = [explainer.explain(FRAME.iloc[place]) for place in range(3)]
    assert list(map(summary, explainer.explain_many(rows))) == list(map(summary, singly))
    assert singly[0].predict(rows) == pytest.approx(singly[0].predict(FRAME[:3]))


def test_a_row_that_pandas_turned_into_floats_is_saved_as_it_was():
    data = FRAME[["age", "pay"]]
    explainer = irframe.Explainer(by_position, data)
    assert explainer.explain(data.iloc[0]).to_json() == explainer.explain_many(data[:1])[0].to_json()


@pytest.mark.parametrize("names", [[0, 1], [1, 0], [5.5, 6.5], [("a", "x"), ("a", "y")], ["", " "]])
def test_columns_may_have_any_names(names):
    data = pd.DataFrame(NUMBERS, columns=pd.Index(names))
    model = Recorder(by_position)
    e = irframe.explain(model, data.iloc[0], data=data, spec="conditions")
    assert model.batches[0].columns.equals(data.columns)
    assert e.predict(data) == pytest.approx(e.predict(NUMBERS))
    assert e.predict(data) == pytest.approx(by_position(data)[:, e.target])
    assert irframe.verify(e, by_position, data=data)


@pytest.mark.parametrize(
    "data",
    [NUMBERS.astype(dtype) for dtype in ("f8", "f4", "f2", ">f8", "i8", "u1", "O", "U8")]
    + [FRAME.to_numpy(), np.asfortranarray(NUMBERS)],
    ids=lambda data: str(data.dtype),
)
def test_an_array_keeps_its_dtype(data):
    model = Recorder(by_position)
    e = irframe.explain(model, data[0], data=data, spec="rules")
    assert {batch.dtype.newbyteorder("=") for batch in model.batches} == {data.dtype.newbyteorder("=")}
    assert e.effects[0].concept.columns == (0,)
    changed = e.counterfactuals[0].instance
    assert by_position(changed[None]).argmax() != e.decision
    assert changed.dtype == data.dtype or data.dtype.str in ("<U8", ">f8")
    assert irframe.verify(e, by_position, data=data)


def test_an_array_of_dates_keeps_its_unit():
    data = np.datetime64("2020-01-01") + RNG.integers(100, size=(200, 2))
    model = Recorder(lambda rows: rows[:, 0] > np.datetime64("2020-02-15"))
    e = irframe.explain(model, data[0], data=data, spec="conditions")
    assert model.seen.dtype == data.dtype and "2020-02-1" in e.effects[0].label


@pytest.mark.parametrize("kind", [np.ndarray, np.recarray])
def test_a_structured_array_stays_one(kind):
    data = np.array(list(FRAME.itertuples(False)), [("age", "i2"), ("pay", "f4"), ("job", "U9")]).view(kind)
    model = Recorder(by_name)
    e = irframe.explain(model, data[0], data=data, spec="conditions")
    assert (type(model.batches[0]), model.batches[0].dtype) == (kind, data.dtype)
    assert e.predict(data) == pytest.approx(by_name(data)[:, e.target])


def test_masked_cells_are_missing():
    data = np.ma.masked_greater(NUMBERS, 60)
    e = irframe.explain(
        lambda rows: np.isnan(rows[:, 0]), data[data.mask[:, 0].argmax()], data=data, spec="conditions"
    )
    assert (e.effects[0].label, e.effects[0].weight) == ("x0 is missing", pytest.approx(1))


def test_a_table_of_tensors_gives_the_model_tensors():
    torch = pytest.importorskip("torch")
    data, model = torch.tensor(NUMBERS, dtype=torch.float32), Recorder(by_position)
    e = irframe.explain(model, data[0], data=data, spec="conditions")
    assert model.batches[0].dtype == torch.float32
    assert e.predict(data) == pytest.approx(by_position(data)[:, e.target])


@pytest.mark.parametrize(
    "data", [FRAME, FRAME[["pay"]], NUMBERS, FRAME.to_numpy(), sparse.csr_array(NUMBERS)], ids=type
)
def test_a_model_that_writes_into_its_input_changes_nothing(data):
    def first(rows):
        return np.array((rows.toarray() if sparse.issparse(rows) else np.asarray(rows))[:, 0], float)

    def vandal(rows):
        outputs = first(rows)
        (rows.data if sparse.issparse(rows) else getattr(rows, "iloc", rows))[..., 0] = 0
        return outputs

    before, row = pickle.dumps(data), data[:1]
    assert summary(irframe.explain(vandal, row, data=data)) == summary(irframe.explain(first, row, data=data))
    assert pickle.dumps(data) == before


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("suffix", ["matrix", "array"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_each_sparse_format_gives_what_its_dense_copy_does(layout, suffix):
    dense = (NUMBERS * (RNG.random(NUMBERS.shape) < 0.5)).astype(np.float32)
    dense[0, 0] = 70
    kind = getattr(sparse, f"{layout}_{suffix}")
    model = Recorder(lambda rows: by_position(rows.toarray()))
    e = irframe.explain(model, kind(dense[:1]), data=kind(dense))
    assert summary(e) == summary(irframe.explain(by_position, dense[0], data=dense))
    assert model.batches[0].dtype == np.float32 and (layout == "dia" or type(model.batches[0]) is kind)
    assert e.predict(kind(dense)) == pytest.approx(e.predict(dense))


@pytest.mark.parametrize(("width", "binary"), [(3000, True), (2**24, False)])
@pytest.mark.parametrize("spec", [None, "conditions"])
def test_a_wide_sparse_matrix_is_explained_by_the_rows_own_columns(width, binary, spec):
    rng = np.random.default_rng(1)
    columns = np.sort([rng.choice(width, 6, replace=False) for _ in range(40)]).ravel()
    values = np.ones(240) if binary else rng.random(240) + 1
    data = sparse.csr_array((values, columns, np.arange(41) * 6), shape=(40, width))
    cause = int(columns[2])

    def model(rows):
        return two_classes(0.1 + 0.8 * (rows[:, [cause]].toarray()[:, 0] > 0))

    e = irframe.explain(model, data[0], data=data, frozen=[int(columns[0])], spec=spec)
    weight = 0.9 - model(data)[:, 1].mean() if e.shapley else 0.8
    assert (e.effects[0].concept.columns, weights(e)[cause]) == ((cause,), pytest.approx(weight))
    assert e.predict(data) == pytest.approx(model(data)[:, 1])
    assert e.predict(data[0]) == pytest.approx([0.9])
    assert irframe.verify(e, model, data=data)
    changed = irframe.explain(model, data[[0]], data=data, spec="rules").counterfactuals[0].instance
    assert changed.shape == (1, width) and model(changed).argmax() == 0
