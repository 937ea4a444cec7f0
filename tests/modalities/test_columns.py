"""Columns that vary together, or not at all."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import scale

import irframe
from tests.recording import Recorder, two_classes

RNG = np.random.default_rng(0)
RAW = pd.DataFrame(
    {
        "x": RNG.normal(size=600),
        "colour": np.r_[["red"], RNG.choice(["blue", "green", "red", "teal"], 599, p=[0.4, 0.3, 0.29, 0.01])],
        "size": RNG.choice(["L", "M", "S"], 600),
        "flag": RNG.random(600) < 0.3,
    }
)
DUMMIES = pd.get_dummies(RAW)
COLOURS = [name for name in DUMMIES if name.startswith("colour")]
MIXED = [
    "colour_teal",
    "size_L",
    "colour_red",
    "x",
    "size_M",
    "colour_blue",
    "flag",
    "size_S",
    "colour_green",
]
FIRST_DROPPED = pd.get_dummies(RAW, drop_first=True, dtype=int)
ENCODED = {
    "bool": (DUMMIES, DUMMIES),
    "uint8": (DUMMIES, pd.get_dummies(RAW, dtype=np.uint8)),
    "nullable": (DUMMIES, pd.get_dummies(RAW, dtype="Int8")),
    "categorical": (DUMMIES, DUMMIES.astype(dict.fromkeys(COLOURS, "category"))),
    "no prefix": (DUMMIES, pd.get_dummies(RAW, prefix="", prefix_sep="")),
    "array": (DUMMIES, DUMMIES.to_numpy(float)),
    "object array": (DUMMIES, DUMMIES.to_numpy()),
    "standardised": (DUMMIES, scale(DUMMIES.to_numpy(float))),
    "apart": (DUMMIES[MIXED], DUMMIES[MIXED]),
    "apart and unnamed": (DUMMIES[MIXED], DUMMIES[MIXED].to_numpy(float)),
    "first dropped": (FIRST_DROPPED, FIRST_DROPPED),
    "first dropped and unnamed": (FIRST_DROPPED, FIRST_DROPPED.to_numpy(float)),
}


@pytest.mark.parametrize("spec", [None, "lime", "slime", "rules"])
@pytest.mark.parametrize("encoding", ENCODED)
def test_a_one_hot_group_is_one_concept(encoding, spec):
    named, data = ENCODED[encoding]
    names = list(named)
    model = Recorder(
        lambda rows: two_classes(0.1 + 0.8 * (np.asarray(rows, float)[:, names.index("colour_red")] > 0))
    )
    e = irframe.explain(model, data[:1], data=data, spec=spec)
    seen = np.asarray(model.seen, float) > 0
    for prefix in ("colour", "size"):
        counts = seen[:, [name.startswith(prefix) for name in names]].sum(axis=1)
        assert set(counts) == ({0, 1} if "dropped" in encoding else {1})
    assert len(e.effects[0].concept.columns) == sum(name.startswith("colour") for name in names)
    assert e.predict(data) == pytest.approx(model(data)[:, 1])
    assert np.all(getattr(model.batches[0], "dtypes", 0) == getattr(data, "dtypes", 0))
    assert irframe.verify(e, model, data=data)


def test_a_named_group_reads_as_its_category():
    e = irframe.explain(lambda rows: rows["colour_red"], DUMMIES.iloc[0], data=DUMMIES)
    assert e.effects[0].label == "colour = red"


def test_a_level_that_only_the_row_has():
    data = DUMMIES.assign(colour_pink=False)
    row = data.iloc[0].to_dict() | {"colour_red": False, "colour_pink": True}
    e = irframe.explain(lambda rows: rows["colour_pink"], row, data=data)
    assert (e.effects[0].label, e.effects[0].weight) == ("colour = pink", pytest.approx(1))


@pytest.mark.parametrize("value", [0.5, None, "yes"])
def test_a_row_whose_flag_is_no_flag_is_refused(value):
    with pytest.raises(irframe.IrframeError, match="'colour' holds one-hot flags"):
        irframe.explain(
            lambda rows: rows["x"], DUMMIES.iloc[0].to_dict() | {"colour_red": value}, data=DUMMIES
        )


@pytest.mark.parametrize("prefix", [None, "has_"])
@pytest.mark.parametrize(
    ("rows", "count", "share"), [(1000, 5, 0.01), (1000, 40, 0.003), (200, 4, 0.03), (30, 300, 0.04)]
)
def test_rare_independent_flags_are_no_group(rows, count, share, prefix):
    for seed in range(8):
        data = pd.DataFrame(np.random.default_rng(seed).random((rows, count)) < share).astype(int)
        explainer = irframe.Explainer(
            lambda batch: batch.sum(axis=1), data.add_prefix(prefix) if prefix else data
        )
        assert "one-hot" not in explainer.explain([1] * count).subject.kinds


LOANS = pd.DataFrame(
    {
        "debt": RNG.integers(1, 50, 500),
        "net income": RNG.integers(20, 99, 500),
        "age": RNG.integers(18, 80, 500),
    }
)
LOANS["ratio"] = (LOANS.debt / LOANS["net income"]).round(2)
LOANS["risky"] = LOANS.ratio > 0.5


def lender(rows):
    return two_classes(0.1 + 0.8 * rows["risky"])


@pytest.mark.parametrize("spec", [None, "lime", "slime", "rules"])
@pytest.mark.parametrize(
    "ratio", ["round(debt / `net income`, 2)", lambda rows: (rows.debt / rows["net income"]).round(2)]
)
def test_derived_columns_follow_their_rules_in_any_order(ratio, spec):
    model = Recorder(lender)
    e = irframe.explain(
        model, LOANS.iloc[0], data=LOANS, spec=spec, derived={"risky": "ratio > 0.5", "ratio": ratio}
    )
    seen = model.seen
    assert seen.dtypes.equals(LOANS.dtypes)
    assert (seen.ratio == (seen.debt / seen["net income"]).round(2)).all()
    assert (seen.risky == (seen.ratio > 0.5)).all()
    assert e.effects[0].concept.columns in [("debt",), ("net income",)]


def test_the_row_keeps_its_own_rounded_value():
    model = Recorder(lender)
    irframe.explain(model, LOANS.iloc[0], data=LOANS, derived={"ratio": "debt / `net income`"})
    assert model.seen.iloc[0].equals(LOANS.iloc[0].rename(0))


def test_a_derived_integer_does_not_wrap_round():
    data = pd.DataFrame({"a": np.arange(100), "b": 100 - np.arange(100), "total": 100}, dtype=np.int8)
    model = Recorder(lambda rows: rows["total"])
    irframe.explain(model, data.iloc[0], data=data, derived={"total": "a + b"})
    assert (model.seen.total == model.seen.a.astype(int) + model.seen.b).all()


@pytest.mark.parametrize(
    ("derived", "message"),
    [
        ({"ratio": "debt * 9"}, "disagrees with"),
        ({"ratio": "log(-debt)"}, "disagrees with"),
        ({"ratio": "dept / 2"}, "Did you mean 'debt'"),
        ({"ration": "debt"}, "Did you mean 'ratio'"),
        ({"ratio": "debt.sum()"}, "may hold only"),
        ({"ratio": "print(debt)"}, "may hold only"),
        ({"ratio": "debt /"}, "SyntaxError"),
        ({"ratio": 3}, "needs a formula or a function"),
        ({"ratio": lambda rows: rows.nothing}, "raised AttributeError"),
        ({"ratio": "debt / `net income`", "debt": "ratio * `net income`"}, "depend on each other"),
    ],
)
def test_a_bad_rule_is_refused(derived, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.Explainer(lender, LOANS, derived=derived)


@pytest.mark.parametrize("spec", [None, "lime", "slime", "rules"])
def test_grouped_columns_come_from_one_row_and_frozen_ones_stay(spec):
    model, group = Recorder(lender), ["ratio", "risky"]
    e = irframe.explain(model, LOANS.iloc[0], data=LOANS, spec=spec, groups={"risk": group}, frozen="age")
    assert (model.seen.risky == (model.seen.ratio > 0.5)).all()
    assert set(model.seen.age) == {LOANS.age[0]}
    assert set(e.effects[0].concept.columns) <= set(group)


def test_numbers_can_be_declared_categories():
    data = RNG.integers(6, size=(400, 2))
    e = irframe.explain(
        lambda rows: np.isin(rows[:, 1], (0, 5)), [3, 5], data=data, categorical=[1], spec="conditions"
    )
    assert (e.effects[0].label, e.effects[0].weight) == ("x1 in {0, 5}", pytest.approx(1))


def test_with_every_column_frozen_there_is_nothing_to_explain():
    with pytest.raises(irframe.IrframeError, match="Every column is frozen"):
        irframe.Explainer(lender, LOANS, frozen=list(LOANS))
