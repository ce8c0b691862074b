"""A scispaCy user's settings and components, beside the real package where it is installed. Nothing is downloaded."""

import inspect
import pickle
import random
import shutil
from functools import partial
from types import SimpleNamespace

import helpers
import pytest
import spacy
from helpers import KB, links, marked, results
from servers import mirror
from spacy.tokens import Doc, DocBin, Span

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.linking.scispacy.linker_names import kb_named, located

THEIR_DEFAULTS = {
    "resolve_abbreviations": True,
    "k": 30,
    "threshold": 0.7,
    "no_definition_threshold": 0.95,
    "filter_for_definitions": True,
    "max_entities_per_mention": 5,
}
# Of the two misspelt names, only the second is of an entity with a definition.
NAMES = "{aspirin}, {acetylsalicilic acid}, {epidemic parotitus}, {qwop}"

pipeline = partial(helpers.pipeline, lang="xx")  # its tokenizer is much quicker to make


def linker(**config):
    return pipeline(("cluster_linker", {"kb": KB, **config}))


def ents(nlp, text):
    return nlp(marked(nlp, text)).ents


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """scispaCy's components take over the attributes that both packages have."""
    monkeypatch.setenv("SCISPACY_CACHE", str(tmp_path / "scispacy"))
    names = [(Doc, "abbreviations"), (Span, "long_form"), (Span, "kb_ents")]
    before = [kind.get_extension(name) for kind, name in names]
    yield
    for (kind, name), (_, _, getter, setter) in zip(names, before, strict=True):
        kind.set_extension(name, getter=getter, setter=setter, force=True)


@pytest.fixture(scope="module")
def generator():
    """The real one. Its own builder needs a large KB and an old SciPy, so its parts are made here."""
    theirs = pytest.importorskip("scispacy.candidate_generation", reason="needs the scispacy extra")
    kb = theirs.KnowledgeBase(KB)
    names = list(kb.alias_to_cuis)
    vectorizer = theirs.TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=theirs.numpy.float32)
    nmslib = theirs.nmslib
    index = nmslib.init(method="brute_force", space="cosinesimil_sparse", data_type=nmslib.DataType.SPARSE_VECTOR)
    index.addDataPointBatch(vectorizer.fit_transform(names))
    index.createIndex()
    made = theirs.CandidateGenerator(index, vectorizer, names, kb)
    spacy.registry.misc("test_generator")(lambda: made)
    return made


@pytest.fixture
def detector():
    pytest.importorskip("scispacy.abbreviation", reason="needs the scispacy extra")
    return "abbreviation_detector"


def test_every_setting_of_their_linker_is_accepted_and_only_the_factorys_name_changes(generator):
    from scispacy.linking import EntityLinker

    config = THEIR_DEFAULTS | {"linker_name": "umls", "candidate_generator": {"@misc": "test_generator"}}
    assert set(config) == set(inspect.signature(EntityLinker).parameters) - {"nlp", "name"}
    theirs, ours = (ents(pipeline((name, config)), NAMES) for name in ("scispacy_linker", "cluster_linker"))
    firsts = [[[id_ for id_, _ in ent._.kb_ents[:1]] for ent in found] for found in (theirs, ours)]
    assert firsts == [[["X:09"], [], ["X:03"], []]] * 2


@pytest.mark.parametrize("threshold", [0.0, 0.5, 0.8, 0.99])
@pytest.mark.parametrize("definitions", [False, True])
def test_on_their_candidates_the_filters_keep_what_theirs_keep(generator, threshold, definitions):
    from scispacy.linking import EntityLinker

    settings = {"k": 4, "threshold": threshold, "filter_for_definitions": definitions, "max_entities_per_mention": 99}
    theirs = EntityLinker(candidate_generator=generator, **settings)
    ours = linker(candidate_generator={"@misc": "test_generator"}, nil=False, independent=True, **settings)
    chance = random.Random(0)
    names = [name for name in generator.kb.alias_to_cuis if name.islower() and "acid" not in name]
    text = "; ".join(f"{{{name[: len(name) - chance.randrange(3)]}}}" for name in names if len(name) > 4)
    expected = [{id_ for id_, _ in ent._.kb_ents} for ent in theirs(marked(ours, text)).ents]
    assert [{id_ for id_, _ in ent._.kb_ents} for ent in ents(ours, text)] == expected
    assert any(expected)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, ["X:09", "X:09", "X:03", "NIL"]),
        ({"threshold": 0.7}, ["X:09", "X:09", "X:03", "NIL"]),
        ({"threshold": 0.99}, ["X:09", "NIL", "NIL", "NIL"]),
        ({"threshold": 1}, ["X:09", "NIL", "NIL", "NIL"]),
        ({"threshold": 1, "nil": False}, ["X:09", "NIL", "NIL", "NIL"]),
        ({"filter_for_definitions": True}, ["X:09", "NIL", "X:03", "NIL"]),
        ({"no_definition_threshold": 0.95}, ["X:09", "NIL", "X:03", "NIL"]),
        ({"filter_for_definitions": True, "no_definition_threshold": 0.5}, ["X:09", "X:09", "X:03", "NIL"]),
        ({"filter_for_definitions": False, "no_definition_threshold": 0.95}, ["X:09", "X:09", "X:03", "NIL"]),
    ],
)
def test_the_thresholds_are_on_the_similarity_of_names(config, expected):
    assert links(linker(**config), NAMES) == expected
    assert links(pipeline(("tfidf_candidates", {"kb": KB}), ("cluster_linker", config)), NAMES) == expected


