"""Files that were overwritten, runs that mixed two models or lost rows, and altered explanations that verified."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from PIL import Image
from sklearn.ensemble import RandomForestClassifier

import irframe
from irframe.verification import recorded_settings, replay
from tests.cli.conftest import Cli
from tests.recording import normal, two_classes
from tests.results.examples import CASES, DATA, SAVED, example, lender

TEXTS = "explain texts.txt --model words.py:f -o out.jsonl"
WORDS = """
import ctypes, os, signal, sys, threading
from pathlib import Path
calls = 0
def f(texts):
    global calls
    calls += 1
    {}
    return [len(text) for text in texts]
"""


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Cli()


def write_texts(count, fault):
    Path("texts.txt").write_text("".join(f"film {number}\n" for number in range(count)))
    Path("words.py").write_text(WORDS.format(fault))


def in_a_process(line):
    return subprocess.run([sys.executable, "-m", "irframe", *line.split()], capture_output=True, text=True)


def results(text=None):
    """Each line's text, or None for a failure. The lines must be in order."""
    records = [json.loads(line) for line in (text or Path("out.jsonl").read_text()).splitlines()]
    assert [record["source"]["index"] for record in records] == list(range(len(records)))
    return [None if "error" in record else record["subject"]["text"] for record in records]


def films(count, failed=()):
    return [None if number in failed else f"film {number}" for number in range(count)]


@pytest.fixture
def photos():
    Path("photos/more").mkdir(parents=True)
    for level, name in enumerate(["photos/a.png", "photos/more/b.png", "mask.png"]):
        Image.fromarray(np.eye(8, dtype=np.uint8) * (50 + level)).save(name)
    Path("light.py").write_text("def f(images):\n    return images.mean(axis=(1, 2))\n")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("explain photos --row 0 --model light.py:f", "photos/a.png"),
        ("explain photos --row 0 --model light.py:f", "photos/more/../more/b.png"),
        ("audit occlusion photos --model light.py:f", "photos/more/b.png"),
        ("audit robustness photos --model light.py:f", "photos/a.png"),
        ("explain photos/a.png --model light.py:f --segmenter given:labels=mask.png", "mask.png"),
        ("explain photos/a.png --model light.py:f --spec masked.toml", "mask.png"),
        ("audit compare photos --model light.py:f --spec lime --spec masked.toml", "masked.toml"),
        ("compose --spec masked.toml", "masked.toml"),
        ("demo --spec spec.json", "spec.json"),
        ("summarise results.csv", "results.csv"),
    ],
)
def test_no_command_overwrites_an_input(run, photos, command, output):
    Path("masked.toml").write_text('[segmenter]\nname = "given"\nlabels = "mask.png"\n')
    Path("spec.json").write_text("top = 3\n")
    Path("results.csv").write_text(example("text").to_json())
    before = Path(output).read_bytes()
    assert "one of the inputs" in run.refusal(f"{command} -o {output}")
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("stop", [1, 2, 15, 16, 17, 24])
def test_a_forest_retrained_behind_its_loader_is_refused_wherever_the_run_stopped(run, stop):
    data = pd.DataFrame(normal(200, 3), columns=list("abc"))
    data.to_csv("train.csv", index=False)
    data[data.a > 1].head(24).to_csv("rows.csv", index=False)
    Path("serve.py").write_text("import joblib\nmodel = joblib.load('forest.joblib')\n")
    forests = [
        RandomForestClassifier(3, random_state=0, max_features=3).fit(data, data.a > cut) for cut in (0, 0.5)
    ]
    rows = pd.read_csv("rows.csv")
    assert (forests[0].predict_proba(rows) == forests[1].predict_proba(rows)).all()

    command = "explain rows.csv --data train.csv --model serve.py:model --samples 100 -o out.jsonl"
    joblib.dump(forests[0], "forest.joblib")
    run.ok(command)
    whole = Path("out.jsonl").read_bytes()
    begun = b"".join(whole.splitlines(keepends=True)[:stop])
    Path("out.jsonl").write_bytes(begun)
    joblib.dump(forests[1], "forest.joblib")
    assert "another model" in run.refusal(command)
    assert Path("out.jsonl").read_bytes() == begun

    joblib.dump(forests[0], "forest.joblib")
    assert (in_a_process(command) if stop == 17 else run.run(command)).stdout == ""
    assert Path("out.jsonl").read_bytes() == whole


