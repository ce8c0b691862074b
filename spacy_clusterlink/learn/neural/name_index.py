"""The vectors of a KB's names in FAISS: find the nearest, and read them back."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import faiss
import numpy as np
from thinc.api import get_torch_default_device

from ...types import Array
from ..progress import tracked
from .name_embedder import NameEmbedder

_EXACT_UP_TO = 5_000  # names
_PROBES = 24
_NAMES_AT_ONCE = 100_000
_GPU_QUERIES = 256
_GPU_MOST_NEIGHBOURS = 2_048  # FAISS's limit
_GPU_SCRATCH = 256 << 20  # bytes. By default FAISS takes up to 1.5 GB from the transformers.


class NameIndex:
    def __init__(self, stored: Any) -> None:
        self._stored = stored
        self._is_exact = not isinstance(stored, faiss.IndexIVF)
        self._gpu = None if self._is_exact else _current_gpu()

    def __reduce__(self) -> tuple[Any, ...]:
        return NameIndex, (self._stored,)

    @classmethod
    def build(cls, names: Sequence[str], embedder: NameEmbedder) -> Self:
        count = len(names)
        lists = 1 if count <= _EXACT_UP_TO else int(2 * count**0.5)
        stored: Any = faiss.index_factory(
            embedder.table.shape[1], "SQfp16" if lists == 1 else f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT
        )
        if lists > 1:
            stored.by_residual, stored.cp.niter, stored.cp.min_points_per_centroid = False, 5, 1
            stored.train(embedder(names[:: max(1, count // (40 * lists))]))
            stored.make_direct_map()
        for start in tracked(range(0, count, _NAMES_AT_ONCE), "Indexing the vectors of the KB's names"):
            stored.add(embedder(names[start : start + _NAMES_AT_ONCE]))
        return cls(stored)

    def search(self, queries: Array, count: int, allowed: Array | None = None) -> tuple[Array, Array]:
        """A row of cosines and one of names for each query, whatever the others are. A name of -1 is none.

        `allowed` has a bit for each name, from the lowest bit up.
        """
        settings = faiss.SearchParameters() if self._is_exact else faiss.SearchParametersIVF(nprobe=_PROBES)
        if allowed is not None:
            settings.sel = selector = faiss.IDSelectorBitmap(allowed)  # noqa: F841 (FAISS holds no reference)
        on_gpu = self._gpu is not None and allowed is None and count <= _GPU_MOST_NEIGHBOURS  # it has no selectors
        searched, size = (self._gpu_copy, _GPU_QUERIES) if on_gpu else (self._stored, 1)
        # FAISS picks its arithmetic by the size of a batch, so all have one size. A CPU gains little from more than 1.
        padded = np.resize(queries, (-(-len(queries) // size) * size, queries.shape[1]))
        results = [
            searched.search(padded[at : at + size], count, params=settings) for at in range(0, len(padded), size)
        ]
        cosines, names = (np.vstack(each)[: len(queries)] for each in zip(*results, strict=True))
        return cosines, names

    @cached_property
    def _gpu_copy(self) -> Any:
        resources, options = faiss.StandardGpuResources(), faiss.GpuClonerOptions()
        resources.setTempMemory(_GPU_SCRATCH)
        options.use_cuvs = False  # which is the default in some builds, and refuses this kind of index
        return faiss.index_cpu_to_gpu(resources, self._gpu, self._stored, options)

    def vectors(self, names: Array) -> Array:
        """What `reconstruct_batch` gives. That sets up a decoder for each name, which takes most of its time."""
        if self._is_exact:
            return self._stored.reconstruct_batch(names)
        places, size, codes = self._places[names], self._stored.code_size, self._codes
        lists, starts = (places >> 32).tolist(), ((places & 0xFFFFFFFF) * size).tolist()
        joined = b"".join([codes[number][start : start + size] for number, start in zip(lists, starts, strict=True)])
        return self._stored.sq.decode(np.frombuffer(joined, np.uint8).reshape(-1, size))

    @cached_property
    def _places(self) -> Array:
        """Each name's list, in the high half, and its position there."""
        return faiss.vector_to_array(self._stored.direct_map.array)

    @cached_property
    def _codes(self) -> dict[int, memoryview]:
        """Each list, in FAISS's own memory. That stays in place, because nothing is added after `build`."""
        lists = self._stored.invlists
        return {
            number: faiss.rev_swig_ptr(lists.get_codes(number), size * lists.code_size).data
            for number in range(lists.nlist)
            if (size := lists.list_size(number))
        }

    def to_bytes(self) -> bytes:
        return faiss.serialize_index(self._stored).tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(faiss.deserialize_index(np.frombuffer(content, np.uint8)))


def _current_gpu() -> int | None:
    """The one that spaCy was told to use, if this build of FAISS can use it."""
    device = get_torch_default_device()
    return device.index if device.type == "cuda" and hasattr(faiss, "StandardGpuResources") else None
