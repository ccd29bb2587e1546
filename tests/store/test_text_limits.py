"""A social post's text is not kept for good just because an alert quotes it."""

import pytest

from eurosent.settings import load_settings
from eurosent.store import open_store
from eurosent_core.counting.counts import DAY_S
from tests.store.made import DAY, NOW, scored
from tests.store.test_watching import END, stream


@pytest.mark.parametrize(("source", "days"), [("mastodon", 30), ("bluesky", 30), ("x", 1)])
def test_an_alert_loses_its_social_quotes_at_their_limit(tmp_path, source, days):
    with open_store(load_settings(data_dir=tmp_path), create=True) as store:
        store.commit([scored(*(made._replace(source=source) for made in stream()))], NOW)
        store.close_archive(DAY, END)
        store.watch(12)

        store.commit([scored()], NOW + days * DAY_S - 60)
        assert store.alerts()[0].examples
        store.commit([scored()], NOW + days * DAY_S)
        assert not store.alerts()[0].examples
