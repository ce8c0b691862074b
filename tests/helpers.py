import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import command_server
import pytest
import spacy

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
KB = str(SAMPLES / "kb.jsonl")
NEURAL = {"PYTHONPATH": ""}  # for a subprocess that needs the extra, which conftest.py hides


def pipeline(*components, lang="en"):
    """Components are names or (name, config) pairs."""
    nlp = spacy.blank(lang)
    for position, component in enumerate(components):
        factory, config = (component, {}) if isinstance(component, str) else component
        nlp.add_pipe(factory, f"{factory}_{position}" if factory in nlp.pipe_names else factory, config=config)
    return nlp


def marked(nlp, text, spans_key=None):
    """A Doc whose mentions are the stretches written as {text} or {text|LABEL}."""
    plain, places = "", []
    for position, part in enumerate(re.split("[{}]", text)):
        if position % 2:
            part, _, label = part.partition("|")
            places.append((len(plain), len(plain) + len(part), label or "ENTITY"))
        plain += part
    doc = nlp.make_doc(plain)
    spans = [doc.char_span(*place, alignment_mode="expand") for place in places]
    if spans_key:
        doc.spans[spans_key] = spans
    else:
        doc.ents = spans
    return doc


def links(nlp, text):
    return [ent.kb_id_ for ent in nlp(marked(nlp, text)).ents]


def partition(labels):
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def clusters(nlp, *texts):
    """The marked mentions' stream clusters, numbered in order of appearance, with merges applied."""
    ids = [ent._.cluster for text in texts for ent in nlp(marked(nlp, text)).ents]
    return partition(map(nlp.get_pipe("streaming_coref").resolve, ids))


def results(spans):
    return [(s.text, s.kb_id_, s._.cluster, s._.kb_ents, s._.candidates) for s in spans]


def clusterlink(*arguments, stdin=None, **environment):
    """Given an environment, which may matter at start-up, the command gets a new interpreter."""
    if sys.platform == "linux" and not environment:
        return command_server.run(list(map(str, arguments)), stdin, dict(os.environ))
    command = [sys.executable, "-m", "spacy_clusterlink", *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | environment, timeout=600
    )


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def write_jsonl(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items), encoding="utf-8")
    return path


@contextmanager
def files_limited_to(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)  # Python 3.11 would keep a truncated .pyc file
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
