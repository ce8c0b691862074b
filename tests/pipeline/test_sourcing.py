"""Components that are moved between pipelines, or that share a KB within one."""

import gc
import shutil
import weakref

import pytest
import spacy
from helpers import KB, SAMPLES, links, marked, pipeline, results
from spacy.training import Example

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase

TEXT = "{aspirin|DRUG}, {asprin}, {corneal dystrophy|DRUG}"


@pytest.fixture
def other():
    return pipeline("mention_finder", ("tfidf_candidates", {"kb": KB, "types": {"DRUG": "Chemical"}}), "cluster_linker")


def reloaded(nlp, folder):
    nlp.to_disk(folder)
    return [spacy.load(folder), type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())]


def test_sourced_components_use_the_kb_of_the_pipeline_that_they_are_in(other, make_kb, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("mention_finder", source=other)
    nlp.add_pipe("tfidf_candidates", config={"kb": make_kb(NEW="aspirin", W="warfarin")})
    assert list(nlp.add_pipe("cluster_linker", source=other).kb) == ["NEW", "W"]
    for each in (nlp, *reloaded(nlp, tmp_path)):
        assert [ent.kb_id_ for ent in each("aspirin, warfarin, ibuprofen").ents] == ["NEW", "W"]
    assert [ent.kb_id_ for ent in other("aspirin, warfarin, ibuprofen").ents] == ["X:09", "X:10"]


def test_a_borrowed_kb_is_saved_once(other, tmp_path):
    other.to_disk(tmp_path / "first")
    spacy.load(tmp_path / "first").to_disk(tmp_path / "second")
    assert [folder.parent.name for folder in tmp_path.glob("*/*/index")] == ["tfidf_candidates"] * 2


def test_a_linker_that_is_sourced_alone_brings_its_kb_and_types(other, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("cluster_linker", source=other)
    assert links(nlp, TEXT) == ["X:09", "X:09", "NIL"]
    for loaded in reloaded(nlp, tmp_path):
        assert results(loaded(marked(loaded, TEXT)).ents) == results(nlp(marked(nlp, TEXT)).ents)


def test_a_generator_that_is_added_later_is_used(tmp_path):
    nlp = pipeline("cluster_linker")
    nlp.add_pipe("tfidf_candidates", first=True, config={"kb": KB})
    assert [links(each, "{asprin}") for each in (nlp, *reloaded(nlp, tmp_path))] == [["X:09"]] * 3


def test_a_sourced_linkers_tuning_is_saved_unless_the_config_has_changed(other, tmp_path):
    nlp = spacy.blank("en")
    for name in ("tfidf_candidates", "cluster_linker"):
        nlp.add_pipe(name, source=other)
    examples = []
    for name, id_ in (("aspirin", "X:09"), ("asprin", "NIL")):
        reference = nlp.make_doc(name)
        reference.ents = [reference.char_span(0, len(name), "ENTITY", id_)]
        examples.append(Example(nlp.make_doc(name), reference))
    nlp.get_pipe("cluster_linker").tune(examples, precision=1)
    assert [links(each, "{asprin}") for each in (nlp, *reloaded(nlp, tmp_path))] == [["NIL"]] * 3
    assert links(spacy.load(tmp_path, config={"components.cluster_linker.nil_threshold": 0.1}), "{asprin}") == ["X:09"]


@pytest.mark.slow
@pytest.mark.parametrize("trained", ["dense_candidates", "cross_encoder_scorer"])
def test_a_trained_component_refuses_the_new_kb_of_a_pipeline_that_it_is_moved_to(trained, make_kb, tmp_path):
    shutil.unpack_archive(SAMPLES / "trained-linker-v1.zip", tmp_path)
    nlp = pipeline(("tfidf_candidates", {"kb": make_kb(NEW="aspirin")}))
    nlp.add_pipe(trained, source=spacy.load(tmp_path))
    with pytest.raises(ClusterlinkError, match="trained for another KB"):
        links(nlp, "{aspirin}")


def test_components_do_not_keep_their_pipeline_alive():
    nlp = pipeline("abbreviation_finder", "mention_finder", ("tfidf_candidates", {"kb": KB}), "cluster_linker")
    nlp.add_pipe("streaming_coref")
    doc, components, reference = nlp.make_doc("aspirin"), nlp.pipeline, weakref.ref(nlp)
    del nlp
    gc.collect()
    assert reference() is None
    for _, component in components:
        doc = component(doc)
    assert doc.ents[0].kb_id_ == "X:09"


@pytest.mark.parametrize("is_saved", [False, True])
def test_what_is_added_to_a_linkers_kb_is_found_and_linked_by_its_pipeline(make_kb, tmp_path, is_saved):
    config, unrelated = {"kb": make_kb(B="asthma")}, {"kb": make_kb(Z="zorbitis")}
    nlp = pipeline(("mention_finder", config), ("cluster_linker", config), ("cluster_linker", unrelated))
    if is_saved:
        nlp.to_disk(tmp_path)
        nlp = spacy.load(tmp_path)
    assert [ent.kb_id_ for ent in nlp("Asthma and gout.").ents] == ["B"]
    linker = nlp.get_pipe("cluster_linker")
    linker.kb.add([Entity("A", "gout")])
    assert "A" in linker.kb and "A" not in nlp.pipeline[-1][1].kb
    assert [ent.kb_id_ for ent in nlp("Asthma and gout.").ents] == ["B", "A"]
    if is_saved:  # only the linker's own copy has been written, until the finder's is added to as well
        assert "A" not in spacy.load(tmp_path).get_pipe("mention_finder").kb
        nlp.get_pipe("mention_finder").kb.add([Entity("A", "gout")])
        assert [ent.kb_id_ for ent in spacy.load(tmp_path)("Asthma and gout.").ents] == ["B", "A"]


def test_a_pipeline_that_is_saved_over_itself_after_an_addition_has_it_in_every_copy(make_kb, tmp_path):
    config = {"kb": make_kb(B="asthma")}
    pipeline(("mention_finder", config), ("cluster_linker", config)).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.get_pipe("cluster_linker").kb.add([Entity("A", "gout")])
    nlp.to_disk(tmp_path)
    assert [ent.kb_id_ for ent in spacy.load(tmp_path)("Asthma and gout.").ents] == ["B", "A"]


def test_an_addition_reaches_a_finder_on_the_kbs_file_and_needs_no_other_kb(tmp_path):
    index = str(KnowledgeBase.build(KB, tmp_path / "index").path)
    nlp = pipeline(("mention_finder", {"kb": KB}), *(("cluster_linker", {"kb": kb}) for kb in (index, "missing.csv")))
    nlp.get_pipe("cluster_linker").kb.add([Entity("A", "zorbitis")])
    assert [ent.kb_id_ for ent in nlp("Zorbitis", disable=nlp.pipe_names[-1:]).ents] == ["A"]


def test_each_of_three_pipelines_that_share_a_linker_keeps_its_kb(other, make_kb):
    same, third = spacy.blank("en"), spacy.blank("en", vocab=other.vocab)
    same.add_pipe("tfidf_candidates", source=other)
    third.add_pipe("tfidf_candidates", config={"kb": make_kb(NEW="aspirin")})
    for nlp in (same, third):
        nlp.add_pipe("cluster_linker", source=other)
    assert [links(nlp, "{aspirin}") for nlp in (other, same, third)] == [["X:09"], ["X:09"], ["NEW"]]


def test_a_shared_linker_is_tuned_with_the_kb_of_the_examples_pipeline(other, make_kb):
    pipeline(("tfidf_candidates", {"kb": make_kb(NEW="aspirin")})).add_pipe("cluster_linker", source=other)
    reference = other.make_doc("aspirin")
    reference.ents = [reference.char_span(0, 7, "ENTITY", "X:09")]
    assert 0 < other.get_pipe("cluster_linker").tune([Example(other.make_doc("aspirin"), reference)]) < 1


def test_a_lone_linker_saves_its_kb_although_its_first_pipeline_has_changed_since(other, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("cluster_linker", source=other)
    other.add_pipe("sentencizer")
    assert [links(each, TEXT) for each in reloaded(nlp, tmp_path)] == [["X:09", "X:09", "NIL"]] * 2


def test_the_users_candidates_take_the_place_of_a_generator_that_was_removed(tmp_path):
    nlp = pipeline(("tfidf_candidates", {"kb": KB}), "cluster_linker")
    nlp.remove_pipe("tfidf_candidates")
    for each in (nlp, *reloaded(nlp, tmp_path)):
        doc = marked(each, "{aspirin}")
        doc.ents[0]._.candidates = [("MINE", 0.9)]
        assert each(doc).ents[0].kb_id_ == "MINE"


def test_components_that_are_added_while_the_generator_is_disabled_use_it():
    generator = ("tfidf_candidates", {"kb": KB})
    expected, nlp = pipeline("mention_finder", generator, "cluster_linker"), pipeline(generator)
    with nlp.select_pipes(disable=["tfidf_candidates"]):
        nlp.add_pipe("cluster_linker")
        nlp.add_pipe("mention_finder", first=True)
    assert results(nlp("aspirin").ents) == results(expected("aspirin").ents) != []
