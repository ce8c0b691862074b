"""What the linker says of each node of a document."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from ..types import DOCUMENT_ID_BYTES, NIL
from .document import Link
from .mention_affinity import Node


class Verdict(NamedTuple):
    kb_ents: list[tuple[str, float]]  # empty for NIL
    cluster: str
    number: int | None = None  # of the entity in the index, where that is known


class Decided(NamedTuple):
    verdicts: list[Verdict]
    whys: Callable[[], list[dict[str, Any]]]  # worked out only for those who ask


def verdicts(text: str, nodes: Sequence[Node], links: Sequence[Link], most: int) -> list[Verdict]:
    found, text_digest = [], None
    for node, link in zip(nodes, links, strict=True):
        if kb_ents := [(id_, round(score, 4)) for id_, score in link.scores[:most]]:
            found.append(Verdict(kb_ents, kb_ents[0][0], node.ranking.numbers.get(kb_ents[0][0])))
            continue
        text_digest = text_digest or blake2b(text.encode(), digest_size=DOCUMENT_ID_BYTES)
        digest, first = text_digest.copy(), nodes[link.first].mentions[0]
        digest.update(f"\0{first.start}:{first.end}".encode())
        found.append(Verdict([], f"{NIL}:{digest.hexdigest()}"))
    return found
