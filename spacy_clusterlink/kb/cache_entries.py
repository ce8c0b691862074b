"""What the cache knows of each index besides its arrays: where it came from, and what reading that warned of."""

import json
import logging
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from ..errors import ClusterlinkError
from .lock import sole_mover
from .manifest import CACHE_NOTES, is_cached

_KEPT_UNUSED = 30 * 24 * 3600  # seconds
_EVICTED = ".evicted"

logger = logging.getLogger(__name__)


class Notes(NamedTuple):
    origin: str | None = None  # the same for every edit of one KB, whose newest index replaces the others
    files: Sequence[str] = ()  # as messages name them
    warnings: Sequence[str] = ()

    @staticmethod
    def of(entry: Path) -> "Notes | None":
        try:
            return Notes(**json.loads((entry / CACHE_NOTES).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, entry: Path) -> None:
        (entry / CACHE_NOTES).write_bytes(json.dumps(self._asdict()).encode())

    def warn(self, files: Sequence[str]) -> None:
        """The same content may now lie in other `files`."""
        for warning in self.warnings:
            renamed = ((old, new) for old, new in zip(self.files, files, strict=False) if warning.startswith(old))
            old, new = next(renamed, ("", ""))
            logger.warning("%s", new + warning.removeprefix(old))


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Take this thread's warnings instead of logging them, unless an error ends the work."""
    warnings: list[str] = []
    thread = threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if threading.get_ident() != thread or record.levelno != logging.WARNING:
            return True
        if record.getMessage() not in warnings:
            warnings.append(record.getMessage())
        return False

    # A filter sees only its own logger. A handler would see them all, but silences a program that has set up none.
    names = [name for name in list(logging.root.manager.loggerDict) if name.startswith("spacy_clusterlink.")]
    loggers = [logging.getLogger(name) for name in names if name != __name__]
    for source in loggers:
        source.addFilter(passes)
    try:
        yield warnings
    except ClusterlinkError:
        Notes(warnings=warnings).warn(())
        raise
    finally:
        for source in loggers:
            source.removeFilter(passes)


@contextmanager
def sole_builder(entry: Path, *, wait: bool = True) -> Iterator[None]:
    lock = FileLock(path := entry.with_name(f".{entry.name}.lock"))
    try:
        lock.acquire(blocking=wait)
    except OSError:
        if not wait:  # a builder goes on where the file system has no locks, and at worst builds a second time
            raise
    try:
        yield
    finally:
        with suppress(OSError):  # a waiter notices, and locks a new file
            path.unlink()
        lock.release()


def evict_beside(newest: Path, origin: str | None) -> None:
    """Remove the earlier indexes of `origin`, and any that has long been unused. What a process has open stays."""
    for entry in list(newest.parent.iterdir()):
        with suppress(OSError, ClusterlinkError):  # it is in use, or is another user's
            if entry.suffix == ".lock" and is_cached(unbuilt := entry.with_name(entry.stem[1:])):
                with sole_builder(unbuilt, wait=False):  # which removes the lock of a builder that was killed
                    continue
            if entry != newest and not entry.is_symlink() and is_cached(entry) and _is_outdated(entry, origin):
                _remove(entry)


def _is_outdated(entry: Path, origin: str | None) -> bool:
    if entry.suffix == _EVICTED or time.time() - entry.stat().st_mtime > _KEPT_UNUSED:
        return True
    return origin is not None and (Notes.of(entry) or Notes()).origin == origin


def _remove(entry: Path) -> None:
    """It is moved away first, so that nobody finds half of it."""
    if entry.suffix != _EVICTED:
        with sole_mover(entry), sole_builder(entry, wait=False):
            entry = entry.rename(entry.with_name(entry.name + _EVICTED))
    shutil.rmtree(entry)
