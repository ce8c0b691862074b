"""Fit the coefficients of ψ, φ and the score on train and dev data: python benchmarks/calibrate.py [--dense] [--write]

Without --write, it fits on the train splits and reports on the dev splits. With it, it fits on both and
replaces the package's calibration.json. No test split is read. --dense trains a name encoder on each KB,
and fits the coefficients that apply when there is one.
"""

import argparse
import json
import os
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from spacy_clusterlink import Entity, linking
from spacy_clusterlink.evaluation.metrics.confidence import ScoredLink, auroc, calibration_error
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.build import write_index
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.index import Index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kb.search.searcher import Searcher
from spacy_clusterlink.learn.scoring.recipe import Sources
from spacy_clusterlink.linking.calibration import Calibration, default_calibration, file_name
from spacy_clusterlink.linking.cluster_evidence import judged, link_evidence
from spacy_clusterlink.linking.clustering import assignments, link_nodes
from spacy_clusterlink.linking.entity_affinity import EntityAffinity, Shortlist, presence_features
from spacy_clusterlink.linking.graph import Node
from spacy_clusterlink.linking.mention_affinity import mention_edges, pair_evidence
from spacy_clusterlink.linking.queries import Query, queries_for
from spacy_clusterlink.text.abbreviations import find_abbreviations
from spacy_clusterlink.types import Mention

HIDDEN_SHARE = 10  # one entity in ten is taken out of the candidates, to give examples of NIL
REAL_KBS = {"bc5cdr": "cdr", "ncbi-disease": "medic-2012"}
MADE_KB_WEIGHT = 0.1  # in the score's fit. At full weight, it learns mainly that these KBs lack many entities.
TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
ROUNDS = 2  # an entity's best name depends on the coefficients, so they are fitted twice
# Features overlap, so a free fit gives some a senseless sign that would not carry over to other KBs.
EVIDENCE_AGAINST = {
    "name_words_missed", "name_rarest_missed", "query_marker_missed", "name_marker_missed", "markers_conflict",
    "acronym_inexact", "short_other_case", "unexpanded", "part", "core", "chemical", "split",
    "negation_differs", "only_modifiers",
    "certain_of_another", "acronym_certain_of_another", "shortens_others_too",
    "name_says_more", "mention_says_more", "inexact_repeats", "proper_names_differ", "inexact_proper",
}  # fmt: skip
EITHER_WAY = {
    "bias", "acronym", "one_word", "name_rarest_word", "entity_brevity", "shortens", "lengthens", "clear_confidence",
    "dense_best_name", "citations", "cited",
}  # fmt: skip
# Limits for what the labelled data cannot show: a least value if positive, a greatest if negative.
CHOICE_LIMITS = {
    "fit_among_namesakes": 4.0,  # its KBs have no definitions, which are what tells namesakes apart
    # It seldom quotes a long alias, or has names that differ only in form. Such a name should link to its entity.
    "exact_as_a_whole": 2.0,
    "same_letters": 1.5,
    "exact_part": 1.5,
    "acronym_same_case": 1.5,
    "negation_differs": -2.0,
}
# Its KBs rarely lack a name while holding its opposite, or its modifier ("colon" for "colon cancer").
PRESENCE_LIMITS = {"negation_differs": -3.0, "only_modifiers": -1.5}
COREFERENCE_LIMITS = {"points_back": 1.75}  # it labels few phrases such as "the dystrophy"
# It has few new proper names beside a known one: "North Korea" and "South Korea", "New York Times" and "New York".
LINK_LIMITS = {"proper_names_differ": -0.2, "inexact_proper": -0.4}


@dataclass
class Example:
    """A labelled document. The lists have one item for each distinct query."""

    corpus: "Corpus"
    split: str
    text: str
    groups: dict[Query, list[Mention]]
    gold: list[list[set[str]]]
    candidates: list[Any]

    def nodes(self, affinity: EntityAffinity) -> list[Node]:
        texts = [(self.text, len(self.groups))]
        rankings = affinity.rankings(texts, list(self.groups), self.candidates, self.corpus.dense)
        nodes = [Node(self.text, query, sorted(m[:2] for m in mentions)) for query, mentions in self.groups.items()]
        for node, ranking in zip(nodes, rankings, strict=True):
            node.rank(ranking)
        return nodes

    def weight(self, node: int) -> float:
        return self.corpus.weight * len(self.gold[node]) ** 0.5


