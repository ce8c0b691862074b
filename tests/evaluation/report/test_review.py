"""Correcting links in the page, keeping the corrections, and downloading them."""

import pytest
from helpers import ROOT
from predictions import predicted, run
from report_pages import click_mark, column, corrections, downloaded, drag_over, panel, pick, press

from spacy_clusterlink.evaluation.report.review_order import like_text, review_order
from spacy_clusterlink.io.documents.readers import read_documents

pytestmark = pytest.mark.slow

TERMS = ROOT / "assets" / "terms.csv"
STREAM_ID = "NIL:0123456789abcdef"
UNSURE = {"score": 0.5, "candidates": [["T3", 0.5], ["T4", 0.4]]}
DOCUMENTS = [
    predicted("one", "😀𝒳 {Dystrophy@T3} and {aspirin@T1}.\r\n😀 A tummy sore, {ulcer@T2}.", UNSURE, {"score": 0.99}),
    predicted("two", "{dystrophy@T3}, a Tummy  sore, tummy sores and {dystrophy@T3}.", UNSURE, UNSURE),
]


def dystrophies(*ids):
    return [("one", "Dystrophy", *ids), ("two", "dystrophy", *ids), ("two", "dystrophy", *ids)]


def test_the_review_is_in_the_order_that_python_gives(show, tmp_path):
    output, sample = tmp_path / "out.jsonl", ROOT / "assets" / "sample"
    run("link", sample / "dev.jsonl", "--kb", sample / "kb.jsonl", "--explain", "--output", output)
    records = [document.record for document in read_documents([str(output)])]
    groups = review_order(records)[:50]
    page = show(output)
    page.click("text=Review the least certain links")
    firsts = [(records[group.places[0].document], group.places[0]) for group in groups]
    assert page.locator(".group b").all_inner_texts() == [r["text"][p.start : p.end] for r, p in firsts]
    for record, place in firsts[:5]:
        assert f"{record['id']} · characters {place.start}–{place.end}" in panel(page)
        press(page, "ArrowDown")


def test_the_page_and_python_agree_on_like_texts(show):
    texts = ["ALL", "All", "HbA1c", "5-FU", "BRCA GENE", "LEUKAEMIA", "McDonald", "a\n b", "ÉCO", "𝒳𝒳", "A", "mRNA"]
    assert show([]).evaluate("texts => texts.map(likeText)", texts) == list(map(like_text, texts))


def test_the_keyboard_decides_row_after_row(show):
    page = show(DOCUMENTS)
    page.click("text=Review the least certain links")
    press(page, "1", "r", "a")
    assert "Nothing in this list is left to review" in page.inner_text("#said")
    assert page.locator(".group .tag").all_inner_texts() == ["Relinked", "Rejected", "Accepted"]
    assert sorted(corrections(page)) == sorted([*dystrophies("T4"), ("one", "ulcer"), ("one", "aspirin", "T1")])
    assert "clusterlink learn corrections.jsonl" in page.inner_text("#said")
    page.select_option("#kind", "Not yet reviewed")
    assert page.inner_text("#count") == "0 of 0"


def test_a_double_click_decides_one_row(show):
    page = show([predicted("d", "{a@A} {b@B}", {"score": 0.5}, {"score": 0.6})])
    page.click("text=Review the least certain links")
    page.dblclick("#accept")
    assert corrections(page) == [("d", "a", "A")]


def test_a_record_has_the_whole_text_and_pythons_offsets(show):
    long = predicted("long", "😀 {aspirin@T1} " + "x" * 60_000 + " {aspirin@T1}")
    page = show([predicted("untouched", "{ulcer@T2}"), long])
    click_mark(page, "aspirin")
    page.click("#accept")
    spans = [{"start": 2, "end": 9, "kb_ids": ["T1"]}]
    assert downloaded(page) == [{"id": "long", "text": long["text"], "partial": True, "spans": spans}]


def test_a_text_too_long_to_hold_is_said_to_be_cut(show):
    page = show([predicted("long", "{aspirin@T1} " + "x" * 200_000)], "--max-size", 1)
    click_mark(page, "aspirin")
    press(page, "a")
    assert "holds only the part that is shown" in panel(page) and len(downloaded(page)[0]["text"]) == 50_000


