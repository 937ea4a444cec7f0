"""For any column and any discretiser, a concept's cell, its saved form and its label say the same."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import irframe
from irframe_builtins.surrogates.ols import Ols
from tests.recording import Recorder

NUMBERS = (
    st.integers(-5, 5)
    | st.integers(-99, 99).map(lambda n: n / 10)
    | st.floats(-1e4, 1e4)
    | st.sampled_from([np.nan, np.inf, -np.inf])
)
COLUMNS = st.one_of(
    st.builds(
        pd.Series, st.lists(NUMBERS, min_size=2, max_size=8), dtype=st.sampled_from(["f8", "f4", "f2"])
    ),
    st.lists(st.integers(-3, 9), min_size=2, max_size=8).map(pd.Series),
    st.lists(st.sampled_from([*"pqrstu", None]), min_size=2, max_size=8).map(
        lambda words: pd.Series(words, dtype=object)
    ),
)
COMPARE = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "!=": np.not_equal,
}


def reads_true(label, rows):
    """Which rows a label describes, as a reader would take it."""
    if match := re.fullmatch(r"not \(([^()]*)\)", label):
        return ~reads_true(match[1], rows)
    if (
        len(
            parts := re.findall(
                r"not \([^()]*\)|(?<= and )(?!not \().+?(?= and |$)|^(?!not \().+?(?= and |$)", label
            )
        )
        > 1
    ):
        return np.logical_and.reduce([reads_true(part, rows) for part in parts])
    name = re.search(r"\b[AB]\b", label)[0]
    values, missing = rows[name].to_numpy(), rows[name].isna().to_numpy()
    if len(parts := label.strip("()").split(" or ")) > 1:
        parts = [
            f"{name} is missing" if part == "missing" else part if name in part else f"{name} {part}"
            for part in parts
        ]
        return np.logical_or.reduce([reads_true(part, rows) for part in parts])
    if match := re.fullmatch(r". is (not )?(missing|anything)", label):
        return (missing | (match[2] == "anything")) != bool(match[1])
    if match := re.fullmatch(r". (in|not in|=|!=) \{?([a-z, ]+)\}?", label):
        inside = np.isin(np.where(missing, "missing", values.astype(str)), match[2].split(", "))
        return inside if match[1] in ("in", "=") else ~inside
    words = [values if word == name else COMPARE.get(word) or float(word) for word in label.split()]
    with np.errstate(over="ignore"):
        return ~missing & np.logical_and.reduce(
            [words[at](words[at - 1], words[at + 1]) for at in range(1, len(words), 2)]
        )


class Listening:
    def fit(self, design, rng):
        self.design = design
        return Ols().fit(design, rng)


@pytest.mark.parametrize(
    "discretiser", ["interval", "quartile", "quartile:scope=local", "tree", "tree:scope=global", None]
)
@given(first=COLUMNS, second=COLUMNS, seed=st.integers(0, 99))
def test_labels_and_saved_concepts_agree(discretiser, first, second, seed):
    assume(first.nunique(dropna=False) > 1 and second.nunique(dropna=False) > 1)
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "A": first.sample(40, replace=True, random_state=rng),
        }
    ).reset_index(drop=True)
    data["B"] = second.sample(40, replace=True, random_state=rng).set_axis(data.index)
    model = Recorder(lambda rows: pd.util.hash_pandas_object(rows, index=False).to_numpy() % 7)
    surrogate = Listening() if discretiser else "tree"
    e = irframe.explain(
        model, data[:1], data=data, discretiser=discretiser or "none", surrogate=surrogate, samples=150
    )
    rows = model.seen
    for effect in e.effects:
        holds = effect.concept.holds(rows)
        assert holds[0]
        assert (reads_true(effect.label, rows) == holds).all(), effect.label
    if discretiser:
        # The engine's encoding of its sample gives the same values as the saved concepts do for those rows.
        design = surrogate.design
        fit = Ols().fit(design, rng)
        fitted = fit.intercept + design.concepts[:, fit.used] @ fit.weights[fit.used]
        assert np.abs(fitted[:, None] - e.predict(rows)).min(axis=1).max() < 1e-6
    else:
        covering = sum(reads_true(" and ".join(rule.conditions), rows) for rule in e.rules if rule.conditions)
        assert np.all(covering <= 1)


@pytest.mark.parametrize(
    ("values", "own", "cause", "label"),
    [
        (np.arange(100), 70, lambda c: c >= 50, "c > 49"),
        (np.arange(3), 1, lambda c: c == 1, "c = 1"),
        (np.float32([0, 0.05, 0.1, 0.2]), 0.1, lambda c: c > 0.07, "c >= 0.1"),
        (np.array([1, 5, 9, np.nan]), 9, lambda c: ~(c < 6), "c > 5 or missing"),
        (pd.date_range("2020-01-01", periods=4), "2020-01-04", lambda c: c > "2020-01-02", "c > 2020-01-02"),
        (pd.to_timedelta([1, 2, 3], "D"), "1D", lambda c: c.dt.days < 2, "c <= 1 day"),
        (
            pd.date_range("2020-01-01", periods=9, freq="h"),
            "2020-01-01",
            lambda c: c.dt.hour < 4,
            "c <= 2020-01-01 03:00:00",
        ),
        (np.array(["", "a", "b"]), "", lambda c: c == "", 'c = ""'),
        (np.array(["missing", "a", "b"]), "missing", lambda c: c == "missing", 'c = "missing"'),
        (np.array(list("abcdef")), "a", lambda c: c != "f", "c != f"),
    ],
)
def test_how_labels_read(values, own, cause, label):
    data = pd.DataFrame({"c": values.repeat(8), "x": np.arange(8 * len(values)) % 8})
    e = irframe.explain(lambda rows: cause(rows["c"]), {"c": own, "x": 0}, data=data, spec="conditions")
    assert e.effects[0].label == label
