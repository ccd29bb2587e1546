"""Outgoing HTTP: one kind of session, back-off, and failures in words that quote no address."""

from urllib.parse import urlsplit

import aiohttp

USER_AGENT = "eurosent (economic news monitor)"
MAX_BODY_BYTES = 16 * 1024 * 1024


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
        case aiohttp.ClientResponseError():
            return f"HTTP {error.status}"
        case aiohttp.ClientConnectorDNSError():
            return "the host's name was not found"
        case aiohttp.ClientSSLError():
            return "the TLS certificate or handshake was refused"
        case aiohttp.ClientConnectorError():
            return "no connection"
    return "the connection broke"


def doubling(first_s: float, longest_s: float, failures: int) -> float:
    """The wait after so many failures in a row.

    >>> [doubling(60, 320, failures) for failures in (1, 2, 3, 4, 5000)]
    [60.0, 120.0, 240.0, 320, 320]
    """
    return min(first_s * 2.0 ** min(failures - 1, 32), longest_s)
