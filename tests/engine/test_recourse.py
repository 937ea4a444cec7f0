"""Suggestions under actions=, against planted rules and exhaustive search."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import percentileofscore
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

import irframe
from tests.recording import Recorder, two_classes
from tests.views import views

rng = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "amount": rng.integers(1, 100, 2000) * 100,
        "duration": rng.integers(6, 60, 2000),
        "age": rng.integers(18, 80, 2000),
        "purpose": rng.choice(["car", "repairs", "holiday", "up"], 2000),
        "savings": pd.Categorical(rng.choice(["none", "some", "much"], 2000), ["none", "some", "much"], True),
        "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 100, 2000), "D"),
    }
)
LOANS.loc[0] = [9000, 48, 25, "holiday", "some", pd.Timestamp("2020-03-01")]
ROW = LOANS[:1]


def suggest(approves, actions, row=ROW, data=LOANS, **settings):
    def model(rows):
        return two_classes(0.9 - 0.8 * np.asarray(approves(rows), float))

    e = irframe.explain(model, row, data, actions=actions, classes=["good", "bad"], **settings)
    for each in e.counterfactuals:
        assert each.decision == "good" and np.all(approves(each.instance))
    return e


def labels(*arguments, **settings):
    return [each.label for each in suggest(*arguments, **settings).counterfactuals]


def any_of_four(rows):
    return (rows.amount <= 2000) | (rows.duration <= 40) | (rows.purpose == "car") | (rows.age > 26)


@pytest.mark.parametrize("spec", [None, "lime", "slime", "rules"])
def test_only_allowed_columns_change_and_the_cheapest_comes_first(spec):
    e = suggest(any_of_four, {"amount": "down", "duration": (6, 44), "purpose": ["car"]}, spec=spec)
    assert [each.label for each in e.counterfactuals] == [
        "if duration were 40 (not 48)",
        "if purpose were car (not holiday)",
        "if amount were 2000 (not 9000)",
    ]
    duration, amount = (
        np.ptp(percentileofscore(LOANS[name], pair, "mean")) / 100
        for name, pair in (("duration", [40, 48]), ("amount", [2000, 9000]))
    )
    assert [each.cost for each in e.counterfactuals] == pytest.approx([duration, 0.5, amount], abs=1e-6)
    assert any("age" in effect.concept.columns and effect.weight for effect in e.effects) and not e.held


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("any", 52),
        ("up", 52),
        ("down", 20),
        ((6, 36), 20),
        ((None, 15), 15),
        ((55, np.inf), 55),
        (["down", 10, 59], 20),
        ([12, 24, 36], 12),
        ([1, 2, 3], 3),
        ((21, 51), None),
    ],
)
def test_a_number_moves_the_way_and_within_what_is_allowed(action, expected):
    def approves(rows):
        return (rows.duration <= 20) | (rows.duration >= 52)

    e = suggest(approves, {"duration": action})
    assert [each.instance.duration[0] for each in e.counterfactuals] == [expected] * bool(expected)
    saved = irframe.Spec.from_toml(e.spec.to_toml())
    assert suggest(approves, None, spec=saved).counterfactuals == e.counterfactuals


def test_categories_go_by_their_dtypes_order_and_dates_by_the_calendar():
    assert labels(lambda rows: rows.savings != "some", {"savings": "up"}) == [
        "if savings were much (not some)"
    ]
    assert labels(lambda rows: rows.savings != "some", {"savings": "down"}) == [
        "if savings were none (not some)"
    ]
    assert labels(lambda rows: rows.purpose != "holiday", {"purpose": ["up"]}) == [
        "if purpose were up (not holiday)"
    ]
    for action in ("down", (pd.Timestamp("2020-01-10"), "2020-02-20 12:00")):
        e = suggest(lambda rows: rows.opened < "2020-02-01", {"opened": action})
        assert e.counterfactuals[0].label == "if opened were 2020-01-31 (not 2020-03-01)"
        assert irframe.Explanation.from_json(e.to_json()) == e


def test_changes_that_help_only_together_are_found_and_none_is_spare():
    def approves(rows):
        return (rows.amount <= 3000) & rows.duration.between(20, 26) & (rows.purpose == "repairs")

    assert labels(approves, dict.fromkeys(LOANS, "any")) == [
        "if amount were 3000 (not 9000), duration were 26 (not 48) and purpose were repairs (not holiday)"
    ]


def test_an_uneven_model_gets_what_exhaustive_search_finds_and_nothing_can_be_made_smaller():
    data = np.random.default_rng(1).integers(0, 10, (1500, 6)).astype(float)
    truth = np.sin(data[:, 0] * data[:, 1] / 9) + np.cos(data[:, 2]) * data[:, 3] / 5 + data[:, 4] / 9
    model = DecisionTreeRegressor(max_depth=9, random_state=0).fit(data, truth)
    grid, found = np.array(list(itertools.product(range(10), repeat=5)), float), []
    for row in data[:20]:
        best = model.predict(np.column_stack([grid, np.full(len(grid), row[5])])).max()
        cut_off = float(0.9 * best + 0.1 * model.predict(row[None])[0])
        e = irframe.explain(model, row, data, actions=dict.fromkeys(range(5), "any"), threshold=cut_off)
        found.append(bool(e.counterfactuals))
        changed = [frozenset(np.flatnonzero(each.instance != row)) for each in e.counterfactuals]
        assert len(set(changed)) == len(changed) <= 3
        for each, columns in zip(e.counterfactuals, changed, strict=True):
            assert model.predict(each.instance[None])[0] >= cut_off and 5 not in columns
            for column in columns:
                nearer = np.arange(row[column], each.instance[column], np.sign(each.instance - row)[column])
                tried = np.tile(each.instance, (len(nearer), 1))
                tried[:, column] = nearer
                assert (model.predict(tried) < cut_off).all()
    assert np.mean(found) >= 0.95


@pytest.mark.parametrize("cut_off", [0.1, 0.45, 0.55, 0.9])
def test_a_predict_that_has_its_own_secret_cut_off_decides(cut_off):
    class Lender(LogisticRegression):
        def predict(self, rows):
            return self.predict_proba(rows)[:, 1] >= cut_off

    data = LOANS[["duration", "age"]]
    model = Lender(C=1e-4).fit(data, data.duration > 30)
    row = data[:1].assign(duration=59)
    (found,) = irframe.explain(model, row, data, actions={"duration": "down"}).counterfactuals
    assert not model.predict(found.instance) and model.predict(found.instance + np.array([1, 0]))


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ({"purpose": "any"}, "car"),
        ({"purpose": ["repairs"]}, "repairs"),
        ({"purpose_repairs": "up"}, "repairs"),
        ({"purpose_holiday": "down", "purpose_car": "down"}, "repairs"),
    ],
)
def test_a_one_hot_group_changes_as_one_category(actions, expected):
    data = pd.get_dummies(LOANS[["amount", "purpose"]])

    def model(rows):
        return 2.0 * rows.purpose_car + 1.0 * rows.purpose_repairs

    (found,) = irframe.explain(model, data[:1], data, actions=actions, threshold=0.5).counterfactuals
    assert found.label == f"if purpose were {expected} (not holiday)" and found.cost == 0.5
    assert found.instance.filter(like="purpose").sum(axis=1)[0] == 1


def test_a_group_takes_its_values_from_one_row_and_keeps_those_without_an_action():
    groups = {"loan": ["amount", "duration"]}
    pairs = set(zip(LOANS.amount, LOANS.duration, strict=True))
    for actions in ({"loan": "any"}, {"amount": "down", "duration": "up"}, {"amount": "down"}):
        (found,) = suggest(lambda rows: rows.amount <= 5000, actions, groups=groups).counterfactuals
        amount, duration = found.instance.amount[0], found.instance.duration[0]
        assert (amount, duration) in pairs
        assert "loan" in actions or duration == 48 or ("duration" in actions and duration > 48)


def test_a_derived_column_follows_and_is_never_lost():
    data = pd.DataFrame({"debt": np.arange(400) % 20, "income": np.arange(400) // 20})
    data = data.assign(ratio=data.debt / data.income).iloc[[210, *range(400)]]
    settings = {"row": data[:1], "data": data, "derived": {"ratio": "debt / income"}}
    (found,) = suggest(lambda rows: rows.ratio <= 0.5, {"debt": "down"}, **settings).counterfactuals
    assert found.instance.iloc[0].tolist() == [5, 10, 0.5]
    assert not labels(lambda rows: ~np.isfinite(rows.ratio), {"debt": "any", "income": "any"}, **settings)


def test_a_private_column_changes_only_to_values_that_the_user_lists():
    data = LOANS.assign(broker=[f"secret{place}" for place in range(len(LOANS))])
    settings = {"row": data[:1], "data": data}
    e = suggest(lambda rows: rows.broker != "secret0", {"broker": "any"}, **settings)
    assert not e.counterfactuals and "other people's" in e.warnings[0]
    assert labels(lambda rows: rows.broker != "secret0", {"broker": ["secret7"]}, **settings)
    with pytest.raises(irframe.IrframeError) as caught:
        suggest(any_of_four, {"broker": ["secrets"]}, **settings)
    assert "secret1" not in str(caught.value)


def test_where_nothing_allowed_helps_every_view_says_so():
    e = suggest(lambda rows: rows.age > 30, {"amount": "down", "savings": "up"})
    assert e.counterfactuals == []
    for text in views(e):
        assert "No allowed change to amount, savings was found that flips the model's decision." in text


def test_the_search_keeps_within_max_queries_and_replays():
    model = Recorder(lambda rows: (rows.amount / 100 + rows.duration).to_numpy(float))
    actions = {"amount": "down", "duration": "down"}
    e = irframe.explain(model, ROW, LOANS, actions=actions, threshold=40, max_queries=600)
    assert e.counterfactuals and len(model.seen) <= e.queries <= 600
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model, data=LOANS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"actions": {"amont": "down"}}, "Did you mean 'amount'"),
        ({"actions": {"amount": "less"}}, 'takes "up", "down", "any"'),
        ({"actions": {"amount": []}}, 'takes "up", "down", "any"'),
        ({"actions": {"purpose": "down"}}, "have no order"),
        ({"actions": {"purpose": ["cars"]}}, "Did you mean 'car'"),
        ({"actions": {"purpose": ["car", None]}}, "never becomes missing"),
        ({"actions": {"duration": (36, 6)}}, "lower end comes first"),
        ({"actions": {"duration": (100, 200)}}, "no value there"),
        ({"actions": {"duration": [1.5, 2, 3]}}, "cannot hold"),
        ({"actions": {"age": "up"}, "frozen": ["age"]}, "is frozen"),
        ({"actions": {"age": "up"}, "derived": {"age": lambda rows: rows.age}}, "is derived"),
    ],
)
def test_an_action_that_cannot_be_meant_is_refused_before_any_query(settings, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.Explainer(any_of_four, LOANS, **settings)


def test_an_explainer_with_actions_pickles():
    explainer = irframe.Explainer(
        any_of_four, LOANS, threshold=0.5, actions={"duration": (6, 36), "purpose": ["car"]}
    )
    assert pickle.loads(pickle.dumps(explainer)).explain(ROW) == explainer.explain(ROW)


def test_a_score_needs_its_cut_off():
    with pytest.raises(irframe.IrframeError, match="threshold="):
        irframe.explain(lambda rows: rows.amount * 1.0, ROW, LOANS, actions={"amount": "down"})
