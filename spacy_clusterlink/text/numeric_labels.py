"""The labels that an NER gives to dates, money and numbers. The linker and the stream leave those mentions alone."""

from collections.abc import Sequence, Set
from typing import Any

from ..types import Offsets, Record

# Polish's "time" and Romanian's "PERIOD" are left out, because other corpora give them to names such as "Middle Ages".
NUMERIC_LABELS = frozenset(
    {
        *("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"),  # OntoNotes, which most models follow
        *("DT", "TI", "QT"),  # Korean
        "date",  # Polish
        *("DATETIME", "NUMERIC_VALUE"),  # Romanian
        *("TME", "MSR"),  # Swedish
    }
)


def numeric_places(mentions: Sequence[tuple[Any, ...]], labels: Set[str] = NUMERIC_LABELS) -> set[Offsets]:
    """The offsets that have no label but these. Each mention begins with its start, end and label."""
    places = {(mention[0], mention[1]) for mention in mentions if mention[2] in labels}
    return places and places - {(mention[0], mention[1]) for mention in mentions if mention[2] not in labels}


def was_left_alone(span: Record) -> bool:
    """For a span of an output record. Any other without a link or a cluster is another linker's NIL."""
    return span.get("label") in NUMERIC_LABELS and not (span.get("kb_id") or span.get("cluster"))
