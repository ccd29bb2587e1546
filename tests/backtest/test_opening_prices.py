"""Posts that only report moves must not seem to lead a price that was set before them."""

import json
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pytest

from eurosent.cli.commands.backtest import app
from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from tests.support import shared_file

DAYS = [day for n in range(170) if (day := date(2023, 1, 2) + timedelta(n)).weekday() < 5]
MONTHS = [date(2010 + n // 12, n % 12 + 1, 1) for n in range(len(DAYS))]
MOVES = np.random.default_rng(0).normal(size=len(DAYS)) / 200
PRICES = 1.1 * np.exp(np.r_[0, MOVES.cumsum()])  # row n goes from PRICES[n] to PRICES[n + 1]


def write_prices(path, true_closes=0, columns="Open,High,Low,Close", days=DAYS):
    """As Yahoo's currencies: after the first rows, Close is a second price of the day's start."""
    noise, lines = np.random.default_rng(1).normal(size=len(days)) / 5000, [f"Date,{columns}"]
    for n, day in enumerate(days):
        start, end = PRICES[n], PRICES[n + 1]
        close = end if n < true_closes else start + noise[n]
        row = {"Open": start, "High": max(start, end), "Low": min(start, end), "Close": close}
        cells = (row.get(name, (start + end) / 2) for name in columns.split(","))
        lines.append(",".join([str(day), *map("{:.6f}".format, cells)]))
    path.write_text("\n".join(lines))
    return path


def verdict(market, *flags, days=DAYS, moves=MOVES):
    """Six posts on each morning, whose tone tells that row's own move."""
    rng, folder = np.random.default_rng(2), market.parent
    with (folder / "posts.csv").open("w") as file:
        print("time,text", file=file)
        for day, move in zip(days, moves, strict=True):
            for hour in range(3, 9):
                verb = "improves" if 400 * move + rng.normal() > 0 else "worsens"
                when = datetime.combine(day, time(hour), UTC).isoformat()
                print(f"{when},Euro zone outlook {verb} in note {hour}", file=file)
    words = [folder / "posts.csv", "--market", market, "--out", folder / "out", *flags]
    app(["backtest", *map(str, words)], standalone_mode=False)
    found = json.loads((folder / "out/backtest.json").read_text())
    return found["predictive"], max(found["lags"], key=lambda each: each["correlation"])["lag"]


@pytest.mark.parametrize(
    ("name", "layout", "flags"),
    [
        ("fx.csv", {"true_closes": 50}, ()),
        ("fx.csv", {}, ("--close-time", "17:00", "--close-zone", "America/New_York")),
        ("EURUSD=X.csv", {"columns": "Close"}, ()),
        ("fx.csv", {"true_closes": len(DAYS)}, ("--value-column", "Open")),
    ],
)
def test_a_price_of_the_days_start_gives_no_lead(tmp_path, name, layout, flags):
    assert verdict(write_prices(tmp_path / name, **layout), *flags) == (False, 0)


def test_a_true_lead_on_such_prices_is_still_found(tmp_path):
    assert verdict(write_prices(tmp_path / "fx.csv"), moves=np.roll(MOVES, -1)) == (True, 1)


def test_a_monthly_average_is_led_by_foresight_but_not_by_reports(tmp_path):
    market = write_prices(tmp_path / "fx.csv", columns="Rate (monthly average)", days=MONTHS)
    days = [day.replace(day=16) for day in MONTHS]
    assert not verdict(market, days=days)[0]
    assert verdict(market, days=days, moves=np.roll(MOVES, -2))[0]


def test_the_row_at_which_a_file_turns_to_opening_prices_is_found(tmp_path):
    market = read_market(write_prices(tmp_path / "fx.csv", true_closes=50), ReadOptions())
    assert set(DAYS[53:]) <= market.set_at_start <= set(DAYS[47:])


@pytest.mark.parametrize("name", ["^STOXX50E.csv", "^GDAXI.csv", "vix-daily.csv"])
def test_true_closes_stay_closes_even_in_years_with_no_opening_price(name):
    assert not read_market(shared_file(f"data/markets/{name}"), ReadOptions()).set_at_start
