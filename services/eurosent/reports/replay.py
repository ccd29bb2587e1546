"""A replay's report: one page that needs nothing but a browser."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eurosent.reports.dropped import Row
from eurosent.reports.names import day_name
from eurosent.reports.page import write_page
from eurosent.reports.view import build_view
from eurosent.store import Store
from eurosent.store.tables import LAST_KEY

REJECTS_READ = 20_000
REASONS_SHOWN = 12

# Reasons quote the value at fault, which would make each one different.
_PARTICULARS = re.compile(r"""(?<!\w)(['"]).*\1|\d[\d,.]*""")


class Reason(NamedTuple):
    times: int
    first_reason: str
    first_place: str


def write_report(
    path: Path,
    store: Store,
    *,
    title: str,
    notes: Sequence[str],
    model_id: str,
    dropped: Sequence[Row] = (),
) -> None:
    # A post dated in the future would squeeze the real ones into a corner of the chart.
    span = store.span(store.progress().closed_to or LAST_KEY)
    write_page(
        path,
        "replay.html",
        title=title,
        notes=notes,
        dropped=dropped,
        model_id=model_id,
        period=span and " to ".join(dict.fromkeys([day_name(span[0]), day_name(span[1] - 1)])),
        totals=store.totals(),
        reasons=_reasons(store),
        rejects_read=REJECTS_READ,
        view=span and build_view(store, *span, topic=None),
    )


def _reasons(store: Store) -> list[Reason]:
    kinds: Counter[str] = Counter()
    firsts: dict[str, tuple[str, str]] = {}
    for reject in islice(store.rejects(), REJECTS_READ):
        kind = _PARTICULARS.sub("", reject.reason)
        kinds[kind] += 1
        firsts.setdefault(kind, (reject.reason, reject.where))
    return [Reason(times, *firsts[kind]) for kind, times in kinds.most_common(REASONS_SHOWN)]
