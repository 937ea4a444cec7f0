"""Several inputs on the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

MODELS = """
import numpy as np

def overlap(batch):
    return [len(set(one.split()) & set(other.split())) for one, other in zip(batch["query"], batch["passage"])]

def risk(batch):
    return 2 * batch["row"]["debt"] + ["late" in note for note in batch["note"]]

def noted(rows):
    return risk({"row": rows, "note": rows["note"]})

def captioned(batch):
    return (batch["image"][:, 0, 0, 0] > 250) * np.array(["red" in text for text in batch["caption"]])
"""
PAIRS = [{"query": "café noir", "passage": "un café"}, {"query": "red wine", "passage": "wine is red"}]


@pytest.fixture(autouse=True)
def _models(cli):
    Path("several.py").write_text(MODELS)


def write_lines(name, instances, **options):
    Path(name).write_text(
        "".join(json.dumps(each, ensure_ascii=False) + "\r\n\r\n" for each in instances), **options
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_json_file_holds_one_instance_or_a_list_of_them(cli, encoding):
    Path("one.json").write_text(json.dumps(PAIRS[0], indent=2, ensure_ascii=False), encoding)
    Path("all.json").write_text(json.dumps(PAIRS), encoding)
    e = cli.explanation("one.json --model several.py:overlap --frozen query")
    assert (e.effects[0].label, e.held) == ("passage: café", ("query",))
    assert [each["prediction"] for each in cli.records("all.json --model several.py:overlap")] == [1, 2]


def test_a_bad_line_fails_alone_and_the_rest_verify(cli):
    write_lines("pairs.jsonl", PAIRS)
    with Path("pairs.jsonl").open("a") as file:
        file.write('{"query": "a", "query": "b"}\n"a text"\n{"query": \n')
    cli.run("explain pairs.jsonl --model several.py:overlap --part passage.tokeniser=whitespace -o out.jsonl")
    records = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert records[1]["spec"]["parts"] == {"passage": {"tokeniser": "whitespace"}}
    for record, message in zip(records[2:], ["a key twice", "a dict or a list", "Instance 4"], strict=True):
        assert message in record["message"]
    assert "all hold" in cli.ok("verify out.jsonl --model several.py:overlap")


@pytest.mark.parametrize("data", ["rows.csv", "cases.jsonl"])
def test_a_row_among_the_parts_takes_its_data_from_a_table_or_from_other_instances(cli, data):
    cases = [{"row": {"debt": debt, "age": 30 + debt}, "note": "paid late"} for debt in (0, 1, 5)]
    write_lines("cases.jsonl", cases)
    pd.DataFrame([case["row"] for case in cases]).to_csv("rows.csv", index=False)
    cli.ok(f"explain cases.jsonl --row 2 --data {data} --model several.py:risk -o e.json")
    effects = json.loads(Path("e.json").read_text())["effects"]
    assert {each["label"]: each["weight"] for each in effects[:2]} == pytest.approx(
        {"row: debt = 5": 6, "note: late": 1}
    )
    assert "holds" in cli.ok(f"verify e.json --data {data} --model several.py:risk")
    assert "data" in cli.refusal("explain cases.jsonl --row 2 --model several.py:risk")


def test_an_image_is_named_by_its_file(cli):
    Path("in").mkdir()
    Image.fromarray(np.full((16, 16, 3), (255, 0, 0), np.uint8)).save("in/red.png")
    write_lines(
        "in/posts.jsonl", [{"image": {"file": name}, "caption": "so red"} for name in ("no.png", "red.png")]
    )
    cli.run(
        "explain in/posts.jsonl --model several.py:captioned --segmenter grid:rows=2,columns=2 -o out.jsonl"
    )
    missing, found = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert "no.png" in missing["message"] and found["prediction"] == 1
    assert "all hold" in cli.ok("verify out.jsonl --model several.py:captioned")


@pytest.mark.parametrize("flag", ["", "--text note", "--text-columns note"])
def test_a_tables_column_of_text_is_explained_by_its_words(cli, flag):
    notes = [f"case {row} was paid {'on time' if row else 'late'}" for row in range(8)]
    pd.DataFrame({"debt": np.arange(8.0) / 10, "note": notes}).to_csv("rows.csv", index=False)
    cli.ok(f"explain rows.csv --row 0 --data rows.csv --model several.py:noted {flag} -o e.json")
    assert json.loads(Path("e.json").read_text())["effects"][0]["label"] == "note: late"
    assert "holds" in cli.ok("verify e.json --data rows.csv --model several.py:noted")
