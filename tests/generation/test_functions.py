"""Functions that return strings, whose calls cost money and whose sources are known."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import irframe
from irframe.cli import main
from irframe_builtins.adapters.likeness import shared_words, words_found
from tests.recording import Recorder

HOME, ALSO, JOB = "Maria lives in Lisbon.", "Her home is Lisbon.", "She plays the cello."
QUESTION = "Tell me about Maria."


def passages(count, *sources, seed=0):
    texts = [f"Note {place} is about something else." for place in range(count)]
    places = np.random.default_rng(seed).permutation(count)[: len(sources)].tolist()
    for place, source in zip(places, sources, strict=True):
        texts[place] = source
    return texts, set(places)


def answer(prompt):
    facts = ["She is in Lisbon."] * ("Lisbon" in prompt) + ["A cello is hers."] * ("cello" in prompt)
    return " ".join(facts) or "I cannot say."


def ask(prompts):
    return [answer(each) for each in prompts]


def ask_chats(chats):
    return [answer(each[0]["content"]) for each in chats]


def from_context(respond):
    return lambda batch: [respond(" ".join(each)) for each in batch["context"]]


def explain_passages(respond, texts, **settings):
    instance = {"context": texts, "question": QUESTION}
    return irframe.explain(from_context(respond), instance, frozen=["question"], **settings)


def findings(e):
    return {each.concept.index for each in e.effects if each.significant}


@pytest.mark.parametrize(
    ("respond", "second"),
    [
        (answer, ALSO),
        (answer, JOB),
        (lambda prompt: "Yes" if HOME in prompt and JOB in prompt else "No", JOB),
    ],
    ids=["either", "a half each", "both"],
)
@pytest.mark.parametrize("seed", range(2))
def test_two_sources_among_150_are_found_and_share_the_credit(respond, second, seed):
    texts, sources = passages(150, HOME, second, seed=seed)
    e = explain_passages(model := Recorder(respond), texts, seed=seed)
    assert findings(e) == sources
    assert [each.weight for each in e.effects[:2]] == pytest.approx([0.5, 0.5], abs=0.06)
    assert e.queries == len(model.batches) == len(set(model.batches)) <= 48


@pytest.mark.parametrize("most", [3, 4, 9, 17, 70])
@pytest.mark.parametrize("tokeniser", [None, "nested", "words"])
def test_max_queries_holds_and_no_prompt_is_sent_twice_though_masks_spell_the_same(most, tokeniser):
    model, prompt = Recorder(ask), "Go on. " * 12 + HOME + " Go on." * 3
    e = irframe.explain(model, prompt, max_queries=most, tokeniser=tokeniser)
    assert e.queries == len(model.seen) == len(set(model.seen)) <= most
    assert model.batches[0] == [prompt]


def test_a_prompt_with_more_words_than_the_limit_goes_by_sentence_and_for_a_classifier_is_still_refused():
    prompt = " ".join(passages(400, HOME)[0])
    assert irframe.explain(ask, prompt).effects[0].label == HOME
    with pytest.raises(irframe.IrframeError, match="tokens in the text"):
        irframe.explain(lambda texts: [len(each) for each in texts], prompt)


def sampling(respond, seed):
    rng = np.random.default_rng(seed)
    padding = ["well", "so", "I", "think", "that", "surely", "perhaps", "indeed"]
    return lambda prompt: " ".join([*rng.choice(padding, rng.integers(4)), respond(prompt)])


def erring(seed):
    rng = np.random.default_rng(seed)
    return lambda prompt: "Porto" if rng.random() < 0.15 else "Lisbon"


@pytest.mark.parametrize("count", [3, 5, 60])
@pytest.mark.parametrize(
    "model", [lambda seed: sampling(lambda _: "No", seed), erring], ids=["wordy", "erring"]
)
def test_a_model_that_samples_and_ignores_its_prompt_gets_no_findings(model, count):
    assert [findings(explain_passages(model(seed), passages(count)[0], seed=seed)) for seed in range(3)] == [
        set()
    ] * 3


@pytest.mark.parametrize("count", [4, 60])
def test_a_model_that_samples_gets_wider_intervals_around_the_same_source(count):
    texts, sources = passages(count, HOME)
    steady, noisy = (explain_passages(each, texts) for each in (answer, sampling(answer, 0)))
    assert findings(steady) == findings(noisy) == sources
    assert steady.effects[0].stderr < 0.002 and noisy.effects[0].stderr > 0.02


def test_parts_of_the_response_have_their_own_sources_from_the_same_queries():
    texts, model = passages(40, HOME, JOB)[0], Recorder(answer)
    home, job = explain_passages(model, texts, target=["Lisbon", "cello"])
    assert (findings(home), findings(job)) == ({texts.index(HOME)}, {texts.index(JOB)})
    assert home.response.text[slice(*home.response.span)] == "Lisbon"
    assert home.queries == len(model.batches) <= 48


def test_a_target_within_a_word_is_another_response():
    e = irframe.explain(
        lambda prompts: ["Nobody" if "who" in each else "No" for each in prompts], "who is", target="No"
    )
    assert e.response.span is None
    assert (e.effects[0].label, e.effects[0].weight) == ("who", pytest.approx(-1, abs=0.01))


def test_the_user_can_give_another_measure_and_the_explanation_names_it():
    def same_length(target, response):
        return len(target) == len(response)

    model = irframe.with_likeness(
        lambda prompts: [str(10 * ("b" in each) + ("a" in each)) for each in prompts], same_length
    )
    e = irframe.explain(model, "a b c")
    assert [each.label for each in e.effects if each.significant] == ["b"]
    assert "The measure is same_length." in " ".join(str(e).split())


def test_a_measure_that_gives_no_number_is_blamed_after_one_call():
    model = Recorder(ask)
    with pytest.raises(irframe.IrframeError, match="measure of likeness gave NaN"):
        irframe.explain(irframe.with_likeness(model, lambda *_: np.nan), HOME)
    assert len(model.seen) == 1


@pytest.mark.parametrize(
    ("target", "clause"),
    [
        (None, 'is led towards that most by "Lisbon"'),
        ("I cannot say.", 'is led away from "I cannot say." most by "Lisbon"'),
        ("Porto", 'no word has a clear effect on "Porto"'),
    ],
)
def test_the_sentence_says_what_the_model_is_led_towards(target, clause):
    said = " ".join(str(irframe.explain(ask, HOME, target=target)).split())
    assert said.startswith(f'The model responds "She is in Lisbon.", and {clause};')


def test_a_budget_that_leaves_no_sample_is_refused():
    with pytest.raises(irframe.IrframeError, match="Raise max_queries="):
        irframe.explain(ask, HOME, max_queries=2)


def test_a_chat_without_plain_text_is_refused():
    with pytest.raises(irframe.IrframeError, match="content is a str"):
        irframe.explain(ask, [{"role": "user", "content": [{"type": "text", "text": HOME}]}])


def test_likeness_minds_words_and_their_order_but_not_case_or_punctuation():
    assert shared_words("Lisbon.", "lisbon") == shared_words("?", "?") == 1
    assert shared_words("a beats b", "b beats a") == pytest.approx(0.6)
    assert shared_words("safe", "not safe") == 0.5 and words_found("safe", "not safe") == 1
    assert shared_words("Lisbon", "") == 0


def test_a_function_of_an_image_is_explained_by_its_segments():
    image = np.zeros((32, 32, 3))
    image[2:5, 2:5] = 1
    model = Recorder(lambda images: ["a star" if each[3, 3, 0] == 1 else "the night" for each in images])
    e = irframe.explain(model, image)
    assert [each.concept.mask[3, 3] for each in e.effects if each.significant] == [True]
    assert e.response.text == "a star" and len(model.seen) <= 48


def test_a_function_of_chats_gets_every_message_with_its_other_fields():
    chat = [
        {"role": "system", "content": " ".join(passages(12, HOME)[0])},
        {"role": "assistant", "content": None, "tool_calls": [{"name": "search"}]},
        {"role": "user", "content": QUESTION, "name": "ann"},
    ]
    model = Recorder(ask_chats)
    e = irframe.explain(model, chat, frozen=[2])
    assert (e.effects[0].label, e.effects[0].concept.part) == (f"system: {HOME}", 0)
    assert all(each[1:] == chat[1:] for each in model.seen)
    assert irframe.Explanation.from_json(e.to_json()).subject.restore() == chat


def test_labels_with_classes_stay_labels():
    e = irframe.explain(
        lambda texts: ["spam" if "win" in each else "ham" for each in texts],
        "win it",
        classes=["ham", "spam"],
    )
    assert (e.units, e.decision, e.response, e.spec.surrogate.name) == ("label", "spam", None, "smooth")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda prompts: "Lisbon", "a list with a string for each"),
        (
            lambda prompts: ["Lisbon" if "a" in each else None for each in prompts],
            "a list with a string for each",
        ),
        (lambda prompts: ["Lisbon"], r"For \d inputs the model returned"),
        (lambda prompts: [" "] * len(prompts), "response is empty"),
    ],
)
def test_what_is_no_response_is_refused(function, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(function, "a b c")


def test_verify_holds_until_the_response_changes():
    prompt = " ".join(passages(10, HOME)[0])
    saved = irframe.Explanation.from_json(irframe.explain(ask, prompt).to_json())
    assert irframe.verify(saved, ask)
    changed = irframe.verify(saved, lambda prompts: [each + " Truly." for each in ask(prompts)])
    assert changed.differences == [
        "The response was 'She is in Lisbon.', and is now 'She is in Lisbon. Truly.'."
    ]


def test_many_prompts_are_explained_as_each_is_alone_and_can_be_summarised():
    prompts = [" ".join(passages(10, source)[0]) for source in (HOME, JOB)]
    many = irframe.Explainer(ask).explain_many(prompts)
    assert many == [irframe.explain(ask, each) for each in prompts]
    assert HOME.lower() in str(irframe.summarise(many))


def test_every_view_has_the_prompt_the_response_and_the_part_as_text():
    e = irframe.explain(
        lambda prompts: [f"<b>\x1b {each}" for each in ask(prompts)], f"{HOME} {JOB}", target="cello"
    )
    assert r"<b>\x1b She is in Lisbon. A [cello] is hers." in str(e) and "the [cello]+." in str(e)
    assert '&lt;b&gt;\\x1b She is in Lisbon. A <strong class="explained">cello</strong> is' in e.to_html()
    assert any("A [cello] is hers." in each.get_text() for each in e.plot().axes[0].texts)


def test_the_command_line_explains_resumes_and_verifies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prompts.txt").write_text(f"{HOME}\n{JOB}\n")
    model = ["--model", f"{__name__}:ask"]
    for arguments in 2 * [["explain", "prompts.txt", "-o", "all.jsonl"]] + [["verify", "all.jsonl"]]:
        result = CliRunner().invoke(main, arguments + model)
        assert result.exit_code == 0, result.output
    lines = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert [each["effects"][0]["label"] for each in lines] == ["Lisbon", "cello"]


def test_the_command_line_takes_a_chat_with_a_frozen_role_and_a_target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chat = [{"role": "system", "content": f"{HOME} {JOB}"}, {"role": "user", "content": QUESTION}]
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    flags = ["--model", f"{__name__}:ask_chats", "--frozen", "user", "--target", "cello", "--json"]
    e = irframe.Explanation.from_json(CliRunner().invoke(main, ["explain", "chat.json", *flags]).stdout)
    assert e.effects == irframe.explain(ask_chats, chat, frozen=["user"], target="cello").effects
    assert e.effects[0].label == "system: cello"


def test_an_audit_says_that_it_needs_numbers():
    with pytest.raises(irframe.IrframeError, match="numbers or labels"):
        irframe.audit.compare(
            irframe.with_likeness(ask, shared_words),
            [HOME, JOB],
            specs={"a": irframe.Spec(), "b": irframe.Spec(seed=1)},
        )
