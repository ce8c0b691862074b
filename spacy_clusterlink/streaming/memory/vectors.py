"""Mention vectors. A vector is a few blocks, each sparse or dense, and a dot product sums over the blocks.

Blocks are immutable bytes, so equal ones are found by hashing and are held once: the mentions of a document
share its context, and the mentions of a name share its surface.
"""

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from io import BytesIO
from typing import NamedTuple

import numpy as np

_CANCELLED = 1e-12  # what rounding leaves of a weight that was added and subtracted


class Block(NamedTuple):
    features: bytes | None  # uint64; None for a dense block
    weights: bytes  # float64

    def feature_array(self) -> np.ndarray:
        return np.frombuffer(self.features or b"", np.uint64)

    def weight_array(self) -> np.ndarray:
        return np.frombuffer(self.weights, np.float64)


Vector = tuple[Block, ...]


def feature_id(name: str) -> int:
    """The same on every run and machine, so that no vocabulary is needed."""
    return int.from_bytes(blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest())


def sparse_block(weights: Mapping[int, float], share: float = 1.0) -> Block:
    """Scaled to length √share, so that a dot product of vectors is the weighted mean of their blocks' cosines."""
    scale = math.sqrt(share) / (math.hypot(*weights.values()) or 1)
    return Block(array("Q", weights).tobytes(), array("d", [w * scale for w in weights.values()]).tobytes())


def dense_block(weights: np.ndarray, share: float = 1.0) -> Block:
    weights = np.asarray(weights, np.float64)
    return Block(None, (weights * (math.sqrt(share) / (np.linalg.norm(weights) or 1))).tobytes())


def squared_length(vector: Vector) -> float:
    return sum(math.fsum(np.square(block.weight_array()).tolist()) for block in vector)


def weighted_sum(terms: Iterable[tuple[float, Vector]]) -> Vector:
    scales, vectors = zip(*terms, strict=True)
    return tuple(_block_sum(scales, blocks) for blocks in zip(*vectors, strict=True))


def _block_sum(scales: Iterable[float], blocks: tuple[Block, ...]) -> Block:
    weights = np.frombuffer(b"".join([block.weights for block in blocks]), np.float64)
    weights = weights * np.repeat(list(scales), [len(block.weights) // 8 for block in blocks])
    if blocks[0].features is None:
        return Block(None, weights.reshape(len(blocks), -1).sum(axis=0).tobytes())
    joined = np.frombuffer(b"".join([block.features or b"" for block in blocks]), np.uint64)
    features, places = np.unique(joined, return_inverse=True)
    totals = np.bincount(places, weights)
    kept = np.abs(totals) > _CANCELLED
    return Block(features[kept].tobytes(), totals[kept].tobytes())


def heaviest(block: Block, count: int) -> Block:
    """A sparse block with only its `count` largest weights."""
    weights = block.weight_array()
    if block.features is None or len(weights) <= count:
        return block
    kept = np.sort(np.argsort(-np.abs(weights), kind="stable")[:count])
    return Block(block.feature_array()[kept].tobytes(), weights[kept].tobytes())


def pack(vectors: Sequence[Vector]) -> dict[str, np.ndarray]:
    """Flat arrays that hold each distinct block once."""
    numbers: dict[Block, int] = {}
    blocks = [[numbers.setdefault(block, len(numbers)) for block in vector] for vector in vectors]
    return {
        "blocks": np.array(blocks, np.int64),
        "is_dense": np.array([block.features is None for block in numbers], bool),
        "lengths": np.array([len(block.weights) // 8 for block in numbers], np.int64),
        "features": np.frombuffer(b"".join([block.features or b"" for block in numbers]), np.uint64),
        "weights": np.frombuffer(b"".join([block.weights for block in numbers]), np.float64),
    }


def unpack(arrays: Mapping[str, np.ndarray]) -> list[Vector]:
    features = BytesIO(arrays["features"].astype(np.uint64).tobytes())
    weights = BytesIO(arrays["weights"].astype(np.float64).tobytes())
    blocks = [
        Block(None if is_dense else features.read(8 * length), weights.read(8 * length))
        for is_dense, length in zip(arrays["is_dense"].tolist(), arrays["lengths"].tolist(), strict=True)
    ]
    return [tuple(blocks[number] for number in numbers) for numbers in arrays["blocks"].tolist()]
