"""Questions whose sources are planted among real sentences, with facts about other people as decoys."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from tests.benchmarks.tables import data_dir

KINDS = ("one", "either", "both")
"""One sentence has the answer; two each have it; two have a half each."""

_PEOPLE = [
    "Maria Duarte",
    "Tom Reilly",
    "Anna Berg",
    "Kenji Sato",
    "Lucy Hart",
    "Omar Haddad",
    "Ivan Petrov",
    "Nina Rossi",
]
_TOPICS = [
    (
        "Where {do} {who} live?",
        "{who} lives in {it}.",
        "The home of {who} is in {it}.",
        "Lisbon Oslo Cairo Denver Madrid",
    ),
    (
        "What {do} {who} play?",
        "{who} plays the {it}.",
        "{who} performs on the {it}.",
        "violin flute cello harp trumpet",
    ),
    (
        "What {do} {who} grow?",
        "{who} grows {it}.",
        "The farm of {who} has {it}.",
        "barley olives cotton lemons rice",
    ),
    (
        "What {do} {who} teach?",
        "{who} teaches {it}.",
        "{who} gives lessons in {it}.",
        "Latin physics algebra law Greek",
    ),
]


@dataclass(frozen=True, eq=False)
class Question:
    sentences: list[str]
    sources: list[int]
    question: str
    answer: str

    def prompt(self, mask=None):
        kept = [each for place, each in enumerate(self.sentences) if mask is None or mask[place]]
        return f"{' '.join(kept)}\nQuestion: {self.question}\nAnswer:".lstrip()

    def tokenise(self, text):
        """As a tokeniser, so that every contender has the same sentences and keeps the question."""
        ends = np.cumsum([len(each) + 1 for each in self.sentences]).tolist()
        return [[(end - 1 - len(each), end - 1)] for each, end in zip(self.sentences, ends, strict=True)]


@cache
def fillers():
    """The 200 shortest sentences of the reviews, since a network's time grows with the square of a prompt's length."""
    reviews = pd.read_csv(data_dir() / "sentences.csv").sentence
    sentences = reviews.str.split(r"(?<=[a-z] [.!?]) (?=[a-z])", regex=True).explode()
    return sorted(sentences[sentences.str.count(" ") >= 3], key=len)[:200]


def plant(count, seed):
    rng, kind = np.random.default_rng([count, seed]), KINDS[seed % len(KINDS)]
    asks, says, also_says, things = _TOPICS[rng.integers(len(_TOPICS))]
    people, things = rng.permutation(_PEOPLE).tolist(), rng.permutation(things.split()).tolist()
    facts = [says.format(who=who, it=it) for who, it in zip(people[:4], things, strict=False)]
    sources = {
        "one": facts[:1],
        "either": [facts[0], also_says.format(who=people[0], it=things[0])],
        "both": facts[:2],
    }[kind]
    planted = sources + facts[2:]
    sentences, places = (
        rng.permutation(fillers())[:count].tolist(),
        rng.permutation(count)[: len(planted)].tolist(),
    )
    for place, fact in zip(places, planted, strict=True):
        sentences[place] = fact
    asked = 1 + (kind == "both")
    question = asks.format(do="do" if kind == "both" else "does", who=" and ".join(people[:asked]))
    return Question(sentences, places[: len(sources)], question, " and ".join(things[:asked]))
