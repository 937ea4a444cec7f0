import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import irframe
from irframe import audit
from irframe.cli import main

MODELS = """
def table(rows):
    print("noise")
    return 1.0 * (rows["a"] > 0.3)
def text(texts):
    return [float("good" in text) for text in texts]
def image(images):
    return images.mean(axis=(1, 2)) / 255
"""
ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)).round(3), columns=["a", "b"])
TABLE = "rows.csv --data rows.csv --model models.py:table"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models.py").write_text(MODELS)
    ROWS.to_csv("rows.csv", index=False)
    Image.new("L", (8, 8), 51).save("grey.png")


def run(line):
    return CliRunner().invoke(main, ["audit", *line.split()])


def values(line):
    result = run(f"{line} --json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["values"]


def test_purity_is_the_librarys():
    expected = audit.purity(ROWS[["a"]], ROWS["b"], leaves=[2, 3, 4, 8])
    assert values("purity rows.csv --label b --leaves 2..4,8")["impurity"] == expected.impurity
    assert values("purity rows.csv --model models.py:table --discretiser tree:leaves=2")["impurity"] == 0


def test_occlusion_saves_its_table():
    result = run(
        "occlusion . --model models.py:image --occluder solid:colour=black --segments 4 --hidden 1 -o o.csv"
    )
    assert "solid:colour=black" in result.stdout
    assert pd.read_csv("o.csv")["mse"].tolist() == pytest.approx([0.04])


def test_compare_writes_the_spec_that_it_prefers():
    assert values(f"compare {TABLE} --instances 8 --samples 400 -o best.toml")["preferred"] == "default"
    assert irframe.Spec.load("best.toml") == irframe.Spec(samples=400).resolve("table")


def test_the_other_audits_take_rows_and_texts():
    assert values(f"coefficients {TABLE} --row 3 --top 1")["weights"] == pytest.approx([1], abs=0.05)
    assert set(values(f"neighbourhood {TABLE} --instances 2 --sampler local")["differs"]) == {"local"}
    assert values("robustness --text so,good --model models.py:text --change tokeniser=stems")["robust"] == [
        "good"
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("purity rows.csv", "either --label"),
        ("purity rows.csv --label c", "Unknown column"),
        ("purity rows.csv --label b --leaves two", "takes numbers"),
        ("purity rows.csv --label b -o rows.csv", "one of the inputs"),
        ("purity rows.csv --label b -o best.toml", "End the name"),
        (f"coefficients {TABLE} --row 200", "no --row 200"),
        ("compare --model models.py:text", "either a SOURCE or --text"),
    ],
)
def test_bad_input_gives_one_message(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_help_does_not_import_numpy():
    code = "import sys, irframe.cli.audit; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
