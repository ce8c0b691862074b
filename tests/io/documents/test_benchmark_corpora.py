import gzip

import pytest
from helpers import clusterlink, records, write_jsonl

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io.documents.aida import aida_stream
from spacy_clusterlink.io.documents.medmentions import medmentions_stream
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.splits import Split
from spacy_clusterlink.io.documents.zeshel import zeshel_stream

SAVED = pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: f"{text}\n\n".replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["clean", "windows", "utf-16", "gzip"],
)


def written(path, text, save=str.encode):
    path.write_bytes(save(text))
    return path


def record(id_, text, *spans):
    return {"id": id_, "text": text, "spans": [{"start": s, "end": e, "kb_ids": ids} for s, e, *ids in spans]}


def contents(documents):
    return [document.record for document in documents]


def ids(documents):
    return [document.record["id"] for document in documents]


def mention_texts(documents):
    return [each["text"][span["start"] : span["end"]] for each in contents(documents) for span in each["spans"]]


AIDA = """-DOCSTART- (1 PORT)
Port\tB\tPort Élan\tPort_\\u00c9lan\thttp://example.org/Port\t12\t/m/01
Élan\tI\tPort Élan\tPort_\\u00c9lan\thttp://example.org/Port\t12\t/m/01
Ida\tB\tIda\t--NME--
.

Kip\tB\tKip\tKip_\\u0028\\ud83d\\udc15\\u0029\thttp://example.org/Kip\t13

-DOCSTART- (947testa RAIN)
Rain
-DOCSTART- (948testa SUN)
-DOCSTART- (1163testb OBO)
Obo\tB\tObo\tObo
Obo\tB\tObo\tObo
"""
AIDA_RECORDS = [
    record("1 PORT", "Port Élan Ida .\nKip", (0, 9, "Port_Élan"), (16, 19, "Kip_(🐕)")),
    record("947testa RAIN", "Rain"),
    record("948testa SUN", ""),
    record("1163testb OBO", "Obo Obo", (0, 3, "Obo"), (4, 7, "Obo")),
]


@SAVED
def test_aida(tmp_path, save):
    path = written(tmp_path / "aida.tsv", AIDA, save)
    assert contents(aida_stream(path)) == AIDA_RECORDS
    parts = [contents(aida_stream(path, split)) for split in Split]
    assert parts == [AIDA_RECORDS[:1], AIDA_RECORDS[1:3], AIDA_RECORDS[3:]]


def test_aida_is_recognised_by_content_and_keeps_its_nils(tmp_path):
    first, *rest = contents(read_documents([written(tmp_path / "aida.tsv", AIDA)]))
    assert [span["kb_ids"] for span in first["spans"]] == [["Port_Élan"], [], ["Kip_(🐕)"]]
    assert rest == AIDA_RECORDS[1:]


def test_aida_as_a_spreadsheet_saves_it(tmp_path):
    path = written(tmp_path / "aida.tsv", '-DOCSTART- (1 A)\t\t\n""""\t\t\n"1,000"\t\t\n\t\t\n"\n')
    assert contents(aida_stream(path)) == [record("1 A", '" 1,000\n"')]


def test_conll_2003_is_not_aida(tmp_path):
    text = "-DOCSTART- -X- -X- O\n\nObo NNP B-NP B-LOC\n"
    path = written(tmp_path / "eng.train", text)
    assert contents(read_documents([path])) == [{"id": str(path), "text": text}]
    with pytest.raises(ClusterlinkError, match="line 1: this is not the first line of an AIDA document"):
        list(aida_stream(path))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-DOCSTART- (1 PORT)\n", "", "line 1: this is not the first line"),
        ("RAIN)", "RAIN", "line 9: this is not the first line"),
        ("\tIda\t--NME--", "\tIda", "line 4: this is not a token line"),
        ("Ida\tB", "Ida\tO", "line 4: this is not a token line"),
        ("Ida\tB", "\tB", "line 4: this is not a token line"),
        ("Ida\tB\tIda\t", "Ida B Ida ", "line 4: this is not a token line"),
        ("--NME--", "\t12", "line 4: the mention has no entity"),
        ("Port\tB", "Port\tI", "line 2: this token is tagged I"),
        ("Ida\tB", "Ida\tI", "line 4: this token is tagged I"),
        ("Élan\tI", "of\nÉlan\tI", "line 4: this token is tagged I"),
        ("\\udc15", "", "line 7: a .u escape holds half"),
    ],
)
def test_bad_aida_is_explained(tmp_path, old, new, message):
    with pytest.raises(ClusterlinkError, match=message):
        list(aida_stream(written(tmp_path / "aida.tsv", AIDA.replace(old, new))))