class Corpus:
    def __init__(self, name: str, index: Index, dense: bool, weight: float = 1.0) -> None:
        self.name, self.index, self.weight = name, index, weight
        self.lexicon = Lexicon(index)
        self.dense = name_space(index) if dense else None
        self.candidates = cache(Sources(Searcher(index), 64, self.dense).candidates)
        self.ids = defaultdict(set)
        for number, id_ in enumerate(index.ids):
            for spelling in (id_, *index.alt_ids(number)):
                self.ids[spelling].add(id_)

    def examples(self, split: str, records: list[dict[str, Any]]) -> Iterator[Example]:
        for record in records:
            text, spans = record["text"], [span for span in record.get("spans", ()) if span.get("kb_ids")]
            mentions = [Mention(span["start"], span["end"]) for span in spans]
            groups, gold = defaultdict(list), defaultdict(list)
            for span, mention, query in zip(
                spans, mentions, queries_for(text, mentions, find_abbreviations(text)), strict=True
            ):
                groups[query].append(mention)
                gold[query].append({id_ for given in span["kb_ids"] for id_ in self.ids.get(given, [given])})
            yield Example(self, split, text, groups, list(gold.values()), list(map(self.candidates, groups)))


def name_space(index: Index) -> Any:
    """As configs/kb-only.cfg trains it."""
    from spacy_clusterlink.learn.neural.name_recipe import trained_embedders
    from spacy_clusterlink.learn.neural.name_space import NameSpace

    embedder, _ = trained_embedders(index, [], teacher=TEACHER, width=256, steps=None, seed=0)
    return NameSpace.build(index, embedder, 8)


def records_of(path: Path) -> list[dict[str, Any]]:
    return [document.record for document in read_documents([path])]


def load_examples(data: Path, scratch: Path, dense: bool) -> list[Example]:
    examples: list[Example] = []
    for name, kb in REAL_KBS.items():
        corpus = Corpus(name, open_index(data / "kb" / f"{kb}.jsonl.gz"), dense)
        for split in ("train", "dev"):
            examples += corpus.examples(split, records_of(data / name / f"{split}.pubtator"))

    # Two more domains, with KBs made here: MedMentions' training mentions, and GUM's Wikipedia titles.
    names = defaultdict(list)
    for record in records_of(data / "streams" / "medmentions-train.jsonl"):
        for span in record["spans"]:
            names[span["kb_ids"][0]].append(record["text"][span["start"] : span["end"]])
    medmentions = [Entity(id_, max(texts, key=texts.count), texts) for id_, texts in names.items()]
    gum_records = records_of(data / "streams" / "gum-dev.jsonl")
    titles = {span["kb_ids"][0] for record in gum_records for span in record["spans"]}
    gum = [Entity(title, unquote(title).replace("_", " ")) for title in titles]
    for name, entities, records, weight in (
        ("medmentions", medmentions, records_of(data / "streams" / "medmentions-dev.jsonl"), 0.3),
        ("gum", gum, gum_records, 1.0),
    ):
        write_index(entities, scratch / name)
        corpus = Corpus(name, Index(scratch / name), dense, weight)
        examples += [*corpus.examples("train", records[::2]), *corpus.examples("dev", records[1::2])]
    return examples + list(small_kb_examples(examples, scratch))


def small_kb_examples(examples: list[Example], scratch: Path) -> Iterator[Example]:
    """Documents against a KB of a few dozen entities, which lacks a third of theirs."""
    for start in range(0, len(examples), 40):
        batch = [e for e in examples[start : start + 12] if e.corpus is examples[start].corpus]
        index = batch[0].corpus.index
        ids = {id_ for example in batch for gold in example.gold for id_ in gold[0] if zlib.crc32(id_.encode()) % 3}
        write_index((index.entity(n) for n in map(index.number, ids) if n is not None), scratch / str(start))
        corpus = Corpus(
            "small KBs", Index(scratch / str(start)), batch[0].corpus.dense is not None, batch[0].corpus.weight
        )
        for example in batch:
            yield replace(example, corpus=corpus, candidates=list(map(corpus.candidates, example.groups)))


