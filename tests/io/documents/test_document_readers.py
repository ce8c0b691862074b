import gzip
import json

import pytest
from document_samples import PUBTATOR

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io.documents import records as document
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.writers import write_documents

RECORDS = [
    {
        "id": "1",
        "text": "Aspirin | ulcers Renal and hepatic failure, V600E.",
        "spans": [
            {"start": 0, "end": 7, "label": "Chemical", "kb_ids": ["D001241"]},
            {"start": 10, "end": 16, "label": "Disease"},
            {
                "start": 17,
                "end": 42,
                "label": "Disease",
                "kb_ids": ["D1", "D2", "OMIM:3"],
                "parts": ["renal failure", "hepatic failure"],
            },
            {"start": 27, "end": 42, "label": "Disease"},
            {"start": 44, "end": 49, "label": "Mutation", "kb_ids": ["p|SUB|V|600|E"]},
        ],
        "relations": [["CID", "D001241", "D1"]],
    },
    {"id": "1", "text": "Again "},
]


def read(tmp_path, content, name="in", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [each.record for each in read_documents([path], **options)]


@pytest.mark.parametrize(
    "content", [PUBTATOR, PUBTATOR.replace("\n", "\r\n"), PUBTATOR.encode("utf-16"), gzip.compress(PUBTATOR.encode())]
)
def test_pubtator(tmp_path, content, caplog):
    assert read(tmp_path, content) == RECORDS
    assert not caplog.text


def test_a_stray_space_after_a_title_does_not_shift_the_mentions(tmp_path):
    assert read(tmp_path, PUBTATOR.replace("| ulcers\n", "| ulcers \n")) == RECORDS


def test_a_pubtator_mention_that_differs_from_its_offsets_is_refused_at_its_line(tmp_path):
    with pytest.raises(ClusterlinkError, match="line 3: the span 1-8 quotes 'Aspirin'"):
        read(tmp_path, PUBTATOR.replace("\t0\t7\t", "\t1\t8\t"))


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("tmVar:rs1;VariantGroup:0;CorrespondingGene:19", ["tmVar:rs1;VariantGroup:0;CorrespondingGene:19"]),
        ("HGVS:c.1+1G>A;RS#:2", ["HGVS:c.1+1G>A;RS#:2"]),
        ("*9606", ["9606"]),
        ("672;675", ["672", "675"]),
    ],
)
def test_pubtator3s_ids_in_pubtator_and_bioc(tmp_path, cell, ids):
    annotation = {"infons": {"identifier": cell}, "locations": [{"offset": 0, "length": 1}]}
    bioc = json.dumps({"passages": [{"text": "a", "annotations": [annotation]}]})
    for content in (f"1|t|a\n1\t0\t1\ta\tX\t{cell}\n", bioc):
        assert read(tmp_path, content)[0]["spans"][0]["kb_ids"] == ids


def test_pubtator_passages_may_have_any_name(tmp_path):
    one = "PMC1|title|Flu\nPMC1|abstract|Bad.\nPMC1|title|Methods\nPMC1|body|No gout.\nPMC1\t20\t24\tgout\n\n"
    record = {"id": "PMC1", "text": "Flu Bad. Methods No gout.", "spans": [{"start": 20, "end": 24}]}
    assert read(tmp_path, one + one + "2|title|Next\n") == [record, record, {"id": "2", "text": "Next"}]
    assert read(tmp_path, "id|title|text\n1|a|b\n") == [{"id": "1", "text": "b", "title": "a"}]


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_json_lines_round_trip(tmp_path, name):
    records = [*RECORDS, {"text": "a\u2028b\x85 💊", "meta": {"year": 2020}}, {"text": ""}]
    write_documents(records, str(tmp_path / name))
    assert [each.record for each in read_documents([tmp_path / name])] == records


def test_plain_text(tmp_path):
    assert [r["text"] for r in read(tmp_path, "\n{one}\r\ntwo")] == ["\n{one}\ntwo"]
    assert [r["text"] for r in read(tmp_path, "one\n\ntwo\n", lines=True)] == ["one", "", "two"]
    assert [r["text"] for r in read(tmp_path, "")] == [""]
    assert read(tmp_path, "", "empty.jsonl") == []


GOOD = '{"text": "aspirin"}\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "{broken\n", "line 2: invalid JSON"),
        ("oops\n" + GOOD, "line 2: this is JSON Lines or PubTator"),
        (GOOD + "[1]\n", "line 2: this is JSON, but not an object"),
        (GOOD + '{"body": "x"}\n', "line 2: the document has no 'text'"),
        (GOOD + '{"text": "x", "spans": [[0, 1]]}\n', "line 2: 'spans' is not a list of objects"),
        (GOOD + '{"text": "x", "spans": [{"start": 0, "end": 2}]}\n', "line 2: the span 0-2 is outside"),
        (GOOD + '{"text": "x", "spans": [{"start": -1, "end": 1}]}\n', "line 2: the span -1-1 is outside"),
        (GOOD + '{"text": "x", "spans": [{"start": 1, "end": 1}]}\n', "line 2: the span 1-1 holds no text"),
        (GOOD + '{"text": "x", "spans": [{"start": "0", "end": 1}]}\n', "line 2: a span's 'start' is not"),
        (GOOD + '{"text": "x", "spans": [{"start": 0, "end": 1, "kb_ids": "A"}]}\n', "line 2: a span's 'kb_ids'"),
        (PUBTATOR.replace("\t44\t49", "\t44\t99"), "line 7: the span 44-99 is outside"),
        (PUBTATOR.replace("\t44\t49", "\tx\t49"), "line 7: a span's 'start' is not"),
        (PUBTATOR.replace("1\t44", "2\t44"), "line 7: this is not a title"),
        (PUBTATOR + "2|a|Lost\n", "line 12: this abstract follows no title"),
        ('<?xml version="1.0"?><article/>', "this format cannot be read .XML of <article>"),
    ],
)
def test_bad_documents_are_explained(tmp_path, content, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(tmp_path, content)


def test_a_document_past_the_limit_is_refused(tmp_path):
    with pytest.raises(ClusterlinkError, match="line 2: the document is over"):
        read(tmp_path, "a\n" + "b" * document.MAX_TEXT_LENGTH + "\nc")
