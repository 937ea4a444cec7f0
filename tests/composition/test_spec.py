"""Composing a spec from keywords, shorthand, objects, presets and TOML."""

import pickle
import sys

import attrs
import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import irframe
from irframe import Spec
from irframe.composition.discovery import registry
from irframe.composition.modalities import presets
from irframe.composition.options import options_of
from irframe.composition.spec import setting_names
from irframe.errors import SpecError
from irframe_builtins.image.segmenters.slic import Slic
from tests.recording import keyword


@pytest.mark.parametrize(
    "value",
    [
        "slic:segments=40",
        " slic : segments = 40 ",
        "irframe/slic:segments=40",
        {"name": "slic", "segments": np.int8(40)},
        Slic(segments=40),
    ],
    ids=str,
)
def test_every_way_of_filling_a_slot_makes_the_same_component(value):
    assert Spec(segmenter=value).segmenter.component == Slic(segments=40)


@pytest.mark.parametrize(
    ("kind", "shorthand", "option", "value"),
    [
        ("discretiser", "quartile:quantiles=0.1,0.9,scope=local", "quantiles", [0.1, 0.9]),
        ("discretiser", "quartile:quantiles=[0.1, 0.9]", "quantiles", [0.1, 0.9]),
        ("discretiser", "quartile:quantiles=.5", "quantiles", [0.5]),
        ("discretiser", "given:edges={age=[30,50]}", "edges", {"age": [30, 50]}),
        ("tokeniser", "words:bag=True", "bag", True),
        ("tokeniser", "words:mask=[MASK]", "mask", "[MASK]"),
        ("tokeniser", "words:mask=0", "mask", "0"),
        ("tokeniser", 'words:mask="a,b=c"', "mask", "a,b=c"),
        ("tokeniser", 'words:mask="none"', "mask", "none"),
        ("tokeniser", "words:mask=none", "mask", None),
        ("surrogate", "ols:ridge=1", "ridge", 1.0),
    ],
)
def test_shorthand_reads_a_value_as_its_option_needs(kind, shorthand, option, value):
    spec = Spec(**{kind: shorthand})
    assert getattr(spec, kind).options.get(option) == value
    assert Spec.from_toml(spec.to_toml()) == spec


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"segmenter": "slik"}, "Did you mean 'slic'"),
        ({"segmenter": "blur"}, "'blur' is among the occluders"),
        ({"segmenter": "slic:segmnts=4"}, "Did you mean 'segments'"),
        ({"segmenter": "slic:segments=3.9"}, "segments cannot be"),
        ({"segmenter": {"name": "slic", "segments": "40"}}, "segments cannot be"),
        ({"segmenter": {"name": "slic", "segments": True}}, "segments cannot be"),
        ({"segmenter": "slic:segments=0"}, "In the segmenter 'slic'.*segments"),
        ({"segmenter": "slic:40"}, "name:option=value"),
        ({"segmenter": "slic:segments=4,segments=5"}, "twice"),
        ({"segmenter": {"segments": 4}}, "needs a name"),
        ({"segmenter": Slic}, "cannot be"),
        ({"occluder": Slic()}, r"method fill\(\)"),
        ({"tokeniser": {"name": "words", "bag": "false"}}, "bag cannot be"),
        ({"discretiser": "given"}, "'edges' is required"),
        ({"discretiser": "quartile:scope=locl"}, "Did you mean 'local'"),
        ({"tokenizer": "words"}, "Did you mean 'tokeniser'"),
        ({"self": 1}, "Unknown setting"),
        ({"samples": 100.5}, "samples cannot be"),
        ({"samples": 10**7}, "samples cannot be"),
        ({"seed": -1}, "seed cannot be"),
        ({"preset": "lyme"}, "Did you mean 'lime'"),
        ({"value_range": (1, 0)}, "lowest, highest"),
        ({"samples": 500, "max_queries": 100}, "more than max_queries"),
        ({"segmenter": "slic", "tokeniser": "words"}, "do not go together"),
        ({"preset": "slime", "occluder": "mean"}, "do not go together"),
        ({"discretiser": "none", "surrogate": "ols"}, "needs concepts"),
        ({"segmenter": "slik", "top": 0}, "(?s)slik.*top"),
    ],
)
def test_a_mistake_fails_when_composed(given, message):
    with pytest.raises(SpecError, match=message):
        Spec(**given)


