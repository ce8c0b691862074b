"""Time `report`, `export` and the page on 10,000 documents, made by repeating PREDICTED.

python benchmarks/report.py PREDICTED KB
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCUMENTS = 10_000


def timed(title, action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    print(f"{title}: {time.perf_counter() - start:.2f} s", flush=True)


def download(page):
    with page.expect_download() as waiting:
        page.click("#download")
    waiting.value.path()


def main(predicted, kb, folder):
    source, html = folder / "predicted.jsonl", folder / "report.html"
    with source.open("w", encoding="utf-8") as file:
        for number, line in enumerate(islice(cycle(Path(predicted).read_bytes().splitlines()), DOCUMENTS)):
            print(json.dumps(json.loads(line) | {"id": f"d{number}"}), file=file)
    for command, output in (("export", folder / "new.csv"), ("report", html)):
        arguments = [sys.executable, "-m", "spacy_clusterlink", command, source, "--kb", kb, "--output", output]
        timed(command, subprocess.check_call, arguments)
    print(f"input: {source.stat().st_size / 1e6:.1f} MB, page: {html.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        timed("open", page.goto, html.as_uri())
        print(" ".join(page.inner_text("#totals").split()))
        timed("click a mention", page.click, "#list mark")
        timed("show its documents", page.click, "text=Show its documents")
        page.click("#focus")
        timed("first search", page.fill, "#search", "renal")
        timed("next search", page.fill, "#search", "renal failure")
        timed("entities", page.click, "#show-entities")
        timed("sort", page.click, "th >> text=Name")
        timed("review", page.click, "#show-review")
        timed("click a link", page.click, ".group")
        timed("decide on it and its likes", page.click, "#reject")
        timed("decide on the next", page.click, "#reject")
        timed("first search of the KB", page.fill, "#find", "renal")
        timed("undo", page.click, "#undo")
        timed("download", download, page)
        print(page.inner_text("#said"))
        timed("reload", page.reload)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*sys.argv[1:], Path(scratch))
