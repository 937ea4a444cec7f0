from functools import cache

import numpy as np
import pandas as pd
import pytest

import irframe

HOSTILE = '<img src=x onerror="alert(1)">[bold]$\\oops{$ \x1b[2J\u202e\ud800'
REVIEW = "The plot is dull,\n  but the cast is superb & the <b>ending</b> costs $5 or $6."


def probabilities(logits):
    chance = 1 / (1 + np.exp(-np.asarray(logits, float)))
    return np.c_[1 - chance, chance]


def by_words(weights):
    return lambda texts: probabilities([sum(w for word, w in weights.items() if word in t) for t in texts])


def frame(columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(400, len(columns))), columns=columns)


def loans(**settings):
    """Owning a home is worth +0.5, and a debt above 50 is worth -0.2."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"home": rng.choice(["own", "rent"], 400), "debt": rng.integers(0, 100, 400), "idle": rng.random(400)}
    )

    def model(rows):
        chance = (0.3 + 0.5 * (rows.home == "own") - 0.2 * (rows.debt > 50)).to_numpy()
        return np.c_[1 - chance, chance]

    row = {"home": "own", "debt": 73, "idle": 0.5}
    return irframe.explain(model, row, data=data, classes=["refuse", "lend"], **settings)


def review(**settings):
    return irframe.explain(by_words({"superb": 2, "dull": -1}), REVIEW, classes=["bad", "good"], **settings)


def photo(**settings):
    """Of 4 by 4 tiles, the second in the top row raises the class, and the last lowers it."""
    image = np.random.default_rng(0).integers(128, 255, (64, 96, 3), np.uint8)

    def model(batch):
        first, last = (batch[:, y, x, 0] > 0 for y, x in ((8, 36), (56, 84)))
        return probabilities(3 * first - 1.0 * last - 1)

    tiles = np.arange(16).reshape(4, 4).repeat(16, axis=0).repeat(24, axis=1)
    segmenter = {"name": "given", "labels": tiles}
    return irframe.explain(model, image, segmenter=segmenter, occluder="solid:colour=black", **settings)


def hostile(**settings):
    data = frame([HOSTILE[:-1], "年齢 🦄", "גיל הלקוח", "W" * 300])
    return irframe.explain(
        lambda rows: probabilities(rows.to_numpy().sum(axis=1)),
        data.iloc[0],
        data=data,
        classes=[f"no {HOSTILE}", f"yes {HOSTILE}"],
        **settings,
    )


def wide():
    data = frame([f"{'申請者の世帯 & ' * 30}{place}" for place in range(200)])
    return irframe.explain(lambda rows: rows.to_numpy().sum(axis=1), data.iloc[0], data=data, top=200)


def single(model):
    data = frame(["x"])
    return irframe.explain(model, data.iloc[0], data=data)


def long_text():
    text = "".join(f"word{place} " + "<&> " * 300 + "\n" * 20 for place in range(200)) + "superb"
    return irframe.explain(by_words({"superb": 2}), text, tokeniser="words", top=200)


CASES = {
    "table": lambda: loans(spec="conditions"),
    "contributions": loans,
    "table tree": lambda: loans(spec="rules"),
    "text": review,
    "text tree": lambda: review(spec="rules"),
    "image": photo,
    "image tree": lambda: photo(surrogate="tree"),
    "hostile": hostile,
    "hostile tree": lambda: hostile(spec="rules"),
    "hostile text": lambda: irframe.explain(
        by_words({"onerror": 1, "رائع": 2}), f"{HOSTILE}\n" + "الفيلم رائع"
    ),
    "right to left": lambda: irframe.explain(by_words({"מצוין": 2}), "הסרט Star Wars מצוין"),
    "wide": wide,
    "long text": long_text,
    "one concept": lambda: single(lambda rows: 1e9 * (rows.x > 0)),
    "flat": lambda: single(lambda rows: np.zeros(len(rows))),
}


@pytest.fixture(scope="session")
def case():
    """Explanations by name. Each has been through JSON, since a view may use nothing else."""
    return cache(lambda name: irframe.Explanation.from_json(CASES[name]().to_json()))


@pytest.fixture(params=CASES)
def each(request, case):
    return case(request.param)
