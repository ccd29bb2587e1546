"""Every figure in docs/backtests.md.

python -m benchmarks.backtest_findings [simulated] [reuters]
"""

import sys

from eurosent.files.markets.events import read_events
from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from eurosent.reports.backtest_verdict import evidence, interval, p_value
from eurosent.runners.backtest import SeriesOptions, contender_of, conventions, shared_periods
from eurosent.runners.replay import replayed
from eurosent.settings import load_settings
from eurosent_core.backtest.findings import findings_of
from eurosent_core.backtest.periods import periods_of
from tests.backtest import worlds
from tests.support import SHARED

DATA = SHARED / "data"
REUTERS = DATA / "streams/reuters-europe-2007-2013.jsonl.gz"
SERIES = {
    "Euro Stoxx 50": DATA / "markets/^STOXX50E.csv",
    "EUR/USD": DATA / "markets/eurofxref-hist.csv",
    "Economic Sentiment Indicator": DATA / "markets/data_esi_values.csv",
}
TRIES = 200


def table(header, rows):
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def simulated():
    sizes = (1000, "daily"), (80, "monthly")
    table(
        ("Tone, with no true lead", f"`predictive` of {TRIES}, 1,000 days", "80 months"),
        (
            (
                world.__name__.replace("_", " "),
                *(worlds.false_leads(world, *size, TRIES) for size in sizes),
            )
            for world in worlds.NO_LEAD
        ),
    )
    table(
        ("Tone, with a one-day lead of 0.2", f"Found at lag 1, of {TRIES}"),
        ((w.__name__.replace("_", " "), worlds.leads_found(w, TRIES)) for w in worlds.LEAD),
    )


def reuters():
    reading = ReadOptions()
    with replayed([str(REUTERS)], reading, load_settings()) as replay:
        contender, _ = contender_of("", replay, "all", reading)
    events = read_events(DATA / "streams/events-2009-2013.csv")
    cases = {name: SeriesOptions(path, reading) for name, path in SERIES.items()}
    survey = SERIES["Economic Sentiment Indicator"]
    cases["the same, `--cut-day 31`"] = SeriesOptions(survey, reading, cut_day=31)
    found = {}
    for name, options in cases.items():
        market = read_market(options.path, reading)
        timing, change, _ = conventions(market, options)
        periods = periods_of(market.dates, market.values, timing, change)
        found[name] = findings_of(contender, shared_periods(periods, contender), events)
    table(
        ("Series", "Periods", "Lag −1", "Lag 0", "Lag 1", "Lead: p", "Forecast gain"),
        (
            (
                label,
                f"{lead.periods:,}",
                *(interval(lead.at(lag)) for lag in (-1, 0, 1)),
                p_value(lead.strongest("tone").p_corrected),
                f"{lead.forecast.gain:+.1%}",
            )
            for name, each in found.items()
            for label, lead in (
                (name, each.tone),
                ("… without markets", each.without_market_reports),
            )
        ),
    )
    print("Euro Stoxx 50:", *evidence(found["Euro Stoxx 50"], "", "session")[-2:], end="\n\n")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reuters, simulated)}
    for name in sys.argv[1:] or parts:
        parts[name]()
