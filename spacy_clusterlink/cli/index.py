"""`clusterlink index`"""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..kb.add import add_to_index
from ..kb.build import write_index
from ..kb.cache import entities_of, placed_entities_of
from ..kb.grown import GrownIndex, load_index
from .terminal import counted, messages, printable


def index(
    kbs: Annotated[list[str], typer.Argument(metavar="KB", help="JSON Lines, CSV, TSV or OBO, gzipped or not.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    add: Annotated[bool, typer.Option("--add", help="Add entities and aliases to the index that is in DIR.")] = False,
) -> None:
    """Build an index that opens at once and can be copied to other machines."""
    if add:
        return _add(kbs, output)
    with counted(chain(*map(entities_of, kbs)), "Indexing", "entities") as entities:
        write_index(entities, output)
    built = load_index(output)
    messages.print(printable(f"Indexed {len(built):,} entities with {len(built.names):,} names in {output}"))


def _add(kbs: list[str], output: Path) -> None:
    with counted(chain(*map(placed_entities_of, kbs)), "Adding", "entities") as rows:
        added = add_to_index(rows, output)
    if not any(added):
        messages.print(printable(f"Nothing to add: {output} already has it all"))
        return
    parts = []
    if added.entities:
        parts.append(f"{_count(added.entities, 'new entity')} with {_count(added.names, 'name')}")
    if added.changed:
        parts.append(f"{_count(added.aliases, 'alias')} to {_count(added.changed, 'known entity')}")
    grown = load_index(output)
    messages.print(printable(f"Added {', and '.join(parts)}. {output} now has {_count(len(grown), 'entity')}"))
    if isinstance(grown, GrownIndex) and len(grown.names) > 2 * len(grown.base.names):
        cure = f"Run 'clusterlink index {output} --output {output}' to learn from them too"
        messages.print(printable(f"Most of its names were added after its word statistics were taken. {cure}."))


def _count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"
