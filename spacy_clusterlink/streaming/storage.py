"""A stream's state as one checksummed file, in a folder that has one writer at a time."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import lock_descriptor

from ..errors import ClusterlinkError, bad_input, too_new
from ..io.whole_writes import whole_file

STATE_FILE = "stream.state"
LOCK_FILE = "lock"  # it has content once a stream is stored, so that a lost state is not taken for a new folder
CHECKPOINT_FILE, SPOOL_FILE = "checkpoint.state", "output.part"  # of an unfinished run on files

_FORMAT = "spacy-clusterlink stream"
_VERSION = 3  # in 1, the `names` encoder has no edition. In 2, there are no edits, counts or contexts.
_VALUES = "values.json"
_LONGEST_HEADER = 1000  # bytes

State = dict[str, Any]


def damaged(source: object, fault: str = "the stored stream is damaged") -> ClusterlinkError:
    return bad_input(source, None, fault, "Restore the folder from a backup, or start a new stream in another")


def state_bytes(state: State) -> bytes:
    return b"".join(_parts(state))


def _parts(state: State) -> tuple[bytes, memoryview]:
    """A line of JSON with the version and a checksum, then an `.npz` archive of the arrays and the other values."""
    values = dict(state)
    arrays: dict[str, Any] = {}
    for part, fields in state.items():
        if isinstance(fields, dict):
            values[part] = {name: value for name, value in fields.items() if not isinstance(value, np.ndarray)}
            arrays |= {f"{part}/{name}": value for name, value in fields.items() if name not in values[part]}
    arrays[_VALUES] = np.frombuffer(json.dumps(values).encode(), np.uint8)
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    header = {"format": _FORMAT, "version": _VERSION, "sha256": sha256(archive.getbuffer()).hexdigest()}
    if state.get("edits"):
        header["edits"] = state["edits"]
    return json.dumps(header).encode() + b"\n", archive.getbuffer()


def parsed_state(content: bytes, source: object) -> State:
    file = io.BytesIO(content)  # neither this nor the view copies a large state
    first_line = file.readline()
    archive = memoryview(content)[len(first_line) :]
    try:
        header = json.loads(first_line)
    except (ValueError, RecursionError):
        raise damaged(source) from None
    if not isinstance(header, dict) or header.get("format") != _FORMAT or type(header.get("version")) is not int:
        raise damaged(source)
    if header["version"] > _VERSION:
        raise too_new(source, "stream", header["version"], _VERSION)
    if header["version"] < 1 or header.get("sha256") != sha256(archive).hexdigest():
        raise damaged(source)
    with np.load(file, allow_pickle=False) as arrays:
        state = json.loads(arrays[_VALUES].tobytes())
        for key in set(arrays.files) - {_VALUES}:
            part, _, name = key.partition("/")
            state[part][name] = arrays[key]
    # The checksum does not cover the first line.
    if header.get("edits", 0) != state.get("edits", 0) or ("edits" in state and header["version"] < 3):
        raise damaged(source)
    return state | {"checksum": header["sha256"]}


def read_state(file: Path) -> State | None:
    try:
        return parsed_state(file.read_bytes(), file)
    except (FileNotFoundError, NotADirectoryError):
        return None


def stored_edits(file: Path) -> int:
    """How many edits a stored stream has had. Only its first line is read."""
    try:
        with file.open("rb") as content:
            return json.loads(content.readline(_LONGEST_HEADER)).get("edits", 0)
    except (FileNotFoundError, ValueError, AttributeError):
        return 0


def write_state(file: Path, state: State) -> None:
    parts = _parts(state)
    with whole_file(file, durable=True) as draft:
        draft.writelines(parts)


class StateFolder:
    """A folder that this process has locked."""

    def __init__(self, path: Path, lock: IO[bytes]) -> None:
        self.path, self._lock = path, lock

    def read(self) -> State | None:
        state = read_state(self.path / STATE_FILE)
        if state is None and self._lock.seek(0, io.SEEK_END):
            raise damaged(self.path / STATE_FILE, "the stored stream is missing")
        return state

    def write(self, state: State) -> None:
        write_state(self.path / STATE_FILE, state)
        if not self._lock.seek(0, io.SEEK_END):
            self._lock.write(f"This folder holds a stream, in {STATE_FILE}.\n".encode())

    def remove_run(self) -> None:
        """Remove the files of a run, and any draft that a kill left."""
        for name in (CHECKPOINT_FILE, SPOOL_FILE, f".{CHECKPOINT_FILE}.draft"):
            (self.path / name).unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[StateFolder]:
    """The system drops the lock when its process dies, so none is ever stale."""
    if path.exists() and not path.is_dir():
        raise bad_input(path, None, "this is a file", "Name a folder for the stream's state")
    path.mkdir(parents=True, exist_ok=True)
    with (path / LOCK_FILE).open("ab", buffering=0) as lock:
        if not lock_descriptor(lock.fileno(), blocking=False):  # FileLock may empty or delete the file
            cure = "Wait for it to end, or use another folder"
            raise bad_input(path, None, "another process is writing to this state", cure)
        yield StateFolder(path, lock)
