import re
from html import escape

import pytest
from helpers import ROOT, marked, pipeline
from spacy import displacy

from spacy_clusterlink import Entity

STYLES = [("ent", None), ("span", "sc")]


def linked(kb, spans_key):
    nlp = pipeline(("cluster_linker", {"kb": kb, "spans_key": spans_key}))
    return nlp(marked(nlp, "{Aspirin} and {qwop}", spans_key))


@pytest.mark.parametrize(("style", "spans_key"), STYLES)
def test_displacy_shows_links(make_kb, style, spans_key):
    doc = linked(make_kb(T1="aspirin"), spans_key)
    html = displacy.render(doc, style, options={"kb_url_template": "terms/{}"})
    assert re.findall(r'href="(.*?)">(.*?)</a>', html) == [("terms/T1", "T1"), ("terms/NIL", "NIL")]


@pytest.mark.parametrize(("style", "spans_key"), STYLES)
def test_the_documented_recipe_escapes_ids(make_kb, style, spans_key):
    markup = '"><img src=x>'
    (recipe,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "report.md").read_text("utf-8"), re.DOTALL)
    names = {"doc": linked(make_kb(Entity(markup, "aspirin")), spans_key)}
    exec(recipe.replace("ents", f"{style}s").replace('"ent"', f'"{style}"'), names)
    assert escape(markup) in names["page"] and "<img" not in names["page"]
