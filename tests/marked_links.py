"""Texts whose mentions are marked with their answers: {mention|id}, or {mention} for NIL."""

import re

from spacy_clusterlink import Entity


def entity(id_, names, popularity=None, parents="", **fields):
    """`names` is "name|alias", and `parents` holds ids between spaces."""
    name, *aliases = names.split("|")
    return Entity(id_, name, aliases, popularity=popularity, parents=parents.split(), **fields)


def unmarked(marked):
    """The input record, which gives no answer away."""
    text, spans = "", []
    for position, part in enumerate(re.split("[{}]", marked)):
        if position % 2:
            part = part.partition("|")[0]
            spans.append({"start": len(text), "end": len(text) + len(part)})
        text += part
    return {"text": text, "spans": spans}


def answers(marked):
    return [id_ or None for id_ in re.findall(r"\{[^|}]*\|?([^}]*)\}", marked)]


def spans_of(linker, marked):
    (record,) = linker.link([unmarked(marked)])
    return record["spans"]


def linked_ids(linker, marked):
    return [span["kb_id"] for span in spans_of(linker, marked)]
