"""A correction, and the facts about a stretch of text that decide whether one applies to it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Literal, NamedTuple
from zlib import crc32

from ...kb.search.lexicon import Lexicon
from ...kernels.records import Gap
from ...text.abbreviations import find_abbreviations
from ...text.everyday import is_ordinary
from ...text.language import language
from ...text.normalize import is_acronym, plain
from ...types import Abbreviation
from ..finding.kb_style import KbStyle
from ..finding.page import Page, pieces_in, read_page
from ..finding.phrases import keys_of_piece
from ..queries import Expander

_REACH = 10  # pieces on each side
_DOCUMENT_WORDS = 60
_OF_DOCUMENT, _OF_NEIGHBOUR = 0.2, 0.7  # a word's weight, where one that stands near has up to 1
_OPENING = 6  # letters
_HASHES = 1 << 24

# "opening" is a capital that says nothing, at the start of a sentence. "proper" ones stand elsewhere. They are "kept"
# in either place if the words are ordinary, and the KB shows that the entity has a proper name.
Capitals = Literal["lower", "opening", "proper", "kept", "acronym"]
Context = dict[str, float]  # hashes of words, with their weights


class Correction(NamedTuple):
    name: str
    meaning: str  # the name with its document's abbreviations spelled out, if it has any
    capitals: Capitals
    ids: Sequence[str]  # the first that the KB has is linked. None at all means that it is not to be linked.
    document: str  # a digest of the text
    start: int
    end: int
    context: Context


class CorrectedText:
    """A text that corrections are made in, or applied to. Its parts are read when they are first needed."""

    def __init__(self, text: str, abbreviations: Sequence[Abbreviation] | None, lang: str) -> None:
        self.text, self._abbreviations, self.language = text, abbreviations, language(lang)

    @cached_property
    def digest(self) -> str:
        return text_digest(self.text)

    @cached_property
    def page(self) -> Page:
        return read_page(self.text, bool)

    @cached_property
    def abbreviations(self) -> Sequence[Abbreviation]:
        return find_abbreviations(self.text) if self._abbreviations is None else self._abbreviations

    @cached_property
    def _expander(self) -> Expander:
        return Expander(self.text, self.abbreviations)

    def name(self, start: int, end: int) -> str:
        return " ".join(self.text[start:end].split())

    def meaning(self, start: int, end: int) -> str:
        written = plain(self.text[start:end])
        return "" if (expanded := self._expander.expand(written, start)) == written else expanded

    def capitals(self, start: int, end: int) -> Capitals:
        name, (first, last) = self.name(start, end), self.page.touched(start, end)
        beside = self.page.pieces[max(first - 2, 0) : first] + self.page.pieces[last + 1 : last + 3]
        if len(beside) > 1 and all(word.isupper() for word in (name, *beside)) and " " not in name:
            return "opening"  # a line of capitals
        if is_acronym(name):
            return "acronym"
        if not name[:1].isupper():
            return "lower"
        return "opening" if self.page.gaps[first] >= Gap.COLON or name.isupper() else "proper"

    def neighbours(self, start: int, end: int) -> tuple[str, str]:
        """The keys in a `Context` of what stands just before and just after."""
        page, (first, last) = self.page, self.page.touched(start, end)
        before = page.pieces[first - 1] if page.gaps[first] < Gap.STOP else ""
        after = page.pieces[last + 1] if page.gaps[last + 1] < Gap.STOP else ""
        return before and _hashed(before, "<"), after and _hashed(after, ">")

    def context(self, start: int, end: int) -> Context:
        pieces, (first, last) = self.page.pieces, self.page.touched(start, end)
        context = dict.fromkeys(self._document_words, _OF_DOCUMENT)
        for distance in range(_REACH, 0, -1):
            for at in (first - distance, last + distance):
                if 0 <= at < len(pieces) and self._is_telling(pieces[at]):
                    context[_hashed(pieces[at])] = round(distance**-0.3, 2)
        context |= dict.fromkeys(filter(None, self.neighbours(start, end)), _OF_NEIGHBOUR)
        for own in pieces[first : last + 1]:
            context.pop(_hashed(own), None)
        return dict(sorted(context.items()))

    @cached_property
    def _document_words(self) -> list[str]:
        """Those that it uses most, for how common they are."""
        counts = Counter(piece.lower() for piece in self.page.pieces if self._is_telling(piece))
        ranked = sorted(counts, key=lambda word: counts[word] ** 0.5 * (self.language.zipf(word) - 7))
        return list(map(_hashed, ranked[:_DOCUMENT_WORDS]))

    def _is_telling(self, piece: str) -> bool:
        return not (piece.isdigit() or piece.lower() in self.language.stop_words)


def corrections_in(text: str, spans: Iterable[tuple[int, int, Sequence[str]]], lang: str) -> list[Correction]:
    read = CorrectedText(text, None, lang)
    return [
        Correction(
            read.name(start, end),
            read.meaning(start, end),
            read.capitals(start, end),
            list(ids),
            read.digest,
            start,
            end,
            read.context(start, end),
        )
        for start, end, ids in spans
    ]


def with_kept_capitals(correction: Correction, lexicon: Lexicon, style: KbStyle) -> Correction:
    """The text alone does not show that "Apple" opens a sentence as a name, or that "Best Buy" is no heading."""
    index, own = lexicon.index, lexicon.language
    if own.reads_as_english and not any(is_ordinary(word, own) for word in pieces_in(correction.name)):
        return correction
    entity = next((number for number in map(index.number_by_any_id, correction.ids) if number is not None), None)
    if entity is None or correction.capitals not in ("opening", "proper") or correction.name.isupper():
        return correction
    is_proper = style.of_type(next(iter(index.types(entity)), None)).proper > 0
    return correction._replace(capitals="kept") if is_proper else correction


def text_digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _hashed(piece: str, side: str = "") -> str:
    return f"{crc32((side + ''.join(keys_of_piece(piece))[:_OPENING]).encode()) % _HASHES:x}"
