"""What the greedy algorithm gives at every threshold, from one pass over the vectors.

While nothing is evicted, its clusters are the parts of a maximum spanning tree without its edges below the threshold.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array

from ..memory.vector_index import VectorIndex
from ..memory.vectors import Vector
from .greedy import TIE


class SpanningTree:
    def __init__(self, vectors: Sequence[Vector]) -> None:
        index = VectorIndex()
        rows = np.array([index.add(vector) for vector in vectors])
        self._parents, self._weights = np.zeros(len(rows), np.intp), np.full(len(rows), -np.inf)
        outside, node = np.ones(len(rows), bool), 0
        searched: set[int] = set()
        for _ in range(len(rows) - 1):  # Prim's algorithm
            outside[node] = False
            if rows[node] not in searched:
                searched.add(rows[node])
                dots = index.dots(vectors[node])[rows]
                closer = outside & (dots > self._weights)
                self._parents[closer], self._weights[closer] = node, dots[closer]
            node = int(np.where(outside, self._weights, -np.inf).argmax())

    def clusters(self, threshold: float) -> np.ndarray:
        """A number for each vector."""
        from scipy.sparse.csgraph import connected_components  # slow to import

        kept = (self._weights > threshold + TIE).nonzero()[0]
        edges = coo_array((np.ones(len(kept)), (kept, self._parents[kept])), shape=(len(self._weights),) * 2)
        return connected_components(edges, directed=False)[1]
