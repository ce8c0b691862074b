import copy
import gc
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from itertools import count, islice

import numpy as np
import pytest
from helpers import KB, ROOT, clusterlink, pipeline, records, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError, Entity, Linker, Mention, Ranking
from spacy_clusterlink.linking.graph import Edge
from spacy_clusterlink.pipeline.pipeline_linker import PipelineLinker

ABSTRACTS = records((ROOT / "assets/abstracts.jsonl").read_text("utf-8"))
TEXT = "Corneal dystrophy. The dystrophy spread. Acute renal failure (ARF). ARF eased with 5µg aspirin."
PIECES = st.sampled_from(["aspirin", " ", "  ", "\n", "-", "(", ")", "ARF", " and ", "💊", "é", "\u200b", "&amp;", "/"])


@st.composite
def documents(draw):
    text = "".join(draw(st.lists(PIECES | st.text(max_size=3), min_size=1, max_size=12))) or "x"
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    return {"text": text, "spans": [{"start": a, "end": b} for a, b in draw(st.lists(edges, max_size=5))]}


def whole(text, **fields):
    return {"text": text, "spans": [{"start": 0, "end": len(text), **fields}]}


def ids(linker, *inputs):
    return [span["kb_id"] for record in linker.link(inputs) for span in record["spans"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({}, []),
        ({"top_k": 3, "explain": True, "nil_threshold": 0.9}, ["--top-k", 3, "--explain", "--nil-threshold", 0.9]),
        ({"independent": True, "nil": False}, ["--independent", "--no-nil"]),
    ],
)
def test_it_yields_the_records_that_the_command_writes(tmp_path, settings, flags):
    inputs = [{"id": "a", "text": TEXT}, {"id": 7, "mine": [1]} | whole("asprin", kb_id="stale", score=1), *ABSTRACTS]
    written = clusterlink("link", write_jsonl(tmp_path / "in.jsonl", inputs), "--kb", KB, *flags).stdout
    assert list(Linker(KB, **settings).link(inputs)) == records(written)


def test_a_text_is_a_record_without_spans():
    assert list(Linker(KB).link([TEXT])) == list(Linker(KB).link([{"text": TEXT}]))
    assert ids(Linker(KB), TEXT) == ["X:17", "X:17", "X:08", "X:08", "X:08", "X:09"]


@pytest.mark.parametrize("text", [np.str_(TEXT), Enum("Texts", {"only": TEXT}, type=str).only])
def test_a_subclass_of_str_is_linked_as_its_text(text):
    spans = [{"start": 0, "end": 17}, {"start": 23, "end": 32}]
    assert ids(Linker(KB), text) == ["X:17", "X:17", "X:08", "X:08", "X:08", "X:09"]
    assert ids(Linker(KB), {"text": text, "spans": spans}) == ["X:17", "X:17"]


def test_the_callers_records_stay_as_they_were():
    inputs = [{"text": "aspirin", "spans": [{"start": 0.0, "end": 7.0}]}, {"text": "aspirin", "spans": None}]
    before = json.dumps(inputs)
    assert ids(Linker(KB), *inputs) == ["X:09", "X:09"] and json.dumps(inputs) == before


@pytest.mark.parametrize("batch_size", [1, 64])
def test_endless_input_is_read_one_batch_ahead(batch_size):
    numbers = count()
    linked = Linker(KB).link((f"aspirin {number}" for number in numbers), batch_size=batch_size)
    assert len(list(islice(linked, batch_size + 1))) == batch_size + 1 and next(numbers) == 2 * batch_size


def test_any_spans_come_back_with_their_offsets():
    linker = Linker(KB)

    @given(documents())
    def check(record):
        given_spans, found = linker.link([record, record["text"]])
        assert [{"start": s["start"], "end": s["end"]} for s in given_spans["spans"]] == record["spans"]
        assert all(span["cluster"] for span in given_spans["spans"] + found["spans"])

    check()


