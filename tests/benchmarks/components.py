"""Every built-in and every command, on a small and a large input, with a model that costs nothing."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from skimage import data as pictures

import irframe
from irframe.cli.readers import Reading
from irframe.cli.readers.reference import read_table
from irframe.cli.readers.rows import Rows
from irframe.composition.discovery import registry

MODEL = "import numpy as np\ndef f(batch):\n    return np.arange(len(batch)) % 7.0\n"


def _milliseconds(call, repeats, clock=time.perf_counter):
    times = []
    for _ in range(repeats + 1):
        started = clock()
        call()
        times.append(clock() - started)
    return 1000 * min(times[1:])


def _inputs(large):
    rng = np.random.default_rng(0)
    rows, columns, words = (100_000, 100, 1500) if large else (1000, 10, 20)
    table = (
        pd.DataFrame(rng.normal(size=(rows, columns)))
        .add_prefix("c")
        .assign(kind=rng.choice(list("abcde"), rows))
    )
    photo = pictures.coffee().repeat(4, 0).repeat(4, 1) if large else pictures.coffee()[::2, ::2]
    text = " ".join(f"Word{index}{'.' * (index % 10 == 9)}" for index in range(words))
    return table, photo, text


def built_ins(large, repeats):
    table, photo, text = _inputs(large)
    given = {
        "segmenter": {"labels": np.indices(photo.shape[:2])[0] * 8 // len(photo)},
        "tokeniser": {"groups": [["Word1", "Word5"]]},
        "discretiser": {"edges": {"c0": [0]}},
    }
    for entry in registry().components:
        settings = {entry.kind: {"name": entry.name, **(given[entry.kind] if entry.name == "given" else {})}}
        settings |= {"surrogate": "tree"} if entry.name == "none" else {}
        modality = irframe.Spec(**settings).modalities[0]
        arguments = {"table": (table.iloc[0], table), "image": (photo,), "text": (text,)}[modality]

        def explain(arguments=arguments, settings=settings):
            irframe.explain(lambda batch: np.arange(len(batch)) % 7.0, *arguments, **settings)

        yield (entry.kind, entry.name), _milliseconds(explain, repeats)


def commands(large, repeats):
    from PIL import Image

    table, photo, text = _inputs(large)
    with tempfile.TemporaryDirectory() as folder:
        table.round(4).to_csv(Path(folder, "t.csv"), index=False)
        Image.fromarray(photo).save(Path(folder, "p.jpg"))
        Path(folder, "m.py").write_text(MODEL)
        model, row = ["--model", "m.py:f"], ["t.csv", "--row", "0", "--data", "t.csv"]
        lines = {
            "list": ["list"],
            "plugins": ["plugins"],
            "show": ["show", "sampler", "local"],
            "compose": ["compose", "--discretiser", "interval"],
            "demo": ["demo"],
            "explain a row": ["explain", *row, *model, "-o", "e.json"],
            "explain a row to HTML": ["explain", *row, *model, "-o", "e.html"],
            "verify": ["verify", "e.json", "--data", "t.csv", *model],
            "explain a photo": ["explain", "p.jpg", *model],
            "explain a text": ["explain", "--text", text, *model],
        }
        for name, line in list(lines.items())[5 * large :]:

            def call(line=line):
                subprocess.run(
                    [sys.executable, "-m", "irframe", *line], cwd=folder, check=True, capture_output=True
                )

            yield ("command", name), _milliseconds(call, repeats)


def _last_row(path, table):
    return next(Rows(path, table, Reading()).starting_at(len(table) - 1))


def reading(large, repeats):
    wide = _inputs(large)[0].round(4)
    tall = pd.concat([wide[["c0", "c1", "kind"]]] * 10, ignore_index=True)
    moments = pd.date_range("2024", periods=len(tall), freq="s").astype(str)
    commas = {"sep": ";", "decimal": ","}
    forms = {
        "CSV": (wide, {}),
        "CSV with decimal commas": (wide, commas),
        "tall CSV": (tall, {}),
        "tall CSV with decimal commas": (tall, commas),
        "tall CSV with timestamps": (tall.assign(kind=moments), {}),
        "tall CSV with line breaks in values": (tall.replace("a", "a\nb"), {}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        for form, (table, marks) in forms.items():
            table.to_csv(path, index=False, **marks)
            calls = {
                "pandas.read_csv": partial(pd.read_csv, path, **marks),
                "as --data": partial(read_table, path),
                "its last row": partial(_last_row, path, table),
            }
            for name, call in calls.items():
                yield (form, name), _milliseconds(call, 3 * repeats, time.process_time)


def run(quick=False):
    sizes = {"small, ms": False} if quick else {"small, ms": False, "large, ms": True}
    for measure in (built_ins,) if quick else (built_ins, reading, commands):
        yield pd.DataFrame(
            {name: dict(measure(large, 1 if quick or large else 3)) for name, large in sizes.items()}
        )
