from spacy_clusterlink import Entity
from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.kb.cache import open_index


def document(*spans):
    """Spans are (word, fields), laid one after another."""
    text, laid = "", []
    for word, fields in spans:
        laid.append({"start": len(text), "end": len(text) + len(word), **fields})
        text += word + " "
    return {"text": text, "spans": laid}


def test_figures_worked_by_hand(make_kb):
    kb = make_kb(Entity("MESH:A", "alpha", alt_ids=["OLD"]), B="beta|twin", C="gamma|twin")
    scores = LinkingScores(open_index(kb))
    scores.add_training([document(("alpha", {"kb_ids": ["A"]}))])
    both = document(
        ("alpha", {"label": "X", "kb_ids": ["OLD"], "kb_id": "MESH:A", "candidates": [["MESH:A", 1], ["B", 0]]}),
        ("twin", {"label": "X", "kb_ids": ["C"], "kb_id": "B", "candidates": [["B", 1], ["C", 1]]}),
        ("it", {"label": "Y", "kb_ids": ["Z", "B"], "kb_id": "B", "candidates": []}),
        ("zeta", {"label": "Y", "kb_ids": ["Z"], "kb_id": None, "candidates": [["B", 0]]}),
        ("new", {"kb_ids": [], "kb_id": None}),
        ("unlabelled", {"kb_id": None}),
    )
    scores.add(both, both)
    half = {"mentions": 2, "accuracy": 50.0}
    assert scores.summary() == {
        "mentions": 4,
        "accuracy": 50.0,
        "spans_found": 100.0,
        "by_label": {"X": half, "Y": half},
        "seen": {"mentions": 1, "accuracy": 100.0},
        "unseen": {"mentions": 3, "accuracy": 33.33},
        "ambiguous": {"mentions": 1, "accuracy": 0.0},
        "highly_ambiguous": {"mentions": 0, "accuracy": None},
        "gold_in_kb": 75.0,
        "gold_in_candidates": half,
        "gold_outside_candidates": half,
        "recall_at": {"1": 25.0, "2": 50.0},
        "nil": {"mentions": 1, "precision": 50.0, "recall": 100.0},
    }


def test_a_span_that_was_not_found_is_wrong():
    scores = LinkingScores()
    scores.add(document(("alpha", {"kb_ids": ["A"]})), document(("alph", {"kb_id": "A"})))
    summary = scores.summary()
    assert (summary["accuracy"], summary["spans_found"]) == (0, 0)
    assert "recall_at" not in summary
