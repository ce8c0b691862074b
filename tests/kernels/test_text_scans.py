"""The kernels that scan a text for short forms, against the patterns that they stand for."""

import random
import re

from spacy_clusterlink.kernels.long_forms import LongForms
from spacy_clusterlink.kernels.text_scans import bracketed
from spacy_clusterlink.text.short_forms import ShortForms

PARTS = [*"()[];,:.\n  -\"'”“=1sα²_", "AB", "ABs", " (AB)", " or ", "called ", "as ", "i.e., ", " (", ", ", "x" * 39]

BRACKETS = re.compile(r"[(\[](?=((?:[^()\[\]]|[(\[][^()\[\]]{0,40}[)\]]){1,200}+)[)\]])")
SEPARATOR = re.compile(r"\s*[;,:]\s+|;|\s+(?:or|=)\s+")
LEAD_IN = re.compile(r"\s*(?:(?:called|or|i\.e\.,?)\s+(?:as\s+)?)?[\"“‘']?")
SENTENCE_BREAK = re.compile(r"[.?!;:\n](?:(?<=[a-z0-9)%]{3}[.?!])\s+(?=-?[A-Z(\[])|(?<=[;:])\s|(?<=\n)\s*\n)")


def texts(parts, seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randrange(16))) for _ in range(5000)]


def fields(text, start, end):
    for cut, after in [*(each.span() for each in SEPARATOR.finditer(text, start, end)), (end, end)]:
        start = LEAD_IN.match(text, start, cut).end()
        if content := text[start:cut].rstrip().rstrip('"”’'):
            yield start, start + len(content)
        start = after


def test_brackets_have_the_fields_that_the_patterns_give():
    for text in texts(PARTS, 0):
        expected = []
        for found in BRACKETS.finditer(text):
            before_end, following = len(text[: found.start()].rstrip()), text[found.end(1) + 1 :][:1]
            lacks_a_space = sum(map(str.isupper, found[1])) > 1 and not following.isalnum() and following != "-"
            if before_end and (before_end < found.start() or lacks_a_space):
                expected.append((before_end, list(fields(text, *found.span(1)))))
        assert bracketed(text) == [each for each in expected if each[1]], text


def test_short_forms_are_used_where_the_pattern_finds_them():
    pattern = re.compile(r"(?<!\w)(AB1|AB|α|\()(?:(?<=[A-Z0-9]{2})s)?(?!\w)")
    for text in texts(PARTS, 1):
        expected = [(*found.span(), found[1]) for found in pattern.finditer(text)]
        assert ShortForms(["AB", "α", "AB1", "("]).uses(text) == expected, text


def test_a_long_form_lies_in_one_sentence():
    long_forms = LongForms(frozenset(), frozenset(), frozenset(), {})
    for gap in texts([*".;:!\n  -()"], 2):
        text = f"xenon{gap[:5]}Yield"
        is_whole = not SENTENCE_BREAK.search(text) and text.count("(") == text.count(")") and bool(gap)
        assert not gap or (long_forms.before("XY", text, 0, len(text)) == (0, len(text))) == is_whole, text
