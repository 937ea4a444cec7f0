"""Language models in transformers, checked against the library's own generation and loss."""

import numpy as np
import pytest

import irframe
from irframe.cli.models import load_model
from tests.generation.networks import PROMPT, network, pipeline, tokenizer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

FAMILIES = ["GPT2", "Llama", "T5", "Bart"]
CHAT = [
    {"role": "system", "content": "Anna lives in Oslo."},
    {"role": "user", "content": "Where does Anna live?"},
]


def encode(text):
    return tokenizer()(text)["input_ids"]


def by_loss(model, prompt, response, skip=0):
    """The log-probability of a response's tokens from `skip` on."""
    labels = [-100] * skip + response[skip:]
    if not model.config.is_encoder_decoder:
        inputs = {"input_ids": prompt + response, "labels": [-100] * len(prompt) + labels}
    else:
        start = model.generation_config.decoder_start_token_id
        inputs = {"input_ids": prompt, "labels": labels, "decoder_input_ids": [start, *response[:-1]]}
    with torch.no_grad():
        loss = model(**{name: torch.tensor([each]) for name, each in inputs.items()}).loss
    return -loss.item() * (len(response) - skip)


def generated(model, prompt):
    sequence = model.generate(torch.tensor([prompt]), do_sample=False)[0].tolist()
    return sequence[1 if model.config.is_encoder_decoder else len(prompt) :]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_score_is_the_librarys_loss_for_that_prompt_alone(family):
    model = network(family)
    trace = irframe.Explainer((model, tokenizer()), max_queries=24).trace(PROMPT)
    e, response = trace.explanation, generated(model, encode(PROMPT))
    assert e.response.text == tokenizer().decode(response) and e.units == "log-probability"
    prompts = [PROMPT, *trace.space.inputs(trace.design.points)]
    wanted = [by_loss(model, encode(each), response) for each in prompts]
    assert len({len(encode(each)) for each in prompts}) > 3
    np.testing.assert_allclose([e.prediction, *trace.design.target], wanted, rtol=1e-5)
    assert e.intercept + sum(each.weight for each in e.effects) == pytest.approx(e.prediction)


@pytest.mark.parametrize("family", ["GPT2", "T5"])
def test_targets_are_parts_or_other_responses_and_share_their_queries(family):
    model = network(family)
    response = generated(model, encode(PROMPT))
    part, whole = tokenizer().decode(response[2:4]).strip(), tokenizer().decode(response).strip()
    found = irframe.explain((model, tokenizer()), PROMPT, target=[part, "Rome", whole], max_queries=20)
    other = encode("Rome" if family == "T5" else " Rome")
    wanted = [by_loss(model, encode(PROMPT), *each) for each in ((response[:4], 2), (other,), (response,))]
    np.testing.assert_allclose([e.prediction for e in found], wanted, rtol=1e-5)
    assert found[0].response.text[slice(*found[0].response.span)] == found[0].target == part
    assert found[1].response.span is None and {e.queries for e in found} == {20}
    assert irframe.verify(irframe.Explanation.from_json(found[1].to_json()), (model, tokenizer()))


def test_a_part_is_scored_by_all_the_bytes_of_its_characters():
    adapter, tokens = irframe.adapt((network("GPT2"), tokenizer())), encode("Anna \u732b sat")
    assert tokenizer().decode(tokens[adapter._covering(tokens, 5, 6)]) == "\u732b"


