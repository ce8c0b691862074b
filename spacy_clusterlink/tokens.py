"""Split spaCy's tokens, so that a mention can start or end inside one."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from spacy.lang.en import English
from spacy.tokens import Doc, Token

from .kernels.doc_text import joined_tokens

ENGLISH_STOP_WORDS = frozenset(English.Defaults.stop_words)


def text_of(doc: Doc) -> str:
    """`doc.text`, without making a Token of each word."""
    return joined_tokens(doc.to_array(["ORTH", "SPACY"]).reshape(-1, 2), doc.vocab.strings)


def _pieces(token: Token, cuts: Sequence[int]) -> list[str]:
    inner = dict.fromkeys(cuts[bisect_right(cuts, token.idx) : bisect_left(cuts, token.idx + len(token))])
    return [token.text[left:right] for left, right in pairwise([0, *(cut - token.idx for cut in inner), len(token)])]


def with_boundaries(doc: Doc, starts: set[int], ends: set[int]) -> Doc:
    """A Doc of a bare Doc's text, with a token starting at each of `starts` and one ending at each of `ends`."""
    offsets, lengths = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).T
    if starts <= set(offsets.tolist()) and ends <= set((offsets + lengths).tolist()):
        return doc
    cuts = sorted(starts | ends)
    words: list[str] = []
    spaces: list[bool] = []
    for token in doc:
        pieces, end = _pieces(token, cuts), token.idx + len(token)
        words += pieces
        spaces += [False] * (len(pieces) - 1) + [bool(token.whitespace_)]
        if token.whitespace_ and (end in starts or end + 1 in ends):  # the span takes in the space
            words.append(" ")
            spaces[-1:] = [False, False]
    return Doc(doc.vocab, words, spaces)


def can_split(doc: Doc) -> bool:
    """A parse and span groups refer to tokens by position, and would go wrong."""
    return not doc.has_annotation("DEP") and not any(len(group) for group in doc.spans.values())


def split_in_place(doc: Doc, cuts: Sequence[int]) -> None:
    """Split the tokens that hold any of the sorted offsets."""
    starts = doc.to_array("IDX").tolist()
    with doc.retokenize() as retokenizer:
        for position in sorted({bisect_right(starts, cut) - 1 for cut in cuts}):
            token = doc[position]
            if len(pieces := _pieces(token, cuts)) > 1:
                retokenizer.split(token, pieces, [(token, 0)] * len(pieces))
