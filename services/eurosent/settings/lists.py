"""List settings that are easy to type in a variable: `a,b,c`, or a JSON list."""

import json
import re
from urllib.parse import urlsplit

from pydantic import BeforeValidator


def _split_at(separator: str) -> BeforeValidator:
    def split(value: object) -> object:
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("["):
            return json.loads(value)
        return [part.strip() for part in re.split(separator, value) if part.strip()]

    return BeforeValidator(split)


COMMAS = _split_at(r"[,\n]")
# An address may hold commas, so a comma separates only before a space, a scheme or the end.
BETWEEN_ADDRESSES = _split_at(r",?\s+|,(?=\w+://|$)")


def require_address(address: str, *schemes: str) -> str:
    """The error leaves the address out, since it may hold a secret."""
    try:
        parts = urlsplit(address)
        usable = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ValueError(f"must be a whole address that starts with {starts}")
    return address
