"""Read the pieces of a text by its language's rules. `kernels/pieces.py` says what a piece is."""

from ...kb.search.language_rules import LanguageRules
from ...kb.search.lexicon import Lexicon
from ...kernels.pieces import CONJUNCTIONS as CONJUNCTIONS
from ...kernels.pieces import Case as Case
from ...kernels.pieces import EnglishPieces, PieceReader
from ...kernels.pieces import Piece as Piece
from ...kernels.pieces import case_of as case_of
from ...kernels.records import AS_THE_SAME, Relation
from ...text.normalize import FUNCTION_WORDS


class Pieces(PieceReader):
    def __init__(self, lexicon: Lexicon, stop_words: frozenset[str]) -> None:
        known, rules, zipfs = lexicon.vocabulary, lexicon.rules, lexicon.language.zipfs
        own = (
            _InflectedPieces(lexicon, rules) if isinstance(rules, LanguageRules) else EnglishPieces(known, zipfs, rules)
        )
        super().__init__(known, lexicon.related_words.stand_ins, zipfs, own, stop_words)
        self._vocabulary, self._zipf = known, zipfs.of
        self.has_compounds = isinstance(rules, LanguageRules) and rules.compounds is not None

    def is_word(self, word: str) -> bool:
        return self._zipf(word) > 0 or all(key in self._vocabulary for key in self([word])[0].keys)


class _InflectedPieces:
    """As `EnglishPieces`, for any other language."""

    def __init__(self, lexicon: Lexicon, rules: LanguageRules) -> None:
        self._known, self._function_words = lexicon.vocabulary, lexicon.language.function_words
        self._forms, self._compounds = rules.forms, rules.compounds

    def keys(self, piece: str, words: list[str]) -> tuple[str, ...]:
        keys = (self._forms.key(word, not piece.isascii()) for word in words if word not in FUNCTION_WORDS)
        return tuple(key for key in keys if key not in self._function_words)

    def parts(self, key: str) -> tuple[str, ...]:
        if self._compounds is None or self._forms.of(key):
            return (key,)
        parts = self._compounds.parts(key)
        return parts if all(map(self._forms.of, parts)) else (key,)

    def listed(self, key: str) -> list[tuple[int, Relation, float]]:
        return [(number, Relation.DERIVED, AS_THE_SAME) for number in self._known.numbers(self._forms.of(key))]
