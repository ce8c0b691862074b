import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink.text.coordination import coordinated_parts
from spacy_clusterlink.text.morphology import derivations
from spacy_clusterlink.text.normalize import name_words
from spacy_clusterlink.text.variants import chemical_variants, without_cause


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("IBUPROFEN", "ibuprofen"),
        ("non–small-cell", "non small cell"),
        ("Crohn’s disease", "Crohn disease"),
        ("Steinert&apos;s Disease", "Steinert disease"),
        ("Sjögren syndrome", "Sjogren syndrome"),
        ("cancer of the breast", "Breast Cancers"),
        ("Dystrophy, Myotonic", "myotonic dystrophies"),
        ("stenoses", "stenosis"),
        ("thrombi", "thrombus"),
        ("viruses", "virus"),
        ("headaches", "headache"),
        ("vertebrae", "vertebra"),
        ("varices", "varix"),
        ("NSAIDs", "NSAID"),
        ("haemolytic anaemia", "hemolytic anemia"),
        ("oesophageal tumours", "esophageal tumor"),
        ("diarrhoea", "diarrhea"),
        ("generalised", "generalized"),
        ("muscle fibres", "muscle fiber"),
        ("sulphate", "sulfate"),
        ("TNF-α", "TNF alpha"),
        ("β2-agonist", "beta 2 agonist"),
        ("type II", "Type 2"),
        ("type IIa", "type 2A"),
        ("IL6", "IL-6"),
        ("Ca²⁺", "Ca2+"),
        ("ﬁbro\u00adsis", "fibrosis"),
        ("Tylenol®", "Tylenol"),
    ],
)
def test_variants_have_the_same_words(one, other):
    assert sorted(name_words(one)) == sorted(name_words(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [("type 1", "type 2"), ("vitamin A", "vitamin"), ("C++", "C"), ("TNF-α", "TNF-β"), ("factor X", "factor IX")],
)
def test_different_names_keep_different_words(one, other):
    assert sorted(name_words(one)) != sorted(name_words(other))


@given(st.text(min_size=1).filter(str.strip))
def test_every_name_has_a_word(name):
    assert name_words(name)


@pytest.mark.parametrize(
    ("word", "relative"), [("hypertensive", "hypertension"), ("fibrotic", "fibrosis"), ("anemic", "anemia")]
)
def test_derived_words_are_related(word, relative):
    assert name_words(relative)[0] in derivations(name_words(word)[0])


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("renal and hepatic failure", {"renal failure", "hepatic failure"}),
        ("cleft lip or palate", {"cleft lip", "cleft palate"}),
        ("lung, breast, and/or colon cancer", {"lung cancer", "breast cancer", "colon cancer"}),
        ("breast/ovarian cancer", {"breast cancer", "ovarian cancer"}),
        ("hepatitis B and C", {"hepatitis B", "hepatitis C"}),
        ("nausea and vomiting", {"nausea", "vomiting"}),
    ],
)
def test_coordinated_names_give_their_parts(name, parts):
    assert parts <= set(coordinated_parts(name))


@pytest.mark.parametrize("name", ["m/s", "Dystrophy, Myotonic", "sandy soil"])
def test_other_names_have_no_parts(name):
    assert coordinated_parts(name) == []


def test_conventional_variants():
    assert without_cause("levodopa-induced dyskinesia") == ["dyskinesia"]
    assert chemical_variants("Ca(2+)") == ["calcium"]
    assert chemical_variants("sodium valproate") == ["valproic acid"]
    assert chemical_variants("CA") == without_cause("induced labour") == []
