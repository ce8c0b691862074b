"""Link, review in the page, learn, and link again."""

import json

import pytest
from helpers import ROOT, write_jsonl
from predictions import run
from report_pages import click_mark, download, drag_over, pick, press

pytestmark = pytest.mark.slow

KB = ROOT / "assets" / "sample" / "kb.jsonl"


def given(id_, text, *mentions):
    spans = [{"start": text.index(mention), "end": text.index(mention) + len(mention)} for mention in mentions]
    return {"id": id_, "text": text, "spans": spans}


REVIEWED = [
    {"id": "heart", "text": "😀 An ASD caused tachycardia. Surgery patched the defect in the heart. She has asthma."},
    {
        "id": "ward",
        "text": "😀𝒳 He took paracetamol and aspirin for a dicky ticker. Fever followed, and then more fever.",
    },
    given(
        "farm", "Kestrel staggers spread, and Kestrel Staggers killed a ewe.", "Kestrel staggers", "Kestrel Staggers"
    ),
    {"id": "other", "text": "Atrial fibrillation was treated with warfarin."},
]
LATER = {"id": "later", "text": "A dicky ticker, Kestrel staggers and fever were seen after paracetamol."}


def links(path):
    """By each document's id and each linked mention's text."""
    records = map(json.loads, path.read_bytes().splitlines())
    return {(record["id"], span["text"]): span for record in records for span in record["spans"] if span["kb_id"]}


def ids(path):
    return {key: span["kb_id"] for key, span in links(path).items()}


def test_each_kind_of_correction_holds_after_learning(show, tmp_path):
    first, second, learned = tmp_path / "first.jsonl", tmp_path / "second.jsonl", tmp_path / "learned"
    texts = write_jsonl(tmp_path / "texts.jsonl", REVIEWED)
    run("link", texts, "--kb", KB, "--discover", "--explain", "--output", first)
    before = ids(first)
    runner_up = links(first)["heart", "ASD"]["why"]["runners_up"][0]["kb_id"]
    assert ("ward", "fever") in before and ("ward", "dicky ticker") not in before

    page = show(first, "--kb", KB)
    click_mark(page, "asthma")
    page.click("#accept")
    click_mark(page, "ASD")
    page.click("#pick-1")
    click_mark(page, "fever")
    page.click("#reject")
    click_mark(page, "paracetamol")
    pick(page, "S001")
    drag_over(page, "dicky ticker")
    pick(page, "atrial septal")
    click_mark(page, "Kestrel staggers")
    press(page, "n")
    page.keyboard.type("Kestrel ataxia\n")
    click_mark(page, "aspirin")
    page.click("#reject")
    page.reload()
    page.click("#undo")
    corrections = tmp_path / "corrections.jsonl"
    corrections.write_bytes(download(page).read_bytes())

    run("learn", corrections, "--kb", KB, "--output", learned)
    texts = write_jsonl(tmp_path / "texts.jsonl", [*REVIEWED, LATER])
    run("link", texts, "--model", learned, "--explain", "--output", second)
    new = links(second)["farm", "Kestrel staggers"]
    assert new["kb_id"].startswith("NEW:") and new["name"] == "Kestrel ataxia"
    expected = {key: id_ for key, id_ in before.items() if key[1].lower() != "fever"}
    expected["heart", "ASD"] = runner_up
    for document in ("ward", "later"):
        expected |= {(document, "paracetamol"): "S001", (document, "dicky ticker"): "S016"}
    for key in [("farm", "Kestrel staggers"), ("farm", "Kestrel Staggers"), ("later", "Kestrel staggers")]:
        expected[key] = new["kb_id"]
    assert ids(second) == expected
    assert links(second)["heart", "asthma"]["score"] == 1.0 > links(first)["heart", "asthma"]["score"]

    page = show(second, "--kb", KB)
    page.click("text=Review the least certain links")
    assert page.inner_text("#download") == "Download corrections"
    order = page.locator(".group b").all_inner_texts()
    assert order.index("aspirin") < min(map(order.index, ["asthma", "ASD", "paracetamol"]))
