"""Cluster ids that outlast their clusters' stay in memory.

An id comes from a name, so an entity that was evicted regains it at no cost. A retired id is never given out
again, so merges cannot form a cycle however long the stream runs.
"""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any

import numpy as np

from ...types import NIL

MIN_TABLE_SIZE = 10_000

# For each entry of the table. After 80 times the table's size in merges, the filter wrongly holds 1% of other ids.
_FILTER_BYTES = 100
_SPARE_IDS = 4  # for each name


def derived_id(*parts: object) -> str:
    digest = blake2b("\0".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=8)
    return f"{NIL}:{digest.hexdigest()}"


def last_values(merges: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """What each retired id ends as, given the merges in the order that they were reported."""
    last: dict[str, str] = {}
    for merged in reversed(list(merges)):
        last |= {retired: last.get(survivor, survivor) for retired, survivor in merged.items()}
    return last


def _bits(id_: str, size: int) -> Iterator[tuple[int, int]]:
    """The id's four places in a Bloom filter of `size` bytes, as bytes and masks."""
    first, step = divmod(int(id_.partition(":")[2], 16), 1 << 32)
    for count in range(4):
        byte, bit = divmod((first + count * (step | 1)) % (8 * size), 8)
        yield byte, 1 << bit


class IdTables:
    """Remembers the last `size` merges, evicted clusters, and evicted names whose cluster had another name's id."""

    def __init__(self, size: int | None) -> None:
        self._size = size
        self._survivors: OrderedDict[str, str] = OrderedDict()
        self._homes: OrderedDict[str, str] = OrderedDict()
        self._births: OrderedDict[str, int] = OrderedDict()
        self._forgotten = bytearray()  # a Bloom filter of the retired ids that no longer resolve

    def resolve(self, id_: str) -> str:
        while id_ in self._survivors:
            id_ = self._survivors[id_]
        return id_

    def retire(self, id_: str, survivor: str) -> None:
        self._survivors[id_] = survivor
        if self._size is not None and len(self._survivors) > self._size:
            self._forgotten = self._forgotten or bytearray(_FILTER_BYTES * self._size)
            for byte, mask in _bits(self._survivors.popitem(last=False)[0], len(self._forgotten)):
                self._forgotten[byte] |= mask

    def remember(self, name_id: str, cluster: str) -> None:
        self._homes.pop(name_id, None)
        if cluster != name_id:
            self._put(self._homes, name_id, cluster)

    def remember_birth(self, cluster: str, born: int) -> None:
        self._put(self._births, cluster, born)

    def was_evicted(self, cluster: str) -> bool:
        return cluster in self._births

    def take_birth(self, cluster: str, default: int) -> int:
        return self._births.pop(cluster, default)

    def redirect(self, retired: Collection[str], survivor: str) -> None:
        self._survivors.update(dict.fromkeys(retired, survivor))

    def forget(self, cluster: str) -> set[str]:
        """Returns its id, the ids that were merged into it, and those of its evicted names."""
        ids = {cluster, *(retired for retired in self._survivors if self.resolve(retired) == cluster)}
        names = {name_id for name_id, home in self._homes.items() if home in ids}
        for table, keys in ((self._survivors, ids), (self._births, ids), (self._homes, names)):
            for key in keys:
                table.pop(key, None)
        return ids | names

    def _put(self, table: OrderedDict[str, Any], key: str, value: object) -> None:
        table[key] = value
        if self._size is not None and len(table) > self._size:
            table.popitem(last=False)

    def regain(self, name_id: str) -> str | None:
        """The id that the name had, as far as that is known. None if all of its ids may have been retired."""
        id_ = self._homes.get(name_id, name_id)
        for spare in range(_SPARE_IDS):
            id_ = self.resolve(id_)
            if not self._may_be_forgotten(id_):
                return id_
            id_ = derived_id(name_id, "spare", spare)
        return None

    def _may_be_forgotten(self, id_: str) -> bool:
        size = len(self._forgotten)
        return size > 0 and all(self._forgotten[byte] & mask for byte, mask in _bits(id_, size))

    def to_state(self) -> dict[str, Any]:
        forgotten = np.frombuffer(bytes(self._forgotten), np.uint8)
        tables = {"survivors": self._survivors, "homes": self._homes, "evicted_births": self._births}
        return {"forgotten": forgotten, **tables}

    def load_state(self, state: dict[str, Any]) -> None:
        self._survivors, self._homes = OrderedDict(state["survivors"]), OrderedDict(state["homes"])
        self._births = OrderedDict(state["evicted_births"])
        self._forgotten = bytearray(state["forgotten"].tobytes())
