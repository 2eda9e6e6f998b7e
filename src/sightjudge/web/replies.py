"""JSON in and out: reading a request's body, and the one form that every error takes."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from sightjudge.records import SightjudgeError

_UPLOAD_SECONDS = 60
_SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Refusal(Exception):
    """A request that is not served. The caller gets `{"error": ..., "field": ...}`."""

    def __init__(
        self,
        status: int,
        message: str,
        *,
        field: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.field, self.headers = status, field, headers

    def response(self) -> web.Response:
        body = {"error": str(self), "field": self.field}
        return web.json_response(body, status=self.status, headers=self.headers)


@web.middleware
async def json_replies(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Turns errors into JSON, and gives every reply the headers that keep it inert."""
    try:
        response = await handler(request)
    except Refusal as refusal:
        response = refusal.response()
    except SightjudgeError as error:
        response = Refusal(503, str(error)).response()
    except web.HTTPClientError as error:
        allow = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        message = f"{error.reason}: {request.method} {request.path}"
        response = Refusal(error.status, message, headers=allow).response()
    for name, value in _SAFETY_HEADERS.items():
        response.headers.setdefault(name, value)
    return response


async def read_object(request: web.Request) -> dict[str, Any]:
    """The body as a JSON object, within the application's limit of size."""
    try:
        body = json.loads(await _read(request))
    except RecursionError:
        raise Refusal(400, "The body is nested too deeply.", field="body") from None
    except ValueError as error:
        raise Refusal(400, f"The body is not JSON: {error}.", field="body") from None
    if not isinstance(body, dict):
        raise Refusal(400, "The body must be one JSON object.", field="body")
    return body


async def _read(request: web.Request) -> bytes:
    limit = request.client_max_size
    too_large = f"The body is larger than this server's limit of {limit:,} bytes."
    if (request.content_length or 0) > limit:
        raise Refusal(413, too_large, field="body")
    try:
        return await asyncio.wait_for(request.read(), _UPLOAD_SECONDS)
    except web.HTTPRequestEntityTooLarge:
        raise Refusal(413, too_large, field="body") from None
    except asyncio.TimeoutError:
        raise Refusal(408, f"The body did not arrive within {_UPLOAD_SECONDS} s.") from None
    except (web.RequestPayloadError, ConnectionError):
        raise Refusal(400, "The body is cut short or wrongly encoded.", field="body") from None
