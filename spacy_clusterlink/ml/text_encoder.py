"""A Hugging Face encoder that knows the mention markers."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from ..errors import ClusterlinkError, bad_input, first_sentence
from .word_pieces import END, START, Input, WordPieces

_CONFIG, _TOKENIZER = "encoder.json", "tokenizer.json"
_TOKENS_AT_ONCE = 4096

Pooling = Callable[[Tensor, Sequence[Input]], Tensor]  # from (inputs, tokens, width) to (inputs, any width)


class _WithoutPickles:
    @staticmethod
    def from_pretrained(source: str, **settings: Any) -> Any:
        return AutoModel.from_pretrained(source, use_safetensors=True, dtype=torch.float32, **settings)


class TextEncoder(nn.Module):
    def __init__(self, transformer: Any, pieces: WordPieces) -> None:
        super().__init__()
        self.transformer, self.pieces = transformer, pieces
        if getattr(transformer, "pooler", None) is not None:
            transformer.pooler = None
        table = transformer.get_input_embeddings().weight.detach()
        self.markers = nn.Parameter(torch.randn_like(table[:2]) * table.std())
        self.width: int = transformer.config.hidden_size

    @classmethod
    def pretrained(cls, name: str, *, max_tokens: int) -> Self:
        """`name` is a folder, or a model on the Hugging Face hub, which is then downloaded."""
        source = str(Path(name).expanduser()) if name.startswith("~") else name
        try:
            loaded = huggingface_from_pretrained(source, {"use_fast": True}, {}, model_cls=_WithoutPickles)
            encoder = cls(loaded.transformer, WordPieces(loaded.tokenizer.backend_tokenizer.to_str()))
        except Exception as error:  # the hub, the files and the model's own code each fail in their own ways
            cure = "Name a Hugging Face encoder or its folder, with safetensors weights and a fast tokenizer"
            raise bad_input(name, None, f"the encoder does not load ({first_sentence(error)})", cure) from error
        most = min(
            getattr(loaded.transformer.config, "max_position_embeddings", 512), loaded.tokenizer.model_max_length
        )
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

    def freeze_word_pieces(self) -> None:
        """Their table is most of a small encoder, and updating it is most of the cost of a step."""
        self.transformer.get_input_embeddings().requires_grad_(False)

    def forward(self, inputs: Sequence[Input], pooling: Pooling) -> Tensor:
        """A row for each input, of which there must be one. Inputs of like length run together."""
        batches = list(_by_length(inputs))
        chosen = ([inputs[position] for position in batch] for batch in batches)
        rows = torch.cat([pooling(self._states(batch), batch) for batch in chosen])
        return rows[torch.tensor([position for batch in batches for position in batch]).argsort()]

    def _states(self, inputs: Sequence[Input]) -> Tensor:
        length, device = max(len(each.ids) for each in inputs), self.markers.device

        def padded(rows: Iterator[list[int]]) -> Tensor:
            return torch.tensor([row + [0] * (length - len(row)) for row in rows], device=device)

        ids = padded(each.ids for each in inputs)
        vectors = self.transformer.get_input_embeddings()(ids.clamp(min=0))
        for marker, vector in zip((START, END), self.markers, strict=True):
            vectors = torch.where((ids == marker).unsqueeze(-1), vector, vectors)
        extra = {"attention_mask": padded([1] * len(each.ids) for each in inputs)}
        if getattr(self.transformer.config, "type_vocab_size", 0) > 1:
            extra["token_type_ids"] = padded(each.segments for each in inputs)
        return self.transformer(inputs_embeds=vectors, **extra).last_hidden_state


def _by_length(inputs: Sequence[Input]) -> Iterator[list[int]]:
    batch: list[int] = []
    for position in sorted(range(len(inputs)), key=lambda position: len(inputs[position].ids)):
        if batch and (len(batch) + 1) * len(inputs[position].ids) > _TOKENS_AT_ONCE:
            yield batch
            batch = []
        batch.append(position)
    yield batch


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
