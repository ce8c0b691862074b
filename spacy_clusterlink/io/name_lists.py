"""Read a plain list of names."""

from pathlib import Path

from .files import read_lines


def read_names(path: str | Path) -> list[str]:
    """One on each line. A spreadsheet's quotes, and the empty cells that it puts after a name, are dropped."""
    cells = (line.strip().rstrip(",;\t") for _, line in read_lines(path))
    return [name for cell in cells if (name := cell.strip().strip('"'))]
