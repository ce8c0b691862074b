import numpy as np

from spacy_clusterlink import KnowledgeBase, Linker
from spacy_clusterlink.learn.tagging.second_opinion import SecondOpinion
from spacy_clusterlink.learn.tagging.tags import Tags
from spacy_clusterlink.types import Document

TEXT = "Severe hypertension"


def marks_both_words(_):
    return Tags([0, 7], [6, 19], np.array([[9.0, 9.0, -9.0], [9.0, -9.0, 9.0]]))


def stretches(kb, *, with_finder):
    linker = Linker(KnowledgeBase.open(kb))
    page, proposals = linker.finder.proposals(TEXT, ())
    opinion = SecondOpinion(marks_both_words, linker.scorer, linker.kb, "en")
    return [TEXT[each.start : each.end] for each in opinion(Document(TEXT), page, proposals if with_finder else [])]


def test_the_tagger_adds_a_stretch_but_does_not_move_the_edges_of_a_name_that_the_finder_has(make_kb):
    kb = make_kb(ht="hypertension", asp="aspirin")
    assert stretches(kb, with_finder=False) == ["Severe hypertension"]
    assert stretches(kb, with_finder=True) == ["hypertension"]
