"""What `streaming_coref` needs from the pipeline that it is in."""

from collections.abc import Collection, Iterable
from typing import Any

from spacy.language import Language
from spacy.pipeline import Lemmatizer
from spacy.util import dot_to_object

from ..streaming.encoders.neural import MentionModel

IS_EXAMPLE = "clusterlink.example"  # set in the user data of a training or dev document


def names_dev_corpus(nlp: Language | None) -> bool:
    """Whether the pipeline's config is one that `spacy train` could run."""
    if nlp is None:
        return False
    config = nlp.config.interpolate()
    return dot_to_object(config, config["training"]["dev_corpus"]).get("path", True) is not None


class Surroundings:
    """The components that a stream works with. Each time that spaCy links a pipeline, they are gathered anew."""

    def __init__(self) -> None:
        self.models: list[MentionModel] = []
        self._earlier_models: list[MentionModel] = []  # those that have announced themselves since the last linking
        self._lemmatizers: list[Lemmatizer] = []

    def announce(self, model: MentionModel) -> None:
        """spaCy links a pipeline in order, so a model before the stream calls this just ahead of `relink`."""
        if model not in self._earlier_models:
            self._earlier_models.append(model)

    def relink(self) -> None:
        self.models, self._earlier_models = self._earlier_models, []

    def add(self, components: Iterable[Any]) -> None:
        for component in components:
            if isinstance(component, MentionModel) and component not in self.models:
                self.models.append(component)
            if isinstance(component, Lemmatizer) and component not in self._lemmatizers:
                self._lemmatizers.append(component)

    def models_of(self, kinds: Collection[str]) -> list[MentionModel]:
        return [model for model in self.models if model.kind in kinds]

    def forget_lemmas(self) -> None:
        """A memory zone leaves the lemmatizer's cache, which would grow with every new word."""
        for lemmatizer in self._lemmatizers:
            lemmatizer.cache.clear()
