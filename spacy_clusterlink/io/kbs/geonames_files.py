"""The files of GeoNames' dump. They have no header and no quoting, and the larger ones come zipped."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast
from zipfile import BadZipFile, ZipFile

from ...errors import ClusterlinkError, bad_input, first_sentence
from ..files import TextFile, open_bytes, read_errors
from ..tables import HEADER_SEARCH_LINES

ZIP_MAGIC = b"PK\x03\x04"


class Layout(NamedTuple):
    row: re.Pattern[str]  # how one starts
    width: int


_CELL, _NUMBER = r"[^\t\n]*\t", r"[-+\d.,eE \xa0\u202f]*\t"
PLACES = Layout(re.compile(rf"\d+\t(?:{_CELL}){{3}}(?:{_NUMBER}){{2}}[A-Z]?\t(?:{_CELL}){{7}}{_NUMBER}"), 19)
COUNTRIES = Layout(re.compile(rf"[A-Z]{{2}}\t[A-Z]{{3}}\t\d+\t(?:{_CELL}){{4}}{_NUMBER}[A-Z]{{2}}\t"), 17)
DIVISIONS = Layout(re.compile(r"[A-Z]{2}\.[^\t\n]+\t[^\t\n]*\t[^\t\n]*\t\d+\s*$"), 4)

_CODE_FILES = {"countryinfo.txt": COUNTRIES, "admin1codesascii.txt": DIVISIONS, "admin2codes.txt": DIVISIONS}
_CURE = "Download the file again, and keep its tabs"


def layout_of(head: str, lines: int = 1) -> Layout | None:
    """That of a row among the first `lines`, not counting comments."""
    rows = [line for line in head.split("\n") if line.strip() and not line.lstrip("\ufeff").startswith("#")][:lines]
    return next((layout for row in rows for layout in (PLACES, COUNTRIES, DIVISIONS) if layout.row.match(row)), None)


def code_files_beside(path: Path) -> dict[Path, Layout]:
    """The lists that give the ids of countries and divisions."""
    files = sorted(path.parent.glob("*.[Tt][Xx][Tt]*"))
    return {
        file: layout
        for file in files
        if (layout := _CODE_FILES.get(file.name.lower().removesuffix(".gz"))) and file.is_file()
    }


def is_zipped_dump(path: Path) -> bool:
    """A damaged archive that is not named as a zip file is likelier to be a workbook."""
    try:
        return any(True for _ in _texts(path))
    except ClusterlinkError:
        if path.suffix.lower() == ".zip":
            raise
        return False


def rows_of(path: Path, layout: Layout, holding: str = "") -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each row that has the text `holding`. Lines above the first row are titles."""
    for text in _texts(path):
        with _zip_errors(path):
            is_below_titles = False
            for number, line in text.lines():
                if holding not in line:
                    continue
                if layout.row.match(line) and len(cells := line.rstrip("\n").split("\t")) >= layout.width:
                    is_below_titles = True
                    yield f"{text.source}, line {number}", cells
                elif not (holding or _is_filler(line, is_title=not is_below_titles and number <= HEADER_SEARCH_LINES)):
                    raise bad_input(text.source, number, "this row of GeoNames is cut short or damaged", _CURE)


def _is_filler(line: str, *, is_title: bool) -> bool:
    return not line.strip() or line.startswith("#") or (is_title and not any(map(str.isdecimal, line.split("\t"))))


def _texts(path: Path) -> Iterator[TextFile]:
    """The file, or the lists of places within a zip file, which also holds a readme."""
    with open_bytes(path) as raw, _zip_errors(path):
        if not raw.peek(4).startswith(ZIP_MAGIC):
            yield TextFile(str(path), raw)
            return
        with read_errors(str(path)), ZipFile(raw) as archive:
            for name in archive.namelist():
                if name.lower().endswith(".txt") and not name.startswith("__MACOSX/"):
                    with archive.open(name) as member:
                        text = TextFile(f"{path}, {name}", cast(io.BufferedReader, member))
                        if layout_of(text.head()) is PLACES:
                            yield text


@contextmanager
def _zip_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, RuntimeError) as error:  # the second is for a password or an unknown compression
        fault = f"the zip file cannot be read ({first_sentence(error)})"
        raise bad_input(path, None, fault, "It may be cut short. Download it again, or unpack it") from None
