"""Let components share their stages, with no reference to the pipeline."""

from collections.abc import Sequence
from typing import Any, TypeVar

from spacy.tokens import Doc
from thinc.api import Model

PipeT = TypeVar("PipeT")


class Sharing:
    """A component that hands something to later ones, or takes something from them.

    Whenever a pipeline changes or loads, spaCy shows each later component to any that has the members below. That is
    how a `tok2vec` finds its listeners, also those that came by `source=`. A subclass needs a `model`, if only None.
    """

    listeners: Sequence[Model] = ()
    listening_components: Sequence[str] = ()
    listener_map: dict[str, Sequence[Model]]

    def __init__(self) -> None:
        self.listener_map = {}

    def add_listener(self, listener: Model, component_name: str) -> None:
        """No Thinc layer listens."""

    def remove_listener(self, listener: Model, component_name: str) -> bool:
        return False

    def find_listeners(self, component: Any) -> None:
        """Called with each later component, in the pipeline's order."""
        raise NotImplementedError


class Neighbours:
    """The components that one works with. By `source=` it can be in several pipelines, and has other ones in each."""

    def __init__(self) -> None:
        self.present: list[Any] = []  # in the pipeline that changed last
        self._met: list[Any] = []  # in any pipeline, the latest last
        self._arriving: list[Any] = []

    def meet(self, component: Any) -> None:
        self._met = [*(other for other in self._met if other is not component), component]
        self._arriving.append(component)

    def settle(self) -> None:
        """Those that were met since the last call are now the ones present."""
        self.present, self._arriving = self._arriving, []

    def nearest(self, kind: type[PipeT], doc: Doc | None = None) -> PipeT | None:
        """The last that was met of a kind, and if possible, one that was made for the pipeline that made the Doc."""
        met = [other for other in reversed(self._met) if isinstance(other, kind)]
        own = [other for other in met if doc is not None and other.vocab is doc.vocab]  # type: ignore[attr-defined]
        return next(iter(own or met), None)

    def is_present(self, kind: type) -> bool:
        return any(isinstance(other, kind) for other in self.present)


class Stage(Sharing):
    """A component that is a stage of the linker. It meets the earlier stages that work on the same spans."""

    def __init__(self, spans_key: str | None) -> None:
        self.spans_key, self.neighbours = spans_key, Neighbours()

    @property
    def listener_map(self) -> dict[str, Sequence[Model]]:
        return {}

    @listener_map.setter
    def listener_map(self, _: dict[str, Sequence[Model]]) -> None:
        """spaCy resets this once every earlier component has been shown this one."""
        self.neighbours.settle()

    def find_listeners(self, component: Any) -> None:
        if isinstance(component, Stage) and component.spans_key == self.spans_key:
            component.neighbours.meet(self)
