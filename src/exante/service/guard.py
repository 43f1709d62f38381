"""Who may ask what: the API key, visitors' tokens, and the checks that every request passes first."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.security import HTTPAuthorizationCredentials
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from exante.service.store import Store

MAX_BODY = 16_384
RESPONSE_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Keys:
    """With no API key, every local program may do anything. With one, a token opens one user and the key opens all."""

    api_key: str | None
    store: Store

    def token(self, user: str) -> str:
        return self.store.digest("token", self.api_key or "", user).hex()

    def check(self, bearer: HTTPAuthorizationCredentials | None, user: str | None = None) -> None:
        if self.api_key is None:
            return
        if bearer is None:
            raise HTTPException(401, "send the API key or a token as a bearer", {"WWW-Authenticate": "Bearer"})
        accepted = [self.api_key] if user is None else [self.api_key, self.token(user)]
        if not any(hmac.compare_digest(bearer.credentials.encode(), secret.encode()) for secret in accepted):
            raise HTTPException(403, "that needs the API key" + ("" if user is None else " or this user's token"))


class Guard:
    """Refuses writes from foreign pages, foreign host names where there is no key, and oversized bodies."""

    def __init__(self, app: ASGIApp, keyed: bool) -> None:
        self.app, self.keyed = app, keyed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def receive_little() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY:
                raise HTTPException(413, f"the body is over the limit of {MAX_BODY:,} bytes")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *RESPONSE_HEADERS]
            await send(message)

        refusal = self._refusal(scope["method"], Headers(scope=scope))
        app = JSONResponse({"detail": refusal}, 403) if refusal else self.app
        return await app(scope, receive_little, send_with_headers)

    def _refusal(self, method: str, headers: Headers) -> str | None:
        host = headers.get("host", "")
        # A foreign site can point its own name at this machine, and then passes for the same origin.
        if not self.keyed and not is_loopback(_hostname(host)):
            return "with no API key, the service answers only as localhost or a loopback address"
        if method in ("GET", "HEAD"):
            return None
        if site := headers.get("sec-fetch-site"):
            foreign = site not in ("same-origin", "none")
        else:
            foreign = "origin" in headers and headers["origin"].partition("://")[2] != host
        return "a page from another origin may not write here" if foreign else None


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
