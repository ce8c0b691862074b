import warnings

import numpy as np
import pytest
from helpers import KB, links, marked, pipeline, results
from spacy.tokens import Span
from spacy.training import Example

from spacy_clusterlink import ClusterlinkError, extensions

LINKER = ("cluster_linker", {"kb": KB})
TEXT = "{Duchenne muscular dystrophy}. The {dystrophy} got no {zzyzx}, {Zzyzx} or {qwop}."


def test_attributes():
    nlp = pipeline(LINKER)
    clear, vague, absent, same, other = nlp(marked(nlp, TEXT)).ents
    assert clear.kb_id_ == clear._.cluster == vague._.cluster == vague._.kb_ents[0][0] == "X:16"
    assert clear._.candidates[0] == ("X:16", 1.0)
    assert clear._.kb_ents[1][0] == "X:17"
    assert (absent.kb_id_, absent._.kb_ents) == ("NIL", [])
    assert absent._.cluster.startswith("NIL:")
    assert absent._.cluster == same._.cluster != other._.cluster


def test_nil_clusters_belong_to_their_text():
    nlp = pipeline(LINKER)
    first, again, other = (nlp(marked(nlp, text)).ents[0]._.cluster for text in ("{qwop} a", "{qwop} a", "{qwop} b"))
    assert first == again != other


def test_nil_settings():
    text = "{aspirin}, {chronic hepatic failure}, {osimertinib}, {qwop}"
    assert links(pipeline(("cluster_linker", {"kb": KB})), text) == ["X:09", "X:19", "NIL", "NIL"]
    assert links(pipeline(("cluster_linker", {"kb": KB, "nil_threshold": 0.9})), text) == ["X:09", "NIL", "NIL", "NIL"]
    assert "NIL" not in links(pipeline(("cluster_linker", {"kb": KB, "nil": False})), text)


def test_a_span_group_may_overlap_and_leaves_ents_alone():
    nlp = pipeline(("cluster_linker", {"kb": KB, "spans_key": "found"}))
    doc = marked(nlp, "{metastatic breast cancer}")
    doc.spans["found"] = [doc[:], doc[1:], Span(doc, 1, 3, "TWIN")]
    doc = nlp(doc)
    assert [span.kb_id_ for span in doc.spans["found"]] == ["X:15", "X:14", "X:14"]
    assert doc.ents[0].kb_id_ == ""


@pytest.mark.parametrize("config", [{}, {"spans_key": "absent"}])
@pytest.mark.parametrize("text", ["", " \n", "Nothing here."])
def test_a_document_without_mentions(text, config):
    components = ("mention_finder", "tfidf_candidates", "cluster_linker")
    nlp = pipeline("abbreviation_finder", *((name, {"kb": KB, **config}) for name in components))
    assert nlp(text).ents == ()


def test_types_limit_links_even_through_a_cluster():
    nlp = pipeline(("cluster_linker", {"kb": KB, "types": {"STAR": "Planet", "DRUG": ["Chemical"]}}))
    assert links(nlp, "{Mercury|STAR} is a toxic metal like {Mercury|DRUG}") == ["X:23", "X:24"]
    assert links(nlp, "{aspirin|DRUG} ({aspirin|STAR}) and {aspirin|OTHER}") == ["X:09", "NIL", "X:09"]


def test_a_type_that_the_kb_lacks_is_an_error():
    with pytest.raises(ClusterlinkError, match=r"DRUG to Drug.*Chemical"):
        pipeline(("cluster_linker", {"kb": KB, "types": {"DRUG": "Drug"}}))("text")


def test_the_kb_opens_on_first_use():
    nlp = pipeline(("cluster_linker", {"kb": "missing.csv"}))
    with pytest.raises(ClusterlinkError, match=r"missing\.csv: there is no such KB"):
        nlp("text")


def test_a_second_linker_tries_the_rest(make_kb):
    second = make_kb(S1="aspirin", S2="warfarin")
    text = "{aspirin}, {warfarin}, {ibuprofen}"
    assert links(pipeline(LINKER, ("cluster_linker", {"kb": second})), text) == ["X:09", "S2", "X:10"]
    overwriting = ("cluster_linker", {"kb": second, "overwrite": True})
    assert links(pipeline(LINKER, overwriting), text) == ["S1", "S2", "NIL"]
    generator = ("tfidf_candidates", {"kb": KB})
    assert links(pipeline(generator, "cluster_linker", ("cluster_linker", {"kb": second})), text)[1] == "S2"


def test_ids_set_by_others_are_kept():
    nlp = pipeline(("cluster_linker", {"kb": KB, "spans_key": "found"}))
    doc = nlp.make_doc("aspirin")
    doc.spans["found"] = [Span(doc, 0, 1, "A", kb_id="Q1"), Span(doc, 0, 1, "B", kb_id="Q2")]
    assert [span.kb_id_ for span in nlp(doc).spans["found"]] == ["Q1", "Q2"]


def test_a_mention_that_is_linked_already_carries_others():
    nlp = pipeline(LINKER)
    doc = marked(nlp, "{Fuchs dystrophy}. The {dystrophy} spread.")
    doc.ents = [Span(doc, 0, 2, "X", kb_id="X:17"), doc.ents[1]]
    assert [ent.kb_id_ for ent in nlp(doc).ents] == ["X:17", "X:17"]


