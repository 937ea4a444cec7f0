"""Ids, names, actions and summaries from the command line."""

from pathlib import Path

import pandas as pd
import pytest

import irframe
from irframe.cli.saved import read_results
from irframe.report.export import to_csv

INPUTS = "test.csv --data train.csv --model model.joblib"


@pytest.fixture
def ids(pipeline):
    rows = pd.read_csv("test.csv").astype({"age": object})
    rows.insert(0, "Customer", [f"{number:03}" for number in range(len(rows))])
    rows.loc[2, "age"] = "old"
    rows.to_csv("test.csv", index=False)
    return rows["Customer"].tolist()


def test_an_id_keeps_its_spelling_in_results_failures_and_reports(cli, ids):
    records = cli.records(f"{INPUTS} --id customer")
    assert [record["id"] for record in records] == ids and "error" in records[2]
    assert 'For customer "007"' in cli.ok(f"explain {INPUTS} --id customer --row 7 -o e.json")
    assert "holds" in cli.ok("verify e.json --data train.csv --model model.joblib")
    assert "Did you mean 'Customer'" in cli.refusal(f"explain {INPUTS} --id client_customer")


def test_a_function_gets_no_id_even_if_the_data_has_one(cli, ids):
    pd.read_csv("test.csv").drop(index=2).drop(columns="label").to_csv("both.csv", index=False)
    Path("f.py").write_text("def f(rows):\n    assert 'Customer' not in rows\n    return rows['age']")
    assert cli.explanation("both.csv --data both.csv --model f.py:f --row 1 --id Customer").id == "1"


def test_flags_and_a_spec_give_the_same_actions_and_names(cli, pipeline):
    flags = ["--action=age=down,,60", "--action", 'job=clerk,"nurse, senior"', "--name", "age=Age, in years"]
    Path("spec.toml").write_text(cli.ok("compose --action owner=any", *flags))
    spec = irframe.Spec.load("spec.toml")
    assert spec.actions == {"owner": "any", "age": ["down", "none", 60], "job": ["clerk", "nurse, senior"]}
    row = pd.read_csv("test.csv")["label"].tolist().index("good")
    e = cli.explanation(f"{INPUTS} --row {row} --action owner=any", *flags)
    assert any(each.label.startswith("if Age, in years were") for each in e.counterfactuals)
    assert e.counterfactuals == cli.explanation(f"{INPUTS} --row {row} --spec spec.toml").counterfactuals
    assert "In --action: Unknown column" in cli.refusal(f"explain {INPUTS} --row 0 --action aeg=up")


def test_a_summarys_tables_and_plots_are_those_that_python_gives(cli, ids):
    cli.ok(f"explain {INPUTS} --id Customer --samples 200 -o all.jsonl --name", "age==Age")
    summary = irframe.summarise(read_results(Path("all.jsonl")))
    assert 'Instance 2 ("002") failed' in cli.ok("summarise all.jsonl --matrix --target bad -o matrix.csv")
    matrix = pd.read_csv("matrix.csv", dtype={"id": str}).set_index("id")
    assert matrix.index.tolist() == ids[:2] + ids[3:] and "'=Age" in matrix
    assert matrix.to_numpy() == pytest.approx(summary.matrix(target="bad").to_numpy())
    assert cli.ok("summarise all.jsonl --reasons --top 2") == to_csv(summary.reasons(2))
    cli.ok("summarise all.jsonl --long -o long.csv --kind dependence --column age -o age.svg")
    assert "\n0,000," in Path("long.csv").read_text() and "=Age" in Path("age.svg").read_text()
    assert "classes differ" in cli.run("summarise all.jsonl --matrix").stderr
    assert "one of" in cli.refusal("summarise all.jsonl --matrix --reasons")
    assert ".png" in cli.refusal("summarise all.jsonl --kind beeswarm")
