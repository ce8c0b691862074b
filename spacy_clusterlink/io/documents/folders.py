"""Turn the inputs that a user names into the files that hold documents."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...errors import OnBad, bad_input
from ..files import STANDARD_STREAM, source_name
from .brat import CONFIGURATION, is_annotations, text_file_of

_LISTED = 10

logger = logging.getLogger(__name__)


def document_files(inputs: Iterable[str | Path], bad: OnBad) -> Iterator[str | Path]:
    """A folder stands for everything below it, in order of name."""
    for path in _without_brat_texts(list(inputs)):
        if path == STANDARD_STREAM or not Path(path).is_dir():
            yield path
            continue
        passed: list[Path] = []
        is_empty = True
        for file in _below(Path(path), (), passed, bad):
            is_empty = False
            yield file
        if passed:
            names = ", ".join(source_name(entry.relative_to(path)) for entry in passed[:_LISTED])
            more = f" and {len(passed) - _LISTED:,} more" if len(passed) > _LISTED else ""
            logger.warning("%s: passed over as hidden, or as no documents: %s%s.", source_name(path), names, more)
        if is_empty:
            bad(bad_input(source_name(path), None, "the folder holds no documents", "Check the path"))


def _without_brat_texts(paths: list[str | Path]) -> list[str | Path]:
    """They are read with their annotations."""
    texts = {text_file_of(path) for path in paths if is_annotations(path)}
    return [path for path in paths if Path(path) not in texts] if texts else paths


def _below(folder: Path, above: tuple[Path, ...], passed: list[Path], bad: OnBad) -> Iterator[Path]:
    try:
        entries: list[str | Path] = [*sorted(folder.iterdir(), key=lambda entry: entry.name)]
    except OSError as error:
        bad(bad_input(source_name(folder), None, f"cannot be read ({error.strerror})", "Check its permissions"))
        return
    above = (*above, folder.resolve())
    for entry in map(Path, _without_brat_texts(entries)):
        if _is_no_document(entry) or (entry.is_dir() and entry.resolve() in above):
            passed.append(entry)
        elif entry.is_dir():
            yield from _below(entry, above, passed, bad)
        else:
            yield entry


def _is_no_document(path: Path) -> bool:
    """Hidden files, what editors, systems and Spark jobs leave behind, brat's settings, and pipes and devices."""
    is_litter = path.name.startswith((".", "~$")) or path.name.lower() in (
        "__macosx",
        "thumbs.db",
        "desktop.ini",
        "_success",
        "_metadata",
        "_common_metadata",
    )
    return is_litter or path.name in CONFIGURATION or (path.exists() and not (path.is_file() or path.is_dir()))
