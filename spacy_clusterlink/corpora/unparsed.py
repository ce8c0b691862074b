"""A line of JSON Lines that is passed on as it is, so that a worker has the cost of parsing it."""

from typing import NamedTuple

from ..errors import ClusterlinkError, bad_input
from ..files import json_objects
from .document import Document, checked_document


class Unparsed(NamedTuple):
    content: str
    source: str
    line: int

    def error(self, fault: str, cure: str) -> ClusterlinkError:
        return bad_input(self.source, self.line, fault, cure)

    def parsed(self) -> Document:
        ((_, record),) = json_objects(self.source, [(self.line, self.content)])
        return checked_document(record, self.source, self.line)
