"""What the finder promises through `Linker`, the component and the command. The sentences are model-written."""

import pickle
import random
from itertools import pairwise

import pytest
import spacy
from helpers import KB, clusterlink, pipeline, records
from marked_links import entity
from spacy.tokens import DocBin

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, Linker

NAMES = {"1": "ulcerative colitis", "2": "colitis", "3": "New York", "4": "aspirin", "5": "skin cancer", "6": "cancer"}
TEXT = "He has ulcerative colitis and skin cancer, and takes asprin."
NESTED = ["ulcerative colitis", "colitis", "skin cancer", "cancer", "asprin"]


@pytest.fixture
def kb(make_kb):
    return make_kb(**NAMES)


def spans(linker, text):
    return next(linker.link([text]))["spans"]


def found(linker, text):
    return [span["text"] for span in spans(linker, text)]


def test_nested_names_come_besides_the_others(kb):
    plain, nested = spans(Linker(kb), TEXT), spans(Linker(kb, nested=True), TEXT)
    assert [span["text"] for span in nested] == NESTED
    assert [span["kb_id"] for span in nested] == ["1", "2", "5", "6", "4"]
    assert [span["text"] for span in plain] == NESTED[::2]


def test_the_component_puts_nested_names_in_a_group(kb):
    config = {"kb": kb, "spans_key": "names"}
    doc = pipeline(("mention_finder", config | {"nested": True}), ("cluster_linker", config))(TEXT)
    expected = [(span["text"], span["kb_id"], span["score"]) for span in spans(Linker(kb, nested=True), TEXT)]
    assert [(span.text, *span._.kb_ents[0]) for span in doc.spans["names"]] == expected
    with pytest.raises(ClusterlinkError, match="spans_key"):
        pipeline(("mention_finder", {"kb": kb, "nested": True}))


@pytest.mark.parametrize(
    ("ignored", "text", "expected"),
    [
        (["ASPIRINS"], TEXT, ["ulcerative colitis", "skin cancer"]),  # with its misspelling
        (["cancer"], "A cancer, such as skin cancer.", ["skin cancer"]),
        (["New York Times"], "The New York Times is sold in New York.", ["New York"]),
        (["ulcerative colitis"], "Ulcerative colitis (UC) is a colitis. UC recurs.", ["colitis"]),
        (["", " ", "..."], "A cancer.", ["cancer"]),
    ],
)
def test_ignored_names(kb, ignored, text, expected):
    assert found(Linker(kb, ignore_names=ignored), text) == expected
    assert [
        ent.text for ent in pipeline(("mention_finder", {"kb": kb, "ignore_names": ignored}))(text).ents
    ] == expected


@pytest.mark.parametrize("names", ["cancer", [1]])
def test_ignored_names_must_be_a_list_of_strings(kb, names):
    with pytest.raises(ClusterlinkError, match="Give a list"):
        Linker(kb, ignore_names=names)


@pytest.mark.parametrize("content", ["aspirin\ncolitis", '\ufeff"Aspirin",\r\n\r\n  colitis ;\r\n'])
@pytest.mark.parametrize("has_model", [False, True])
def test_the_commands_flags(kb, tmp_path, content, has_model):
    (names := tmp_path / "ignore.txt").write_bytes(content.encode())
    (text := tmp_path / "note.txt").write_text(TEXT)
    pipeline(("mention_finder", {"kb": kb}), ("cluster_linker", {"kb": kb})).to_disk(tmp_path / "model")
    source = ["--model", tmp_path / "model"] if has_model else ["--kb", kb]
    [record] = records(clusterlink("link", text, *source, "--nested", "--ignore-names", names).stdout)
    assert [span["text"] for span in record["spans"]] == ["ulcerative colitis", "skin cancer", "cancer"]


def test_the_flags_need_a_finder(kb, tmp_path):
    pipeline(("cluster_linker", {"kb": kb})).to_disk(tmp_path)
    with pytest.raises(ClusterlinkError, match="mention_finder"):
        Linker.load(tmp_path, nested=True)


def test_a_score_allows_for_the_span_being_no_mention(kb):
    exact, misspelt = spans(Linker(kb, explain=True), "She takes aspirin.\n") + spans(
        Linker(kb, explain=True), "She takes asprin."
    )
    assert 0.4 < misspelt["score"] <= misspelt["why"]["found"]["score"] < exact["score"]
    assert misspelt["why"]["found"]["name"] == "aspirin"
    assert min(misspelt["why"]["found"]["evidence"].values()) < 0 and "inexact" in misspelt["why"]["found"]["evidence"]
    [given] = spans(Linker(kb, explain=True), {"text": "aspirin", "spans": [{"start": 0, "end": 7}]})
    assert "found" not in given["why"]


def test_the_threshold_applies_to_the_whole_score(kb):
    text = "She takes asprin."
    [linked] = spans(Linker(kb), text)
    [nil] = spans(Linker(kb, nil_threshold=linked["score"] + 0.01, explain=True), text)
    assert (nil["kb_id"], nil["score"], nil["why"]["path"]) == (None, None, [])
    assert nil["cluster"].startswith("NIL:") and nil["why"]["runners_up"][0]["score"] == linked["score"]


def test_a_lower_threshold_finds_more_and_no_nil_does_not(make_kb):
    kb, text = make_kb(A="fatty liver", B="enlarged spleen"), "She had an enlarged spleen. The spleen was removed."
    assert found(Linker(kb), text) == found(Linker(kb, nil=False), text) == ["enlarged spleen"]
    assert found(Linker(kb, nil_threshold=0.05), text) == ["enlarged spleen", "spleen"]
    assert len(pipeline(("mention_finder", {"kb": kb, "threshold": 0.05}))(text).ents) == 2
    with pytest.raises(ClusterlinkError, match="threshold is 0"):
        pipeline(("mention_finder", {"kb": kb, "threshold": 0}))


