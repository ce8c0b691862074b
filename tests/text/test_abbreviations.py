import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink.linking.queries import queries_for
from spacy_clusterlink.text.abbreviations import find_abbreviations
from spacy_clusterlink.types import Mention


def pairs(text):
    return [(text[a:b], text[c:d]) for a, b, c, d in find_abbreviations(text)]


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("We studied maternal mumps (MM).", "MM", "maternal mumps"),
        ("Some had acute renal failure (ARF; n = 12).", "ARF", "acute renal failure"),
        ("Some had acute renal failure (n = 12, ARF).", "ARF", "acute renal failure"),
        ("Some had ARF (acute renal failure).", "ARF", "acute renal failure"),
        ("One outcome (acute renal failure, ARF) rose.", "ARF", "acute renal failure"),
        ("Some had acute renal failure [ARF].", "ARF", "acute renal failure"),
        ("Some had acute renal failure(ARF).", "ARF", "acute renal failure"),
        ('Some had acute\nrenal failure (hereafter "ARF").', "ARF", "acute\nrenal failure"),
        ("We made silver nanoparticles (AgNPs).", "AgNPs", "silver nanoparticles"),
        ("It binds tumor necrosis factor alpha (TNF-α).", "TNF-α", "tumor necrosis factor alpha"),
        ("They took 3,4-methylenedioxyamphetamine (MDA).", "MDA", "3,4-methylenedioxyamphetamine"),
        ("He has type 2 diabetes mellitus (DM2).", "DM2", "type 2 diabetes mellitus"),
        ("The Food and Drug Administration (FDA) agreed.", "FDA", "Food and Drug Administration"),
        ("The drug was intravenous (iv).", "iv", "intravenous"),
    ],
)
def test_definitions(text, short, long):
    [(found_short, found_long)] = pairs(text)
    assert found_short == short
    assert found_long in (long, long.removeprefix("type "))


@pytest.mark.parametrize(
    "text",
    [
        "We excluded (ii) asthma, (iii) intestinal volvulus (iv) and sepsis.",
        "It was given in saline (0.5 mg).",
        "The pain persisted (P < 0.05).",
        "We added poly(A) tails.",
        "Rates are acute. Renal failure (ARF) is rare.",
        "See the figure (Fig. 2).",
        "",
    ],
)
def test_other_brackets_define_nothing(text):
    assert pairs(text) == []


@given(st.lists(st.sampled_from([*"()[];,. \n-'", "ab", "AB", "a b", "Alpha", "beta", "2", "β", "İ"])).map("".join))
def test_offsets_lie_inside_any_text(text):
    for short_start, short_end, long_start, long_end in find_abbreviations(text):
        assert 0 <= short_start < short_end <= len(text)
        assert 0 <= long_start < long_end <= len(text)
        assert long_end <= short_start or short_end <= long_start


@pytest.mark.parametrize(
    ("text", "mention", "name"),
    [
        ("Acute renal failure (ARF). Severe ARF", "Severe ARF", "Severe Acute renal failure"),
        ("Adverse events (AEs). One AE", "AE", "Adverse events"),
        ("Multiple sclerosis (MS). Mitral stenosis (MS). Then MS", "MS", "Mitral stenosis"),
        ("Complement (C9). C9 deficiency", "C9 deficiency", "Complement 9 deficiency"),
        ("We gave testosterone (T). T cells", "T cells", "T cells"),
        ("acute renal failure (ARF)", "acute renal failure (ARF)", "acute renal failure"),
    ],
)
def test_mentions_are_spelled_out(text, mention, name):
    start = text.rindex(mention)
    [query] = queries_for(text, [Mention(start, start + len(mention))], find_abbreviations(text))
    assert query.name == name


def test_a_short_form_means_its_latest_definition_however_many_there_are():
    long_forms = ["acute renal failure", "acute rheumatic fever"] * 500
    text = "ARF. " + "".join(f"He has {long_form} (ARF). ARF eased. " for long_form in long_forms)
    mentions = [Mention(0, 3), *(Mention(*use.span()) for use in re.finditer("ARF(?= eased)", text))]
    queries = queries_for(text, mentions, find_abbreviations(text))
    assert [query.name for query in queries] == [long_forms[0], *long_forms]
