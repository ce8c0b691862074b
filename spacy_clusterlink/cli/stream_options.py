"""Turn the flags of `cluster`, a pipeline's settings and a stored state into one stream."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from ..errors import ClusterlinkError, bad_input
from ..evaluation.stream_tuning import DevStream
from ..io.documents.readers import read_documents
from ..io.files import source_name
from ..streaming.records import Annotated
from ..streaming.settings import Settings
from ..streaming.storage import State
from ..streaming.stream import Stream
from .terminal import messages, working

logger = logging.getLogger(__name__)


class Criterion(Enum):
    F1 = "f1"
    COUNT = "count"


def parsed_limit(text: str) -> int | None:
    if text.lower() == "none":
        return None
    try:
        limit = int(text.replace(",", ""))
    except ValueError:
        limit = 0
    if limit < 1:
        raise ClusterlinkError(f"--limit got {text!r}. Give a number of mentions from 1, or 'none' for no limit.")
    return limit


@dataclass
class StreamOptions:
    flags: dict[str, Any]  # the settings that were given
    train: list[str]
    tune: str | None
    criterion: Criterion
    state: Path | None
    checkpoint: float
    final: bool
    code: Path | None

    def sources(self) -> list[str]:
        return [*self.train, *([] if self.tune is None else [self.tune])]

    def are_given(self) -> bool:
        return bool(self.flags or self.sources() or self.state or self.final)

    def stream(
        self,
        base: Settings,
        state: State | None,
        source: object,
        dev: Callable[[str, Stream], Iterable[Annotated]],
    ) -> Stream:
        """Flags win over `base`, a pipeline's settings. The state supplies whatever both leave at its default."""
        stored = state["settings"] if state else {}
        left_out = [name for name in stored if getattr(base, name) == getattr(Settings, name) is not None]
        adopted = {name: stored[name] for name in left_out if not isinstance(stored[name], dict)}
        settings = replace(base, **adopted | self.flags)
        stream = Stream.from_state(state, settings, source) if state else Stream(settings)
        if self.train:
            self._fit(stream, source)
        if self.tune is None:
            return stream
        threshold = self._tuned(DevStream(stream, dev(self.tune, stream), source_name(self.tune)))
        if not stream.clusters.seen:
            return stream.restarted(replace(stream.settings, threshold=threshold))
        if threshold != stream.settings.threshold:
            fault = f"the stored stream has threshold {stream.settings.threshold}, not {threshold}"
            raise bad_input(source, None, fault, "Leave out --tune, or start a new stream in another folder")
        return stream

    def _fit(self, stream: Stream, source: object) -> None:
        encoder = stream.settings.make_encoder()
        with working("Fitting the encoder"):
            encoder.fit(document.record["text"] for document in read_documents(self.train))
        if not encoder.fitted():
            logger.warning("The encoder learns nothing from --train. Only 'features' does, from two documents up.")
        elif not stream.clusters.seen:
            stream.encoder.load_state(encoder.fitted())
        elif encoder.fitted() != stream.encoder.fitted():
            cure = "Leave out --train, or start a new stream in another folder"
            raise bad_input(source, None, "the stored stream's encoder was not fitted to this text", cure)

    def _tuned(self, dev: DevStream) -> float:
        with working("Tuning the threshold"):
            threshold = dev.best_f1() if self.criterion is Criterion.F1 else dev.matching_count()
        messages.print(
            f"Tuned: --stream-threshold {threshold} gives a dev CoNLL F1 of {100 * dev.conll(threshold):.2f}."
        )
        return threshold
