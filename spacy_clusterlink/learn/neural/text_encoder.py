"""A Hugging Face encoder that knows the mention markers."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from ...errors import ClusterlinkError, bad_input, first_sentence
from ..progress import tracked
from .batching import by_length, equal_inputs, packed
from .precision import in_mixed_precision
from .pretrained import load_pretrained
from .word_pieces import END, START, Input, WordPieces

_CONFIG, _TOKENIZER = "encoder.json", "tokenizer.json"
_TOKENS_AT_ONCE = 4096
_LAYERS_AS_IN_BERT = ("bert", "electra", "roberta", "xlm-roberta")
_TAKES_PAIRWISE_MASKS = int(transformers.__version__.partition(".")[0]) >= 5

Pooling = Callable[[Tensor, Sequence[Input]], Tensor]  # from (inputs, tokens, width) to (inputs, any width)


class TextEncoder(nn.Module):
    def __init__(self, transformer: Any, pieces: WordPieces) -> None:
        super().__init__()
        self.transformer, self.pieces = transformer, pieces
        if getattr(transformer, "pooler", None) is not None:
            transformer.pooler = None
        table = transformer.get_input_embeddings().weight.detach()
        self.markers = nn.Parameter(torch.randn_like(table[:2]) * table.std())
        self.width: int = transformer.config.hidden_size
        self._task = ""

    @classmethod
    def pretrained(cls, name: str, *, max_tokens: int) -> Self:
        """`name` is a folder, or a model on the Hugging Face hub, which is then downloaded."""
        source = str(Path(name).expanduser()) if name.startswith("~") else name
        try:
            transformer, tokenizer = load_pretrained(source)
            encoder = cls(transformer, WordPieces(tokenizer.backend_tokenizer.to_str()))
        except Exception as error:  # the hub, the files and the model's own code each fail in their own ways
            cure = (
                "Name a Hugging Face encoder or its folder, with safetensors weights and a fast tokenizer. "
                "docs/training.md shows how to convert pickled weights"
            )
            raise bad_input(name, None, f"the encoder does not load ({first_sentence(error)})", cure) from error
        most = min(getattr(transformer.config, "max_position_embeddings", 512), tokenizer.model_max_length)
        if max_tokens > most:
            raise ClusterlinkError(f"{name} reads at most {most} tokens, not {max_tokens}. Lower 'max_tokens'.")
        return encoder

    def blueprint(self) -> dict[str, bytes]:
        """The files from which `from_blueprint` makes this encoder again, without its weights."""
        config = {key: value for key, value in self.transformer.config.to_dict().items() if key != "_name_or_path"}
        return {_CONFIG: json.dumps(config, default=str).encode(), _TOKENIZER: self.pieces.saved.encode()}

    @classmethod
    def from_blueprint(cls, files: Mapping[str, bytes]) -> Self:
        config = AutoConfig.for_model(**json.loads(files[_CONFIG]))
        return cls(AutoModel.from_config(config, dtype=torch.float32), WordPieces(files[_TOKENIZER].decode()))

    def shortened(self, layers: int) -> Self:
        """A copy of its first layers. Attention has no dropout there, which makes a CPU's steps much quicker."""
        config = deepcopy(self.transformer.config)
        config.num_hidden_layers = min(layers, config.num_hidden_layers)
        config.attention_probs_dropout_prob = 0.0
        transformer = AutoModel.from_config(config, dtype=torch.float32)
        transformer.load_state_dict(self.transformer.state_dict(), strict=False)
        return type(self)(transformer, self.pieces)

    def freeze_word_pieces(self) -> None:
        """Their table is most of a small encoder, and updating it is most of the cost of a step."""
        self.transformer.get_input_embeddings().requires_grad_(False)

    @contextmanager
    def showing_progress(self, task: str) -> Iterator[None]:
        self._task = task
        try:
            yield
        finally:
            self._task = ""

    def forward(self, inputs: Sequence[Input], pooling: Pooling) -> Tensor:
        """A row for each input, of which there must be one. Inputs of like length run together.

        Outside training, equal inputs run once, and there are shortcuts that change only the rounding.
        """
        groups = [[position] for position in range(len(inputs))] if self.training else equal_inputs(inputs)
        rows, order = [], []
        batches = list(by_length([len(inputs[group[0]].ids) for group in groups], _TOKENS_AT_ONCE))
        for batch in tracked(batches, self._task) if self._task else batches:
            distinct = [inputs[groups[number][0]] for number in batch]
            states = self._states(distinct) if self.training else self._quick_states(distinct, pooling)
            positions = [position for number in batch for position in groups[number]]
            if len(positions) > len(batch):
                states = states[[row for row, number in enumerate(batch) for _ in groups[number]]]
            rows.append(pooling(states, [inputs[position] for position in positions]))
            order += positions
        return torch.cat(rows)[torch.tensor(order).argsort()]

    def _quick_states(self, inputs: Sequence[Input], pooling: Pooling) -> Tensor:
        config = self.transformer.config
        if config.model_type not in _LAYERS_AS_IN_BERT or getattr(config, "is_decoder", False):
            return self._states(inputs)
        can_pack = config.model_type == "bert" and _TAKES_PAIRWISE_MASKS  # other kinds number positions differently
        if can_pack and (rows := packed([len(each.ids) for each in inputs])):
            return self._packed_states(inputs, rows)
        if pooling is not first_token or config.chunk_size_feed_forward:
            return self._states(inputs)
        # After the last attention, no token affects another.
        with self.transformer.encoder.layer[-1].attention.output.register_forward_pre_hook(_keep_first_token):
            return self._states(inputs)

    def _states(self, inputs: Sequence[Input]) -> Tensor:
        ids, segments = (self._padded(rows) for rows in zip(*inputs, strict=True))
        return self._run(ids, segments, attention_mask=self._padded([1] * len(each.ids) for each in inputs))

    def _packed_states(self, inputs: Sequence[Input], rows: list[list[int]]) -> Tensor:
        """Several inputs share a row. Each counts its own positions, and attends only to itself."""
        tokens = [[(n, at) for n in row for at in range(len(inputs[n].ids))] for row in rows]
        ids = self._padded([inputs[n].ids[at] for n, at in row] for row in tokens)
        segments = self._padded([inputs[n].segments[at] for n, at in row] for row in tokens)
        positions = self._padded([at for _, at in row] for row in tokens)
        owners = self._padded([n + 1 for n, _ in row] for row in tokens)  # the padding's is 0
        mask = torch.where(owners[:, None, :, None] == owners[:, None, None, :], 0.0, -torch.inf)
        states = self._run(ids, segments, attention_mask=mask, position_ids=positions)
        unpacked = states.new_zeros(len(inputs), max(len(each.ids) for each in inputs), states.shape[-1])
        is_real = owners > 0
        unpacked[owners[is_real] - 1, positions[is_real]] = states[is_real]
        return unpacked

    def _padded(self, rows: Iterable[list[int]]) -> Tensor:
        listed = list(rows)
        length = max(map(len, listed))
        return torch.tensor([row + [0] * (length - len(row)) for row in listed], device=self.markers.device)

    def _run(self, ids: Tensor, segments: Tensor, **extra: Tensor) -> Tensor:
        vectors = self.transformer.get_input_embeddings()(ids.clamp(min=0))
        for marker, vector in zip((START, END), self.markers, strict=True):
            vectors = torch.where((ids == marker).unsqueeze(-1), vector, vectors)
        if getattr(self.transformer.config, "type_vocab_size", 0) > 1:
            extra["token_type_ids"] = segments
        run = partial(self.transformer, inputs_embeds=vectors, **extra)
        return in_mixed_precision(lambda: run().last_hidden_state, ids.device, is_training=self.training)


def _keep_first_token(module: nn.Module, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(states[:, :1] for states in arguments)


def first_token(states: Tensor, inputs: Sequence[Input]) -> Tensor:
    return states[:, 0]


def stretch_means(states: Tensor, stretches: Sequence[Sequence[tuple[int, int]]]) -> Tensor:
    """The mean state of each stretch of tokens, joined end to end. Each input has equally many stretches."""
    starts, ends = torch.tensor(stretches, device=states.device).unsqueeze(-1).unbind(2)
    places = torch.arange(states.shape[1], device=states.device)
    return ((((places >= starts) & (places < ends)) / (ends - starts)).to(states.dtype) @ states).flatten(1)


def mention_means(states: Tensor, inputs: Sequence[Input]) -> Tensor:
    return stretch_means(states, [each.mentions() for each in inputs])


def token_means(states: Tensor, inputs: Sequence[Input]) -> Tensor:
    return stretch_means(states, [[(0, len(each.ids))] for each in inputs])
