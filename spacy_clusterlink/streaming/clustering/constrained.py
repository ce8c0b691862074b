"""Greedy clustering under the constraint of Angell et al.: no cluster may hold two entities.

With no KB, two entities show as names that conflict, or as a common name in contexts that have too little in common.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ..encoders.contexts import name_features
from ..encoders.shapes import Shape, is_bare, shape_of
from ..memory.vector_index import VectorIndex
from .clusters import Clusters, Entry, Held
from .greedy import Greedy, HeldMemory
from .ids import derived_id
from .namesakes import Background, Contexts, margin, should_merge
from .policies import Policy
from .profiles import Profile, Profiles

_MOST_SIMILAR = 50  # names. A general one may be like thousands, which all conflict.


class Constrained(Greedy):
    def __init__(
        self, clusters: Clusters, index: VectorIndex, *, threshold: float, limit: int | None, policy: Policy
    ) -> None:
        super().__init__(clusters, index, threshold=threshold, limit=limit, policy=policy)
        self.profiles, self.background = Profiles(clusters.regains_ids), Background()
        self._in_document: dict[str, str] = {}  # the cluster of each common name, which has one sense there

    def add_document(self, entries: Sequence[Entry]) -> list[str]:
        ids = super().add_document(entries)
        self._in_document.clear()
        if contexts := {entry.context for entry in entries if entry.context}:
            self.background.add({feature for context in contexts for feature in context.features})
        return ids

    def _admit(self, entry: Entry, memory: HeldMemory) -> Held:
        name_id = derived_id(entry.key)
        if entry.context and (earlier := self._in_document.get(entry.name)):
            return self._join(entry._replace(context=None), name_id, [self.clusters.ids.resolve(earlier)])
        similar = memory.best_of_each_vector()[:_MOST_SIMILAR]
        ids = self._candidates(entry, name_id, similar)
        is_familiar = len(ids) == 1 and bool(similar) and _are_alike(similar[0], entry, name_id)
        if (is_familiar or not ids) and not entry.context:  # as most mentions are
            return self._join(entry, name_id, ids)
        held = self._join(entry, name_id, self._chosen(entry, name_id, ids, similar), shunned=ids)
        if entry.context:
            self._in_document[entry.name] = held.cluster
        return held

    def _candidates(self, entry: Entry, name_id: str, similar: Sequence[Held]) -> list[str]:
        """The clusters that have the name or one like it, in the order of preference."""
        rulings = self.clusters.rulings
        ids = [ruled] if (ruled := rulings.home_of(entry.name, name_id)) else []
        for held in similar:
            ids += [held.cluster, *reversed(self.profiles.bearers(held.name_id))]
        ids += reversed(self.profiles.bearers(name_id))
        if entry.broader_key:
            ids += reversed(self.profiles.bearers(derived_id(entry.broader_key)))
        return [id_ for id_ in dict.fromkeys(ids) if not (ruled and rulings.are_apart(ruled, id_))]

    def _profile(self, id_: str) -> Profile:
        if id_ in self.profiles.by_id:
            return self.profiles.by_id[id_]
        return Profile(shape_of(held.name, held.label) for held in self.clusters.members(id_)[:1])

    def _chosen(self, entry: Entry, name_id: str, ids: Sequence[str], similar: Sequence[Held]) -> list[str]:
        """The cluster to join, and then those to merge with it."""
        rulings, shape = self.clusters.rulings, shape_of(entry.name, entry.label)
        ruled = rulings.home_of(entry.name, name_id)
        variants = {shape_of(held.name, held.label) for held in similar}
        profiles = {id_: self._profile(id_) for id_ in ids}
        profiles = {id_: each for id_, each in profiles.items() if id_ == ruled or _may_join(shape, each, variants)}
        if (best := self._best(entry, shape, profiles, ruled)) is None:
            return []
        chosen, first = [best], profiles.pop(best)
        if profiles:
            union = Profile([*first.shapes, shape], first.contexts)
            union.add_contexts(entry.context and Contexts.of(entry.context))
        for id_, profile in profiles.items():
            if self._may_merge(union, profile, entry) and not any(rulings.are_apart(id_, other) for other in chosen):
                chosen.append(id_)
                union.add_shapes(profile.shapes)
                union.add_contexts(profile.contexts)
        return chosen

    def _best(self, entry: Entry, shape: Shape, profiles: dict[str, Profile], ruled: str | None) -> str | None:
        """Of equals, the first. A name that the owner has placed never begins a new cluster."""
        if not entry.context:
            return min(
                profiles,
                key=lambda id_: (id_ != ruled, shape not in profiles[id_].shapes, not profiles[id_].covers(shape)),
                default=None,
            )
        new, rarity = Contexts.of(entry.context), entry.context.rarity
        margins = {
            id_: margin(profile.contexts, new, rarity, self.background) if profile.contexts else 0.0
            for id_, profile in profiles.items()
        }
        return max((id_ for id_ in margins if margins[id_] >= 0), key=margins.__getitem__, default=ruled)

    def _may_merge(self, one: Profile, other: Profile, entry: Entry) -> bool:
        if one.contexts and other.contexts:
            context = entry.context
            if not (context and should_merge(one.contexts, other.contexts, context.rarity, self.background)):
                return False
        return not one.conflicts(other)

    def _join(self, entry: Entry, name_id: str, chosen: Sequence[str], shunned: Collection[str] = ()) -> Held:
        clusters, profiles = self.clusters, self.profiles.by_id
        unprofiled = [held for id_ in chosen if id_ not in profiles for held in clusters.members(id_)[:1]]
        held = clusters.hold(entry, name_id, self._index.add(entry.vector), map(clusters.cluster, chosen), shunned)
        id_, oldest = held.cluster, held.home.members[0]
        if id_ not in profiles:
            is_alike = oldest.name_id == name_id and is_bare(entry.name, entry.label)
            if is_alike and len(chosen) < 2 and not entry.context:
                return held
            unprofiled.append(oldest)
        self._gather(id_, chosen, [*unprofiled, held])
        profiles[id_].add_contexts(entry.context and Contexts.of(entry.context))
        if entry.broader_key:
            self.profiles.put(id_, profiles[id_], [derived_id(entry.broader_key)])
        return held

    def _gather(self, id_: str, merged: Iterable[str], members: Sequence[Held]) -> None:
        """Give the cluster's profile what those of the `merged` clusters had, and the members' names."""
        profile, name_ids = self.profiles.by_id.get(id_) or Profile(), []
        for other in merged:
            if other != id_ and (absorbed := self.profiles.by_id.get(other)):
                profile.add_shapes(absorbed.shapes)
                profile.add_contexts(absorbed.contexts)
                name_ids += self.profiles.pop(other)
        profile.add_shapes(shape_of(held.name, held.label) for held in members)
        self.profiles.put(id_, profile, [*name_ids, *(held.name_id for held in members)])

    def _evict(self, held: Held) -> None:
        super()._evict(held)
        if not held.home.members:
            self.profiles.evict(held.cluster)

    def merged(self, survivor: str, retired: Collection[str]) -> None:
        members = self.clusters.members(survivor)
        self._gather(survivor, retired, _one_for_each_name(members))
        if not members:
            self.profiles.evict(survivor)

    def split(self, id_: str, new: str) -> None:
        """Contexts are not kept by name, so they stay with the cluster that keeps the id."""
        contexts = self._profile(id_).contexts
        self.profiles.pop(id_)
        for each in (id_, new):
            self._gather(each, (), _one_for_each_name(self.clusters.members(each)))
        self.profiles.by_id[id_].contexts = contexts

    def forget(self, id_: str, members: Sequence[Held]) -> None:
        super().forget(id_, members)
        self.profiles.pop(id_)
        features = set().union(*map(name_features, {held.name for held in members}))
        left: set[int] = set()
        for profile in self.profiles.by_id.values():
            if profile.contexts and not features.isdisjoint(profile.contexts.features):
                profile.contexts = profile.contexts.without(features)
            left.update(profile.contexts.features if profile.contexts else ())
        self.background.keep_only(left)

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | self.profiles.to_state() | {"background": self.background.to_state()}

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        self.profiles.load_state(state)
        self.background.load_state(state["background"])


def _are_alike(held: Held, entry: Entry, name_id: str) -> bool:
    return held.name == entry.name or (held.name_id == name_id and is_bare(entry.name, entry.label))


def _may_join(shape: Shape, profile: Profile, variants: Collection[Shape]) -> bool:
    """A name above the threshold is a variant, even if a low threshold lets it differ in a word."""
    if shape in profile.shapes:
        return True
    return not any(shape.conflicts(own, in_words=own not in variants) for own in profile.shapes)


def _one_for_each_name(members: Iterable[Held]) -> list[Held]:
    return list({(held.name, held.name_id): held for held in members}.values())