def test_a_sure_mention_of_two_namesakes_is_no_sure_link(make_kb):
    linker = Linker(make_kb(entity("1", "Orvik", types=["City"]), entity("2", "Orvik", types=["City"])), nil=False)
    [span] = spans(linker, "She lives in Orvik.")
    assert span["score"] <= 0.5


def test_what_the_finder_saw_survives_a_docbin(kb):
    text, config = "Cancer of the skin, or asprin.", {"kb": kb}
    stored = DocBin(docs=[pipeline(("mention_finder", config))(text)], store_user_data=True).to_bytes()
    linker = pipeline(("cluster_linker", config))
    [doc] = DocBin().from_bytes(stored).get_docs(linker.vocab)
    expected = [(span["score"], span["why"]) for span in spans(Linker(kb, explain=True), text)]
    assert [(ent._.kb_ents[0][1], ent._.why) for ent in linker(doc).ents] == expected != []


def test_saved_settings_come_back(kb, tmp_path):
    pipeline(("mention_finder", {"kb": kb, "ignore_names": ["aspirin"]})).to_disk(tmp_path)
    assert [ent.text for ent in spacy.load(tmp_path)(TEXT).ents] == ["ulcerative colitis", "skin cancer"]


def test_added_and_removed_entities(tmp_path):
    kb = KnowledgeBase.build([Entity("1", "gout"), Entity("2", "Asthma (disorder)")], tmp_path / "kb")
    linker, text = Linker(kb), "Gout, asthma, an appendectomy and amoxicilin."
    assert found(linker, text) == ["Gout", "asthma"]
    kb.add([Entity("3", "Appendectomy (procedure)"), Entity("4", "amoxicillin")])
    kb.remove(["1"])
    assert found(linker, text) == ["asthma", "appendectomy", "amoxicilin"]


def random_texts(seed):
    rng = random.Random(seed)
    names = [entity.canonical_name for entity in Linker(KB).kb.values()]
    bits = [word for name in names for word in name.split()] + names
    bits += [
        "and",
        "of",
        "the",
        "(ARF)",
        "E.",
        "U.S.",
        "1/2",
        "Ca2+",
        "'s",
        "β",
        "糖尿",
        "เบา",
        "당뇨병이",
        "é",
        "\u0301",
        "ǅ",
        "²",
        "_",
    ]
    gaps = [" "] * 8 + ["", "-", "-\n", "\n", "\n- ", ", ", ". ", "/", " (", ") ", ": ", "\t", "\u00ad", "’"]
    for _ in range(60):
        cases = [str, str, str, str.upper, str.title]
        yield "".join(rng.choice(cases)(rng.choice(bits)) + rng.choice(gaps) for _ in range(rng.randint(0, 30)))


@pytest.mark.parametrize(("seed", "lang"), list(enumerate(["en", "en", "en", "de", "ru", "zh"])))
def test_any_text_gives_orderly_spans_that_depend_on_no_other_text(seed, lang):
    texts, linker = list(random_texts(seed)), Linker(KB, lang=lang, explain=True, nil_threshold=0.05)
    linked = list(linker.link(texts))
    for record in linked:
        assert all(a["end"] <= b["start"] for a, b in pairwise(record["spans"]))
        assert all(span["text"] == span["text"].strip() != "" for span in record["spans"])
    assert sum(len(record["spans"]) for record in linked) > 100
    assert list(pickle.loads(pickle.dumps(linker)).link(texts[::-1], batch_size=1))[::-1] == linked


@pytest.mark.parametrize(("parent", "expected"), [("2", ["acoustic neuroma", "neuroma"]), ("3", ["acoustic neuroma"])])
def test_a_nested_head_must_be_an_ancestor(make_kb, parent, expected):
    others = [entity("2", "neuroma", parents="4"), entity("3", "schwannoma", parents="4"), entity("4", "neoplasm")]
    filler = [entity(f"F{number}", f"filler {number}") for number in range(5000)]  # in a small KB, any name is likely
    linker = Linker(make_kb(entity("1", "acoustic neuroma", parents=parent), *others, *filler), nested=True)
    assert found(linker, "He had an acoustic neuroma.") == expected


def test_a_later_part_of_a_name_is_carried_by_the_latest_full_name(make_kb):
    people = [entity(id_, f"{id_} Vasseur", types=["Person"]) for id_ in ("Ingrid", "Paul")]
    text = "Ingrid Vasseur spoke. Vasseur left. Then came Paul Vasseur. Vasseur stayed."
    linked = spans(Linker(make_kb(*people), explain=True), text)
    assert [span["kb_id"] for span in linked] == ["Ingrid", "Ingrid", "Paul", "Paul"]
    assert [span["why"]["path"][0].get("start") for span in linked] == [None, 0, None, text.index("Paul")]


def test_a_lower_threshold_reaches_a_saved_finder(make_kb, tmp_path):
    kb, text = make_kb(A="enlarged spleen"), "She had an enlarged spleen. The spleen was removed."
    pipeline(("mention_finder", {"kb": kb}), ("cluster_linker", {"kb": kb})).to_disk(tmp_path)
    assert found(Linker.load(tmp_path, nil_threshold=0.05), text) == ["enlarged spleen", "spleen"]
