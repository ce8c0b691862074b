"""One writer at a time for an index folder. Readers need no lock."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ..errors import bad_input
from ..io.file_locks import take_lock
from ..io.files import whole_folder
from .manifest import check_replaceable

_LOCKED = "ids.utf8.npy"  # every index has it and no addition replaces it, so there is no lock file to leave behind


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """The system lets go of the lock when the process ends, however that happens."""
    busy = bad_input(path, None, "another process is writing to this index", "Wait for it to end, and try again")
    # Nothing is written to the file, but NFS locks only what is open for writing.
    with (path / _LOCKED).open("r+b" if os.access(path / _LOCKED, os.W_OK) else "rb") as file:
        try:
            take_lock(file, os.fstat(file.fileno()).st_size)  # past the end, where nobody reads
        except (BlockingIOError, PermissionError):
            raise busy from None
        if not os.path.samestat(os.fstat(file.fileno()), (path / _LOCKED).stat()):  # the folder was just replaced
            raise busy
        yield


@contextmanager
def whole_index(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of the index at `path`, if there is one."""
    check_replaceable(path)
    # Windows renames no folder with an open file in it: neither this lock's, nor that of a process that is adding.
    is_lockable = sys.platform != "win32" and (path / _LOCKED).is_file()
    with sole_writer(path) if is_lockable else nullcontext(), whole_folder(path) as draft:
        yield draft
