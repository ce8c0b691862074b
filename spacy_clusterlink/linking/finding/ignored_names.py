"""A user's list of names that are never to be found."""

from collections.abc import Iterable, Sequence

from ...errors import ClusterlinkError
from ...text.extents import Extents
from .page import Page
from .phrases import Phrases, keys_of_name
from .proposal import Proposal


class IgnoredNames:
    """A name matches in any case, spelling and number. Those within it are ignored with it, but not longer ones."""

    def __init__(self, names: Iterable[str]) -> None:
        if isinstance(names, str):
            raise ClusterlinkError(f"'ignore_names' is the string {names!r:.40}. Give a list of names.")
        self.names = tuple(names)
        if odd := [name for name in self.names if not isinstance(name, str)]:
            raise ClusterlinkError(f"'ignore_names' holds {odd[0]!r:.40}. Give a list of strings.")
        self._phrases = Phrases(self.names)

    def __bool__(self) -> bool:
        return bool(self._phrases.keys)

    def removed_from(self, proposals: Sequence[Proposal], page: Page) -> list[Proposal]:
        """Also without the variants and abbreviations of those names."""
        uses = Extents((page.starts[first], page.ends[last]) for first, last, _ in self._phrases.places(page))
        return [
            each
            for each in proposals
            if not uses.hold(each.start, each.end) and keys_of_name(each.naming.name) not in self._phrases.keys
        ]
