import random

import spacy
from spacy.tokens import Doc

from spacy_clusterlink.tokens import text_of


def test_a_docs_text_is_spacys_whatever_words_came_before():
    rng, vocabs = random.Random(0), [spacy.blank("xx").vocab for _ in range(2)]
    common = [
        "a",
        "ä",
        " ",
        "\n",
        "😀",
        "x" * 23,
        "y" * 24,
        "ORTH",
        "IS_ALPHA",
    ]  # the last two are numbered, not hashed
    for _ in range(40):  # with enough words to share the lines of the cache
        words = [
            rng.choice(common) if rng.random() < 0.5 else f"w{rng.randrange(3000)}"
            for _ in range(rng.choice([200, 2000]))
        ]
        doc = Doc(rng.choice(vocabs), words, [rng.random() < 0.5 for _ in words])
        assert text_of(doc) == doc.text
    assert text_of(long := Doc(vocabs[0], ["z" * 23] * 1000)) == long.text
    assert [text_of(Doc(vocabs[0], words)) for words in ([], ["one"])] == ["", "one "]
