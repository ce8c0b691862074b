import random

import pytest
from learning import corrections, found, given, labelled, learned
from training_data import record

from spacy_clusterlink import Entity, Linker, learn_pipeline
from spacy_clusterlink.pipeline.pipeline_linker import linker_of

NAMES = {
    "asp": "aspirin", "ulcer": "stomach ulcer", "ami": "myocardial infarction|heart attack", "heart": "heart",
    "plac": "placebo", "wd": "Wilson disease", "ht": "hypertension", "pht": "portal hypertension",
    "flu": "common cold", "chill": "cold temperature", "all": "acute lymphoblastic leukemia", "c": "C language",
    "bird": "Meleagris gallopavo", "land": "Republic of Türkiye", "dm": "diabetes mellitus",
}  # fmt: skip


@pytest.fixture
def kb(make_kb):
    return make_kb(**NAMES)


def test_one_correction_relinks_adds_or_blocks_a_name_in_other_documents(kb):
    text = "Placebo, aspirin and two zorbatrols eased her hypertension."
    assert found(Linker(kb), text) == ["Placebo=plac", "aspirin=asp", "hypertension=ht"]
    linker = learned(corrections("A {placebo=} or {zorbatrol=asp} for {hypertension=pht}?"), kb)
    assert found(linker, text) == ["aspirin=asp", "zorbatrols=asp", "hypertension=pht"]
    assert given(linker, "{Placebo}, {zorbatrol}, {hypertension}, {aspirin}") == [None, "asp", "pht", "asp"]


def test_a_correction_changes_no_other_link_or_score(kb):
    texts = ["Asprin gave her an ulcer of the stomach, and a heart attack.", "Portal hypertension, or a common cold?"]
    linker = learned(corrections("A {placebo=} or {zorbatrol=asp} for {hypertension=dm} and aspirin?"), kb)
    assert list(linker.link(texts)) == list(Linker(kb, explain=True).link(texts))


def test_a_correction_overrules_any_number_of_labels(kb):
    labels = labelled(*(f"Case {n} had {{hypertension=ht}}." for n in range(30)))
    assert found(learned(labels + corrections("It is {hypertension=pht}."), kb), "No hypertension.") == [
        "hypertension=pht"
    ]


def test_a_corrected_link_is_sure_and_says_why(kb):
    (output,) = learned(corrections("Take {zorbatrol=asp}."), kb).link(["Zorbatrol helps."])
    (span,) = output["spans"]
    assert (span["name"], span["score"], span["why"]["corrected"]) == ("aspirin", 1.0, "zorbatrol")
    assert span["why"]["path"] == [{"kb_id": "asp", "name": "aspirin", "score": 1.0}]


def test_a_blocked_name_does_not_give_way_to_a_name_within_it(kb):
    assert found(learned(corrections("No {heart attack=}."), kb), "A heart attack hurts the heart.") == ["heart=heart"]


def test_a_longer_name_keeps_its_link_except_where_the_correction_was_made(kb):
    marked = "Portal {hypertension=ht} was denied."
    linker = learned(corrections(marked), kb)
    assert found(linker, record(marked)["text"]) == ["hypertension=ht"]
    assert found(linker, "He has portal hypertension.") == ["portal hypertension=pht"]


@pytest.mark.parametrize(
    ("correction", "text", "links"),
    [
        ("She has {ALL=all}.", "All of them, and all we saw, had ALL.", ["ALL=all"]),
        ("She has {ALL=all}.", "WE SAW ALL THE PATIENTS", []),
        ("We flew to {Turkey=land}.", "A turkey lives in Turkey.", ["Turkey=land"]),
        ("We ate a {turkey=bird}.", "Turkeys are not from Turkey.", ["Turkeys=bird"]),
        ("{Zorbatrol=asp} helps.", "Take ZORBATROL or zorbatrol.", ["ZORBATROL=asp", "zorbatrol=asp"]),
        ("We use {Zorb=asp}.", "See Zorb's page, https://x.org/Zorb, or Zorb Street.", ["Zorb=asp"]),
        ("A {zorbic=dm} man.", "A non-zorbic man.", []),
        ("A non-{zorbic=dm} man.", "One non-zorbic woman.", ["zorbic=dm"]),
        ("Written in {C=c}.", "We use C++ and C.", ["C=c"]),
        ("A {red zorb=dm}.", "It was red. Zorb came, then a red\nzorb.", ["red\nzorb=dm"]),
        ("Add {poly(Z)=asp} now.", "Some poly(Z) is left.", ["poly(Z)=asp"]),
        ("他吃了{阿司匹林=asp}。", "她不能吃阿司匹林片。", ["阿司匹林=asp"]),
        ("Anti{zorb=asp}ine", "Antizorbine", ["zorb=asp"]),
        ("Take {®=asp}.", "Take ®.", ["®=asp"]),
    ],
)
def test_which_mentions_are_like_a_corrected_one(kb, correction, text, links):
    assert found(learned(corrections(correction), kb), text) == links


def test_variants_and_abbreviations_follow_a_corrected_name(kb):
    linker = learned(corrections("{Wilson disease=dm}, {zorb fever=flu}, {aspirin=}"), kb)
    text = "Wilson disease (WD) is no zorb fever (ZF). Asprin cures ZF, but not WD."
    assert found(linker, text) == ["Wilson disease=dm", "WD=dm", "zorb fever=flu", "ZF=flu", "ZF=flu", "WD=dm"]
    assert given(linker, "{Wilson disease} (WD). {WD} is rare.") == ["dm", "dm"]


