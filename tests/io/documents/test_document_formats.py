import gzip
import io
import json
import sys
import tracemalloc
from pathlib import Path

import pytest
import spacy
from document_samples import BIOC, BIOC_RECORD, IN_CHARACTERS, PUBMED
from helpers import KB, marked, pipeline
from spacy.tokens import DocBin

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io import files
from spacy_clusterlink.io.documents import docbin
from spacy_clusterlink.io.documents import records as document
from spacy_clusterlink.io.documents.aida import aida_documents
from spacy_clusterlink.io.documents.pubtator import pubtator_documents
from spacy_clusterlink.io.documents.readers import Reading, documents_in

TABLE = 'id,text,Year\n007,"Café, ""tea""\nand more",2020\n8,=1+1,\n'
TABLE_RECORDS = [
    {"id": "007", "text": 'Café, "tea"\nand more', "Year": "2020"},
    {"id": "8", "text": "=1+1", "Year": ""},
]
PLAIN = [{"id": "a", "text": "Café", "n": 1.5e10}, {"id": "b", "text": "x", "spans": [{"start": 0, "end": 1}]}]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def records(*paths, **options):
    return [each.record for each in documents_in(paths, Reading(**options))]


def read(content, name="in", **options):
    return records(write(name, content), **options)


def texts(found):
    return [record["text"] for record in found]


@pytest.mark.parametrize("offsets", [(7, 15, 20, 35), (8, 16, 21, 36)], ids=["characters", "bytes"])
def test_bioc_xml(offsets, caplog):
    assert read(BIOC.format(*offsets)) == [BIOC_RECORD]
    assert not caplog.text


def passage(offset, text, *mentions):
    annotations = [{"text": quote, "locations": [{"offset": at, "length": len(quote)}]} for at, quote in mentions]
    return {"offset": offset, "text": text, "annotations": annotations}


@pytest.mark.parametrize(
    "passages",
    [
        [passage(0, "💊 a"), passage(4, "b cd", (6, "cd"))],
        [passage(0, "💊 a b cd", (7, "cd"))],  # UTF-16
        [passage(0, "💊 a"), passage(0, "b cd", (2, "cd"))],  # every passage at 0
        [passage(0, "💊 a"), passage(4, "b cd", (2, "cd"))],  # counted within the passage
    ],
)
def test_bioc_offsets_however_they_were_counted(passages, caplog):
    [record] = read(json.dumps({"passages": passages}))
    assert (record["text"], record["spans"], caplog.text) == ("💊 a b cd", [{"start": 6, "end": 8}], "")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda each: [each],
        lambda each: each,
        lambda each: [{"source": "s", "documents": each, "infons": {}}],
        lambda each: [[{"documents": [one]} for one in each]],
        lambda each: [{"PubTator3": each}],
    ],
)
def test_json_in_any_wrapping(monkeypatch, wrap, indent):
    given = [*PLAIN, {"id": 1, "passages": [passage(0, "a b", (2, "b"))]}]
    content = "".join(json.dumps(each, indent=indent) + "\n" for each in wrap(given))
    expected = [*PLAIN, {"id": "1", "text": "a b", "spans": [{"start": 2, "end": 3}]}]
    for size in (1 << 16, *range(80, 100)):  # every token gets cut by the end of a chunk
        monkeypatch.setattr(files, "_CHUNK", size)
        assert read(content) == expected


def test_pubmed(caplog):
    found = read(PUBMED)
    assert [(each["id"], each["text"]) for each in found] == [
        ("1", "CO2 in E. coli. AIM: Is p < 0.05? Café."),
        ("2", "Titel"),
        ("3", "Book About."),
    ]
    assert found[0]["passages"][1] == {"start": 16, "end": 33, "infons": {"type": "abstract", "label": "AIM"}}
    assert "line 15: 2 PMIDs are listed as deleted" in caplog.text
    assert read(PUBMED + "\ufeff" + PUBMED) == found * 2


