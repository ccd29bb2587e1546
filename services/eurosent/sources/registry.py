"""From settings to sources."""

import asyncio
from itertools import chain
from pkgutil import resolve_name

from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.settings.source_kinds import SOURCE_KINDS
from eurosent.sources.source import Check, Source
from eurosent_core.errors import InputError


def build_sources(settings: Settings, clock: Clock) -> list[Source]:
    return [resolve_name(SOURCE_KINDS[name].build)(settings, clock) for name in _chosen(settings)]


async def check_sources(settings: Settings) -> list[Check]:
    """Try each source that is on. It reads no post from X, so it costs nothing."""
    try:
        sources = build_sources(settings, Clock())
    except InputError as error:
        return [Check("sources", False, str(error))]
    return list(chain.from_iterable(await asyncio.gather(*(each.check() for each in sources))))


def _chosen(settings: Settings) -> list[str]:
    needs = {name: kind.needs for name, kind in SOURCE_KINDS.items() if kind.needs}
    if settings.sources is None:
        return [name for name, setting in needs.items() if getattr(settings, setting)]
    chosen = [name for name in dict.fromkeys(settings.sources) if name != "none"]
    for name in chosen:
        if name in needs and not getattr(settings, needs[name]):
            raise InputError(
                f"The source {name} is on, but has nothing to read with. "
                f"Set EUROSENT_{needs[name].upper()}, or take {name} out of `sources`."
            )
    return chosen