def test_an_exception_outlasts_a_decision_on_the_like_mentions(show):
    page = show(DOCUMENTS)
    click_mark(page, "dystrophy", 1)
    page.uncheck("#with-likes")
    page.click("#reject")
    click_mark(page, "Dystrophy")
    page.check("#with-likes")
    assert "Also for 1 like mention" in panel(page)
    page.click("#accept")
    assert corrections(page) == [*dystrophies("T3")[:2], ("two", "dystrophy")]
    assert (page.locator("#list mark.accepted").count(), page.locator("#list mark.rejected").count()) == (2, 1)


def test_the_same_text_with_another_link_is_pointed_out(show):
    page = show([predicted("d", "{CT@A} {CT@B} {ct@C}")])
    click_mark(page, "CT")
    assert "The same text elsewhere: B (1) ANOTHER" in panel(page)


def test_any_entity_of_the_kb_or_any_id_can_be_picked(show):
    page = show(DOCUMENTS, "--kb", TERMS)
    click_mark(page, "ulcer")
    press(page, "f")
    page.keyboard.type("renal ACUTE")
    press(page, "Enter", "Enter")
    assert "Relinked acute kidney failure T5" in panel(page)
    click_mark(page, "aspirin")
    page.fill("#find", "NIL:1")
    assert page.locator(".result").count() == 0
    page.fill("#find", " X:9 ")
    assert "The KB has no such id" in panel(page)
    page.click(".result")
    assert corrections(page) == [("one", "aspirin", "X:9"), ("one", "ulcer", "T5")]


def test_selected_text_becomes_a_mention_with_its_likes(show):
    page = show(DOCUMENTS, "--kb", TERMS)
    drag_over(page, " tummy sore")
    assert page.inner_text("#panel h2") == "tummy sore"
    pick(page, "stomach")
    assert corrections(page) == [("one", "tummy sore", "T2"), ("two", "Tummy  sore", "T2")]
    assert page.locator("#list mark.changed").all_text_contents() == ["tummy sore", "Tummy  sore"]
    drag_over(page, "sore, ulcer")
    pick(page, "T5")
    assert ("one", "sore, ulcer", "T5") in corrections(page)


def test_a_missed_mention_can_be_typed(show):
    page = show([predicted("a", "😀 all 胃痛です ALL (c++) {ALL cells@T1}"), predicted("b", "SMALL, ALL")])
    for text in ("ALL", "胃痛", "(c++)"):
        press(page, "m")
        page.keyboard.type(f"{text}\nT1\n\n")
    assert corrections(page) == [("a", "胃痛", "T1"), ("a", "ALL", "T1"), ("a", "(c++)", "T1"), ("b", "ALL", "T1")]
    press(page, "m")
    page.keyboard.type("absent\n")
    assert "No document has those words" in panel(page)


def test_a_discovery_becomes_an_entity_under_the_curators_name(show):
    first = predicted("a", f"{{Zorb fever@{STREAM_ID}}}, {{the disease@{STREAM_ID}}}")
    second = predicted("b", f"{{Zorb fever@{STREAM_ID}}}, {{zorbitis@{STREAM_ID}}}")
    page = show([first, second, predicted("c", "{other@T1}")])
    page.click("#show-entities")
    page.click("tbody tr")
    page.click("#new-entity")
    assert page.input_value("#new-name") == "Zorb fever" and not page.is_checked("label:has-text('the disease')")
    page.fill("#new-name", "Zorbian fever")
    page.click("#add-entity")
    page.click("#show-documents")
    click_mark(page, "other")
    pick(page, "zorbian")
    id_ = "NEW:0123456789abcdef"
    texts = [("a", "Zorb fever"), ("b", "Zorb fever"), ("b", "zorbitis"), ("c", "other")]
    assert corrections(page) == [(*each, id_) for each in texts]
    entity = {"concept_id": id_, "canonical_name": "Zorbian fever", "aliases": ["Zorb fever", "zorbitis"]}
    assert [record["entities"] for record in downloaded(page)] == [[entity]] * 3
    press(page, "n")
    page.keyboard.type("Renamed\n")
    assert {(e["concept_id"], e["canonical_name"]) for r in downloaded(page) for e in r["entities"]} == {
        (id_, "Renamed")
    }