@pytest.mark.parametrize(
    "content", [IN_CHARACTERS, PUBMED, TABLE, json.dumps(PLAIN, indent=1, ensure_ascii=False)], ids=range(4)
)
def test_a_file_reads_the_same_however_it_was_saved_or_piped(content, monkeypatch):
    clean = read(content)
    assert len(clean) > 1 or clean == [BIOC_RECORD]
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        saved = ("\n" + content).replace("\n", "\r\n").encode(encoding)
        assert read(saved) == clean
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(saved))))
        assert records("-") == clean


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        f"```csv\n{TABLE.replace('2020', '2020 ')}```\n",
        'Our notes;;\n;;\n ID ;TEXT;Year;\n007;"Café, ""tea""\nand more";2020\n;;\n8;=1+1\n',
        'id\ttext\tYear\n007\t"Café, ""tea""\nand more"\t2020\n8\t=1+1\t\n',
    ],
)
def test_tables(content):
    assert read(content, "in.csv") == TABLE_RECORDS


def test_a_text_column_can_be_named_and_no_column_is_lost():
    assert read("Body 2,text,spans,,x,x\na,b,c,d,e,f\n", text_column="body_2") == [
        {"id": "in:1", "text": "a", "text_2": "b", "spans_3": "c", "column_4": "d", "x": "e", "x_6": "f"}
    ]
    assert read("PMID,text\n1,a\n") == [{"id": "1", "text": "a", "PMID": "1"}]
    assert texts(read("text\nOne, two\n", "in.csv")) == ["One, two"]


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        (",id,text\n0,1,  Aspirin\n", None, "  Aspirin"),  # offsets must fit the user's own column
        ('id\ttext\n1\t 5" a\n', None, ' 5" a'),
        ("id, text\n1, a\n", None, "a"),
        ('id,text\n1, "a, b"\n', None, "a, b"),
        ("text\nDose:\t5 mg\n", None, "Dose:\t5 mg"),
        ("Exported,2024-01-01\nid,text\n1,a\n", None, "a"),
        ('id,"Note (free, text)"\n1,a\n', "note (free, text)", "a"),
        ("id,text,a;b\n1,a,c\n", None, "a"),
    ],
)
def test_a_tables_text_is_the_cell_as_it_was_written(content, column, expected):
    assert texts(read(content, "in.csv", text_column=column)) == [expected]


def test_a_json_field_can_be_named_as_the_text():
    assert read('{"id": 1, "note": "a"}', text_column="note") == [{"id": 1, "text": "a"}]
    with pytest.raises(ClusterlinkError, match="line 1: both 'note' and 'text'"):
        read('{"text": "b", "note": "a"}', text_column="note")


@pytest.mark.parametrize("name", ["in", "in.tab"])
@pytest.mark.parametrize(
    "prose",
    ["images, text, sound\na, b, c\n", "text\nmore\n", "[1] A note", "<b>Bold</b>", "x^2", "Home|Text\nA note.\n"],
)
def test_prose_stays_prose(prose, name, caplog):
    assert (texts(read(prose, name)), caplog.text) == ([prose], "")


@pytest.mark.parametrize("markup", ['<!DOCTYPE article PUBLIC "" "a.dtd"><article/>', "<html>a", "{\\rtf1 a}"])
def test_markup_is_not_read_as_prose(markup):
    with pytest.raises(ClusterlinkError, match="whose markup would be linked"):
        read(markup)


def test_a_brat_note_may_have_several_lines():
    write("a.txt", "ab")
    [record] = read("T1\tX 0 1\ta\n#1\tAnnotatorNotes T1\tSure?\nAsk Jo\nThen fix\nT2\tX 1 2\tb\n", "a.ann")
    assert (len(record["spans"]), record["standoff"]) == (2, ["#1\tAnnotatorNotes T1\tSure?\nAsk Jo\nThen fix"])


ANNOTATIONS = (
    "T1\tDisease {0} {1};{2} {3}\tRenal failure\nN1\tReference T1 MeSH:D1\tx\nN2\tReference T1 HP:01\n"
    "A1\tNegated T1\n#1\tAnnotatorNotes T1\tSure?\n"
)


