"""A transformer that says of each word piece whether it lies in a mention, opens one and closes one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..tagging.tags import QUESTIONS, Tags
from .text_encoder import TextEncoder
from .threads import one_thread
from .word_pieces import Input, Pieces
from .wrapper import weights_of, with_weights

_WINDOW = 94  # word pieces
_SHORTEST_WINDOW = 20
_MOST_SPECIALS = 2
_RARE = -3.0  # the logit of every answer before training
_WEIGHTS = "tagger.safetensors"


class Tagger(nn.Module):
    def __init__(self, encoder: TextEncoder) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(encoder.width, len(QUESTIONS))
        nn.init.constant_(self.head.bias, _RARE)
        self._opening = encoder.pieces.joined([-1]).ids.index(-1)  # the special tokens before the text
        self.eval()

    @classmethod
    def pretrained(cls, name: str, layers: int) -> Self:
        encoder = TextEncoder.pretrained(name, max_tokens=_WINDOW + _MOST_SPECIALS).shortened(layers)
        encoder.freeze_word_pieces()
        return cls(encoder)

    def tags(self, text: str) -> Tags:
        """One document at a time and on one thread, so that no result depends on the batch or on the process."""
        pieces = self.encoder.pieces(text)
        windows = list(self.windows(text, pieces))
        if not windows:
            return Tags([], [], np.zeros((0, len(QUESTIONS))))
        with torch.no_grad(), one_thread():
            return Tags(pieces.starts, pieces.ends, self([input_ for input_, _ in windows]).numpy())

    def windows(self, text: str, pieces: Pieces) -> Iterator[tuple[Input, slice]]:
        """Whole sentences where they fit. Segment 1 marks capitals, which an uncased encoder would not see."""
        ids, starts, ends = pieces
        first = 0
        while first < len(ids):
            end = min(first + _WINDOW, len(ids))
            if end < len(ids):
                cuts = range(end, first + _SHORTEST_WINDOW, -1)
                end = next((at for at in cuts if starts[at] > ends[at - 1] and text[ends[at - 1] - 1] in ".!?"), end)
            input_, written = (
                self.encoder.pieces.joined(ids[first:end]),
                zip(starts[first:end], ends[first:end], strict=True),
            )
            for at, (start, stop) in enumerate(written, self._opening):
                input_.segments[at] = int(text[start:stop] != text[start:stop].lower())
            yield input_, slice(first, end)
            first = end

    def forward(self, inputs: Sequence[Input]) -> Tensor:
        """The logits of all the inputs' word pieces, end to end."""
        specials = self.encoder.pieces.specials(1)
        rows = zip(self.encoder(inputs, self._padded_logits), inputs, strict=True)
        return torch.cat([row[self._opening :][: len(each.ids) - specials] for row, each in rows])

    def _padded_logits(self, states: Tensor, inputs: Sequence[Input]) -> Tensor:
        return functional.pad(self.head(states), (0, 0, 0, self._opening + _WINDOW - states.shape[1]))

    def files(self) -> dict[str, bytes]:
        return self.encoder.blueprint() | {_WEIGHTS: weights_of(self)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        tagger = cls(TextEncoder.from_blueprint(files))
        with_weights(tagger, files[_WEIGHTS])
        return tagger
