"""Each sentence of each view, against the model itself, over seeded random models of AND, OR, XOR and saturation."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest

import irframe
from irframe_builtins.image.pictures import Pictures
from tests.recording import two_classes
from tests.views import views

NAMES = ["amber", "birch", "cedar", "dune", "elm", "fern"]
CASES = np.array(list(itertools.product([False, True], repeat=len(NAMES))))
GATES = {
    "and": lambda inputs: inputs.all(axis=1),
    "or": lambda inputs: inputs.any(axis=1),
    "xor": lambda inputs: inputs.sum(axis=1) % 2,
    "saturation": lambda inputs: np.tanh(1.5 * inputs.sum(axis=1)),
}
TABLE = pd.DataFrame(np.where(CASES, "yes", "no"), columns=NAMES)
IMAGE = np.full((16, 24, 3), 255, np.uint8)
CELLS = np.arange(6).reshape(2, 3).repeat(8, axis=0).repeat(8, axis=1)
PLACES = ["top left", "top", "top right", "bottom left", "bottom", "bottom right"]


class Planted:
    """A gate on two or three concepts, some of them negated, and a smaller effect of another."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.gate = list(GATES.values())[seed % len(GATES)]
        *self.members, self.other = rng.permutation(len(NAMES))[: rng.integers(3, 5)]
        self.negated = rng.random(len(self.members)) < 0.25
        self.up, self.extra = rng.random() < 0.5, rng.choice([-0.1, 0, 0.1])
        self.cut_off = rng.choice([0.15, 0.5, 0.85]) + 0.001

    def __call__(self, flags):
        fired = self.gate(flags[:, self.members] ^ self.negated)
        return 0.2 + 0.6 * (fired if self.up else 1 - fired) + self.extra * flags[:, self.other]

    def decides(self, flags):
        return np.where(self(flags) >= self.cut_off, "on", "off")

    def effects(self, concept):
        """What a concept does, in every state of the others."""
        return self(CASES[CASES[:, concept]]) - self(CASES[~CASES[:, concept]])

    def corners(self, first, second):
        """The output with neither of two concepts, each alone, and both, in every state of the others."""
        states = [(False, False), (True, False), (False, True), (True, True)]
        return [self(CASES[(CASES[:, first] == a) & (CASES[:, second] == b)]) for a, b in states]


def flags_of(batch):
    if isinstance(batch, pd.DataFrame):
        return (batch == "yes").to_numpy()
    if isinstance(batch, list):
        return np.array([[name in text for name in NAMES] for text in batch])
    return np.column_stack([(batch[:, cell == CELLS] == 255).all(axis=(1, 2)) for cell in range(6)])


def explained(planted, modality, **settings):
    instance, own = {
        "table": (TABLE[-1:], {"data": TABLE}),
        "text": (" ".join(NAMES), {}),
        "image": (IMAGE, {"segmenter": {"name": "given", "labels": CELLS}}),
    }[modality]
    settings |= own | {"classes": ["off", "on"], "threshold": {"on": planted.cut_off}, "target": "on"}
    return irframe.explain(lambda batch: two_classes(planted(flags_of(batch))), instance, **settings)


def named(text):
    return [NAMES.index(name) for name in re.findall("|".join(NAMES), text)]


@pytest.mark.parametrize("spec", [None, "lime"])
@pytest.mark.parametrize("modality", ["table", "text"])
@pytest.mark.parametrize("seed", range(24))
def test_directions_decisions_pairs_and_ties_are_the_models(seed, modality, spec):
    planted = Planted(seed)
    e = explained(planted, modality, spec=spec)
    weights = {named(effect.label)[0]: effect for effect in e.effects}
    for text in views(e, figures=seed < 4 and not spec):
        assert f'The model predicts "{planted.decides(CASES[-1:])[0]}"' in text
        assert f"probability {planted(CASES[-1:])[0]:.3f}" in text
        for verb, names in re.findall(r"(raised|lowered) most by ((?:\"[^\"]+\"(?:, | and )?)+)", text):
            sign = 1 if verb == "raised" else -1
            for bar in map(named, re.findall(r'"[^"]+"', names)):  # a phrase has one bar for its words
                assert sign * sum(weights[concept].weight for concept in bar) > 0
                assert max((sign * planted.effects(concept)).max() for concept in bar) > 0
        for names, relation in re.findall(r"(\"[^\"]+\" and \"[^\"]+\"): (\w+ \w+)", text):
            neither, first, second, both = planted.corners(*named(names))
            whole = np.abs(both - neither).max()
            assert np.abs(both - first - second + neither).max() > 0.01
            if relation == "either is":
                assert np.abs([both - first, both - second]).max() <= 0.15 * whole
            if relation == "both are":
                assert np.abs([first - neither, second - neither]).max() <= 0.15 * whole
        if "has a clear effect on that" in text:
            assert not any(planted.effects(concept).mean() > 0.05 for concept in range(6))
    for tie in (tie for tie in e.ties if not tie.rivals):
        for one, other in itertools.combinations([e.effects[rank - 1] for rank in tie.ranks], 2):
            assert abs(abs(one.weight) - abs(other.weight)) <= 1.96 * (one.stderr + other.stderr) + 1e-9


