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
