"""Checks of a command's inputs and output, which come before any slow work."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from ..errors import ClusterlinkError, bad_input
from ..io.documents.brat import is_annotations, text_file_of
from ..io.files import STANDARD_STREAM, source_name
from ..io.whole_writes import refuse_folder


def are_files(inputs: list[str]) -> bool:
    """Unlike a pipe, they can be read again, and never keep a reader waiting."""
    return all(name != STANDARD_STREAM and (Path(name).is_file() or Path(name).is_dir()) for name in inputs)


def check_sources(sources: Sequence[str | Path | None], output: str | None, kb: str | None = None) -> None:
    """For a command that writes documents, to standard output unless `output` names a file."""
    given = [str(source) for source in sources if source is not None]
    if given.count(STANDARD_STREAM) > 1:
        raise ClusterlinkError("Standard input can be read only once. Give '-' for one input at most.")
    check_paths(given, output or STANDARD_STREAM, kb)
    if output is not None:
        check_outside(given, output)


def check_paths(inputs: list[str], output: str | None, kb: str | None = None) -> None:
    for name in inputs:
        if name != STANDARD_STREAM and not Path(name).exists():
            raise bad_input(name, None, "there is no such file", "Check the path")
    if output is not None:
        check_overwrite(inputs, output, kb)


def check_outside(inputs: list[str], written: str | Path) -> None:
    """What is written into a folder of documents could replace one of them, or be read as one."""
    for folder in (Path(name) for name in inputs if STANDARD_STREAM not in (name, written)):
        if folder.is_dir() and Path(written).resolve().is_relative_to(folder.resolve()):
            raise bad_input(written, None, f"this is inside the input folder {folder}", "Put it outside that folder")


def check_overwrite(inputs: list[str], output: str, kb: str | None) -> None:
    """Standard input and output count as the files that the shell has opened for them."""
    if output != STANDARD_STREAM:
        refuse_folder(Path(output))
        if kb and Path(kb).is_dir() and Path(output).resolve().parent == Path(kb).resolve():
            raise bad_input(output, None, "the output would go into the index", "Write it to another folder")
    if not (written := _identity(output, sys.stdout)):
        return
    for name in _files_read([*inputs, kb] if kb else inputs):
        if _identity(name, sys.stdin) != written:
            continue
        if output == STANDARD_STREAM:
            raise bad_input(source_name(name), None, "standard output goes to this input", "Send it to another file")
        raise bad_input(output, None, "the output would replace an input", "Give it another name")


def _files_read(inputs: Iterable[str]) -> Iterator[str | Path]:
    for name in inputs:
        yield name
        if is_annotations(name) and (text_file := text_file_of(name)):
            yield text_file
        if name != STANDARD_STREAM and Path(name).is_dir():
            yield from Path(name).rglob("*")


def _identity(name: str | Path, standard: TextIO | None) -> tuple[int, int] | None:
    """What tells one regular file from another, under whatever name. None for anything else."""
    try:
        status = os.fstat(standard.fileno()) if name == STANDARD_STREAM and standard else Path(name).stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
