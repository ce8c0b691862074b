"""What an output format could not hold, gathered for one warning at the end."""

import logging
from collections.abc import Collection

from ...types import Record

_LISTED = 20

logger = logging.getLogger(__name__)


class Losses:
    def __init__(self) -> None:
        self._lost: dict[str, None] = {}

    def add(self, what: str) -> None:
        if len(self._lost) <= _LISTED:
            self._lost[what] = None

    def add_fields(self, owner: str, fields: Record, held: Collection[str]) -> None:
        for key, value in fields.items():
            if key not in held and value is not None:
                merges = key == "merged" and owner == "documents"
                self.add("the record of merges (--final applies them)" if merges else f"{owner}' {key[:50]!r}")

    def report(self, output: str) -> None:
        if lost := list(self._lost):
            listed = "; ".join(lost[:_LISTED]) + ("; and more" if len(lost) > _LISTED else "")
            logger.warning("%s: this format leaves out %s. JSON Lines holds everything.", output, listed)
