"""A hash table for kernels."""

import cython
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free
from cython.cimports.spacy_clusterlink.kernels.arrays import int64, table_size, uint64
from cython.cimports.spacy_clusterlink.kernels.numbering import Slot


@cython.final
@cython.cclass
class Numbering:
    """Numbers distinct keys from 0, in the order in which they come."""

    def __cinit__(self) -> None:
        self.clear(0)

    def __dealloc__(self) -> None:
        PyMem_Free(self._slots)

    def clear(self, expected: int64) -> cython.int:
        """Forget all keys, and make room for the `expected` number. More room makes absent keys faster to find."""
        slots = _empty_slots(table_size(expected))
        PyMem_Free(self._slots)
        self._slots, self._mask, self.size = slots, table_size(expected) - 1, 0
        return 0

    def add(self, key: uint64) -> int64:
        """The key's number, whether or not it is new."""
        if 2 * self.size > self._mask:
            self._grow()
        slot = self._slot(key)
        if not slot.count:
            self.size += 1
            slot.key, slot.count = key, self.size
        return slot.count - 1

    def _grow(self) -> cython.int:
        old_slots, old_size = self._slots, self._mask + 1
        self._slots = _empty_slots(2 * old_size)
        self._mask = 2 * old_size - 1
        for at in range(old_size):
            if old_slots[at].count:
                self._slot(old_slots[at].key)[0] = old_slots[at]
        PyMem_Free(old_slots)
        return 0


@cython.cfunc
def _empty_slots(count: int64) -> cython.pointer[Slot]:
    slots = cython.cast(cython.pointer[Slot], PyMem_Calloc(count, cython.sizeof(Slot)))
    if not slots:
        raise MemoryError
    return slots
