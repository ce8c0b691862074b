"""The server's routes."""

from typing import Annotated

from fastapi import FastAPI, Header, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ...about import __version__
from ...types import Record
from . import schema
from .address import Address
from .entities import look_up_entity, search_entities
from .gate import HEALTH, Gate
from .limits import Limits
from .link_queue import LinkQueue
from .metrics import Metrics
from .reloading import CurrentLinker
from .schema import errors

_KEY_HELP = "With a stream, a request that repeats this key gets the first one's answer, and adds nothing."


def make_app(address: Address, limits: Limits, current: CurrentLinker, queue: LinkQueue, metrics: Metrics) -> FastAPI:
    app = FastAPI(
        title="clusterlink",
        version=__version__,
        docs_url=None,  # these two pages load their scripts from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # it records queries
        redirect_slashes=False,
        responses=errors(*[401] * bool(address.token), 403, 500),
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={RequestValidationError: _bad_parameter, 404: _not_found},
    )
    app.add_middleware(Gate, address=address, metrics=metrics)
    metrics.queue.set_function(lambda: limits.queued)

    @app.post("/link", response_model=schema.LinkAnswer, responses=errors(400, 408, 413, 415, 422, 503))
    async def link(
        request: Request, idempotency_key: Annotated[str | None, Header(description=_KEY_HELP)] = None
    ) -> Response:
        """Each document's record, as `clusterlink link` writes it. One bad document fails the whole request."""
        # A page can post any other type to any site without the browser asking first.
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "The request is not marked as JSON. Send 'Content-Type: application/json'.")
        limits.check_size(int(request.headers.get("content-length", 0)))
        with limits.place_in_queue():
            answer = await queue.answer(await limits.body_of(request), idempotency_key)
        return Response(answer, media_type="application/json")

    @app.get("/entities", response_model=schema.SearchAnswer, responses=errors(422, 503))
    async def search(
        search: Annotated[str, Query(min_length=1, max_length=1000, description="A name, which may be misspelt.")],
        limit: Annotated[int, Query(ge=1, le=100)] = 10,
        types: Annotated[list[str] | None, Query(alias="type", description="Only entities of these types.")] = None,
    ) -> Record:
        """The entities whose names are most like a text, best first."""
        with limits.place_in_queue():
            allowed = frozenset(types) if types else None
            return {"entities": await run_in_threadpool(search_entities, current.opened, search, limit, allowed)}

    @app.get("/entities/{id:path}", response_model=schema.Entity, responses=errors(404, 422, 503))
    async def look_up(id_: Annotated[str, Path(alias="id", description="An id or an alt id.")]) -> Record:
        """One entity of the KB."""
        with limits.place_in_queue():
            entity = await run_in_threadpool(look_up_entity, current.opened, id_)
        if entity is None:
            raise HTTPException(404, f"The KB has no id {id_[:100]!r}. To find one, use /entities?search=NAME.")
        return entity

    @app.get(HEALTH)
    async def health() -> schema.Health:
        """The server listens only once it can link."""
        return schema.Health()

    @app.get("/metrics", response_class=PlainTextResponse, name="metrics")
    async def prometheus() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    schema.complete_schema(app, has_token=address.token is not None)
    return app


async def _bad_parameter(_: Request, error: RequestValidationError) -> Response:
    faults = (f"The parameter '{each['loc'][1]}' is bad ({each['msg']})." for each in error.errors())
    return JSONResponse({"detail": f"{' '.join(faults)} See /openapi.json."}, 422)


async def _not_found(request: Request, error: HTTPException) -> Response:
    routes = "There is no such route. Use POST /link, or GET /entities, /health, /metrics or /openapi.json."
    return JSONResponse({"detail": error.detail if "route" in request.scope else routes}, 404)
