"""Whether each source is delivering, judged alike for /metrics, /healthz and the dashboard."""

from msgspec import Struct

from eurosent_core.counting.progress import PATIENCE_S, Progress

# A collector that dies leaves its last "live" behind, so its pulses must be recent too.
STALE_PULSE_S = 300


class SourceHealth(Struct, frozen=True):
    name: str
    status: str
    up: bool
    detail: str
    complete_to: int | None


def source_health(progress: Progress, now: float) -> list[SourceHealth]:
    found = []
    for name, source in sorted(progress.sources.items()):
        beat = source.heartbeat
        status, detail = beat.status, beat.detail
        stale = status != "done" and now - progress.last_pulse_at(source.collector) > STALE_PULSE_S
        if stale and progress.is_load(source.collector):
            status, detail = "waiting", "The load has been stopped, or is far behind."
        elif stale:
            status, detail = "down", "Its collector has stopped reporting, or is far behind."
        elif source.silent and status != "down":
            status = "down"
            detail = detail or f"It has made no progress for over {PATIENCE_S // 60} minutes."
        found.append(SourceHealth(name, status, status != "down", detail, beat.complete_to))
    return found
