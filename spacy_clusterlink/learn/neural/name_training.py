"""Train the name encoder to put the names of one entity together, as BioSyn and SapBERT do."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.sparse import csr_matrix
from torch import Tensor
from torch.nn import functional

from ...text.normalize import spelled_words
from ...types import Array
from .name_embedder import Bags, NameEmbedder, unit
from .text_encoder import TextEncoder, token_means

_KB_WORDS = 30_000  # the commonest get a vector of their own
_BUCKETS = (1 << 12, 1 << 17)  # the least and the most
_WORD_LENGTH, _NGRAM_LENGTH = 1.5, 0.5  # of the starting vectors
BATCH_SIZE = 512
_NEIGHBOURHOODS = 8  # in a batch
_BATCHES_AT_ONCE = 50
_TEMPERATURE = 0.1
_DROPOUT = 0.1
_TEACHER_TOKENS = 32


class Pairs(NamedTuple):
    """Numbers of names that mean the same, and of what they mean."""

    first: Array
    second: Array
    entities: Array


def starting_embedder(names: Iterable[str], teacher: str | None, width: int, random: Generator) -> NameEmbedder:
    """With a teacher, a word starts at that encoder's vector, and the teacher's own words join the KB's."""
    counts = Counter(word for name in names for word in spelled_words(name))
    words = [word for word, _ in counts.most_common(_KB_WORDS)]
    vectors = None
    if teacher is not None:
        encoder, general_words, general_vectors = _teacher(teacher)
        words = sorted(set(words).difference(general_words))
        vectors = np.vstack([_taught(encoder, words, "the KB's words"), general_vectors])
        words += general_words
    table = random.standard_normal((len(words) + np.clip(8 * len(counts), *_BUCKETS), width), np.float32) / width**0.5
    table[len(words) :] *= _NGRAM_LENGTH
    if vectors is not None:
        vectors -= vectors.mean(axis=0)
        vectors = unit(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -width:])
        table[: len(words)] = _WORD_LENGTH * np.pad(vectors, ((0, 0), (0, width - vectors.shape[1])))
    return NameEmbedder(words, table)


@lru_cache(maxsize=1)
def _teacher(name: str) -> tuple[TextEncoder, list[str], Array]:
    encoder = TextEncoder.pretrained(name, max_tokens=_TEACHER_TOKENS).eval()
    whole = {word for piece in encoder.pieces.whole_words() for word in spelled_words(piece) if len(word) > 2}
    words = sorted(whole)[:: 1 + len(whole) // _KB_WORDS]
    return encoder, words, _taught(encoder, words, "its own words")


def _taught(encoder: TextEncoder, words: Sequence[str], subject: str) -> Array:
    if not words:
        return np.zeros((0, encoder.width), np.float32)
    inputs = [encoder.pieces.joined(encoder.pieces(word).ids[: _TEACHER_TOKENS - 2]) for word in words]
    with torch.no_grad(), encoder.showing_progress(f"The teacher is reading {subject}"):
        return unit(encoder(inputs, token_means).cpu().numpy())


def synonym_pairs(entity_names: Array, count: int, random: Generator) -> Pairs:
    """Two different names of an entity, if it has two. Entities with many names come up more often."""
    sizes = np.diff(entity_names)
    odds = np.where(sizes > 1, sizes**0.75, 1e-6)
    entities = random.choice(len(sizes), count, p=odds / odds.sum())
    sizes, starts = sizes[entities], entity_names[entities]
    first = random.integers(sizes)
    return Pairs(starts + first, starts + (first + 1 + random.integers(np.maximum(sizes - 1, 1))) % sizes, entities)


def contrastive_loss(first: Tensor, second: Tensor, entities: Tensor) -> Tensor:
    """Each vector must pick its partner from the other side. The names of one entity are not each other's negatives."""
    partners = torch.arange(len(first))
    twins = (entities[:, None] == entities) & (partners[:, None] != partners)
    logits = (first @ second.T / _TEMPERATURE).masked_fill(twins, -torch.inf)
    return functional.cross_entropy(logits, partners) + functional.cross_entropy(logits.T, partners)


class NameTrainer:
    """Adagrad on the table rows that a batch uses. It changes the embedder in place."""

    def __init__(self, embedder: NameEmbedder, bags: Bags, random: Generator) -> None:
        self._embedder, self._bags, self._random = embedder, bags, random
        self._table = torch.from_numpy(embedder.table)
        self._squares = torch.zeros(len(embedder.table))

    def train(self, pairs: Pairs, learn_rate: float) -> Iterator[float]:
        """Yields each step's loss. The rate falls to 0."""
        count, at_once = len(pairs.first), BATCH_SIZE * _BATCHES_AT_ONCE
        for start in range(0, count, at_once):
            chunk = np.array(pairs)[:, start : start + at_once]
            order = self._by_neighbourhood(chunk[0])
            for at in range(0, len(order), BATCH_SIZE):
                yield self._step(Pairs(*chunk[:, order[at : at + BATCH_SIZE]]), learn_rate * (1 - (start + at) / count))

    def _by_neighbourhood(self, names: Array) -> Array:
        """An order in which look-alikes stand together, so that they are each other's negatives."""
        vectors = self._embedder.vectors(self._bags.take(names))
        waiting, groups = [np.arange(len(names))], []
        while waiting:
            if len(group := waiting.pop()) <= BATCH_SIZE // _NEIGHBOURHOODS:
                groups.append(group)
            else:
                one, other = vectors[self._random.choice(group, 2)]
                waiting += np.array_split(group[np.argsort(vectors[group] @ (one - other))], 2)
        return np.concatenate([groups[position] for position in self._random.permutation(len(groups))])

    def _step(self, pairs: Pairs, learn_rate: float) -> float:
        of_names, of_words = self._bags.take(np.concatenate([pairs.first, pairs.second]))
        used, columns = np.unique(of_words.indices, return_inverse=True)
        kept = of_words.data * (self._random.random(len(columns)) > _DROPOUT)
        rows = torch.from_numpy(used).long()
        weights = self._table[rows].requires_grad_()
        vectors = _product(of_names, _product(csr_matrix((kept, columns, of_words.indptr)), weights))
        first, second = functional.normalize(vectors).chunk(2)
        loss = contrastive_loss(first, second, torch.from_numpy(pairs.entities))
        (gradient,) = torch.autograd.grad(loss, weights)
        self._squares[rows] += gradient.square().sum(dim=1)
        self._table.index_add_(0, rows, gradient * (-learn_rate / (self._squares[rows].sqrt() + 1e-3))[:, None])
        return loss.item()


def _product(sparse: csr_matrix, dense: Tensor) -> Tensor:
    columns, offsets = torch.from_numpy(sparse.indices).long(), torch.from_numpy(sparse.indptr[:-1]).long()
    return functional.embedding_bag(columns, dense, offsets, mode="sum", per_sample_weights=torch.tensor(sparse.data))
