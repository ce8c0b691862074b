import subprocess
import sys
from importlib.util import find_spec

import pytest
from helpers import KB

pytestmark = pytest.mark.slow

SCRIPT = """
import sys
if sys.argv[2] == "ours":
    import spacy_clusterlink
import scispacy.abbreviation, spacy
from spacy.tokens import Span

def theirs():
    nlp = spacy.blank("en")
    nlp.add_pipe("abbreviation_detector")
    Span.set_extension("kb_ents", default=[], force=True)  # as its linker does
    return nlp

def ours():
    nlp = spacy.blank("en")
    nlp.add_pipe("abbreviation_finder")
    nlp.add_pipe("mention_finder", config={"kb": sys.argv[1]})
    nlp.add_pipe("cluster_linker", config={"kb": sys.argv[1]})
    return nlp

def mixed(serializable):
    nlp = spacy.blank("en")
    nlp.add_pipe("abbreviation_detector", config={"make_serializable": serializable})
    nlp.add_pipe("mention_finder", config={"kb": sys.argv[1]})
    nlp.add_pipe("cluster_linker", config={"kb": sys.argv[1]})
    return nlp

detecting = [mixed(False), mixed(True)]
pipelines = [globals()[name]() for name in sys.argv[2:]]
for nlp in pipelines * 2:
    doc = nlp("Acute renal failure (ARF) is rare.")
    print([(a.text, a._.long_form.text) for a in doc._.abbreviations], [e._.kb_ents[0][0] for e in doc.ents])
for nlp in detecting:  # their detector reads MM as "mumps", and ours as "maternal mumps"
    print(nlp("We saw maternal mumps (MM).").ents[1].kb_id_)
"""


@pytest.mark.skipif(not find_spec("scispacy"), reason="needs the scispacy extra")
@pytest.mark.parametrize("order", [("ours", "theirs"), ("theirs", "ours")])
def test_both_packages_work_in_one_process(order):
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, KB, *order], text=True)
    links = {"ours": ["X:08", "X:08"], "theirs": []}
    apart = [f"[('ARF', 'Acute renal failure')] {links[name]}" for name in order * 2]
    assert output.splitlines() == [*apart, "X:03", "X:03"]
