"""Outgoing HTTP: one kind of session, back-off, and failures in words that quote no address."""

from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

import aiohttp
from aiohttp.http import HttpProcessingError

USER_AGENT = "eurosent (economic news monitor)"
MAX_BODY_BYTES = 16 * 1024 * 1024
# aiohttp allows 8 KB, which a news site's Content-Security-Policy can exceed.
MAX_HEADER_BYTES = 128 * 1024


class BadAnswerError(Exception):
    """The server answered, but not with what was asked for. The message is safe to show."""


FAILURES = (aiohttp.ClientError, OSError, BadAnswerError)


def open_session(timeout_s: float) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        headers={"User-Agent": USER_AGENT},
        timeout=aiohttp.ClientTimeout(total=timeout_s),
        # Otherwise requests that wait their turn would use up their time limit.
        connector=aiohttp.TCPConnector(limit=0),
        trust_env=True,
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
    )


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise BadAnswerError(f"the answer is larger than {MAX_BODY_BYTES >> 20} MiB")
    return bytes(body)


def host_of(address: str) -> str:
    """The one part of an address that holds no secret.

    >>> host_of("https://me:secret@news.example:8443/feed?key=secret")
    'news.example:8443'
    """
    return urlsplit(address).netloc.rpartition("@")[2]


def cause_of(error: BaseException) -> str:
    match error:
        case BadAnswerError():
            return str(error)
        case TimeoutError():
            return "no answer in time"
        case aiohttp.TooManyRedirects():
            return "too many redirects"
        case aiohttp.ClientResponseError(__cause__=HttpProcessingError()):
            return "the answer is not valid HTTP, or its headers are too long"
        case aiohttp.ClientResponseError():
            return f"HTTP {error.status}"
        case aiohttp.ClientConnectorDNSError():
            return "the host's name was not found"
        case aiohttp.ClientSSLError():
            return "the TLS certificate or handshake was refused"
        case aiohttp.ClientConnectorError():
            return "no connection"
    return "the connection broke"


def is_unreachable(error: BaseException) -> bool:
    """Whether no server answered at all, as when this machine is offline."""
    no_answer = isinstance(error, aiohttp.ClientConnectorError | TimeoutError)
    return no_answer and not isinstance(error, aiohttp.ClientSSLError)


def header_time(headers: Mapping[str, str], name: str) -> int | None:
    """A header's HTTP date in Unix seconds, if it holds one."""
    try:
        date = parsedate_tz(headers.get(name, ""))
        return date and mktime_tz(date)
    except (ValueError, OverflowError):
        return None


def retry_after(headers: Mapping[str, str], now: float) -> float:
    """The seconds that a server asks us to wait, or 0.

    >>> date = "Fri, 15 Jan 2027 08:00:00 GMT"
    >>> [retry_after({"Retry-After": value}, 1_799_999_000) for value in ("90", date, "soon")]
    [90.0, 1000, 0]
    """
    if (value := headers.get("Retry-After", "")).isdecimal():
        return float(value)
    # A date is by the server's clock.
    until = header_time(headers, "Retry-After") or 0
    return max(until - (header_time(headers, "Date") or now), 0)


def backoff_s(first_s: float, longest_s: float, failures: int) -> float:
    """The wait after so many failures in a row.

    >>> [backoff_s(60, 320, failures) for failures in (1, 2, 3, 4, 5000)]
    [60.0, 120.0, 240.0, 320, 320]
    """
    return min(first_s * 2.0 ** min(failures - 1, 32), longest_s)
