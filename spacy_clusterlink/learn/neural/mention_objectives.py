"""The entity side of a mention encoder: it gives the loss, and is needed only in training."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from ..mention_examples import Description
from .text_encoder import TextEncoder, first_token
from .word_pieces import END, Input

_FIRST_SCALE = 20.0


class EntityEmbeddings(nn.Module):
    """RELIC's loss: -log softmax(a · cos(mention, entity)), over the batch's entities and some drawn by frequency."""

    counts: Tensor

    def __init__(self, vectors: nn.Parameter, counts: Tensor, negatives: int) -> None:
        super().__init__()
        self.vectors = vectors
        self.scale = nn.Parameter(torch.tensor([_FIRST_SCALE]))
        self.register_buffer("counts", counts.float())
        self._negatives = negatives

    def forward(self, mentions: Tensor, entities: Tensor) -> Tensor:
        count = min(self._negatives, len(self.counts))
        drawn = torch.multinomial(self.counts, count) if count else entities[:0]
        candidates, places = torch.cat([entities, drawn]).unique(return_inverse=True)
        scores = self.scale * mentions @ normalize(self.vectors[candidates]).T
        return cross_entropy(scores, places[: len(entities)])


class EntityDescriptions(nn.Module):
    """BLINK's loss: -log softmax(mention · entity) over the batch's entities, each read as "title [ENT] text"."""

    def __init__(self, encoder: TextEncoder, descriptions: Sequence[Description], max_tokens: int) -> None:
        super().__init__()
        self.encoder, self._descriptions = encoder, descriptions
        self._room = max_tokens - encoder.pieces.specials(1)

    def _input(self, entity: int) -> Input:
        pieces = self.encoder.pieces
        title, text = self._descriptions[entity]
        return pieces.joined([*pieces(title).ids, END, *pieces(text).ids][: self._room])  # its own END is [ENT]

    def forward(self, mentions: Tensor, entities: Tensor) -> Tensor:
        candidates, places = entities.unique(return_inverse=True)
        described = self.encoder([self._input(entity) for entity in candidates.tolist()], first_token)
        return cross_entropy(mentions @ described.T, places)
