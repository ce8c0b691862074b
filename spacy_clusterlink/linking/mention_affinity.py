# cython: wraparound=True
"""φ: the probability that two mentions of one document mean the same entity."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import cython

from ..text.abbreviations import spells
from ..text.morphology import GENERIC_HEADS, ROOTS, same_stem
from ..text.names import completed_names
from ..text.names.completion import share_a_word
from ..text.normalize import NEGATIONS, is_acronym
from ..types import Mention
from .calibration import Coefficients, probability
from .entity_affinity import Ranking
from .graph import Edge, Node

LIKELY = 0.5  # mentions with a lower φ are more likely two entities than one
_NEIGHBOURS = cython.declare(cython.Py_ssize_t, 8)  # on each side, for each thing that two names can share
_ARTICLE = re.compile(r"^[Tt]he ")  # which NER often takes in
_GLOSS_CLOSES = re.compile(r"\s*[)\],;]")

Pair = tuple[int, int]


def mention_edges(text: str, nodes: Sequence[Node], coefficients: Coefficients) -> list[Edge]:
    """Also lowers the ψ of a short name that stands for a full one, so that it follows that one even to NIL."""
    edges = []
    for pair, features in pair_evidence(text, nodes):
        phi = probability(coefficients, features)
        edges.append(edge_between(pair, nodes[pair[1]].ranking, features, phi))
        if features["completed"] and phi >= LIKELY:
            short, full = nodes[pair[0]], nodes[pair[1]]
            scores = [(id_, psi * (1 - phi + phi * full.psi.get(id_, 0.0))) for id_, psi in short.ranking.scores]
            if scores and scores[0][1] >= max(psi for _, psi in scores):
                short.rank(short.ranking._replace(scores=scores))
            else:
                short.rank(Ranking(sorted(scores, key=lambda each: -each[1])))
    return edges


def edge_between(pair: Pair, clear: Ranking, features: Mapping[str, float], phi: float) -> Edge:
    if features.get("completed"):
        return Edge(*pair, phi, phi)
    carries = phi * clear.confidence if features.get("shortens") or features.get("lengthens") else phi
    # A fragment fits many longer names, and must not bridge them: "hepatitis B", "hepatitis", "hepatitis E".
    return Edge(*pair, phi, 0.0 if features.get("lengthens") and not clear.named else carries)


def pair_evidence(text: str, nodes: Sequence[Node]) -> list[tuple[Pair, dict[str, float]]]:
    """Features of the pairs worth scoring, whose number grows only linearly with the nodes'."""
    if len(nodes) < 2:
        return []
    glosses, completions = _glosses(text, nodes), _completions(text, nodes)
    certainties, pairs = [(node.confidence, len(node.words)) for node in nodes], []
    # A surname stands for one full name, and must not bridge that and another bearer's.
    short_forms = {short for _, short in completions}
    for pair in sorted(glosses | completions | set(filter(short_forms.isdisjoint, _neighbours(nodes)))):
        # The less certain node comes first, so that φ is symmetric although its features are not.
        is_completed = pair in completions
        vague, clear = pair if certainties[pair[0]] < certainties[pair[1]] and not is_completed else pair[::-1]
        if nodes[vague].query.types != nodes[clear].query.types:
            continue
        if (named := nodes[vague].ranking.named) and nodes[clear].best not in named and not is_completed:
            continue
        if features := _features(nodes[vague], nodes[clear], pair in glosses, is_completed):
            pairs.append((vague, clear, features))
    fuller_names = defaultdict(set)
    for vague, clear, features in pairs:
        if features["shortens"]:
            fuller_names[vague].add(nodes[clear].best or clear)
    for vague, _, features in pairs:
        features["shortens_others_too"] = features["shortens"] * math.log(len(fuller_names[vague]) or 1)
    return [((vague, clear), features) for vague, clear, features in pairs]


def _completions(text: str, nodes: Sequence[Node]) -> set[Pair]:
    """Pairs of a full proper name and a later short form of it: "Tom Harlow" and "Harlow"."""
    places = [node.places[0] for node in nodes]
    names = [text[start:end] for start, end in places]
    if sum([not name[:1].islower() for name in names]) < 2 or not share_a_word(names):
        return set()
    fulls = completed_names(text, [Mention(*place) for place in places], names)
    return {(full, short) for short, full in enumerate(fulls) if full is not None}


def _glosses(text: str, nodes: Sequence[Node]) -> set[Pair]:
    """Pairs written as "one (other)", where the other can be a second name and not just a remark."""
    placed = sorted([(start, end, index) for index, node in enumerate(nodes) for start, end in node.places])
    return {
        (min(first, second), max(first, second))
        for (first_start, end, first), (start, second_end, second) in pairwise(placed)
        if first != second
        and text[end:start].strip() in ("(", "[")
        and _GLOSS_CLOSES.match(text, second_end)
        and _can_rename(text[first_start:end], text[start:second_end])
    }


def _can_rename(before: str, inside: str) -> bool:
    """An acronym or a code on either side, or a trade name after a common one."""
    has_code = any(is_acronym(name) or (" " not in name and any(map(str.isdigit, name))) for name in (before, inside))
    return has_code or (before[0].islower() and inside[0].isupper())