@pytest.mark.parametrize(
    "settings", [{}, {"types": {"X": "Chemical"}, "threshold": 0.7, "resolve_abbreviations": False}]
)
def test_it_links_as_the_components_do(settings):
    nlp = pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB, **settings}))
    linker, with_docs = Linker(KB, top_k=3, explain=True, **settings), PipelineLinker(nlp, top_k=3, explain=True)

    def check(record):
        for span in record["spans"][::2]:
            span["label"] = "X"
        assert list(linker.link([record, record["text"]])) == list(with_docs.link([record, record["text"]]))

    given(documents())(check)()
    for record in ABSTRACTS:
        check({"spans": []} | copy.deepcopy(record))


def test_asking_for_candidates_changes_no_link(hpo):
    inputs = [whole("ataxia"), whole("siezures"), *ABSTRACTS]
    plain, listed = (list(Linker(hpo, top_k=top_k).link(inputs)) for top_k in (0, 3))
    assert all(span.pop("candidates") for record in listed for span in record["spans"]) and plain == listed


def test_without_overwrite_a_second_linker_tries_only_the_rest(make_kb):
    first = Linker(KB).link([whole("aspirin"), whole("warfarin")])
    second = Linker(make_kb(S1="aspirin", S2="warfarin"), overwrite=False)
    spans = [record["spans"][0] for record in second.link(first)]
    assert [(span["kb_id"], span["name"].lower()) for span in spans] == [("X:09", "aspirin"), ("S2", "warfarin")]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (7, "Document 3: 7 is not a document"),
        ({"body": "x"}, "Document 3: the document has no 'text'"),
        ({"text": "x", "spans": [{"start": 0, "end": 9}]}, "Document 3: the span 0-9 is outside"),
    ],
)
def test_the_documents_before_a_bad_one_come_out_and_the_error_gives_its_place(bad, message):
    linked = []
    with pytest.raises(ClusterlinkError, match=message):
        linked.extend(Linker(KB).link(["aspirin", "asthma", bad, "never"]))
    assert [record["text"] for record in linked] == ["aspirin", "asthma"]


def test_the_documents_before_one_that_a_stage_fails_on_come_out():
    class Failing:
        def find(self, document):
            return [Mention(0, 4 // len(document.text.split()))]

    linked = []
    with pytest.raises(ZeroDivisionError):
        linked.extend(Linker(KB, finder=Failing()).link(["gout", "mumps", ""]))
    assert len(linked) == 2


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: Linker(), "nothing to link to"),
        (lambda: Linker("missing.csv"), "no such KB"),
        (lambda: Linker(KB, treshold=0.5), "no setting 'treshold'"),
        (lambda: Linker(KB, nil_threshold=40), "from 0 to 1"),
        (lambda: Linker(KB, types={"DRUG": "Drug"}), "which the KB does not have"),
        (lambda: Linker(KB).link("One text."), "Put a single one in a list"),
        (lambda: Linker.load("missing"), "does not load"),
    ],
)
def test_mistakes_are_explained_at_once(use, message):
    with pytest.raises(ClusterlinkError, match=message):
        use()


def test_each_stage_can_be_swapped():
    class FirstWord:
        def find(self, document):
            yield Mention(0, np.int64(document.text.index(" ")), "WORD")

    class Always:
        def candidates(self, queries):
            return [[("X:10", np.float32(0.25)), ("X:09", 0.5)] for _ in queries]

    class Reversed:
        def score(self, graphs):
            for node in (node for graph in graphs for node in graph.nodes):
                node.rank(Ranking([(node.candidates[-1][0], np.float32(0.75))]))

    assert ids(Linker(KB, finder=FirstWord()), "asprin and asthma") == ["X:09"]
    assert '"end": 6' in json.dumps(list(Linker(KB, finder=FirstWord()).link(["asprin and asthma"])))
    assert ids(Linker(KB, source=Always(), nil=False), whole("asthma")) in (["X:09"], ["X:10"])
    [record] = Linker(KB, finder=FirstWord(), source=Always(), scorer=Reversed(), top_k=1).link(["qwop qwop"])
    expected = {"text": "qwop", "label": "WORD", "kb_id": "X:09", "score": 0.75, "candidates": [["X:10", 0.25]]}
    assert json.loads(json.dumps(record))["spans"][0].items() >= expected.items()
    with pytest.raises(ClusterlinkError, match="no stretch of the text"):
        ids(Linker(KB, finder=FirstWord()), " aspirin")