def test_a_pipeline_responds_once_with_its_own_settings_and_never_samples(monkeypatch):
    generator, calls = pipeline(prefix="The cat. ", max_new_tokens=3, min_new_tokens=3, do_sample=True), []
    (own,) = generator(PROMPT, do_sample=False, return_full_text=False)
    generate = generator.model.generate
    monkeypatch.setattr(generator.model, "generate", lambda **given: calls.append(1) or generate(**given))
    e = irframe.explain(generator, PROMPT, max_queries=16)
    assert (e.response.text, len(calls)) == (own["generated_text"], 1)
    assert e.prediction == pytest.approx(
        by_loss(generator.model, encode("The cat. " + PROMPT), encode(e.response.text))
    )


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("prefill", [[], [{"role": "assistant", "content": "Anna lives"}]])
def test_the_chat_template_and_what_is_frozen_are_in_every_prompt(prefill, bare):
    generator, chat = pipeline("Llama"), CHAT + prefill
    model = (generator.model, tokenizer()) if bare else generator
    e = irframe.explain(model, chat, frozen=["user", "assistant"][: 1 + len(prefill)])

    def tokens(messages):
        ending = {"continue_final_message" if prefill else "add_generation_prompt": True}
        return encode(tokenizer().apply_chat_template(messages, tokenize=False, **ending))

    response = generated(generator.model, tokens(chat))
    emptied = [{"role": "system", "content": "."}, *chat[1:]]
    wanted = [by_loss(generator.model, tokens(each), response) for each in (chat, emptied)]
    np.testing.assert_allclose([e.prediction, e.intercept], wanted, rtol=1e-5)
    assert {(each.concept.part, each.label) for each in e.effects} == {
        (0, f"system: {word}") for word in ("Anna", "lives", "in", "Oslo")
    }
    assert (e.stopped, e.queries, e.held[0]) == ("exact", 16, "user")
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda: pipeline("GPT2"), 300),
        (lambda: pipeline("Llama"), 300),
        (lambda: (network("Bart"), tokenizer()), 300),
        (lambda: pipeline(handle_long_generation="hole"), 300),
        (lambda: pipeline(tokenizer_encode_kwargs={"truncation": True, "max_length": 40}), 60),
    ],
)
def test_a_prompt_longer_than_the_model_reads_is_refused_before_any_query(model, words):
    model = model()
    irframe.adapt(model)._network.register_forward_pre_hook(lambda *_: pytest.fail("The model was asked."))
    with pytest.raises(
        irframe.IrframeError, match=rf"prompt has {words} tokens, and the model .* reads at most"
    ):
        irframe.explain(model, " cat" * words)


def test_a_target_longer_than_the_model_reads_is_blamed_and_not_the_prompt():
    with pytest.raises(irframe.IrframeError, match=r"target has 300 tokens.*Shorten the target"):
        irframe.explain(pipeline(), PROMPT, target=" cat" * 300)


def test_blank_lines_that_end_a_response_are_neither_scored_nor_shown(monkeypatch):
    model, prompt, said = network("GPT2"), encode(PROMPT), encode(" cat sat")
    monkeypatch.setattr(model, "generate", lambda **_: torch.tensor([prompt + said + encode("\n" * 9) + [2]]))
    e = irframe.explain((model, tokenizer()), PROMPT, max_queries=8)
    assert (e.response.text, e.prediction) == (" cat sat", pytest.approx(by_loss(model, prompt, said)))


def test_a_response_stops_where_the_model_reads_no_further():
    e = irframe.explain(pipeline(), " cat" * 253, max_queries=4)
    assert len(encode(e.response.text)) == 3


@pytest.mark.parametrize(
    ("instance", "settings", "message"),
    [
        (PROMPT, {"target": 3}, "a part of the response"),
        (PROMPT, {"threshold": 0.5}, "Leave threshold= out"),
        (PROMPT, {"classes": ["a", "b"]}, "Leave classes= out"),
        (np.zeros((16, 16)), {}, "takes a prompt"),
        ([1, 2], {"data": np.eye(2)}, "not explained for a table"),
    ],
)
def test_what_makes_no_sense_for_a_generator_is_refused_before_any_query(instance, settings, message):
    generator = pipeline()
    generator.model.register_forward_pre_hook(lambda *_: pytest.fail("The model was asked."))
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(generator, instance, **settings)


@pytest.mark.parametrize("family", ["GPT2", "T5"])
def test_a_saved_generator_loads_by_name_and_finds_its_own_tokenizer(family, tmp_path):
    for each in (network(family), tokenizer()):
        each.save_pretrained(tmp_path)
    e = irframe.explain(load_model(f"hf:{tmp_path}"), "Anna lives in")
    assert e.effects == irframe.explain((network(family), tokenizer()), "Anna lives in").effects
    with pytest.raises(irframe.IrframeError, match=r"\(model, tokenizer\)"):
        irframe.explain(network(family), PROMPT)


def test_many_prompts_each_get_their_own_response():
    explainer, prompts = irframe.Explainer(pipeline()), ["Anna lives in", "The cat sat"]
    assert explainer.explain_many(prompts) == [explainer.explain(each) for each in prompts]


def test_flan_t5_owes_its_answer_to_one_word_of_one_sentence():
    model = load_model("hf:google/flan-t5-small")
    question = "Question: Where does Maria live?"
    notes = (
        "The office closes at six. Parking is free. Maria moved to Lisbon in May. The lift is out of order."
    )
    e = irframe.explain(
        model, f"{notes} Lunch is served at noon.\n{question}", frozen=[question], max_queries=64
    )
    assert (e.response.text, e.effects[0].label) == ("Lisbon", "Lisbon")
    assert e.effects[0].significant and "The lift is out of order." in [each.label for each in e.effects]
