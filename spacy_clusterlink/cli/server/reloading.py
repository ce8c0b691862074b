"""Keep the linker current. A new one is opened beside the old, and takes its place only once it has linked."""

import gc
import logging
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...errors import ClusterlinkError
from ...kb.cache import paths_of
from ..linker_flags import LinkerFlags, OpenLinker
from ..terminal import messages
from .entities import entity_count, search_entities
from .logs import log_failure
from .metrics import Metrics

_POLL_SECONDS = 0.5

logger = logging.getLogger(__name__)

Stamps = dict[str, tuple[int, int, int]]  # by file: its inode, its size and the time of its last change


class CurrentLinker:
    """A request reads `opened` once, and so keeps one linker to its end."""

    def __init__(self, flags: LinkerFlags, state: Path | None, metrics: Metrics) -> None:
        self._flags, self._metrics = flags, metrics
        self._state = state and state.resolve()  # it may lie in the model's folder, and changes with every request
        self._paths = self._sources()
        self._tried = self._stamps()
        self._use(_warm(flags.open()))

    @contextmanager
    def watched(self) -> Iterator[None]:
        stop = threading.Event()
        threading.Thread(target=self._watch, args=[stop], daemon=True).start()  # an exit waits for no indexing
        try:
            yield
        finally:
            stop.set()

    def _use(self, opened: OpenLinker) -> None:
        self.opened = opened
        self._metrics.entities.set(entity_count(opened))

    def _watch(self, stop: threading.Event) -> None:
        latest, is_retiring = self._tried, False
        while not stop.wait(_POLL_SECONDS):
            if is_retiring:  # a linker holds cycles, which keep its index mapped. By now its requests have ended.
                gc.collect()
            previous, latest = latest, self._stamps()
            is_retiring = latest == previous != self._tried  # files that still change are being written
            if is_retiring:
                self._reload()

    def _reload(self) -> None:
        try:
            with suppress(ClusterlinkError):  # opening gives the same error
                self._paths = self._sources()
            self._tried = self._stamps()
            opened = _warm(self._flags.open())
        except Exception as error:
            self._metrics.reload_failed.set(1)
            if isinstance(error, ClusterlinkError | OSError):
                logger.warning("The server keeps its KB and model, because the changed ones do not open. %s", error)
            else:
                log_failure("The server keeps its KB and model. Opening the changed ones failed", error)
            return
        if self._stamps() == self._tried:  # or else it may be made of two versions, and the next look opens it again
            self._use(opened)
            self._metrics.reloads.inc()
            self._metrics.reload_failed.set(0)
            messages.print(f"Took up a change. The KB has {entity_count(opened):,} entities.")

    def _sources(self) -> list[Path]:
        flags = self._flags
        paths = [Path(name) for name in (flags.model, flags.ignore_names) if name is not None]
        return paths + ([] if flags.kb is None else paths_of(flags.kb))

    def _stamps(self) -> Stamps:
        stamps = {}
        for file in self._files(self._paths):
            with suppress(OSError):  # a missing file is a change too
                status = file.stat()
                stamps[str(file)] = status.st_ino, status.st_size, status.st_mtime_ns
        return stamps

    def _files(self, paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            if os.path.isfile(path):  # noqa: PTH113 (Path's own raises where it may not look)
                yield path
            for folder, subfolders, names in os.walk(path):
                subfolders[:] = filter(_is_content, subfolders)
                if self._state is None or Path(os.path.realpath(folder)) != self._state:
                    yield from (Path(folder, name) for name in filter(_is_content, names))


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name != "__pycache__"


def _warm(opened: OpenLinker) -> OpenLinker:
    """Much is read or built on first use. No request should wait for that, or be the one to find it broken."""
    names = [index.canonical_name(0) for index in opened.linker.indexes() if len(index)]
    text = f"{' and '.join(names)} were misspeled."[: opened.max_length]
    list(opened.linker.link([text, {"text": text, "spans": [{"start": 0, "end": len(text)}]}]))
    search_entities(opened, text, 1, None)
    return opened
