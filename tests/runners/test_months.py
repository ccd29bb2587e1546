"""Three weeks under a short retention: the sizes that `benchmarks.year` shows for a year."""

import pytest

from benchmarks.year import simulate

SHORT = {
    "repeat_horizon_hours": 48,
    "keep_text_days": 2,
    "keep_buckets_days": 7,
    "keep_history_days": 7,
}


def sizes(live):
    return {
        **live.entries(),
        "state": live.document_bytes(),
        "series": len(live.scrape()),
        "keys": live.store.backend.client.dbsize() if live.redis else 0,
        "bytes": live.store_bytes(),
    }


@pytest.mark.parametrize("backend", ["sqlite", "redis"])
def test_every_size_levels_off(tmp_path, backend):
    early, late = simulate(tmp_path, backend, (12, 21), sizes, posts_an_hour=40, **SHORT).values()

    assert early["buckets"] > 7 * 200
    assert early["alerts"] > 0
    # Anything that is never dropped has grown by three quarters.
    assert {name: (early[name], n) for name, n in late.items() if n > 1.2 * early[name] + 2} == {}
