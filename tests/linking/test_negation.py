"""The cases are invented and model-labelled. A mention is written {so}, and a negated one {-so}."""

import pickle
import re
import sys

import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError, Linker
from spacy_clusterlink.linking.negation import Negation
from spacy_clusterlink.linking.negation.cues import cues_for

FINDINGS = ROOT / "assets" / "findings.csv"
CASES = [
    "Denies {-chest pain}, {-fever} or {-cough}, but has {dyspnea}.",
    "She doesn’t have {-asthma}. NO {-FEVER}.",
    "Neither {-fever} nor {-cough}; {rash} on the arm.",
    "Denies {-fever}, reports {cough}.",
    "No reports of {-fever}.",
    "No change in the {effusion}. No further {-bleeding}.",
    "{Migraine}, with or without {aura}.",
    "Gram negative {sepsis}.",
    # Sentences, items and fields
    "No {-fever}. {Cough} for a week.",
    "no {-fever}. {cough} for a week.",
    "No {-hepatitis B}. Has {cough}.",
    "No {-fever}.Has {cough}.",
    "No {-E. coli} or {-yeast}.",
    "No {-fever}\n{Cough}",
    "- no {-fever}\n- {cough}",
    "1. No {-fever}\r\n2. {cough}",
    "<li>no {-fever}</li><li>{cough}</li>",
    "There is no sign of {-pneumonia} on the film, or of\n{-effusion}.",
    "no {-wheezes} or   {-rales}   {Cough} persists",
    "{-Fever}: no\n{Cough}: yes",
    "{Fever}: yes\n{-Cough}: No.\n{Rash}",
    "{-Fever}: no, {cough}: yes, {-rash}: none",
    "{-fever}: no; {cough}: yes",
    "{-Fever}: no {Cough}: yes",
    "{-Fever}? No. {Cough}? Yes.",
    "{-Fever}\tno\n{Cough}\tyes",
    "{-Fever} - denied\n{Cough} - mild",
    "No {-fever}, {cough}: mild",
    "{Chest pain}: no {-radiation}, or {-sweating}",
    "Allergies: none\nProblems: {asthma}",
    "Denies: {-fever}, {-cough}",
    "Negative for the following: {-fever}, {-cough}",
    "No {-pain} at 10:30 or {-fever}.",
    "Denies:\n- {-fever}\n- {-cough}\nProblems:\n- {asthma}",
    "Negative for:\n1. {-fever}\n2. {-cough}\n\n- {asthma}",
    "{Pneumonia} (no {-fever}) and {cough}.",
    "No {-fever} (or {-chills}) or {-cough}.",
    # Cues that follow
    "{-Pneumonia} was ruled out. {-Effusion} is not seen.",
    "{-Fever}, {-chills} and {-cough} were denied.",
    "Admitted with {chest pain} and {-troponin} was negative.",
    "Has {asthma}, {-nausea} and {-vomiting} resolved.",
    "The {pain} was not relieved. The {rash} has not resolved.",
    "{Effusion} and free {air}. Now {-pain}-free.",
    "{Asthma} patient is negative for {-fever}.",
    "{Asthma} and absent {reflexes}.",
    "{Anemia} in {-HIV}-negative patients.",
    # What is uncertain, or a relative's, is not negated.
    "Rule out {pneumonia}. {Embolism} cannot be excluded. Cannot rule out {sepsis}.",
    "Father had a {heart attack}.",
    # Cues within names
    "{Migraine without aura} and {fever}.",
    "{Anemia} in pregnancy {Rh negative}.",
    "No {-pain secondary to surgery}.",
    "No {-fever} {!}",
]


def outcome(case, lang="en"):
    text, places, expected = "", [], []
    for position, part in enumerate(re.split("[{}]", case)):
        if position % 2:
            expected.append(part.startswith("-"))
            part = part.removeprefix("-")
            places.append((len(text), len(text) + len(part)))
        text += part
    return Negation(lang).negated(text, places), expected


@pytest.mark.parametrize("case", CASES)
def test_scope(case):
    found, expected = outcome(case)
    assert found == expected


def test_spanish():
    found, expected = outcome("Niega {-fiebre} ni {-tos}, pero tiene {disnea}.\n{-Dolor}: no\n{Asma}: sí", "es")
    assert found == expected


def test_nested_overlapping_and_partial_spans_each_get_an_answer():
    text = "Migraine without aura, cough. Denies chest pain."
    places = [(0, 21), (0, 8), (17, 21), (23, 28), (37, 47), (43, 47), (39, 45), (23, 42)]
    spans = [{"start": start, "end": end} for start, end in places]
    [record] = Linker(FINDINGS, negation=True).link([{"text": text, "spans": spans}])
    assert [span["negated"] for span in record["spans"]] == [False, False, True, False, True, True, True, False]


def test_only_a_linker_that_asks_for_it_adds_the_field():
    [asked] = pickle.loads(pickle.dumps(Linker(FINDINGS, negation=True, nested=True))).link(["Cough, no chest pain."])
    [plain] = Linker(FINDINGS, nested=True).link(["Cough, no chest pain."])
    assert [span.pop("negated") for span in asked["spans"]] == [False, True, True]
    assert asked == plain


@given(st.lists(st.sampled_from([*"\n\t :,.?-()1é", "no", "free", "was", "denies", "but", "Pain", "  ", "\n- "])))
def test_any_layout_gets_an_answer_and_teaches_the_vocabulary_nothing(parts):
    text, strings = "".join(parts), cues_for("en")._vocab.strings
    assert len(Negation("en").negated(text, [(at, at + 1) for at in range(len(text))])) == len(text)
    assert "pain" not in strings


def test_a_language_without_terms_is_refused():
    with pytest.raises(ClusterlinkError, match="no terms for 'de'"):
        Linker(FINDINGS, lang="de", negation=True)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "negspacy", None)
    cues_for.cache_clear()
    with pytest.raises(ClusterlinkError, match=r"\[negation\]"):
        Linker(FINDINGS, negation=True)
