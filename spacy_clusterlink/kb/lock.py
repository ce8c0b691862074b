"""One writer at a time for an index folder. The system lets go of a lock when its process ends, however it ends."""

import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from filelock import lock_descriptor

from ..errors import bad_input
from ..io.whole_writes import whole_folder
from .manifest import WINDOWS_LOCK, check_replaceable

LOCKED = "ids.utf8.npy"  # every index has it and no addition replaces it, so there is no lock file to leave behind


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    with _lock_file(path) as file:
        is_free = lock_descriptor(file.fileno(), blocking=False)
        if not (is_free and os.path.samestat(os.fstat(file.fileno()), Path(file.name).stat())):  # or just replaced
            raise bad_input(path, None, "another process is writing to this index", "Wait for it to end, and try again")
        yield


def _lock_file(path: Path) -> IO[bytes]:
    if sys.platform == "win32":  # where a lock keeps readers from its file
        return (path / WINDOWS_LOCK).open("ab")
    # Nothing is written to the file, but NFS locks only what is open for writing.
    return (path / LOCKED).open("r+b" if os.access(path / LOCKED, os.W_OK) else "rb")


def sole_mover(path: Path) -> AbstractContextManager[None]:
    """For renaming a folder. Windows needs no lock, since it renames no folder in which a file is open or mapped."""
    return sole_writer(path) if sys.platform != "win32" and (path / LOCKED).is_file() else nullcontext()


def keep_in_place(path: Path, reader: object) -> None:
    """Keep writers and movers from the folder for as long as `reader` lives. Any number of readers may."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):  # on a file system with no locks, no mover gets one either
            descriptor = os.open(path / LOCKED, os.O_RDONLY)
            weakref.finalize(reader, os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_SH)  # filelock has no shared lock that works in a read-only folder


@contextmanager
def whole_index(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of the index at `path`, if there is one."""
    check_replaceable(path)
    is_written = False
    try:
        with sole_mover(path), whole_folder(path) as draft:
            yield draft
            is_written = True
    except PermissionError as error:
        if not is_written:
            raise
        cure = "Close every program and object that has this index open, or write to a new folder"
        raise bad_input(path, None, f"the folder cannot be replaced ({error.strerror})", cure) from None
