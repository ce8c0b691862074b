"""What the components that use a KB share: opening it late, and saving it with the pipeline."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.pipeline import Pipe

from ..errors import ClusterlinkError, bad_input, too_new
from ..kb.cache import cached_index, open_index
from ..kb.index import Index
from ..kb.knowledge_base import KnowledgeBase
from ..kb.search.searcher import Searcher, Vectors
from .mentions import TypeFilter, TypesSetting

DEFAULT_K = 64

_FORMAT_VERSION = 1
_STATE = "component.json"
_INDEX = "index"


class KbPipe(Pipe):
    def __init__(
        self,
        name: str,
        kb: str | None,
        spans_key: str | None,
        types: TypesSetting = None,
        *,
        k: int = DEFAULT_K,
        vectors: Vectors = "name",
    ) -> None:
        self.name = name
        self._set_k(k)
        self._spans_key = spans_key
        self._source: str | Path | None = kb
        self._types = TypeFilter(types)
        self._vectors = vectors
        self._opened: Searcher | None = None

    @property
    def kb(self) -> KnowledgeBase:
        """The KB, opened if need be."""
        return KnowledgeBase(self._searcher().index)

    def _has_kb(self) -> bool:
        return self._source is not None

    def _searcher(self) -> Searcher:
        if self._opened is None:
            if self._source is None:
                raise ClusterlinkError(f"'{self.name}' has no KB. Set its 'kb' to a KB file or an index folder.")
            self._use(open_index(self._source, entity_vectors=self._vectors == "entity"))
        assert self._opened is not None
        return self._opened

    def _set_k(self, k: int) -> None:
        if k < 1:
            raise ClusterlinkError(f"'k' of '{self.name}' is {k}. Ask for at least one candidate.")
        self._k = k

    def _set_types(self, types: TypesSetting) -> None:
        self._types = TypeFilter(types)
        if self._has_kb():
            self._types.check(self._searcher().index)

    def _use(self, index: Index) -> None:
        self._types.check(index)
        self._source, self._opened = index.path, Searcher(index, self._vectors)

    def _index_to_save(self, exclude: Iterable[str]) -> Index | None:
        return None if self._source is None or "kb" in exclude else self._searcher().index

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        folder, index = Path(path), self._index_to_save(exclude)
        folder.mkdir(parents=True, exist_ok=True)
        if index:
            index.copy_to(folder / _INDEX)
        state = {"version": _FORMAT_VERSION, "has_index": index is not None}
        (folder / _STATE).write_text(json.dumps(state) + "\n", encoding="utf-8")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        file = Path(path, _STATE)
        try:
            state = json.loads(file.read_bytes())
        except (FileNotFoundError, ValueError):
            state = None
        if _checked(state, file).get("has_index") and "kb" not in exclude:
            self._use(open_index(Path(path, _INDEX), entity_vectors=self._vectors == "entity"))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        index = self._index_to_save(exclude)
        files = index.contents() if index else {}
        return srsly.msgpack_dumps({"version": _FORMAT_VERSION, "index": files})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        files = _checked(srsly.msgpack_loads(bytes_data), self.name).get("index", {})

        def unpack(folder: Path) -> None:
            folder.mkdir()
            for name, content in files.items():
                (folder / Path(name).name).write_bytes(content)

        if files and "kb" not in exclude:
            self._use(cached_index(hashlib.sha256(bytes_data).hexdigest()[:32], unpack))
        return self


def _checked(state: Any, source: object) -> dict[str, Any]:
    if not isinstance(state, dict) or not isinstance(state.get("version"), int):
        raise bad_input(source, None, "the saved component is missing or damaged", "Save the pipeline again")
    if state["version"] > _FORMAT_VERSION:
        raise too_new(source, "component", state["version"], _FORMAT_VERSION)
    return state
