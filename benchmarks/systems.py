"""The systems that the speed benchmarks compare. Each reads a JSON Lines file, and gives a list of links for each line.

A document with `spans` has its mentions given. One without is raw text.
"""

import contextlib
import io
import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import spacy
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc
from spacy.util import filter_spans

from spacy_clusterlink import Linker
from spacy_clusterlink.io.documents.batches import full_batches
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.writers import json_line
from spacy_clusterlink.kb.cache import entities_of
from spacy_clusterlink.types import Record

TOKENISER, IN_SPACY, COMMAND = "spaCy's tokeniser alone", "clusterlink in spaCy", "clusterlink link"
MATCHER, GILDA, SCISPACY = "PhraseMatcher", "Gilda", "scispaCy"
HASTY = "scispaCy, ef_search=20"  # its default is 200, but an index that it has only just built searches like this
INDEX = "index"  # ours, within a task's folder

Links = list[tuple[int, int, str | None]]
System = Callable[[Path], list[Links]]


def _records(file: Path) -> Iterator[Record]:
    return map(json.loads, file.read_bytes().splitlines())


def _pipeline(nlp: spacy.Language, matcher: PhraseMatcher | None = None) -> System:
    def doc_of(record: Record) -> Doc:
        doc = nlp.make_doc(record["text"])
        if "spans" in record:
            spans = (doc.char_span(s["start"], s["end"], "X", alignment_mode="expand") for s in record["spans"])
            doc.ents = filter_spans(spans)
        elif matcher:
            doc.ents = filter_spans(matcher(doc, as_spans=True))
        return doc

    def links_of(doc: Doc) -> Links:
        return [(ent.start_char, ent.end_char, ent.label_ if matcher else ent.kb_id_) for ent in doc.ents]

    return lambda file: list(map(links_of, nlp.pipe(map(doc_of, _records(file)))))


def tokeniser(kb: Path, folder: Path, is_raw: bool) -> System:
    """It also sets any given spans, which is the least that a linker in spaCy costs."""
    return _pipeline(spacy.blank("en"))


def in_spacy(kb: Path, folder: Path, is_raw: bool) -> System:
    nlp = spacy.blank("en")
    if is_raw:
        nlp.add_pipe("mention_finder", config={"kb": str(folder / INDEX)})
    nlp.add_pipe("cluster_linker", config={"kb": str(folder / INDEX), "nil": is_raw})
    return _pipeline(nlp)


def command(kb: Path, folder: Path, is_raw: bool) -> System:
    """What the command does once it has started: it checks the input, links it and makes the lines of its output."""
    linker = Linker(folder / INDEX, nil=is_raw)

    def link(file: Path) -> list[Links]:
        links = []
        for batch in full_batches(read_documents([file])):
            for record in linker.link_batch(batch):
                json_line(record)
                links.append([(span["start"], span["end"], span["kb_id"]) for span in record["spans"]])
        return links

    return link


def phrase_matcher(kb: Path, folder: Path, is_raw: bool) -> System:
    """It finds the KB's names in any case."""
    nlp, other = spacy.blank("en"), spacy.blank("en")  # the second keeps the first's cache cold
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    for entity in entities_of(kb):
        names = other.tokenizer.pipe([entity.canonical_name, *entity.aliases])
        matcher.add(entity.concept_id, [[token.lower for token in name] for name in names])
    return _pipeline(nlp, matcher)


def _with_abbreviations(best_ids: Callable[[list[str]], list[str | None]]) -> System:
    """Both peers link strings, and get scispaCy's abbreviation detector in front."""
    nlp = spacy.blank("en")
    nlp.add_pipe("abbreviation_detector")
    warnings.filterwarnings("ignore", r"\[W036\]")  # it warns for each text with no abbreviation

    def links_of(record: Record) -> Links:
        long_forms = {short.text: short._.long_form.text for short in nlp(record["text"])._.abbreviations}
        names = [record["text"][span["start"] : span["end"]] for span in record["spans"]]
        ids = best_ids([long_forms.get(name, name) for name in names]) if names else []
        return [(span["start"], span["end"], id_) for span, id_ in zip(record["spans"], ids, strict=True)]

    return lambda file: list(map(links_of, _records(file)))


def scispacy(kb: Path, folder: Path, is_raw: bool, ef_search: int | None = None) -> System:
    """For given spans. It builds its index if the folder has none, and otherwise loads it."""
    from scispacy import candidate_generation, linking, linking_utils

    # scispaCy 0.6.2 stores float16 matrices, which current SciPy cannot hold.
    candidate_generation.scipy_supports_sparse_float16 = lambda: True
    candidate_generation.numpy = SimpleNamespace(**vars(candidate_generation.numpy) | {"float16": "float32"})
    entities = [
        linking_utils.Entity(e.concept_id, e.canonical_name, list(e.aliases), list(e.types)) for e in entities_of(kb)
    ]
    (folder / SCISPACY).mkdir(exist_ok=True)
    with contextlib.redirect_stdout(io.StringIO()):
        their_kb = linking_utils.KnowledgeBase(entities)
        linker = linking.EntityLinker.from_kb(their_kb, ann_index_out_dir=str(folder / SCISPACY))
    if ef_search:
        linker.candidate_generator.ann_index.setQueryTimeParams({"efSearch": ef_search})

    def best(candidates: list[Any]) -> str | None:
        return min(((-max(c.similarities), c.concept_id) for c in candidates), default=(0, None))[1]

    return _with_abbreviations(lambda names: list(map(best, linker.candidate_generator(names, linker.k))))


def gilda(kb: Path, folder: Path, is_raw: bool) -> System:
    """It has no index, and reads the KB at each start."""
    from gilda import Grounder, Term
    from gilda.ner import annotate
    from gilda.process import normalize

    terms = [
        Term(normalize(name), name, "KB", entity.concept_id, entity.canonical_name, status, "kb")
        for entity in entities_of(kb)
        for status, names in (("name", [entity.canonical_name]), ("synonym", entity.aliases))
        for name in names
    ]
    grounder = Grounder(terms)
    # On raw text it would download these models, which are for its own vocabularies.
    grounder.gilda_disambiguators = grounder.adeft_disambiguators = {}
    if not is_raw:
        return _with_abbreviations(lambda names: [next((m.term.id for m in grounder.ground(n)), None) for n in names])

    def links_of(record: Record) -> Links:
        return [(each.start, each.end, each.matches[0].term.id) for each in annotate(record["text"], grounder=grounder)]

    return lambda file: list(map(links_of, _records(file)))


SYSTEMS: dict[str, Callable[[Path, Path, bool], System]] = {
    TOKENISER: tokeniser,
    IN_SPACY: in_spacy,
    COMMAND: command,
    MATCHER: phrase_matcher,
    GILDA: gilda,
    SCISPACY: scispacy,
    HASTY: partial(scispacy, ef_search=20),
}