@pytest.mark.parametrize(
    ("saved", "counted"), [("\n", "\n"), ("\r\n", "\n"), ("\r\n", "\r\n"), ("\n", "\r\n")], ids=ascii
)
def test_brat(saved, counted, caplog):
    text = "Café.{}Renal or liver failure"
    write("a.txt", text.format(saved))
    start = 5 + len(counted)
    fragments = [[start, start + 5], [start + 15, start + 22]]
    span = {"start": start, "end": start + 22, "fragments": fragments, "id": "T1", "label": "Disease"}
    expected = {
        **{"id": "a", "text": text.format(counted), "spans": [span | {"kb_ids": ["D1", "HP:01"]}]},
        "standoff": ["A1\tNegated T1", "#1\tAnnotatorNotes T1\tSure?"],
    }
    assert read(ANNOTATIONS.format(*fragments[0], *fragments[1]), "a.ann") == [expected]
    assert records("a.ann", "a.txt") == records(".") == [expected]
    assert list(records("a.txt")[0]) == ["id", "text"]
    assert not caplog.text


def test_a_folder_is_read_in_order_and_says_what_it_passes_over(caplog):
    for name in ("d/b.txt", "d/a/z.txt", "d/c", "d/.hidden", "d/.git/x", "d/annotation.conf", "d/e.txt"):
        write(name, name)
    write("d/e.ann", "")
    Path("d/a/loop").symlink_to("..")
    assert texts(records("d")) == ["d/a/z.txt", "d/b.txt", "d/c", "d/e.txt"]
    assert ".git, .hidden, a/loop, annotation.conf." in caplog.text
    Path("empty").mkdir()
    with pytest.raises(ClusterlinkError, match="holds no documents"):
        records("empty")


