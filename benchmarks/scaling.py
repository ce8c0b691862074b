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
from linkers import OURS, in_new_process, medians, ours
from scipy.sparse import csr_matrix

from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.records import InputRecord
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kb.search.name_search import NameSearch
from spacy_clusterlink.kb.storage import positions, top
from spacy_clusterlink.kernels.records import RELATED, TRIGRAM, WORD, Relation
from spacy_clusterlink.linking.queries import queries_for
from spacy_clusterlink.text.abbreviations import find_abbreviations
from spacy_clusterlink.types import Mention, Record

DATA = Path(os.environ["CLUSTERLINK_DATA"])
ROUNDS = 5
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
    lexicon = Lexicon(open_index(folder / OURS))
    exact = (exact_best(lexicon, texts) for texts in queries)
    pairs = [
        (best, found) for best, (found, _) in zip(exact, NameSearch(lexicon).search(queries, 64, None), strict=True)
    ]
    return [100 * np.mean([np.isin(best[:k], found).mean() for best, found in pairs if len(best)]) for k in (1, 8, 64)]


def open_ms(folder: Path) -> float:
    started = time.perf_counter()
    NameSearch(Lexicon(open_index(folder / OURS)))
    return 1000 * (time.perf_counter() - started)


def compare_kbs(folders: dict[str, Path]) -> None:
    corpora = {name: "ncbi-disease" if name == "medic-2012" else "bc5cdr" for name in folders}
    runs = [
        {
            name: in_new_process(OURS, Path(), folder, DATA / corpora[name] / "test.pubtator")
            for name, folder in folders.items()
        }
        for _ in range(ROUNDS)
    ]
    print("| KB | Entities | Open, ms | Load, s | Mentions a second | Peak, MB | Accuracy | Recall of 1, 8, 64 |")
    print("|---" * 8 + "|")
    for name, folder in folders.items():
        found = medians([run[name] for run in runs])
        print(
            f"| {name} | {len(open_index(folder / OURS)):,} | {median(open_ms(folder) for _ in range(21)):.1f} "
            f"| {found['load_s']:.2f} | {found['rate']:,.0f} | {found['peak_mb']:,.0f} | {found['accuracy']:.1f} "
            f"| {', '.join(f'{recall:.1f}' for recall in recalls(folder, corpora[name]))} |",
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


def compare_lengths(folder: Path) -> None:
    """Medians over ten documents of each size."""
    records = [document.record for document in read_documents([DATA / "bc5cdr/test.pubtator"])]
    for warm in (False, True):
        seconds: dict[int, list[float]] = {500: [], 5000: []}
        for start in range(0, 240, 24):
            for mentions, times in seconds.items():
                link, document = ours(Path(), folder), InputRecord(joined(records[start:] + records, mentions), "", 1)
                if warm:
                    list(link([document]))
                started = time.perf_counter()
                list(link([document]))
                times.append(time.perf_counter() - started)
        short, long = map(median, seconds.values())
        searches = "cached" if warm else "not cached"
        print(f"Searches {searches}: 500 mentions {short:.3f} s, 5,000 {long:.3f} s, {long / short:.1f} times as long")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, name) for name in ("medic-2012", "cdr")}
        for name, folder in folders.items():
            in_new_process(OURS, DATA / "kb" / f"{name}.jsonl.gz", folder)
        if sys.argv[1:]:
            folders["large"] = Path(scratch)
            Path(scratch, OURS).symlink_to(Path(sys.argv[1], "index").resolve())
        compare_kbs(folders)
        compare_lengths(folders["cdr"])


if __name__ == "__main__":
    main()
