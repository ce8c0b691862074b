"""Let components share their stages, with no reference to the pipeline."""

from collections.abc import Sequence
from typing import Any

from thinc.api import Model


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

    def find_listeners(self, component: Any) -> None:
        """Called with each later component, in the pipeline's order."""
        raise NotImplementedError
