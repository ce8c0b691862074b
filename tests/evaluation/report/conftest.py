import shutil

import pytest
from helpers import write_jsonl
from predictions import run


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright: install the dev extra")
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def context(browser):
    """Its tabs share one storage. They must raise no error, break no policy, and ask for nothing but a report."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(15_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: faults.append(message.text))
    context.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def show(context, tmp_path):
    """Writes a report, and opens it in a new tab."""

    def show(documents, *options, name="report.html"):
        if isinstance(documents, list):
            documents = write_jsonl(tmp_path / "in.jsonl", documents)
        run("report", documents, "--output", tmp_path / name, *options)
        page = context.new_page()
        page.goto((tmp_path / name).as_uri())
        return page

    return show
