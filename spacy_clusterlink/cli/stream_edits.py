"""`clusterlink stream list`, `merge`, `split` and `forget`"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError, bad_input
from ..io.documents.writers import Format, write_documents
from ..io.files import STANDARD_STREAM
from ..run.file_run import STATE_FILES, recover, undo_unfinished_run
from ..streaming import editing
from ..streaming.storage import CHECKPOINT_FILE, LOCK_FILE, STATE_FILE, locked, read_state
from ..streaming.stream import Stream
from ..types import Record
from .terminal import messages

logger = logging.getLogger(__name__)

stream = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="See and correct the clusters of a stored stream."
)

State = Annotated[Path, typer.Option("--state", metavar="DIR", help="The stream's folder.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Clusters, as 'list' shows them.")]


@stream.command("list")
def list_(
    state: State,
    search: Annotated[str | None, typer.Option(metavar="TEXT", help="Only names that hold this, or this id.")] = None,
) -> None:
    """Print a line of JSON for each cluster in memory, largest first."""
    if (stored := read_state(state / STATE_FILE)) is None:
        raise _no_stream(state)
    _print(editing.listed(editing.opened_for_edits(stored, state), search))


@stream.command()
def merge(state: State, ids: Ids) -> None:
    """Make one cluster of several, and print it. The oldest id survives."""
    with _edited(state) as opened:
        survivor = editing.merge(opened, ids)
    _print(editing.listed(opened, survivor) or [{"id": survivor, "names": [], "mentions": 0}])  # if it is evicted


@stream.command()
def split(
    state: State,
    id_: Annotated[str, typer.Argument(metavar="ID", help="A cluster, as 'list' shows it.")],
    name: Annotated[list[str], typer.Option(metavar="TEXT", help="One of its names. Repeatable.")],
) -> None:
    """Move a name's mentions to a new cluster, and print that."""
    with _edited(state) as opened:
        new = editing.split(opened, id_, name)
    _print(editing.listed(opened, new))


@stream.command()
def forget(state: State, ids: Ids) -> None:
    """Erase clusters from the stream's folder."""
    with _edited(state) as opened:
        editing.forget(opened, ids)
    if others := sorted(path.name for path in state.iterdir() if path.name not in STATE_FILES):
        logger.warning("%s holds files that are not the stream's, which are unchanged: %s.", state, ", ".join(others))
    messages.print("Forgotten. The documents and earlier outputs are unchanged.")


@contextmanager
def _edited(path: Path) -> Iterator[Stream]:
    """One write makes the edit. A refused one changes nothing."""
    if not (path / LOCK_FILE).is_file() and not (path / STATE_FILE).is_file():
        raise _no_stream(path)
    with locked(path) as folder:
        if (stored := recover(folder).stream) is None:
            raise _no_stream(path)
        opened = editing.opened_for_edits(stored, path)
        yield opened
        undo_unfinished_run(folder)  # first, or a kill could leave its copy of a forgotten cluster
        folder.write(opened.to_state())


def _no_stream(path: Path) -> ClusterlinkError:
    if (path / CHECKPOINT_FILE).exists():
        return bad_input(path, None, "the stream's first run has not finished", "Finish it, or delete the folder")
    cure = "Give the --state of 'cluster' or 'link --discover', or a saved pipeline's streaming_coref folder"
    return bad_input(path, None, "there is no stored stream here", cure)


def _print(rows: list[Record]) -> None:
    write_documents(rows, STANDARD_STREAM, Format.JSONL)
