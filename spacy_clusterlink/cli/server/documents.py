"""From the body of a request to its documents, checked as those of a file are."""

import json
from typing import Any

from fastapi import HTTPException

from ...errors import ClusterlinkError
from ...io.documents.records import InputRecord
from ...io.json_files import check_writable
from ...linking.records import checked_input
from .limits import MAX_DOCUMENTS

_SHAPE = 'Send {"documents": [{"text": "..."}]}'


def documents_of(body: bytes, max_length: int) -> list[InputRecord]:
    spelling, request = _parsed(body)
    if not isinstance(request, dict) or not isinstance(given := request.get("documents"), list):
        raise HTTPException(422, f"The request has no list of 'documents'. {_SHAPE}.")
    if others := [key for key in request if key != "documents"]:
        cure = "Leave it out, and give any setting as a flag of 'clusterlink serve'"
        raise HTTPException(422, f"The request has the unknown field {others[0][:40]!r}. {cure}.")
    if len(given) > MAX_DOCUMENTS:
        raise HTTPException(413, f"The request has over {MAX_DOCUMENTS:,} documents. Send fewer at a time.")
    try:
        _check_writable(given, spelling)
        return [_checked(position, document, max_length) for position, document in enumerate(given, 1)]
    except ClusterlinkError as error:
        raise HTTPException(422, str(error)) from None


def _parsed(body: bytes) -> tuple[str, Any]:
    try:
        spelling = body.decode("utf-8-sig")
        return spelling, json.loads(spelling)
    except UnicodeDecodeError as error:
        detail = f"The request is not UTF-8 at byte {error.start + 1:,}. Encode it so, and do not compress it."
    except json.JSONDecodeError as error:
        detail = f"The request is invalid JSON at line {error.lineno}, column {error.colno} ({error.msg}). {_SHAPE}."
    except (RecursionError, ValueError):
        detail = "The request's JSON is too deep, or a number too long. Simplify it."
    raise HTTPException(400, detail)


def _check_writable(documents: list[Any], spelling: str) -> None:
    try:
        check_writable(documents, spelling, "The request", 0)
    except ClusterlinkError:  # only then is it worth finding which document it was
        for position, document in enumerate(documents, 1):
            check_writable(document, spelling=json.dumps(document), source=f"Document {position}", line=0)


def _checked(position: int, document: Any, max_length: int) -> InputRecord:
    checked = checked_input(position, document)
    if len(checked.record["text"]) > max_length:
        fault = f"the document is over the pipeline's limit of {max_length:,} characters"
        raise checked.error(fault, "Split it into several documents, or raise --max-length")
    return checked
