"""The loops that take a name apart, against the patterns that define them."""

import random
import re

from spacy_clusterlink.text.names.legal_forms import LAST_WORDS, SURE_ENDINGS
from spacy_clusterlink.text.names.parsing import MAX_LENGTH, has_no_marks, is_plain, key_of, parse, split_note
from spacy_clusterlink.text.names.signs import signs_of

PIECES = [
    *"ab cd Ab AB x X II 7 42 é Éa ß ж _ The St Rh inc AG positive Negative 's".split(),  # noqa: SIM905
    *"     --''.,&+#±()[]/",
]
PLAIN = re.compile(r"[A-Za-z][a-z]+(?:[ '-][a-z]+)*")
UNMARKED = re.compile(r"(?!(?:The|[SMF]t) )(?:\w\w+(?:'s)?[ -](?![PpNn][oe][sg][ia]tive))*\w\w+")
WORD = re.compile(r"[^\W_]+(?:(?:'|(?<=[^\W_]{2})-(?=[^\W_]{2}))[^\W_]+)*\.?|&")


def texts():
    rng = random.Random(0)
    return ["".join(rng.choices(PIECES, k=rng.randint(0, 7))) for _ in range(20_000)]


def test_a_key_is_the_letters_and_digits_in_lower_case():
    for text in [*texts(), "Ab-" * MAX_LENGTH]:
        assert key_of(text) == re.sub(r"[\W_]", "", text).casefold()


def test_plain_and_unmarked_names_follow_their_patterns():
    for text in texts():
        if text.isascii():
            is_excepted = text.endswith(SURE_ENDINGS) or text.startswith("Rh")
            assert is_plain(text) == bool(PLAIN.fullmatch(text) and not is_excepted), text
        is_unmarked = UNMARKED.fullmatch(text) and text.rpartition(" ")[2].lower() not in LAST_WORDS
        assert has_no_marks(text) == bool(is_unmarked), text


def test_a_names_words_and_signs_follow_their_patterns():
    with_signs = 0
    for text in (" ".join(text.split()) for text in texts() if text.isascii() and "&" not in text):
        name = parse(text)
        assert name.signs == signs_of(split_note(text)[0]), text
        assert name.is_turned or list(name.written) == WORD.findall(name.bare), text
        with_signs += bool(name.signs)
    assert with_signs > 100