def test_a_threshold_of_zero_links_whatever_has_a_candidate():
    text = "{imatinib mesh trial}, {hydrangea}, {qwq}"
    assert links(linker(), text)[1:] == ["NIL", "NIL"]
    assert links(linker(threshold=0), text) == ["X:11", "X:12", "NIL"]
    assert links(linker(threshold=0, nil_threshold=0.4), text) == links(linker(), text)


def test_a_carried_mention_stands_or_falls_with_its_carrier():
    text = "{Duchenne muscular dystrophy}. The {dystrophy} spread."
    strict, plain = ents(linker(threshold=0.99), text), ents(linker(), text)
    assert [ent._.kb_ents for ent in strict] == [ent._.kb_ents[:1] for ent in plain]
    assert strict[1].kb_id_ == "X:16"
    misspelt = text.replace("Duchenne", "Duchene")
    assert links(linker(), misspelt) == ["X:16", "X:16"]
    clear, vague = ents(linker(threshold=0.99), misspelt)
    assert clear._.cluster == vague._.cluster and clear._.cluster.startswith("NIL:")
    assert (vague.kb_id_, vague._.kb_ents, vague._.why["path"]) == ("NIL", [], [])


def test_a_runner_up_that_passes_takes_a_vetoed_entitys_place(make_kb):
    kb = make_kb(Entity("A", "valley fever"), Entity("B", "valley fever virus", definition="A virus."))
    assert links(linker(kb=kb, nil=False), "{valey fever}") == ["A"]
    assert links(linker(kb=kb, filter_for_definitions=True), "{valey fever}") == ["NIL"]
    [ent] = ents(linker(kb=kb, nil=False, filter_for_definitions=True), "{valey fever}")
    assert (ent.kb_id_, ent._.why["path"][0]["name"]) == ("B", "valley fever virus")


def test_max_entities_per_mention():
    sizes = [len(ents(linker(max_entities_per_mention=n), "{liver failure}")[0]._.kb_ents) for n in (1, 5, 7)]
    assert sizes == [1, 5, 7]


def test_abbreviations_can_be_left_unresolved_by_one_linker_alone():
    text = "{Acute renal failure} ({ARF}) and {corneal dystrophy} ({CnD})"
    assert links(linker(), text) == ["X:08", "X:08", "X:17", "X:17"]
    unresolved = ("cluster_linker", {"kb": KB, "resolve_abbreviations": False})
    assert links(pipeline("abbreviation_finder", unresolved), text) == ["X:08", "X:07", "X:17", "NIL"]
    assert links(pipeline(unresolved, ("cluster_linker", {"kb": KB, "overwrite": True})), text) == links(linker(), text)


