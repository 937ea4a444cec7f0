"""A space that is explained once, and then gives way to a finer one."""

import numpy as np
import pytest

import irframe
from irframe_builtins.text.space import TextSpace
from tests.recording import Recorder, keyword

TEXT = "Here are the notes from today. " * 20 + "Claim your prize now. " + "More notes are inside. " * 20


def words_of_the_leading_sentence(space, oracle, budget):
    assert (yield from oracle.columns()) == [1]
    (trace,) = yield from oracle.explain(budget // 2)
    assert oracle.queries <= 1 + budget // 2
    ((start, end),) = trace.explanation.effects[0].concept.spans
    return TextSpace(TEXT[start:end], irframe.Spec(tokeniser="words").tokeniser)


@pytest.mark.parametrize("setting", ["max_queries", "samples"])
def test_both_stages_share_one_budget(setting, monkeypatch):
    monkeypatch.setattr(TextSpace, "probe", words_of_the_leading_sentence)
    model = Recorder(keyword("prize"))
    e = irframe.explain(model, TEXT, tokeniser="sentences", **{setting: 120})
    assert (e.effects[0].label, len(e.effects)) == ("prize", 4)
    assert np.isclose(e.effects[0].weight, 0.7)
    assert 16 < e.queries == len(model.seen) <= 120
