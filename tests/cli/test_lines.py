import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from PIL import Image

import irframe

TEXTS = "explain texts.txt --model words.py:f"
MODEL = """
import os, pathlib, time
scale = float(pathlib.Path("scale").read_text())
def f(texts):
    if "film 20" in texts and os.environ.get("HANG"):
        time.sleep(60)
    if "film 3" in texts:
        raise ValueError("no threes")
    return [scale * len(text) for text in texts]
"""


@pytest.fixture
def whole(cli):
    """What an unbroken run writes."""
    Path("texts.txt").write_text("".join(f"film {number}\n" for number in range(36)))
    Path("words.py").write_text(MODEL)
    Path("scale").write_text("1")
    return cli.ok(TEXTS).encode()


def test_each_row_gets_the_explanation_that_python_gives(cli, table, pipeline):
    lines = cli.ok("explain test.csv --data train.csv --model model.joblib --samples 200").splitlines()
    found = list(map(irframe.Explanation.from_json, lines))
    assert [(each.source["file"], each.source["index"]) for each in found] == [
        ("test.csv", n) for n in range(12)
    ]
    expected = irframe.Explainer(pipeline, table, samples=200).explain_many(table.head(12))
    assert [replace(each, source=None) for each in found] == expected


def test_a_bad_instance_is_recorded_and_the_rest_go_on(whole):
    records = list(map(json.loads, whole.splitlines()))
    assert [record["source"]["index"] for record in records if "error" in record] == [3]
    assert "no threes" in records[3]["message"]
    assert [record["subject"]["text"] for record in records[4:]] == [
        f"film {number}" for number in range(4, 36)
    ]


def test_a_folder_of_images_names_each_file(cli):
    Path("photos").mkdir()
    for name, level in (("a", 50), ("c", 200)):
        Image.fromarray(np.full((8, 8, 3), level, np.uint8)).save(f"photos/{name}.png")
    Path("photos/b.png").write_text("damaged")
    Path("light.py").write_text("def f(images):\n    return images.mean(axis=(1, 2, 3))\n")
    records = cli.records("photos --model light.py:f --segmenter grid:rows=2,columns=2")
    assert [Path(record["source"]["file"]).name for record in records] == ["a.png", "b.png", "c.png"]
    assert [record.get("prediction") for record in records] == [50, None, 200]


def test_a_file_cut_anywhere_resumes_to_the_same_bytes(cli, whole):
    line = whole.index(b"\n") + 1
    for cut in (0, 5, line - 1, line, line + 30, len(whole) // 2, len(whole) - 1, len(whole)):
        Path("out.jsonl").write_bytes(whole[:cut])
        cli.ok(f"{TEXTS} -o out.jsonl")
        assert Path("out.jsonl").read_bytes() == whole


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_killed_run_resumes_on_workers(cli, whole, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HANG", "1")
        Path("out.jsonl").touch()
        command = [sys.executable, "-m", "irframe", *TEXTS.split(), "-o", "out.jsonl"]
        run = subprocess.Popen(command, stderr=subprocess.PIPE)
    while Path("out.jsonl").read_bytes().count(b"\n") < 16 and run.poll() is None:
        time.sleep(0.05)
    run.kill()
    run.communicate(timeout=30)  # the pipe closes when the model's process has gone too
    assert run.returncode == -signal.SIGKILL
    cli.ok(f"{TEXTS} -o out.jsonl --jobs 2")
    assert Path("out.jsonl").read_bytes() == whole


@pytest.mark.parametrize(
    ("flags", "file", "addition", "cause"),
    [
        ("--seed 1", "scale", "", "its settings"),
        ("", "texts.txt", "film 99\n", "its input"),
        ("", "words.py", "scale = 2\n", "its model"),
        ("", "scale", "0", "another model"),
    ],
)
def test_a_run_does_not_mix_with_another(cli, whole, flags, file, addition, cause):
    begun = b"".join(whole.splitlines(keepends=True)[:16])
    Path("out.jsonl").write_bytes(begun)
    Path(file).write_text(Path(file).read_text() + addition)
    assert cause in cli.refusal(f"{TEXTS} -o out.jsonl {flags}")
    assert Path("out.jsonl").read_bytes() == begun


@pytest.mark.parametrize("content", ['{"mine": 1}\n', "no line end"])
def test_a_file_of_something_else_is_left_alone(cli, whole, content):
    Path("out.jsonl").write_text(content)
    assert "Line 1 of out.jsonl" in cli.refusal(f"{TEXTS} -o out.jsonl")
    assert Path("out.jsonl").read_text() == content


def test_two_runs_cannot_write_one_file(cli, whole):
    fcntl = pytest.importorskip("fcntl")
    with Path("out.jsonl").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "Another run" in cli.refusal(f"{TEXTS} -o out.jsonl")


def test_a_run_in_which_all_failed_can_be_mended(cli, whole):
    assert "None of the 36" in cli.refusal(f"{TEXTS} -o out.jsonl --classes a,b")
    cli.ok(f"{TEXTS} -o out.jsonl")
    assert Path("out.jsonl").read_bytes() == whole


def test_results_are_summarised_and_verified(cli, whole):
    Path("out.jsonl").write_bytes(whole)
    assert "film" in cli.ok("summarise out.jsonl -o summary.csv -o summary.html")
    assert pd.read_csv("summary.csv").iloc[0][["concept", "explanations"]].tolist() == ["film", 35]
    assert "holds" in cli.ok("verify out.jsonl --row 5 --model words.py:f")
    Path("out.jsonl").write_bytes(whole[:-9])
    assert "run it again" in cli.refusal("summarise out.jsonl")
