"""`clusterlink index`"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError
from ..io.kbs.filters import Filters
from ..io.kbs.records import Placed
from ..kb.add import add_to_index
from ..kb.branches import entities_under, roots_of
from ..kb.cache import placed_entities_of, write_index_of
from ..kb.changes import check_changeable
from ..kb.corrections import correct_index
from ..kb.grown import GrownIndex, load_index
from .options import UnderIds
from .terminal import counted, messages, printable

_KB_HELP = (
    "A table, Excel, JSON, OBO, OBO Graphs, GeoNames, MeSH XML, UMLS, RxNorm, SNOMED CT, a spaCy KB, an index, "
    "or public:NAME."
)


def index(
    kbs: Annotated[list[str] | None, typer.Argument(metavar="KB", help=_KB_HELP)] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")] = ...,  # type: ignore[assignment]
    add: Annotated[bool, typer.Option("--add", help="Add entities and aliases to the index that is in DIR.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Put these entities in the place of those with their ids in DIR.")
    ] = False,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Remove this entity from DIR. Repeatable.")
    ] = None,
    remove_alias: Annotated[
        list[str] | None, typer.Option(metavar="ID=ALIAS", help="Take this alias from an entity in DIR. Repeatable.")
    ] = None,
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
    kbs, removes = kbs or [], bool(remove or remove_alias)
    _check_agreement(bool(kbs), add, replace, removes, bool(under))
    filters = Filters.chosen(source, language, semantic_type, synonym_scope, _fields(columns or []), separator)
    rows = placed_entities_of(*kbs, filters=filters, refresh=refresh)
    if roots := roots_of(under):
        rows = ((" and ".join(kbs), entity) for entity in entities_under((entity for _, entity in rows), roots))
    if add:
        return _add(rows, output)
    if replace or removes:
        return _correct(rows, remove_alias or [], remove or [], output)
    with counted((entity for _, entity in rows), "Indexing", "entities") as entities:
        write_index_of(kbs, entities, output)
    built = load_index(output)
    messages.print(printable(f"Indexed {len(built):,} entities with {len(built.names):,} names in {output}"))


def _check_agreement(has_kbs: bool, add: bool, replace: bool, removes: bool, has_under: bool) -> None:
    if add and (replace or removes):
        raise ClusterlinkError("--add does not go with --replace or a removal. Run one command after the other.")
    if removes and has_kbs and not replace:
        raise ClusterlinkError("A removal changes the index in DIR, and reads no KB. Leave the KB out, or --replace.")
    if not has_kbs and (replace or has_under or not removes):
        raise ClusterlinkError("There is no KB to read. Name one, as in 'clusterlink index terms.csv --output DIR'.")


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


def _correct(placed: Placed, aliases: list[str], ids: list[str], output: Path) -> None:
    check_changeable(output)
    pairs = [_id_and_alias(pair, output) for pair in aliases]
    with counted((entity for _, entity in placed), "Reading", "entities") as entities:
        changes = correct_index(output, entities=entities, aliases=pairs, ids=map(str.strip, ids))
    if not changes:
        messages.print(printable(f"Nothing to change: {output} already says the same"))
        return
    verbs = Counter("removed" if new is None else "added" if old is None else "corrected" for old, new in changes)
    done = ", and ".join(f"{verb} {_count(number, 'entity')}" for verb, number in sorted(verbs.items()))
    messages.print(printable(f"{done.capitalize()}. {output} now has {_count(len(load_index(output)), 'entity')}"))


def _id_and_alias(pair: str, output: Path) -> tuple[str, str]:
    """Either may hold "=" itself."""
    splits = [(pair[:at].strip(), pair[at + 1 :].strip()) for at, mark in enumerate(pair) if mark == "="]
    if not splits:
        raise ClusterlinkError(f"--remove-alias got {pair!r}. Write it as ID=ALIAS, such as 'D001241=ASA'.")
    return next((split for split in splits[:0:-1] if load_index(output).number(split[0]) is not None), splits[0])


def _count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"
