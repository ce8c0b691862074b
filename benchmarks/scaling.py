"""How linking's cost grows with the KB and with the document: python benchmarks/scaling.py [DIR]

DIR is the folder that `large_kb.py` wrote. Without it, the large KB is left out.
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from measuring import INDEXING, RAW, SPANS, in_new_process, medians
from scipy.sparse import csr_matrix
from systems import COMMAND, INDEX

from spacy_clusterlink import Linker
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kb.search.name_search import NameSearch
from spacy_clusterlink.kb.storage import positions, top
from spacy_clusterlink.kernels.records import RELATED, TRIGRAM, WORD, Relation
from spacy_clusterlink.linking.queries import queries_for
from spacy_clusterlink.text.abbreviations import find_abbreviations
from spacy_clusterlink.types import Mention, Record

DATA = Path(os.environ["CLUSTERLINK_DATA"])
ROUNDS = 3
LENGTHS = (30_000, 300_000, 3_000_000)  # characters
QUERIES = 200


def exact_best(lexicon: Lexicon, texts: tuple[str, ...]) -> np.ndarray:
    """The 64 best entities when every name is scored, by sparse products and with none of the search's code."""
    index = lexicon.index
    rows = index.name_words
    names = csr_matrix((rows.values, rows.columns, rows.offsets), (len(index.names), len(index.words)))
    scores = np.zeros(len(index.names), np.float32)
    for reading in (reading for text in texts for reading in lexicon.split(text)):
        analysed = lexicon.analysed(reading)
        words = np.frombuffer(b"".join(word.record for word in analysed), WORD)
        trigrams = np.frombuffer(b"".join(word.trigrams for word in analysed), TRIGRAM)
        related = np.frombuffer(b"".join(word.related for word in analysed), RELATED)
        keys, inverse = np.unique(trigrams["key"], return_inverse=True)
        weights, at = np.bincount(inverse, trigrams["weight"]), positions(index.trigrams, keys)
        unit = weights / np.linalg.norm(weights)
        products = index.trigram_words.weighted_sum(at[at >= 0], unit[at >= 0], len(index.words))
        shares = (words["norm"] / np.linalg.norm(words["norm"])).repeat(words["related"])
        credits = related["closeness"] * (related["relation"] != Relation.SAME) * shares
        np.maximum.at(products, related["word"], credits * index.word_norms[related["word"]])
        np.maximum(scores, np.minimum(names @ products / index.name_norms, 0.99), out=scores)
        scores[index.by_words[words["hash"].sum()]] = 1
    scores[[name for text in texts for name in index.names_with_letters(text)]] = 1
    by_entity = np.maximum.reduceat(scores, index.entity_names[:-1])
    return top(by_entity, 64)[: np.count_nonzero(by_entity)]


def recalls(folder: Path, corpus: str) -> list[float]:
    """The share of exact search's best 1, 8 and 64 entities that are among the 64 found, for dev mentions."""
    distinct = {}
    for record in (document.record for document in read_documents([DATA / corpus / "dev.pubtator"])):
        mentions = [Mention(span["start"], span["end"]) for span in record["spans"]]
        distinct |= dict.fromkeys(queries_for(record["text"], mentions, find_abbreviations(record["text"])))
    queries = [query.texts for query in random.Random(0).sample(list(distinct), QUERIES)]
    lexicon = Lexicon(open_index(folder / INDEX))
    exact = (exact_best(lexicon, texts) for texts in queries)
    pairs = [
        (best, found) for best, (found, _) in zip(exact, NameSearch(lexicon).search(queries, 64, None), strict=True)
    ]
    return [100 * np.mean([np.isin(best[:k], found).mean() for best, found in pairs if len(best)]) for k in (1, 8, 64)]


def open_ms(folder: Path) -> float:
    started = time.perf_counter()
    NameSearch(Lexicon(open_index(folder / INDEX)))
    return 1000 * (time.perf_counter() - started)


def compare_kbs(folders: dict[str, Path]) -> None:
    corpora = {name: "ncbi-disease" if name == "medic-2012" else "bc5cdr" for name in folders}
    print("| KB | Entities | Open, ms | Recall of 1, 8, 64 | Input | Load, s | Rate | Peak, MB | Accuracy or F1 |")
    print("|---" * 9 + "|")
    for name, folder in folders.items():
        opening = median(open_ms(folder) for _ in range(21))
        recall = ", ".join(f"{share:.1f}" for share in recalls(folder, corpora[name]))
        for job in (SPANS, RAW):
            test = DATA / corpora[name] / "test.pubtator"
            found = medians([in_new_process(COMMAND, job, Path(), folder, test) for _ in range(ROUNDS)])
            print(
                f"| {name} | {len(open_index(folder / INDEX)):,} | {opening:.1f} | {recall} | {job} "
                f"| {found['load_s']:.2f} | {found['rate']:,.0f} | {found['peak_mb']:,.0f} | {found['quality']:.1f} |",
                flush=True,
            )


def joined(records: list[Record], mentions: int) -> Record:
    """One document of whole abstracts, end to end."""
    text, spans = "", []
    for record in records:
        if len(spans) < mentions:
            spans += [{"start": s["start"] + len(text), "end": s["end"] + len(text)} for s in record["spans"]]
            text += record["text"] + "\n\n"
    return {"text": text, "spans": spans[:mentions]}


def seconds_to_link(kb: Path, document: Record) -> float:
    """From cold caches."""
    linker = Linker(kb)
    list(linker.link(["A fever."]))
    started = time.process_time()
    list(linker.link([document]))
    return time.process_time() - started


def compare_lengths(folder: Path) -> None:
    records = [document.record for document in read_documents([DATA / "bc5cdr/test.pubtator"])]
    for mentions in (500, 5000):
        documents = (joined(records[start:] + records, mentions) for start in range(0, 240, 24))
        seconds = median(seconds_to_link(folder / INDEX, document) for document in documents)
        print(f"One document with {mentions:,} given mentions: {seconds:.3f} s")
    papers = DATA / "suite/craft-uberon"
    book = "\n\n".join([document.record["text"] for document in read_documents([papers / "train.jsonl.gz"])] * 2)
    for length in LENGTHS:
        seconds = median(seconds_to_link(papers / "kb.jsonl.gz", {"text": book[:length]}) for _ in range(ROUNDS))
        print(f"One raw text of {length:,} characters: {seconds:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, name) for name in ("medic-2012", "cdr")}
        for name, folder in folders.items():
            in_new_process(COMMAND, INDEXING, DATA / "kb" / f"{name}.jsonl.gz", folder)
        if sys.argv[1:]:
            folders["large"] = Path(scratch)
            Path(scratch, INDEX).symlink_to(Path(sys.argv[1], "index").resolve())
        compare_kbs(folders)
        compare_lengths(folders["cdr"])


if __name__ == "__main__":
    main()
