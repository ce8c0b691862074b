"""A mention network with the objective that trains it: made from labelled mentions, or from saved files."""

import copy
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...streaming.encoders.neural import Passage
from ..mention_examples import LabelledPassage, descriptions
from .mention_models import NETWORKS, MentionNetwork
from .mention_objectives import EntityDescriptions, EntityEmbeddings
from .text_encoder import TextEncoder
from .wrapper import weights_of, with_weights

_SETTINGS, _WEIGHTS = "settings.json", "weights.safetensors"
_TABLE_DEVIATION = 0.02


class PassageBatch(NamedTuple):
    passages: Sequence[Passage]
    entities: Sequence[int] | None = None  # given these, the result is the mean loss and not the vectors


class Learner(nn.Module):
    def __init__(self, network: MentionNetwork, objective: nn.Module | None = None) -> None:
        super().__init__()
        self.network, self.objective = network, objective

    def forward(self, batch: PassageBatch) -> Tensor:
        if batch.entities is None:
            return self.network.for_stream(batch.passages)
        assert self.objective is not None
        vectors = self.network(batch.passages)
        return self.objective(vectors, torch.tensor(batch.entities, device=vectors.device))

    @classmethod
    def pretrained(
        cls,
        name: str,
        settings: dict[str, Any],
        mentions: Sequence[LabelledPassage],
        numbers: Mapping[str, int],
        kb: str | None,
    ) -> Self:
        """`numbers` counts the mentions' entities from 0."""
        kind = settings["kind"]
        described = descriptions(mentions, kb) if kind == "blink" else {}
        encoder = TextEncoder.pretrained(name, max_tokens=max(settings["max_tokens"], settings.get("entity_tokens", 0)))
        network = NETWORKS[kind](encoder, settings | {"entities": len(numbers)})
        if kind == "mlm":
            return cls(network)
        if kind == "blink":
            texts = [described[entity] for entity in numbers]
            return cls(network, EntityDescriptions(copy.deepcopy(encoder), texts, settings["entity_tokens"]))
        entities = torch.tensor([numbers[entity] for _, entity in mentions])
        if kind == "relic":
            table = nn.Parameter(torch.randn(len(numbers), settings["width"]) * _TABLE_DEVIATION)
        else:
            encoder.freeze_word_pieces()
            table = network.get_parameter("entities")
            # From the mean of an entity's names, so that training keeps what the encoder knows.
            with torch.no_grad(), encoder.showing_progress("Reading the labelled names"):
                names = network.eval()([passage for passage, _ in mentions])
                table.copy_(normalize(table.index_add(0, entities, names)))
        return cls(network, EntityEmbeddings(table, entities.bincount(), settings["negatives"]))

    def files(self) -> dict[str, bytes]:
        """Without the objective, which can be larger than the network."""
        settings = json.dumps(self.network.settings, sort_keys=True).encode()
        return self.network.encoder.blueprint() | {_SETTINGS: settings, _WEIGHTS: weights_of(self.network)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        settings = json.loads(files[_SETTINGS])
        network = NETWORKS[settings["kind"]](TextEncoder.from_blueprint(files), settings)
        with_weights(network, files[_WEIGHTS])
        return cls(network)
