"""The phrases that negate, or that end a negation, as negspacy finds them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ...errors import ClusterlinkError
from ...extras import require_negation
from ..finding.page import pieces_in
from .terms import TERMS, Terms

_OTHER_WORD, _MARK = "_", ","

Stretches = list[tuple[int, int]]  # of words: the first, and just past the last


class Cues:
    def __init__(self, terms: Terms) -> None:
        from negspacy.negation import Negex
        from negspacy.termsets import termset

        self.terms = terms
        phrases = {
            kind: sorted(terms.added.get(kind, frozenset()).union(theirs) - terms.dropped)
            for kind, theirs in termset(terms.termset).get_patterns().items()
        }
        self._known = frozenset(word for listed in phrases.values() for phrase in listed for word in pieces_in(phrase))
        negations = phrases["preceding_negations"] + phrases["following_negations"]
        self.openers = frozenset(pieces_in(phrase)[0] for phrase in negations)
        make_tokenizer: Any = _Tokenizer
        nlp = Language(create_tokenizer=make_tokenizer)
        # It registers an extension, which must not take a name from the user.
        self._vocab, self._negex = nlp.vocab, Negex(nlp, "negex", phrases, extension_name="clusterlink_negex")

    def found(self, words: Sequence[str], follow_marks: Sequence[bool]) -> list[Stretches]:
        """In a sentence's words: the cues that negate what follows, those that negate what precedes, and the bounds."""
        tokens, numbers = [], []
        for number, (word, follows_mark) in enumerate(zip(words, follow_marks, strict=True)):
            # No word of a user's enters the vocabulary, so it does not grow and threads can share it.
            tokens += [_MARK] * follows_mark + [word if word in self._known else _OTHER_WORD]
            numbers += [number] * (1 + follows_mark)
        kinds = self._negex.process_negations(Doc(self._vocab, tokens))
        return [[(numbers[start], numbers[end - 1] + 1) for _, start, end in matches] for matches in kinds]


class _Tokenizer:
    """Cuts negspacy's phrases as the finder cuts a text, so that "didn’t" is "didn't"."""

    def __init__(self, nlp: Language) -> None:
        self._vocab = nlp.vocab

    def pipe(self, phrases: Iterable[str]) -> Iterator[Doc]:
        return (Doc(self._vocab, pieces_in(phrase)) for phrase in phrases)


@cache
def cues_for(lang: str) -> Cues:
    if lang not in TERMS:
        raise ClusterlinkError(
            f"Negation is known only in {' and '.join(TERMS)}, because negspacy has no terms for '{lang}'. "
            "Leave it out, or mark the spans with a component of your own."
        )
    require_negation()
    return Cues(TERMS[lang])