MEDMENTIONS = "".join(
    f"{pmid}|t|Gout\n{pmid}|a|It hurts.\n{pmid}\t0\t4\tGout\tT047\tUMLS:C1\n\n" for pmid in (30, 9, 100, 20, 50, 40, 60)
)
DATES = """pmid,date
9,2016-03-01
30,2016/03/01 00:00
100,2015
20,2016-12-05
40,2016-2-7
50,2016-10
60,2017-01-01
7,2001-01-01
"""


@pytest.fixture
def medmentions(tmp_path):
    return written(tmp_path / "corpus.txt", MEDMENTIONS)


@SAVED
@pytest.mark.parametrize("delimiter", ["\t", ",", ";", " ", '","'])
def test_medmentions_by_date(tmp_path, save, delimiter, caplog):
    corpus = written(tmp_path / "corpus.txt", MEDMENTIONS, save)
    dates = written(tmp_path / "dates.csv", DATES.replace(",", delimiter), save)
    parts = [ids(medmentions_stream(corpus, split, dates)) for split in Split]
    assert parts == [["100", "40", "30", "9"], ["50"], ["20", "60"]]
    span = {"start": 0, "end": 4, "label": "T047", "kb_ids": ["UMLS:C1"]}
    expected = [{"id": pmid, "text": "Gout It hurts.", "spans": [span]} for part in parts for pmid in part]
    assert contents(medmentions_stream(corpus, None, dates)) == expected
    assert not caplog.text


def test_medmentions_without_dates_is_in_pmid_order(medmentions, caplog):
    assert ids(medmentions_stream(medmentions)) == ["9", "20", "30", "40", "50", "60", "100"]
    assert "only approximates the paper's" in caplog.text


def test_undated_documents_are_named_and_left_out_before_the_split(tmp_path, medmentions, caplog):
    dates = written(tmp_path / "dates.csv", DATES.replace("100,2015\n", "").replace("2016-12-05", ""))
    assert ids(medmentions_stream(medmentions, Split.TRAIN, dates)) == ["40", "30", "9"]
    assert "no date for 2 of 7 documents, which are left out: 100, 20." in caplog.text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("9,01/02/2016\n", "line 1: '01/02/2016' is not a date"),
        ("9,2016-02-30\n", "line 1: '2016-02-30' is not a date"),
        ("9,2016,03,01\n", "line 1: '2016 03 01' is not a date"),
        ("9,2016\nx,2016\n", "line 2: the line does not start with a PMID"),
        ("9,2016\n9,2017\n", "line 2: the PMID 9 has another date"),
        ("7,2016\n", "no document of the corpus has a date"),
        ("", "no document of the corpus has a date"),
    ],
)
def test_bad_dates_are_explained(tmp_path, medmentions, table, message):
    with pytest.raises(ClusterlinkError, match=message):
        list(medmentions_stream(medmentions, None, written(tmp_path / "dates.csv", table)))


def test_medmentions_needs_pmids(tmp_path):
    with pytest.raises(ClusterlinkError, match="line 2: the document's id is not a PMID"):
        list(medmentions_stream(written(tmp_path / "corpus.txt", "1|t|Gout\nPMC2|t|Gout\n")))


