import pytest
from helpers import KB, marked, pipeline

from spacy_clusterlink import Entity

NAMES = {
    "A": "Wiskott-Aldrich syndrome|WAS|was",
    "B": "acute lymphoblastic leukemia|ALL|All",
    "C": "acquired immunodeficiency syndrome|AIDS",
    "D": "ataxia telangiectasia|AT",
    "E": "chlordiazepoxide|Control|INCLUDED",
    "F": "Pain, Chest",
    "G": "indium",
    "H": "Lead",
    "J": "hepatitis A",
    "K": "United States|U.S.",
    "I": "vitamin B12|C3",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("All of it was seen at noon, and all was well.", []),
        ("The control group included hearing aids.", []),
        ("ALL PATIENTS WERE SEEN AT THE CLINIC", []),
        ("She lives in India.", []),
        ("He had ALL, WAS, AT and AIDS.", ["ALL", "WAS", "AT", "AIDS"]),
        ("Acute lymphoblastic leukaemias.", ["Acute lymphoblastic leukaemias"]),
        ("Chest pain, or pain in the chest.", ["Chest pain", "pain in the chest"]),
        ("Chest\nPain on swallowing", []),
        ("He felt a sharp chest\npain.", ["chest\npain"]),
        ("He had hepatitis a year ago, which may lead to harm.", []),
        ("It is non-acute lymphoblastic leukemia.", []),
        ("The U.S. economy", ["U.S."]),
        ("indium;lead, <i>AIDS</i> and chest pain[4].", ["indium", "lead", "AIDS", "chest pain"]),
        ("No pain. Chest clear.", []),
        ("Blood lead, C3 and vitamin B-12 levels", ["lead", "C3", "vitamin B-12"]),
        ("We used an adaptive lasso loss (ALL). ALL was low.", []),
        ("Chest pain (CP) began. CP eased.", ["Chest pain", "CP", "CP"]),
    ],
)
def test_finds_names_and_not_everyday_words(make_kb, text, expected):
    assert [ent.text for ent in pipeline(("mention_finder", {"kb": make_kb(**NAMES)}))(text).ents] == expected


def test_the_longest_name_wins_and_takes_its_type_as_label():
    [ent] = pipeline(("mention_finder", {"kb": KB}))("They had metastatic breast cancer.").ents
    assert (ent.text, ent.label_) == ("metastatic breast cancer", "Disease")


def test_namesakes_of_different_types_leave_the_choice_to_the_linker():
    types = {"Planet": "Planet", "Chemical": "Chemical"}
    nlp = pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB, "types": types}))
    assert [(ent.label_, ent.kb_id_) for ent in nlp("Mercury is a toxic metal.").ents] == [("ENTITY", "X:24")]


def test_splitting_a_token_keeps_sentences_and_entities():
    nlp = pipeline("sentencizer", ("mention_finder", {"kb": KB}))
    doc = nlp(marked(nlp, "Take aspirin;ibuprofen now. Ask {Ann Lee|PERSON} first."))
    assert [ent.text for ent in doc.ents] == ["aspirin", "ibuprofen", "Ann Lee"]
    assert [sentence.text for sentence in doc.sents] == ["Take aspirin;ibuprofen now.", "Ask Ann Lee first."]


def test_a_phrase_that_points_back_is_a_mention():
    nlp = pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB}))
    doc = nlp("The dystrophy came first. It was corneal dystrophy. The dystrophy spread.")
    assert [(ent.text, ent.kb_id_) for ent in doc.ents] == [("corneal dystrophy", "X:17"), ("dystrophy", "X:17")]


@pytest.mark.parametrize("spans_key", [None, "found"])
def test_mentions_already_set_are_kept(spans_key):
    nlp = pipeline(("mention_finder", {"kb": KB, "spans_key": spans_key}))
    doc = nlp(marked(nlp, "{Breast|PART} cancer and aspirin", spans_key))
    spans = doc.spans[spans_key] if spans_key else doc.ents
    assert [(span.text, span.label_) for span in spans] == [("Breast", "PART"), ("aspirin", "Chemical")]


@pytest.mark.parametrize(
    ("lang", "name", "text"),
    [
        ("zh", "北京大学", "我在北京大学读书"),
        ("ru", "Аспирин", "Он принял аспирин."),
        ("hi", "मधुमेह", "उसे मधुमेह है"),
        ("en", "Sjo\u0308gren", "He has Sjo\u0308gren."),
    ],
)
def test_other_scripts(make_kb, lang, name, text):
    nlp = pipeline(("mention_finder", {"kb": make_kb(Entity("1", name))}), lang=lang)
    assert [ent.text.lower() for ent in nlp(text).ents] == [name.lower()]