def test_settings_are_attributes_too():
    nlp = linker(threshold=0.7)
    pipe = nlp.get_pipe("cluster_linker")
    assert (pipe.threshold, pipe.k, pipe.candidate_generator) == (0.7, 64, None)
    pipe.threshold, pipe.k = 0.99, 1
    assert results(ents(nlp, NAMES)) == results(ents(linker(threshold=0.99, k=1), NAMES))
    assert links(pickle.loads(pickle.dumps(nlp)), NAMES) == ["X:09", "NIL", "NIL", "NIL"]
    with pytest.raises(ClusterlinkError, match="'threshold' is 70"):
        pipe.threshold = 70


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"threshold": 70}, "'threshold' is 70.*0 to 1"),
        ({"no_definition_threshold": -1}, "'no_definition_threshold' is -1"),
        ({"max_entities_per_mention": 0}, "at least 1"),
        ({"candidate_generator": "umls"}, "CandidateGenerator"),
        ({"kb": None, "linker_name": "umls"}, "licence.*Set 'kb'.*RRF"),
        ({"kb": None, "linker_name": "rxnorm"}, "licence.*umls_rxnorm_2022.jsonl"),
    ],
)
def test_a_setting_that_cannot_be_met_is_an_error(config, message):
    with pytest.raises(ClusterlinkError, match=message):
        links(linker(**config), NAMES)


@pytest.mark.parametrize("name", ["hpo", "mesh", "go"])
def test_an_open_kb_comes_from_its_publisher_with_a_word_about_ids(name, caplog):
    assert located(kb_named(name.upper())) == f"public:{name}"
    assert "CUIs" in caplog.text


