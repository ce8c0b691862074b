"""The two affinity models of Angell et al., section 3.2. Both give logits: an affinity is their sigmoid."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from ..scoring.graph import Batch, Marked
from .text_encoder import TextEncoder, first_token, mention_means

_CHARACTERS_FOR_A_TOKEN = 12  # more than any text needs on average


class CrossEncoders(nn.Module):
    def __init__(self, for_entities: TextEncoder, for_mentions: TextEncoder, max_tokens: int) -> None:
        super().__init__()
        self.for_entities, self.for_mentions = for_entities, for_mentions
        self.entity_head = nn.Linear(for_entities.width, 1)
        self.mention_head = nn.Linear(2 * for_mentions.width, 1)
        self._pieces = for_entities.pieces
        self._half = (max_tokens - self._pieces.specials(2)) // 2

    def silence(self) -> None:
        """Give a logit of 0 until trained."""
        for parameter in (*self.entity_head.parameters(), *self.mention_head.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, batch: Batch) -> Tensor:
        window = cache(self._window)
        psi = self._psi([(window(mention), self._start(description)) for mention, description in batch.entities])
        return torch.cat([psi, self._phi([(window(first), window(second)) for first, second in batch.mentions])])

    def _psi(self, pairs: Sequence[tuple[list[int], Sequence[int]]]) -> Tensor:
        """From the state of [CLS] in: [CLS] left [START] mention [END] right [SEP] description [SEP]."""
        if not pairs:
            return self.entity_head.bias.new_zeros(0)
        return self.entity_head(self.for_entities([self._pieces.joined(*pair) for pair in pairs], first_token))[:, 0]

    def _phi(self, pairs: Sequence[tuple[list[int], list[int]]]) -> Tensor:
        """From the mean states of both mentions. The affinity is the mean of the sigmoids of both orders."""
        if not pairs:
            return self.mention_head.bias.new_zeros(0)
        inputs = [self._pieces.joined(*order) for pair in pairs for order in (pair, pair[::-1])]
        orders = self.mention_head(self.for_mentions(inputs, mention_means)).view(-1, 2)
        return logsigmoid(orders).logsumexp(dim=1) - logsigmoid(-orders).logsumexp(dim=1)

    def _window(self, mention: Marked) -> list[int]:
        reach = self._half * _CHARACTERS_FOR_A_TOKEN
        left, name = mention.left[-reach:], mention.name[:reach]
        pieces = self._pieces(f"{left.rstrip()} {name} {mention.right[:reach].lstrip()}")
        start = len(left.rstrip()) + 1
        return pieces.window(start, start + len(name), self._half)

    def _start(self, description: str) -> Sequence[int]:
        return self._pieces.leading(description[: self._half * _CHARACTERS_FOR_A_TOKEN], self._half)
