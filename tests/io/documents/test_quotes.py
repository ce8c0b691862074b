"""A span holds the words that its mention quotes, or is refused."""

import copy
import json
import random

import numpy as np
import pytest

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.records import checked_document
from spacy_clusterlink.io.documents.writers import write_documents

TEXT = "💊💊💊💊 flu or gout in a café, then acne"
UNITS = {"characters": ("utf-32-le", 4), "bytes": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


def counted(text, start, end, unit):
    encoding, width = UNITS[unit]
    return [len(text[:offset].encode(encoding)) // width for offset in (start, end)]


def as_record(text, mentions):
    return {"text": text, "spans": [{"start": start, "end": end, "text": quote} for start, end, quote in mentions]}


def from_python(folder, text, mentions):
    return checked_document(as_record(text, mentions), "records", 1).record


def from_file(path, content=None):
    if content is not None:
        path.write_text(content, encoding="utf-8")
    [document] = read_documents([path])
    return document.record


def from_json(folder, text, mentions):
    return from_file(folder / "in", json.dumps(as_record(text, mentions)))


def from_parquet(folder, text, mentions):
    pytest.importorskip("pyarrow", reason="needs pyarrow: install the parquet extra")
    write_documents([as_record(text, mentions)], str(folder / "in.parquet"))
    return from_file(folder / "in.parquet")


def from_pubtator(folder, text, mentions):
    return from_file(folder / "in", f"1|t|{text}\n" + "".join(f"1\t{s}\t{e}\t{quote}\tX\n" for s, e, quote in mentions))


def from_bioc(folder, text, mentions):
    annotations = [{"text": quote, "locations": [{"offset": s, "length": e - s}]} for s, e, quote in mentions]
    return from_file(folder / "in", json.dumps({"passages": [{"offset": 0, "text": text, "annotations": annotations}]}))


def from_brat(folder, text, mentions):
    (folder / "in.txt").write_text(text, encoding="utf-8")
    return from_file(folder / "in.ann", "".join(f"T{n}\tX {s} {e}\t{q}\n" for n, (s, e, q) in enumerate(mentions)))


every_format = pytest.mark.parametrize(
    "read", [from_python, from_json, from_parquet, from_pubtator, from_bioc, from_brat]
)


def words(record):
    return [record["text"][span["start"] : span["end"]] for span in record["spans"]]


@every_format
@pytest.mark.parametrize("unit", UNITS)
def test_the_quoted_words_are_found_however_the_offsets_were_counted(tmp_path, read, unit, caplog):
    quotes = ["flu", "café", "acne"]
    mentions = [(*counted(TEXT, TEXT.index(q), TEXT.index(q) + len(q), unit), q) for q in quotes]
    assert (words(read(tmp_path, TEXT, mentions)), caplog.text) == (quotes, "")


@every_format
def test_a_quote_that_is_not_at_its_offsets_is_refused(tmp_path, read):
    with pytest.raises(ClusterlinkError, match="the span 12-16 quotes 'acne', but the text there is 'gout'"):
        read(tmp_path, TEXT, [(5, 8, "flu"), (12, 16, "acne")])


@every_format
def test_a_quote_may_respell_case_accents_and_punctuation(tmp_path, read):
    text = 'Sjögren’s "plus" syndrome'
    assert words(read(tmp_path, text, [(0, len(text), "sjogren's  plus  syndrome")])) == [text]


@every_format
@pytest.mark.parametrize(
    ("text", "quote"), [("😀😀 C# C here", "C#"), ("😀 #flu now", "#flu"), ("😀 (flu) x", "(flu)")]
)
def test_an_exact_fit_goes_before_a_respelled_one(tmp_path, read, text, quote):
    start = text.index(quote)
    assert words(read(tmp_path, text, [(*counted(text, start, start + len(quote), "utf-16"), quote)])) == [quote]


@every_format
@pytest.mark.parametrize("quote", ["C#", "C++", "C-", "C*"])
def test_a_quotes_sign_must_be_in_its_span(tmp_path, read, quote):
    with pytest.raises(ClusterlinkError, match="but the text there is 'C'"):
        read(tmp_path, f"I like {quote} a lot", [(7, 8, quote)])


@pytest.mark.parametrize("opening", ["1|Title", "PMC1|front", "doc|title"])
def test_pubtator_is_known_by_the_usual_names_of_its_first_passage(tmp_path, opening):
    id_ = opening.partition("|")[0]
    record = from_file(tmp_path / "in.txt", f"{opening}|flu\n{id_}|abstract|RSV\n{id_}\t4\t7\tRSV\tD\tD1\n")
    assert (record["text"], words(record)) == ("flu RSV", ["RSV"])


def test_pubtator_with_an_unknown_first_passage_is_not_plain_text(tmp_path):
    with pytest.raises(ClusterlinkError, match="line 1: this passage follows no title"):
        from_file(tmp_path / "in.txt", "doc|heading|flu\ndoc\t0\t3\tflu\tD\tD1\n")


def test_spans_without_a_quote_are_counted_like_those_with_one_and_never_on_a_guess():
    spans = [{"start": 9, "end": 20, "fragments": [[9, 12], [16, 20]], "text": "flu gout"}, {"start": 16, "end": 20}]
    given = {"text": TEXT, "spans": spans}
    before = copy.deepcopy(given)
    record = checked_document(given, "records", 1).record
    assert (words(record), record["spans"][0]["fragments"]) == (["flu or gout", "gout"], [[5, 8], [12, 16]])
    assert given == before
    with pytest.raises(ClusterlinkError, match="is outside its text"):
        checked_document({"text": TEXT, "spans": [{"start": 0, "end": len(TEXT) + 1}]}, "records", 1)


def test_no_span_ever_holds_other_words_than_it_quotes():
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(chance.choices("abé💊", k=12))
        start = chance.randrange(12)
        end, shift = chance.randint(start + 1, 12), chance.choice([0, 0, 1, 2])
        offsets = [offset + shift for offset in counted(text, start, end, chance.choice(list(UNITS)))]
        try:
            assert words(from_python(None, text, [(*offsets, text[start:end])])) == [text[start:end]]
        except ClusterlinkError:
            assert shift


def test_records_from_python_may_have_numpys_integers_but_must_be_whole_text():
    record = checked_document({"text": "flu", "spans": [{"start": np.int64(0), "end": 3.0}]}, "records", 1).record
    assert json.dumps(record["spans"]) == '[{"start": 0, "end": 3}]'
    for given, message in [({"text": "\ud83d"}, "half of a character"), (3, "no 'text' string")]:
        with pytest.raises(ClusterlinkError, match=message):
            checked_document(given, "records", 1)