def with_hidden_entities(example: Example, tenth: int = 0) -> Example:
    ids = example.corpus.index.ids
    hidden = {id_ for gold in example.gold for id_ in gold[0] if is_hidden(id_, tenth)}
    candidates = [entities[[id_ not in hidden for id_ in ids.take(entities)]] for entities in example.candidates]
    return replace(example, candidates=candidates)


def affinities(examples: list[Example], calibration: Calibration) -> dict[Corpus, EntityAffinity]:
    return {corpus: EntityAffinity(corpus.lexicon, calibration) for corpus in {e.corpus for e in examples}}


def labelled_shortlists(examples: list[Example], calibration: Calibration) -> Iterator[tuple[Shortlist, Any, float]]:
    affinity = affinities(examples, calibration)
    for example in examples:
        corpus = example.corpus
        evidence = affinity[corpus].evidence(example.text, list(example.groups), example.candidates, corpus.dense)
        for node, shortlist in enumerate(evidence):
            if shortlist:
                right = [id_ in example.gold[node][0] for id_ in example.corpus.index.ids.take(shortlist.entities)]
                yield shortlist, np.array(right), example.weight(node)


def fit_choice(examples: list[Example], calibration: Calibration) -> dict[str, float]:
    """Softmax regression over the shortlist, where one of them is right."""
    rows = [row for row in labelled_shortlists(examples, calibration) if row[1].any()]
    names = rows[0][0].feature_names
    features = np.hstack([shortlist.values for shortlist, _, _ in rows]).T
    right = np.concatenate([right for _, right, _ in rows])
    weights = np.array([weight for _, _, weight in rows])
    owner = np.repeat(np.arange(len(rows)), [len(right) for _, right, _ in rows])

    def loss(coefficients: Any) -> tuple[float, Any]:
        odds = np.exp(features @ coefficients)
        total, of_right = np.bincount(owner, odds), np.bincount(owner, odds * right)
        slope = odds * (1 / total[owner] - right / of_right[owner]) * weights[owner]
        return weights @ np.log(total / of_right), slope @ features

    return minimized(loss, names, CHOICE_LIMITS)


def fit_logistic(rows: list[tuple[dict[str, float], bool, float]], limits: dict[str, float]) -> dict[str, float]:
    features = np.array([[*row.values(), 1] for row, _, _ in rows])
    labels, weights = np.array([row[1:] for row in rows], float).T

    def loss(coefficients: Any) -> tuple[float, Any]:
        logits = features @ coefficients
        return weights @ (np.logaddexp(0, logits) - labels * logits), weights * (expit(logits) - labels) @ features

    return minimized(loss, [*rows[0][0], "bias"], limits)


def fit_presence(examples: list[Example], calibration: Calibration) -> dict[str, float]:
    rows = []
    for shortlist, right, weight in labelled_shortlists(examples, calibration):
        logits = shortlist.logits(calibration.choice)
        # ψ is presence times share, so this is the label that makes the best candidate's ψ come true.
        share, features = softmax(logits).max(), presence_features(shortlist, logits)
        if right[logits.argmax()]:
            rows.append((features, True, weight))
        else:
            rows += [(features, False, weight * share), (features, bool(right.any()), weight * (1 - share))]
    return fit_logistic(rows, PRESENCE_LIMITS)


def fit_coreference(examples: list[Example], calibration: Calibration) -> dict[str, float]:
    affinity = affinities(examples, calibration)
    rows = [
        (features, bool(example.gold[a][0] & example.gold[b][0]), example.weight(a))
        for example in examples
        for (a, b), features in pair_evidence(example.text, example.nodes(affinity[example.corpus]))
    ]
    return fit_logistic(rows, COREFERENCE_LIMITS)


