from predictions import predicted

from spacy_clusterlink.evaluation.report.review_order import review_order


def scores(*values):
    return [{"score": value} for value in values]


def nearest(score):
    return {"why": {"path": [], "runners_up": [{"kb_id": "A", "name": "a", "score": score}]}}


def test_like_mentions_share_a_text_and_a_link():
    text = "{Heart  attack@A} {heart\nattack@A} {heart attack@B} {ALL@C} {all@C} {zorb@NIL:a} {Zorb@NIL:b}"
    groups = review_order([predicted("d", text)])
    assert {(group.text, group.kb_id): len(group.places) for group in groups} == {
        ("heart attack", "A"): 2,
        ("heart attack", "B"): 1,
        ("ALL", "C"): 1,
        ("all", "C"): 1,
        ("zorb", None): 2,
    }


def test_uncertain_and_frequent_groups_come_first_with_their_most_typical_mention():
    first = predicted("d", "{sure@A} {rare@B} {often@C}", *scores(1.0, 0.6, 0.6))
    second = predicted("e", "{often@C} {sure@A} {often@C}", *scores(0.5, 1.0, 0.6))
    groups = review_order([first, second])
    assert [group.text for group in groups] == ["often", "rare", "sure"]
    assert [place[:3] for place in groups[0].places] == [(0, 10, 15), (1, 0, 5), (1, 11, 16)]


def test_a_name_in_several_documents_comes_before_one_that_a_document_repeats():
    documents = [predicted("d", "{one@A} {one@A} {one@A} {all@B}", *scores(0.6, 0.6, 0.6, 0.6))]
    documents.append(predicted("e", "{all@B}", *scores(0.6)))
    assert [group.text for group in review_order(documents)] == ["all", "one"]


def test_a_link_that_default_settings_would_not_make_counts_as_little_as_its_score():
    document = predicted("d", "{faint@A} {open@B} {safe@C}", *scores(0.1, 0.5, 0.8))
    assert [group.text for group in review_order([document])] == ["open", "safe", "faint"]


def test_a_nil_that_just_missed_comes_before_a_safe_link_and_a_clear_nil():
    document = predicted("d", "{clear@NIL:a} {safe@A} {near@NIL:b}", nearest(0.01), {"score": 0.99}, nearest(0.39))
    document["spans"].append({"start": 0, "end": 2, "label": "DATE", "kb_id": None, "cluster": None})
    texts = [group.text for group in review_order([document])]
    assert texts[0] == "near" and sorted(texts[1:]) == ["clear", "safe"]
