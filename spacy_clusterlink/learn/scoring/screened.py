"""The recipe for CPUs: small models weigh all the evidence, and the cross-encoders read only what they leave open."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import scipy  # which loads its slow submodules only when they are used

from ...kb.index import Index
from ...kb.storage import top
from ...linking.calibration import Calibration, default_calibration, logit
from ...linking.graph import Node
from ...linking.mention_affinity import pair_evidence
from ...types import Array
from ..labelled_names import LabelledNames
from ..labels import Labelled
from ..progress import tracked
from .affinities import Predict, Scale, ranking_of, with_answers
from .graph import Choice, LogitGraph, Tie, batch_of
from .losses import Decisions
from .recipe import Lesson, Recipe, Sources
from .screen_evidence import Evidence, EvidenceGatherer
from .targets import Target, choice_targets, tie_targets

if TYPE_CHECKING:
    from ..neural.evidence_model import EvidenceModel, Row

_LEAST_SHARE = 0.01  # a candidate below this is not worth reading
_HIDDEN = 10  # one entity in so many also gives an example of NIL, by being left out
_NAMES, _CALIBRATION = "labelled-names.json", "calibration.json"
_ENTITY_MODEL, _TIE_MODEL = "entity-evidence.safetensors", "mention-evidence.safetensors"


class Screened(Recipe):
    name = "spacy_clusterlink.Screened.v1"
    corrects = True

    def __init__(self, *, certain: float, top: int) -> None:
        self._certain, self._top = certain, top
        self._gatherer: EvidenceGatherer
        self._entity_model: EvidenceModel
        self._tie_model: EvidenceModel

    def fit(self, sources: Sources, documents: Sequence[Labelled]) -> list[LogitGraph]:
        from ..neural.evidence_model import EvidenceModel

        lexicon, index = sources.searcher.lexicon, sources.searcher.index
        calibration = default_calibration(dense=sources.dense is not None)
        self._gatherer = EvidenceGatherer(lexicon, calibration, LabelledNames.gathered(lexicon, documents))
        evidence = [
            self._gatherer(sources, document, hide_own_labels=True)
            for document in tracked(documents, "Gathering evidence")
        ]

        def graphs() -> list[LogitGraph]:
            return [self._graph(*each, index, for_training=True) for each in zip(documents, evidence, strict=True)]

        # An empty model changes nothing, so each is fitted to the graphs as the one before it leaves them.
        self._entity_model = self._tie_model = EvidenceModel.empty()
        self._entity_model = EvidenceModel.fitted(*_entity_rows(graphs(), evidence))
        self._tie_model = EvidenceModel.fitted(*_tie_rows(graphs()))
        return graphs()

    def graph(self, sources: Sources, document: Labelled, *, for_training: bool = False) -> LogitGraph:
        evidence = self._gatherer(sources, document, hide_own_labels=for_training)
        return self._graph(document, evidence, sources.searcher.index, for_training=for_training)

    def _graph(self, document: Labelled, evidence: list[Evidence], index: Index, *, for_training: bool) -> LogitGraph:
        key = _key(document) if for_training else None
        choices = [self._choice(each, index, key) for each in evidence]
        nodes = []
        for choice in choices:
            places = [document.mentions[member][:2] for member in choice.members]
            nodes.append(Node(document.text, document.queries[choice.members[0]], places))
            nodes[-1].rank(ranking_of(choice, index, Scale()))
        ties = []
        for (vague, clear), features in pair_evidence(document.text, nodes):
            correction = self._tie_model(tuple(features), np.array([list(features.values())]), key)
            score = logit(self._gatherer.calibration.coreference, features) + float(correction[0])
            is_open = scipy.special.expit(abs(score)) < self._certain and nodes[vague].best != nodes[clear].best
            ties.append(Tie((vague, clear), score, bool(is_open), features))
        return LogitGraph(document, choices, ties)

    def _choice(self, evidence: Evidence, index: Index, key: int | None) -> Choice:
        members, shortlist, untrained = evidence
        nothing = np.zeros(0, np.int32)
        if shortlist is None:
            return Choice(members, nothing, untrained, nothing)
        logits = untrained + self._entity_model(shortlist.feature_names, shortlist.values.T, key)
        shares = scipy.special.softmax(logits)
        asked = top(shares, self._top) if shares.max() < self._certain else nothing
        named = frozenset(index.ids.take(shortlist.entities[shortlist.named()]))
        return Choice(members, shortlist.entities, logits, asked[shares[asked] >= _LEAST_SHARE], named, shortlist.names)

    def lessons(self, graph: LogitGraph, index: Index, predict: Predict) -> Iterator[Lesson]:
        of_choices = [target for target in choice_targets(graph) if len(graph.choices[target.position].asked)]
        of_ties = [target for target in tie_targets(graph) if graph.ties[target.position].asked]
        if targets := of_choices + of_ties:
            choices, ties = [graph.choices[t.position] for t in of_choices], [graph.ties[t.position] for t in of_ties]
            yield Lesson(batch_of(graph, index, choices, ties), partial(_likelihood_loss, choices, ties, targets))

    def files(self) -> dict[str, bytes]:
        return {
            _NAMES: self._gatherer.names.to_bytes(),
            _CALIBRATION: json.dumps(self._gatherer.calibration._asdict()).encode(),
            _ENTITY_MODEL: self._entity_model.to_bytes(),
            _TIE_MODEL: self._tie_model.to_bytes(),
        }

    def load(self, sources: Sources, files: Mapping[str, bytes]) -> None:
        from ..neural.evidence_model import EvidenceModel

        lexicon, calibration = sources.searcher.lexicon, Calibration(**json.loads(files[_CALIBRATION]))
        self._gatherer = EvidenceGatherer(lexicon, calibration, LabelledNames.from_bytes(lexicon, files[_NAMES]))
        self._entity_model = EvidenceModel.from_bytes(files[_ENTITY_MODEL])
        self._tie_model = EvidenceModel.from_bytes(files[_TIE_MODEL])


def _key(document: Labelled) -> int:
    return zlib.crc32(document.text.encode(errors="replace"))


def _entity_rows(graphs: list[LogitGraph], evidence: list[list[Evidence]]) -> tuple[tuple[str, ...], list["Row"]]:
    names: tuple[str, ...] = ()
    rows: list[Row] = []
    for graph, of_nodes in zip(graphs, evidence, strict=True):
        key = _key(graph.document)
        for position, right, weight in choice_targets(graph):
            _, shortlist, untrained = of_nodes[position]
            assert shortlist is not None
            names = shortlist.feature_names
            rows.append((shortlist.values.T, untrained, right, weight, key))
            if right.any() and not right.all() and shortlist.entities[right][0] % _HIDDEN == 0:
                rows.append((shortlist.values.T[~right], untrained[~right], right[~right], weight, key))
    return names, rows


def _tie_rows(graphs: list[LogitGraph]) -> tuple[tuple[str, ...], list["Row"]]:
    labelled = [(g.ties[target.position], target, _key(g.document)) for g in graphs for target in tie_targets(g)]
    return tuple(labelled[0][0].features) if labelled else (), [
        (np.array([list(tie.features.values())]), np.array([tie.logit]), target.right, target.weight, key)
        for tie, target, key in labelled
    ]


def _likelihood_loss(
    choices: list[Choice], ties: list[Tie], targets: list[Target], answers: Array
) -> tuple[float, Array]:
    decisions = Decisions.of([target.right for target in targets], [target.weight for target in targets])
    choices, ties = with_answers(choices, ties, answers)
    loss, gradient = decisions.loss(np.concatenate([*(c.logits for c in choices), [tie.logit for tie in ties]]))
    asked = [*(choice.asked for choice in choices), *([0] for _ in ties)]
    return loss, gradient[
        np.concatenate([start + np.array(each) for start, each in zip(decisions.offsets, asked, strict=False)])
    ]
