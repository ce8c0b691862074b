"""The public face of an index."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from spacy.kb import InMemoryLookupKB

from ..entity import Entity, checked_entities, placed_entities
from ..errors import ClusterlinkError
from ..io.kbs.filters import Choice, Filters
from ..text.language import language
from .add import add_to_index
from .branches import Roots, Under, entities_under, roots_of
from .build import write_index
from .cache import Kb, entities_of, index_under, open_index
from .corrections import correct_index
from .grown import load_index
from .hierarchy import reached
from .index import Index
from .scispacy_views import AliasToCuis, Concept, CuiToEntity
from .search.searcher import Searcher, Vectors

Entities: TypeAlias = Iterable[Entity | Mapping[str, Any]] | Kb


class KnowledgeBase(Mapping[str, Entity]):
    """A mapping from ids to entities, which stay on disk. Make one with `open` or `build`."""

    def __init__(self, index: Index | Callable[[], Index]) -> None:
        """Given a function, it opens the index on first use."""
        self._index = index
        self._folder: Path | None = None
        self._searchers: dict[tuple[Vectors, str], Searcher] = {}
        self._branches: dict[Roots, KnowledgeBase] = {}
        self._companions: list[KnowledgeBase] = []

    @property
    def index(self) -> Index:
        if not isinstance(self._index, Index):
            self._index = self._index()
        return self._index

    @property
    def whole_index(self) -> Index:
        """With the entities that `under` leaves out."""
        return self.index

    def under(self, ids: Under) -> "KnowledgeBase":
        """A view of only these entities and their descendants. They are indexed once, in the cache, on first use."""
        if not (roots := roots_of(ids)):
            return self
        if roots not in self._branches:
            self._branches[roots] = _Branch(self, roots)
        return self._branches[roots]

    def searcher(self, vectors: Vectors = "name", lang: str = "en") -> Searcher:
        """The search over the index as it is now. Its caches last until the KB grows."""
        index, searcher = self.index, self._searchers.get(key := (vectors, language(lang).code))
        if searcher is None or searcher.index is not index:
            searcher = self._searchers[key] = Searcher(index, *key)
        return searcher

    def grow_with(self, other: "KnowledgeBase") -> None:
        """Each shows what is added to the other, as long as they hold the same entities."""
        if other is not self and not any(companion is other for companion in self._companions):
            self._companions.append(other)
            other.grow_with(self)

    @classmethod
    def open(cls, kb: Kb, *, refresh: bool = False) -> "KnowledgeBase":
        """Open an index folder, or any other KB, which is indexed once and cached by its content.

        `refresh` downloads a `public:NAME` again.
        """
        return cls(open_index(kb, refresh=refresh))

    @staticmethod
    def read(
        *kbs: Kb,
        sources: Choice = None,
        languages: Choice = None,
        semantic_types: Choice = None,
        synonym_scopes: Choice = None,
        columns: Mapping[str, str] | None = None,
        separator: str | None = None,
        under: Under = None,
        refresh: bool = False,
    ) -> Iterator[Entity]:
        """Stream the entities of KBs, for `build` or `add`.

        The first three filter UMLS and RxNorm, and `synonym_scopes` OBO. In tables, `columns` gives headings their
        fields, as in `{"Marke": "aliases"}`, and `separator` says what stands between a cell's names. `under`
        keeps only the entities with those ids, and their descendants.
        """
        filters = Filters.chosen(sources, languages, semantic_types, synonym_scopes, columns, separator)
        entities = entities_of(*kbs, filters=filters, refresh=refresh)
        return entities_under(entities, roots) if (roots := roots_of(under)) else entities

    @classmethod
    def build(cls, entities: Entities, path: str | Path) -> "KnowledgeBase":
        """Index entities, or dicts with their fields, into the folder `path`. A component's `kb` can name it."""
        folder = Path(path).expanduser()
        write_index(_iterable(entities), folder)
        return cls(load_index(folder))

    def add(self, entities: Entities) -> None:
        """Add entities to the index folder. One with a known id or alt id gives its names to that entity.

        This object shows the result, as do the components of its pipeline. Others keep what they opened.
        """
        self._change(partial(add_to_index, placed_entities(_iterable(entities))))

    def replace(self, entities: Entities) -> None:
        """Like `add`, but each entity takes the place of the one with its id, which keeps nothing of its own."""
        self._change(partial(correct_index, entities=checked_entities(_iterable(entities))))

    def remove(self, ids: str | Iterable[str]) -> None:
        """Remove entities from the index folder. Their children stay."""
        self._change(partial(correct_index, ids=_texts(ids)))

    def remove_aliases(self, concept_id: str, aliases: str | Iterable[str]) -> None:
        self._change(partial(correct_index, aliases=[(str(concept_id).strip(), alias) for alias in _texts(aliases)]))

    def _change(self, change: Callable[[Path], object]) -> None:
        before = self.index.fingerprint
        alike = [kb for kb in self._companions if _fingerprint(kb) == before]
        change(self.path)
        self._index = open_index(self.path, entity_vectors=self.index.has_entity_vectors)
        for kb in alike:
            kb._show(self.path)  # noqa: SLF001 (of this class)

    def _show(self, grown: Path) -> None:
        """Show another folder's entities from now on. Its own stays as it is, and is still the one to add to."""
        self._folder = self.path
        self._index = open_index(grown, entity_vectors=self.index.has_entity_vectors)

    @property
    def path(self) -> Path:
        """The index folder."""
        return self._folder or self.index.path

    @property
    def cui_to_entity(self) -> Mapping[str, Concept]:
        """As in scispaCy: from an id to a named tuple of the id, name, aliases, types and definition."""
        return CuiToEntity(self)

    @property
    def alias_to_cuis(self) -> Mapping[str, set[str]]:
        """As in scispaCy: from a name or alias, exactly as the KB writes it, to the ids that have it."""
        return AliasToCuis(self.index)

    def ancestors(self, concept_id: str) -> list[str]:
        """The ids of the KB's entities above this one, nearest first. It is not its own ancestor, even in a loop."""
        return self.index.ancestor_ids(self._number(concept_id))

    def descendants(self, concept_id: str) -> list[str]:
        """The ids of the entities below this one, nearest first."""
        return [self.index.ids[number] for number in reached(self.index.children, [self._number(concept_id)])[1:]]

    def _number(self, concept_id: str) -> int:
        number = self.index.number_by_any_id(concept_id) if isinstance(concept_id, str) else None
        if number is None:
            raise KeyError(concept_id)
        return number

    def __getitem__(self, concept_id: str) -> Entity:
        """An alt id gives its entity too."""
        return self.index.entity(self._number(concept_id))

    def __iter__(self) -> Iterator[str]:
        return iter(self.index.ids)

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self):,} entities at {self.path}>"


