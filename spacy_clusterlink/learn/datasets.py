"""Find a corpus's files and its KB, and split its documents for training."""

import shutil
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from ..errors import bad_input
from ..io.documents.readers import read_documents
from ..io.files import format_suffix, read_lines
from ..types import Record

SPLITS = ("train", "dev", "test")

# For these, as in Angell et al., most of dev is trained on. The rest is for calibration and choices.
_DEV_KEPT = {"bc5cdr": 100, "ncbi-disease": 50}
_KBS = {"bc5cdr": "kb/cdr.jsonl.gz", "ncbi-disease": "kb/medic-2012.jsonl.gz"}
# What can be downloaded in their place: CTD's vocabularies as they are today.
DOWNLOADED_KBS = {
    "bc5cdr": ["kb/CTD_diseases.tsv.gz", "kb/CTD_chemicals.tsv.gz"],
    "ncbi-disease": ["kb/CTD_diseases.tsv.gz"],
}
# Each split's archive, as its publisher names it, and the file within.
_ARCHIVES = {
    "bc5cdr": {
        "train": ("CDR_Data.zip", "CDR_TrainingSet.PubTator.txt"),
        "dev": ("CDR_Data.zip", "CDR_DevelopmentSet.PubTator.txt"),
        "test": ("CDR_Data.zip", "CDR_TestSet.PubTator.txt"),
    },
    "ncbi-disease": {
        "train": ("NCBItrainset_corpus.zip", "NCBItrainset_corpus.txt"),
        "dev": ("NCBIdevelopset_corpus.zip", "NCBIdevelopset_corpus.txt"),
        "test": ("NCBItestset_corpus.zip", "NCBItestset_corpus.txt"),
    },
}
_MAX_UNPACKED_BYTES = 100_000_000
_MEDMENTIONS_LISTS = {"train": "trng", "dev": "dev", "test": "test"}
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".pubtator", ".txt", ".csv", ".tsv", ".tab", ".obo")
_LATER_SUFFIXES = (".xml", ".xlsx")  # these may be copies of the others, so they count only alone
_DEV_SHARE = 10  # without a dev split, one labelled training document in so many


def _only_file(folder: Path, stem: str) -> Path | None:
    files = sorted(path for path in folder.glob(f"{stem}.*") if path.is_file())
    matches = [path for path in files if format_suffix(path) in _SUFFIXES]
    matches = matches or [path for path in files if format_suffix(path) in _LATER_SUFFIXES]
    if len(matches) > 1:
        raise bad_input(folder, None, f"both {matches[0].name} and {matches[1].name} are here", "Keep one of them")
    return matches[0] if matches else None


def kb_of(data: Path, dataset: str, given: str) -> list[str | Path]:
    if source := given or _only_file(data / dataset, "kb"):
        return [source]
    cure = "Give --vars.kb, or put the KB there as kb.csv, kb.tsv, kb.obo or kb.jsonl"
    if dataset in _KBS:
        for names in ([_KBS[dataset]], DOWNLOADED_KBS[dataset]):
            if all((data / name).is_file() for name in names):
                return [data / name for name in names]
        cure = "Run 'spacy project assets', or give --vars.kb"
    raise bad_input(data / dataset, None, "this corpus has no KB", cure)


def splits_of(data: Path, dataset: str) -> dict[str, list[Record]]:
    """Train and dev, and test if there is one."""
    folder = data / dataset
    if whole := _only_file(folder, "corpus_pubtator"):
        return _medmentions(whole)
    files = {s: _only_file(folder, s) or _only_file(data / "streams", f"{dataset}-{s}") for s in SPLITS}
    splits = {split: _records(file) for split, file in files.items() if file}
    if not splits and any((folder / archive).is_file() for archive, _ in _ARCHIVES.get(dataset, {}).values()):
        splits = {split: _archived(folder / archive, name) for split, (archive, name) in _ARCHIVES[dataset].items()}
    if "train" not in splits:
        cure = "Set --vars.data and --vars.dataset so that DATA/DATASET holds train.jsonl or train.pubtator"
        if dataset in (*_ARCHIVES, "medmentions"):
            cure += ", or run 'spacy project assets'"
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


def _archived(archive: Path, name: str) -> list[Record]:
    with TemporaryDirectory() as scratch:
        try:
            with ZipFile(archive) as opened:
                member = {Path(each.filename).name: each for each in opened.infolist()}[name]
                if member.file_size > _MAX_UNPACKED_BYTES:
                    raise BadZipFile
                with opened.open(member) as packed, Path(scratch, name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
        except (FileNotFoundError, BadZipFile, KeyError, EOFError, RuntimeError, zlib.error):
            fault = f"the archive is missing, damaged, or not the one that holds {name}"
            raise bad_input(archive, None, fault, "Delete it, and run 'spacy project assets' again") from None
        return _records(Path(scratch, name))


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
