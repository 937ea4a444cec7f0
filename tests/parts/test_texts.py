"""Several texts, and lists of strings."""

from itertools import compress

import numpy as np
import pytest

import irframe
from tests.benchmarks.parts import measure
from tests.parts.truth import by_label, never, shapley, totals
from tests.recording import Recorder, two_classes
from tests.views import views

PAIR = {"query": "red wine price", "passage": "a glass of red wine"}
PASSAGES = [f"Passage {number} says little." for number in range(40)]


def overlap(query, passage):
    return np.tanh(len(set(query.split()) & set(passage.split()))) + 0.25 * ("glass" in passage)


def reranker(batch):
    return list(map(overlap, batch["query"], batch["passage"]))


def test_the_words_of_all_parts_get_their_shapley_values_on_one_scale():
    words = [(part, word) for part, text in PAIR.items() for word in text.split()]

    def value(flags):
        kept = [each for each, flag in zip(words, flags, strict=True) if flag]
        return overlap(*(" ".join(word for of, word in kept if of == part) for part in PAIR))

    truth = shapley(value, len(words))
    e = irframe.explain(reranker, PAIR)
    found = {
        (each.concept.part, PAIR[each.concept.part][slice(*each.concept.spans[0])]): each.weight
        for each in e.effects
    }
    assert found == pytest.approx(dict(zip(words, truth, strict=True)))
    assert totals(e) == pytest.approx({"query": truth[:3].sum(), "passage": truth[3:].sum()})
    assert e.intercept + sum(totals(e).values()) == pytest.approx(e.prediction)


@pytest.mark.parametrize("form", [list, tuple])
def test_a_function_gets_batches_as_the_instance_was_given(form):
    model = Recorder(lambda batch: list(map(overlap, *batch)))
    e = irframe.explain(model, form(PAIR.values()), frozen=[0])
    assert all(type(batch) is form and len(batch) == 2 for batch in model.batches)
    assert {each.concept.part for each in e.effects} == {1} and e.held == ("part 0",)
    assert irframe.Explanation.from_json(e.to_json()).subject.restore() == form(PAIR.values())


def test_a_frozen_part_is_always_whole_and_has_no_total():
    model = Recorder(reranker)
    e = irframe.explain(model, PAIR, frozen=["query"])
    assert {query for batch in model.batches for query in batch["query"]} == {PAIR["query"]}
    assert e.held == ("query",) and list(totals(e)) == ["passage"]


@pytest.mark.parametrize("frozen", ["of red", ("passage", "of red"), ("passage", 8, 14)])
def test_a_frozen_span_of_a_part_is_never_removed(frozen):
    model = Recorder(reranker)
    e = irframe.explain(model, PAIR, frozen=[frozen])
    assert all("of red" in text for batch in model.batches for text in batch["passage"])
    assert (
        e.held == ("passage: of red",) and "passage: red" not in by_label(e) and "query: red" in by_label(e)
    )


@pytest.mark.parametrize("tokeniser", [None, "sentences", "words:bag=true", "ngrams:n=2"])
@pytest.mark.parametrize("frozen", ["art is", (13, 19)])
def test_a_frozen_span_of_a_plain_text_is_never_removed(frozen, tokeniser):
    text, model = "Restart now. art is long. Life is short.", Recorder(lambda texts: list(map(len, texts)))
    e = irframe.explain(model, text, frozen=[frozen], tokeniser=tokeniser)
    assert all("art is" in each for each in model.seen) and e.held == ("art is",)
    assert not e.heatmap()[13:19].any() and e.heatmap()[:7].all() and e.heatmap()[20:24].all()
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model)


def test_each_string_of_a_list_is_a_concept_and_absent_ones_are_left_out():
    model = Recorder(lambda batch: [PASSAGES[7] in each or PASSAGES[30] in each for each in batch["context"]])
    e = irframe.explain(
        model, {"context": PASSAGES, "question": "Where?", "seed": 3}, frozen=["question", "seed"]
    )
    assert {each.concept.index: each.weight for each in e.effects[:2]} == pytest.approx({7: 0.5, 30: 0.5})
    for batch in model.batches:
        assert set(batch["seed"]) == {3}
        assert all(kept == [each for each in PASSAGES if each in kept] for kept in batch["context"])
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model)


def test_a_frozen_string_of_a_list_stays_and_the_others_keep_their_index():
    model = Recorder(lambda batch: [len(each) + ("c" in each) for each in batch[0]])
    e = irframe.explain(model, [["a", "b", "c"]], frozen=[(0, 1)])
    assert {each.concept.index: each.weight for each in e.effects} == pytest.approx({0: 1, 2: 2})
    assert e.intercept == 1


def test_an_empty_part_contributes_nothing():
    e = irframe.explain(reranker, PAIR | {"query": ""})
    assert totals(e) == pytest.approx({"query": 0, "passage": 0.25})


