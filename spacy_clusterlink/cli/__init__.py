"""The `clusterlink` command."""

import gc
import io
import os
import signal
import sys
import tempfile
from typing import Annotated

import typer

from ..about import __version__
from ..errors import ClusterlinkError, bad_input
from .cluster import cluster
from .convert import convert
from .evaluate import evaluate
from .export import export
from .index import index
from .learn import learn
from .link import link
from .report import report
from .serve import serve
from .stream_edits import stream
from .terminal import printable, show_messages

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (index, link, learn, cluster, evaluate, convert, report, export, serve):
    app.command()(command)
app.add_typer(stream, name="stream")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Link the mentions in documents to the entities of any knowledge base (KB), or cluster them without one."""


def main() -> None:
    gc.freeze()  # what has been imported lasts to the end, and need not be swept
    run(app)


def run(commands: typer.Typer) -> None:
    show_messages()
    if isinstance(sys.stdout, io.TextIOWrapper):  # tables, on a terminal that lacks some characters
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are removed
    try:
        try:
            commands(prog_name="clusterlink")
        except SystemExit:  # even success ends this way
            sys.stdout.flush()
            raise
    except ClusterlinkError as error:
        _fail(str(error))
    except BrokenPipeError:
        _drop_unwritten()
        sys.exit(1)
    except OSError as error:
        _drop_unwritten()
        cure = "Check the path, its permissions and the disk's free space"
        if error.filename and error.filename == tempfile.tempdir:
            cure = "Set TMPDIR to a folder with room"
        _fail(str(bad_input(error.filename or "the output", None, str(error.strerror or error), cure)))


def _drop_unwritten() -> None:
    """Python flushes standard output as it exits, and a second failure there would change the status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
