"""Several inputs: how near the weights and the totals come to Shapley values, and how often their intervals hold."""

import os
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import irframe
from tests.parts.truth import shapley

PAIRS = [
    ("how many people live in berlin", "berlin has a population of three million"),
    ("what do pandas eat", "giant pandas feed on bamboo in central china"),
    ("who wrote hamlet", "the tragedy hamlet is a play by william shakespeare"),
    ("boiling point of water", "water freezes at zero degrees and melts there"),
]


def matches(seed):
    """A count of the words that both texts have, and a little for each word. A match is shared by its two words."""
    rng = np.random.default_rng(seed)
    passage = [f"w{number}" for number in range(30)]
    query = [*rng.choice(passage, 3, replace=False).tolist(), "q1", "q2", "q3"]
    small = dict(zip(passage, rng.normal(0, 0.05, 30), strict=True))

    def model(batch):
        pairs = zip(batch["query"], batch["passage"], strict=True)
        return [
            len({*one.split()} & {*other.split()}) + sum(map(small.get, other.split()))
            for one, other in pairs
        ]

    truth = [0.5 * (word in passage) for word in query] + [
        0.5 * (word in query) + small[word] for word in passage
    ]
    return model, {"query": " ".join(query), "passage": " ".join(passage)}, None, np.array(truth)


def captioned(seed):
    """The share of nine cells that is shown, if a word is there too. Each cell shares its ninth with that."""
    top, left = np.random.default_rng(seed).integers(12, size=2)
    patch = np.s_[top : top + 3, left : left + 3]
    cells, words = np.zeros((14, 14)), ["a", "dog", "runs", "on", "the", "beach"]
    cells[patch] = 1 / 18

    def model(batch):
        shown = (batch["image"][:, ::4, ::4] == 1)[:, *patch].mean(axis=(1, 2))
        return shown * ["dog" in caption for caption in batch["caption"]]

    truth = [*cells.ravel(), *(0.5 * (word == "dog") for word in words)]
    return model, {"image": np.ones((56, 56)), "caption": " ".join(words)}, None, np.array(truth)


@cache
def cross_encoder(number):
    """The model is asked about every choice of words once, and then stands as a table of its answers."""
    import transformers

    pipeline = transformers.pipeline("text-classification", model="cross-encoder/ms-marco-MiniLM-L6-v2")
    query, passage = (text.split() for text in PAIRS[number])

    def kept(flags):
        words = np.where(flags, query + passage, "")
        return tuple(" ".join(filter(None, each)) + " " for each in np.split(words, [len(query)]))

    pairs = list(map(kept, product((False, True), repeat=len(query + passage))))
    answers = dict(zip(pairs, np.ravel(irframe.adapt(pipeline)(pairs)), strict=True))

    def model(batch):
        return [
            answers[tuple(" ".join(text.split()) + " " for text in pair)]
            for pair in zip(*batch.values(), strict=True)
        ]

    truth = shapley(lambda flags: answers[kept(flags)], len(query + passage))
    return model, dict(zip(("query", "passage"), PAIRS[number], strict=True)), None, truth


@cache
def reviews():
    """Film reviews beside two columns of numbers, and a logistic regression on those and on TF-IDF."""
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    rng, read = np.random.default_rng(0), pd.read_csv(Path(os.environ["IRFRAME_DATA"]) / "sentences.csv")
    notes = read["sentence"].str.findall("[a-z]+").str.join(" ")
    data = pd.DataFrame({"a": rng.normal(size=len(read)), "b": rng.normal(size=len(read)), "note": notes})
    labels = rng.random(len(data)) < expit(
        4 * (read["polarity"] == "positive") - 2 + data["a"] - data["b"] / 2
    )
    columns = make_column_transformer((TfidfVectorizer(), "note"), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression(C=10)).fit(data, labels), data


@cache
def tf_idf(number, walks=8000):
    """The truth is the mean of many walks from a reference row without its note, in random orders."""
    (model, data), rng = reviews(), np.random.default_rng(number)
    row, words = data.iloc[number], np.array(data["note"][number].split())
    count = len(words) + 2
    ranks = rng.permuted(np.tile(np.arange(count), (walks // 2, 1)), axis=1)
    ranks = np.vstack([ranks, count - 1 - ranks])
    kept = (ranks[:, None] < np.arange(count + 1)[:, None]).reshape(-1, count)
    rows = data.iloc[np.arange(walks).repeat(count + 1) % len(data)].assign(
        note=[" ".join(words[each[2:]]) for each in kept]
    )
    rows[["a", "b"]] = np.where(kept[:, :2], row[["a", "b"]].to_numpy(float), rows[["a", "b"]])
    steps = np.diff(model.predict_proba(rows)[:, 1].reshape(walks, -1))
    return (
        lambda batch: model.predict_proba(batch)[:, 1],
        row,
        data,
        np.take_along_axis(steps, ranks, 1).mean(axis=0),
    )


def measure(case, seeds, **settings):
    model, instance, data, truth = case
    rows = []
    for seed in seeds:
        trace = irframe.Explainer(model, data, seed=seed, **settings).trace(instance)
        e, owners = trace.explanation, np.array([place for place, _ in trace.space.places])
        weights, errors = np.zeros((2, len(truth)))
        weights[trace.order], errors[trace.order] = np.array(
            [(each.weight, each.stderr) for each in e.effects]
        ).T
        held = np.abs(weights - truth) <= 1.96 * errors + 1e-6
        total = e.details.totals[0]
        rows.append(
            {
                "queries": e.queries,
                "relative squared error": np.square(weights - truth).sum() / np.square(truth).sum(),
                "intervals that hold": held.mean(),
                "of the leading five": held[trace.order[:5]].mean(),
                "of the totals": abs(total.weight - truth[owners == 0].sum()) <= 1.96 * total.stderr + 1e-6,
                "warned": bool(e.warnings),
            }
        )
    return pd.DataFrame(rows)


def run(quick):
    seeds, count = range(2 if quick else 10), 1 if quick else 5
    cases = {
        "words that match": (map(matches, range(count)), {}),
        "image and caption": (map(captioned, range(count)), {"segmenter": "grid:rows=14,columns=14"}),
    }
    if not quick:
        pairs = list(map(cross_encoder, range(len(PAIRS))))
        cases |= {
            "TF-IDF": (map(tf_idf, range(count)), {}),
            "cross-encoder": (pairs, {}),
            "cross-encoder, smooth": (pairs, {"surrogate": "smooth"}),
        }
    found = {
        name: pd.concat([measure(case, seeds, **settings) for case in each]).mean()
        for name, (each, settings) in cases.items()
    }
    yield pd.DataFrame(found).T
