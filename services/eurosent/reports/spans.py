"""Times as people type them in a flag or an address."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from eurosent_core.errors import InputError

LATEST = 7_258_118_400  # the year 2200


def read_span(first: str | None, last: str | None, zone: tzinfo = UTC) -> tuple[int, int]:
    """From the flags --from and --to."""
    start = 0 if first is None else read_time("--from", first, zone)
    end = LATEST if last is None else read_time("--to", last, zone, is_end=True)
    if start >= end:
        raise InputError(f"--from {first} is not before --to {last}. Swap or correct them.")
    return start, end


def read_time(name: str, typed: str, zone: tzinfo = UTC, *, is_end: bool = False) -> int:
    """ISO 8601 or Unix seconds. A date alone is the whole day, so an end includes that day."""
    typed = typed.strip()
    try:
        if typed.isdigit() and len(typed) > len("YYYYMMDD"):
            seconds = int(typed)
        elif len(typed) <= len("YYYY-MM-DD"):
            day = date.fromisoformat(typed) + timedelta(days=is_end)
            seconds = int(datetime.combine(day, time(), zone).timestamp())
        else:
            moment = datetime.fromisoformat(typed)
            seconds = int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())
    except (ValueError, OverflowError):
        seconds = LATEST
    if not 0 <= seconds < LATEST:
        raise InputError(
            f"{name} {typed[:40]!r} is not a time between 1970 and 2200. "
            "Write it like 2012-07-26 or 2012-07-26T10:00."
        )
    return seconds