def test_a_bare_linker_keeps_to_its_generators_types():
    nlp = pipeline(("tfidf_candidates", {"kb": KB, "types": {"DRUG": "Chemical"}}), "cluster_linker")
    assert links(nlp, "{corneal dystrophy}. The {dystrophy|DRUG} spread.") == ["X:17", "NIL"]


@pytest.mark.slow
@pytest.mark.parametrize("is_large", [False, True])
def test_separate_components_give_what_the_linker_gives_alone(request, is_large):
    config = {"kb": request.getfixturevalue("hpo") if is_large else KB}
    whole = pipeline(("cluster_linker", config))
    parts = pipeline("abbreviation_finder", ("tfidf_candidates", config), "cluster_linker")
    text = TEXT + " {Acute renal failure} ({ARF}), {seizures} and {ataxia}"
    assert results(parts(marked(parts, text)).ents) == results(whole(marked(whole, text)).ents)


@pytest.mark.parametrize("most", [5, 12])
def test_an_exact_name_has_as_many_runners_up_as_were_asked_for(hpo, most):
    nlp = pipeline(("cluster_linker", {"kb": hpo, "max_entities_per_mention": most}))
    assert len(nlp(marked(nlp, "{ataxia}")).ents[0]._.kb_ents) == most


def test_a_candidate_that_is_struck_from_a_generators_list_is_not_linked(hpo):
    nlp = pipeline(("tfidf_candidates", {"kb": hpo}), ("cluster_linker", {"nil": False}))
    doc = nlp.get_pipe("tfidf_candidates")(marked(nlp, "{ataxia}"))
    struck, _ = extensions.stored("candidates", doc.ents[0]).pop(0)  # in place, as scispaCy's extension allows
    assert links(nlp, "{ataxia}") == [struck] != [nlp.get_pipe("cluster_linker")(doc).ents[0].kb_id_]


@pytest.mark.parametrize("vectors", ["name", "entity"])
def test_the_generator_gives_k_candidates_best_first(vectors):
    nlp = pipeline(("tfidf_candidates", {"kb": KB, "k": 3, "vectors": vectors}))
    [ent] = nlp(marked(nlp, "{liver failure}")).ents
    ids, scores = zip(*ent._.candidates, strict=True)
    assert (ids[0], len(ids), list(scores)) == ("X:19", 3, sorted(scores, reverse=True))
    assert ent.kb_id_ == ""


@pytest.mark.parametrize("config", [{}, {"kb": KB}])
def test_candidates_from_the_users_own_component(config):
    nlp = pipeline(("cluster_linker", config))
    doc = marked(nlp, "{Mercury} is a toxic metal")
    doc.ents[0]._.candidates = [("X:23", 0.9)]
    assert nlp(doc).ents[0].kb_id_ == "X:23"


def test_a_bare_linker_clusters_and_warns_once():
    nlp = pipeline("cluster_linker")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        docs = [nlp(marked(nlp, "{acute renal failure} ({ARF}) and {asthma}. {ARF}")) for _ in range(2)]
    assert ["'kb'" in str(warning.message) for warning in caught] == [True]
    long, short, other, again = (ent._.cluster for ent in docs[0].ents)
    assert long == short == again != other


def test_spacys_own_machinery_accepts_the_components():
    nlp = pipeline(("mention_finder", {"kb": KB}), "abbreviation_finder", ("tfidf_candidates", {"kb": KB}), LINKER)
    nlp.initialize()
    assert not any(nlp.analyze_pipes()["problems"].values())
    assert nlp.evaluate([Example(nlp.make_doc("aspirin"), nlp("aspirin"))])["token_acc"] == 1


@pytest.mark.parametrize("score", [lambda rank: 1 / (1 + rank), lambda rank: rank / 50, lambda rank: 50.0 - rank])
def test_every_supplied_candidate_is_weighed_whatever_its_place_and_score(make_kb, score):
    nlp = pipeline(("cluster_linker", {"kb": make_kb(A="asthma", **{f"E{n}": f"fever {n}" for n in range(40)})}))
    doc = marked(nlp, "{asthma}")
    doc.ents[0]._.candidates = [(id_, score(rank)) for rank, id_ in enumerate([*(f"E{n}" for n in range(40)), "A"])]
    assert nlp(doc).ents[0].kb_id_ == "A"


@pytest.mark.parametrize("table", ["profiles.columns", "name_words.columns", "name_entities", "words.offsets"])
def test_overwritten_numbers_in_an_index_are_reported_or_harmless(make_kb, table):
    kb = make_kb(A="asthma", B="allergic asthma")
    np.load(f"{kb}/{table}.npy", mmap_mode="r+")[1:] = 10**9
    nlp = pipeline(("cluster_linker", {"kb": kb}))
    if table == "profiles.columns":
        assert links(nlp, "{asthma}") == ["A"]
    else:
        with pytest.raises(ClusterlinkError, match="the index is damaged"):
            links(nlp, "{asthma}")
