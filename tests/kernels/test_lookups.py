"""The kernels that key words and look them up, against plain Python."""

import random
from hashlib import blake2b
from math import log10

import numpy as np
import pytest

from spacy_clusterlink.kb.spellings import letters_of
from spacy_clusterlink.kb.storage import Lookup, Strings, offsets_of
from spacy_clusterlink.kernels import word_keys
from spacy_clusterlink.kernels.lookups import hash_of, hashes, key_of_words
from spacy_clusterlink.kernels.word_keys import Zipfs, is_acronym, is_marker, word_key


def joined(parts, most, count=5000):
    rng = random.Random(0)
    return ["".join(rng.choices(parts, k=rng.randrange(most + 1))) for _ in range(count)]


def test_hashes_are_blake2b():
    texts = [*joined("abяz語", 9, 300), *("x" * size for size in (127, 128, 129, 256, 257))]
    expected = [int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little") for text in texts]
    assert hashes(texts).tolist() == [hash_of(np.str_(text)) for text in texts] == expected
    assert key_of_words(texts) == sum(expected) % 2**64


@pytest.mark.parametrize("kind", [np.uint32, np.uint64])
def test_a_key_is_found_however_the_keys_are_spread(kind):
    rng, most = np.random.default_rng(0), int(np.iinfo(kind).max)
    for size, low, high in [(0, 0, most), (1, 0, most), (500, 0, most), (500, 0, 40), (500, most - 40, most)]:
        keys = rng.integers(low, high, size, kind, endpoint=True)
        lookup = Lookup.of(keys)
        for key in [0, most, *keys[:100].tolist(), *rng.integers(low, high, 50, kind).tolist()]:
            rows = np.flatnonzero(keys == kind(key)).tolist()
            assert lookup[key].tolist() == lookup.hashes.rows_of(key) == rows
            assert lookup.hashes.find(key) == min(rows, default=-1)


def test_strings_are_read_back_and_never_from_outside_their_table():
    texts = joined("aя語", 3, 50)
    content = np.frombuffer("".join(texts).encode(), np.uint8)
    offsets = offsets_of([len(text.encode()) for text in texts])
    strings = Strings(content, offsets)
    assert list(strings) == strings[:] == strings.take(np.arange(50, dtype=np.int32)) == texts
    for table, row in (
        (strings, -1),
        (strings, 50),
        (Strings(content, offsets + 1), 49),
        (Strings(content, -offsets), 9),
    ):
        with pytest.raises(IndexError):
            table[row]


def test_a_key_is_what_all_the_rules_make_of_a_word():
    parts = [*"aeiousxybtrdя", "our", "sulph", "leuc", "is", "ation", "ing", "re", "ch", "sh", "omata", "um"]
    for word in joined(parts, 6, 20_000):
        key = word
        for pattern, replacement in word_keys._SPELLINGS:
            key = pattern.sub(replacement, key)
        endings = (key.removesuffix(old) + new for old, new in word_keys._ENDINGS if key.endswith(old))
        assert word_key(word).isdigit() or word_key(word) == (next(endings, key) if len(key) > 3 else key), word
    assert list(map(word_key, ["xii", np.str_("third"), "feet"])) == ["12", "3", "foot"]


def test_kinds_of_words_and_letters_equal_their_definitions():
    for text in joined([*"aAzZяЯǅ1²-,.'()[]& \t", "pi", "x" * 130], 7):
        is_short = len(text) <= 10 and sum(map(str.isalpha, text)) <= 6 and sum(map(str.islower, text)) <= 3
        assert is_acronym(text) == (is_short and " " not in text and any(map(str.isupper, text[1:])))
        assert is_marker(text) == (text.isdigit() or (len(text) == 1 and text.isascii()) or text == "pi")
        assert letters_of(text) == letters_of(np.str_(text))  # a subclass takes no short cut


def test_a_frequency_is_that_of_the_folded_word():
    zipf = Zipfs({"strasse": 1e-4, "il": 1e-3}).of
    words = ["strasse", "Straße", np.str_("STRASSE"), "İl", "other", ""]
    assert list(map(zipf, words)) == [log10(1e-4) + 9] * 3 + [log10(1e-3) + 9, 0, 0]


@pytest.mark.parametrize("size", [0, 8, 1000])
def test_frequencies_are_those_of_a_dict(size):
    words = joined("abcdef", 6)
    frequencies = {word: 1 / (2 + at) for at, word in enumerate(words[:size])}
    expected = [log10(frequencies[word]) + 9 if word in frequencies else 0 for word in words]
    assert list(map(Zipfs(frequencies).of, words)) == expected
