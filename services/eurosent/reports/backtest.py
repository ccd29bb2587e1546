"""Write a backtest's numbers as JSON and CSV, and its report."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple

from eurosent.files.writing import write_csv
from eurosent.reports import backtest_figures as figures
from eurosent.reports.backtest_verdict import evidence, headline, interval, p_value
from eurosent.reports.figures import house_style
from eurosent.reports.page import write_page
from eurosent_core.backtest.findings import findings_of
from eurosent_core.backtest.inputs import Backtest
from eurosent_core.backtest.periods import UNIT, Floats
from eurosent_core.backtest.results import (
    SIGNIFICANCE,
    EventOutcome,
    Findings,
    GrangerTest,
    Lag,
    Lead,
    Window,
)
from eurosent_core.records import CLASSES, iso_time

FORMAT_VERSION = 1


def write_backtest(backtest: Backtest, out: Path, replay_page: str) -> str:
    """Return the verdict as text."""
    periods, series = backtest.periods, backtest.series
    found = [findings_of(each, periods, backtest.events) for each in backtest.contenders]
    first, unit = found[0], UNIT[periods.frequency]
    verdict, reasons = headline(first.tone, series), evidence(first, series, unit)
    warnings = list(first.warnings)
    for other in found[1:]:
        reasons.append(f"{other.name}: {headline(other.tone, series)}")
        warnings += [f"{other.name}: {w}" for w in other.warnings if w not in first.warnings]

    own = asdict(first)
    record = {
        "version": FORMAT_VERSION,
        "verdict": verdict,
        "evidence": reasons,
        "series": series,
        "frequency": periods.frequency,
        "change": backtest.change,
        "topic": backtest.topic,
        "start": periods.dates[0],
        "end": periods.dates[-1],
        "assumptions": backtest.read + backtest.assumptions,
        **asdict(own.pop("tone")),
        **own,
        "comparison": found[1] if len(found) > 1 else None,
    }
    (out / "backtest.json").write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    leads, tones = _measures(backtest, found)
    _write_tables(backtest, found, leads, tones, out)

    measure = "%" if backtest.change == "percent" else "points"
    studies = first.around_alerts
    with house_style():
        plots = {
            "lags": figures.lags(leads, periods),
            "history": figures.history(periods, tones, backtest.contenders[0].alerts, series),
            "around": studies and figures.around(studies, periods, measure),
        }
    write_page(
        out / "report.html",
        "backtest.html",
        title=f"Backtest of {backtest.archive} against {series}",
        verdict=verdict,
        reasons=reasons,
        warnings=warnings,
        backtest=backtest,
        found=found,
        leads=leads,
        plots=plots,
        unit=unit,
        measure=measure,
        replay_page=replay_page,
        significance=SIGNIFICANCE,
        interval=interval,
        p_value=p_value,
    )
    return "\n".join(
        [verdict]
        + [f"  {reason}" for reason in reasons]
        + [f"Warning: {warning}" for warning in warnings]
        + [f"Note: {assumption}" for assumption in backtest.assumptions]
    )


def _measures(
    backtest: Backtest, found: Sequence[Findings]
) -> tuple[dict[str, Lead], dict[str, Floats]]:
    """Each distinct measure of tone, by the name that tables and legends give it."""
    contender, first, tone = backtest.contenders[0], found[0], backtest.periods.tone
    leads, tones = {"tone": first.tone}, {"tone": tone(contender.stories)}
    if first.without_market_reports and contender.without_market_reports:
        leads["without markets"] = first.without_market_reports
        tones["without markets"] = tone(contender.without_market_reports)
    for other, findings in zip(backtest.contenders[1:], found[1:], strict=True):
        if findings.tone != first.tone:
            leads["tone of B"], tones["tone of B"] = findings.tone, tone(other.stories)
    return leads, tones


def _write_tables(
    backtest: Backtest,
    found: Sequence[Findings],
    leads: dict[str, Lead],
    tones: dict[str, Floats],
    out: Path,
) -> None:
    periods = backtest.periods
    columns: dict[str, Iterable[Any]] = {
        "date": periods.dates,
        "from": map(iso_time, periods.starts.tolist()),
        "to": map(iso_time, periods.ends.tolist()),
        "value": periods.levels.tolist(),
        "change": _cells(periods.changes),
        **{
            f"{label}_stories": counts.tolist()
            for label, counts in zip(
                CLASSES, periods.count(backtest.contenders[0].stories).T, strict=True
            )
        },
        **{name.lower().replace(" ", "_"): _cells(tone) for name, tone in tones.items()},
    }
    write_csv(out / "periods.csv", list(columns), zip(*columns.values(), strict=True))
    write_csv(
        out / "lags.csv",
        ("measure", *Lag.__struct_fields__),
        ((name, *astuple(lag)) for name, lead in leads.items() for lag in lead.lags),
    )
    write_csv(
        out / "granger.csv",
        ("measure", *GrangerTest.__struct_fields__),
        ((name, *astuple(test)) for name, lead in leads.items() for test in lead.granger),
    )
    write_csv(
        out / "around_alerts.csv",
        ("run", "direction", "periods", *Window.__struct_fields__),
        (
            (each.name, study.direction, study.periods, *astuple(window))
            for each in found
            for study in each.around_alerts
            for window in study.windows
        ),
    )
    write_csv(
        out / "event_scores.csv",
        ("run", *EventOutcome.__struct_fields__),
        ((f.name, *astuple(outcome)) for f in found if f.events for outcome in f.events.outcomes),
    )


def _cells(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else round(value, 8) for value in values.tolist()]
