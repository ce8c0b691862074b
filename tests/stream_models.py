"""Tiny neural encoders for the stream, and labelled text for them."""

import spacy
from spacy.util import fix_random_seed

from spacy_clusterlink.pipeline.corpus import example_of, reference_doc
from spacy_clusterlink.pipeline.mentions import spans_of

ARCHITECTURES = {"trained-names": "TrainedNames", "mlm": "MaskedLM", "relic": "Relic", "blink": "Blink"}
# Synonyms share little of their spelling, and look-alikes are different entities.
NAMES = {"kidney": "K", "renal": "K", "heart": "H", "cardiac": "H", "hearth": "F", "fire": "F"}


def labelled(names):
    text, spans = "", []
    for name in names:
        text += "a "
        spans.append({"start": len(text), "end": len(text) + len(name), "kb_ids": [NAMES[name]]})
        text += f"{name} . "
    return {"text": text, "spans": spans}


RECORDS = [labelled(list(NAMES)[first:] + list(NAMES)[:first]) for first in (0, 3, 5)]


def examples(nlp, records=RECORDS):
    return [example_of(reference_doc(nlp, record)) for record in records]


def untrained(kind, source, stream=None, **settings):
    """The hybrid gets RELIC. `source` is the pretrained encoder."""
    architecture = f"spacy_clusterlink.{ARCHITECTURES.get(kind, 'Relic')}.v1"
    model = {"@architectures": architecture, "encoder": source, "max_tokens": 12} | settings
    nlp = spacy.blank("en")
    nlp.add_pipe("mention_encoder", config={"model": model})
    nlp.add_pipe("streaming_coref", config={"encoder": kind} | (stream or {}))
    return nlp


def initialized(kind, source, stream=None, seed=0, **settings):
    fix_random_seed(seed)
    nlp = untrained(kind, source, stream, **settings)
    nlp.initialize(lambda: examples(nlp))
    return nlp


def ids(nlp, records=RECORDS):
    docs = (nlp(example.predicted) for example in examples(nlp, records))
    clusters = [span._.cluster for doc in docs for span in spans_of(doc, None)]
    assert clusters and all(clusters)
    return clusters
