"""transformers' models that generate text.

The model responds once. The tokens that it chose are then scored under each other prompt, in one pass.
"""

import inspect
import os.path
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, cast

import numpy as np

from irframe import Adapter, Floats, Scoring, Target
from irframe.api.libraries import is_a
from irframe.errors import InputError, ModelError, blame, brief
from irframe_builtins._recipes import SOURCES
from irframe_builtins.adapters import tensors
from irframe_builtins.adapters.texts import position_limit, sub_batches

# The tokens in one call of the network, and the most of them that may be padding.
_ON_CPU, _ON_DEVICE = (1024, 32), (8192, 512)
_NEW_TOKENS = 256  # as a pipeline's default
_UNSPACED = "\u2e80"  # from here on are the East Asian scripts


class _Generated(str):
    """A response, with the tokens that spell it. Encoding it again could give others."""

    tokens: list[int]


class GeneratorAdapter(Adapter):
    """A text-generation pipeline, a causal or sequence-to-sequence model, or a pair of that and its tokenizer.

    It responds with its own settings, but without sampling. `--model hf:NAME` loads one.
    """

    outputs = "responses"
    defaults: ClassVar = {**SOURCES, "sampler": "disputed", "tokeniser": "nested", "max_queries": 96}
    knows_reach = True  # a prompt that it cannot read whole is refused
    batch_size = 1024
    _bfloat16 = False

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._pipeline: Any = (
            model if is_a(model, "transformers.pipelines.text_generation", "TextGenerationPipeline") else None
        )
        self._network, tokenizer = _parts(model)
        self._tokenizer = tokenizer or _tokenizer_of(self._network)
        config = self._network.config
        self._encodes = bool(config.is_encoder_decoder)
        # Rotary positions have no table to run out of, but past the stated length a model's output is noise.
        self._limit = position_limit(self._network) or getattr(config, "max_position_embeddings", None)

    @classmethod
    def claims(cls, model: Any) -> bool:
        network = _parts(model)[0]
        return (
            is_a(network, "transformers.modeling_utils", "PreTrainedModel")
            and network.can_generate()
            and network.main_input_name == "input_ids"
            and (network is model or isinstance(model, tuple) or "Generation" in str(type(model).__mro__))
        )

    @property
    def name(self) -> str:
        return str(self._network.name_or_path or type(self._network).__name__)

    @property
    def device(self) -> Any:
        return self._network.device

    def __call__(self, batch: Any) -> list[str]:
        with tensors.inferring(self._network, bfloat16=self._bfloat16):
            for prompt in self._checked(batch):
                self._check_length(prompt, 1)
            return list(map(self._respond, batch))

    def scoring(self, batch: Any, response: str, targets: Sequence[Target]) -> Scoring:
        responses: dict[tuple[int, ...], list[tuple[int, slice]]] = {}
        for column, target in enumerate(targets):
            tokens = (
                cast(_Generated, response).tokens
                if target.span
                else self._continuation(batch[0], target.text)
            )
            whole = target.span is None or target.text == response.strip()
            part = slice(0, len(tokens)) if whole else self._covering(tokens, *cast(Any, target.span))
            responses.setdefault(tuple(tokens), []).append((column, part))

        def score(batch: Any) -> Floats:
            scores = np.empty((len(batch), len(targets)))
            with tensors.inferring(self._network, bfloat16=self._bfloat16):
                prompts = list(map(self._encoded, batch))
                for tokens, parts in responses.items():
                    logs = self._log_probabilities(
                        prompts, list(tokens[: max(part.stop for _, part in parts)])
                    )
                    for column, part in parts:
                        scores[:, column] = logs[:, part].sum(axis=1)
            return scores

        self._check_length(batch[0], max(map(len, responses)))
        return Scoring(score, score(batch)[0].tolist(), "log-probability")

    def _checked(self, batch: Any) -> list[Any]:
        one = batch[0] if isinstance(batch, list) else None
        chat = isinstance(one, list) and all(isinstance(each, Mapping) for each in one)
        if not chat and not isinstance(one, str):
            raise InputError(f"The model {self.name} takes a prompt, as a str or as a list of chat messages.")
        if chat and not self._tokenizer.chat_template:
            raise InputError(f"The model {self.name} has no chat template. Give its prompt as a str.")
        return list(batch)

    def _preprocessed(self, prompt: Any, *, whole: bool) -> list[int]:
        from transformers.pipelines.text_generation import Chat

        given = prompt if isinstance(prompt, str) else Chat(prompt)
        options = self._pipeline._preprocess_params
        encoding = options.get("tokenizer_encode_kwargs", {}) | {"verbose": False}
        if whole:
            options = options | {"handle_long_generation": None}
            encoding |= {"truncation": False, "padding": False}
        inputs = self._pipeline.preprocess(given, **options | {"tokenizer_encode_kwargs": encoding})
        return list(inputs["input_ids"][0].tolist())

    def _encoded(self, prompt: Any) -> list[int]:
        """Never cut short, since removing words would then bring unread ones into view."""
        if self._pipeline:
            tokens = self._preprocessed(prompt, whole=True)
        elif isinstance(prompt, str):
            prefix = getattr(self.model, "prefix", None) or ""
            tokens = self._tokenizer(prefix + prompt, verbose=False)["input_ids"]
        else:
            goes_on = prompt[-1]["role"] == "assistant"
            tokens = self._tokenizer.apply_chat_template(
                prompt, add_generation_prompt=not goes_on, continue_final_message=goes_on, return_dict=True
            )["input_ids"]
        return list(tokens) or [self._first_token("bos_token_id", "eos_token_id", "pad_token_id")]

    def _first_token(self, *names: str) -> int:
        """What generate() starts from."""
        found = (
            getattr(owner, name, None)
            for name in names
            for owner in (self._network.generation_config, self._tokenizer)
        )
        return int(np.ravel(next((each for each in found if each is not None), 0))[0])

    def _check_length(self, prompt: Any, response: int) -> None:
        """`response` is how many tokens must fit after it."""
        count = most = len(self._encoded(prompt))
        if self._pipeline:
            most = len(self._preprocessed(prompt, whole=False))
        if self._limit:
            most = min(most, self._limit - (0 if self._encodes else response))
        if self._limit and response >= self._limit + self._encodes:
            raise InputError(
                f"The target has {response:,} tokens, and the model {self.name} reads at most "
                f"{self._limit:,}. Shorten the target."
            )
        if count > most:
            raise InputError(
                f"The prompt has {count:,} tokens, and the model {self.name} reads at most {most:,}"
                f"{'' if self._encodes else ' before its response'}. Shorten the prompt."
            )

    def _respond(self, prompt: Any) -> _Generated:
        import torch
        from transformers import StoppingCriteriaList

        def full(tokens: Any, *_: Any, **__: Any) -> Any:
            return torch.full(
                (len(tokens),), tokens.shape[1] >= (self._limit or np.inf), device=tokens.device
            )

        tokens = torch.tensor([self._encoded(prompt)], device=self.device)
        inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        own = getattr(self.model, "_forward_params", {})
        stops = StoppingCriteriaList([*own.get("stopping_criteria", ()), full])
        options = own | {"do_sample": False, "num_return_sequences": 1, "stopping_criteria": stops}
        if self._pipeline:
            sequence = self._pipeline.forward(inputs | {"prompt_text": prompt}, **options)[
                "generated_sequence"
            ][0]
        else:
            if not {"max_length", "max_new_tokens"} & {*own, *self._network.generation_config.to_diff_dict()}:
                options["max_new_tokens"] = _NEW_TOKENS
            sequence = self._network.generate(**inputs | options | {"return_dict_in_generate": False})
        new = self._unended(sequence[0, 1 if self._encodes else tokens.shape[1] :].tolist())
        response = _Generated(self._decoded(new))
        response.tokens = new
        return response

    def _decoded(self, tokens: list[int]) -> str:
        return str(
            self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        )

    def _unended(self, tokens: list[int]) -> list[int]:
        """Without the token that ends a response, since a part of one has none, or the blank lines before that."""
        unknown = {self._tokenizer.unk_token_id} - {self._tokenizer.eos_token_id}
        while tokens and tokens[-1] not in unknown and not self._decoded(tokens[-1:]).strip():
            tokens = tokens[:-1]
        return tokens

    def _continuation(self, prompt: Any, text: str) -> list[int]:
        """The tokens of another response. After a prompt that ends in a word, it starts with a space."""
        if self._encodes:
            return self._unended(list(self._tokenizer(text_target=text)["input_ids"]))
        last = (
            prompt if isinstance(prompt, str) else prompt[-1]["content"] * (prompt[-1]["role"] == "assistant")
        )
        spaced = last[-1:].strip() and text[0] not in ".,;:!?)" and max(last[-1], text[0]) < _UNSPACED
        alone, after, plain = (
            list(self._tokenizer(each, add_special_tokens=False)["input_ids"])
            for each in (last[-20:], last[-20:] + " " * bool(spaced) + text, text)
        )
        return after[len(alone) :] if after[: len(alone)] == alone else plain

    def _covering(self, tokens: list[int], start: int, end: int) -> slice:
        """The tokens that spell some characters. One that completes none belongs to the next."""
        whole = self._decoded(tokens)
        spelt = (self._decoded(tokens[:count]) for count in range(len(tokens) + 1))
        edges = np.array([len(os.path.commonprefix([each, whole])) for each in spelt])  # noqa: RUF071
        (inside,) = np.nonzero((edges[:-1] < end) & (np.maximum(edges[1:], edges[:-1] + 1) > start))
        return slice(int(inside[0]), int(inside[-1]) + 1)

    def _log_probabilities(self, prompts: list[list[int]], response: list[int]) -> Floats:
        """(prompts, tokens of the response). Padding goes on the right, where it moves no token's position."""
        import torch
        from torch.nn.utils.rnn import pad_sequence

        takes, count = inspect.signature(self._network.forward).parameters, len(response)
        rows = [torch.tensor(prompt if self._encodes else prompt + response[:-1]) for prompt in prompts]
        found, wanted = np.empty((len(rows), count)), torch.tensor(response, device=self.device)
        lengths = [len(prompt) + count for prompt in prompts]
        for group in sub_batches(lengths, *(_ON_CPU if self.device.type == "cpu" else _ON_DEVICE)):
            inputs = pad_sequence([rows[row] for row in group], True, self._first_token("pad_token_id")).to(
                self.device
            )
            ends = torch.tensor([len(rows[row]) for row in group], device=self.device)[:, None]
            options: dict[str, Any] = {"use_cache": False} if "use_cache" in takes else {}
            places = torch.arange(-count, 0, device=self.device).expand(len(group), -1)
            if self._encodes:
                start = self._first_token("decoder_start_token_id", "bos_token_id")
                options["decoder_input_ids"] = inputs.new_tensor([[start, *response[:-1]]] * len(group))
                options["attention_mask"] = (torch.arange(inputs.shape[1], device=self.device) < ends).long()
            else:  # no token sees those after it, so the padding needs no mask
                options["attention_mask"] = torch.ones_like(inputs)
                places = places + ends - inputs.shape[1]
                if "logits_to_keep" in takes:
                    options["logits_to_keep"] = -int(places.min())
            logits = self._network(input_ids=inputs, **options)["logits"]
            logs = logits[torch.arange(len(group))[:, None], places].float().log_softmax(dim=2)
            found[group] = tensors.to_numpy(logs[:, torch.arange(count), wanted])
        return found


def _parts(model: Any) -> tuple[Any, Any]:
    """The network, and its tokenizer or None."""
    if is_a(model, "transformers.pipelines.base", "Pipeline"):
        return model.model, model.tokenizer
    return (model[0], model[1]) if isinstance(model, tuple) and len(model) == 2 else (model, None)


def _tokenizer_of(network: Any) -> Any:
    from transformers import AutoTokenizer

    advice = "Pass the pair (model, tokenizer)."
    if not network.name_or_path:
        raise ModelError(f"The model {type(network).__name__} does not say where its tokenizer is. {advice}")
    with blame(f"{advice} Loading the tokenizer {brief(network.name_or_path)}", ModelError):
        return AutoTokenizer.from_pretrained(network.name_or_path, trust_remote_code=False)
