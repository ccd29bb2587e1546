"""A rebuilt store lists its old alerts, and pages only for what nobody has been told."""

from types import SimpleNamespace

from eurosent.health.metrics import StoreCollector
from tests.store.made import NOW
from tests.store.test_watching import CALM_AGAIN, drain, run_live


def test_a_rebuild_sends_only_the_end_of_an_alert_that_was_open(connect):
    first, rebuilt = connect("first"), connect("rebuilt")
    run_live(first, end=CALM_AGAIN)
    assert first.sent_so_far() is None  # its message has not left yet
    assert drain(first) == [("tone", "start")]

    rebuilt.note_sent(first.sent_so_far())
    run_live(rebuilt)

    assert drain(rebuilt) == [("tone", "end")]
    assert [alert.id for alert in rebuilt.alerts()] == [alert.id for alert in first.alerts()]


def test_a_rebuild_makes_no_old_alert_active(connect):
    first, rebuilt = connect("first"), connect("rebuilt")
    run_live(first)
    drain(first)
    metrics = StoreCollector(rebuilt, SimpleNamespace(now=lambda: NOW))

    def is_active():
        return "eurosent_alert_active" in {family.name for family in metrics.collect()}

    rebuilt.note_sent(first.sent_so_far())
    assert not is_active()
    run_live(rebuilt, end=CALM_AGAIN)
    assert rebuilt.alerts()[0].end is None
    assert not is_active()
    run_live(rebuilt, start=CALM_AGAIN)
    assert not is_active()
    assert drain(rebuilt) == []
