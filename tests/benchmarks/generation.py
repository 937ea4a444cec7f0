"""Generated text: finding planted sources, against ContextCite's recipe and captum's LLMAttribution.

The networks' scores are kept in the file that IRFRAME_CACHE names, if it is set.
"""

import os
import time
from contextlib import nullcontext
from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso
from sklearn.preprocessing import scale

import irframe
from irframe.api.records import fingerprint
from tests.benchmarks.questions import KINDS, plant

T5, GPT2 = "google/flan-t5-small", "distilbert/distilgpt2"
QUESTIONS = {T5: {20: 12, 50: 9, 100: 6, 200: 3}, GPT2: {20: 12, 45: 6}}  # distilgpt2 reads 1,024 tokens
RIVAL = "ContextCite, 64"


@cache
def network(name):
    import transformers

    loader = transformers.AutoModelForSeq2SeqLM if name == T5 else transformers.AutoModelForCausalLM
    model = loader.from_pretrained(name)
    model.generation_config.max_new_tokens = 1  # the planted answer is explained, whatever the model's own
    return model


def remembering(name, store):
    """The network's adapter in bfloat16, which scores no prompt that `store` has."""
    from irframe_builtins.adapters.generators import GeneratorAdapter

    class Remembering(GeneratorAdapter):
        _bfloat16 = True

        def __call__(self, batch):
            return ["-"] * len(batch)  # so that the answer is always scored as another response

        def _log_probabilities(self, prompts, response):
            keys = [fingerprint(repr((name, each, response))) for each in prompts]
            for key, prompt in zip(keys, prompts, strict=True):
                if key not in store:
                    store[key] = super()._log_probabilities([prompt], response)[0]
            return np.array([store[key] for key in keys])

    return Remembering(network(name))


def context_cite(score, count, tokens, seed):
    """As Cohen-Wang et al. (2024) and their package do: a lasso on the log-odds for each token of the response."""
    masks = np.random.default_rng(seed).random((64, count)) < 0.5
    logs = score(masks)
    odds = logs - np.log1p(-np.exp(np.minimum(logs, -1e-6)))
    return Lasso(alpha=0.01, max_iter=10_000).fit(scale(masks * 1.0), odds / tokens).coef_ / masks.std(axis=0)


def ours(model, question, queries, seed):
    explainer = irframe.Explainer(model, tokeniser=question, max_queries=queries, seed=seed)
    return explainer.trace(question.prompt(), question.answer)


def sources(name, count, seed, store):
    """For each contender: its recall of the sources, and the drop without its three leading sentences."""
    model, question = remembering(name, store), plant(count, seed)
    scoring = model.scoring([question.prompt()], "-", [irframe.Target(question.answer, None)])

    def score(masks):
        return scoring.score([question.prompt(mask) for mask in masks])[:, 0]

    tokens = len(model._continuation(question.prompt(), question.answer))
    weights = {RIVAL: context_cite(score, count, tokens, seed)}
    weights |= {f"irframe, {most}": ours(model, question, most, seed).fit.weights for most in (32, 16)}
    for contender, each in weights.items():
        order = np.argsort(-each, kind="stable")
        yield {
            "model": name,
            "sentences": count,
            "seed": seed,
            "contender": contender,
            "recall": np.isin(question.sources, order[: len(question.sources)]).mean(),
            "recall in 3": np.isin(question.sources, order[:3]).mean(),
            "drop": scoring.own[0] - score([~np.isin(np.arange(count), order[:3])])[0],
        }


def against_rival(rows):
    """Means, and each one's paired difference from the rival's with its standard error."""
    rows = rows.set_index(["contender", "model", "sentences", "seed"])
    differences = (rows - rows.loc[RIVAL]).groupby(["model", "contender"])
    parts = {
        "": rows.groupby(["model", "contender"]).mean(),
        " less rival's": differences.mean(),
        " s.e.": differences.sem(),
    }
    return pd.DataFrame({column + kind: part[column] for column in rows for kind, part in parts.items()})


