"""Find a corpus's files and its KB, and split its documents for training."""

from pathlib import Path

from ..corpora.document import Record
from ..corpora.readers import read_documents
from ..errors import bad_input
from ..files import format_suffix, read_lines

SPLITS = ("train", "dev", "test")

# For these, as in Angell et al., most of dev is trained on. The rest is for calibration and choices.
_DEV_KEPT = {"bc5cdr": 100, "ncbi-disease": 50}
_KBS = {"bc5cdr": "kb/cdr.jsonl.gz", "ncbi-disease": "kb/medic-2012.jsonl.gz"}
_MEDMENTIONS_LISTS = {"train": "trng", "dev": "dev", "test": "test"}
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".pubtator", ".txt", ".csv", ".tsv", ".tab", ".obo")
_DEV_SHARE = 10  # without a dev split, one labelled training document in so many


def _only_file(folder: Path, stem: str) -> Path | None:
    found = sorted(path for path in folder.glob(f"{stem}.*") if path.is_file() and format_suffix(path) in _SUFFIXES)
    if len(found) > 1:
        raise bad_input(folder, None, f"both {found[0].name} and {found[1].name} are here", "Keep one of them")
    return found[0] if found else None


def kb_of(data: Path, dataset: str, given: str) -> str | Path:
    if found := given or _only_file(data / dataset, "kb") or (dataset in _KBS and data / _KBS[dataset]):
        return found
    cure = "Give --vars.kb, or put the KB there as kb.csv, kb.tsv, kb.obo or kb.jsonl"
    raise bad_input(data / dataset, None, "this corpus has no KB", cure)


def splits_of(data: Path, dataset: str) -> dict[str, list[Record]]:
    """Train and dev, and test if there is one."""
    folder = data / dataset
    if whole := _only_file(folder, "corpus_pubtator"):
        return _medmentions(whole)
    files = {s: _only_file(folder, s) or _only_file(data / "streams", f"{dataset}-{s}") for s in SPLITS}
    splits = {split: _records(file) for split, file in files.items() if file}
    if "train" not in splits:
        cure = "Set --vars.data and --vars.dataset so that DATA/DATASET holds train.jsonl or train.pubtator"
        raise bad_input(folder, None, "there is no training file here", cure)
    if "dev" not in splits:
        labelled = [position for position, record in enumerate(splits["train"]) if _is_labelled(record)]
        if len(labelled) < 2:
            raise bad_input(files["train"], None, "only one document has gold ids", "Label more, or add a dev file")
        splits["dev"] = [splits["train"].pop(position) for position in labelled[::_DEV_SHARE][::-1]][::-1]
    elif kept := _DEV_KEPT.get(dataset):
        splits["train"] += splits["dev"][kept:]
        del splits["dev"][kept:]
    return splits


def _is_labelled(record: Record) -> bool:
    return any(span.get("kb_ids") for span in record.get("spans", ()))


def _records(file: Path) -> list[Record]:
    records = [document.record for document in read_documents([file])]
    if not any(map(_is_labelled, records)):
        raise bad_input(file, None, "no span has a gold id", "Give spans their 'kb_ids', in JSON Lines or PubTator")
    return records


def _medmentions(corpus: Path) -> dict[str, list[Record]]:
    """The corpus's own splits, which are lists of PMIDs."""
    split_of: dict[str, str] = {}
    for split, short in _MEDMENTIONS_LISTS.items():
        if not (file := corpus.with_name(f"corpus_pubtator_pmids_{short}.txt")).is_file():
            raise bad_input(
                file, None, "this list of PMIDs is missing", "Copy it from the full/data folder of MedMentions"
            )
        split_of |= {line.strip(): split for _, line in read_lines(file)}
    splits: dict[str, list[Record]] = {split: [] for split in SPLITS}
    for document in read_documents([corpus]):
        if (pmid := str(document.record.get("id"))) not in split_of:
            raise document.error(f"none of the three lists has PMID {pmid}", "Use the lists that came with the corpus")
        splits[split_of[pmid]].append(document.record)
    return splits
