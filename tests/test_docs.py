import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

EXAMPLES = [
    pytest.param(code, output, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, (code, output) in enumerate(
        re.findall(r"```python\n(.*?)```\s+```text\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
]


def test_the_readme_has_an_example():
    assert EXAMPLES[0].id == "README.md-0"


@pytest.mark.parametrize(("code", "output"), EXAMPLES)
def test_an_example_prints_what_its_page_shows(tmp_path, code, output):
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, encoding="utf-8") == output


@pytest.mark.usefixtures("hpo")
def test_the_demo_shows_a_carried_mention_and_a_stream_and_writes_a_report(tmp_path):
    output = subprocess.check_output([sys.executable, ROOT / "assets" / "demo.py"], cwd=tmp_path, encoding="utf-8")
    assert '"dystrophy" is carried by "rod-cone dystrophy"' in output
    assert "Bo Verne [3], Verne [3]" in output and "It merges NIL:" in output
    assert "Kestrel valley fever" in (tmp_path / "report.html").read_text(encoding="utf-8")
