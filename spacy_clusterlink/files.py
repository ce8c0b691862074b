"""Read text files however they were saved, and write files and folders whole or not at all."""

import codecs
import gzip
import io
import json
import logging
import os
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from .errors import bad_input

STANDARD_STREAM = "-"
MAX_LINE_LENGTH = 100_000_000

_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED = re.compile("[\udc80-\udcff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

logger = logging.getLogger(__name__)

Lines = Iterable[tuple[int, str]]


def source_name(path: str | Path) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fsencode(path).decode(errors="replace")


def format_suffix(path: str | Path) -> str:
    """The suffix in lower case, ignoring ".gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """Numbered lines of a plain or gzipped file in UTF-8, UTF-16 or cp1252. Line ends become "\\n"."""
    source, number = source_name(path), 0
    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(Path(path).open("rb"))
            if not hasattr(raw, "peek"):
                raw = io.BufferedReader(raw)
            if raw.peek(2).startswith(_GZIP_MAGIC):
                raw = stack.enter_context(gzip.open(raw))
            text = io.TextIOWrapper(raw, _encoding(raw.peek(4)[:4]), errors="surrogateescape")
            stack.callback(text.detach)
            lines = enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1)
            for number, line in _checked(source, lines):
                yield number, line
    except FileNotFoundError:
        raise bad_input(source, None, "there is no such file", "Check the path") from None
    except IsADirectoryError:
        raise bad_input(source, None, "this is a folder", "Name the files inside it") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise bad_input(source, number + 1, "the gzip data is cut short or damaged", "Copy the file again") from None
    except UnicodeError:
        raise bad_input(source, number + 1, "the text cannot be decoded", "Save the file as UTF-8") from None
    except OSError as error:
        raise bad_input(source, None, f"cannot be read ({error.strerror})", "Check its permissions") from None


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if head[1::2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if head[::2] == b"\0\0" else "utf-8"


def _checked(source: str, lines: Lines) -> Iterator[tuple[int, str]]:
    """Refuse what is not text. The first line beyond ASCII decides between UTF-8 and cp1252."""
    is_cp1252: bool | None = None
    for number, line in lines:
        if len(line) > MAX_LINE_LENGTH:
            raise bad_input(source, number, f"the line is over {MAX_LINE_LENGTH:,} characters", "Split it")
        if "\0" in line:
            raise bad_input(source, number, "this is binary data, not text", "Save the file as UTF-8 text")
        if not line.isascii():
            undecoded = bool(_UNDECODED.search(line))
            if is_cp1252 is None:
                is_cp1252 = undecoded
                if is_cp1252:
                    logger.warning("%s, line %d: not UTF-8, so the file is read as cp1252.", source, number)
            if undecoded != is_cp1252:
                raise bad_input(source, number, "the file mixes text encodings", "Save all of it as UTF-8")
            if is_cp1252:
                line = line.encode("utf-8", "surrogateescape").decode("cp1252")
            line = line.removeprefix("\ufeff")  # on any line, because files get concatenated
        yield number, line


def first_filled(lines: Iterator[tuple[int, str]]) -> tuple[str, Iterator[tuple[int, str]]]:
    """The first line that is not blank, and all the lines, that one included."""
    head = []
    for numbered in lines:
        head.append(numbered)
        if numbered[1].strip():
            return numbered[1].strip(), (line for part in (head, lines) for line in part)
    return "", iter(head)


def json_objects(source: str, lines: Lines) -> Iterator[tuple[int, dict[str, Any]]]:
    cure = "Write one complete JSON object on each line"
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if _ESCAPED_SURROGATE.search(line):
                json.dumps(record, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise bad_input(source, number, f"invalid JSON at column {error.pos + 1} ({error.msg})", cure) from None
        except UnicodeEncodeError:
            raise bad_input(source, number, "a \\u escape holds half of a character", "Remove it") from None
        except (RecursionError, ValueError):
            raise bad_input(source, number, "the JSON is too deep, or a number too long", "Simplify it") from None
        if not isinstance(record, dict):
            raise bad_input(source, number, "this is JSON, but not an object", cure)
        yield number, record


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
