"""What the tests read from a report in the browser, and do in it."""

import json
from pathlib import Path

_EDGES = """([body, words]) => {
  const point = (units, isEnd) => {
    const nodes = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
    while (nodes.nextNode() && units + !isEnd > nodes.currentNode.length) units -= nodes.currentNode.length;
    const range = new Range();
    range.setStart(nodes.currentNode, units);
    const { x, y, height } = range.getBoundingClientRect();
    return [x, y + height / 2];
  };
  const start = body.textContent.indexOf(words);
  return [point(start, false), point(start + words.length, true)];
}"""


def panel(page):
    return " ".join(page.inner_text("#panel").split())


def column(page, number=1):
    return page.locator(f"tbody td:nth-child({number})").all_inner_texts()


def focused(page):
    return page.locator(":focus").inner_text()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click_mark(page, text, nth=0):
    page.locator("#list mark").get_by_text(text, exact=True).nth(nth).click()


def drag_over(page, words):
    """Selects them with the mouse, in the first document that has them."""
    body = page.locator(".text", has_text=words.strip()).first
    body.scroll_into_view_if_needed()
    start, end = page.evaluate(_EDGES, [body.element_handle(), words])
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def pick(page, query):
    """Takes the search's first result."""
    page.fill("#find", query)
    page.click(".result")


def download(page):
    """The file that the page gives."""
    with page.expect_download() as waiting:
        page.click("#download")
    assert waiting.value.suggested_filename == "corrections.jsonl"
    return Path(waiting.value.path())


def downloaded(page):
    return list(map(json.loads, download(page).read_bytes().splitlines()))


def corrections(page):
    """Each downloaded span as its document's id, its text and its ids."""
    return [
        (record["id"], record["text"][span["start"] : span["end"]], *span["kb_ids"])
        for record in downloaded(page)
        for span in record["spans"]
    ]
