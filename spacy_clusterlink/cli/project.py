"""The steps of `project.yml` that need more than one command line."""

from pathlib import Path

import spacy
import srsly
import typer
from spacy.tokens import DocBin

from ..errors import bad_input
from ..io.documents.writers import write_documents
from ..io.downloads import download
from ..io.whole_writes import whole_file
from ..kb.cache import open_index
from ..learn.datasets import DOWNLOADED_KBS, SPLITS, kb_of, splits_of
from ..pipeline.corpus import reference_doc
from . import run
from .terminal import messages, working

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def fetch(data: Path, dataset: str, project: Path = Path("project.yml")) -> None:
    """One corpus's assets. Unlike `spacy project assets`, this tries again, checks what comes, and knows the mirror."""
    urls = {asset["dest"].removeprefix("${vars.data}/"): asset["url"] for asset in srsly.read_yaml(project)["assets"]}
    names = [name for name in urls if name.startswith(f"{dataset}/")]
    if not names or dataset == "kb":
        corpora = sorted({name.partition("/")[0] for name in urls} - {"kb"})
        raise bad_input(
            project, None, f"no asset belongs to {dataset!r}", f"Set --vars.dataset to {' or '.join(corpora)}"
        )
    for name in names + DOWNLOADED_KBS.get(dataset, []):
        download(urls[name], data / name)


@app.command()
def convert(data: Path, dataset: str, output: Path) -> None:
    splits, nlp = splits_of(data, dataset), spacy.blank("en")
    output.mkdir(parents=True, exist_ok=True)
    for split, records in splits.items():
        write_documents(records, str(output / f"{split}.jsonl"))
        with whole_file(output / f"{split}.spacy") as file:
            file.write(DocBin(docs=(reference_doc(nlp, r) for r in records), store_user_data=True).to_bytes())
        mentions = sum(len(record.get("spans", ())) for record in records)
        messages.print(f"{split}: {len(records):,} documents, {mentions:,} mentions")
    for split in set(SPLITS).difference(splits):  # an earlier corpus's
        for suffix in (".jsonl", ".spacy"):
            (output / f"{split}{suffix}").unlink(missing_ok=True)


@app.command()
def index(data: Path, dataset: str, output: Path, kb: str = "") -> None:
    with working("Indexing the KB"):
        opened = open_index(*kb_of(data, dataset, kb))
        opened.copy_to(output)
    messages.print(f"KB: {len(opened):,} entities, {len(opened.names):,} names")


if __name__ == "__main__":
    run(app)