def _neighbours(nodes: Sequence[Node]) -> set[Pair]:
    """Pairs that share a stem or a likely entity, or where one could be the other's acronym."""
    by_stem: dict = {}
    by_entity: dict = {}
    pairs: set = set()
    for index, node in enumerate(nodes):
        for stem in node.stems:
            _pair_with_earlier(index, by_stem.setdefault(stem, []), pairs)
        for id_, _ in node.ranking.scores[:3]:
            _pair_with_earlier(index, by_entity.setdefault(id_, []), pairs)
    if acronyms := [index for index, node in enumerate(nodes) if node.letters]:
        by_initial = defaultdict(list)
        for index, node in enumerate(nodes):
            for initial in {word[0] for word in node.words}:
                by_initial[initial].append(index)
        for index in acronyms:
            holders = by_initial[nodes[index].letters[0]]
            at = bisect_left(holders, index)
            near = holders[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
            pairs.update([(min(index, other), max(index, other)) for other in near if other != index])
    return pairs


@cython.cfunc
def _pair_with_earlier(index: object, holders: list, pairs: set) -> cython.void:
    for at in range(max(len(holders) - _NEIGHBOURS, 0), len(holders)):
        pairs.add((holders[at], index))
    holders.append(index)


@cython.cfunc
def _is_within(words: tuple, by: tuple) -> cython.bint:
    for word in words:
        if word not in by and not _is_related_to_any(word, by):
            return False
    return bool(words)


@cython.cfunc
def _is_related_to_any(word: str, others: tuple) -> cython.bint:
    roots, heads = ROOTS.get(word, ()), GENERIC_HEADS.get(word, ())
    other: str
    for other in others:  # noqa: SIM110
        if other in roots or other in heads or (other[0] == word[0] and same_stem(word, other)):
            return True
    return False


def _abbreviates(short: Node, long: Node) -> tuple:
    """Whether the acronym spells the name, and what share of its letters are the name's initials."""
    if not short.letters or long.acronym or not long.words:
        return False, 0.0
    numbers = [{word for word in node.words if word.isdigit()} for node in (short, long)]
    if all(numbers) and numbers[0].isdisjoint(numbers[1]):  # "IL-8" is not "interleukin 6"
        return False, 0.0
    initials = [word[0] for word in long.words if not word.isdigit()]
    shared = sum([min(short.letters.count(letter), initials.count(letter)) for letter in set(initials)])
    name = _ARTICLE.sub("", long.query.name)
    rest = iter(name.lower())
    spelled = all(letter in rest for letter in short.letters) and spells(short.query.name, name)
    return spelled, shared / max(len(short.letters), len(initials))


def _is_as_written(node: Node) -> bool:
    return bool(node.ranking.fit and node.ranking.fit.same_case)


def _features(vague: Node, clear: Node, gloss: bool, completed: bool) -> dict[str, float] | None:
    """None if the text does not tie the two together. Sharing a candidate is no tie: ψ has said that already."""
    inside, around = _is_within(vague.words, clear.words), _is_within(clear.words, vague.words)
    spelled, initials = _abbreviates(vague, clear) if vague.acronym else _abbreviates(clear, vague)
    if clear.confidence > 0.5 and len(clear.letters) == 2 and not gloss:  # too many names have the initials of "US"
        spelled = False
    if (inside or around) and NEGATIONS.intersection(vague.words) != NEGATIONS.intersection(clear.words):
        inside = around = False
    if inside and around and vague.best != clear.best and _is_as_written(vague) and _is_as_written(clear):
        return None  # the KB tells them apart, by their case or their signs
    if not (inside or around or gloss or spelled or completed):
        return None
    shortens, lengthens = inside and not around, around and not inside
    repeats_head = shortens and clear.start < vague.start and _is_within(vague.words[-1:], clear.words[-1:])
    agreement = sum([psi * clear.psi.get(id_, 0.0) for id_, psi in vague.psi.items()])
    support = vague.psi.get(clear.best or "", 0.0) / (vague.confidence or 1)
    dissent = vague.confidence * (vague.best != clear.best)
    return {
        "agreement": math.sqrt(agreement),
        "support": math.pow(support, 0.25),
        "certain_of_another": dissent**2 * (not vague.acronym),
        "acronym_certain_of_another": dissent**2 * vague.acronym,
        "clear_confidence": clear.confidence * (inside or around),
        "same_stems": float(inside and around),
        "shortens": float(shortens),
        "lengthens": float(lengthens),
        "points_back": vague.points_back if repeats_head and vague.confidence < 0.5 else 0.0,
        "gloss": float(gloss),
        "gloss_of_acronym": float(gloss and vague.acronym != clear.acronym),
        "spelled": float(spelled),
        "all_initials": float(initials == 1),
        "few_initials": float(spelled and initials < 1 and not gloss and not support),
        "vague_confidence": vague.confidence * (vague.best != clear.best),
        "completed": float(completed),
        "completed_main_name": float(completed and bool(vague.ranking.fit and vague.ranking.fit.exact_canonical)),
    }
