"""Photograph a review of the sample corpus for the docs: python assets/screenshot.py docs/report.png"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

SAMPLE = Path(__file__).parent / "sample"


def write_report(folder: Path) -> Path:
    texts, linked, report = folder / "texts.jsonl", folder / "linked.jsonl", folder / "report.html"
    records = map(json.loads, (SAMPLE / "dev.jsonl").read_bytes().splitlines())
    texts.write_text("".join(json.dumps({"id": r["id"], "text": r["text"]}) + "\n" for r in records), "utf-8")
    link = ["link", texts, "--discover", "--explain", "--output", linked]
    for arguments in (link, ["report", linked, "--output", report]):
        subprocess.check_call([sys.executable, "-m", "spacy_clusterlink", *arguments, "--kb", SAMPLE / "kb.jsonl"])
    return report


def photograph(report: Path, picture: str) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 740})
        page.goto(report.as_uri())
        page.click("text=Review the least certain links")
        page.click("#accept")
        page.screenshot(path=picture)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        photograph(write_report(Path(scratch)), *sys.argv[1:])