def fit_link(examples: list[Example], calibration: Calibration) -> dict[str, float]:
    """A score must hold whether or not the KB is complete, so each document counts both ways."""
    affinity, rows = affinities(examples, calibration), []
    for position, whole in enumerate(examples):
        for example in (whole, with_hidden_entities(whole, position % HIDDEN_SHARE)):
            nodes = example.nodes(affinity[example.corpus])
            edges = mention_edges(example.text, nodes, calibration.coreference)
            weight = 1 if example.corpus.name in REAL_KBS else MADE_KB_WEIGHT
            rows += [
                (features, nodes[root].best in example.gold[root][0], example.weight(root) * weight)
                for root, features in link_evidence(nodes, assignments([node.ranking for node in nodes], edges))
            ]
    return fit_logistic(rows, LINK_LIMITS)


def minimized(
    loss: Callable[[Any], tuple[float, Any]], names: Sequence[str], limits: dict[str, float]
) -> dict[str, float]:
    def penalised(coefficients: Any) -> tuple[float, Any]:
        value, slope = loss(coefficients)
        return value + coefficients @ coefficients, slope + 2 * coefficients

    bounds = [
        (None, None)
        if name in EITHER_WAY
        else (None, limits.get(name, 0))
        if name in EVIDENCE_AGAINST
        else (limits.get(name, 0), None)
        for name in names
    ]
    best = minimize(penalised, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(value), 2) + 0.0 for name, value in zip(names, best, strict=True)}


def fit(examples: list[Example]) -> Calibration:
    calibration = default_calibration()
    for _ in range(ROUNDS):
        calibration = calibration._replace(choice=fit_choice(examples, calibration))
    incomplete = list(map(with_hidden_entities, examples))
    calibration = calibration._replace(presence=fit_presence(incomplete, calibration))
    calibration = calibration._replace(coreference=fit_coreference(incomplete, calibration))
    return calibration._replace(link=fit_link(examples, calibration))


def report(examples: list[Example], calibration: Calibration) -> None:
    """Without NIL, accuracy and the scores' quality; then, with a tenth hidden, accuracy that counts a right NIL."""
    affinity = affinities(examples, calibration)
    outcomes = defaultdict(lambda: defaultdict(list))
    for example in examples:
        corpus = example.corpus
        whole, incomplete = (each.nodes(affinity[corpus]) for each in (example, with_hidden_entities(example)))
        runs = {"independent": (whole, False, 0.0), "clustering": (whole, True, 0.0)}
        runs |= {f"NIL<{t}": (incomplete, True, t) for t in (0.2, 0.3, 0.4, 0.5)}
        for run, (nodes, clustering, threshold) in runs.items():
            edges = mention_edges(example.text, nodes, calibration.coreference) if clustering else []
            judge = partial(judged, nodes, calibration.link) if clustering else None
            links = link_nodes([node.ranking for node in nodes], edges, threshold, judge)
            for link, gold in zip(links, example.gold, strict=True):
                id_, score = link.scores[0] if link.scores else (None, 0.0)
                outcomes[corpus.name, example.split][run] += [
                    ScoredLink(score, id_ in ids if id_ else bool(threshold) and is_absent(ids, corpus)) for ids in gold
                ]
    for (name, split), runs in outcomes.items():
        figures = [f"{run} {100 * np.mean([each.right for each in of_run]):.1f}" for run, of_run in runs.items()]
        figures += [f"ECE {calibration_error(runs['clustering']):.3f}", f"AUROC {auroc(runs['clustering']):.3f}"]
        print(f"{name:13}{split:6}", *figures, sep="  ")


def is_absent(ids: set[str], corpus: Corpus) -> bool:
    return all(is_hidden(id_) or id_ not in corpus.ids for id_ in ids)


def is_hidden(id_: str, tenth: int = 0) -> bool:
    return zlib.crc32(id_.encode()) % HIDDEN_SHARE == tenth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dense", action="store_true")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        examples = load_examples(Path(os.environ["CLUSTERLINK_DATA"]), Path(scratch), arguments.dense)
        calibration = fit([example for example in examples if arguments.write or example.split == "train"])
        report(examples, calibration)
    if arguments.write:
        path = Path(linking.__file__).with_name(file_name(arguments.dense))
        path.write_text(json.dumps(calibration._asdict(), indent=1) + "\n")


if __name__ == "__main__":
    main()
