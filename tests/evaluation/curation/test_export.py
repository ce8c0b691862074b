import csv
import json
import tracemalloc

import pytest
from helpers import ROOT, clusterlink, records, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from predictions import predicted, run

from spacy_clusterlink import ClusterlinkError, KnowledgeBase
from spacy_clusterlink.io.cells import guarded, list_cell, list_items, unguarded

TERMS = ROOT / "assets" / "terms.csv"


@pytest.fixture
def export(tmp_path):
    def export(documents, *options, name="new.jsonl"):
        run("export", write_jsonl(tmp_path / "in.jsonl", documents), "--output", tmp_path / name, *options)
        return records((tmp_path / name).read_text("utf-8")) if name.endswith(".jsonl") else tmp_path / name

    return export


def rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_merged_clusters_are_one_entity_and_the_commonest_comes_first(export):
    documents = [
        predicted("d1", "{Quellin@NIL:q} and {aspirin@T1}."),
        predicted("d2", "It began. Then {zorbitis@NIL:b} or {Zorb fever@NIL:c}\nspread. It ended.", {"label": "Dis"}),
        predicted("d3", "More {zorbitis@NIL:b}.", merged={"NIL:c": "NIL:b"}),
        predicted("d4", "No mentions.", merged={"NIL:b": "NIL:a"}),
    ]
    first, second = export(documents)
    assert first == {
        **{"concept_id": "NEW:a", "canonical_name": "zorbitis", "aliases": ["Zorb fever"], "types": ["Dis"]},
        **{"mentions": 3, "documents": 2, "first_document": "d2", "last_document": "d3", "cluster": "NIL:a"},
        **{"examples": ["Then zorbitis or Zorb fever spread.", "More zorbitis."]},
        **{"note": "", "other_variants": [], "nearest": [], "probably": "unknown"},
    }
    assert second["canonical_name"] == "Quellin"
    assert export(documents, "--min-mentions", 2) == [first]


def test_merges_from_different_streams_cannot_loop(export):
    documents = [predicted(a, f"{{zorb@NIL:{a}}}", merged={f"NIL:{a}": f"NIL:{b}"}) for a, b in ("ab", "ba")]
    assert [entity["mentions"] for entity in export(documents)] == [2]


@pytest.mark.parametrize(
    ("texts", "name", "aliases", "held_back"),
    [
        (
            ["the disease/it/this new drug/zorbitis", "the disease"],
            "zorbitis",
            [],
            ["the disease", "it", "this new drug"],
        ),
        (["ZF/ZF/Zorb fever", "ZF"], "Zorb fever", [], ["ZF"]),
        (["AZF/acute Zorb fever"], "acute Zorb fever", [], ["AZF"]),
        (["AZF/acute Zorb fever", "AZF"], "acute Zorb fever", ["AZF"], []),
        (["ZX-417/zorblatide"], "zorblatide", ["ZX-417"], []),
        (["atrophy/atrophy/Zorb atrophy"], "Zorb atrophy", [], ["atrophy"]),
        (["Verne/Bo Verne", "Verne"], "Bo Verne", [], ["Verne"]),
        (["zorbitis/severe zorbitis"], "zorbitis", ["severe zorbitis"], []),
        (["zorbitis/viral zorbitis", "zorbitis", "zorbitis"], "zorbitis", ["viral zorbitis"], []),
        (["Aspirin/zorbirin"], "zorbirin", [], ["Aspirin"]),
        (["head injury/New Deal/肺炎"], "head injury", ["New Deal", "肺炎"], []),
    ],
)
def test_variants_that_would_cause_false_links_are_held_back(export, texts, name, aliases, held_back):
    documents = [predicted("d", ", ".join(f"{{{part}@NIL:a}}" for part in text.split("/"))) for text in texts]
    (entity,) = export(documents, "--kb", TERMS)
    assert [entity[key] for key in ("canonical_name", "aliases", "other_variants")] == [name, aliases, held_back]


def test_an_abbreviation_of_two_discoveries_is_an_alias_of_neither(export):
    text = "{AZF@NIL:a} {acute Zorb fever@NIL:a} {AZF@NIL:b} {azoospermia factor@NIL:b} {the disease@NIL:c}"
    *both, vague = export([predicted("d1", text), predicted("d2", text)])
    assert [(entity["aliases"], entity["other_variants"]) for entity in both] == [([], ["AZF"])] * 2
    assert (vague["canonical_name"], vague["note"]) == ("the disease", "The name is vague.")


