import json
import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import joblib
import numpy as np
import pytest
from PIL import Image

import irframe
from irframe.api.hooks import ALL_KINDS
from irframe.cli.streams import with_flags
from irframe.composition.discovery import Problem, registry
from irframe.composition.spec import setting_names

TABLE = "test.csv --row 3 --data train.csv --model model.joblib"
IRFRAME = [sys.executable, "-m", "irframe"]


@pytest.fixture
def words(cli):
    Path("words.py").write_text("def bad(texts):\n    return [float('bad' in text) for text in texts]\n")


def test_list_gives_every_component_as_json(cli):
    listed = json.loads(cli.ok("list --json"))
    assert {each["kind"] for each in listed} == set(ALL_KINDS)
    assert {"kind": "segmenter", "name": "slic", "provider": "irframe"}.items() <= listed[0].items()
    assert {each["kind"] for each in json.loads(cli.ok("list samplers --json"))} == {"sampler"}
    assert "Did you mean 'sampler'" in cli.refusal("list sampelr")


def test_list_names_a_broken_plugin_on_stderr(cli, monkeypatch):
    broken = registry()._replace(problems=(Problem("irframe-odd", "failed to load"),))
    monkeypatch.setattr("irframe.cli.catalogue.registry", lambda: broken)
    result = cli.run("list --json")
    assert json.loads(result.stdout)
    assert "irframe-odd failed to load" in result.stderr


def test_list_imports_no_numpy():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *IRFRAME[1:], "list"], capture_output=True, text=True
    )
    assert "slic" in imports.stdout
    assert "numpy" not in imports.stderr


def test_show_describes_every_component(cli):
    for entry in registry().components:
        assert "Combines with" in cli.ok(f"show {entry.kind} {entry.qualified}")
    assert "hf:NAME" in cli.ok("show adapters hf")
    assert "rows = 6" in cli.ok("show segmenter grid")
    assert "ols" not in cli.ok("show discretiser none").partition("Combines with")[2]


def test_compose_writes_every_default_and_reads_back(cli):
    text = cli.ok("compose --segmenter slic:segments=40 --occluder mean")
    Path("spec.toml").write_text(text)
    assert irframe.Spec.load("spec.toml") == irframe.Spec(
        segmenter="slic:segments=40", occluder="mean"
    ).resolve("image")
    assert "# samples is unset" in text
    assert cli.ok("compose --spec spec.toml") == text


def test_every_setting_has_a_flag(cli):
    flags = '--frozen a,"b,c" --frozen d --categorical e --group g=f,h --derived r=a/d --top 3 --seed 2'
    spec = tomllib.loads(
        cli.ok(f"compose {flags} --preset lime --samples 99 --max-queries 999 --batch-size 7")
    )
    assert spec["frozen"] == ["a", "b,c", "d"]
    assert (spec["groups"], spec["derived"], spec["samples"]) == ({"g": ["f", "h"]}, {"r": "a/d"}, 99)
    offered = cli.ok("compose --help")
    assert all(f"--{name.replace('_', '-')}" in offered for name in setting_names())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compose --top 3", "--modality"),
        ("compose --segmenter slick", "Did you mean 'slic'"),
        ("compose --occluder mean --discretiser tree", "do not go together"),
        ("compose --group a", "NAME=A,B"),
        ("explian", "Did you mean 'explain'"),
        ("explain --model model.joblib", "INPUT"),
        ("explain test.csv --model model.joblib", "--data"),
        ("explain test.csv --data train.csv --model model.joblib -o x.html", "--row"),
        (f"explain {TABLE} --row 12", "has 12, counted from 0"),
        (f"explain {TABLE} --target god", "Did you mean 'good'"),
        (f"explain {TABLE} -o x.pdf", ".html"),
        (f"explain {TABLE} -o nowhere/x.json", "no folder"),
        (f"explain {TABLE} --drop lable", "Did you mean 'label'"),
        (f"explain {TABLE} --model absent.joblib", "no model file"),
        (f"explain {TABLE} --model train.csv", "not a joblib or pickle"),
        (f"explain {TABLE} --model words.py:bda", "Did you mean 'bad'"),
        (f"explain {TABLE} --model words.py", "words.py:predict"),
        (f"explain {TABLE} --model absent.module:f", "No module named"),
    ],
)
def test_bad_input_gets_one_message_that_names_the_cause(cli, pipeline, words, line, cause):
    assert cause in cli.refusal(line)


def test_messages_name_flags_and_hold_no_control_codes(cli):
    assert (
        with_flags("Pass outputs='logits', or raise max_queries=.")
        == "Pass --outputs logits, or raise --max-queries."
    )
    Path("loud.py").write_text("def f(texts):\n    raise ValueError('\\x1b]0;title\\x07')\n")
    assert r"\x1b]0;title\x07" in cli.refusal("explain --text a --model loud.py:f")


