import pytest
from helpers import ROOT
from predictions import predicted, run, span
from report_pages import column, focused, panel

pytestmark = pytest.mark.slow

WHY = {
    "path": [
        {"start": 2, "end": 29, "text": "Duchenne muscular dystrophy", "score": 0.71},
        {"kb_id": "T3", "name": "Duchenne dystrophy", "score": 0.98},
    ],
    "runners_up": [{"kb_id": "T4", "name": "corneal dystrophy", "score": 0.02}],
}
DOCUMENTS = [
    predicted(
        "first",
        "😀 {Duchenne muscular dystrophy@T3}. The {dystrophy@T3} and {zorbitis@NIL:b}.",
        {"name": "Duchenne MD", "score": 0.98, "candidates": [["T3", 1.0], ["T9", 0.31]], "kb_ids": ["T3"]},
        {"name": "Duchenne MD", "score": 0.7, "why": WHY, "kb_ids": ["T4"]},
        {"why": {"path": [], "runners_up": [{"kb_id": "T2", "name": "ulcer", "score": 0.1}]}},
    ),
    predicted("second", "{Zorb fièvre@NIL:a}, {zorbitis@NIL:a}, {aspirin@T1}.", merged={"NIL:b": "NIL:a"}),
]


def test_mentions_are_coloured_by_cluster_and_explain_themselves(show):
    page = show(DOCUMENTS)
    marks = page.locator("#list mark")
    assert marks.all_inner_texts()[:3] == ["Duchenne muscular dystrophy", "dystrophy", "zorbitis"]
    a, b, c, d, e, f = marks.evaluate_all("marks => marks.map(mark => getComputedStyle(mark).backgroundColor)")
    assert a == b != c == d == e != f
    marks.nth(1).click()
    assert "Duchenne MD T3 0.70" in panel(page) and "RUNNERS-UP corneal dystrophy T4 0.02" in panel(page)
    assert "mention Duchenne muscular dystrophy 0.71 matches the name Duchenne dystrophy 0.98" in panel(page)
    page.click(".path button")
    assert page.inner_text("mark.selected") == "Duchenne muscular dystrophy"
    assert "link --explain" in panel(page) and "OTHER CANDIDATES T9 0.31" in panel(page)
    marks.nth(2).click()
    assert "zorbitis NIL:a" in panel(page) and "NEAREST KNOWN ENTITIES ulcer T2 0.10" in panel(page)


def test_a_negated_mention_is_marked_counted_and_can_be_filtered(show):
    denied = predicted("third", "{Fever@T5}, no {cough@T6}.", {"negated": False}, {"negated": True})
    page = show([*DOCUMENTS, denied])
    assert page.locator("#list mark.negated").all_inner_texts() == ["cough"]
    assert "1 negated" in page.inner_text("#totals")
    page.select_option("#kind", "With negated mentions")
    assert page.locator("article h2").all_inner_texts() == ["third"]
    page.locator("#list mark").nth(0).click()
    assert "negated" not in panel(page)
    page.locator("#list mark").nth(1).click()
    assert "negated" in panel(page)


def test_the_table_searches_sorts_and_leads_to_documents(show):
    page = show(DOCUMENTS)
    page.click("#show-entities")
    assert (column(page), column(page, 6)) == (["zorbitis", "Duchenne MD", "T1"], ["3", "2", "1"])
    page.click("th >> text=Name")
    assert column(page) == ["Duchenne MD", "T1", "zorbitis"]
    page.select_option("#kind", "Known")
    assert column(page) == ["Duchenne MD", "T1"]
    page.select_option("#kind", "All entities")
    page.fill("#search", "FIEVRE")
    assert column(page) == ["zorbitis"]
    page.fill("#search", "aspirin")
    page.click("tbody tr")
    page.click("text=Show its documents")
    assert page.locator("article h2").all_inner_texts() == ["second"] and focused(page) == "aspirin"
    page.click("#focus")
    assert page.locator("article").count() == 2


