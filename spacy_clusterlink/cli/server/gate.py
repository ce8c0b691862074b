"""What every request passes through: the check of who sent it, the metrics, and the last resort for an error."""

import time
from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...errors import ClusterlinkError
from .address import Address, is_loopback
from .logs import log_failure
from .metrics import Metrics

HEALTH = "/health"  # a probe has no token, and learns nothing there

_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class Gate:
    def __init__(self, app: ASGIApp, address: Address, metrics: Metrics) -> None:
        self._app, self._address, self._metrics = app, address, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, has_answered = time.perf_counter(), False

        async def counted_send(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered, message["headers"] = True, [*message["headers"], *_HEADERS]
                route = getattr(scope.get("route"), "path", "other")  # never the client's own path
                self._metrics.count_request(route, message["status"], time.perf_counter() - started)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive, counted_send)
        except Exception as error:  # uvicorn would log its message, which may quote a document
            log_failure("A request failed", error)
            detail = str(error) if isinstance(error, ClusterlinkError) else "The server failed. Its log says where."
            if not has_answered:
                await _error(500, detail)(scope, receive, counted_send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, token = Headers(scope=scope), self._address.token
        if _is_from_another_site(headers):
            return _error(403, "Other sites' pages have no access. Call the server from your own backend.")
        if token is None and not self._is_own_name(headers.get("host", "")):
            return _error(403, "Without a token, the Host header must name loopback. Use 127.0.0.1, or set a token.")
        if token is not None and scope["path"] != HEALTH and not _has_token(headers, token):
            detail = "The token is missing or wrong. Send it as 'Authorization: Bearer TOKEN'."
            return _error(401, detail, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_own_name(self, host: str) -> bool:
        """A site can point its own name at 127.0.0.1, and its pages then pass for the server's."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name in ("localhost", self._address.host.lower()) or is_loopback(name)


def _is_from_another_site(headers: Headers) -> bool:
    """A browser sends `Origin` with a script's request or a form, and only `Sec-Fetch-Site` with an image's."""
    own = (None, *(f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")))
    return headers.get("origin") not in own or headers.get("sec-fetch-site") in ("cross-site", "same-site")


def _has_token(headers: Headers, token: bytes) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and compare_digest(given.strip().encode("latin-1"), token)


def _error(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
