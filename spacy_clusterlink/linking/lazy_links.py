"""A document that has been clustered. Its explanations and candidates cost time, and are made only on request."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..kb.manifest import damage_reported
from ..types import LEFT_ALONE, Document, Link, LinkedDocument, Offsets, Record, ScoredIds
from .calibration import Coefficients
from .clustering import Decision
from .corrections.correction import CorrectedText
from .corrections.links import correct_links
from .corrections.lookup import Corrections
from .graph import Graph
from .links import allow_for_finding, kept_link, links_of
from .settings import LinkerSettings
from .sources import searches_for


class LinkRules(NamedTuple):
    """The linker's, as they were when it clustered."""

    settings: LinkerSettings
    weights: Coefficients  # for a mention that the finder gave
    corrections: Corrections | None
    lang: str
    unlisted: int | None  # how many candidates a node without any would get from the default source


@dataclass
class LazyLinks:
    document: Document
    graph: Graph
    decisions: Sequence[Decision]
    rules: LinkRules

    @cached_property
    def result(self) -> LinkedDocument:
        return self.linked()

    def linked(self, *, with_candidates: bool = False, explain: bool = False, bare: bool = False) -> LinkedDocument:
        """`bare` links may lack their names and runners-up."""
        (text, given, abbreviations), graph, settings = self.document, self.graph, self.rules.settings
        shown, mentions = 0 if bare else settings.max_entities_per_mention, given or ()
        links = links_of(graph, self.decisions, shown=shown, with_candidates=with_candidates, explain=explain)
        allow_for_finding(links, graph, mentions, settings.least_score, self.rules.weights)
        for start, end, _, kb_id, _, _ in mentions:
            if kb_id:
                links[start, end] = kept_link(text[start:end], kb_id, graph.index, explain=explain)
            elif (start, end) not in links:
                links[start, end] = LEFT_ALONE
        if corrections := self.rules.corrections:
            corrected = CorrectedText(text, abbreviations, self.rules.lang)
            correct_links(links, corrections, corrected, mentions, graph, self.decisions, settings.least_score)
        return LinkedDocument(mentions, links)

    def clusters(self) -> dict[Offsets, str | None]:
        return {place: link.cluster for place, link in self.result.links.items()}

    def scores(self) -> dict[Offsets, ScoredIds]:
        """The entity and the runners-up of each mention that came without an id."""
        links = self._own(self.result).items()
        return {
            place: ((link.kb_id, link.score or 0.0), *link.runners_up) if link.kb_id else () for place, link in links
        }

    def whys(self) -> dict[Offsets, Record | None]:
        return {place: link.why for place, link in self._own(self.linked(explain=True)).items()}

    def _own(self, linked: LinkedDocument) -> dict[Offsets, Link]:
        return {mention[:2]: linked.links[mention[:2]] for mention in linked.mentions if not mention.kb_id}

    def candidates(self) -> dict[Offsets, ScoredIds]:
        """Of the mentions that came without any, from the KB as it was."""
        places = [mention[:2] for mention in self.document.mentions or () if mention.candidates is None]
        nodes, searcher = [node for node in self.graph.nodes if not node.kb_id], self.graph.searcher
        listed = {node: node.candidates for node in nodes if node.candidates is not None}
        if searcher and self.rules.unlisted and (others := [node for node in nodes if node not in listed]):
            with damage_reported(searcher.index.path):
                found = searcher.all_scored_ids(searches_for((node.query for node in others), self.rules.unlisted))
            listed |= zip(others, map(tuple, found), strict=True)
        at = {place: candidates for node, candidates in listed.items() for place in node.places}
        return {place: at[place] for place in places if place in at}