def test_an_open_kb_is_downloaded_once_and_saved(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CLUSTERLINK_CACHE", str(tmp_path / "cache"))
    with mirror(monkeypatch, {"hp.obo": b"format-version: 1.2\n\n[Term]\nid: HP:1\nname: fever\n"}) as server:
        nlp = linker(kb=None, linker_name="hpo", **THEIR_DEFAULTS)
        assert server.asked == [] and links(nlp, "{fever}") == ["HP:1"]
        nlp.to_disk(tmp_path / "saved")
        shutil.rmtree(tmp_path / "cache")
        assert links(spacy.load(tmp_path / "saved"), "{fever}") == ["HP:1"]
    assert server.asked == ["hp.obo"] and caplog.text.count("CUIs. Set") == 1


def test_kb_wins_over_linker_name():
    assert links(linker(linker_name="umls"), "{aspirin}") == ["X:09"]


@pytest.mark.usefixtures("generator")
@pytest.mark.parametrize("name", ["umls", "rxnorm"])
def test_a_licensed_kb_is_the_copy_that_scispacy_downloaded_and_is_saved(tmp_path, name):
    from scispacy.candidate_generation import DEFAULT_KNOWLEDGE_BASES
    from scispacy.file_cache import url_to_filename

    (cache := tmp_path / "scispacy" / "datasets").mkdir(parents=True)
    file = url_to_filename(DEFAULT_KNOWLEDGE_BASES[name].__init__.__defaults__[0], "etag")
    shutil.copy(KB, cache / file)
    (cache / f"{file}.json").write_text("{}")
    linker(kb=None, linker_name=name).to_disk(tmp_path / "saved")
    shutil.rmtree(cache)
    assert links(spacy.load(tmp_path / "saved"), "{aspirin}") == ["X:09"]


@pytest.mark.parametrize("kb", [KB, None])
def test_their_generator_gives_the_candidates_and_we_cluster(generator, kb, tmp_path):
    nlp = linker(kb=kb, k=3)
    pipe = nlp.get_pipe("cluster_linker")
    pipe.candidate_generator = generator
    text = "{Duchenne muscular dystrophy}. The {dystrophy} led to acute renal failure ({ARF}), not {qwq}."
    found = ents(nlp, text)
    assert [ent.kb_id_ for ent in found] == ["X:16", "X:16", "X:08", "NIL"]
    cosines = {each.concept_id: round(max(each.similarities), 4) for each in generator(["dystrophy"], 3)[0]}
    assert dict(found[1]._.candidates) == cosines and found[3]._.candidates == []
    assert pipe.kb["X:16"].canonical_name == "Duchenne muscular dystrophy" and nlp("No mentions.").ents == ()
    nlp.to_disk(tmp_path)
    assert links(spacy.load(tmp_path), text) == links(nlp, text)


def test_a_registered_generator_comes_back_with_a_saved_pipeline(generator, tmp_path):
    nlp = linker(kb=None, candidate_generator={"@misc": "test_generator"})
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("cluster_linker").candidate_generator is generator
    assert results(ents(loaded, NAMES)) == results(ents(nlp, NAMES))


@pytest.mark.usefixtures("generator")
def test_a_generator_for_other_ids_is_an_error(make_kb):
    with pytest.raises(ClusterlinkError, match=r"such as X:01.*such as S1"):
        links(linker(kb=make_kb(S1="aspirin"), candidate_generator={"@misc": "test_generator"}), "{aspirin}")


def test_a_generator_without_a_kb_gives_scores_as_they_are():
    nlp = linker(kb=None)
    pipe = nlp.get_pipe("cluster_linker")
    pipe.candidate_generator = lambda texts, k: [[SimpleNamespace(concept_id=t, similarities=[0.8])] for t in texts]
    assert ents(nlp, "{aspirin}")[0]._.kb_ents == [("aspirin", 0.8)]
    pipe.filter_for_definitions = True
    with pytest.raises(ClusterlinkError, match="needs a KB"):
        ents(nlp, "{aspirin}")


@pytest.mark.parametrize("serializable", [False, True])
def test_their_abbreviations_are_used_and_ours_fill_in(detector, serializable):
    text = "{MM} is rare. We saw maternal mumps ({MM}) and acute renal failure ({ARF}; n = 12). {MM} eased."
    assert links(linker(), text) == ["X:02", "X:02", "X:08", "X:02"]
    nlp = pipeline((detector, {"make_serializable": serializable}), ("cluster_linker", {"kb": KB}))
    found = ents(nlp, text)
    assert [str(ent._.long_form) for ent in found] == ["mumps", "mumps", "None", "mumps"]
    assert [ent.kb_id_ for ent in found] == ["X:03", "X:03", "X:08", "X:03"]


@pytest.mark.parametrize("serializable", [False, True])
def test_their_abbreviations_outlast_split_tokens(detector, serializable):
    users = [(name, {"kb": KB}) for name in ("mention_finder", "cluster_linker")]
    nlp = pipeline((detector, {"make_serializable": serializable}), *users)
    doc = nlp("We gave aspirin;ibuprofen;imatinib for maternal mumps (MM). MM eased.")
    assert [ent.kb_id_ for ent in doc.ents] == ["X:09", "X:10", "X:11", "X:02", "X:03", "X:03"]


def test_their_serialised_abbreviations_are_used_after_a_docbin(detector):
    nlp = pipeline((detector, {"make_serializable": True}))
    stored = DocBin(docs=[nlp(marked(nlp, "We saw maternal mumps ({MM})."))], store_user_data=True).to_bytes()
    later = linker()
    assert [later(doc).ents[0].kb_id_ for doc in DocBin().from_bytes(stored).get_docs(later.vocab)] == ["X:03"]


def test_the_kbs_mappings_equal_theirs(generator):
    kb = linker().get_pipe("cluster_linker").kb
    assert dict(kb.cui_to_entity) == generator.kb.cui_to_entity
    assert dict(kb.alias_to_cuis) == generator.kb.alias_to_cuis


def test_the_kbs_mappings_are_exact_and_follow_additions(tmp_path):
    chance = random.Random(0)
    names = ["a b", "A b", "ab", "a-b", "é", "e", "-", "ALL", "all", "β", "x (y)"]
    entities = [Entity(f"E{n}", chance.choice(names), chance.sample(names, 2)) for n in range(12)]
    kb = KnowledgeBase.build(entities[:6], tmp_path / "index")
    kb.add(entities[6:])
    expected = {}
    for entity in entities:
        for name in (entity.canonical_name, *entity.aliases):
            expected.setdefault(name, set()).add(entity.concept_id)
    assert sorted(kb.alias_to_cuis.items()) == sorted(expected.items())
    assert (len(kb.alias_to_cuis), len(kb.cui_to_entity)) == (len(expected), 12)
    assert not any(key in view for key in ("AB", "", None, 1) for view in (kb.alias_to_cuis, kb.cui_to_entity))


def test_two_linkers_keep_their_own_kbs_and_settings_when_saved(make_kb, tmp_path):
    second = make_kb(S1="acetylsalicylic acid", S2="warfarin")
    nlp = pipeline(("cluster_linker", {"kb": KB, "threshold": 0.99}), ("cluster_linker", {"kb": second}))
    text = "{aspirin}, {acetylsalicilic acid}, {warfarin}, {qwop}"
    assert links(nlp, text) == ["X:09", "S1", "S2", "NIL"]
    expected, as_bytes = results(ents(nlp, text)), nlp.to_bytes()
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(second)
    for loaded in (spacy.load(tmp_path / "saved"), type(nlp).from_config(nlp.config).from_bytes(as_bytes)):
        assert results(ents(loaded, text)) == expected
        assert ["S2" in pipe.kb.cui_to_entity for _, pipe in loaded.pipeline] == [False, True]
