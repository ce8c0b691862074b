import csv
import json
import re

import pytest
import spacy
from document_samples import BIOC_RECORD, PUBTATOR
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_clusterlink.io.cells import guarded, without_formula
from spacy_clusterlink.io.documents.readers import Reading, documents_in, read_documents
from spacy_clusterlink.io.documents.writers import write_documents

AWKWARD = "ab .|,;-=+@'\"<>&]\\01é💊\xa0\n\r\t\x0c\0\u2028\ufeff"
WORDS = st.text(AWKWARD, max_size=6) | st.sampled_from(["MESH:D1", "-1", "007", "NIL:1"])
VALUES = WORDS | st.none() | st.integers() | st.lists(WORDS, max_size=2) | st.dictionaries(WORDS, WORDS, max_size=2)
LINKS = st.fixed_dictionaries(
    {"kb_id": WORDS | st.none(), "name": WORDS | st.none(), "score": st.floats(0, 1) | st.none(), "cluster": WORDS}
)
LINKED = {
    "id": "d 1",
    "text": "=cmd and\nqwop",
    "year": 2020,
    "spans": [
        {"start": 0, "end": 4, "text": "=cmd", "kb_id": "007", "name": "SEPT2", "score": 0.5, "cluster": "007"},
        {"start": 9, "end": 13, "text": "qwop", "kb_id": None, "name": None, "score": None, "cluster": "NIL:1"},
    ],
    "merged": {"NIL:2": "NIL:1"},
}
quick = settings(max_examples=40, suppress_health_check=list(HealthCheck))


@st.composite
def documents(draw):
    text = draw(st.text(AWKWARD, max_size=20))
    extras = st.dictionaries(
        st.sampled_from(["id", "x", "infons", "passages", "relations", "parts"]), VALUES, max_size=2
    )
    record = {"text": text} | draw(extras)
    if draw(st.booleans()):
        record["spans"] = []
        for _ in range(draw(st.integers(0, 3)) if text else 0):
            start = draw(st.integers(0, len(text) - 1))
            span = {"start": start, "end": draw(st.integers(start + 1, len(text)))} | draw(extras)
            span |= draw(st.fixed_dictionaries({}, optional={"label": WORDS, "kb_ids": st.lists(WORDS, max_size=2)}))
            if draw(st.booleans()):
                span |= draw(LINKS) | {"text": text[start : span["end"]]}
            record["spans"].append(span)
    return record


def through(path, records):
    write_documents(json.loads(json.dumps(records)), str(path))
    return [each.record for each in read_documents([path])]


def blanked(text, characters):
    return text.translate(dict.fromkeys(map(ord, characters), " "))


@pytest.mark.parametrize("name", ["out.jsonl", "out.bioc.json", "out.spacy", "out.xml"])
@quick
@given(records=st.lists(documents(), max_size=4))
def test_whole_formats_give_every_field_back(tmp_path, name, records):
    lost = "\0\x0c" if name == "out.xml" else ""
    assert through(tmp_path / name, records) == [r | {"text": blanked(r["text"], lost)} for r in records]


