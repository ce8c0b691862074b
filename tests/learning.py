"""Pipelines that have learned from marked texts: {mention=id}, or {mention=} for "no link"."""

from training_data import record

from spacy_clusterlink import learn_pipeline
from spacy_clusterlink.pipeline.pipeline_linker import linker_of


def labelled(*texts):
    return list(map(record, texts))


def corrections(*texts, **fields):
    return [record(text) | {"partial": True, **fields} for text in texts]


def learned(documents, kb, **settings):
    return linker_of(learn_pipeline(documents, kb=kb, **settings), explain=True)


def found(linker, text):
    """The links from raw text, as "mention=id"."""
    (output,) = linker.link([text])
    return [f"{span['text']}={span['kb_id']}" for span in output["spans"] if span["kb_id"]]


def given(linker, marked):
    (output,) = linker.link([record(marked)])
    return [span["kb_id"] for span in output["spans"]]
