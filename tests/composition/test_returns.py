"""What a component returns is checked where it enters the core, and its faults are laid at its door."""

import attrs
import numpy as np
import pytest

import irframe
from irframe import Cell, Condition, Sample
from irframe.composition.choice import METHODS
from irframe.errors import PluginError
from irframe_builtins.surrogates.ols import Ols
from tests.recording import keyword, normal

IMAGE = np.random.default_rng(0).random((8, 8, 3))
X = normal(200, 3)


def explain_with(kind, method):
    component = {kind: type("Faulty", (), {METHODS[kind]: staticmethod(method)})()}
    if kind == "tokeniser":
        return irframe.explain(keyword("a"), "a short text", **component)
    if kind in ("segmenter", "occluder"):
        return irframe.explain(
            lambda batch: batch.mean(axis=(1, 2, 3)), IMAGE, **{"segmenter": "grid"} | component
        )
    return irframe.explain(lambda rows: rows[:, 0], X[0], data=X, **component)


def refit(**changes):
    return lambda design, rng: attrs.evolve(Ols().fit(design, rng), **changes)


@pytest.mark.parametrize("kind", METHODS)
def test_an_exception_names_the_component_and_keeps_its_cause(kind):
    with pytest.raises(PluginError, match=f"The {kind} 'object/Faulty' raised ZeroDivisionError") as caught:
        explain_with(kind, lambda *given: 1 / 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("kind", METHODS)
@pytest.mark.parametrize("result", [None, "text", [[1], [2, 3]], object(), np.zeros(0)], ids=type)
def test_nonsense_is_blamed_on_the_component(kind, result):
    with pytest.raises(irframe.IrframeError, match=kind):
        explain_with(kind, lambda *given: result)


@pytest.mark.parametrize(
    ("kind", "method", "rule"),
    [
        ("segmenter", lambda image: image[..., 0], "integer labels"),
        ("segmenter", lambda image: np.zeros((4, 4), int), r"shape \(8, 8\)"),
        ("segmenter", lambda image: image.fill(0), "read-only"),
        ("occluder", lambda image, *_: image[:4], "shape"),
        ("occluder", lambda image, *_: image * 255, r"0\.\.1"),
        ("occluder", lambda image, *_: image * np.nan, r"0\.\.1"),
        ("tokeniser", lambda text: [(0, 1)], "a list of"),
        ("tokeniser", lambda text: [[(0.0, 1.0)]], "a list of"),
        ("tokeniser", lambda text: [[(0, 3)], [(2, 4)]], "overlap"),
        ("tokeniser", lambda text: [[(0, 99)]], "within the text"),
        ("tokeniser", lambda text: [[(0, 10**30)]], "within the text"),
        ("tokeniser", lambda text: [[(2, 2)]], "not empty"),
        ("discretiser", lambda *_: [Cell.of(Condition(9))], "table's columns"),
        ("discretiser", lambda *_: [Cell.of(Condition(0, low=99))], "contain the instance"),
        ("sampler", lambda _, draws: Sample(np.zeros((draws.count, 2))), "of 3 values"),
        ("sampler", lambda _, draws: Sample(X[:50], -np.ones(50)), "not negative"),
        ("sampler", lambda _, draws: Sample(X[:50].astype(str)), "coded rows"),
        ("surrogate", refit(weights=np.zeros(9)), "Fit.weights"),
        ("surrogate", refit(intercept=np.nan), "finite"),
        ("surrogate", refit(used=np.array([0, 0])), "different concepts"),
    ],
)
def test_a_broken_rule_is_named(kind, method, rule):
    with pytest.raises(PluginError, match=f"The {kind} 'object/Faulty'.*{rule}"):
        explain_with(kind, method)
