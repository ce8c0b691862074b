"""How `nlp.pipe` hands Docs to the components."""

from itertools import count

import pytest
from helpers import KB, marked, pipeline
from spacy.tokens import Doc

from spacy_clusterlink.pipeline.batch_pipe import _BATCH_TOKENS

TEXTS = ["Corneal dystrophy is rare. The dystrophy spread.", "", "Acute renal failure (ARF).", "ARF", "aspirin"] * 3


@pytest.fixture(scope="module")
def nlp():
    return pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB}))


def links(doc):
    return [(ent.start, ent.end, ent.kb_id_, ent._.kb_ents) for ent in doc.ents]


@pytest.mark.parametrize("batch_size", [1, 4, 1000])
def test_no_link_depends_on_its_batch(nlp, batch_size):
    alone = [links(nlp(text)) for text in TEXTS]
    assert any(alone) and [links(doc) for doc in nlp.pipe(TEXTS, batch_size=batch_size)] == alone


@pytest.mark.parametrize(
    ("batch_size", "tokens", "read"), [(0, 1, 1), (1, 1, 1), (7, 1, 7), (1000, _BATCH_TOKENS // 4, 4)]
)
def test_endless_input_is_read_one_batch_ahead_and_long_docs_make_small_batches(nlp, batch_size, tokens, read):
    numbers = count()
    docs = (Doc(nlp.vocab, ["aspirin", *["so"] * (tokens - 1)]) for _ in numbers)
    first = next(iter(nlp.pipe(docs, batch_size=batch_size)))
    assert [ent.kb_id_ for ent in first.ents] == ["X:09"] and next(numbers) == read


def test_the_error_handler_gets_only_the_doc_at_fault():
    nlp, failed = pipeline(("cluster_linker", {"kb": KB})), []
    nlp.set_error_handler(lambda name, pipe, docs, error: failed.extend(docs))
    docs = [marked(nlp, "{aspirin}") for _ in range(3)]
    docs[1].ents[0]._.candidates = 7
    assert [doc.ents[0].kb_id_ for doc in nlp.pipe(docs)] == ["X:09"] * 2 and failed == [docs[1]]


def test_the_docs_before_a_broken_source_come_out_before_its_error(nlp):
    def texts():
        yield from ["aspirin"] * 3
        raise OSError("The source has closed.")

    linked = []
    with pytest.raises(OSError, match="has closed"):
        for doc in nlp.pipe(texts()):
            linked.append(doc.ents[0].kb_id_)
    assert linked == ["X:09"] * 3