@quick
@given(records=st.lists(documents(), max_size=4))
def test_pubtator_gives_texts_and_offsets_back(tmp_path, records):
    def essence(record):
        spans = [(span["start"], span["end"]) for span in record.get("spans", ())]
        return blanked(record["text"], "\0\n\r\t\x0c\u2028"), spans

    assert list(map(essence, through(tmp_path / "out.pubtator", records))) == list(map(essence, records))


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
@quick
@given(records=st.lists(documents(), max_size=4))
def test_a_table_gives_every_mention_back_and_no_formula(tmp_path, name, delimiter, records):
    write_documents(records, str(tmp_path / name))
    with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=delimiter))
    assert [(int(row["start"]), int(row["end"]), row["text"], row["kb_id"]) for row in rows] == [
        (s["start"], s["end"], *map(without_formula, (r["text"][s["start"] : s["end"]], s.get("kb_id") or "")))
        for r in records
        for s in r.get("spans", ())
    ]
    cells = [cell for row in rows for cell in row.values() if not re.fullmatch(r"[-+]?\d+(\.\d+)?", cell)]
    assert not any(cell.startswith(tuple("\t\r")) or cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_a_table_has_ids_as_given_guards_formulas_and_warns_of_nothing(tmp_path, name, caplog):
    plain, formulas = ["007", "-1", "1e5", "SEPT2", "2024-01-02", "true", "'a"], ["=1+1", " =1+1", "\n@a", "-a", "+1+1"]
    spans = [{"start": 0, "end": 1}]
    records = [{"id": id_, "text": "a", "spans": spans, "passages": spans} for id_ in plain + formulas]
    write_documents([{"text": "no mentions"}, *records], str(tmp_path / name))
    with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
        ids = [row["doc_id"] for row in csv.DictReader(file, delimiter="," if name == "out.csv" else "\t")]
    assert (ids, caplog.text) == (plain + [f"'{formula}" for formula in formulas], "")
    assert all(guarded(text) == f"'{text}" for text in plain[:-1] + formulas)


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


@quick
@given(records=st.lists(documents(), max_size=4))
def test_parquet_gives_every_field_back_but_for_which_are_null_and_which_absent(tmp_path, records):
    pytest.importorskip("pyarrow", reason="needs pyarrow: install the parquet extra")
    assert without_nulls(through(tmp_path / "out.parquet", records)) == without_nulls(records)


def test_parquet_has_plain_columns_for_pandas_whichever_document_adds_them(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow", reason="needs pyarrow: install the parquet extra")
    pandas = pytest.importorskip("pandas")
    monkeypatch.setattr("spacy_clusterlink.io.documents.parquet_writer._ROW_GROUP_BYTES", 1)
    late = LINKED["spans"][0] | {"score": 1, "candidates": [["007", 1]], "kb_ids": ["007"]}
    records = [{"id": "007", "text": ""}, LINKED, LINKED | {"spans": [late], "big": 2**70}]
    assert through(tmp_path / "out.parquet", records) == records
    frame = pandas.read_parquet(tmp_path / "out.parquet")
    assert (list(frame["id"]), frame["year"][1]) == (["007", "d 1", "d 1"], 2020)
    spans = pandas.DataFrame(list(frame["spans"].explode().dropna()))
    assert (list(spans["cluster"]), spans["score"].sum()) == (["007", "NIL:1", "007"], 1.5)
    assert (json.loads(spans["candidates"][2]), list(spans["kb_ids"][2])) == ([["007", 1]], ["007"])


def test_a_table_keeps_plain_fields_and_says_what_it_leaves_out(tmp_path, caplog):
    write_documents([{"text": "none"}, LINKED, LINKED | {"late": 1}], str(tmp_path / "out.csv"))
    assert (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()[:3] == [
        "\ufeffdoc_id,start,end,text,label,kb_id,name,score,cluster,kb_ids,year",
        "d 1,0,4,'=cmd,,007,SEPT2,0.5,007,,2020",
        "d 1,9,13,qwop,,,,,NIL:1,,2020",
    ]
    assert all(part in caplog.text for part in ("--final", "'late'"))


def test_pubtator_holds_the_links_and_says_what_it_leaves_out(tmp_path, caplog):
    write_documents([LINKED], str(tmp_path / "out.pubtator"))
    expected = "d_1|t|=cmd and\nd_1|a|qwop\nd_1\t0\t4\t=cmd\t\t007\nd_1\t9\t13\tqwop\t\tNIL:1\n\n"
    assert (tmp_path / "out.pubtator").read_text() == expected
    assert all(part in caplog.text for part in ("in ids", "line breaks", "'year'", "merges"))


@pytest.mark.parametrize("between", ["x.pubtator", "x.xml", "x.bioc.json.gz"])
def test_pubtator_keeps_its_titles_labels_parts_and_relations(tmp_path, between, caplog):
    (tmp_path / "in").write_text(PUBTATOR)
    for source, target in (("in", between), (between, "out.pubtator")):
        found = documents_in([tmp_path / source], Reading(keeps_layout=True))
        write_documents((each.record for each in found), str(tmp_path / target))
    assert (tmp_path / "out.pubtator").read_text().startswith("1|t|Aspirin | ulcers\n1|a|Renal and")
    before, after = ([each.record for each in read_documents([tmp_path / name])] for name in ("in", "out.pubtator"))
    assert (after, caplog.text) == (before, "")


def test_bioc_puts_things_where_other_programs_look(tmp_path):
    assert through(tmp_path / "out.xml", [BIOC_RECORD]) == [BIOC_RECORD]
    assert through(tmp_path / "out.bioc.json", [BIOC_RECORD, LINKED]) == [BIOC_RECORD, LINKED]
    first, second = json.loads((tmp_path / "out.bioc.json").read_text(encoding="utf-8"))["documents"]
    [annotation] = first["passages"][1]["sentences"][1]["annotations"]
    assert annotation == {
        **{"id": "b", "infons": {"by": "me"}, "text": "Renal failure"},
        "locations": [{"offset": 20, "length": 5}, {"offset": 35, "length": 7}],
    }
    assert first["relations"] == BIOC_RECORD["relations"]
    assert [each["infons"]["identifier"] for each in second["passages"][0]["annotations"]] == ["007", "-"]


def test_spacy_reads_our_docbin_and_changes_made_there_are_read_back(tmp_path):
    write_documents([LINKED, {"text": ""}], str(tmp_path / "out.spacy"))
    doc, empty = DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("en").vocab)
    assert [(ent.text, ent.kb_id_, ent._.cluster, ent._.kb_ents) for ent in doc.ents] == [
        ("=cmd", "007", "007", [("007", 0.5)]),
        ("qwop", "NIL", "NIL:1", []),
    ]
    assert (doc.text, doc._.merged, empty.text) == (LINKED["text"], LINKED["merged"], "")
    doc.ents = doc.spans["sc"] = doc.ents[1:]
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "out.spacy")
    [record] = (each.record for each in read_documents([tmp_path / "out.spacy"]))
    assert (record["year"], [span["cluster"] for span in record["spans"]]) == (2020, ["NIL:1"])
