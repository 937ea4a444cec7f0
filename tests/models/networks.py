"""Tiny pipelines with random weights."""

import pytest

WORDS = ["good", "bad", "not", "film"]
LABELS = {0: "zebra", 1: "ant", 2: "moth"}


def text_pipeline(config=None, family="Bert", **settings):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    vocabulary = {word: at for at, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    usual = {"id2label": LABELS, "max_position_embeddings": 16, "initializer_range": 0.5, "pad_token_id": 0}
    config = getattr(transformers, f"{family}Config")(vocab_size=9, **sizes | usual | (config or {}))
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, model_max_length=12)
    return transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, **settings)


def image_pipeline(config=None, **settings):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    config = {"embedding_size": 4, "hidden_sizes": [8], "depths": [1], "id2label": LABELS} | (config or {})
    return transformers.pipeline(
        "image-classification",
        model=transformers.ResNetForImageClassification(transformers.ResNetConfig(**config)).eval(),
        image_processor=transformers.ConvNextImageProcessor(size={"shortest_edge": 32}),
        **settings,
    )
