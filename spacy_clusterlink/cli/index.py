"""`clusterlink index`"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError
from ..io.kbs.filters import Filters
from ..io.kbs.records import Placed
from ..kb.add import add_to_index
from ..kb.branches import entities_under, roots_of
from ..kb.cache import placed_entities_of, write_index_of
from ..kb.grown import GrownIndex, load_index
from .options import UnderIds
from .terminal import counted, messages, printable

_KB_HELP = "A table, Excel, JSON, OBO, MeSH XML, UMLS, RxNorm, SNOMED CT, a spaCy KB, an index, or public:NAME."


def index(
    kbs: Annotated[list[str], typer.Argument(metavar="KB", help=_KB_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    add: Annotated[bool, typer.Option("--add", help="Add entities and aliases to the index that is in DIR.")] = False,
    source: Annotated[
        list[str] | None, typer.Option(metavar="SAB", help="UMLS: keep the names from these sources, such as MSH.")
    ] = None,
    language: Annotated[
        list[str] | None, typer.Option(metavar="LAT", help="UMLS: keep these languages, or all. [default: ENG]")
    ] = None,
    semantic_type: Annotated[
        list[str] | None, typer.Option(metavar="TUI", help="UMLS: keep the concepts of these types, such as T047.")
    ] = None,
    synonym_scope: Annotated[
        list[str] | None, typer.Option(metavar="SCOPE", help="OBO: keep exact, narrow, broad or related synonyms.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="HEADING=FIELD", help="Tables: read a column as aliases, id or name.")
    ] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="MARK", help="Tables: what stands between a cell's names: | ; or a comma.")
    ] = None,
    under: UnderIds = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Download each public:NAME again.")] = False,
) -> None:
    """Build an index that opens at once and can be copied to other machines."""
    filters = Filters.chosen(source, language, semantic_type, synonym_scope, _fields(columns or []), separator)
    rows = placed_entities_of(*kbs, filters=filters, refresh=refresh)
    if roots := roots_of(under):
        rows = ((" and ".join(kbs), entity) for entity in entities_under((entity for _, entity in rows), roots))
    if add:
        return _add(rows, output)
    with counted((entity for _, entity in rows), "Indexing", "entities") as entities:
        write_index_of(kbs, entities, output)
    built = load_index(output)
    messages.print(printable(f"Indexed {len(built):,} entities with {len(built.names):,} names in {output}"))


def _fields(columns: list[str]) -> dict[str, str]:
    """Each heading's field."""
    fields = {}
    for column in columns:
        heading, _, field = column.rpartition("=")
        if not heading:
            raise ClusterlinkError(f"--columns {column!r} lacks a heading or a field. Write it as 'HEADING=aliases'.")
        fields[heading] = field
    return fields


def _add(placed: Placed, output: Path) -> None:
    with counted(placed, "Adding", "entities") as rows:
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
