"""Find where a text uses some short forms. A pattern would take longer to compile than an abstract to link."""

from collections.abc import Iterable

from ..kernels.text_scans import short_form_uses


class ShortForms:
    def __init__(self, shorts: Iterable[str]) -> None:
        self._by_initial: dict[str, list[str]] = {}
        for short in sorted(dict.fromkeys(filter(None, shorts)), key=len, reverse=True):
            self._by_initial.setdefault(short[0], []).append(str(short))

    def uses(self, text: str) -> list[tuple[int, int, str]]:
        """The start and end of each use, which may be a plural, and its short form. The longest wins."""
        return short_form_uses(str(text), self._by_initial)
