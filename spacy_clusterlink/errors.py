"""The one exception that bad input raises."""


class ClusterlinkError(ValueError):
    """Bad input or a bad setting. The message says where the fault is and how to cure it."""


def bad_input(source: object, line: int | None, fault: str, cure: str) -> ClusterlinkError:
    place = f"{source}" if line is None else f"{source}, line {line}"
    return ClusterlinkError(f"{place}: {fault}. {cure}.")
