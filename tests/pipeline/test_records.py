import json
from pathlib import Path

import pytest
from helpers import KB, pipeline
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink.corpora.document import checked_document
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
