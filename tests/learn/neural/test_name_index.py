import pickle
from types import SimpleNamespace

import faiss
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import use_ops

from spacy_clusterlink.batch_cache import BatchCache
from spacy_clusterlink.learn.neural import name_index
from spacy_clusterlink.learn.neural.name_index import NameIndex
from spacy_clusterlink.learn.neural.name_training import starting_embedder

RANDOM = np.random.default_rng(0)
NAMES = [" ".join("".join(RANDOM.choice(list("abcde"), 3)) for _ in range(3)) for _ in range(6_000)]
EVERY_OTHER = np.packbits(np.arange(len(NAMES)) % 2, bitorder="little")


@pytest.fixture(scope="module")
def embedder():
    return starting_embedder(NAMES, None, 32, np.random.default_rng(0))


@pytest.fixture(scope="module")
def index(embedder):
    return NameIndex.build(NAMES, embedder)


def test_vectors_are_those_that_faiss_reconstructs(index):
    names = np.random.default_rng(0).permutation(len(NAMES))
    for each in (index, NameIndex.from_bytes(index.to_bytes()), pickle.loads(pickle.dumps(index))):
        assert np.array_equal(each.vectors(names), index._stored.reconstruct_batch(names))


def test_a_batch_changes_no_bit_of_a_names_vector_or_its_neighbours(index, embedder):
    vectors = embedder(NAMES[:600])
    assert np.array_equal(vectors[:50], np.vstack([embedder([name]) for name in NAMES[:50]]))
    alone = [np.vstack(each) for each in zip(*(index.search(row[None], 16) for row in vectors), strict=True)]
    assert all(map(np.array_equal, index.search(vectors, 16), alone))


def test_a_gpu_is_sent_batches_of_one_size_and_nothing_that_it_refuses(index, embedder):
    """The CPU's index stands in for the copy, so this checks all but the calls to faiss-gpu."""
    sizes = []

    def search(queries, count, params):
        sizes.append(len(queries))
        return index._stored.search(queries, count, params=params)

    moved, queries = NameIndex(index._stored), embedder(NAMES[:300])
    moved._gpu, moved._gpu_copy = 0, SimpleNamespace(search=search)
    for arguments in [(queries, 16), (queries[:3], 16), (queries[:3], 16, EVERY_OTHER), (queries[:3], 2_049)]:
        assert moved.search(*arguments)[0] == pytest.approx(index.search(*arguments)[0], abs=1e-5)
    assert sizes == [name_index._GPU_QUERIES] * 3


@pytest.mark.gpu
def test_a_gpu_finds_what_a_cpu_does_in_any_batch(index, embedder):
    if not hasattr(faiss, "StandardGpuResources"):
        pytest.skip("needs faiss-gpu: install the gpu extra")
    pytest.importorskip("cupy")
    with use_ops("cupy"):
        moved = NameIndex.from_bytes(index.to_bytes())
    queries = embedder(NAMES[:300])
    cosines, names = moved.search(queries, 16)
    assert isinstance(vars(moved)["_gpu_copy"], faiss.GpuIndexIVFScalarQuantizer)
    assert np.abs(cosines - index.search(queries, 16)[0]).mean() < 1e-3
    assert all(map(np.array_equal, moved.search(queries[270:271], 16), (cosines[270:271], names[270:271])))
    assert (moved.search(queries, 16, EVERY_OTHER)[1] % 2).all()
    assert moved.to_bytes() == index.to_bytes()


@given(st.lists(st.lists(st.integers(0, 9), max_size=8), max_size=8))
def test_the_cache_computes_only_what_it_lacks_and_stays_bounded(batches):
    computed = []
    cache = BatchCache(lambda keys: computed.extend(keys) or [key * key for key in keys], 4)
    for keys in batches:
        held = set(cache._values)
        computed.clear()
        assert cache.many(keys) == [key * key for key in keys]
        assert sorted(computed) == sorted(set(keys) - held)
        assert len(cache._values) == min(4, len(held | set(keys)))
        assert len(set(keys)) > 4 or set(keys) <= set(cache._values)
