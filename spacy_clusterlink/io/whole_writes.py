"""Write files and folders whole or not at all.

A draft lies in a hidden folder beside its target, with a lock that its writer holds. The system lets go of the lock
when the writer dies, which is how a later writer tells what a kill left behind from work in progress.
"""

import gzip
import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import lock_descriptor

from ..errors import bad_input
from .files import is_named_gzip

_SUFFIX = ".clusterlink-draft"
_LOCK, _NEW, _PREVIOUS = "lock", "new", "previous"
_SECONDS_TO_LOCK = 60


def refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise bad_input(path, None, "this is a folder", "Name a file to write")


@contextmanager
def whole_file(path: Path, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write beside `path` and move into place on success. A name ending in ".gz" is compressed.

    `durable` is for a sole writer that must survive a power cut: the file is synced. Its draft is a plain file with
    a fixed name, which the next try replaces.
    """
    refuse_folder(path)
    if path.exists() and not path.is_file():  # a device or a pipe, which must not be replaced
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with _fixed_draft(target) if durable else _locked_draft(target) as draft:
        with ExitStack() as stack:
            file: Any = stack.enter_context(draft.open("wb"))
            if target.exists():
                shutil.copymode(target, draft)
            if is_named_gzip(path):
                file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
            yield file
        if durable:
            _sync(draft, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        draft.replace(target)
        if durable:
            with suppress(OSError):  # not every system can sync a folder
                _sync(target.parent, os.O_RDONLY)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` on success."""
    target = path.resolve()
    with _locked_draft(target) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            previous = draft.with_name(_PREVIOUS)
            previous.mkdir()
            target.rename(previous / target.name)
        draft.rename(target)


def remove_dead_drafts(folder: Path) -> None:
    """Remove what killed writers left in `folder`."""
    for workspace in folder.glob(f".*{_SUFFIX}"):
        with suppress(OSError):  # another writer removed it first, or this file system has no locks
            if _is_abandoned(workspace):
                _clear(workspace)


@contextmanager
def _fixed_draft(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".{target.name[:100]}.draft")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _locked_draft(target: Path) -> Iterator[Path]:
    remove_dead_drafts(target.parent)
    workspace = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex[:12]}{_SUFFIX}")
    try:
        workspace.mkdir(parents=True)
        with (workspace / _LOCK).open("wb") as lock:
            with suppress(OSError):  # this file system has no locks, so nobody removes its drafts either
                lock_descriptor(lock.fileno())
            yield workspace / _NEW
    finally:
        with suppress(OSError):  # if the previous folder cannot be put back, it is kept
            _clear(workspace)


def _is_abandoned(workspace: Path) -> bool:
    status = workspace.lstat()
    if workspace.is_symlink() or (sys.platform != "win32" and status.st_uid != os.geteuid()):
        return False  # clearing it would move somebody else's files into this folder
    has_begun = (workspace / _NEW).exists() or (workspace / _PREVIOUS).exists()
    if not has_begun and time.time() - status.st_mtime < _SECONDS_TO_LOCK:
        return False  # its writer may be about to take the lock
    with (workspace / _LOCK).open("ab") as lock:
        return lock_descriptor(lock.fileno(), blocking=False)


def _clear(workspace: Path) -> None:
    """A writer that stopped between its two renames has the only copy of the previous folder, which is put back."""
    if (workspace / _NEW).exists():
        for previous in workspace.glob(f"{_PREVIOUS}/*"):
            if not (target := workspace.with_name(previous.name)).exists():
                previous.rename(target)
    shutil.rmtree(workspace, ignore_errors=True)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
