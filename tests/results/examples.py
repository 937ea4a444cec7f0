"""One tiny explanation of each kind. `python -m tests.results.examples` saves those that are not saved yet."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import irframe
from irframe.results.saving import FORMAT
from tests.recording import two_classes

SAVED = Path(__file__).parent / "saved"
STEPS = np.arange(60)
DATA = pd.DataFrame(
    {
        "age": 20 + STEPS * 7 % 50,
        "job": pd.Categorical(np.array(["cook", "clerk", None])[STEPS % 3]),
        "since": (pd.Timestamp("2020-01-01") + pd.to_timedelta(STEPS * 11 % 60, "D")).as_unit("us"),
        "side_left": STEPS % 2,
        "side_right": 1 - STEPS % 2,
    }
)
IMAGE = (np.arange(8 * 8 * 3) * 37 % 256).astype(np.uint8).reshape(8, 8, 3)


def lender(rows):
    return two_classes(0.1 + 0.6 * (rows["age"] > 40) + 0.2 * (rows["job"] == "cook"))


def viewer(batch):
    return two_classes((batch[:, :2, :2] == IMAGE[:2, :2]).all(axis=(1, 2, 3)))


def reader(texts):
    return two_classes([0.9 if "not" in text and "bad" in text else 0.2 for text in texts])


def answerer(chats):
    return ["In Lisbon." if "Lisbon" in str(each) else "Who?" for each in chats]


WINDOWS = np.sin(np.arange(6 * 8 * 2.0)).reshape(6, 8, 2)
CHAT = [{"role": "system", "content": "She is in Lisbon."}, {"role": "user", "content": "Where?"}]
CASES = {
    "table": (lender, DATA[3:4], {"data": DATA, "samples": 200}),
    "lime": (lender, DATA[3:4], {"data": DATA, "spec": "lime", "samples": 600}),
    "tree": (lender, DATA[3:4], {"data": DATA, "spec": "rules", "samples": 200}),
    "image": (
        viewer,
        IMAGE,
        {
            "segmenter": {"name": "given", "labels": np.kron([[0, 1], [2, 3]], np.ones((4, 4), int))},
            "spec": "rules",
        },
    ),
    "text": (reader, "not bad <b>at</b> all", {"classes": ["no", "yes"]}),
    "recourse": (lender, DATA[3:4], {"data": DATA, "actions": {"age": "down"}, "threshold": {1: 0.3}}),
    "regions": (viewer, IMAGE, {"segmenter": "grid:rows=2,columns=2"}),
    "series": (lambda batch: batch[:, 3, 1], WINDOWS[0], {"data": WINDOWS}),
    "parts": (lambda batch: reader(map(" ".join, zip(*batch, strict=True))), ["not so", "bad"], {}),
    "chat": (answerer, CHAT, {"frozen": ["user"]}),
}


@cache
def example(name):
    model, instance, settings = CASES[name]
    return irframe.explain(model, instance, **settings)


if __name__ == "__main__":
    SAVED.mkdir(exist_ok=True)
    for name in CASES:
        for suffix, text in (
            ("json", example(name).to_json() + "\n"),
            ("toml", example(name).spec.to_toml()),
        ):
            if not (path := SAVED / f"{name}-{FORMAT}.{suffix}").exists():
                path.write_text(text)
