"""Greedy clustering under the constraint of Angell et al.: no cluster may hold two entities.

With no KB, two entities show as names that conflict, or as a common name in contexts that have too little in common.
"""

from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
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
        clusters, name_id = self.clusters, derived_id(entry.key)
        if entry.context and (earlier := self._in_document.get(entry.name)):
            return self._join(entry._replace(context=None), name_id, {clusters.ids.resolve(earlier): None})
        similar = memory.best_of_each_vector()
        ids = self._candidates(entry, name_id, similar)
        is_familiar = len(ids) < 2 and all(held.name == entry.name for held in similar[:1])
        if is_familiar and (similar or not ids) and not entry.context:  # as most mentions are
            return self._join(entry, name_id, dict.fromkeys(ids))
        candidates = {id_: self._profile(id_) for id_ in ids}
        held = self._join(entry, name_id, self._chosen(entry, name_id, candidates, similar), shunned=ids)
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

    def _chosen(
        self, entry: Entry, name_id: str, candidates: dict[str, Profile], similar: Sequence[Held]
    ) -> dict[str, Profile | None]:
        """The cluster to join, and then those to merge with it."""
        shape = shape_of(entry.name, entry.label)
        # A name above the threshold is a variant, even if a low threshold lets it differ in a word.
        variants = {shape_of(held.name, held.label) for held in similar}
        open_ = {id_: profile for id_, profile in candidates.items() if _may_join(shape, profile, variants)}
        ruled = self.clusters.rulings.home_of(entry.name, name_id)
        if entry.context:
            new, rarity = Contexts.of(entry.context), entry.context.rarity
            margins = {id_: margin(p.contexts, new, rarity, self.background) if p.contexts else 0.0 for id_, p in open_.items()}
            if ruled in margins:
                margins[ruled] = max(margins[ruled], 0.0)
            best = [id_ for id_, above in sorted(margins.items(), key=itemgetter(1), reverse=True) if above >= 0]
        else:
            best = sorted(open_, key=lambda id_: (id_ != ruled, not open_[id_].covers(shape)))
        if not best:
            return {}
        chosen: dict[str, Profile | None] = {best[0]: open_[best[0]]}
        union = Profile([*open_[best[0]].shapes, shape], open_[best[0]].contexts)
        union.add_contexts(entry.context and Contexts.of(entry.context))
        for id_, profile in open_.items():
            is_free = id_ not in chosen and not any(self.clusters.rulings.are_apart(id_, other) for other in chosen)
            if is_free and self._may_merge(union, profile, entry):
                chosen[id_] = profile
                union.add_shapes(profile.shapes)
                union.add_contexts(profile.contexts)
        return chosen

    def _may_merge(self, one: Profile, other: Profile, entry: Entry) -> bool:
        if one.contexts and other.contexts:
            context = entry.context
            if not (context and should_merge(one.contexts, other.contexts, context.rarity, self.background)):
                return False
        return not one.conflicts(other)

    def _join(self, entry: Entry, name_id: str, chosen: Collection[str], shunned: Collection[str] = ()) -> Held:
        clusters = self.clusters
        first = [held for id_ in chosen if id_ not in self.profiles.by_id for held in clusters.members(id_)[:1]]
        held = clusters.hold(entry, name_id, self._index.add(entry.vector), map(clusters.cluster, chosen), shunned)
        id_, oldest = held.cluster, held.home.members[0]
        is_plain = len(chosen) < 2 and not entry.context and id_ not in self.profiles.by_id
        if not (is_plain and oldest.name == entry.name and is_bare(entry.name, entry.label)):
            self._gather(id_, chosen, [*first, oldest, held] if first or is_plain else [held])
            profile = self.profiles.by_id[id_]
            profile.add_contexts(entry.context and Contexts.of(entry.context))
            if entry.broader_key:
                self.profiles.put(id_, profile, [derived_id(entry.broader_key)])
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


def _may_join(shape: Shape, profile: Profile, variants: Collection[Shape]) -> bool:
    if profile.covers(shape):
        return True
    return not any(shape.conflicts(own, in_words=own not in variants) for own in profile.shapes)


def _one_for_each_name(members: Iterable[Held]) -> list[Held]:
    return list({(held.name, held.name_id): held for held in members}.values())
