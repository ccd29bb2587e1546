from msgspec.structs import replace

from eurosent.store.outbox import enqueue
from eurosent.store.tables import Tables
from eurosent.store.watch import save_alerts
from eurosent_core.records import Alert, Example

T = 1_793_697_000


def alert(id="tone-gr-1", texts=("Greek talks collapse",), url="https://n.example/1", **changes):
    examples = tuple(
        Example(n, n, T, "negative", -0.9, ("gr",), "feeds", str(n), text, url)
        for n, text in enumerate(texts)
    )
    summary = "Tone on GR fell from +0.10 to -0.40."
    made = Alert(id, T, T - 600, None, "tone", "gr", "negative", summary, examples=examples)
    return replace(made, **changes)


def raise_alerts(store, *alerts):
    """Store alerts as the watch step does, without the weeks of posts that would cause them."""

    def save(tx):
        enqueue(tx, alerts, started)
        save_alerts(tx, Tables(store.retention, minutes=True), list(alerts), {})

    started = {each.id for each in store.alerts()}
    store.backend.write("alerts", save)