def test_explain_gives_what_python_gives(cli, table, pipeline):
    expected = irframe.explain(pipeline, table.iloc[3], table, samples=200, target="bad", frozen="owner")
    assert (
        cli.ok(f"explain {TABLE} --json --samples 200 --target bad --frozen owner")
        == expected.to_json() + "\n"
    )


def test_explain_writes_each_output_and_spares_its_inputs(cli, pipeline):
    cli.ok("compose --modality table --samples 200 -o spec.json")
    assert "age" in cli.ok(f"explain {TABLE} --spec spec.json -o e.json -o e.html")
    assert irframe.Explanation.from_json(Path("e.json").read_text()).spec.samples == 200
    assert "<html" in Path("e.html").read_text()
    assert "one of the inputs" in cli.refusal(f"explain {TABLE} --spec spec.json -o spec.json")
    Path("link.jsonl").symlink_to("test.csv")
    assert "one of the inputs" in cli.refusal(
        "explain test.csv --data train.csv --model model.joblib -o link.jsonl"
    )


def test_a_model_comes_from_a_module_in_the_current_folder(cli):
    Path("shop").mkdir()
    Path("shop/scoring.py").write_text("def f(texts):\n    return [[3.0 * ('bad' in t), 0] for t in texts]\n")
    assert "--outputs logits" in cli.refusal("explain --model shop.scoring:f --text", "a bad film")
    line = "explain --model shop.scoring:f --outputs logits --classes no,yes --json --text"
    found = irframe.Explanation.from_json(cli.ok(line, "a bad film"))
    assert (found.target, found.effects[0].label) == ("no", "bad")


def test_skops_loads_a_pipeline_and_refuses_other_code(cli, table, pipeline):
    skops = pytest.importorskip("skops.io")
    from sklearn.datasets import clear_data_home
    from sklearn.preprocessing import FunctionTransformer

    skops.dump(pipeline, "model.skops")
    assert cli.explanation(f"{TABLE} --model model.skops") == cli.explanation(TABLE)
    skops.dump(FunctionTransformer(clear_data_home), "other.skops")
    assert "clear_data_home" in cli.refusal(f"explain {TABLE} --model other.skops")


def test_verify_says_whether_a_row_still_holds(cli, table, pipeline):
    cli.ok(f"explain {TABLE} --samples 200 -o e.json")
    assert "holds" in cli.ok("verify e.json --data train.csv --model model.joblib")
    assert "give --data" in cli.refusal("verify e.json --model model.joblib")
    assert "not an explanation" in cli.refusal("verify test.csv --model model.joblib")
    joblib.dump(pipeline.fit(table, np.where(table["owner"], "good", "bad")), "model.joblib")
    result = cli.run("verify e.json --data train.csv --model model.joblib --json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["differences"]


def test_verify_takes_a_text_from_the_explanation_and_an_image_from_its_file(cli, words):
    cli.ok("explain --model words.py:bad -o text.json --text", "not bad")
    assert "holds" in cli.ok("verify text.json --model words.py:bad")
    Path("light.py").write_text("def f(images):\n    return images[:, :8, :8].mean(axis=(1, 2, 3))\n")
    for seed in (0, 1):
        Image.fromarray(np.random.default_rng(seed).integers(256, size=(16, 16, 3), dtype=np.uint8)).save(
            f"{seed}.png"
        )
    cli.ok("explain 0.png --model light.py:f --segmenter grid:rows=2,columns=2 -o image.json")
    assert "holds" in cli.ok("verify image.json 0.png --model light.py:f")
    assert cli.run("verify image.json 1.png --model light.py:f").exit_code == 1
    assert "IMAGE" in cli.refusal("verify image.json --model light.py:f")


def test_the_demo_saves_files_that_give_the_same_explanation(cli):
    shown = irframe.Explanation.from_json(cli.ok("demo --json --samples 200 --save demo"))
    assert cli.explanation("demo/test.csv --row 0 --data demo/train.csv --model demo/model.joblib") == shown
    assert "already exists" in cli.refusal("demo --save demo")


def test_a_model_that_prints_cannot_corrupt_the_json(cli):
    Path("chatty.py").write_text(
        "import atexit, os\nprint('loading')\natexit.register(os.write, 1, b'bye')\n"
        "def f(texts):\n    print('asked')\n    os.write(1, b'native')\n    return [len(t) for t in texts]\n"
    )
    done = subprocess.run(
        [*IRFRAME, "explain", "--text", "a b", "--model", "chatty.py:f", "--json"], capture_output=True
    )
    assert irframe.Explanation.from_json(done.stdout).prediction == 3
    assert all(word in done.stderr for word in (b"loading", b"asked", b"native", b"bye"))


def test_ctrl_c_exits_with_130_and_writes_nothing(cli):
    Path("slow.py").write_text(f"import signal\ndef f(texts):\n    signal.raise_signal({signal.SIGINT:d})\n")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = cli.run("explain --text a --model slow.py:f -o e.json")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (result.exit_code, result.stderr) == (130, "Interrupted.\n")
    assert not list(Path().glob("*.json"))


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*IRFRAME, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
