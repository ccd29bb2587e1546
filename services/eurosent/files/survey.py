"""How a file is read, for `eurosent peek`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from eurosent.files.layouts.known import OWN
from eurosent.files.layouts.rows import Chunk, checked
from eurosent.files.markets.series import SeveralSeriesError, market_of
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, nothing_usable
from eurosent.files.posts.labelled import UnknownLabelsError, labelled_of
from eurosent.files.tables.plan import Plan, plan_for
from eurosent.files.tables.recognise import FEED, OnNote, from_tables
from eurosent.files.tables.table import FileTable
from eurosent.files.unpacking.members import Disk
from eurosent_core.records import Reject, iso_time

Facts = dict[str, Any]

_REJECTS_SHOWN = 5


def survey(path: Path, options: ReadOptions, on_note: OnNote = None) -> Facts:
    """For a folder, a zip or a workbook with several tables: their sum, and each in `parts`."""

    def read(table: FileTable, _: Disk) -> Iterator[Facts]:
        plan = plan_for(table, options)
        facts = _market(plan, options) if _is_market(plan, options) else _posts(plan, options)
        yield {"file": table.name, "format": table.format, **facts}

    parts = list(from_tables(path, options, read, on_note))
    if len(parts) == 1:
        return parts[0]
    kinds = {part["kind"] for part in parts}
    kind = kinds.pop() if len(kinds) == 1 else "mixed"
    return {"file": str(path), "kind": kind, "rows": sum(p["rows"] for p in parts), "parts": parts}


def _is_market(plan: Plan, options: ReadOptions) -> bool:
    if options.value_column or options.text_column:
        return bool(options.value_column)
    if "time" not in plan.roles or plan.layout is not OWN:
        return False
    return not ("text" in plan.roles or plan.rivals.get("text")) and bool(plan.series)


def _market(plan: Plan, options: ReadOptions) -> Facts:
    try:
        market = market_of(plan, options)
    except SeveralSeriesError as several:
        rows = len(market_of(plan, replace(options, value_column=several.choices[0])).dates)
        return {
            "kind": "market",
            "rows": rows,
            "columns": {"time": plan.roles["time"][0], "value": None},
            "choices": several.choices,
            "question": str(several),
        }
    return {
        "kind": "market",
        "rows": len(market.dates),
        "rows_without_value": market.rows_without_value,
        "columns": {"time": plan.roles["time"][0], "value": market.column},
        "name": market.name,
        "frequency": market.frequency,
        "close": market.close_time and f"{market.close_time:%H:%M} {market.close_zone}",
        "earliest": {"date": market.dates[0].isoformat(), "value": market.values[0]},
        "latest": {"date": market.dates[-1].isoformat(), "value": market.values[-1]},
        "note": market.note,
    }


def _posts(plan: Plan, options: ReadOptions) -> Facts:
    plan.require("text")
    if "time" in plan.roles:
        plan.require("time")
    is_labelled = "label" in plan.roles and bool(
        plan.layout is OWN or plan.layout.labels or options.label_column
    )
    rows = broken = usable = 0
    rejects: list[Reject] = []
    ends: list[Facts] = []
    span: list[datetime] = []
    homes: Counter[str] = Counter()
    for chunk in plan.chunks():
        needs_time = "time" in plan.roles and not is_labelled
        good, faults = checked(chunk, plan.clock, SOURCE, needs_time=needs_time)
        rows, broken, usable = rows + chunk.size, broken + len(chunk.broken), usable + good.size
        rejects += faults[: _REJECTS_SHOWN - len(rejects)]
        homes.update(filter(None, good.columns["home"]))
        if good.size:
            ends = [ends[0] if ends else _row(good, 0), _row(good, -1)]
        if times := [*span, *filter(None, good.columns["time"])]:
            span = [min(times), max(times)]
    if not usable:
        raise nothing_usable(plan.table.name, next(iter(rejects), None))
    facts = {
        "kind": "labelled" if is_labelled else "feed" if plan.table.format == FEED else "posts",
        "layout": None if plan.layout is OWN else plan.layout.title,
        "rows": rows,
        "usable": usable,
        "broken_lines": broken,
        "columns": plan.columns,
        "earliest": _iso(span[0]) if span else None,
        "latest": _iso(span[1]) if span else None,
        "home": dict(homes.most_common()),
        "first": ends[0],
        "last": ends[1],
        "rejects": [{"where": each.where, "reason": each.reason} for each in rejects],
        "note": plan.note("text", "time", "id", "label", "source"),
    }
    if is_labelled:
        try:
            labels = labelled_of(plan, options).labels
            facts |= {"usable": len(labels), "labels": dict(sorted(Counter(labels).items()))}
        except UnknownLabelsError as unknown:
            facts["question"] = str(unknown)
    return facts


def _row(chunk: Chunk, row: int) -> Facts:
    id, time, text, home = (chunk.columns[role][row] for role in ("id", "time", "text", "home"))
    facts = {"id": id, "time": time and _iso(time), "text": text}
    return facts | {"home": home} if home else facts


def _iso(time: datetime) -> str:
    return iso_time(time.timestamp())
