"""Tiny language models with random weights, and a tokenizer of bytes that joins a few of them."""

from functools import cache

import pytest

TEMPLATE = (
    "{% for each in messages %}<s>{{ each.role }}\n{{ each.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
PROMPT = "Anna lives in Oslo. The cat sat on the mat. Where does Anna live?"
_SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.3}
_CONFIGS = {
    "GPT2": {**_SIZES, "max_position_embeddings": 256},
    "Llama": {**_SIZES, "intermediate_size": 16, "max_position_embeddings": 256},
    "T5": {
        "d_model": 16,
        "d_kv": 8,
        "d_ff": 16,
        "num_layers": 1,
        "num_heads": 2,
        "decoder_start_token_id": 3,
    },
    "Bart": {
        **{
            f"{side}coder_{size}": 2
            for side in ("en", "de")
            for size in ("layers", "attention_heads", "ffn_dim")
        },
        "d_model": 16,
        "max_position_embeddings": 256,
        "init_std": 0.3,
        "forced_eos_token_id": None,
    },
}


@cache
def tokenizer():
    tokenizers, transformers = pytest.importorskip("tokenizers"), pytest.importorskip("transformers")
    backend = tokenizers.ByteLevelBPETokenizer()
    backend.train_from_iterator(
        [PROMPT] * 2, 320, special_tokens=["<pad>", "<s>", "</s>"], show_progress=False
    )
    specials = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend._tokenizer, chat_template=TEMPLATE, **specials
    )


def network(family):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    tokens = {"vocab_size": len(tokenizer()), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = getattr(transformers, f"{family}Config")(**tokens | _CONFIGS[family])
    loader = (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    )
    model = loader.from_config(config).eval()
    model.generation_config.update(max_new_tokens=6, min_new_tokens=6, no_repeat_ngram_size=2)
    # It keeps to whole words, which start with a space, so that its responses have parts.
    spellings = map(tokenizer().decode, range(len(tokenizer())))
    model.generation_config.suppress_tokens = [
        token for token, spelt in enumerate(spellings) if not (spelt[0] == " " and spelt[1:].isalpha())
    ]
    return model


def pipeline(family="GPT2", **settings):
    transformers = pytest.importorskip("transformers")
    return transformers.pipeline("text-generation", model=network(family), tokenizer=tokenizer(), **settings)
