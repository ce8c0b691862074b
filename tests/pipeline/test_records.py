import gc
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import KB, pipeline
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink.io.documents.records import InputRecord, checked_document
from spacy_clusterlink.kb.search import searcher
from spacy_clusterlink.linking import context_evidence
from spacy_clusterlink.pipeline.records import RecordLinker

pieces = st.sampled_from(["aspirin", " ", "  ", "\n", "-", "(", ")", "ARF", " and ", "💊", "é", "\u200b", "&amp;", "/"])


@st.composite
def documents(draw):
    text = "".join(draw(st.lists(pieces | st.text(max_size=3), min_size=1, max_size=12))) or "x"
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    return {"text": text, "spans": [{"start": a, "end": b} for a, b in draw(st.lists(edges, max_size=5))]}


def test_any_spans_come_back_with_their_offsets():
    linker = RecordLinker(pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB})))

    @given(documents())
    def check(record):
        raw = {"text": record["text"]}
        given_spans, found = linker.link(checked_document(each, "test", 1) for each in (record, raw))
        assert [{"start": s["start"], "end": s["end"]} for s in given_spans["spans"]] == record["spans"]
        assert all(span["cluster"] for span in given_spans["spans"] + found["spans"])

    check()


@pytest.mark.parametrize(
    "settings", [{}, {"types": {"X": "Chemical"}, "threshold": 0.7, "resolve_abbreviations": False}]
)
def test_linking_without_a_doc_equals_linking_with_one(settings):
    nlp = pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB, **settings}))
    linker = RecordLinker(nlp, top_k=3, explain=True)

    def check(record):
        for span in record["spans"][::2]:
            span["label"] = "X"
        batch = [checked_document(each, "test", 1) for each in (record, {"text": record["text"]})]
        bare, with_docs = (list(linker.annotate(batch, with_spans=wanted)) for wanted in (False, True))
        assert not any(spans for _, spans in bare)
        assert [record for record, _ in bare] == [record for record, _ in with_docs]

    given(documents())(check)()
    for line in (Path(__file__).parents[2] / "assets/abstracts.jsonl").read_text("utf-8").splitlines():
        check({"spans": []} | json.loads(line))


def test_documents_before_one_that_cannot_be_linked_come_out():
    linker, linked = RecordLinker(pipeline(("cluster_linker", {"kb": KB}))), []
    texts = ["aspirin", "asthma", "qwop \ud800"]
    with pytest.raises(UnicodeError):
        linked.extend(linker.link(InputRecord({"text": t, "spans": [{"start": 0, "end": 4}]}, "in", 1) for t in texts))
    assert [record["text"] for record in linked] == texts[:2]


def test_threads_can_share_a_linker_and_leave_the_collector_as_it_was(monkeypatch):
    monkeypatch.setattr(context_evidence, "_CACHED_TOKENS", 5)
    monkeypatch.setattr(searcher, "_CACHED_SEARCHES", 5)
    linker, thresholds = RecordLinker(pipeline(("cluster_linker", {"kb": KB}))), gc.get_threshold()
    spans = [{"start": 0, "end": 10}]
    batches = [
        [InputRecord({"text": f"asthma {n % 9}{m}  of w{n}", "spans": spans}, "in", 1) for m in range(3)]
        for n in range(200)
    ]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            together = list(threads.map(lambda batch: list(linker.link(batch)), batches))
    finally:
        sys.setswitchinterval(interval)
    assert together == [list(linker.link(batch)) for batch in batches]
    assert gc.get_threshold() == thresholds
