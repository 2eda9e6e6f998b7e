"""Who may talk to a server: the checks of Host, Origin and token that both servers share."""

import hmac
import ipaddress
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from sightjudge.records import InputError
from sightjudge.web.replies import Refusal

_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
_TOKEN = re.compile(r"[\w.~+/=-]{16,}", re.ASCII)
_MAKE_A_TOKEN = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


def is_loopback(host: str) -> bool:
    """Whether `host` names this machine alone. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    """Where a server listens, and the token that it asks for."""

    host: str = "127.0.0.1"
    port: int = 0
    """0 takes any free port."""
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise InputError(
                f"Other machines could reach --host {self.host!r}, so it needs a token in "
                f"SIGHTJUDGE_TOKEN. {_MAKE_A_TOKEN}"
            )
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError(
                "SIGHTJUDGE_TOKEN must have 16 or more characters, all of them letters, digits "
                f"or any of - _ . ~ + / =. {_MAKE_A_TOKEN}"
            )


def guard(token: str | None, public: Collection[str]) -> Middleware:
    """Refuses requests from other sites and, outside the `public` paths, without the token."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        _check_host(host, any_name=token is not None)
        origin = request.headers.get("Origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, "Pages of other sites may not call this server.")
        if token is not None and request.path not in public:
            _check_token(request.headers.get("Authorization", ""), token)
        return await handler(request)

    return check


def _check_host(header: str, *, any_name: bool) -> None:
    """Stops DNS rebinding. A token does too, so with one the server may go by any name."""
    match = _HOST_HEADER.fullmatch(header)
    if not match or not (any_name or is_loopback(match["ipv6"] or match["name"])):
        raise Refusal(
            403,
            "The Host header does not name this machine. Call it as 127.0.0.1 or localhost, "
            "or start the server with SIGHTJUDGE_TOKEN set.",
        )


def _check_token(header: str, token: str) -> None:
    scheme, _, given = header.partition(" ")
    matches = hmac.compare_digest(given.strip().encode(errors="replace"), token.encode())
    if scheme.lower() != "bearer" or not matches:
        raise Refusal(
            401,
            "This server needs its token, as the header 'Authorization: Bearer TOKEN'.",
            headers={"WWW-Authenticate": "Bearer"},
        )
