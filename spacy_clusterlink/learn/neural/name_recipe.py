"""From a KB, and any labelled mentions, to a trained space of names."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...kb.index import Index
from ..progress import tracked
from .name_embedder import NameEmbedder
from .name_training import BATCH_SIZE, NameTrainer, Pairs, starting_embedder, synonym_pairs

_KB_RATE, _LABEL_RATE = 1.0, 0.1
_STEPS_FOR_ROOT = 4  # times the root of the number of names. More gained nothing on dev data.
_AMPLE_SYNONYMS = 20_000
_LABEL_EPOCHS = 10
_SYNONYMS_FOR_A_LABEL = 3  # or the encoder forgets the entities that have no labels
# About 20 steps. Ten epochs of a few labels are one step, which teaches nothing.
_LEAST_LABEL_PAIRS = 20 * BATCH_SIZE // (1 + _SYNONYMS_FOR_A_LABEL)


def trained_embedders(
    index: Index, labels: Sequence[tuple[str, int]], *, teacher: str | None, width: int, steps: int | None, seed: int
) -> tuple[NameEmbedder, NameEmbedder | None]:
    """The encoder after the KB's synonyms, and then after the labelled names and their entities, if there are any."""
    random = np.random.default_rng(seed)
    embedder = starting_embedder(index.names, teacher, width, random)
    trainer = NameTrainer(embedder, embedder.bags(chain(index.names, (name for name, _ in labels))), random)
    if steps is None:
        steps = int(_STEPS_FOR_ROOT * len(index.names) ** 0.5)
    # A few synonyms would only drown what the teacher knows.
    share = 1.0 if teacher is None else min(1.0, (len(index.names) - len(index) + 1) / _AMPLE_SYNONYMS) ** 0.5
    _train(
        trainer, synonym_pairs(index.entity_names, steps * BATCH_SIZE, random), share * _KB_RATE, "the KB's synonyms"
    )
    before_labels = embedder.rounded()
    if not labels:
        return before_labels, None
    rows = np.tile(np.arange(len(labels)), max(_LABEL_EPOCHS, _LEAST_LABEL_PAIRS // len(labels)))
    entities = np.array([entity for _, entity in labels])[rows]
    kb_names = random.integers(index.entity_names[entities], index.entity_names[entities + 1])
    labelled = Pairs(len(index.names) + rows, kb_names, entities)
    mixed = np.hstack([labelled, synonym_pairs(index.entity_names, _SYNONYMS_FOR_A_LABEL * len(rows), random)])
    _train(trainer, Pairs(*random.permutation(mixed, axis=1)), _LABEL_RATE, "labelled mentions")
    return before_labels, embedder.rounded()


def _train(trainer: NameTrainer, pairs: Pairs, learn_rate: float, what: str) -> None:
    steps, description = trainer.train(pairs, learn_rate), f"Training the name encoder on {what}"
    for _ in tracked(steps, description, total=-(-len(pairs.first) // BATCH_SIZE)):
        pass
