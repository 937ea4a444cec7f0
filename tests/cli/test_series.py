"""Windows from arrays and from tables, through a modality's own reading of files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from irframe import Explanation

DATA = np.random.default_rng(0).normal(size=(40, 12, 2)).round(2)
ARRAYS = "--data train.npy --model model.py:on_arrays"
TABLES = "--data history.csv --model model.py:on_frames"


@pytest.fixture(autouse=True)
def files(cli):
    Path("model.py").write_text(
        "def on_arrays(batch): return batch[:, -2:, 1] + 5\n"
        "def on_frames(frames): return [each['temp'].iloc[-2] for each in frames]\n"
    )
    for name, array in {
        "train": DATA,
        "one": DATA[0] + 1,
        "some": DATA[:3] + 1,
        "short": DATA[0, :9],
    }.items():
        np.save(name, array)
    history = pd.DataFrame(DATA.reshape(-1, 2)[:60], columns=["load", "temp"])
    history.insert(0, "time", pd.date_range("2024-03-13", periods=60, freq="h"))
    history.to_csv("history.csv", index=False)
    history.tail(12).to_csv("today.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
    history.tail(12)[::-1].to_csv("backwards.csv", index=False)


def test_one_window_is_shown_saved_and_verified(cli):
    assert '"temp at step 11"' in cli.ok(f"explain one.npy {ARRAYS} --target 1 --name 1=temp")
    cli.ok(f"explain one.npy {ARRAYS} --target 0 -o e.json -o e.html")
    assert "holds" in cli.ok(f"verify e.json {ARRAYS}")


def test_several_windows_give_lines_that_verify(cli):
    cli.ok(f"explain some.npy {ARRAYS} --target 0 -o all.jsonl")
    records = list(map(json.loads, Path("all.jsonl").read_text().splitlines()))
    assert [each["effects"][0]["label"] for each in records] == ["channel 1 at step 10"] * 3
    assert "Of 3 explanations, all hold" in cli.ok(f"verify all.jsonl {ARRAYS}")


def test_a_table_is_a_window_and_its_history_gives_the_references(cli):
    cli.ok(f"explain today.csv {TABLES} --modality series --max-queries 600 -o e.json")
    e = Explanation.from_json(Path("e.json").read_text())
    assert e.effects[0].label == "temp at 2024-03-15 10:00"
    assert e.intercept == pytest.approx(DATA.reshape(-1, 2)[10:59, 1].mean())
    assert "holds" in cli.ok(f"verify e.json {TABLES}")


def test_a_bad_file_is_refused_with_its_cause(cli):
    np.save("objects", np.array([{}]))
    Path("cut.npy").write_bytes(Path("one.npy").read_bytes()[:-9])
    assert "has 9 steps, and those in --data have 12" in cli.refusal(f"explain short.npy {ARRAYS}")
    for name in ("objects", "cut"):
        assert f"Cannot read {name}.npy" in cli.refusal(f"explain {name}.npy {ARRAYS}")
    assert "--data" in cli.refusal("explain one.npy --model model.py:on_arrays")
    assert "oldest first" in cli.refusal(f"explain backwards.csv {TABLES} --modality series")
    assert "longer series" in cli.refusal(f"explain history.csv {TABLES} --modality series")