def test_a_cluster_of_one_document_gets_an_id_from_its_name(show):
    def accepted(text):
        page = show([predicted("d", text)])
        page.click("#list mark")
        press(page, "n", "Enter")
        return corrections(page)[0][2]

    local, other = "NIL:" + "a" * 20, "NIL:" + "b" * 20
    assert accepted(f"{{Zorb@{local}}}") == accepted(f"A {{zorb@{other}}}") != accepted(f"{{Quux@{local}}}")


def test_corrections_are_undone_and_removed(show):
    page = show(DOCUMENTS)
    click_mark(page, "Dystrophy")
    press(page, "a", "r", "u")
    assert corrections(page) == dystrophies("T3")
    page.click("#remove")
    assert page.get_attribute("#download", "aria-disabled") == "true"
    page.reload()
    page.click("#undo")
    click_mark(page, "ulcer")
    page.click("#reject")
    page.click("#show-corrections")
    assert (column(page), column(page, 4)) == (["ulcer", "Dystrophy"], ["1", "3"])
    assert "clusterlink link INPUT --model learned" in page.inner_text("#list")
    page.click("tbody >> text=Remove")
    assert corrections(page) == dystrophies("T3")


def test_two_tabs_keep_each_others_work_and_another_report_does_not_see_it(show):
    first, second = show(DOCUMENTS), show(DOCUMENTS)
    click_mark(first, "aspirin")
    click_mark(second, "ulcer")
    first.click("#accept")
    second.click("#reject")
    first.wait_for_selector("#list mark.rejected")
    assert corrections(first) == [("one", "aspirin", "T1"), ("one", "ulcer")]
    first.click("#undo")
    second.wait_for_selector("#list mark.accepted", state="detached")
    second.reload()
    assert corrections(second) == [("one", "ulcer")]
    assert show(DOCUMENTS[:1]).inner_text("#download") == "Download corrections"


def test_full_storage_is_said_and_tried_again(show):
    page = show(DOCUMENTS)
    page.evaluate("""() => {
      for (let size = 1 << 22, key = 0; size; key++) try { localStorage[key] = "x".repeat(size) } catch { size >>= 1 }
    }""")
    assert page.is_hidden("#unsaved")
    click_mark(page, "aspirin")
    page.click("#accept")
    assert "storage is full" in page.inner_text("#unsaved") and corrections(page) == [("one", "aspirin", "T1")]
    page.evaluate("localStorage.removeItem(0)")
    click_mark(page, "ulcer")
    page.click("#reject")
    assert page.is_hidden("#unsaved")
    page.reload()
    assert corrections(page) == [("one", "aspirin", "T1"), ("one", "ulcer")]


def test_without_storage_the_page_says_so_and_asks_before_it_is_left(show, context):
    # What Chromium does when a user blocks sites' data.
    refusal = "{ get() { throw new DOMException('Access is denied', 'SecurityError') } }"
    context.add_init_script(f"Object.defineProperty(window, 'localStorage', {refusal})")
    page = show(DOCUMENTS)
    assert "does not let the page save" in page.inner_text("#unsaved")
    click_mark(page, "aspirin")
    press(page, "a", "r", "u")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    asked.value.dismiss()
    assert corrections(page) == [("one", "aspirin", "T1")]


def test_damaged_entries_in_storage_are_passed_over(show):
    page = show(DOCUMENTS)
    click_mark(page, "aspirin")
    page.click("#accept")
    values = ["{", "null", '{"places": [1]}', '{"places": [[9, 0, 1], [0, 5, 9999]], "id": "X"}']
    page.evaluate("all => all.forEach((value, n) => (localStorage[localStorage.key(0) + n] = value))", values)
    page.reload()
    assert corrections(page) == [("one", "aspirin", "T1")]


def test_what_the_curator_types_stays_text(show):
    markup = "<img src=x><b>&amp;"
    page = show(DOCUMENTS)
    click_mark(page, "aspirin")
    pick(page, markup)
    click_mark(page, "ulcer")
    press(page, "n")
    page.keyboard.type(f"{markup}\n")
    page.click("#show-corrections")
    assert [cell.split(" NEW:")[0].split("\n")[0] for cell in column(page, 3)] == [markup] * 2
    assert page.locator("img").count() == 0
