"""`clusterlink index`"""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..kb.build import write_index
from ..kb.cache import entities_of
from ..kb.index import Index
from .terminal import counted, messages, printable


def index(
    kbs: Annotated[list[str], typer.Argument(metavar="KB", help="JSON Lines, CSV, TSV or OBO, gzipped or not.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
) -> None:
    """Build an index that opens at once and can be copied to other machines."""
    with counted(chain(*map(entities_of, kbs)), "Indexing", "entities") as entities:
        write_index(entities, output)
    built = Index(output)
    messages.print(printable(f"Indexed {len(built):,} entities with {len(built.names):,} names in {output}"))