def test_nearest_entities_come_from_why_then_candidates_then_the_kb(export):
    why = {"path": [], "runners_up": [{"kb_id": "T2", "name": "ulcer", "score": 0.2}]}
    candidates = {"candidates": [["T1", 0.4]]}
    text = "{zorb@NIL:a} {quell@NIL:b} {corneal zorbophy@NIL:c}"
    table = rows(export([predicted("d", text, {"why": why} | candidates, candidates)], "--kb", TERMS, name="new.csv"))
    assert [row["nearest"] for row in table[:2]] == ["T2 ulcer (0.20)", "T1 aspirin (0.40)"]
    assert [row["nearest_id"] for row in table] == ["T2", "T1", "T4"]


@pytest.mark.parametrize(("name", "delimiter"), [("new.csv", ","), ("new.tsv", "\t")])
def test_a_table_is_safe_in_a_spreadsheet_and_reads_back_after_editing(export, tmp_path, name, delimiter):
    names = ["=SUM(A1)", "+zorb", "-quell", "@home", "'=quoted", "SEPT2", "0012345", 'a|b, "c" é', "back\\"]
    documents = [predicted("\t=1+1", f"{{{text}@NIL:{n}e5}}", {"label": "=T"}) for n, text in enumerate(names)]
    documents.append(predicted("007", " ".join(f"{{{text}@NIL:all}}" for text in ["zorbitis", "=x|yz\\", "-wvu"])))
    path = export(documents, name=name)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    table = rows(path, delimiter)
    assert not [cell for row in table for cell in row.values() if cell.startswith(tuple("=+-@\t\r"))]
    assert (table[0]["first_document"], table[6]["name"]) == ("'007", "'SEPT2")
    expected = [("zorbitis", ("=x|yz\\", "-wvu")), *((text, ()) for text in names)]

    table[1]["id"] = "T1"
    for columns in (list(table[0]), ["name", "aliases", "id"]):
        with (tmp_path / "saved.csv").open("w", encoding="cp1252", newline="") as file:
            writer = csv.DictWriter(file, columns, delimiter=";", extrasaction="ignore")
            writer.writeheader()
            writer.writerows(table)
        assert [(e.canonical_name, e.aliases) for e in KnowledgeBase.read(tmp_path / "saved.csv")] == expected
        table[1]["id"] = "NEW:0e5"
    assert [(e.canonical_name, e.aliases) for e in KnowledgeBase.read(path)] == expected
    assert [entity.types for entity in KnowledgeBase.read(path)][1] == ("=T",)


@given(st.lists(st.text("'=-\\|a1 ").map(str.strip).filter(bool), min_size=1))
def test_any_text_survives_its_escapes(items):
    assert list_items(list_cell(items)) == items
    assert unguarded(guarded(items[0])) == items[0]


def test_other_tables_keep_their_apostrophes_and_backslashes(tmp_path):
    (tmp_path / "kb.csv").write_text("id,name,aliases\n'007,'+' strand,a\\|b\\\\c\n")
    (entity,) = KnowledgeBase.read(tmp_path / "kb.csv")
    assert (entity.concept_id, entity.canonical_name, entity.aliases) == ("'007", "'+' strand", ("a\\", "b\\\\c"))


def test_memory_does_not_grow_with_the_input(tmp_path):
    def peak(count):
        documents = (predicted(n, f"{{zorb {n}@NIL:a}}" + " padding" * 100) for n in range(count))
        write_jsonl(tmp_path / "in.jsonl", documents)
        tracemalloc.start()
        try:
            run("export", tmp_path / "in.jsonl", "--output", tmp_path / "new.csv")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400) + 100_000 > peak(4000)


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"spans": None}, "has no 'spans'"),
        ({"spans": [{"start": 0, "end": 1}]}, "no 'kb_id' or 'cluster'"),
        ({"merged": ["NIL:a"]}, "'merged' does not map"),
        *(
            ({"spans": [{"start": 0, "end": 1, "kb_id": None, key: value}]}, f"'{key}' is")
            for key, value in [
                *[("cluster", []), ("name", 1), ("score", float("nan")), ("candidates", [["T1"]]), ("why", [1])],
                *[("why", {"path": [{"start": 0, "end": 99}]}), ("why", {"runners_up": [{"score": 1}]})],
            ]
        ),
    ],
)
def test_bad_predictions_name_their_line_and_leave_no_file(export, tmp_path, fields, fault):
    with pytest.raises(ClusterlinkError, match=f"in.jsonl, line 2: .*{fault}"):
        export([predicted("d1", "{zorb@NIL:a}"), {"text": "zorb", "spans": []} | fields])
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_the_output_must_be_a_kb_and_no_input(export, tmp_path):
    (tmp_path / "kb.csv").write_text("id,name\nT1,aspirin\n")
    for name, fault in [("in.jsonl", "replace an input"), ("kb.csv", "replace an input"), ("new.xlsx", r"\*\.csv")]:
        with pytest.raises(ClusterlinkError, match=fault):
            export([], "--kb", tmp_path / "kb.csv", name=name)


