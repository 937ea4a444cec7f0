from itertools import count

import attrs
import numpy as np
import pytest

import irframe
from irframe.composition.discovery import BUILT_IN, registry

REQUIRED = {
    ("segmenter", "given"): ({"labels": np.eye(12, 9, dtype=int)}, np.zeros((12, 9, 3))),
    ("tokeniser", "given"): ({"groups": [["not", "bad"]]}, None),
    ("discretiser", "given"): ({"edges": {"age": [30, 50]}}, None),
}
BUILT_INS = [(entry.kind, entry.name) for entry in registry().components if entry.provider == BUILT_IN]
CALLS = count()


@attrs.frozen
class Acting:
    """A component of any kind, which does whatever `act` does."""

    act: object

    def segment(self, *arguments):
        return self.act(*arguments)

    fill = tokenise = discretise = sample = fit = segment


def bands(image):
    return np.indices(image.shape[:2])[0] % 2


def drifts(image):
    return bands(image) + next(CALLS)


def scribbles(image):
    image[0] = 0
    return bands(image)


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_every_built_in_conforms(kind, name):
    options, example = REQUIRED.get((kind, name), ({}, None))
    results = irframe.testing.results(kind, {"name": name, **options}, example=example)
    assert [(result.name, result.message) for result in results if not result.passed] == []
    assert len(results) == 6


@pytest.mark.parametrize(
    ("act", "failed"),
    [
        (bands, []),
        (drifts, ["determinism", "pickling"]),
        (scribbles, ["inputs unchanged", "explaining"]),
        (lambda image: bands(image), ["pickling"]),
        (lambda image: bands(image[..., 2:3].squeeze(2)), ["protocol"]),
    ],
)
def test_each_fault_fails_its_own_checks(act, failed):
    results = irframe.testing.results("segmenter", Acting(act))
    assert [result.name for result in results if not result.passed] == failed


@pytest.mark.parametrize(
    ("kind", "act", "message"),
    [
        ("segmenter", lambda image: bands(image).T, r"shape \(H, W\)"),
        ("segmenter", lambda image: 1 / 0, "raised ZeroDivisionError"),
        ("occluder", lambda image, *_: image * 255, r"in 0\.\.1"),
        ("occluder", lambda image, *_: np.zeros(3), r"shape \(30, 20, 1\).*broadcasts"),
        ("tokeniser", lambda text: [(0, 1)], r"\(start, end\) pairs"),
        ("tokeniser", lambda text: [[(0, 2)], [(1, 2)]], "overlap"),
        ("discretiser", lambda *_: [irframe.Cell.of(irframe.Condition(1, low=0))], "missing value.*all ones"),
        ("sampler", lambda around, _: irframe.Sample(around.instance[None] + 0.5), "'age' only values"),
        (
            "surrogate",
            lambda design, _: design.fit_linear(lambda x, *_: (0, x.mean(axis=0))),
            "at most design.top",
        ),
    ],
)
def test_a_broken_protocol_is_told_in_plain_words(kind, act, message):
    with pytest.raises(AssertionError, match=message):
        irframe.testing.check(kind, Acting(act))
