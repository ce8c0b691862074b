"""A tiny labelled set, and pipelines that train on it."""

import re

from helpers import pipeline
from spacy.util import fix_random_seed
from thinc.api import Adam

from spacy_clusterlink.pipeline.corpus import example_of, reference_doc

KB = {"cold": "cold|chill", "flu": "cold|grippe", "cat": "cat|puss", "dog": "dog|hound"}
# Only the context tells the two meanings of "cold" apart, and only a label says what "rex" is.
TEXTS = [
    "ice {cold=cold} {chill=cold} {cat=cat}",
    "ill {cold=flu} {grippe=flu} {rex=dog} {dog=dog}",
]
EXHAUSTIVE = {"@misc": "spacy_clusterlink.Exhaustive.v1"}
SCREENED = {"@misc": "spacy_clusterlink.Screened.v1"}


def record(marked_text):
    """Mentions are written as {text=id}, {text=} for a gold NIL, or {text} if unlabelled."""
    text, spans = "", []
    for position, part in enumerate(re.split("[{}]", marked_text)):
        if position % 2:
            part, equals, ids = part.partition("=")
            spans.append({"start": len(text), "end": len(text) + len(part)})
            spans[-1] |= {"kb_ids": ids.split()} if equals else {}
        text += part
    return {"text": text, "spans": spans}


def examples(nlp, *texts):
    return [example_of(reference_doc(nlp, record(text))) for text in texts or TEXTS]


def scorer_pipeline(kb, encoder, recipe, *, dense=False, **linker):
    model = {"name": encoder, "max_tokens": 32, "freeze_word_pieces": False}
    return pipeline(
        ("tfidf_candidates", {"kb": kb}),
        *["dense_candidates"] * dense,
        ("cross_encoder_scorer", {"model": model, "recipe": recipe}),
        ("cluster_linker", linker),
    )


def train(nlp, steps, texts=TEXTS):
    """Returns each step's loss."""
    fix_random_seed(0)
    data = examples(nlp, *texts)
    optimizer = nlp.initialize(lambda: data, sgd=Adam(0.003))
    return [nlp.update(data, sgd=optimizer)["cross_encoder_scorer"] for _ in range(steps)]
