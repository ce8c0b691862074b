"""Read text from files and pipes, plain or gzipped."""

import codecs
import gzip
import io
import logging
import math
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import charset_normalizer

from ..errors import ClusterlinkError, OnBad, bad_input, refuse

STANDARD_STREAM = "-"
MAX_LINE_LENGTH = 100_000_000
SPOILED = "\0"  # marks a line that was reported as bad, so that a reader can drop the document that it is part of

_GZIP_MAGIC = b"\x1f\x8b"
_SAMPLE = re.compile(rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff|[\x80-\xff].{0,1000}[\x80-\xbf]{0,3}")
_UNDECODED = re.compile("[\udc80-\udcff]")
_BEYOND_ASCII = re.compile("[^\0-\x7f].*")  # to the end of its line
_BLANK = " \t\r\n\f\v\xa0\ufeff"
_CHUNK = 1 << 16

logger = logging.getLogger(__name__)

Lines = Iterable[tuple[int, str]]


def source_name(path: str | Path) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fsencode(path).decode(errors="replace")


def is_named_gzip(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".gz"


def format_suffix(path: str | Path) -> str:
    """The suffix in lower case, ignoring ".gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """Numbered lines of a plain or gzipped file in UTF-8, UTF-16 or cp1252. Line ends become "\\n"."""
    with open_text(path) as text:
        yield from text.lines()


@contextmanager
def open_text(path: str | Path) -> Iterator["TextFile"]:
    with open_bytes(path) as raw:
        yield TextFile(source_name(path), raw)


@contextmanager
def open_bytes(path: str | Path) -> Iterator[io.BufferedReader]:
    """A file or standard input, unpacked if it is gzipped. Read it within `read_errors`."""
    with ExitStack() as stack:
        with read_errors(source_name(path)):
            raw: Any = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(Path(path).open("rb"))
            if not hasattr(raw, "peek"):
                raw = io.BufferedReader(raw)
            if raw.peek(2).startswith(_GZIP_MAGIC):  # smart_open goes by the name, which a pipe lacks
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


def _encoding_of(block: bytes) -> str:
    """The encoding of a block's byte-order mark, or of its first line beyond ASCII."""
    # Left to judge how natural the text looks, the library takes "5 ± 2" in UTF-8 for cp1252, and "naïve" in cp1252
    # for Arabic. With three encodings and one character to judge, it goes by which of them can decode the bytes.
    match = charset_normalizer.from_bytes(
        next(_SAMPLE.finditer(block))[0],
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    return match.encoding if match else "utf_8"


def _is_utf_8(line: re.Match[str]) -> bool:
    """Of text that was decoded as cp1252."""
    return not _UNDECODED.search(line[0].encode("cp1252").decode(errors="surrogateescape"))


class TextFile:
    """Text whose start can be looked at, before all of it is taken once, as `lines` or as `chunks`."""

    def __init__(self, source: str, raw: io.BufferedReader, *, keep_line_ends: bool = False) -> None:
        self.source = source
        self._head, self._rest = "", self._read(raw, keep_line_ends)
        self._is_cp1252 = self._must_name_encoding = False

    def opening(self) -> str:
        """The start of the first line that is not blank. A pipe need not have sent more than that line."""
        while "\n" not in self._head.lstrip(_BLANK) and self._extend_head():
            pass
        return self._head.lstrip(_BLANK).partition("\n")[0].strip()

    def head(self) -> str:
        """The first 65,536 characters or more, for telling formats apart. They are not checked."""
        while self._extend_head():
            pass
        return self._head.lstrip(_BLANK)

    def lines(self, bad: OnBad = refuse) -> Iterator[tuple[int, str]]:
        """Numbered lines. If `bad` returns, a line that is too long or is not text comes with `SPOILED` in it."""
        for number, line in enumerate(self._split_lines(), 1):
            if len(line) > MAX_LINE_LENGTH:
                bad(bad_input(self.source, number, f"the line is over {MAX_LINE_LENGTH:,} characters", "Split it"))
                line = SPOILED + "\n"
            elif "\0" in line or not line.isascii():
                line = line.removeprefix("\ufeff")  # a mark may open any line, because files get joined
                if (position := self._first_flaw(line)) is not None:
                    bad(self._not_text(line[position], number))
                    line = line[:position] + SPOILED + line[position + 1 :]
            yield number, line

    def chunks(self) -> Iterator[str]:
        """The text in pieces of bounded size, however long its lines are. A byte-order mark is dropped."""
        number = 1
        for chunk in chain([(self._head or next(self._rest, "")).removeprefix("\ufeff")], self._rest):
            if (position := self._first_flaw(chunk)) is not None:
                yield chunk[:position]
                raise self._not_text(chunk[position], number + chunk.count("\n", 0, position))
            yield chunk
            number += chunk.count("\n")

    def _read(self, raw: io.BufferedReader, keep_line_ends: bool) -> Iterator[str]:
        line_ends, number = io.IncrementalNewlineDecoder(None, translate=not keep_line_ends), 1
        with read_errors(self.source, lambda: number):
            for chunk in self._decoded(raw):
                if chunk := line_ends.decode(chunk):
                    yield chunk
                    number += chunk.count("\n")
        if last := line_ends.decode("", final=True):
            yield last

    def _decoded(self, raw: io.BufferedReader) -> Iterator[str]:
        """A file may be ASCII for megabytes, so its encoding is asked for at the first block that is not."""
        blocks = iter(partial(raw.read1, _CHUNK), b"")
        for block in blocks:
            if block.isascii():
                yield block.decode()
                continue
            if not block.endswith((b"\n", b"\n\0")):  # it may end inside a character
                block += raw.readline(_CHUNK)
            encoding = _encoding_of(block)
            self._is_cp1252 = self._must_name_encoding = encoding == "cp1252"
            yield from codecs.iterdecode(chain([block], blocks), encoding, "surrogateescape")
            return

    def _extend_head(self) -> bool:
        more = next(self._rest, "") if len(self._head) < _CHUNK else ""
        self._head += more
        return bool(more)

    def _split_lines(self) -> Iterator[str]:
        """A line that is too long comes as soon as that is known, without the rest of it."""
        pieces: list[str] = []
        length = 0
        for chunk in chain([self._head], self._rest):
            *ends, start = chunk.split("\n")
            for end in ends:
                if length <= MAX_LINE_LENGTH:
                    yield "".join([*pieces, end, "\n"])
                pieces, length = [], 0
            if length <= MAX_LINE_LENGTH:
                pieces.append(start)
                if (length := length + len(start)) > MAX_LINE_LENGTH:
                    yield "".join(pieces)
        if 0 < length <= MAX_LINE_LENGTH:
            yield "".join(pieces)

    def _first_flaw(self, text: str) -> int | None:
        """Where the first NUL or undecoded byte is, or the first line of UTF-8 in a file of cp1252."""
        sound = text.partition("\0")[0]
        if not sound.isascii() and (undecoded := _UNDECODED.search(sound)):
            return undecoded.start()
        if self._is_cp1252 and (foreign := next(filter(_is_utf_8, _BEYOND_ASCII.finditer(sound)), None)):
            return foreign.start()
        if len(sound) < len(text):
            return len(sound)
        if self._must_name_encoding:
            self._must_name_encoding = False
            logger.warning("%s: this is not UTF-8, so it is read as cp1252.", self.source)
        return None

    def _not_text(self, flaw: str, line: int) -> ClusterlinkError:
        if flaw == "\0":
            fault = "this is binary data, or UTF-16 with no byte-order mark"
            return bad_input(self.source, line, fault, "Save the file as UTF-8 text")
        fault = "the file mixes text encodings, or is not in UTF-8, UTF-16 or cp1252"
        return bad_input(self.source, line, fault, "Save all of it as UTF-8")