def test_a_model_that_changes_for_one_early_instance_is_refused(run):
    write_texts(
        100, "texts = [text * 2 if text == 'film 37' and Path('new').exists() else text for text in texts]"
    )
    run.ok(TEXTS)
    Path("new").touch()
    assert "Instance 37: The output was 7, and is now 14." in run.refusal(TEXTS)


def test_a_long_run_of_failures_stops_the_job_and_a_rerun_completes_it(run):
    write_texts(1200, "if calls > 10 and Path('down').exists(): raise ConnectionError('refused')")
    Path("down").touch()
    assert "50 failures in a row" in run.refusal(TEXTS)
    explained = results().index(None)
    assert results() == films(explained + 50, failed=range(explained, 1200))
    Path("down").unlink()
    run.ok(TEXTS)
    assert results() == films(1200)


def test_a_rerun_tries_each_failure_again_in_its_place(run):
    write_texts(40, "if set(Path('bad').read_text().split(',')) & set(texts): raise ValueError")
    for bad in ([0, 1, 17, 30, 39], [17, 39], []):
        Path("bad").write_text(",".join(f"film {number}" for number in [*bad, 99]))
        assert f"{40 - len(bad)} explained and {len(bad)} failed" in run.run(TEXTS).stderr
        assert results() == films(40, failed=bad)
    assert Path("out.jsonl").read_text() == run.ok(TEXTS.removesuffix(" -o out.jsonl"))
    assert not list(Path().glob(".*.jsonl"))


def test_a_rerun_gets_past_a_long_run_of_instances_that_always_fail(run):
    write_texts(130, "if {f'film {number}' for number in range(10, 110)} & set(texts): raise ValueError")
    assert "failures in a row" in run.refusal(TEXTS)
    for _ in range(2):
        run.ok(TEXTS)
        assert results() == films(130, failed=range(10, 110))


