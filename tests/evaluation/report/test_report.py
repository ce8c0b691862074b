import json
import re
from configparser import ConfigParser

import pytest
from helpers import ROOT, clusterlink, write_jsonl
from predictions import predicted, run, span

from spacy_clusterlink import ClusterlinkError, Entity
from spacy_clusterlink.evaluation.report.page import page


def content_of(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html, re.DOTALL)[1])


@pytest.fixture
def report(tmp_path):
    def report(documents, *options, name="report.html"):
        run("report", write_jsonl(tmp_path / "in.jsonl", documents), "--output", tmp_path / name, *options)
        return content_of((tmp_path / name).read_text("utf-8"))

    return report


def errors(content):
    return {text: kind for kind, _, text, _, _ in content["errors"]}


def gold(*ids):
    return [{"kb_ids": each} for each in ids]


def test_errors_come_from_the_labels_that_predictions_carry(report, make_kb):
    text = "{right@A} {alt@A} {wrong@A} {false@A} {missed@NIL:a} {nil@NIL:b} {absent@NIL:c} {unlabelled@A}"
    documents = [predicted("d", text, *gold(["B", "MESH:A"], ["OLD"], ["B"], [], ["B"], [], ["Z"]))]
    with_kb = {"wrong": "wrong", "false": "false", "missed": "missed"}
    assert errors(report(documents)) == with_kb | {"alt": "wrong", "absent": "missed"}
    assert errors(report(documents, "--kb", make_kb(Entity("A", "a", alt_ids=["OLD"]), B="b"))) == with_kb


def test_without_links_the_errors_are_those_of_clustering(report):
    text = "{a1@NIL:a} {a2@NIL:b} {intruder@NIL:a} {stray@NIL:c}"
    documents = [predicted("d", text, *gold(["A"], ["A"], ["B"], ["A"]), merged={"NIL:b": "NIL:a"})]
    assert errors(report(documents)) == {"intruder": "conflated", "stray": "divided"}


def test_a_gold_file_also_shows_missing_and_extra_mentions(report, tmp_path):
    document = predicted("d", "{one@A} two {three@A} {four@A}", *gold(["ignored"]))
    truth = document | {"spans": [span(0, 3, "", kb_ids=["A"]), span(4, 7, "", kb_ids=["A"]), span(14, 18, "")]}
    content = report([document], "--gold", write_jsonl(tmp_path / "gold.jsonl", [truth]))
    assert errors(content) == {"two": "unfound", "three": "spurious"}


@pytest.mark.parametrize(
    ("truths", "fault"),
    [([], "line 1: the other file ends"), ([{"text": "b"}], "text differs"), ([{"text": "a"}], "no span has a gold")],
)
def test_gold_that_does_not_fit_is_refused(report, tmp_path, truths, fault):
    with pytest.raises(ClusterlinkError, match=fault):
        report([predicted("d", "{a@A}")], "--gold", write_jsonl(tmp_path / "gold.jsonl", truths))
    assert not (tmp_path / "report.html").exists()


def test_the_output_must_be_html_and_no_input(report, tmp_path):
    with pytest.raises(ClusterlinkError, match=r"Name the output \*.html"):
        report([], name="in.jsonl")
    (tmp_path / "link.html").symlink_to(tmp_path / "in.jsonl")
    with pytest.raises(ClusterlinkError, match="replace an input"):
        report([], name="link.html")


@pytest.mark.slow
def test_the_size_is_bounded_and_what_is_left_out_is_said():
    documents = [predicted(n, f"{{zorb {n}@NIL:{n}}} {{é<@A}}" + " é<" * 50, {}, *gold([n])) for n in range(3000)]
    result = clusterlink("report", "-", "-o", "-", "--max-size", 1, stdin="\n".join(map(json.dumps, documents)))
    content = content_of(result.stdout)
    assert 990_000 < len(result.stdout.encode()) <= 1_000_000
    assert content["totals"] == {
        **{"documents": 3000, "mentions": 6000, "known": 1, "discovered": 3000, "labelled": 3000, "errors": 3000},
        "negated": 0,
    }
    assert result.stderr == f"Warning: {content['leftOut']}\n"
    assert f"first {len(content['documents']):,} of 3,000 documents" in result.stderr
    assert f"commonest {len(content['entities']):,} of 3,001 entities" in result.stderr
    assert f"commonest {len(content['errors']):,} of 3,000 distinct errors" in result.stderr


def test_long_documents_are_cut(report):
    content = report([predicted("long", "{a@A}" + "x" * 60_000 + "{a@A}"), predicted("dense", "{a@A} " * 2500)])
    sizes = [(len(text), len(mentions), cut) for _, text, mentions, cut, *_ in content["documents"]]
    assert sizes == [(50_000, 1, 10_002), (4000, 2000, 1000)]
    assert "Documents cut short" in content["leftOut"] and content["totals"]["mentions"] == 2502


@pytest.mark.parametrize(("alias", "name", "holds"), [(9, 9, "all"), (300, 9, "main"), (9, 300, "none")])
def test_the_kbs_names_take_at_most_a_fifth_of_the_page(report, make_kb, alias, name, holds):
    kb = make_kb(*(Entity(f"E{n}", f"{n}" + "n" * name, ["a" * alias]) for n in range(1000)))
    held = report([predicted("d", "{a@E1}")], "--kb", kb, "--max-size", 1)["kb"]
    assert held["holds"] == holds
    assert [len(names) for _, names in held["entities"]] == {"all": [2] * 1000, "main": [1] * 1000, "none": []}[holds]


def test_the_digest_changes_with_the_texts_and_links_and_not_with_the_options(report, make_kb):
    digest = report([predicted("d", "{a@A} b")])["digest"]
    assert report([predicted("d", "{a@A} b")], "--kb", make_kb(A="a"), "--max-size", 2)["digest"] == digest
    assert digest not in [report([predicted("d", text)])["digest"] for text in ("{a@B} b", "{a@A} c", "a {b@A}")]


def test_the_pages_files_are_package_data():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    patterns = setup["options.package_data"]["spacy_clusterlink.evaluation.report"].split(", ")
    folder = ROOT / "spacy_clusterlink" / "evaluation" / "report"
    listed = {path for pattern in patterns for path in folder.glob(pattern)}
    assert listed == {path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc")}
    html = page({}).decode()
    assert all(path.read_text("utf-8") in html for path in listed if path.suffix != ".html")