@pytest.mark.slow
def test_a_docbin_that_spacy_wrote():
    nlp = pipeline(("cluster_linker", {"kb": KB}))
    gold, linked = marked(nlp, "{Oak|TREE} bark  \n"), nlp(marked(nlp, "{aspirin}"))
    gold[0].ent_kb_id_, gold.user_data["id"], gold.cats = "Q1", "first", {"wood": 1.0}
    gold.spans["other"] = [gold.char_span(0, 8, "PART", "NIL")]
    docs = [gold, linked, spacy.blank("en")("Bare"), nlp.make_doc("")]
    first, second, *others = read(DocBin(docs=docs, store_user_data=True).to_bytes())
    assert first == {
        **{"id": "first", "text": "Oak bark  \n", "cats": {"wood": 1.0}},
        "spans": [
            {"start": 0, "end": 3, "label": "TREE", "kb_ids": ["Q1"]},
            {"start": 0, "end": 8, "label": "PART", "kb_ids": []},
        ],
    }
    [span], [ent] = second["spans"], linked.ents
    assert (span["kb_id"], span["cluster"], span["score"]) == ("X:09", "X:09", ent._.kb_ents[0][1])
    assert others == [{"id": "in:3", "text": "Bare"}, {"id": "in:4", "text": ""}]
    assert read(DocBin().to_bytes()) == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in", BIOC.format(70, 15, 20, 35), "line 3: the offset 70 is outside"),
        ("in", BIOC.format("x", 15, 20, 35), "line 3: 'offset' is missing or not a whole number"),
        ("in", BIOC.format(7, 10**17, 20, 35), "line 3: the document is over"),
        ("in", '{"passages": [3]}', "'passages' is not a list of objects"),
        ("in", '[{"text": "a"},\n{"text": "b"}\n{"text": "c"}]', "line 3: invalid JSON at"),
        ("in", '[{"text": "a"},\n{"text": "b', "line 2: invalid JSON"),
        ("in", '[{"text": "\\ud800"}]', "half of a character"),
        ("in", '{"text": "a", "x": ' + "[" * 400 + "]" * 400 + "}", "over 400 levels"),
        ("in", '[{"text": "a", "x": ' + "[" * 100_000, "over 400 levels"),
        ("in", '[{"text": "a", "n": 1}\0', "line 1: this is binary data"),
        ("in.xml", "", "the file is empty"),
        ("in.csv", "id,body\n1,a\n", "no column is headed 'text'.*id,body.*--text-column"),
        ("in.csv", "id,kind,body\n1,text,a\n2,image,b\n", "no column is headed 'text'"),
        ("in.csv", "id;Note, text\n1;a, b\n", "no column is headed 'text'"),
        ("in.xlsx", b"PK\x03\x04", "Save the sheet as CSV"),
        ("in.csv", "id,text\n1,a,b\n", "line 2: the row has 3 cells"),
        ("in", "T1\tX 0 1\ta\n", "these are brat annotations"),
        ("lone.ann", "T1\tX 0 1\ta\n", "there is no lone.txt"),
        ("a.ann", "T1\tX 0 1\ta\nT2\tX 0 9\tb\n", "line 2: the span 0-9 is outside"),
        ("a.ann", "T1\tX zero 1\ta\n", "line 1: this is not a line of brat"),
        ("in.spacy", DocBin().to_bytes()[:-9], "damaged"),
        ("in.spacy", DocBin().to_bytes() * 2, "more follows the end"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_documents_are_explained(name, content, message):
    write("a.txt", "a")
    with pytest.raises(ClusterlinkError, match=message):
        read(content, name)


def bioc(*texts):
    each = "<document><id/><passage><offset>0</offset><text>{}</text></passage></document>\n"
    return "<collection>\n" + "".join(map(each.format, texts)) + "</collection>"


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b'{"broken\n{"text": "a"}\n{"text": 1}\n{"text": "\0"}\n[]\n{"text": "b"}\n{"te', [1, 3, 4, 5, 7]),
        ('[{"text": "a"},\n3,\n{"text": "\\ud800"},\n{},\n{"text": "b"}]', [2, 3, 4]),
        ("1|t|a\n\n2|t|x\n2\t0\t9\tx\n\n3|t|x\nstray\n\n4|a|x\n4\t0\t1\tx\n\n5|t|b\n", [4, 7, 9]),
        ('id,text\n1,a\n2,x,y\n3,"x" y\n4,b\n', [3, 4]),
        ("-DOCSTART- (1)\na\n-DOCSTART- (2)\nx\tI\tx\tX\n-DOCSTART- (3)\nb\n", [4]),
        (bioc("a", "x", "b").replace("0</offset><text>x", "?</offset><text>x"), [3]),
        ("id,text\n1,a\n2,x\0\n3,b\n", [3]),
        ('id,text\n1,a\n2,"x\nx\0\nx"\n3,"x\0\nx"\n4,b\n', [4, 6]),
        (b"id\ttext\n\xc3\xa9\ta\n2\t\xe9\n3\tb\n", [3]),
        ("1|t|a\n\n2|t|x\0\n2|a|x\n\n3|t|x\n3\t0\t1\tx\0\n\n4|t|b\n", [3, 7]),
        ("-DOCSTART- (1)\na\n-DOCSTART- (2)\nx\nx\0\n-DOCSTART- (3)\nb\n", [5]),
    ],
    ids=range(11),
)
def test_skip_bad_lists_each_broken_document_and_reads_the_others(content, lines, caplog):
    assert texts(read(content, skip_bad=True)) == ["a", "b"]
    *listed, total = caplog.messages
    assert [int(message.removeprefix("Skipped: in, line ").partition(":")[0]) for message in listed] == lines
    assert total == f"Documents read: 2. Faults skipped: {len(lines)}."


@pytest.mark.parametrize(
    "content",
    [
        bioc("a", "x & y", "x"),
        bioc("a", "x\0", "x"),
        '[{"text": "a"},\n\n{"text": "x\0"}]',
        'id,text\n1,a\n2,"x\nhalf, of a cell\nx" y\n3,x\n',
    ],
    ids=range(4),
)
def test_skip_bad_keeps_the_documents_before_a_fault_that_ends_the_file(content, caplog):
    assert texts(read(content, skip_bad=True)) == ["a"]
    assert "Skipped the rest of a file: in, line 3" in caplog.text


def test_skip_bad_knows_a_file_with_a_broken_first_line_by_its_name():
    content = 'stray\n{"text": "a"}\n'
    assert texts(read(content, "in.jsonl", skip_bad=True)) == ["a"]
    with pytest.raises(ClusterlinkError, match=r"line 2: .*Remove or repair those lines"):
        read(content, skip_bad=True)


