"""Progress bars, messages and tables. Users' text is never read as markup or as control codes."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

_UPDATE_SECONDS = 0.05

ItemT = TypeVar("ItemT")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        messages.print(prefix + printable(record.getMessage()))


def show_messages() -> None:
    """Warnings always show. Notes on progress are for a person at a terminal."""
    logger = logging.getLogger("spacy_clusterlink")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)


def _progress(shown: bool = True) -> Progress:
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and sys.stderr.isatty()),
    )


@contextmanager
def working(description: str) -> Iterator[None]:
    with _progress() as progress:
        progress.add_task(description, total=None, count="")
        yield


@contextmanager
def counted(items: Iterable[ItemT], description: str, unit: str, *, shown: bool = True) -> Iterator[Iterator[ItemT]]:
    """The items, counted on a progress bar as they are taken. Input streams, so there is no total."""
    with _progress(shown) as progress:
        task = progress.add_task(description, total=None, count="")

        def taken() -> Iterator[ItemT]:
            due = 0.0
            for count, item in enumerate(items, 1):
                if (now := time.monotonic()) >= due:
                    progress.update(task, count=f"{count:,} {unit}")
                    due = now + _UPDATE_SECONDS
                yield item

        yield taken()


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Sequence[str]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column, justify="right" if column in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(highlight=False)
    console.print(Text(printable(title), "bold"))
    console.print(table if table.rows else "No mentions.")
    console.print()
