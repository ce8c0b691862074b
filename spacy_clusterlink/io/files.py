"""Read text files however they were saved, and write files and folders whole or not at all."""

import codecs
import gzip
import io
import logging
import os
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..errors import ClusterlinkError, OnBad, bad_input, refuse

STANDARD_STREAM = "-"
MAX_LINE_LENGTH = 100_000_000

_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\0-\x7f]")
_XML_ENCODING = re.compile(rb"""<\?xml[ -=?-~]*?encoding *= *["']([-\w]+)""")
_GUESSED_ENCODINGS = ("utf", "ascii", "cp1252", "idna", "punycode", "unicode", "raw")
_BLANK = " \t\r\n\f\v\xa0\ufeff"
_CHUNK = 1 << 16

logger = logging.getLogger(__name__)

Lines = Iterable[tuple[int, str]]


def source_name(path: str | Path) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fsencode(path).decode(errors="replace")


def format_suffix(path: str | Path) -> str:
    """The suffix in lower case, ignoring ".gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """Numbered lines of a plain or gzipped file in UTF-8, UTF-16 or cp1252. Line ends become "\\n"."""
    with open_text(path) as text:
        yield from text.lines()


@contextmanager
def open_text(path: str | Path) -> Iterator["TextFile"]:
    with open_bytes(path) as raw, TextFile(source_name(path), raw) as text:
        yield text


@contextmanager
def open_bytes(path: str | Path) -> Iterator[io.BufferedReader]:
    """A file or standard input, unpacked if it is gzipped. Read it within `read_errors`."""
    with ExitStack() as stack:
        with read_errors(source_name(path)):
            raw: Any = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(Path(path).open("rb"))
            if not hasattr(raw, "peek"):
                raw = io.BufferedReader(raw)
            if raw.peek(2).startswith(_GZIP_MAGIC):
                raw = stack.enter_context(gzip.open(raw))
                raw.peek(1)
        yield raw


@contextmanager
def read_errors(source: str, line: Callable[[], int] = lambda: 1) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise bad_input(source, None, "there is no such file", "Check the path") from None
    except IsADirectoryError:
        raise bad_input(source, None, "this is a folder", "Name the files inside it") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise bad_input(source, line(), "the gzip data is cut short or damaged", "Copy the file again") from None
    except UnicodeError:
        raise bad_input(source, line(), "the text cannot be decoded", "Save the file as UTF-8") from None
    except OSError as error:
        raise bad_input(source, None, f"cannot be read ({error.strerror})", "Check its permissions") from None


class TextFile:
    """Text whose start can be looked at, before all of it is taken once, as `lines` or as `chunks`."""

    def __init__(self, source: str, raw: io.BufferedReader, *, keep_line_ends: bool = False) -> None:
        self.source = source
        self._encoding = _encoding(raw.peek(200)[:200])
        self._text = io.TextIOWrapper(raw, self._encoding, "surrogateescape", "" if keep_line_ends else None)
        self._head, self._number = "", 0
        self._is_cp1252: bool | None = None

    def __enter__(self) -> "TextFile":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ValueError):  # closed already
            self._text.detach()

    def opening(self) -> str:
        """The start of the first line that is not blank. A pipe need not have sent more than that line."""
        with self._errors():
            pieces, size = [self._head], len(self._head)
            while not pieces[-1].strip(_BLANK) and size < _CHUNK and (piece := self._text.readline(_CHUNK)):
                pieces.append(piece)
                size += len(piece)
        self._head = "".join(pieces)
        return self._head.lstrip(_BLANK).partition("\n")[0].strip()

    def head(self) -> str:
        """The first 65,536 characters or more, for telling formats apart. They are not checked."""
        with self._errors():
            self._head += self._text.read(max(0, _CHUNK - len(self._head)))
        return self._head.lstrip(_BLANK)

    def lines(self, bad: OnBad = refuse) -> Iterator[tuple[int, str]]:
        with self._errors():
            read = partial(self._text.readline, MAX_LINE_LENGTH + 1)
            head = self._head if self._head.endswith("\n") else self._head + read()
            for line in chain(io.StringIO(head) if "\n" in head[:-1] else [head] if head else [], iter(read, "")):
                self._number += 1
                try:
                    if len(line) > MAX_LINE_LENGTH:
                        fault = f"the line is over {MAX_LINE_LENGTH:,} characters"
                        raise bad_input(self.source, self._number, fault, "Split it")
                    if "\0" in line or not line.isascii():
                        # A mark may open any line, because files get concatenated.
                        line = self._checked(line, self._number, bad is refuse).removeprefix("\ufeff")
                except ClusterlinkError as error:
                    bad(error)
                    while line and not line.endswith("\n"):
                        line = self._text.readline(_CHUNK)
                else:
                    yield self._number, line

    def chunks(self) -> Iterator[str]:
        """The text in pieces of bounded size, however long its lines are. A byte-order mark is dropped."""
        with self._errors():
            read = partial(self._text.read, _CHUNK)
            for chunk in chain([(self._head or read()).removeprefix("\ufeff")], iter(read, "")):
                yield self._checked(chunk, self._number + 1) if "\0" in chunk or not chunk.isascii() else chunk
                self._number += chunk.count("\n")

    def _errors(self) -> AbstractContextManager[None]:
        return read_errors(self.source, lambda: self._number + 1)

    def _checked(self, text: str, first_line: int, is_strict: bool = True) -> str:
        """Refuse what is not text. The first piece beyond ASCII decides between UTF-8 and cp1252."""

        def line(position: int) -> int:
            return first_line + text.count("\n", 0, position)

        if (zero := text.find("\0")) >= 0:
            raise bad_input(self.source, line(zero), "this is binary data, not text", "Save the file as UTF-8 text")
        undecoded = _UNDECODED.search(text)
        place = undecoded.start() if undecoded else 0
        if undecoded and self._encoding != "utf-8":
            raise bad_input(self.source, line(place), f"the text is not {self._encoding}", "Save the file as UTF-8")
        if self._is_cp1252 is None:
            self._is_cp1252 = bool(undecoded) and not _DECODED.search(text, 0, text.rfind("\n", 0, place) + 1)
            if self._is_cp1252:
                logger.warning("%s, line %d: not UTF-8, so the file is read as cp1252.", self.source, line(place))
        if not (undecoded or is_strict):  # one stray byte near the top must not cost all the sound lines below
            self._is_cp1252 = False
        if bool(undecoded) != self._is_cp1252:
            raise bad_input(self.source, line(place), "the file mixes text encodings", "Save all of it as UTF-8")
        if not undecoded:
            return text
        try:
            return text.encode("utf-8", "surrogateescape").decode("cp1252")
        except UnicodeError:
            raise bad_input(self.source, line(place), "the text cannot be decoded", "Save the file as UTF-8") from None


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if head[1:4:2] == b"\0\0":
        return "utf-16-le"
    if head[:4:2] == b"\0\0":
        return "utf-16-be"
    if declared := _XML_ENCODING.match(head):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(declared[1].decode()).name
            # Editors save a file anew without changing what it declares, so the usual encodings go by content.
            if declared[0].decode(name) == declared[0].decode() and not name.startswith(_GUESSED_ENCODINGS):
                return "utf-8" if name == "iso8859-1" else name
    return "utf-8"


def _sibling(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:12]}.tmp")


def refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise bad_input(path, None, "this is a folder", "Name a file to write")


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def whole_file(path: Path, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write beside `path` and move into place on success. A name ending in ".gz" is compressed.

    `durable` is for a sole writer that must survive a kill or a power cut: the file is synced, and the draft has
    a fixed name, so that the next try replaces it.
    """
    refuse_folder(path)
    if path.exists() and not path.is_file():  # a device or a pipe, which must not be replaced
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:100]}.draft") if durable else _sibling(target)
    try:
        with ExitStack() as stack:
            file: Any = stack.enter_context(draft.open("wb"))
            if target.exists():
                shutil.copymode(target, draft)
            if path.suffix == ".gz":
                file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
            yield file
        if durable:
            _sync(draft, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        draft.replace(target)
        if durable:
            with suppress(OSError):  # not every system can sync a folder
                _sync(target.parent, os.O_RDONLY)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` on success."""
    path = path.resolve()
    draft, previous = _sibling(path), _sibling(path)
    draft.mkdir(parents=True)
    try:
        yield draft
        if path.exists():
            path.rename(previous)
        draft.rename(path)
    finally:
        if previous.exists() and not path.exists():
            previous.rename(path)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(previous, ignore_errors=True)