def test_skip_bad_goes_on_to_the_next_file_but_does_not_pass_off_nothing_as_a_result(caplog):
    write("d/1.png", b"\x89PNG\0")
    write("d/2.json", '[{"text": "a"} {"text": "x"}]')
    write("d/3.txt", "too long")
    write("d/4.txt", "b")
    assert texts(records("d", skip_bad=True, max_length=5)) == ["a", "b"]
    assert all(part in caplog.text for part in ("a file: d/1.png", "rest of a file: d/2.json", "3.txt, line 1"))
    with pytest.raises(ClusterlinkError, match="Every document was skipped"):
        records("d/1.png", skip_bad=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in", json.dumps({"text": "ab", "spans": [{"start": 0, "end": 1}] * 3})),
        ("in", "1|t|ab\n" + "1\t0\t1\ta\n" * 3),
        ("in", json.dumps({"passages": [passage(0, "ab", *[(0, "a")] * 3)]})),
        ("a.ann", "".join(f"T{number}\tX 0 1\ta\n" for number in range(3))),
    ],
)
def test_too_many_mentions_are_refused(monkeypatch, name, content):
    write("a.txt", "ab")
    assert len(read(content, name)[0]["spans"]) == 3
    monkeypatch.setattr(document, "MAX_MENTIONS", 2)
    with pytest.raises(ClusterlinkError, match="over 2 mentions"):
        read(content, name)


@pytest.mark.parametrize(
    ("reader", "opening", "line", "message"),
    [
        (pubtator_documents, "1|t|a", f"1|body|{'a' * 100_000}", "over 10,000,000 characters"),
        (pubtator_documents, "1|t|a", "1\t0\t1\ta", "over 200 mentions"),
        (aida_documents, "-DOCSTART- (1)", "a" * 100_000, "over 10,000,000 characters"),
        (aida_documents, "-DOCSTART- (1)", "a\tB\ta\tA", "over 200 mentions"),
    ],
    ids=range(4),
)
def test_a_document_is_refused_as_soon_as_it_passes_a_limit(monkeypatch, reader, opening, line, message):
    monkeypatch.setattr(document, "MAX_MENTIONS", 200)
    monkeypatch.setattr("spacy_clusterlink.io.documents.pubtator.MAX_MENTIONS", 200)
    lines = enumerate([opening, *[line] * 300], 1)
    with pytest.raises(ClusterlinkError, match=message):
        list(reader("in", lines))
    assert len(list(lines)) > 90


def test_a_small_docbin_that_unpacks_past_the_limit_is_refused(monkeypatch):
    content = DocBin(docs=[spacy.blank("en")("a " * 20_000)]).to_bytes()
    assert len(read(content)) == 1
    monkeypatch.setattr(docbin, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(ClusterlinkError, match="unpacks to over 1,000,000 bytes"):
        read(content)


@pytest.mark.parametrize("kind", ["xml", "json"])
def test_a_file_on_one_line_is_never_held_whole(kind):
    many = ["x" * 20_000] * 500
    as_json = {"documents": [{"passages": [passage(0, text)]} for text in many]}
    write("in", bioc(*many).replace("\n", "") if kind == "xml" else json.dumps(as_json))
    tracemalloc.start()
    try:
        assert sum(1 for _ in documents_in(["in"], Reading())) == 500
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_the_public_samples_have_the_right_counts(data):
    for name, counts in {"formats/kore50.aida.tsv": (50, 148), "formats/medmentions.pubtator": (3, 115)}.items():
        found = records(data / name)
        assert (len(found), sum(len(record["spans"]) for record in found)) == counts


def test_bc5cdr_is_the_same_from_bioc_as_from_pubtator(data, caplog):
    def essence(name):
        keys = ("start", "end", "label", "kb_ids")
        found = records(data / "bc5cdr" / name)
        return [(r["id"], r["text"], [list(map(span.get, keys)) for span in r["spans"]]) for r in found]

    from_bioc = essence("test.bioc.xml.gz")
    assert (len(from_bioc), sum(len(spans) for *_, spans in from_bioc), caplog.text) == (500, 9809, "")
    assert from_bioc == essence("test.pubtator")
