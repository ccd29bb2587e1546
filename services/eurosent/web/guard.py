"""Who may ask, and what a browser may do with the answer."""

import hmac
import ipaddress
from base64 import b64decode
from contextlib import suppress

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from eurosent.settings.web import WebSettings
from eurosent_core.errors import InputError

AUTHORISED = web.RequestKey("authorised", bool)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def require_protection(settings: WebSettings) -> None:
    if not (_is_loopback(settings.host) or settings.token or settings.port_is_guarded):
        raise InputError(
            f"Listening on {settings.host} would open the dashboard to the network. Set "
            "EUROSENT_TOKEN, or EUROSENT_PORT_IS_GUARDED=true if something else guards the port."
        )


def guard(settings: WebSettings) -> Middleware:
    token = settings.token.get_secret_value().encode() if settings.token else b""
    allowed = {name.lower() for name in settings.allowed_hosts}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not token and not _cannot_be_rebound(request.host, allowed):
            raise web.HTTPForbidden(
                text="This host name is not allowed. Add it to EUROSENT_ALLOWED_HOSTS."
            )
        request[AUTHORISED] = not token or hmac.compare_digest(_offered_token(request), token)
        if not request[AUTHORISED] and request.path != "/healthz":
            raise web.HTTPUnauthorized(
                text="Give the token as the password, with any user name, or as a bearer token.",
                headers={"WWW-Authenticate": 'Basic realm="eurosent", charset="UTF-8"'},
            )
        # Another site can send JSON only after a preflight, which is never granted.
        if request.method == "POST" and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="Send Content-Type: application/json.")
        return await handler(request)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _offered_token(request: web.Request) -> bytes:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(value).partition(b":")[2]
    return value.strip().encode(errors="surrogateescape") if scheme.lower() == "bearer" else b""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def _cannot_be_rebound(host: str, allowed: set[str]) -> bool:
    """Whether a request for this host name is safe from DNS rebinding.

    Another site can make its own domain resolve to this machine, and then read the answers as
    its own. It cannot do that with an IP address, a name with no dot, or a name the user owns.
    """
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0].lower()
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return "." not in name or name.endswith(".localhost") or name in allowed
