"""`clusterlink convert`"""

from typing import Annotated

import typer

from ..corpora.readers import read_documents
from ..corpora.writers import write_documents
from ..files import STANDARD_STREAM
from .options import Inputs, Lines, check_paths
from .terminal import counted


def convert(
    inputs: Inputs,
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The file to write, or '-'.")],
    lines: Lines = False,
) -> None:
    """Write documents as JSON Lines."""
    check_paths(inputs, output)
    documents = read_documents(inputs, lines=lines)
    with counted(documents, "Converting", "documents", shown=output != STANDARD_STREAM) as taken:
        write_documents((document.record for document in taken), output)
