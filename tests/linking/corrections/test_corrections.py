import random
import time

import pytest
from learning import corrections, found, given, labelled, learned
from training_data import record

from spacy_clusterlink import Entity, Linker, learn_pipeline
from spacy_clusterlink.pipeline.pipeline_linker import linker_of
from spacy_clusterlink.text.short_forms import ShortForms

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


@pytest.mark.parametrize(("other", "link"), [("Nothing {else=}.", "heart=heart"), ("A {heart=ami}.", "heart=ami")])
def test_a_blocked_name_that_the_kb_lacks_hides_the_names_within_it(kb, other, link):
    linker = learned(corrections("She won a {purple heart=}.", other), kb)
    assert found(linker, "She won a purple heart.") == []
    assert found(linker, "His purple heart hung over his heart.") == [link]


def test_an_abbreviation_that_is_defined_again_and_again_costs_no_more_each_time():
    shorts, began = ShortForms(["ZF"] * 20_000), time.process_time()
    assert len(list(shorts.uses("ZF " * 20_000))) == 20_000 and time.process_time() - began < 5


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
        ("We use {Zorb=asp}.", "We have two Zorbs.", ["Zorbs=asp"]),
        ("We saw {Zorbs=asp}.", "We use Zorb.", []),
        ("{Headache=dm} is common.", "She had headaches.", ["headaches=dm"]),
        ("It was {ZQ2-=dm} there.", "Is ZQ2- like ZQ2, or ZQ2-targeted?", ["ZQ2-=dm"]),
        ("Is {ZQ2-=dm} like {ZQ2=asp}?", "We saw ZQ2, ZQ2- and more.", ["ZQ2=asp", "ZQ2-=dm"]),
        ("We use {.NET=c}.", "NET income from .NET, not ASP.NET.", [".NET=c"]),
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


@pytest.mark.parametrize(
    ("correction", "text", "links"),
    [
        ("{Apple=a} reported earnings.", "We ate an apple, and sold apples to Apple.", ["Apple=a"]),
        ("We moved to {Long Beach=b}.", "It has a long beach, so we like Long Beach.", ["Long Beach=b"]),
        ("We saw {The Who=c} play.", "Ask the WHO about the Who.", ["the Who=c"]),
        ("{Zorbia=b} is warm.", "we like zorbia", ["zorbia=b"]),
        ("A {Bad Head=d} came on.", "She had a bad head.", ["bad head=d"]),
    ],
)
def test_a_proper_name_is_not_the_ordinary_words_that_it_is_made_of(make_kb, correction, text, links):
    rows = [("a", "AAPL", "company"), ("b", "LGB", "city"), ("c", "Detours", "band"), ("d", "Migraine", "disease")]
    kb = make_kb(*(Entity(id_, name, types=[type_]) for id_, name, type_ in rows))
    assert found(learned(corrections(correction), kb), text) == links


def test_spellings_that_the_kb_or_the_corrections_tell_apart_stay_apart(make_kb, caplog):
    kb = make_kb(human="BRCA1", mouse="Brca1", rat="rat gene", fish="fish gene")
    linker = learned(corrections("The rat's {Brca1=rat} was lost."), kb)
    assert found(linker, "We compared BRCA1 with Brca1.") == ["BRCA1=human", "Brca1=rat"]
    assert given(linker, "{BRCA1}, {Brca1} and {brca1}") == ["human", "rat", "rat"]
    linker = learned(corrections("Rats lost {Zorb1=rat} early.", "Fish gained {ZORB1=fish} late."), kb)
    assert found(linker, "Rats lost ZORB1 early.") == ["ZORB1=fish"] and not caplog.text


def test_a_correction_to_an_entity_outside_the_branch_does_not_bring_back_the_wrong_link(make_kb, tmp_path, caplog):
    below = [Entity(name, name, parents=["root"]) for name in ("gout", "asthma")]
    kb, documents = make_kb(Entity("root", "disease"), *below, asp="aspirin"), corrections("Take {gout=asp}.")
    learn_pipeline(documents, kb=kb, under="root").to_disk(tmp_path)
    linker = Linker.load(tmp_path)
    assert found(linker, "He has gout and asthma.") == ["asthma=asthma"] and given(linker, "{gout}") == [None]
    assert found(linker_of(learn_pipeline(documents, model=tmp_path, under="asp")), "Some gout.") == ["gout=asp"]
    assert not caplog.text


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


def test_a_discovery_gains_the_names_of_a_later_round(kb):
    new = {"concept_id": "N1", "canonical_name": "Kestrel fever"}
    nlp = learn_pipeline(corrections("{KF=N1} spread.", entities=[new]), kb=kb)
    learn_pipeline(corrections("{KF=N1} again.", entities=[new | {"aliases": ["falcon ague"]}]), model=nlp)
    assert found(linker_of(nlp), "Kestrel fever, falcon ague or Kf") == ["Kestrel fever=N1", "falcon ague=N1", "Kf=N1"]


def test_a_discovery_goes_under_a_branch_that_is_chosen_later(make_kb):
    kb = make_kb(Entity("root", "disease"), Entity("flu", "influenza", parents=["root"]), x="xenon")
    new = {"concept_id": "N1", "canonical_name": "Kestrel fever"}
    nlp = learn_pipeline(corrections("{KF=N1} spread.", entities=[new]), kb=kb)
    learn_pipeline(corrections("A {bug=flu}."), model=nlp, under="root")
    assert found(linker_of(nlp), "KF is no xenon.") == ["KF=N1"]


def test_offsets_within_a_word_are_reported(kb, caplog):
    learned(corrections("{Zorb=asp}'s use in {B=c}-cells, and 他吃了{阿司匹林=asp}片 or {blip=dm}"), kb)
    assert not caplog.text
    learned(corrections("Take{ AS=asp}A now."), kb)
    assert "within a word, such as ' AS' in 'Take ASA now.'" in caplog.text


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
