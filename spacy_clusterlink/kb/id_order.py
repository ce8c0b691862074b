"""Put entities in the order of their ids, in bounded memory, so that nothing in an index depends on the KB's order."""

import heapq
import json
import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import IO

from spacy.util import minibatch

from ..entity import Entity, Fields, fields_of, merged
from ..errors import ClusterlinkError

_RUN = 100_000  # entities sorted in memory
_BLOCK = 500  # entities of each run that are in memory while the runs are merged

_id_of, _types_of = itemgetter(0), itemgetter(3)

logger = logging.getLogger(__name__)


def in_id_order(entities: Iterable[Entity], scratch: IO[bytes]) -> tuple[Iterator[Fields], list[str]]:
    """One entity for each id, and all their types. What does not fit in memory waits in the file `scratch`."""
    runs: list[Iterable[Fields]] = []
    types: set[str] = set()
    for run in minibatch(map(fields_of, entities), _RUN):
        run.sort(key=_id_of)
        types.update(chain.from_iterable(map(_types_of, run)))
        runs.append(_spilled(run, scratch) if len(run) == _RUN else run)
    if not runs:
        raise ClusterlinkError("The KB is empty. Add at least one entity, with an id and a name.")
    # Both the sort and the merge are stable, so an id's first record stays first.
    return _one_for_each_id(iter(heapq.merge(*runs, key=_id_of))), sorted(types)


def _spilled(run: list[Fields], scratch: IO[bytes]) -> Iterator[Fields]:
    blocks = [(scratch.tell(), scratch.write(json.dumps(block).encode())) for block in minibatch(run, _BLOCK)]

    def read(start: int, size: int) -> list[Fields]:
        scratch.seek(start)
        return json.loads(scratch.read(size))

    return chain.from_iterable(read(*block) for block in blocks)


def _one_for_each_id(records: Iterator[Fields]) -> Iterator[Fields]:
    same = [next(records)]
    repeated, example = 0, ""
    for record in chain(records, [None]):
        if record and record[0] == same[0][0]:
            same.append(record)
            continue
        if len(same) > 1:
            repeated, example = repeated + 1, example or same[0][0]
            same = [fields_of(merged(*(Entity(*fields) for fields in same)))]
        yield same[0]
        same = [record] if record else []
    if repeated:
        message = "%d ids, such as %s, have more than one record. Each became one entity with all the names."
        logger.warning(message, repeated, example)
