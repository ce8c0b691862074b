"""Let components share their stages, with no reference to the pipeline."""

from collections.abc import Sequence
from typing import Any, Self, TypeVar

from spacy.language import Language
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
    """The stages that a component works with. By `source=` it can be in several pipelines, with other ones in each."""

    def __init__(self) -> None:
        self.present: list[Any] = []  # in the pipeline that changed last
        self.met: list[Any] = []  # in any pipeline, the latest last
        self._arriving: list[Any] = []

    def meet(self, stage: "Stage", *, is_earlier: bool = True) -> None:
        self.met = [*(other for other in self.met if other is not stage), stage]
        (self._arriving if is_earlier else self.present).append(stage)

    def settle(self) -> None:
        """The earlier stages that were met since the last call are now the ones present."""
        self.present, self._arriving = self._arriving, []

    def nearest(self, kind: type[PipeT], doc: Doc | None = None) -> PipeT | None:
        """The one of a kind that has run on the Doc, or was made for the Doc's pipeline, or else was met last."""
        met: list[Any] = [stage for stage in reversed(self.met) if isinstance(stage, kind)]
        if doc is not None and len(met) > 1:
            return max(met, key=lambda stage: (stage.has_run(doc), stage.vocab is doc.vocab))
        return next(iter(met), None)

    def enabled(self, kind: type[PipeT], doc: Doc | None) -> PipeT | None:
        """The nearest, if it has run on the Doc or, with no Doc, is in the pipeline."""
        stage: Any = self.nearest(kind, doc)
        return stage if stage and (stage in self.present if doc is None else stage.has_run(doc)) else None

    def is_present(self, kind: type) -> bool:
        return any(isinstance(stage, kind) for stage in self.present)


class Stage(Sharing):
    """A component that is a stage of the linker. It meets the earlier stages that work on the same spans."""

    def __init__(self, spans_key: str | None) -> None:
        self.spans_key, self.neighbours = spans_key, Neighbours()

    def has_run(self, doc: Doc) -> bool:
        """Whether the Doc bears its mark, if it is a stage that leaves one."""
        return False

    def meet_disabled(self, nlp: Language) -> Self:
        """For a factory to call, since spaCy connects only the components that are enabled."""
        for name, component in nlp.components:
            if name in nlp.disabled and isinstance(component, Stage):
                component.find_listeners(self)
        return self

    def on_pipeline_change(self) -> None:
        self.neighbours.settle()

    @property
    def listener_map(self) -> dict[str, Sequence[Model]]:
        return {}

    @listener_map.setter
    def listener_map(self, _: dict[str, Sequence[Model]]) -> None:
        """spaCy resets this once every earlier component has been shown this one."""
        self.on_pipeline_change()

    def find_listeners(self, component: Any) -> None:
        if isinstance(component, Stage) and component.spans_key == self.spans_key:
            component.neighbours.meet(self)