@pytest.mark.parametrize(
    ("instance", "given", "message"),
    [
        (
            [1, 2],
            {"data": np.eye(2), "occluder": "mean"},
            "explains tables, but the occluder 'mean' is for images",
        ),
        ([1, 2], {"data": np.eye(2), "sampler": "masks"}, "Samplers for tables: local"),
        ([1, 2], {"spec": "slime"}, "data="),
        ("a text", {"segmenter": "slic"}, "explains text"),
    ],
)
def test_a_pairing_that_makes_no_sense_fails_before_any_query(instance, given, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(lambda batch: pytest.fail("The model was asked."), instance, **given)


SPECS = [
    *(Spec(preset=name).resolve(modality) for name in presets() for modality in presets()[name]),
    *(Spec(**{entry.kind: entry.name}) for entry in registry().components if entry.name != "given"),
    Spec(preset="lime", top=3, seed=9, batch_size=4),
    Spec(frozen=["a b", 2], groups={"name": ["x", "y"]}, derived={"name": "x / y"}, categorical="zip"),
    Spec(segmenter={"name": "given", "labels": np.eye(4, dtype=int)}, channels="first", value_range=(-1, 1)),
]


@pytest.mark.parametrize("spec", SPECS, ids=range(len(SPECS)))
def test_a_spec_survives_toml_and_pickle(spec, tmp_path):
    (tmp_path / "spec.toml").write_text(spec.to_toml())
    read = Spec.load(tmp_path / "spec.toml")
    assert read == spec == pickle.loads(pickle.dumps(spec))
    assert read.to_toml() == spec.to_toml() and hash(read) == hash(spec)


def test_keywords_override_a_preset_which_overrides_the_defaults():
    e = irframe.explain(keyword("bad"), "bad bad film", spec="lime", top=1)
    assert (e.spec.top, e.spec.tokeniser.options["bag"], e.spec.samples) == (1, True, 5000)
    assert irframe.explain(keyword("bad"), "bad bad film", spec=e.spec) == e


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"format = 3", "newer"),
        (b"format = 'x'", "whole number"),
        (b"top = ", "not valid TOML"),
        (b"\xff\xfe", "UTF-8"),
        (b"topp = 1", "spec.toml.*Did you mean 'top'"),
    ],
)
def test_a_damaged_file_gets_a_clear_error(content, message, tmp_path):
    (tmp_path / "spec.toml").write_bytes(content)
    with pytest.raises(irframe.IrframeError, match=message):
        Spec.load(tmp_path / "spec.toml")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("lyme", "Did you mean 'lime'"),
        ("absent.toml", "Cannot read"),
        ("a\0b", "Cannot read"),
        (3, "A spec is"),
    ],
)
def test_what_is_neither_preset_nor_file(source, message):
    with pytest.raises(irframe.IrframeError, match=message):
        Spec.load(source)


@attrs.frozen
class Letters:
    step: int = 1

    def tokenise(self, text):
        return [[(place, place + 1)] for place in range(0, len(text), self.step)]


def test_an_object_is_recorded_by_name_and_must_be_given_again():
    read = irframe.Explanation.from_json(
        irframe.explain(keyword("c"), "abcde", tokeniser=Letters(2)).to_json()
    )
    assert (read.effects[0].label, str(read.spec.tokeniser)) == ("c", "object/Letters:step=2")
    assert irframe.verify(read, keyword("c"), tokeniser=Letters(2))
    with pytest.raises(SpecError, match="Pass it again"):
        irframe.verify(read, keyword("c"))
    with pytest.raises(SpecError, match="Python object"):
        read.spec.to_toml()


@pytest.mark.parametrize(
    "name", ["planted", "planted:Thing", "planted.Thing", "planted/Thing", "object/planted"]
)
def test_a_spec_imports_nothing_that_it_names(name, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(tmp_path)
    for text in (f'sampler = "{name}"', f'[sampler]\nname = "{name}"'):
        with pytest.raises(SpecError):
            Spec.from_toml(text)
    assert "planted" not in sys.modules


ENTRIES = st.sampled_from(registry().components)
WORDS = st.sampled_from(["none", "local", "array:<i8:2x2:", "red", "", "x"])
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=4) | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=5,
)
PIECES = st.sampled_from([*"=,[]{}\"'\\:.- \n#", "1", "0.5", "1e999", "nan", "true", "none", "a", "9" * 30])


def read_or_refused(make):
    try:
        spec = make()
    except SpecError:
        return
    assert Spec.from_toml(spec.to_toml()) == spec


def test_an_infinite_option_is_saved_and_read_back():
    spec = Spec(sampler="marginal:width=inf")
    assert Spec.from_toml(spec.to_toml()) == spec


@settings(max_examples=400)
@given(ENTRIES, st.data())
def test_any_shorthand_is_read_or_refused(entry, data):
    names = st.sampled_from([f"{name}=" for name in options_of(entry.load())] or ["x="])
    text = f"{entry.name}:{data.draw(names)}" + "".join(data.draw(st.lists(PIECES | names, max_size=6)))
    read_or_refused(lambda: Spec(**{entry.kind: text}))


@settings(max_examples=400)
@given(ENTRIES, st.data())
def test_any_options_are_read_or_refused(entry, data):
    options = data.draw(
        st.dictionaries(st.sampled_from(list(options_of(entry.load())) or ["x"]), VALUES, max_size=2)
    )
    read_or_refused(lambda: Spec.from_toml(tomli_w.dumps({entry.kind: {"name": entry.name, **options}})))


@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from([*setting_names(), "format", "self"]), VALUES, max_size=2))
def test_any_settings_are_read_or_refused(mapping):
    read_or_refused(lambda: Spec.from_toml(tomli_w.dumps(mapping)))
