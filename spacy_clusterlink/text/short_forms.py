"""Find where a text uses some short forms. A pattern would take longer to compile than an abstract to link."""

import re
from collections.abc import Iterable, Iterator

_WORD_START = re.compile(r"(?<!\w)\S")
_END = re.compile(r"(?:(?<=[A-Z0-9]{2})s)?(?!\w)")


class ShortForms:
    def __init__(self, shorts: Iterable[str]) -> None:
        self._by_initial: dict[str, list[str]] = {}
        for short in sorted(dict.fromkeys(filter(None, shorts)), key=len, reverse=True):
            self._by_initial.setdefault(short[0], []).append(short)

    def uses(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start and end of each use, which may be a plural, and its short form. The longest wins."""
        if self._by_initial.keys().isdisjoint(text):
            return
        end = 0
        for word in _WORD_START.finditer(text):
            for short in self._by_initial.get(word[0], ()):
                start = word.start()
                if start >= end and text.startswith(short, start) and (ending := _END.match(text, start + len(short))):
                    end = ending.end()
                    yield start, end, short
