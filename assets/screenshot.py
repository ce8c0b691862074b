"""Photograph a report for the docs: python assets/screenshot.py REPORT.html docs/report.png"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

report, picture = map(Path, sys.argv[1:])
with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 740})
    page.goto(report.resolve().as_uri())

    def interest(mark):
        mark.click()
        return page.locator(".path li").count(), page.locator("#panel li").count()

    # Of the mentions in view, show the one with the longest path.
    max((mark for mark in page.locator("#list mark").all() if mark.bounding_box()["y"] < 480), key=interest).click()
    page.screenshot(path=picture)
