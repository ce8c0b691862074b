"""Keep a large index from becoming resident as a whole.

Linux maps 64 KB or more of a file around each byte that is read, so scattered reads soon bring in every page. Pages
that are let go stay in the system's cache, and are mapped again when they are next read, which takes time.
"""

import mmap
from contextlib import suppress
from pathlib import Path
from weakref import ref

MOST_RESIDENT = 700 << 20  # bytes
_OF_A_QUERY = 2 << 20  # about the bytes that come in with one, in a large index

_STATM = Path("/proc/self/statm")  # only Linux has this


class MappedPages:
    """Those of one folder's files."""

    def __init__(self) -> None:
        self._maps: list[ref[mmap.mmap]] = []
        self._size = 0
        self._others: int | None = None  # the resident bytes of other files, once there is a limit

    def add(self, mapped: mmap.mmap) -> None:
        self._maps.append(ref(mapped))
        self._size += len(mapped)

    def limit(self) -> None:
        """From now on, `trim` acts, if the files are large enough to need it."""
        if self._size > MOST_RESIDENT:
            with suppress(OSError):
                self._others = _resident()
                self._release()

    def trim(self, queries: int = 0) -> None:
        """Let all pages go, if over `MOST_RESIDENT` are mapped, or will be once that many `queries` are answered."""
        if self._others is not None:
            with suppress(OSError):
                if _resident() - self._others + queries * _OF_A_QUERY > MOST_RESIDENT:
                    self._release()

    def _release(self) -> None:
        for reference in self._maps:
            if (mapped := reference()) is not None:
                mapped.madvise(mmap.MADV_DONTNEED)
        self._others = _resident()


def _resident() -> int:
    """The bytes of all files that the process has mapped and touched."""
    return int(_STATM.read_bytes().split()[2]) * mmap.PAGESIZE
