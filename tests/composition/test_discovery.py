"""Plugins are found through real distribution metadata, in a folder of each test's own."""

import subprocess
import sys

import attrs
import numpy as np
import pytest

import irframe
from irframe.cli.models import load_model
from irframe.composition.discovery import registry

STRIPES = """
import attrs, irframe, numpy as np

@attrs.frozen(kw_only=True)
class Stripes:
    count: int = 4
    def segment(self, image):
        return np.indices(image.shape[:2])[0] * self.count // len(image)

@irframe.hookimpl
def irframe_segmenters():
    return [irframe.Offer("stripes", __name__ + ":Stripes", summary="Bands.")]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    modules = []

    def install(name, source, point=None):
        modules.append(module := name.replace("-", "_"))
        (tmp_path / f"{module}.py").write_text(source)
        (info := tmp_path / f"{module}-1.2.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[irframe]\n{point or module} = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)
        registry.cache_clear()

    yield install
    registry.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


def explain(segmenter):
    return irframe.explain(lambda batch: batch.mean(axis=(1, 2)), np.eye(12), segmenter=segmenter)


def problems():
    return " ".join(map(str, registry().problems))


def test_a_plugin_is_used_by_name_and_recorded(install):
    install("good-plugin", STRIPES)
    e = explain("stripes:count=3")
    assert len(e.effects) == 3 and e.provenance.versions["good-plugin"] == "1.2"
    assert not problems()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
        (STRIPES.replace("return [irframe", "return 1 / 0 or [irframe"), "ZeroDivisionError"),
        (STRIPES.replace("irframe_segmenters", "irframe_segmenter"), "Did you mean 'irframe_segmenters'"),
        (STRIPES.replace("@irframe.hookimpl", ""), "without @irframe.hookimpl"),
        (STRIPES.replace("irframe_segmenters()", "irframe_segmenters(app)"), "app"),
        (STRIPES.replace("return [irframe", "return [Stripes] or [irframe"), "a list of irframe.Offer"),
        (STRIPES.replace('"stripes"', '"a:b"'), "may hold only"),
    ],
    ids=["import", "syntax", "exit", "raises", "misspelt", "unmarked", "argument", "no offer", "bad name"],
)
def test_a_broken_plugin_is_named_and_the_others_work(install, source, message):
    install("bad-plugin", source)
    install("good-plugin", STRIPES)
    assert "bad-plugin" in problems() and message in problems() and "good-plugin" not in problems()
    assert len(explain("stripes").effects) == 4
    with pytest.raises(irframe.IrframeError, match="bad-plugin"):
        irframe.Spec(segmenter="spots")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (":Stripes", ":Absent", "AttributeError"),
        ("@attrs.frozen(kw_only=True)", "", "attrs class"),
        ("def segment(", "def cut(", r"segment\(\)"),
    ],
)
def test_a_broken_component_fails_only_when_it_is_chosen(install, old, new, message):
    install("bad-plugin", STRIPES.replace(old, new))
    assert explain("grid").effects
    with pytest.raises(irframe.IrframeError, match=f"bad-plugin.*{message}"):
        irframe.Spec(segmenter="stripes")


def test_a_built_in_keeps_its_name(install):
    before = explain("grid")
    install("a-rival", STRIPES.replace('"stripes"', '"grid"'))
    assert explain("grid") == before
    assert len(explain("A_Rival/grid:count=2").effects) == 2
    assert "'a-rival/grid'" in problems()


def test_two_plugins_with_one_name_must_be_told_apart(install):
    install("one", STRIPES)
    install("two", STRIPES.replace("= 4", "= 2"))
    with pytest.raises(irframe.IrframeError, match="one/stripes, two/stripes"):
        irframe.Spec(segmenter="stripes")
    spec = irframe.Spec(segmenter=sys.modules["two"].Stripes())
    assert attrs.asdict(irframe.Spec.from_toml(spec.to_toml()).segmenter.component) == {"count": 2}


def test_a_plugin_whose_entry_point_has_a_used_name_is_not_dropped(install):
    install("good-plugin", STRIPES, point="builtins")
    assert explain("stripes").effects and explain("grid").effects


def test_reading_an_explanation_loads_no_component(install):
    install("good-plugin", STRIPES)
    text = explain("stripes").to_json()
    del sys.modules["good_plugin"]
    read = irframe.Explanation.from_json(text)
    assert read.spec.segmenter.name == "stripes" and read.to_json() == text
    assert "good_plugin" not in sys.modules


CARDS = """
import irframe

class Cards(irframe.Adapter):
    @classmethod
    def claims(cls, model):
        return hasattr(model, "points")
    @classmethod
    def load(cls, name):
        return f"loaded {name}"
    def __call__(self, batch):
        return [self.model.points] * len(batch)

@irframe.hookimpl
def irframe_adapters():
    return [irframe.Offer("cards", __name__ + ":Cards")]
"""


class Callable:
    points = 7

    def __call__(self, texts):
        return [1] * len(texts)


class Estimator:
    points, predict = 7, Callable()


def prediction(model):
    return irframe.explain(model, "a b").prediction


@pytest.mark.parametrize("model", [Callable(), Estimator()], ids=["function", "estimator"])
def test_an_adapter_takes_over_a_model_that_it_claims_and_no_other(install, model):
    assert prediction(model) == 1
    install("cards", CARDS)
    assert (prediction(model), prediction(Callable().__call__)) == (7, 1)


def test_two_adapters_that_claim_one_model_are_named_and_either_can_be_chosen(install):
    install("cards", CARDS)
    install("rival", CARDS)
    with pytest.raises(irframe.IrframeError, match=r"cards/cards, rival/cards each claim.*rival:Cards"):
        prediction(Callable())
    assert prediction(sys.modules["rival"].Cards(Callable())) == 7


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (":Cards", ":Missing", "Importing the adapter 'broken/cards'"),
        ("(irframe.Adapter)", "", "must be a subclass of irframe.Adapter"),
        ('hasattr(model, "points")', "1 / 0", "'broken/cards' raised ZeroDivisionError"),
    ],
)
def test_a_broken_adapter_is_left_out_with_a_warning(install, old, new, message):
    install("broken", CARDS.replace(old, new))
    install("cards", CARDS)
    with pytest.warns(UserWarning, match=message):
        assert prediction(Callable()) == 7


def test_an_adapter_waits_for_its_library(install, monkeypatch):
    install("cards", CARDS.replace('":Cards"', '":Cards", library="card_library"'))
    assert prediction(Callable()) == 1
    monkeypatch.setitem(sys.modules, "card_library", sys)
    assert prediction(Callable()) == 7


def test_an_adapter_loads_by_its_name_or_by_a_files_suffix(install, tmp_path):
    install("cards", CARDS)
    (path := tmp_path / "model.cards").touch()
    assert [load_model("cards:best"), load_model(str(path))] == ["loaded best", f"loaded {path}"]


def test_a_module_named_as_an_adapter_that_loads_nothing_is_imported(install):
    install("cards", CARDS.replace("def load", "def _load"))
    assert load_model("cards:Cards").__name__ == "Cards"


def test_an_estimator_imports_no_other_library_and_no_other_adapter():
    code = (
        "import sys, irframe, numpy, sklearn.linear_model as linear; rows = numpy.eye(3); "
        "irframe.explain(linear.Ridge().fit(rows, [1, 2, 3]), rows[0], rows); print(*sys.modules)"
    )
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "transformers", "statsmodels", "irframe_builtins.adapters.pytorch"} & set(modules)
