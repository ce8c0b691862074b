import json

import pytest
from helpers import write_jsonl
from predictions import predicted, run
from typer.testing import CliRunner

from spacy_clusterlink import ClusterlinkError, Entity
from spacy_clusterlink.cli import app


def labelled(tmp_path, pairs):
    """A file that is its own gold, with a mention for each (link, gold id)."""
    text = " ".join(f"{{cystic fibrosis@{link}}}" for link, _ in pairs)
    return write_jsonl(tmp_path / "in.jsonl", [predicted("a", text, *({"kb_ids": [gold]} for _, gold in pairs))])


@pytest.mark.parametrize(("link", "gold"), [("MESH:D003550", "OMIM:219700"), ("OMIM:219700", "D003550")])
def test_gold_ids_of_another_vocabulary_need_the_kb(tmp_path, make_kb, link, gold):
    file, page = labelled(tmp_path, [(link, gold), (link, link)]), tmp_path / "report.html"
    for command in (
        ["evaluate", file, file],
        ["report", file, "-o", page],
        ["report", file, "--gold", file, "-o", page],
    ):
        with pytest.raises(ClusterlinkError, match=f"1 of the 1 links.*{link} for {gold}. Give --kb"):
            run(*command)
    assert not page.exists()
    run("report", file, "-o", page, "--kb", make_kb(Entity(link, "cystic fibrosis", alt_ids=[gold])))
    assert '"errors":0' in page.read_text("utf-8").replace(" ", "")


@pytest.mark.parametrize(
    "pairs",
    [
        [("MESH:D1", "C2"), ("D1", "MESH:D1")],
        [("NIL:1", "OMIM:1"), ("NIL:1", "D1")],
        [("OMIM:1", "D1"), *[("D2", "D1")] * 9],
        [("Alien: Covenant", "Alien")],
    ],
    ids=["one vocabulary", "clusters", "a rare crossing", "titles"],
)
def test_ordinary_errors_need_no_kb(tmp_path, pairs):
    file = str(labelled(tmp_path, pairs))
    result = CliRunner().invoke(app, ["evaluate", file, file, "--json"], catch_exceptions=False)
    assert json.loads(result.stdout)["mentions"] == len(pairs)
