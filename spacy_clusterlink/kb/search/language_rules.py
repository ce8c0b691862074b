"""How a language other than English reads a query: its inflections, spellings, function words and compounds."""

import re
from itertools import chain, islice

from ...kernels.records import AS_THE_SAME, Relation
from ...text.language import Language
from ...text.normalize import FUNCTION_WORDS, plain, query_words, spelled_words
from .compounds import LINKS, Compounds
from .vocabulary import Vocabulary
from .word_forms import WordForms

_MOST_NAMES = 4  # that one text is read as
# Languages that set an ending off from its name: "Ankara'da", "EU:n". `plain` may have made a space of the mark.
_SETTING_OFF = frozenset({"az", "fi", "pl", "sv", "tr"})
_SET_OFF = re.compile(r"\b([A-Z]\w*)([': ])([a-z]+)\b")


class LanguageRules:
    def __init__(self, vocabulary: Vocabulary, language: Language) -> None:
        self._known, self._language = vocabulary, language
        self.forms = WordForms(vocabulary, language)
        self.compounds = Compounds(vocabulary, self.forms, language) if language.code in LINKS else None

    def readings(self, text: str, most_words: int) -> tuple[tuple[str, ...], ...]:
        """Ways to read the text in the index's words. A name that it is a form of is one, and so matches exactly."""
        whole = query_words(text)[:most_words]
        if not whole or self._known.is_name(whole):
            return (whole,) if whole else ()
        words = self._words(text)[:most_words] or whole
        content = tuple(word for word in words if word not in self._language.function_words) or words
        readings, inflected = [words, content], [whole, words, content]
        if self.compounds:
            readings += islice(self.compounds.joined(content), _MOST_NAMES)
            # Its parts are a reading only as a whole name. Otherwise a short name that is one part would win.
            inflected += [*readings[2:], tuple(chain.from_iterable(map(self.compounds.parts, content)))[:most_words]]
        if self.may_be_inflected(text) and not self._known.is_name(words):
            names = chain.from_iterable(map(self.forms.names, dict.fromkeys(inflected)))
            longer = chain.from_iterable(map(self.forms.names_with_function_word, dict.fromkeys(inflected[2:])))
            readings += list(islice(names, _MOST_NAMES)) or islice(longer, _MOST_NAMES)
        return tuple(dict.fromkeys(readings))

    def may_be_inflected(self, text: str) -> bool:
        return self.forms.inflection.may_be_inflected(text)

    def related(self, word: str) -> list[tuple[int, Relation, float]]:
        """Words of the index, each with a factor for its relation's closeness."""
        if word in self._language.function_words:
            return []
        factors = self.compounds.sharing(word) if self.compounds else {}
        factors |= dict.fromkeys(self.forms.with_stem(word), 1.0)
        if self.forms.inflection.has_cases:  # or else the ending tells more: "Mario" is not "Maria"
            factors |= dict.fromkeys(self.forms.of(word), AS_THE_SAME)
        closest = sorted(factors, key=lambda other: -factors[other])
        return [(self._known.look_up(other)[1], Relation.DERIVED, factors[other]) for other in closest]

    def _words(self, text: str) -> tuple[str, ...]:
        """As the index spells them. Two forms of a word, as in "Lehrer/Lehrerin", count once."""
        text = _SET_OFF.sub(self._without_ending, plain(text)) if self._language.code in _SETTING_OFF else text
        words: list[str] = []
        for word in map(self.forms.key, (each for each in spelled_words(text) if each not in FUNCTION_WORDS)):
            is_repeat = (
                len(word) > 3 and word.isalpha() and any(self.forms.inflection.are_forms(word, w) for w in words)
            )
            if not is_repeat and (word in self._known or word not in self._language.function_words):
                words.append(word)
        return tuple(words)

    def _without_ending(self, found: re.Match[str]) -> str:
        name, mark, ending = found[1].lower(), found[2], found[3]
        is_ending = mark != " " or (ending not in self._known and self.forms.inflection.are_forms(name + ending, name))
        return found[1] if is_ending else found[0]
