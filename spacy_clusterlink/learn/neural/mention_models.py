"""The networks that turn a stream's mentions into vectors."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...streaming.encoders.neural import Passage
from .text_encoder import TextEncoder, first_token, token_means
from .word_pieces import END, START, Input, Pieces


class MentionNetwork(nn.Module):
    """`settings` are its architecture's."""

    def __init__(self, encoder: TextEncoder, settings: dict[str, Any]) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        self._room: int = settings["max_tokens"] - encoder.pieces.specials(1)

    def for_stream(self, passages: Sequence[Passage]) -> Tensor:
        return self(passages)

    def fingerprint(self) -> str:
        """Of the values and not of the files, whose bytes may change with a library's version."""
        digest = sha256(json.dumps(self.settings, sort_keys=True).encode())
        for _, weights in sorted(self.named_parameters(), key=lambda named: named[0]):
            digest.update(weights.detach().cpu().contiguous().numpy().data)
        return digest.hexdigest()

    def _windows(self, passages: Sequence[Passage], extra: int = 0) -> Iterator[Input]:
        """Each mention between its markers, amid as much of its document as fits."""
        texts: dict[str, Pieces] = {}
        for text, start, end, _ in passages:
            if text not in texts:
                texts[text] = self.encoder.pieces(text)
            yield self.encoder.pieces.joined(texts[text].window(start, end, self._room + extra))


class MaskedLM(MentionNetwork):
    """[M[s]; M[e]], the states of a mention's first and last word pieces, in unmarked text."""

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        inputs, ends = [], {}
        for marked in self._windows(passages, extra=2):
            kept = [at for at, id_ in enumerate(marked.ids) if id_ not in (START, END)]
            inputs.append(Input([marked.ids[at] for at in kept], [marked.segments[at] for at in kept]))
            first = min(marked.ids.index(START), len(kept) - 1)  # a mention without pieces takes the next token
            ends[id(inputs[-1])] = [first, max(first, marked.ids.index(END) - 2)]

        def first_and_last(states: Tensor, batch: Sequence[Input]) -> Tensor:
            return torch.stack([row[ends[id(each)]].flatten() for row, each in zip(states, batch, strict=True)])

        return self.encoder(inputs, first_and_last)


class Blink(MentionNetwork):
    """The state of [CLS], with the mention marked."""

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        return self.encoder(list(self._windows(passages)), first_token)


class Relic(Blink):
    """That state through a linear layer, at unit length."""

    def __init__(self, encoder: TextEncoder, settings: dict[str, Any]) -> None:
        super().__init__(encoder, settings)
        self.projection = nn.Linear(encoder.width, settings["width"])

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        return normalize(self.projection(super().forward(passages)))


class TrainedNames(MentionNetwork):
    """The mean state of a mention's full name, at unit length. It reads no context."""

    def __init__(self, encoder: TextEncoder, settings: dict[str, Any]) -> None:
        super().__init__(encoder, settings)
        self.entities = nn.Parameter(torch.zeros(settings["entities"], encoder.width))

    def for_stream(self, passages: Sequence[Passage]) -> Tensor:
        """A name near a training entity takes that entity's vector, so that all its synonyms are equal."""
        names, entities = self(passages), normalize(self.entities)
        cosines, nearest = (names @ entities.T).max(dim=1)
        return torch.where((cosines > self.settings["snap"]).unsqueeze(1), entities[nearest], names)

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        rows: dict[str, int] = {}
        places = [rows.setdefault(passage.name, len(rows)) for passage in passages]
        pieces = self.encoder.pieces
        inputs = [pieces.joined(pieces.leading(name, self._room)) for name in rows]
        return normalize(self.encoder(inputs, token_means))[places]


NETWORKS: dict[str, type[MentionNetwork]] = {
    "mlm": MaskedLM,
    "relic": Relic,
    "blink": Blink,
    "trained-names": TrainedNames,
}
