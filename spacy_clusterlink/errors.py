"""The one exception that bad input raises."""

from collections.abc import Callable


class ClusterlinkError(ValueError):
    """Bad input or a bad setting. The message says where the fault is and how to cure it."""


OnBad = Callable[[ClusterlinkError], None]  # a reader goes on past the fault if this returns


def refuse(error: ClusterlinkError) -> None:
    raise error


def bad_input(source: object, line: int | None, fault: str, cure: str) -> ClusterlinkError:
    place = f"{source}, line {line}" if line else f"{source}"
    return ClusterlinkError(f"{place}: {fault}. {cure}.")


def too_new(source: object, kind: str, version: int, newest: int) -> ClusterlinkError:
    fault = f"the {kind} has format version {version}, and this release reads up to {newest}"
    return bad_input(source, None, fault, "Upgrade spacy-clusterlink")


def first_sentence(error: Exception) -> str:
    """The gist of another library's error."""
    return str(error).strip().partition("\n")[0].partition(". ")[0][:200]