def test_errors_are_listed_and_marked(show):
    page = show(DOCUMENTS, "--kb", ROOT / "assets" / "terms.csv")
    page.click("#show-errors")
    assert (column(page), column(page, 4)[0].split()) == (["dystrophy"], ["corneal", "dystrophy", "T4"])
    page.click("tbody tr")
    page.click("text=Show its documents")
    assert page.locator("article").count() == 1
    page.click("#list mark.error")
    assert "Wrong entity" in panel(page) and "Gold: corneal dystrophy T4" in panel(page)


def test_the_keyboard_reaches_every_overlapping_mention(show):
    places = [(2, 7, "A"), (5, 10, "B"), (5, 7, "C"), (5, 7, "D"), (2, 10, "E")]
    page = show([{"text": "𝒳 ab cd 😀f.", "spans": [span(*place) for place in places]}])
    assert page.inner_text(".text") == "𝒳 ab cd 😀f." and page.is_hidden("#show-errors")
    page.focus("#kind")
    while not page.locator("mark:focus").count():
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator("#panel:focus li button").all_inner_texts() == ["A", "ab cd 😀f", "cd 😀f", "cd", "cd"]
    page.keyboard.press("Escape")
    seen = []
    for key in ["ArrowRight"] * 4:
        page.keyboard.press(key)
        seen.append(page.inner_text("#panel .scored button"))
    assert seen == ["E", "C", "D", "B"]
    page.keyboard.press("/")
    page.keyboard.type("zz")
    assert "Nothing here matches" in page.inner_text("#list")


def test_markup_stays_text(show):
    markup = "</script><!--<script><img src=x onerror=\"document.title='ran'\">$data &amp; \u2028"
    why = {"path": [{"kb_id": markup, "name": markup}], "runners_up": [{"kb_id": markup + "2", "name": markup}]}
    fields = {"name": markup, "label": markup, "why": why, "kb_ids": [markup + "3"]}
    spans = [span(0, len(markup), cluster, **fields) for cluster in (markup, "NIL:" + markup)]
    page = show([{"id": markup, "text": markup, "spans": spans}])
    assert page.text_content(".text") == page.text_content("article h2") == markup
    for view, item in [("documents", "mark"), ("review", ".group"), ("entities", "tbody tr"), ("errors", "tbody tr")]:
        page.click(f"#show-{view}")
        page.click(f"#list {item}")
        assert markup.strip() in page.text_content("#panel")
        assert page.locator("img").count() == 0
    assert page.title() == "in.jsonl · clusterlink report"
    assert page.get_attribute("meta[http-equiv]", "content").startswith("default-src 'none'; style-src 'sha256-")


def test_ten_thousand_documents_are_paged(show):
    page = show(
        [predicted(f"d{n}", f"{{zorb{n % 700}@NIL:{n % 700}}} " + "x" * 99) for n in range(10_000)], "--max-size", 1
    )
    assert "of 10,000 documents" in page.inner_text("#left-out") and page.locator("article").count() == 20
    page.click("#next")
    assert page.inner_text("article h2") == "d20"
    page.click("#show-entities")
    assert page.inner_text("#count") == "1–100 of 700" and column(page, 6)[0] == "15"


def test_the_output_of_link_and_of_cluster_and_no_output_at_all(show, tmp_path):
    output, sample = tmp_path / "out.jsonl", ROOT / "assets" / "sample"
    run("link", sample / "dev.jsonl", "--kb", sample / "kb.jsonl", "--output", output)
    page = show(output)
    page.click("#list mark")
    assert "furosemide S089" in panel(page)
    run("cluster", ROOT / "assets" / "stream.jsonl", "--output", output)
    page = show(output)
    page.click("#list mark")
    assert "DISCOVERED ENTITY" in panel(page) and "--explain" not in panel(page)
    assert show([]).inner_text("#list").strip() == "There are none."
