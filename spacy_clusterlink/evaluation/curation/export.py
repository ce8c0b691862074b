"""Write discoveries as a KB file."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from ...io.cells import guarded, list_cell
from ...io.documents.writers import write_documents
from ...io.files import STANDARD_STREAM, format_suffix
from ...io.whole_writes import whole_file
from ...types import Record
from .discoveries import Discovery
from .predictions import Candidate
from .tally import one_line

SUFFIXES = (".csv", ".tsv", ".jsonl")

_COLUMNS = (
    *("id", "name", "aliases", "type", "mentions", "documents", "note", "other_variants", "nearest_id", "nearest"),
    *("first_document", "last_document", "examples", "cluster", "probably"),
)


def write_discoveries(discoveries: Iterable[Discovery], output: str) -> None:
    suffix = format_suffix(output)
    if output == STANDARD_STREAM or suffix == ".jsonl":
        write_documents(map(_record, discoveries), output)
        return
    with whole_file(Path(output)) as file:
        # Without the byte order mark, Excel does not read UTF-8.
        text = io.TextIOWrapper(file, "utf-8", newline="")
        text.write("\ufeff")
        writer = csv.DictWriter(text, _COLUMNS, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writeheader()
        writer.writerows(map(_row, discoveries))
        text.detach()


def _record(discovery: Discovery) -> Record:
    cluster, names = discovery.cluster, discovery.names
    return {
        "concept_id": discovery.id,
        "canonical_name": names.name,
        "aliases": names.aliases,
        "types": [cluster.label] if cluster.label else [],
        "mentions": cluster.mentions,
        "documents": cluster.documents,
        "note": f"The name is {names.doubt}." if names.doubt else "",
        "other_variants": names.held_back,
        "nearest": [candidate._asdict() for candidate in discovery.nearest],
        "first_document": cluster.first_document,
        "last_document": cluster.last_document,
        "examples": [example.before + example.mention + example.after for example in cluster.examples],
        "cluster": cluster.id,
        "probably": discovery.probably,
    }


def _row(discovery: Discovery) -> dict[str, str]:
    record = _record(discovery)
    texts = {key: record[key] for key in _COLUMNS if key in record} | {
        "id": discovery.id,
        "name": discovery.names.name,
        "nearest_id": discovery.nearest[0].kb_id if discovery.nearest else "",
        "nearest": " | ".join(map(_described, discovery.nearest)),
        "examples": " | ".join(record["examples"]),
    }
    lists = {"aliases": record["aliases"], "type": record["types"], "other_variants": record["other_variants"]}
    cells = {key: guarded(one_line(str(text)).strip()) for key, text in texts.items() if key not in lists}
    return cells | {key: list_cell(one_line(item).strip() for item in items) for key, items in lists.items()}


def _described(candidate: Candidate) -> str:
    score = None if candidate.score is None else f"({candidate.score:.2f})"
    return " ".join(filter(None, [candidate.kb_id, candidate.name, score]))