@pytest.mark.parametrize("sequence", [list, tuple, type("Own", (list,), {})])
def test_a_scorers_edges_may_be_any_sequence(sequence):
    class Joining:
        def score(self, graphs):
            graphs[0].nodes[0].rank(Ranking([("X:09", 0.9)]))
            graphs[0].edges = sequence([Edge(1, 0, 0.8, 0.8)])

    document = {"text": "aspirin qwop", "spans": [{"start": 0, "end": 7}, {"start": 8, "end": 12}]}
    assert ids(Linker(KB, scorer=Joining()), document) == ["X:09", "X:09"]


def test_a_scorer_may_pickle_its_nodes():
    class Remote:
        def score(self, graphs):
            for node in graphs[0].nodes:
                sent = pickle.loads(pickle.dumps(node))
                assert (sent.query, sent.places, sent.points_back) == (node.query, [(4, 11)], 1.0)
                node.rank(Ranking([sent.candidates[0]]))

    assert ids(Linker(KB, scorer=Remote()), {"text": "the aspirin", "spans": [{"start": 4, "end": 11}]}) == ["X:09"]


def test_what_is_added_to_its_kb_is_found_and_linked(make_kb):
    linker = Linker(make_kb(B="asthma"))
    assert ids(linker, "Asthma and gout.") == ["B"]
    linker.kb.add([Entity("A", "gout")])
    assert ids(linker, "Asthma and gout.") == ["B", "A"]


@pytest.mark.parametrize("first", ["mention_finder", "entity_ruler"])
def test_a_saved_pipeline_loads_as_a_linker(tmp_path, first):
    nlp = pipeline(first, ("tfidf_candidates", {"kb": KB, "k": 3}), ("cluster_linker", {"nil_threshold": 0.99}))
    if first == "entity_ruler":
        nlp.get_pipe(first).add_patterns([{"label": "X", "pattern": word} for word in ("aspirin", "dystrophy")])
    nlp.to_disk(tmp_path)
    linker = Linker.load(tmp_path, top_k=5, explain=True)
    assert isinstance(linker, Linker) == (first == "mention_finder")
    assert list(linker.link([TEXT, whole("asprin")])) == list(
        PipelineLinker(nlp, top_k=5, explain=True).link([TEXT, whole("asprin")])
    )
    assert [ids(Linker.load(tmp_path, nil=nil), whole("asprin")) for nil in (True, False)] == [[None], ["X:09"]]
    given = whole("aspirin", kb_id="X:10")
    assert ids(Linker.load(tmp_path, nil=False), given) == ["X:09"]
    assert ids(Linker.load(tmp_path, overwrite=False), given) == ["X:10"]


@pytest.mark.parametrize("in_spacy", [False, True])
def test_threads_can_share_a_linker_and_leave_the_collector_as_it_was(in_spacy):
    linker = PipelineLinker(pipeline(("cluster_linker", {"kb": KB}))) if in_spacy else Linker(KB)
    batches = [[whole(f"asthma {n % 9}{m} of w{n}"), f"{n}µg aspirin"] for n in range(100) for m in range(2)]
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            together = list(threads.map(lambda batch: list(linker.link(batch)), batches))
    finally:
        sys.setswitchinterval(interval)
    assert together == [list(linker.link(batch)) for batch in batches]
    assert gc.get_threshold() == thresholds
