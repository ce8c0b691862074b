"""Run a linker, and any finder before it, on plain text. They read only text and offsets, so no Doc is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from operator import itemgetter
from typing import Self

from spacy.language import Language

from ..kb.index import kb_name
from ..linking.queries import Mention
from ..text.abbreviations import Abbreviation, abbreviations_in, find_abbreviations
from ..types import Offsets, Record
from .cluster_linker import ClusterLinker
from .mention_finder import MentionFinder


@dataclass(frozen=True)
class TextLinker:
    finder: MentionFinder | None
    linker: ClusterLinker

    @classmethod
    def of(cls, nlp: Language) -> Self | None:
        """None if the pipeline holds anything else."""
        match [pipe for _, pipe in nlp.pipeline]:
            case [ClusterLinker() as linker] if linker._needs_only_text():
                return cls(None, linker)
            case [MentionFinder() as finder, ClusterLinker() as linker] if linker._needs_only_text():
                return cls(finder, linker) if finder._spans_key == linker._spans_key else None
        return None

    def predictions(
        self, records: Sequence[Record], top_k: int, explain: bool
    ) -> Iterator[tuple[list[Record], dict[Offsets, Record]]]:
        """For each record: its spans, given or found, and the fields to add to the span at each place."""
        linker, searcher, all_spans, documents = self.linker, self.linker._searcher(), [], []
        for record in records:
            text, spans = record["text"], record.get("spans")
            if spans is None:
                abbreviations = find_abbreviations(text)
                spans = self._found(text, abbreviations)
            else:
                abbreviations = abbreviations_in(text, {text[span["start"] : span["end"]] for span in spans})
            all_spans.append(spans)
            documents.append((text, self._mentions(spans), abbreviations))
        for spans, (_, mentions, _), (groups, decided) in zip(
            all_spans, documents, linker._link_texts(documents), strict=True
        ):
            whys, by_place = decided.whys() if explain else [], {}
            candidates = linker._own_candidates(groups, searcher) if top_k else []
            for node, (positions, verdict) in enumerate(zip(groups.values(), decided.verdicts, strict=True)):
                kb_id, score = verdict.kb_ents[0] if verdict.kb_ents else (None, None)
                name = kb_id and kb_name(searcher.index, kb_id, verdict.number)
                found: Record = {"kb_id": kb_id, "name": name, "score": score, "cluster": verdict.cluster}
                if top_k:
                    found["candidates"] = (candidates[node] or [])[:top_k]
                if explain:
                    found["why"] = whys[node]
                for position in positions:
                    by_place[mentions[position][:2]] = found
            yield spans, by_place

    def _found(self, text: str, abbreviations: list[Abbreviation]) -> list[Record]:
        found = self.finder._in_text(text, abbreviations) if self.finder else []
        return [{"start": start, "end": end, "label": label} for start, end, label in found]

    def _mentions(self, spans: Sequence[Record]) -> list[Mention]:
        types = self.linker._types
        if not types.by_label:
            return list(starmap(Mention, sorted(set(map(itemgetter("start", "end"), spans)))))
        labels: dict[Offsets, list[str]] = {}
        for span in spans:
            labels.setdefault((span["start"], span["end"]), []).append(span.get("label") or "")
        return [Mention(*place, types.allowed(labels[place])) for place in sorted(labels)]
