import numpy as np
import pytest
import spacy
from helpers import NEURAL, ROOT, clusterlink, links, marked, pipeline, records, results, write_jsonl
from training_data import examples, record

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.learn.neural.name_recipe import trained_embedders
from spacy_clusterlink.learn.neural.name_training import starting_embedder

pytestmark = pytest.mark.slow

KB = str(ROOT / "assets" / "sample" / "kb.jsonl")


def dense_pipeline(kb, **generator):
    return pipeline(("tfidf_candidates", {"kb": kb, **generator}), "dense_candidates", "cluster_linker")


@pytest.fixture(scope="module")
def nlp():
    nlp = dense_pipeline(KB, k=1)
    nlp.initialize()
    return nlp


def nearest(nlp, name):
    """What the name encoder alone makes of a name."""
    doc = nlp.get_pipe("dense_candidates")(marked(nlp, f"{{{name}}}"))
    return nlp.get_pipe("tfidf_candidates").kb[doc.ents[0]._.candidates[0][0]]


def test_it_overfits_the_kbs_synonyms(nlp):
    """Every name of an entity ends up nearer to its main name than to any other entity's."""
    entities = list(nlp.get_pipe("tfidf_candidates").kb.values())
    embedder = nlp.get_pipe("dense_candidates").space().embedder
    main_names = embedder([entity.canonical_name for entity in entities])
    hits = [(embedder(e.aliases) @ main_names.T).argmax(axis=1) == number for number, e in enumerate(entities)]
    assert sum(map(sum, hits)) / sum(map(len, hits)) > 0.97


def test_it_finds_a_synonym_that_shares_no_word(make_kb):
    """The KB shows kidney ~ renal and failure ~ insufficiency only in other entities."""
    kb = make_kb(
        target="renal insufficiency",
        a="kidney stone|renal calculus",
        b="kidney cancer|renal carcinoma",
        c="kidney cyst|cystic renal mass",
        d="heart failure|cardiac insufficiency",
        e="liver failure|hepatic insufficiency",
        f="lung failure|respiratory insufficiency",
    )
    nlp = dense_pipeline(kb)
    nlp.initialize()
    assert nearest(nlp, "kidney failure").concept_id == "target"


def test_its_entities_merge_with_those_of_tfidf(nlp):
    candidates = nlp(marked(nlp, "{renal insufficiency}")).ents[0]._.candidates
    assert len(dict(candidates)) == len(candidates) == 8
    assert [score for _, score in candidates] == sorted((score for _, score in candidates), reverse=True)
    assert candidates[0][1] == 1.0 > candidates[1][1]


def test_labelled_mentions_teach_it_new_names(nlp):
    entity = nearest(nlp, "aspirin")
    assert nearest(nlp, "zorblax") != entity
    taught = dense_pipeline(KB)
    taught.initialize(lambda: examples(taught, f"{{zorblax={entity.concept_id}}}"))
    assert nearest(taught, "zorblax") == entity


@pytest.mark.parametrize("seed", range(3))
def test_a_lone_label_is_learnt_by_a_clear_margin(seed):
    """A narrow win would turn on how the processor rounds."""
    index = open_index(KB)
    entity = index.name_entities[list(index.names).index("aspirin")]
    _, taught = trained_embedders(index, [("zorblax", entity)], teacher=None, width=256, steps=None, seed=seed)
    cosines, own = taught(list(index.names)) @ taught(["zorblax"])[0], index.name_entities == entity
    assert cosines[own].max() > cosines[~own].max() + 0.2


def test_types_filter_its_candidates(make_kb):
    nlp = dense_pipeline(make_kb(Entity("a", "cold", types=["A"]), Entity("b", "flu", types=["B"])), types={"X": "B"})
    nlp.initialize()
    assert dict(nlp(marked(nlp, "{cold|X}")).ents[0]._.candidates).keys() == {"b"}


def test_junk_stays_nil(nlp):
    assert links(nlp, "{Helsinki} {qzxv} {parliament} {%}") == ["NIL"] * 4


def test_a_new_process_gives_the_same_predictions(nlp, tmp_path):
    text = "{kidney failure} after {painkillers}"
    nlp.to_disk(tmp_path / "model")
    file = write_jsonl(tmp_path / "in.jsonl", [record(text)])
    run = clusterlink("link", file, "--model", tmp_path / "model", "--top-k", 9, **NEURAL)
    found = [(span["kb_id"] or "NIL", list(map(tuple, span["candidates"]))) for span in records(run.stdout)[0]["spans"]]
    assert found == [(ent.kb_id_, ent._.candidates) for ent in nlp(marked(nlp, text)).ents]


@pytest.mark.parametrize("settings", [{"batch_size": 2}, {"batch_size": 100}, {"batch_size": 2, "n_process": 2}])
def test_batches_and_processes_change_no_result(nlp, settings):
    texts = ["{kidney failure} after {painkillers}", "nothing", "{painkillers} for {sore heads}", "{%} {aspirin}", ""]

    def fresh():
        nlp.get_pipe("dense_candidates").from_bytes(nlp.get_pipe("dense_candidates").to_bytes())  # with empty caches
        return nlp

    alone = [results(fresh()(marked(nlp, text)).ents) for text in texts]
    assert [results(doc.ents) for doc in fresh().pipe([marked(nlp, text) for text in texts], **settings)] == alone


def test_a_faulty_document_does_not_take_its_batch_with_it(nlp, monkeypatch):
    dense, failed = nlp.get_pipe("dense_candidates"), []
    monkeypatch.setattr(dense, "error_handler", lambda name, pipe, docs, error: failed.extend(docs), raising=False)
    first, last = marked(nlp, "{aspirin}"), marked(nlp, "{painkillers}")
    assert list(dense.pipe([first, "no Doc", last])) == [first, last] and failed == ["no Doc"]
    assert len(last.ents[0]._.candidates) == 8


def test_an_untrained_one_saves_and_says_so(tmp_path):
    dense_pipeline(KB).to_disk(tmp_path)
    with pytest.raises(ClusterlinkError, match="has not been trained"):
        links(spacy.load(tmp_path), "{aspirin}")


def test_it_trains_on_a_grown_index_and_refuses_one_that_grows_later(make_kb, tmp_path):
    kb = KnowledgeBase.open(make_kb(b="kidney stone|renal calculus", d="heart failure"))
    kb.add([Entity("a", "lung cyst", ["pulmonary cyst"]), Entity("b", "nephrolith")])
    nlp = dense_pipeline(str(kb.path))
    nlp.initialize()
    assert [nearest(nlp, name).concept_id for name in ("pulmonary cyst", "nephrolith", "heart failure")] == list("abd")
    nlp.to_disk(tmp_path)
    spacy.load(tmp_path).get_pipe("tfidf_candidates").kb.add([Entity("c", "gout")])
    with pytest.raises(ClusterlinkError, match="trained for another KB"):
        spacy.load(tmp_path)


def test_a_small_kb_does_not_drown_what_the_teacher_knows(make_kb, tiny_encoder):
    index = open_index(make_kb(a="renal insufficiency|renal failure", b="heart failure", c="liver cirrhosis"))
    start = starting_embedder(index.names, tiny_encoder, 32, np.random.default_rng(0))
    trained, _ = trained_embedders(index, [], teacher=tiny_encoder, width=32, steps=None, seed=0)
    names = ["kidney failure", "heart attack"]
    assert (start(names) * trained(names)).sum(axis=1).min() > 0.99
