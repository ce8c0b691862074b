"""The bodies, for the OpenAPI schema. They check nothing: documents get the command's checks, and its output."""

from typing import Any, Literal

from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, Field

from .gate import HEALTH
from .limits import MAX_DOCUMENTS


class InputSpan(BaseModel):
    """A mention to link. Other fields pass through."""

    model_config = ConfigDict(extra="allow")
    start: int = Field(ge=0, description="In code points, from 0.")
    end: int = Field(ge=1, description="Just past the mention.")
    label: str | None = None


class InputDocument(BaseModel):
    """Other fields, such as an id, pass through."""

    model_config = ConfigDict(extra="allow")
    text: str
    spans: list[InputSpan] | None = Field(None, description="Without them, the mentions are found.")


class LinkRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"documents": [{"id": "d1", "text": "Aspirin helps."}]}]}
    )
    documents: list[InputDocument | str] = Field(max_length=MAX_DOCUMENTS)


class OutputSpan(InputSpan):
    """The server's flags may add fields, such as `candidates`, `why` and `negated`."""

    text: str
    kb_id: str | None = Field(description="Null if the mention is not linked.")
    name: str | None = Field(description="The entity's main name.")
    score: float | None = Field(description="The probability that the link is right.")
    cluster: str | None = Field(description="The entity's id, or a NIL id that mentions of one unknown entity share.")


class OutputDocument(BaseModel):
    """The input's other fields pass through. A stream adds `merged`, from each id that it retired to the survivor."""

    model_config = ConfigDict(extra="allow")
    text: str
    spans: list[OutputSpan]


class LinkAnswer(BaseModel):
    documents: list[OutputDocument]


class Entity(BaseModel):
    concept_id: str
    canonical_name: str
    aliases: list[str]
    types: list[str]
    definition: str | None
    alt_ids: list[str]
    popularity: float | None
    parents: list[str]
    xrefs: list[str]
    priors: dict[str, float] = Field(description="P(entity | name), for some of its names.")
    ancestors: list[str] = Field(description="Nearest first.")


class FoundEntity(Entity):
    score: float = Field(description="The similarity of its best name, from 0 to 1. It is no probability.")


class SearchAnswer(BaseModel):
    entities: list[FoundEntity]


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Error(BaseModel):
    detail: str = Field(description="The fault and its cure.")


_ERRORS = {
    400: "The body is not JSON in UTF-8.",
    401: "The token is missing or wrong.",
    403: "The request comes from another site's page, or names another host.",
    404: "The KB has no such entity.",
    408: "The body took too long to arrive.",
    413: "The request is too large.",
    415: "The content type is not application/json.",
    422: "A document or a parameter is bad.",
    500: "The server failed.",
    503: "The queue is full, or the stream cannot be stored. Retry-After says when to try again.",
}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Error, "description": _ERRORS[status]} for status in statuses}


def complete_schema(app: FastAPI, *, has_token: bool) -> None:
    """Add what FastAPI cannot see: the body that `/link` reads for itself, and the token that the gate checks."""
    schema = app.openapi()
    components = schema["components"]
    request = LinkRequest.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"] |= request.pop("$defs") | {"LinkRequest": request}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/LinkRequest"}}}
    schema["paths"]["/link"]["post"]["requestBody"] = {"required": True, "content": content}
    if has_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"], schema["paths"][HEALTH]["get"]["security"] = [{"token": []}], []
