"""Input that a client sends one line at a time, where it needs an answer to each."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress

from ...errors import ClusterlinkError
from ...types import Record
from ..files import TextFile
from .records import InputRecord

logger = logging.getLogger(__name__)


def answered_lines(text: TextFile, read: Callable[[int, str], InputRecord]) -> Iterator[InputRecord]:
    """A document for every line. That of a broken one has no text, and its fault as `error`."""
    faults: list[ClusterlinkError] = []
    for number, line in text.lines(faults.append):
        if not faults:
            try:
                document = read(number, line)
            except ClusterlinkError as error:
                faults.append(error)
        if faults:
            fault = faults.pop()
            logger.warning("Skipped: %s", fault)
            answer: Record = {"id": id_in(line), "text": "", "spans": [], "error": str(fault)}
            document = InputRecord(answer, text.source, number)
        yield document


def id_in(message: str | Record) -> str | int | None:
    """The id of a broken document, if it has a plain one that can be written out again."""
    with suppress(ValueError, RecursionError):
        record = json.loads(message) if isinstance(message, str) else message
        if isinstance(record, dict) and type(id_ := record.get("id")) in (str, int):
            str(id_).encode()
            return id_
    return None
