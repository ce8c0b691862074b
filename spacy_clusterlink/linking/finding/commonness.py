"""How ordinary a word is, by wordfreq's lists."""

import re

from ...text.language import Language, language

RARE = 3.0  # the Zipf frequency at which the lists end
_YARDSTICKS = ("de", "es", "nl", "en")
_USUAL_LEAD = 0.6  # of a name's frequency at home over that abroad
_SCIENTIFIC = re.compile(r"(?:ia|ine|in|ol|ide|ate|one|ane|ene|yl|ium|[iu]s|sm|ry|ty|ed|ing|ic|al|ous|phy|my|ab|ib|il)$")


class Commonness:
    def __init__(self, own: Language) -> None:
        self._own = own
        self._others = [language(code) for code in _YARDSTICKS if code != own.code][:3]

    def nativeness(self, word: str) -> float:
        """How much commoner a word is here than in other languages. "Paris" travels, and "March" does not."""
        if not (zipf := self._own.zipf(word)):
            return 0.0
        abroad = sorted(other.zipf(word) for other in self._others)[1]
        return max(zipf - max(abroad, RARE - 0.4) - _USUAL_LEAD, 0.0)

    def has_plural(self, word: str) -> bool:
        word = word.casefold()
        other = word[:-1] if word.endswith("s") else word[:-1] + "ies" if word.endswith("y") else word + "s"
        return self._own.reads_as_english and 0 < self._own.zipf(other) > self._own.zipf(word) - 1.3

    def looks_like_a_name(self, word: str) -> bool:
        if self._own.zipf(word):
            return not (self.nativeness(word) or self.has_plural(word) or _SCIENTIFIC.search(word))
        return self._own.reads_as_english and not _SCIENTIFIC.search(word)
