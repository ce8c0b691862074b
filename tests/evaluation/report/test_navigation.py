"""Finding one's way in the page."""

import pytest
from helpers import ROOT, write_jsonl
from predictions import predicted, run
from report_pages import click_mark, column, focused, panel, press

from spacy_clusterlink import Entity

pytestmark = pytest.mark.slow

TERMS = ROOT / "assets" / "terms.csv"
MANY = [predicted(f"d{n}", f"{{zorb {n}@E{n}}} and {{often@{'A' if n % 15 == 0 else 'B'}}}") for n in range(50)]

# The words in the list that lie on two lines.
BROKEN_WORDS = """() => {
  const [broken, nodes] = [[], document.createTreeWalker(document.getElementById("list"), NodeFilter.SHOW_TEXT)];
  while (nodes.nextNode()) for (const { 0: word, index } of nodes.currentNode.data.matchAll(/[\\w:]+/g)) {
    const range = new Range();
    range.setStart(nodes.currentNode, index);
    range.setEnd(nodes.currentNode, index + word.length);
    if (range.getClientRects().length > 1) broken.push(word);
  }
  return broken;
}"""


def gold(*ids):
    return [{"kb_ids": [id_]} for id_ in ids]


def nearest(id_, score):
    return {"why": {"path": [], "runners_up": [{"kb_id": id_, "name": None, "score": score}]}}


def place(page):
    return page.inner_text("#panel h2 + p").split()[0], page.inner_text("#panel h2")


def test_an_unsure_link_looks_so(show):
    page = show([predicted("d", "{weak@A} {strong@A}", {"score": 0.41}, {"score": 0.99})])
    signs = page.locator("#list mark").evaluate_all("all => all.map(m => getComputedStyle(m, '::after').content)")
    assert signs == ['"?"', "none"]


def test_the_address_names_the_place_and_back_returns_to_it(show, context):
    page = show(MANY)
    page.click("#next")
    click_mark(page, "zorb 38")
    address = page.url
    page.click("#show-entities")
    page.fill("#search", "zorb 4")
    page.click("th >> text=Name")
    page.click("tbody tr")
    page.reload()
    assert (page.input_value("#search"), column(page)[:2]) == ("zorb 4", ["E4", "E14"])
    assert page.inner_text("#panel h2") == page.inner_text("tr.selected td") == "E4"
    for _ in range(4):
        page.go_back()
    assert page.url == address and place(page) == ("d38", "zorb 38")
    other = context.new_page()
    other.goto(address)
    assert place(other) == ("d38", "zorb 38") and other.locator("mark.selected").bounding_box()["y"] < 720


@pytest.mark.parametrize(
    "fragment",
    ["constructor", "review?page=99&kind=9&sort=2", "documents?at=mention:0-3-999&only=entity:%", "errors?at=x"],
)
def test_a_wrong_address_opens_the_report_all_the_same(show, fragment):
    page = show(MANY[:2])
    page.goto(f"{page.url}#{fragment}")
    page.reload()
    assert page.inner_text("#panel h2").startswith("Select") and page.inner_text("#count")


def test_one_entitys_mentions_are_stepped_through_across_pages(show):
    page = show(MANY)
    click_mark(page, "often")
    page.click("#later")
    page.click("#later")
    assert place(page) == ("d30", "often") and "3 of 4 mentions of this entity" in panel(page)
    press(page, "]")
    assert place(page) == ("d45", "often") and page.inner_text("#count") == "41–50 of 50"
    page.click("#earlier")
    assert place(page) == ("d30", "often")
    page.click("text=Show its documents")
    press(page, "ArrowRight")
    assert place(page) == ("d15", "often")


def test_the_arrows_go_on_to_the_next_page_and_back(show):
    page = show(MANY)
    click_mark(page, "often", 19)
    press(page, "ArrowRight")
    assert (focused(page), page.inner_text("#count")) == ("zorb 20", "21–40 of 50")
    press(page, "ArrowLeft")
    assert place(page) == ("d19", "often")


def test_each_kind_of_error_has_its_total(show):
    page = show([predicted("d", "{a@A} {a@A} {a@A} {b@A} {c@NIL:c} {c@NIL:c}", *gold(*"BBBBBB"))])
    page.click("#show-errors")
    assert page.locator("#list .chip").all_inner_texts() == ["Wrong entity 4", "Missed link 2"]
    page.click("#list .chip")
    assert column(page) == ["a", "b"] and page.inner_text("#count") == "1–2 of 2 rows, with 4 errors"


def test_the_first_search_box_finds_entities_by_any_name_or_id(show, make_kb):
    kb = make_kb(Entity("A", "Alpha disease", alt_ids=["OLD:7"]), Entity("Z", "Zeta fever", ["hot zed"]))
    page = show([predicted("with", "{ad@A}"), predicted("without", "nothing")], "--kb", kb)
    for query in ("alpha", "old:7"):
        page.fill("#search", query)
        assert page.locator("article h2").all_inner_texts() == ["with"]
        assert page.locator("#list .chip").all_inner_texts() == ["Alpha disease A"]
    page.fill("#search", "hot zed")
    page.click("#list .chip")
    assert page.inner_text("#panel h2") == "Zeta fever"
    page.click("#show-entities")
    page.fill("#search", "OLD:7")
    assert column(page) == ["Alpha disease"]


