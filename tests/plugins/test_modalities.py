"""A modality from another distribution: explained, configured, saved, and opened where it is not installed."""

import json

import irframe
from irframe.cli.scaffold import write_plugin

MODEL = "lambda baskets: [[0.1, 0.9] if 'jam' in each else [0.8, 0.2] for each in baskets]"
BUILT_IN = "irframe.explain(lambda texts: [len(each) for each in texts], 'not bad at all').to_json()"


def test_a_modality_works_everywhere_and_its_explanation_opens_without_it(site, tmp_path):
    site.install(write_plugin("basket", "modality", tmp_path))
    call = f"irframe.explain({MODEL}, {{'jam', 'tea', 'egg'}}, always='egg', spec='rules')"
    text = site.python(
        "-c", f"import irframe; e = {call}; assert irframe.verify(e, {MODEL}); print(e.to_json())"
    )
    assert 'always = [\n    "egg"' in site.python("-m", "irframe", "compose", "--set", 'always=["egg"]')

    e = irframe.Explanation.from_json(text)
    assert (e.modality, e.effects[0].label, e.counterfactuals[0].label) == ("basket", "jam", "without jam")
    assert 'raised most by "jam"' in str(e) and "jam" in e.to_html() and e.plot().axes
    assert irframe.summarise([e]).to_frame()["concept"][0] == "jam"
    assert json.loads(e.to_json()) == json.loads(text) and "irframe-basket" in e.provenance.versions


def test_a_greedy_or_broken_modality_changes_no_other_explanation(site, tmp_path):
    greedy, broken = (write_plugin(name, "modality", tmp_path) for name in ("greedy", "broken"))
    source = greedy / "irframe_greedy" / "modality.py"
    source.write_text(
        source.read_text().replace("return isinstance(given, set", "return True or isinstance(given, set")
    )
    (broken / "irframe_broken" / "modality.py").write_text("raise SystemExit('no')")
    before = site.python("-c", f"import irframe; print({BUILT_IN})")
    site.install(greedy, broken)
    assert site.python("-c", f"import irframe; print({BUILT_IN})") == before
    report = site.python("-m", "irframe", "plugins", "check", "modality", status=1)
    assert "recognise only its own inputs" in report and "failed  modality broken" in report
