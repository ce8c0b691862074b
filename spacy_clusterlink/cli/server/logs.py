"""The server's log holds no document's text. A library's message may quote one, so only its place is logged."""

import logging
import traceback
import warnings

logger = logging.getLogger(__name__)


def log_failure(what: str, error: BaseException) -> None:
    frames = reversed(traceback.extract_tb(error.__traceback__))
    places = ", from ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
    logger.error("%s with %s at %s.", what, type(error).__name__, places)


def hide_warnings_messages() -> None:
    def show(_message: object, category: type[Warning], filename: str, lineno: int, *_: object, **__: object) -> None:
        logger.warning("There was a %s at %s:%s.", category.__name__, filename, lineno)

    warnings.showwarning = show  # type: ignore[assignment]
