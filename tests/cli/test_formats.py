from itertools import islice
from pathlib import Path

import pytest
from document_samples import PUBTATOR
from helpers import KB, SAMPLES, pipeline, write_jsonl
from streams import documents

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.cli import app
from spacy_clusterlink.io.documents.readers import read_documents

CASES = SAMPLES / "cases.jsonl"


def run(*arguments):
    app(list(map(str, arguments)), standalone_mode=False)


def read(path):
    return [each.record for each in read_documents([path])]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("output", ["out.xml", "out.bioc.json", "out.spacy", "out.parquet"])
def test_predictions_are_read_back_from_every_format_that_holds_them(output, capsys):
    results = []
    for name in ("out.jsonl", output):
        run("link", CASES, "--kb", KB, "--top-k", 2, "--explain", "--discover", "--final", "-o", name)
        run("evaluate", CASES, name, "--json")
        run("export", name, "-o", "new.csv")
        run("report", name, "-o", "report.html")
        page = Path("report.html").read_text(encoding="utf-8").replace(name, "")
        results.append((read(name), capsys.readouterr().out, Path("new.csv").read_bytes(), page))
    assert results[0] == results[1]


@pytest.mark.parametrize("output", ["out.pubtator", "out.csv"])
def test_the_other_formats_say_that_they_cannot_be_read_back(output):
    Path("in").write_text(PUBTATOR)
    run("link", "in", "--kb", KB, "-o", output)
    for command in (["evaluate", "in", output], ["export", output, "-o", "-"], ["report", output, "-o", "-"]):
        with pytest.raises(ClusterlinkError, match=r"JSON Lines, BioC or \.spacy"):
            run(*command)


def test_parquet_can_be_asked_for_under_any_name():
    run("convert", CASES, "--format", "parquet", "-o", "out")
    assert Path("out").read_bytes().startswith(b"PAR1") and read("out") == read(CASES)


@pytest.mark.parametrize("output", ["out.xml", "out.bioc.json"])
@pytest.mark.parametrize("infons", [{"identifier": None, "valid": True}, {"MESH": "D1"}, {"type": "X"}])
def test_an_infon_does_not_come_back_as_an_id_or_a_label(output, infons):
    given = [{"id": "1", "text": "a", "spans": [{"start": 0, "end": 1, "infons": infons}]}]
    run("convert", write_jsonl(Path("in.jsonl"), given), "-o", output)
    assert read(output) == given


def test_the_flags_reach_the_reader_and_the_writer(capsys):
    Path("in.csv").write_text("id;note;ward\n1;Aspirin.;B\n2;a;b;c\n")
    run("link", "in.csv", "--kb", KB, "--text-column", "Note", "--skip-bad", "--format", "tsv")
    _, row = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert (row[:4], row[5], row[-1]) == (["1", "0", "7", "Aspirin"], "X:09", "B")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("link d --kb missing --discover --state s -o out.csv", "--state adds to its output"),
        ("cluster d --state s --format bioc-xml", "--state adds to its output"),
        ("cluster d --state d/s", "inside the input folder"),
        ("convert d -o d/out.jsonl", "inside the input folder"),
        ("convert d/a.ann -o d/a.txt", "would replace an input"),
        ("link d --kb missing -o out.ann", "cannot be written as .ann"),
        ("convert d -o out.XLS", "cannot be written as .xls"),
        ("convert d -o out.jsonl.zst", "cannot be written as .zst"),
        ("convert d -o out.parquet.gz", "Parquet compresses its own columns"),
        ("convert - - -o out.xml", "only once"),
    ],
)
def test_what_cannot_work_is_refused_at_once(arguments, message):
    Path("d").mkdir()
    for name in ("d/a.txt", "d/a.ann"):
        Path(name).touch()
    with pytest.raises(ClusterlinkError, match=message):
        run(*arguments.split())
    assert sorted(map(str, Path().rglob("*"))) == ["d", "d/a.ann", "d/a.txt"]


def test_a_state_takes_up_a_folder_that_has_grown():
    Path("d").mkdir()
    given = documents(20)
    Path("d/0.jsonl").write_text("{broken\n")
    for number in (1, 2):
        write_jsonl(Path(f"d/{number}.jsonl"), given[10 * number - 10 : 10 * number])
        run("cluster", "d", "--skip-bad", "--state", "state", "-o", "out.jsonl")
    run("cluster", write_jsonl(Path("all.jsonl"), given), "-o", "expected.jsonl")
    assert read("out.jsonl") == read("expected.jsonl")


@pytest.mark.slow
def test_only_a_statistical_model_keeps_spacys_limit_on_length():
    ruler, ner = pipeline("entity_ruler"), pipeline("ner")
    ruler.get_pipe("entity_ruler").add_patterns([{"label": "DRUG", "pattern": "aspirin"}])
    ruler.to_disk("ruler")
    ner.get_pipe("ner").add_label("DRUG")
    ner.initialize()
    ner.to_disk("ner")
    write_jsonl(Path("in.jsonl"), [{"text": "abcdefghijklmnopqrs " * 50_001 + "aspirin"}, {"text": "Short."}])
    run("link", "in.jsonl", "--model", "ruler", "--kb", KB, "-o", "out.jsonl")
    assert read("out.jsonl")[0]["spans"][0]["kb_id"] == "X:09"
    run("link", "in.jsonl", "--model", "ner", "--kb", KB, "-o", "out.jsonl", "--skip-bad")
    assert [record["text"] for record in read("out.jsonl")] == ["Short."]
    with pytest.raises(ClusterlinkError, match="line 1: the document is over the pipeline's limit of 50 "):
        run("link", "in.jsonl", "--kb", KB, "--max-length", 50)


def test_bc5cdr_gets_the_same_links_from_bioc_as_from_pubtator(data, make_kb):
    """On a part, with a KB of its own gold names. The readers' tests compare all the texts and spans."""
    links = []
    for name in ("test.pubtator", "test.bioc.xml.gz"):
        part = [each.record for each in islice(read_documents([data / "bc5cdr" / name]), 30)]
        names = {s["kb_ids"][0]: r["text"][s["start"] : s["end"]] for r in part for s in r["spans"] if "kb_ids" in s}
        run("link", write_jsonl(Path("in.jsonl"), part), "--kb", make_kb(**names), "-o", "out.jsonl")
        links.append([(span["kb_id"], span["score"]) for record in read("out.jsonl") for span in record["spans"]])
    assert links[0] == links[1]
    assert len({kb_id for kb_id, _ in links[0]}) > 100