class _Branch(KnowledgeBase):
    """It follows the KB that it is part of, which also takes its changes and knows its ancestors."""

    def __init__(self, whole: KnowledgeBase, roots: Roots) -> None:
        super().__init__(self._current)
        self._whole, self._roots = whole, roots
        self._latest: tuple[str, Index] | None = None  # with the fingerprint of what it was taken from

    def _current(self) -> Index:
        whole, latest = self._whole.index, self._latest
        if latest is None or latest[0] != whole.fingerprint:
            latest = self._latest = whole.fingerprint, index_under(whole, self._roots)
        return latest[1]

    @property
    def index(self) -> Index:
        return self._current()

    @property
    def whole_index(self) -> Index:
        return self._whole.whole_index

    @property
    def path(self) -> Path:
        return self._whole.path

    def under(self, ids: Under) -> KnowledgeBase:
        return self if (roots := roots_of(ids)) == self._roots else super().under(roots)

    def ancestors(self, concept_id: str) -> list[str]:
        return self._whole.ancestors(concept_id)

    def _change(self, change: Callable[[Path], object]) -> None:
        self._whole._change(change)  # noqa: SLF001 (of this class)


def _fingerprint(kb: KnowledgeBase) -> str | None:
    try:
        return kb.index.fingerprint
    except ClusterlinkError:  # its own component reports that when it runs
        return None


def _texts(values: str | Iterable[str]) -> list[str]:
    return [str(value).strip() for value in ([values] if isinstance(values, str | int) else values)]


def _iterable(entities: Entities) -> Iterable[Entity | Mapping[str, Any]]:
    return entities_of(entities) if isinstance(entities, InMemoryLookupKB | str | Path) else entities
