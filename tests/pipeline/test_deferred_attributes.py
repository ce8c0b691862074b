import copy
import gc
import json
import pickle
import weakref

import pytest
from helpers import KB, marked, pipeline
from spacy.tokens import Doc, DocBin

from spacy_clusterlink import Linker

NAMES = ["why", "candidates", "cluster", "kb_ents"]
TEXT = "{Corneal dystrophy} is rare. The {dystrophy} spread, and {zzyzx} did not help."


@pytest.fixture(scope="module")
def nlp():
    return pipeline(("cluster_linker", {"kb": KB}))


def attributes(doc):
    return json.loads(json.dumps([[ent._.get(name) for name in NAMES] for ent in doc.ents]))


def test_they_are_those_of_the_command_and_each_kind_is_made_only_when_read(nlp):
    doc = nlp(marked(nlp, TEXT))
    spans = [{"start": ent.start_char, "end": ent.end_char} for ent in doc.ents]
    (record,) = Linker(KB, explain=True, top_k=64).link([{"text": doc.text, "spans": spans}])
    assert doc.ents[0].kb_id_ and set(NAMES) <= doc.user_data.waiting.keys()
    assert [ent.kb_id_ for ent in doc.ents if ent._.cluster and ent._.kb_ents]
    assert {"why", "candidates"} <= doc.user_data.waiting.keys()
    assert doc.ents[1]._.why["path"][0]["text"] == "Corneal dystrophy"
    assert "why" not in doc.user_data.waiting and "candidates" in doc.user_data.waiting
    assert [own[:3] for own in attributes(doc)] == [[span[name] for name in NAMES[:3]] for span in record["spans"]]


@pytest.mark.parametrize(
    "moved",
    [
        lambda doc: next(DocBin(store_user_data=True).from_bytes(stored(doc)).get_docs(doc.vocab)),
        lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
        lambda doc: Doc(doc.vocab).from_json(json.loads(json.dumps(doc.to_json(NAMES)))),
        lambda doc: pickle.loads(pickle.dumps(doc)),
        lambda doc: doc[:].as_doc(copy_user_data=True),
        lambda doc: Doc.from_docs([doc]),
        Doc.copy,
        copy.deepcopy,
    ],
)
def test_they_go_with_a_doc_that_nobody_has_read(nlp, moved):
    assert attributes(moved(nlp(marked(nlp, TEXT)))) == attributes(nlp(marked(nlp, TEXT)))


def stored(doc):
    return DocBin(docs=[doc], store_user_data=True).to_bytes()


def test_what_the_user_sets_stays_and_other_user_data_is_kept(nlp):
    doc = marked(nlp, TEXT)
    doc.user_data["mine"] = 1
    first, second, _ = nlp(doc).ents
    first._.candidates = [("x", 1.0)]
    assert first._.candidates == [("x", 1.0)] != second._.candidates != []
    assert doc.user_data["mine"] == 1


def test_user_data_behaves_as_a_dict_before_anything_is_read(nlp):
    def unread():
        return nlp(marked(nlp, TEXT)).user_data

    whole, key = unread().copy(), ("._.", "candidates", 0, 17)
    assert unread().get(key) == unread().pop(key) == unread().setdefault(key) == whole[key]
    assert (unread() != whole) is False
    assigned, updated, deleted = unread(), unread(), unread()
    assigned[key] = "mine"
    updated.update({key: "mine"})
    del deleted[key]
    assert assigned == updated == whole | {key: "mine"} and deleted.keys() == whole.keys() - {key}


def test_candidates_are_those_of_the_kb_as_it_was(make_kb):
    nlp = pipeline(("cluster_linker", {"kb": make_kb(a="aspirin")}))
    doc = nlp(marked(nlp, "{aspirin}"))
    nlp.get_pipe("cluster_linker").kb.add([{"concept_id": "b", "canonical_name": "aspirin"}])
    assert doc.ents[0]._.candidates == [("a", 1.0)]


def test_a_doc_is_freed_without_the_cycle_collector(nlp):
    gc.disable()
    try:
        doc = nlp(marked(nlp, TEXT))
        reference = weakref.ref(doc.user_data)
        del doc
        assert reference() is None
    finally:
        gc.enable()