@pytest.mark.parametrize("modality", ["table", "text", "image"])
@pytest.mark.parametrize("seed", range(16))
def test_rules_and_counterfactuals_are_the_models(seed, modality):
    planted = Planted(seed)
    e = explained(planted, modality, spec="rules")
    terminal = views(e, figures=False)[0]
    said = re.findall(r'the model would predict "(\w+)"', terminal)
    assert bool(said) == (len(set(planted.decides(CASES))) == 2)
    for change, decision in zip(e.counterfactuals, said, strict=True):
        batch = {"table": change.instance, "text": [change.instance]}.get(modality)
        flags = flags_of(change.instance[None] if batch is None else batch)
        assert decision == planted.decides(flags)[0] != e.decision
        assert change.prediction == pytest.approx(planted(flags)[0])
    for rule in e.rules if modality != "image" else []:
        covered = np.ones(len(CASES), bool)
        for condition in rule.conditions:
            covered &= CASES[:, named(condition)[0]] == condition.endswith(("present", "= yes", "!= no"))
        right = planted.decides(CASES[covered]) == rule.outcome
        assert right.all() if rule.precision == 1 else right.any()
    assert f'tends to predict "{e.rules[0].outcome}"' in terminal


@pytest.mark.parametrize("seed", range(8))
def test_an_images_captions_and_outlines_are_of_what_they_show(seed):
    planted = Planted(seed)
    e = explained(planted, "image")
    found, texts = e.details.effects, views(e, figures=seed < 2)
    cells = [set(CELLS[region.concept.mask]).pop() for region in found]
    for region, cell in zip(found, cells, strict=True):
        assert region.label == f"{PLACES[cell]} region" and (region.weight * planted.effects(cell)).max() > 0
    for verb, names in re.findall(
        r"(raised|lowered) most by ((?:the [a-z ]+? region(?:, | and )?)+)", texts[0]
    ):
        for place in re.findall(r"the ([a-z ]+?) region", names):
            assert (found[cells.index(PLACES.index(place))].weight > 0) == (verb == "raised")
    inside = np.isin(range(6), cells)
    gallery = Pictures(e, e.details).gallery()
    for (caption, image), flags in zip(
        gallery, [inside | True, inside, ~inside][: 3 if found else 1], strict=True
    ):
        assert flags_of(image[None])[0].tolist() == flags.tolist()
        assert caption.endswith(f": {planted(flags[None])[0]:.3f}")
        assert all(caption in text for text in texts[1:4])
        assert f"{planted(flags[None])[0]:.3f}" in texts[0]


@pytest.mark.parametrize("text", ["Rude staff and filthy rooms.", "rude staff and rude guests"])
def test_two_words_of_which_either_decides_both_raise_the_output(text):
    e = irframe.explain(
        lambda texts: [0.9 if re.search("(?i)rude|filthy", each) else 0.1 for each in texts], text
    )
    assert all(effect.weight > 0 for effect in e.effects[:2])
    for view in views(e)[:4]:
        assert "raised most by" in view and "(either is enough)" in view and "lowered" not in view


def test_a_tie_does_not_chain_from_a_large_weight_to_a_small_one():
    data = np.random.default_rng(0).integers(2, size=(2000, 10)).astype(str)
    slopes = np.linspace(0.4, 0, 10)

    def noisy(rows):
        return rows.astype(int) @ slopes + np.random.default_rng(len(rows)).normal(0, 0.6, len(rows))

    e = irframe.explain(noisy, np.ones(10, int).astype(str), data, spec="lime", samples=600)
    assert e.ties and max(len(tie.ranks) for tie in e.ties) < 8
    for tie in e.ties:
        first, last = e.effects[tie.ranks[0] - 1], e.effects[tie.ranks[-1] - 1]
        assert abs(first.weight) - abs(last.weight) <= 1.96 * (first.stderr + last.stderr)


def test_no_idle_token_is_a_large_finding_beside_three_that_are_all_needed():
    words = [f"w{place}" for place in range(70)]

    def model(texts):
        return [float({"w3", "w30", "w61"} <= set(text.split())) for text in texts]

    settings = {"sampler": "masks:keep=0.5,width=0.25", "samples": 1000, "surrogate": "ols:pairs=0"}
    for seed in range(100):
        e = irframe.explain(model, " ".join(words), seed=seed, **settings)
        assert {effect.label for effect in e.effects[:3]} == {"w3", "w30", "w61"}
        assert abs(e.effects[3].weight) < 0.45 * e.effects[2].weight