WORLDS = {
    "moon": [("M1", "Old Tor", "Old Tor  faces the Red Sea"), ("M2", "Red Sea", "A sea by Tor"), ("M3", "X", "X")],
    "ash": [("A1", "Éa", "Éa is Éa")],
}
MENTIONS = [
    ("m1", "moon", "M1", "M2", 4, 5, "Red Sea"),
    ("a1", "ash", "A1", "A1", 2, 2, "Éa"),
    ("m2", "moon", "M2", "M1", 3, 3, "Tor"),
    ("m3", "moon", "M1", "M2", 5, 5, "Sea"),
]
ZESHEL_RECORDS = [
    record("a1", "Éa is Éa", (6, 8, "A1")),
    record("A1", "Éa is Éa", (0, 2, "A1")),
    record("m1", "Old Tor  faces the Red Sea", (19, 26, "M2")),
    record("m2", "A sea by Tor", (9, 12, "M1")),
    record("m3", "Old Tor  faces the Red Sea", (23, 26, "M2")),
    record("M2", "Red Sea A sea by Tor", (0, 7, "M2")),
    record("M1", "Old Tor  faces the Red Sea", (0, 7, "M1")),
]


@pytest.fixture
def zeshel(tmp_path):
    folder = tmp_path / "zeshel"
    for part in ("documents", "mentions"):
        (folder / part).mkdir(parents=True)
    for world, pages in WORLDS.items():
        rows = [{"document_id": id_, "title": title, "text": text} for id_, title, text in pages]
        write_jsonl(folder / "documents" / f"{world}.json", rows)
    keys = ("mention_id", "corpus", "context_document_id", "label_document_id", "start_index", "end_index", "text")
    rows = [dict(zip(keys, mention, strict=True)) for mention in MENTIONS]
    for stem, part in {"train": rows[2:3], "val": rows[1:2], "test": rows, "heldout_train_seen": rows}.items():
        write_jsonl(folder / "mentions" / f"{stem}.json", part)
    return folder


def edit(path, old, new):
    written(path, path.read_text().replace(old, new))


@SAVED
def test_zeshel(zeshel, save, caplog):
    for path in zeshel.glob("*/*"):
        written(path, path.read_text(), save)
    (zeshel / "documents/ash.json").rename(zeshel / "documents/ash.json.gz")
    assert contents(zeshel_stream(zeshel, Split.TEST)) == ZESHEL_RECORDS
    assert ids(zeshel_stream(zeshel, Split.DEV)) == ["a1", "A1"]
    assert ids(zeshel_stream(zeshel)) == ["m2", "M1", "a1", "A1", *(each["id"] for each in ZESHEL_RECORDS)]
    assert not caplog.text


def test_a_world_is_not_read_before_its_turn(zeshel):
    written(zeshel / "documents/moon.json", "{broken")
    documents = zeshel_stream(zeshel, Split.TEST)
    assert [next(documents).record, next(documents).record] == ZESHEL_RECORDS[:2]
    with pytest.raises(ClusterlinkError, match=r"moon\.json, line 1: invalid JSON"):
        next(documents)


def test_a_missing_or_empty_zeshel_split_is_reported(zeshel, caplog):
    (zeshel / "mentions/val.json").unlink()
    assert len(ids(zeshel_stream(zeshel))) == 9
    assert "there is no mentions/val.json" in caplog.text
    with pytest.raises(ClusterlinkError, match="there is no mentions/val"):
        list(zeshel_stream(zeshel, Split.DEV))
    written(zeshel / "mentions/val.json", "\n")
    with pytest.raises(ClusterlinkError, match="the file has no mentions"):
        list(zeshel_stream(zeshel))