def test_a_gold_alt_id_is_shown_as_its_entity(show, make_kb):
    kb = make_kb(Entity("A", "alpha", alt_ids=["OLD"]), B="beta")
    page = show([predicted("d", "{x@B} {y@A}", gold("OLD")[0] | {"candidates": [["A", 0.3]]})], "--kb", kb)
    click_mark(page, "x")
    assert "Gold: alpha A" in panel(page) and "CANDIDATES alpha A" in panel(page) and "OLD" not in panel(page)
    page.click(".verdict .link")
    assert "Also OLD" in panel(page) and "1 mention in 1 document" in panel(page)


def test_an_error_outlines_only_its_own_mentions(show):
    page = show([predicted("d", "{cancer@A} {cancers@A} {cancer@A}", *gold(*"BBB"))])
    page.click("#show-errors")
    page.click("tbody tr")
    page.click("text=Show its documents")
    assert page.locator("mark.kin").all_inner_texts() == ["cancer", "cancer"]


@pytest.mark.parametrize("by_back", [False, True])
def test_a_view_keeps_its_row_and_its_scroll(show, by_back):
    page = show(MANY)
    page.click("#show-entities")
    row = page.locator("tbody tr").nth(30)
    row.click()
    name, box = column(page)[30], row.bounding_box()
    page.click("text=Show its documents")
    page.go_back() if by_back else page.click("#show-entities")
    assert page.inner_text("tr.selected td") == page.inner_text("#panel h2") == name and row.bounding_box() == box


def test_every_column_shows_whole_words_at_any_width(show, make_kb):
    kb = make_kb(Entity("OMIM:219700", "Glucosephosphate Dehydrogenase Deficiency"), D0123456="Hemochromatosis")
    labels = gold("D0123456")[0] | {"label": "CompositeMention"}
    text = "{Adrenoleukodystrophy@OMIM:219700} {Hypercholesterolaemia@NIL:886ec1b755a82581}"
    page = show([predicted("d", text, labels, labels)], "--kb", kb)
    for width in (390, 761, 800, 960, 1200, 1260, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        for view in ("entities", "errors", "review"):
            page.click(f"#show-{view}")
            assert page.evaluate(BROKEN_WORDS) == []
            overflows = "all => all.map(node => node.scrollWidth - node.clientWidth)"
            assert page.locator("html, #list").evaluate_all(overflows) == [0, 0], (width, view)
            assert page.locator("td:not(:visible)").count() == 0


def test_in_a_narrow_window_the_details_do_not_hide_the_mention(show):
    page = show(MANY)
    page.set_viewport_size({"width": 400, "height": 800})
    page.reload()
    bottom = page.locator("#panel").bounding_box()["y"]
    [mark for mark in page.locator("#list mark").all() if mark.bounding_box()["y"] < bottom - 30][-1].click()
    assert page.locator("mark.selected").bounding_box()["y"] < page.locator("#panel").bounding_box()["y"] < bottom


def test_the_path_shows_what_an_abbreviation_was_read_as(show, tmp_path):
    source = write_jsonl(tmp_path / "raw.jsonl", [{"text": "Acute kidney failure (AKF) is sudden. AKF can pass."}])
    run("link", source, "--kb", TERMS, "--explain", "--output", tmp_path / "out.jsonl")
    page = show(tmp_path / "out.jsonl")
    click_mark(page, "AKF", 1)
    assert "is read as acute kidney failure matches the name" in panel(page).lower()


def test_a_nil_says_how_near_it_came_and_its_nearest_entity_opens(show):
    extras = nearest("T4", 0.3973), nearest("T4", 0.02), {"score": 0.9}
    page = show([predicted("d", "{near@NIL:a} {far@NIL:b} {link@T1}", *extras)], "--kb", TERMS)
    click_mark(page, "far")
    assert "below the threshold" in panel(page) and "just missed" not in panel(page)
    click_mark(page, "near")
    assert "just missed the threshold. Its nearest entity scored 0.39, and a link needs 0.40" in panel(page)
    page.click("#panel >> text=corneal dystrophy")
    assert "An inherited clouding of the cornea. No mention in this page is linked to it." in panel(page)
    page.click("text=‹ Back")
    assert place(page) == ("d", "near")


def test_another_threshold_than_the_default_is_told_from_the_scores(show):
    page = show([predicted("d", "{near@NIL:a} {link@A}", nearest("A", 0.78), {"score": 0.81})])
    click_mark(page, "near")
    assert "just missed the threshold" in panel(page) and "the weakest link here scored 0.81" in panel(page)


def test_the_panel_never_describes_what_was_left(show):
    page = show(MANY)
    click_mark(page, "zorb 0")
    press(page, "Tab")
    assert place(page) == ("d0", "often")
    page.click("#show-entities")
    assert page.inner_text("#panel h2") == "Select an entity"
    page.click("#show-documents")
    page.click("#next")
    assert page.inner_text("#panel h2") == "Select a mention"


def test_the_legend_and_the_keys_stay_within_reach(show):
    page = show(MANY)
    assert page.is_visible("#help >> text=not linked to the KB")
    click_mark(page, "zorb 0")
    page.click("text=Legend and keys")
    press(page, "ArrowRight")
    click_mark(page, "zorb 1")
    assert page.is_visible("#help >> text=previous or next mention")
    press(page, "?")
    assert page.is_hidden("#help >> text=previous or next mention")