ENDINGS = {3: "sys.exit(0)", 15: "os._exit(0)", 20: "ctypes.string_at(0)", 39: "os.kill(os.getpid(), 9)"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
@pytest.mark.parametrize("flags", ["", "--jobs 2"])
def test_a_row_that_ends_the_process_is_named_and_the_run_goes_on(flags):
    write_texts(40, "\n    ".join(f"if 'film {number}' in texts: {end}" for number, end in ENDINGS.items()))
    done = in_a_process(f"explain texts.txt --model words.py:f {flags}")
    assert done.returncode == 0
    assert results(done.stdout) == films(40, failed=ENDINGS)
    assert "Instance 15 failed: The process ended" in done.stderr


def test_a_kill_that_is_no_rows_fault_loses_nothing_even_if_the_model_cannot_be_pickled():
    write_texts(
        40, "if 'film 20' in texts and lock and not Path('once').exists(): Path('once').touch(); os._exit(1)"
    )
    Path("words.py").write_text(Path("words.py").read_text() + "lock = threading.Lock()\nprint('loaded')\n")
    done = in_a_process("explain texts.txt --model words.py:f")
    assert (done.returncode, done.stderr) == (0, "loaded\nloaded\n")
    assert results(done.stdout) == films(40)


def test_a_model_that_comes_back_changed_from_a_crash_stops_the_run():
    write_texts(
        40, "if 'film 20' in texts: Path('new').touch(); os._exit(1)\n    texts = [t * scale for t in texts]"
    )
    Path("words.py").write_text(Path("words.py").read_text() + "scale = 1 + Path('new').exists()\n")
    done = in_a_process(TEXTS)
    assert (done.returncode, "has changed" in done.stderr) == (2, True)
    assert results() == films(16)


def test_a_stream_on_workers_records_the_instance_that_ends_one():
    explainer = irframe.Explainer(
        lambda texts: [os._exit(0) if text == "end" else len(text) for text in texts]
    )
    found = explainer.stream(["a", "end", "bb"], n_jobs=2)
    assert [getattr(each, "prediction", None) for each in found] == [1, None, 2]


def alterations(value, path=()):
    """Copies of some JSON, each with one number or word changed, or with a list's last item left out."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            for where, other in alterations(item, (*path, key)):
                altered = value.copy()
                altered[key] = other
                yield where, altered
        if isinstance(value, list) and value:
            yield path, value[:-1]
    elif isinstance(value, bool | str):
        yield path, f"x{value}" if isinstance(value, str) else not value
    elif value is not None:
        yield path, value + (0.01 if isinstance(value, float) else 1)


def survivors(name, text):
    """The paths in a saved explanation that can be altered, and it still opens and holds."""
    model, instance, settings = CASES[name]
    honest, found = irframe.Explanation.from_json(text), []
    explainer = irframe.Explainer(model, settings.get("data"), **recorded_settings(honest))
    assert replay(honest, explainer, instance).differences == []
    for path, altered in alterations(json.loads(text)):
        with suppress(irframe.IrframeError):
            if path[0] not in ("format", "spec", "provenance"):
                read = irframe.Explanation.from_json(json.dumps(altered))
                found += [path] if replay(read, explainer, instance) else []
    return found


@pytest.mark.parametrize("name", CASES)
def test_nothing_that_a_view_shows_can_be_altered_and_still_hold(name):
    unread = ("present", "absent")  # of a leaf
    assert [path for path in survivors(name, example(name).to_json()) if path[-1] not in unread] == []


@pytest.mark.parametrize("name", ["table", "lime", "text"])
def test_of_an_earlier_versions_explanation_only_what_depends_on_the_version_is_excused(name):
    found = survivors(name, (SAVED / f"{name}-1.json").read_text())
    assert ("queries",) in found
    assert [path for path in found if not {"warnings", "ties", "queries", "clauses"} & set(path)] == []


def test_effects_cannot_be_left_out_reordered_or_given_a_warning():
    honest = example("lime")
    for changes, cause in (
        ({"effects": honest.effects[1:], "ties": []}, "New in the effects"),
        ({"effects": honest.effects[::-1]}, "The order of the effects"),
        ({"warnings": ["All is well."]}, "No longer in the warnings: 'All is well.'"),
    ):
        assert cause in str(irframe.verify(replace(honest, **changes), lender, data=DATA))


def test_a_row_that_is_taken_from_the_explanation_cannot_be_altered_either():
    honest = example("table")
    altered = replace(honest, subject=replace(honest.subject, values=(42, *honest.subject.values[1:])))
    assert "The instance is not the same" in str(irframe.verify(altered, lender, data=DATA))


def as_if_earlier(explanation, **changes):
    return replace(
        explanation, provenance=replace(explanation.provenance, versions={"irframe": "0.2.0"}), **changes
    )


def test_another_versions_sample_is_allowed_its_noise_and_no_more():
    first, second = (irframe.explain(lender, DATA[3:4], DATA, spec="lime", seed=seed) for seed in (0, 1))
    resampled = as_if_earlier(second, spec=first.spec)
    assert "another sample" in irframe.verify(resampled, lender, data=DATA).notes[1]
    assert irframe.verify(resampled, lender, data=DATA)
    assert not irframe.verify(replace(resampled, intercept=second.intercept + 0.1), lender, data=DATA)
    assert not irframe.verify(replace(second, spec=first.spec), lender, data=DATA)


def test_another_versions_counterfactual_holds_only_if_the_model_confirms_it():
    def model(texts):
        return two_classes([0.9 if "not" in text and "bad" in text else 0.2 for text in texts])

    honest = irframe.explain(model, "not bad at all", spec="rules")
    found = honest.counterfactuals[0]
    for text, holds in (("at all", True), ("not bad", False)):
        other = replace(found, label="without others", subject=replace(found.subject, text=text))
        assert irframe.verify(as_if_earlier(honest, counterfactuals=[other]), model).holds == holds


def test_verify_takes_a_whole_file_and_names_each_row_that_does_not_hold(run):
    write_texts(20, "if 'film 3' in texts: raise ValueError")
    run.ok(TEXTS)
    assert "Of 19 explanations, all hold." in run.ok("verify out.jsonl --model words.py:f")
    records = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    records[7]["intercept"] += 1
    records[19]["fidelity"]["r2"] = 0.5
    Path("out.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    result = run.run("verify out.jsonl --model words.py:f --json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["holds"], report["rows"]) == (1, False, [7, 19])
    assert report["differences"][0] == "Row 7: The intercept was 2, and is now 1."


def test_verify_finds_the_images_of_a_whole_file(run, photos):
    run.ok("explain photos --model light.py:f --segmenter grid:rows=2,columns=2 -o out.jsonl")
    assert "Of 2 explanations, all hold." in run.ok("verify out.jsonl --model light.py:f")
    Path("mask.png").replace("photos/more/b.png")
    assert "Row 1: The instance is not the same" in run.run("verify out.jsonl --model light.py:f").stdout