def test_a_zeshel_mention_that_differs_from_its_offsets_is_refused(zeshel):
    edit(zeshel / "mentions/test.json", '"Tor"', '"by"')
    with pytest.raises(ClusterlinkError, match="line 3: the mention quotes 'by', but its tokens are 'Tor'"):
        list(zeshel_stream(zeshel, Split.TEST))


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("mentions/test", '"ash"', '"elm"', "line 2: there is no documents/elm"),
        ("mentions/test", '"M2"', '"M9"', "line 1: moon.json has no page 'M9'"),
        ("mentions/test", '"end_index": 5', '"end_index": 6', "line 1: the tokens 4-6 are not a stretch"),
        ("mentions/test", '"end_index": 5', '"end_index": 3', "line 1: the tokens 4-3 are not a stretch"),
        ("mentions/test", '"start_index": 4', '"start_index": -1', "line 1: the tokens -1-5 are not a stretch"),
        ("mentions/test", '"start_index": 4', '"start_index": "4"', "line 1: 'start_index' is missing or not a whole"),
        ("documents/moon", '"title"', '"name"', "line 1: 'title' is missing or not a string"),
        ("documents/moon", '"Red Sea"', '" "', "line 2: the page has an empty title"),
        ("documents/moon", '"M3"', '"M1"', "line 3: the page on line 1 has the same id"),
    ],
)
def test_bad_zeshel_is_explained(zeshel, file, old, new, message):
    edit(zeshel / f"{file}.json", old, new)
    with pytest.raises(ClusterlinkError, match=f"{file}.json, {message}"):
        list(zeshel_stream(zeshel, Split.TEST))


@pytest.mark.slow
def test_convert_writes_each_corpus(tmp_path, medmentions, zeshel):
    def converted(*arguments):
        result = clusterlink("convert", *arguments, "--split", "test", "--output", "-", stdin=AIDA)
        assert (result.returncode, result.stderr) == (0, "")
        return records(result.stdout)

    assert converted("-", "--corpus", "aida") == AIDA_RECORDS[3:]
    assert converted(zeshel, "--corpus", "zeshel") == ZESHEL_RECORDS
    dated = converted(medmentions, "--corpus", "medmentions", "--dates", written(tmp_path / "dates.csv", DATES))
    assert [each["id"] for each in dated] == ["20", "60"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("aida --split dev -o out", "--split applies only to a benchmark corpus"),
        ("aida --corpus aida --dates dates -o out", "--dates applies only to --corpus medmentions"),
        ("aida --corpus aida --lines -o out", "--lines applies only to plain text"),
        ("aida aida --corpus aida -o out", "--corpus takes one INPUT"),
        ("aida --corpus aida --split dev -o out", "the dev split has no documents"),
        ("aida --corpus zeshel -o out", "this is not Zeshel"),
        ("empty --corpus medmentions -o out", "there are no documents"),
        ("corpus.txt --corpus medmentions --dates dates -o dates", "the output would replace an input"),
        ("zeshel --corpus zeshel -o zeshel/mentions/new.json", "the output would go among the corpus's files"),
    ],
)
@pytest.mark.usefixtures("medmentions", "zeshel")
def test_convert_refuses_and_writes_nothing(tmp_path, monkeypatch, arguments, message):
    for name, text in {"aida": "-DOCSTART- (1 A)\nA\n", "dates": DATES, "empty": ""}.items():
        written(tmp_path / name, text)
    monkeypatch.chdir(tmp_path)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    result = clusterlink("convert", *arguments.split())
    assert result.returncode == 2
    assert message in result.stderr
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_the_aida_sample(data):
    path = data / "formats/kore50.aida.tsv"
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if "\tB\t" in line]
    documents = list(aida_stream(path))
    assert (len(documents), len(rows)) == (50, 148)
    assert mention_texts(read_documents([path])) == [row[2] for row in rows]
    assert mention_texts(documents) == [row[2] for row in rows if row[3] != "--NME--"]
    assert "\\" not in "".join(span["kb_ids"][0] for each in contents(documents) for span in each["spans"])


def test_the_medmentions_sample(data):
    path = data / "formats/medmentions.pubtator"
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if "\t" in line]
    assert mention_texts(medmentions_stream(path)) == [row[3] for row in rows]
    assert [len(ids(medmentions_stream(path, split))) for split in Split] == [1, 0, 2]


def test_the_zeshel_sample(data):
    folder = data / "formats/zeshel"
    mentions = sorted(records((folder / "mentions/test.json").read_text()), key=lambda mention: mention["corpus"])
    pages = [page for path in folder.glob("documents/*") for page in records(path.read_text())]
    titles = {page["document_id"]: page["title"] for page in pages}
    expected = [text for mention in mentions for text in (mention["text"], titles[mention["label_document_id"]])]
    assert len(expected) == 8
    assert mention_texts(zeshel_stream(folder, Split.TEST)) == expected
