"""Bring a store of format 1 up to date. Whatever else format 2 added has a default."""

from eurosent.store.backend import Transaction
from eurosent.store.commit import Ledger
from eurosent.store.tables import LAST_KEY, Tables, load, matrix
from eurosent.store.text_limits import add_deadlines
from eurosent.store.watch import read_alerts

# Format 1 listed texts by the store's age, which is far below any Unix time of this century.
_HIGHEST_AGE = 10**9


def migrate(tx: Transaction, tables: Tables) -> None:
    if not tx.load("migrated"):
        _put_deadlines_on_the_calendar(tx, tables)
        tx.save("migrated", b"1")


def _put_deadlines_on_the_calendar(tx: Transaction, tables: Tables) -> None:
    """Format 1 listed only the texts with the shortest limit, and let alerts quote the others."""
    ledger, limits = load(tx, "ledger", Ledger), tables.social_text_s
    by_age = dict(tx.scan(tables.deadlines, 0, _HIGHEST_AGE))
    began = ledger.committed_at - ledger.age
    listed = [
        (began + age + min(limits.values(), default=0), key)
        for age, page in by_age.items()
        for key in matrix([page], 1).ravel().tolist()
    ]
    quoted = [
        (alert.time + limits[example.source], example.key)
        for alert in read_alerts(tx, tables, 0, LAST_KEY)
        for example in alert.examples
        if example.source in limits
    ]
    tx.delete(tables.deadlines, by_age)
    add_deadlines(tx, tables, listed + quoted, ledger.age)