def test_many_instances_share_batches_and_get_their_own_results():
    instances = [PAIR, {"query": "glass", "passage": "glass houses"}, PAIR | {"query": "white wine"}]
    model = Recorder(reranker)
    explainer = irframe.Explainer(model, frozen=["query"])
    together = explainer.explain_many(instances)
    assert len(model.batches) < 2 * len(instances)
    assert together == [explainer.explain(each) for each in instances]


@pytest.mark.parametrize(
    ("instance", "settings", "message"),
    [
        (PAIR, {"frozen": ["qeury"]}, "Did you mean 'query'"),
        (PAIR, {"frozen": ["query", "passage"]}, "Every part is frozen"),
        (PAIR, {"frozen": [("query", 3, 99)]}, "'query'.*no span"),
        (PAIR, {"frozen": [("query", "glass")]}, "'query'.*does not hold 'glass'"),
        (PAIR, {"parts": {"pasage": {}}}, "Did you mean 'passage'"),
        (PAIR, {"parts": {"passage": {"segmenter": "slic"}}}, "'passage'.*segmenter"),
        (PAIR | {"query": None}, {}, "'query'.*missing"),
        ({"job": "clerk", "age": 40}, {}, "'age'.*data="),
        ({"text": "a b", "row": np.ones(3)}, {}, r"'row'.*\(3,\).*data="),
        ({"text": "a b", "more": {"text": "c"}}, {}, "'more'"),
        ({"context": ["a", "b"]}, {"frozen": [("context", 2)]}, "2 strings"),
        ("a plain text", {"frozen": ["query"]}, "does not hold 'query'"),
        ("a plain text", {"frozen": [0, 7]}, "offsets"),
        ("a plain text", {"frozen": ["a plain text"]}, "nothing to explain"),
    ],
)
def test_bad_input_is_refused_before_any_query(instance, settings, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(never, instance, **settings)


def test_a_function_that_expects_one_instance_at_a_time_is_told_what_it_gets():
    with pytest.raises(
        irframe.IrframeError, match=r"a batch for each of the 2 parts, as in batch\['query'\]"
    ):
        irframe.explain(lambda batch: [overlap(**each) for each in batch], PAIR)
    with pytest.raises(irframe.IrframeError, match="explain_many"):
        irframe.explain(lambda texts: [len(text.split()) for text in texts], ["one text", "another"])


def hard_pair():
    """Any of three words answers the query, and each other word dilutes the answer."""
    query, passage = [f"q{at}" for at in range(4)], [f"p{at}" for at in range(8)]

    def score(one, other):
        answered = "q0" in one and any(word in other for word in ("p1", "p4", "p6"))
        return np.tanh(4 * answered / (1 + len(other)) + 0.1 * len(one))

    def value(flags):
        return score(list(compress(query, flags)), list(compress(passage, flags[4:])))

    def model(batch):
        return [score(one.split(), other.split()) for one, other in zip(*batch, strict=True)]

    return model, [" ".join(query), " ".join(passage)], None, shapley(value, 12)


def test_intervals_hold_the_shapley_values_and_their_totals_where_parts_act_together():
    found = measure(hard_pair(), range(30)).mean()
    assert found["intervals that hold"] > 0.9 and found["of the totals"] > 0.85
    assert found["relative squared error"] < 0.01


def test_the_spec_says_which_estimator_each_instance_got():
    model, long, _, _ = hard_pair()
    explainer = irframe.Explainer(model)
    many = explainer.explain_many([long, ["q0", "p1"], [long[0] + " q" * 8, ""]])
    assert [each.spec.surrogate.name for each in many] == ["shapley", "smooth", "smooth"]
    assert many[0] == explainer.explain(long) and all(irframe.verify(each, model) for each in many)
    assert not any("the data" in text for text in views(many[0]))
    assert irframe.explain(model, long, max_queries=100).spec.surrogate.name == "smooth"
    assert irframe.explain(model, long, surrogate="smooth").spec.sampler.name == "contiguous"
    assert irframe.explain(model, long, frozen=[0], surrogate="shapley").shapley


def test_rules_give_a_counterfactual_that_the_model_confirms():
    def model(batch):
        return two_classes([0.9 if each > 0.9 else 0.1 for each in reranker(batch)])

    e = irframe.explain(model, PAIR, spec="rules")
    changed = e.counterfactuals[0].instance
    assert model({part: [text] for part, text in changed.items()}).argmax() != e.decision
    assert all("passage" in text for text in views(e))


def test_a_finding_can_be_audited_for_robustness_but_specs_are_not_scored():
    assert "passage: glass" in str(irframe.audit.robustness(reranker, PAIR))
    with pytest.raises(irframe.IrframeError, match="several inputs"):
        irframe.audit.compare(never, [PAIR, PAIR], specs=["default", "rules"])