def test_a_corrected_abbreviation_does_not_hold_where_it_is_defined_otherwise(kb):
    linker = learned(corrections("Wilson disease (WD) is rare. {WD=dm} is bad."), kb)
    assert found(linker, "It was WD.") == ["WD=dm"]
    assert found(linker, "After water deprivation (WD), WD ended.") == []
    assert found(linker, "Wilson disease is rare.") == ["Wilson disease=wd"]


def test_a_vague_mention_follows_the_corrected_one_that_carried_it(make_kb):
    kb = make_kb(cd="corneal dystrophy", md="muscular dystrophy", rd="retinal dystrophy", other="keratopathy")
    marked = "{Corneal dystrophy} runs in the family. The {dystrophy} is mild."
    assert given(Linker(kb), marked) == ["cd", "cd"]
    assert given(learned(corrections("A {corneal dystrophy=other}."), kb), marked) == ["other", "other"]


def test_corrections_that_disagree_are_reported_and_settled_by_context(kb, caplog):
    texts = [
        "She caught a {cold=flu}, with a cough and a runny nose.",
        "The winter wind and snow brought {cold=chill} to the mountain.",
        "His manner towards the jury was {cold=} and distant.",
    ]
    linker = learned(corrections(*texts), kb)
    assert "The corrections of 'cold' disagree: flu (1), chill (1), no link (1)" in caplog.text
    assert [found(linker, record(text)["text"]) for text in texts] == [["cold=flu"], ["cold=chill"], []]
    assert found(linker, "A cough came with his cold.") == ["cold=flu"]
    assert found(linker, "Snow fell, and the cold deepened.") == ["cold=chill"]
    assert found(linker, "The judge seemed cold and distant.") == []
    (output,) = linker.link(["A cough came with his cold."])
    assert 0.5 < output["spans"][0]["score"] < 1


def test_a_later_correction_of_one_place_replaces_the_earlier(kb, caplog):
    nlp = learn_pipeline(corrections("Take {zorbatrol=asp}."), kb=kb)
    linker = linker_of(learn_pipeline(corrections("Take {zorbatrol=plac}."), model=nlp))
    assert found(linker, "More zorbatrol.") == ["zorbatrol=plac"]
    assert "corrected to asp and then to plac" in caplog.text


def test_corrections_that_overlap_are_reported_unless_names_nest(kb, caplog):
    spans = [{"start": 0, "end": 8, "kb_ids": ["dm"]}, {"start": 4, "end": 8, "kb_ids": ["asp"]}]
    documents = [{"text": "red zorb", "spans": spans, "partial": True}]
    assert found(learned(documents, kb, nested=True), "red zorb") == ["red zorb=dm", "zorb=asp"]
    assert not caplog.text
    assert found(learned(documents, kb), "red zorb") == ["zorb=asp"]
    assert "'red zorb' and 'zorb' overlap" in caplog.text


def test_ignored_names_and_given_ids_come_before_corrections(kb):
    nlp = learn_pipeline(corrections("{zorbatrol=asp} or {blip=dm}"), kb=kb, ignore_names=["zorbatrol"])
    assert found(linker_of(nlp), "zorbatrol or blip") == ["blip=dm"]
    doc = nlp.make_doc("blip")
    doc.ents = [doc.char_span(0, 4, "X", "ht")]
    assert [ent.kb_id_ for ent in nlp(doc).ents] == ["ht"]


def test_a_discovery_joins_the_pipelines_kb_but_not_the_users(make_kb, tmp_path):
    entities = [Entity("root", "disease"), Entity("flu", "influenza", parents=["root"]), Entity("x", "xenon")]
    kb, new = make_kb(*entities), {"concept_id": "N1", "canonical_name": "Kestrel fever"}
    learn_pipeline(corrections("{KF=N1} spread.", entities=[new]), kb=kb, under="root").to_disk(tmp_path / "model")
    assert found(Linker.load(tmp_path / "model"), "Kestrel fever, or KF, is no xenon.") == ["Kestrel fever=N1", "KF=N1"]
    assert "N1" not in Linker(kb).kb
    moved = learn_pipeline([], model=tmp_path / "model", kb=make_kb(*entities[:2]))
    assert found(linker_of(moved), "Kestrel fever") == ["Kestrel fever=N1"]


@pytest.mark.parametrize("seed", range(5))
def test_every_correction_holds_where_it_was_made(kb, seed):
    rng, words = random.Random(seed), ["aspirin", "heart", "heart attack", "cold", "zorb", "ALL", "the", "portal"]
    texts = [
        " ".join(
            f"{{{word}={rng.choice(['', 'asp', 'dm', 'flu'])}}}" if rng.random() < 0.3 else word
            for word in rng.choices([*words, "hypertension", "."], k=15)
        )
        for _ in range(12)
    ]
    documents = corrections(*texts)
    linker = learned(documents, kb)
    raw = linker.link(document["text"] for document in documents)
    for document, from_text, from_spans in zip(documents, raw, linker.link(documents), strict=True):
        wanted = {(span["start"], span["end"]): next(iter(span["kb_ids"]), None) for span in document["spans"]}
        for output in (from_text, from_spans):
            links = {(span["start"], span["end"]): span["kb_id"] for span in output["spans"]}
            assert {place: links.get(place) for place in wanted} == wanted