def speed(count, seed):
    """CPU seconds for one explanation by sentence, in float32 and with nothing remembered. captum takes no flan-t5."""
    import torch
    from captum.attr import FeatureAblation, KernelShap, LLMAttribution, TextTemplateInput
    from transformers import AutoTokenizer

    model, tokenizer, question = network(GPT2), AutoTokenizer.from_pretrained(GPT2), plant(count, seed)
    template = "{}" * count + question.prompt([False] * count).join(["\n", ""])
    given = TextTemplateInput(template, [" " * bool(at) + each for at, each in enumerate(question.sentences)])

    def captum(method, **options):
        with torch.no_grad():
            found = LLMAttribution(method(model), tokenizer).attribute(
                given, f" {question.answer}", **options
            )
        return found.seq_attr.numpy()

    contenders = {
        "irframe, 32": lambda: ours((model, tokenizer), question, 32, seed).fit.weights,
        "irframe, 16": lambda: ours((model, tokenizer), question, 16, seed).fit.weights,
        "captum, FeatureAblation": lambda: captum(FeatureAblation, forward_in_tokens=False),
        "captum, KernelShap, 32": lambda: captum(KernelShap, n_samples=32, forward_in_tokens=False),
    }
    for contender, explain in contenders.items():
        torch.manual_seed(seed)
        started = time.process_time()
        order = np.argsort(-explain(), kind="stable")
        seconds = time.process_time() - started
        recall = np.isin(question.sources, order[: len(question.sources)]).mean()
        yield {"sentences": count, "seed": seed, "contender": contender, "seconds": seconds, "recall": recall}


def speeds(rows):
    seconds = rows.pivot(index=["sentences", "seed"], columns="contender", values="seconds")
    ratios = seconds.div(seconds["irframe, 32"], axis=0).stack().groupby(["sentences", "contender"])
    means = rows.groupby(["sentences", "contender"])[["seconds", "recall"]].mean()
    return means.assign(ratio=ratios.mean(), **{"s.e.": ratios.sem()})


def reader(question, kind, noise, rng):
    """A stand-in for a hosted model, which answers from the sources that it is given."""
    facts = [question.sentences[place] for place in question.sources]

    def respond(passages):
        read = [fact in passages for fact in facts]
        known = [half for half, seen in zip(question.answer.split(" and "), read, strict=False) if seen]
        whole = {"either": any(read), "both": all(read), "none": True}
        said = " and ".join(known) if kind == "a half each" else question.answer * whole[kind]
        if not noise:
            return said or "I do not know"
        # The instance's own response is a sound one, or there would be no source to find.
        errs = rng.random() < 0.1 and len(passages) < len(question.sentences)
        opening = rng.choice(["", "It is", "I think it is", "The answer is"])
        return f"{opening} {said}" if said and not errs else rng.choice(["I do not know", "It does not say"])

    return lambda batch: [respond(each) for each in batch["context"]]


def function(kind, noise, seed):
    question = plant(150, len(KINDS) * seed + KINDS.index("either" if kind == "either" else "both"))
    ask = reader(question, kind, noise, np.random.default_rng(seed))
    instance = {"context": question.sentences, "question": question.question}
    e = irframe.explain(ask, instance, frozen=["question"], seed=seed)
    wanted = set() if kind == "none" else set(question.sources)
    clear = {each.concept.index for each in e.effects if each.significant}
    return {
        "sources": kind,
        "samples": noise,
        "lead": {each.concept.index for each in e.effects[: len(wanted)]} == wanted,
        "clear": clear >= wanted,
        "false finding": bool(clear - wanted),
        "queries": e.queries,
    }


def run(quick):
    import shelve

    cases = [(kind, noise) for noise in (False, True) for kind in ("either", "both", "a half each")] + [
        ("none", True)
    ]
    rows = pd.DataFrame(function(*case, seed) for case in cases for seed in range(1 if quick else 100))
    yield rows.groupby(["samples", "sources"]).mean()

    plan = {name: {20: 1} for name in QUESTIONS} if quick else QUESTIONS
    asked = [
        (name, count, seed) for name in plan for count, each in plan[name].items() for seed in range(each)
    ]
    with shelve.open(path) if (path := os.environ.get("IRFRAME_CACHE")) else nullcontext({}) as store:
        rows = pd.DataFrame(row for each in asked for row in sources(*each, store))
    yield against_rival(rows)
    yield rows.drop(columns="seed").groupby(["model", "sentences", "contender"]).mean()

    yield speeds(
        pd.DataFrame(
            row for count in plan[GPT2] for seed in range(1 if quick else 3) for row in speed(count, seed)
        )
    )
