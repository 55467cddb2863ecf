"""Keeps out other web sites, which can make a browser call loopback, and other users of this machine."""

import re
from hmac import compare_digest

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, so that it can be forwarded
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def admit(secret: str) -> Middleware:
    """The secret is in the path: a cookie would also go to every other port of this host."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not _OWN_HOST.fullmatch(host) or request.headers.get("Origin") not in (None, f"http://{host}"):
            raise web.HTTPForbidden(text="graphfarm ui answers only its own page")
        given = request.raw_path.removeprefix("/").partition("/")[0]
        if not (given.isascii() and compare_digest(given, secret)):
            raise web.HTTPForbidden(text="open the whole address that graphfarm ui has printed")
        return await handler(request)

    return check


async def harden(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
