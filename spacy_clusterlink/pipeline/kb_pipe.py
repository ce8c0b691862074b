"""What the components that take a `kb` share: opening it late, and saving it with the pipeline."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import ClusterlinkError, bad_input, too_new
from ..kb.branches import Under, roots_of
from ..kb.cache import cached_index, open_index
from ..kb.index import Index
from ..kb.knowledge_base import KnowledgeBase
from ..kb.search.searcher import Vectors
from ..linking.scispacy.linker_names import located
from ..text.language import language
from .batch_pipe import BatchPipe
from .neighbours import Stage

_FORMAT_VERSION = 1
_STATE = "component.json"
_INDEX = "index"

UnderSetting = str | int | list[str | int] | None


class KbPipe(Stage, BatchPipe):
    model = None

    def __init__(
        self, nlp: Language, name: str, kb: str | None, under: Under, spans_key: str | None, vectors: Vectors = "name"
    ) -> None:
        super().__init__(spans_key)
        self.vocab, self.name, self.vectors = nlp.vocab, name, vectors
        self.lang, self.under = _language_of(nlp), roots_of(under)
        self.has_kb_setting = kb is not None
        self.own_kb = None if kb is None else KnowledgeBase(partial(_opened, kb, vectors))

    def set_language(self, lang: str) -> None:
        self.lang = language(lang).code

    def set_under(self, under: Under) -> None:
        self.under = roots_of(under)

    @property
    def kb(self) -> KnowledgeBase:
        """The KB, which opens on first use."""
        return self.required_kb(None)

    def required_kb(self, doc: Doc | None) -> KnowledgeBase:
        if (kb := self.kb_for(doc)) is None:
            raise ClusterlinkError(f"'{self.name}' has no KB. Set its 'kb' to a KB file or an index folder.")
        return kb

    def kb_for(self, doc: Doc | None) -> KnowledgeBase | None:
        kb = self.given_kb(doc)
        return kb.under(self.under) if kb is not None and self.under else kb

    def given_kb(self, doc: Doc | None) -> KnowledgeBase | None:
        """Before its own `under` applies."""
        return self.own_kb

    def kb_to_save(self) -> KnowledgeBase | None:
        return self.given_kb(None)

    def find_listeners(self, component: Any) -> None:
        super().find_listeners(component)
        if self.own_kb is not None and isinstance(component, KbPipe) and component.own_kb is not None:
            self.own_kb.grow_with(component.own_kb)

    def state(self) -> dict[str, Any]:
        """What to save beside the index, as JSON."""
        return {}

    def load_state(self, state: dict[str, Any]) -> None:
        """Take the result of `state`, which may be missing."""

    def _index_to_save(self, exclude: Iterable[str]) -> Index | None:
        kb = None if "kb" in exclude else self.kb_to_save()
        return None if kb is None else kb.index

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        folder, index = Path(path), self._index_to_save(exclude)
        folder.mkdir(parents=True, exist_ok=True)
        if index:
            index.copy_to(folder / _INDEX)
        state = {"version": _FORMAT_VERSION, "has_index": index is not None, **self.state()}
        (folder / _STATE).write_text(json.dumps(state) + "\n", encoding="utf-8")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        file = Path(path, _STATE)
        try:
            state = json.loads(file.read_bytes())
        except (FileNotFoundError, ValueError):
            state = None
        self.load_state(_checked(state, file))
        if state.get("has_index") and "kb" not in exclude:
            self.own_kb = KnowledgeBase(_opened(Path(path, _INDEX), self.vectors))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        index = self._index_to_save(exclude)
        files = index.contents() if index else {}
        return srsly.msgpack_dumps({"version": _FORMAT_VERSION, "index": files, **self.state()})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        state = _checked(srsly.msgpack_loads(bytes_data), self.name)
        self.load_state(state)

        def unpack(folder: Path) -> None:
            folder.mkdir()
            for name, content in state["index"].items():
                (folder / Path(name).name).write_bytes(content)

        if state.get("index") and "kb" not in exclude:
            self.own_kb = KnowledgeBase(cached_index(hashlib.sha256(bytes_data).hexdigest()[:32], unpack))
        return self


def _language_of(nlp: Language) -> str:
    """A user's own language counts as the one that it is made from."""
    for code in (getattr(kind, "lang", None) for kind in type(nlp).__mro__):
        with suppress(ClusterlinkError):
            if code:
                return language(code).code
    return "xx"


def _opened(kb: str | Path, vectors: Vectors) -> Index:
    return open_index(located(kb), entity_vectors=vectors == "entity")


def _checked(state: Any, source: object) -> dict[str, Any]:
    if not isinstance(state, dict) or not isinstance(state.get("version"), int):
        raise bad_input(source, None, "the saved component is missing or damaged", "Save the pipeline again")
    if state["version"] > _FORMAT_VERSION:
        raise too_new(source, "component", state["version"], _FORMAT_VERSION)
    return state