def test_exported_discoveries_link_once_they_are_indexed(tmp_path):
    spans = [{"start": 0, "end": 8}, {"start": 13, "end": 20}]
    source = write_jsonl(
        tmp_path / "in.jsonl", [{"text": f"{z} and aspirin", "spans": spans} for z in ["Zorbitis"] * 2]
    )
    run("link", source, "--kb", TERMS, "--output", tmp_path / "linked.jsonl")
    run("cluster", tmp_path / "linked.jsonl", "--output", tmp_path / "clustered.jsonl")
    result = clusterlink("export", "-", "-o", tmp_path / "new.csv", stdin=(tmp_path / "clustered.jsonl").read_text())
    assert (result.returncode, result.stderr) == (0, "Discovered entities exported: 1.\n")
    run("index", TERMS, tmp_path / "new.csv", "--output", tmp_path / "index")
    run("link", source, "--kb", tmp_path / "index", "--output", tmp_path / "again.jsonl")
    again = json.loads((tmp_path / "again.jsonl").read_text().splitlines()[0])
    assert [span["kb_id"] for span in again["spans"]] == [rows(tmp_path / "new.csv")[0]["id"], "T1"]


def test_a_surname_alone_is_flagged(export):
    why = {"why": {"path": [], "runners_up": [{"kb_id": "Q", "name": "Ada Verne", "score": 0.2}]}}
    found = export([predicted("d", "{Verne@NIL:a} {Quell@NIL:b} {Bo Quell@NIL:c} {Zorb@NIL:d}", why)])
    assert [entity["canonical_name"] for entity in found if entity["note"]] == ["Verne", "Quell"]


@pytest.mark.parametrize(
    ("variants", "aliases"),
    [
        (["oral squamous cell carcinoma", "cutaneous squamous cell carcinoma", "squamous cell carcinoma"], []),
        (["Tessel AG", "Tessel Inc.", "Tessel Aktiengesellschaft"], ["Tessel Aktiengesellschaft"]),
        (["Norvale, Texas", "Norvale, France", "Norvale, TX"], ["Norvale, TX"]),
        (["Orin Vale Jr.", "Orin Vale", "Marta Vale"], []),
        (["zorbitis type 1", "zorbitis type 2", "type I zorbitis"], ["type I zorbitis"]),
        (["myocardial zorbitis", "cardiac zorbitis", "Quell fever"], ["cardiac zorbitis", "Quell fever"]),
    ],
)
def test_names_that_conflict_are_never_aliases(export, variants, aliases):
    (entity,) = export([predicted(f"d{n}", f"{{{text}@NIL:a}}") for n, text in enumerate([variants[0], *variants])])
    assert (entity["canonical_name"], entity["aliases"]) == (variants[0], aliases)
    assert entity["other_variants"] == [text for text in variants[1:] if text not in aliases]


def test_each_row_is_probably_a_new_entity_or_a_new_name(export):
    documents = [predicted("d1", "{quexomab@NIL:a} helps in {muscle dystrophy of Duchenne type@NIL:b}.")]
    drug, disease = rows(export(documents, "--kb", TERMS, name="new.csv"))
    assert (drug["probably"], disease["probably"], disease["nearest_id"]) == ("new entity", "new name", "T3")
    for span, score in zip(documents[0]["spans"], (0.02, 0.35), strict=True):
        nearest = {"kb_id": "T3", "name": "Duchenne muscular dystrophy", "score": score}
        span["why"] = {"path": [], "runners_up": [nearest]}
    assert [entity["probably"] for entity in export(documents)] == ["new entity", "new name"]
