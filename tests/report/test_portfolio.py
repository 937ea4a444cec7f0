"""A summary's matrix, reasons and plots, against an additive model whose contributions are known."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import irframe
from tests.recording import two_classes

rng = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "age": rng.integers(20, 70, 60),
        "debt": rng.integers(0, 40, 60),
        "home": rng.choice(["own", "rent", "$x^2$"], 60),
        "tiny": rng.integers(0, 2, 60),
        "idle": rng.normal(size=60),
    }
)
IDS = [f"C{place}" for place in range(20)]


def points(rows):
    return pd.DataFrame(
        {
            "age": (70 - rows.age) / 200,
            "Debt": rows.debt / 80,
            "home": 0.15 * (rows.home == "rent"),
            "tiny": 1e-4 * rows.tiny,
            "idle": 0.0,
        }
    )


def model(rows):
    return two_classes(0.02 + points(rows).sum(axis=1))


TRUTH = (points(LOANS) - points(LOANS).mean())[:20]


@pytest.fixture(scope="module")
def summary():
    settings = {
        "classes": ["good", "bad"],
        "threshold": {"bad": 0.45},
        "names": {"debt": "Debt"},
        "id": "who",
    }
    return irframe.summarise(
        irframe.Explainer(model, LOANS, **settings).explain_many(LOANS[:20].assign(who=IDS))
    )


def texts(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


def test_the_matrix_has_every_contribution_however_small_in_the_datas_order(summary):
    towards_bad = summary.matrix(target="bad")
    assert towards_bad.index.tolist() == IDS and towards_bad.columns.tolist() == TRUTH.columns.tolist()
    assert towards_bad.to_numpy() == pytest.approx(TRUTH.to_numpy(), rel=0.05, abs=1e-5)
    signs = np.where(summary.reasons()["target"] == "bad", 1, -1)[:, None]
    assert len(set(signs.ravel())) == 2 and (summary.matrix() == signs * towards_bad).all(axis=None)
    importance = summary.to_frame().set_index("concept")["importance"]
    assert importance.to_dict() == pytest.approx(towards_bad.drop(columns="idle").abs().mean().to_dict())
    said = " ".join(str(summary).split())
    assert 'higher values lower "bad"' in said and '"good"' not in said and "captures" not in said


def test_reasons_are_the_columns_that_most_raise_the_target(summary):
    reasons = summary.reasons(top=3, target="bad")
    assert reasons.index.tolist() == IDS and reasons["prediction"].tolist() == pytest.approx(
        model(LOANS)[:20, 1]
    )
    for (_, row), (place, truth) in zip(reasons.iterrows(), TRUTH.iterrows(), strict=True):
        expected = truth[truth > 0].nlargest(3)
        assert row.filter(like="reason").dropna().tolist() == expected.index.tolist()
        if len(expected):
            assert row["value_1"] == str(LOANS[expected.index[0].lower()][place])


def test_a_beeswarm_has_a_dot_for_each_weight_and_all_speak_of_one_class(summary):
    ax = Figure().subplots()
    assert summary.plot(ax, kind="beeswarm") is ax.figure
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["Debt", "age", "home", "tiny"] or names == ["Debt", "home", "age", "tiny"]
    for name, dots in zip(names, ax.collections, strict=True):
        assert dots.get_offsets()[:, 0].tolist() == summary.matrix(target="bad")[name].tolist()
    brightness = ax.collections[0].get_facecolors()[:, 1]
    assert brightness.argmax() == LOANS.debt[:20].argmax() and "bad" in ax.get_xlabel()


@pytest.mark.parametrize("column", [None, "debt", "Debt"])
def test_a_dependence_plot_has_each_weight_over_its_value(summary, column):
    ax = summary.plot(kind="dependence", column=column, target="good").axes[0]
    expected = np.column_stack([LOANS.debt[:20], summary.matrix(target="good")["Debt"]])
    assert ax.collections[0].get_offsets().tolist() == expected.tolist() and ax.get_xlabel() == "Debt"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [
        ["a", "$x^2$", None, "\x1b<b>"],
        [1.5, np.nan, np.inf, 3],
        pd.to_datetime(["2020-01-01", None, "2021-05-05", "2022-01-01"], utc=True),
        pd.to_timedelta([1, 2, None, 40], "D"),
        [f"level {place}" for place in range(16)],
    ],
)
def test_a_column_of_any_kind_is_drawn_with_all_its_cases(values):
    data = pd.DataFrame({"c": list(values) * 8})
    explainer = irframe.Explainer(lambda rows: 1.0 * (rows.c == data.c[0]), data)
    made = irframe.summarise(explainer.explain_many(data[:16]))
    assert "16 explanations" in str(made)
    for kind in ("beeswarm", "dependence"):
        figure = made.plot(kind=kind)
        assert (
            figure._repr_png_() and sum(len(dots.get_offsets()) for dots in figure.axes[0].collections) == 16
        )


def test_of_three_classes_only_the_explanations_of_one_are_drawn_together():
    def three(rows):
        return np.eye(3)[np.digitize(rows.debt, [8, 16])] * 0.7 + 0.1

    made = irframe.summarise(irframe.Explainer(three, LOANS).explain_many(LOANS[:20]))
    count = (LOANS.debt[:20] >= 16).sum()
    assert f"the {count} of 20 cases" in texts(made.plot(kind="beeswarm"))
    assert made.matrix(target=2).index.tolist() == np.flatnonzero(LOANS.debt[:20] >= 16).tolist()


def test_words_have_a_matrix_reasons_and_a_beeswarm():
    explainer = irframe.Explainer(lambda texts: [1.0 * ("good" in text) for text in texts])
    made = irframe.summarise(explainer.explain_many(["a good film", "a film"]))
    assert made.matrix()["good"].tolist() == pytest.approx([1, 0])
    assert made.reasons(1)["reason_1"].fillna("").tolist() == ["good", ""]
    assert "good" in texts(made.plot(kind="beeswarm"))
    with pytest.raises(irframe.IrframeError, match="needs a table's columns"):
        made.plot(kind="dependence")


def test_what_cannot_be_made_is_refused(summary):
    for call, message in [
        (lambda: summary.plot(kind="swarm"), "Did you mean 'beeswarm'"),
        (lambda: summary.plot(kind="dependence", column="aeg"), "Did you mean 'age'"),
        (lambda: summary.plot(column="age"), "kind='dependence'"),
        (lambda: summary.plot("beeswarm"), "ax= takes"),
        (lambda: summary.matrix(target="bda"), "Choose from: (good, bad|bad, good)"),
        (lambda: summary.reasons(top=0), "from 1"),
        (lambda: irframe.summarise([]).plot(kind="beeswarm"), "no effects"),
    ]:
        with pytest.raises(irframe.IrframeError, match=message):
            call()
    assert irframe.summarise([]).matrix().empty and irframe.summarise([]).reasons().empty
