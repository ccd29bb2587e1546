"""`backtest`, less its placebo dates and forecast, and `openmetrics`, with pandas and statsmodels.

backtest.py backtest MODEL ARCHIVE MARKET OUT
backtest.py openmetrics COUNTS OUT
"""

import sys
from pathlib import Path

import pandas as pd


def backtest(model, archive, market, out):
    from matplotlib.figure import Figure
    from statsmodels.tsa.stattools import grangercausalitytests

    from benchmarks.peers.replay import replay

    replay(model, archive, out)
    counts = pd.read_csv(out / "counts.csv", parse_dates=["time"]).query("topic == 'all'")
    levels = pd.read_csv(market, parse_dates=["Date"], index_col="Date").Close.dropna()
    closes = (levels.index + pd.Timedelta("17:30:00")).tz_localize("Europe/Berlin")
    stories = counts.filter(like="_stories").groupby(closes.searchsorted(counts.time)).sum()
    tone = (stories.positive_stories - stories.negative_stories) / stories.sum(axis=1)
    both = pd.DataFrame({"change": levels.pct_change().reset_index(drop=True), "tone": tone})
    both = both.dropna()
    lags = pd.Series({lag: both.change.corr(both.tone.shift(lag)) for lag in range(-10, 11)})
    for pair in both, both[["tone", "change"]]:
        print(grangercausalitytests(pair, [1, 2, 5]))
    for axes, line in zip((figure := Figure()).subplots(3), (levels, tone, lags), strict=True):
        axes.plot(line)
    figure.savefig(out / "backtest.svg")


def openmetrics(counts, out):
    table = pd.read_csv(counts, parse_dates=["time"], index_col="time")
    days = table.groupby("topic").resample("D", label="right").sum(numeric_only=True)
    stories = days.filter(like="_stories")
    days["tone"] = (stories.iloc[:, 0] - stories.iloc[:, 1]) / stories.sum(axis=1)
    with out.open("w") as file:
        for column in days:
            for topic, values in days[column].dropna().round(4).groupby("topic"):
                series = f'eurosent_{column}{{window="24h",topic="{topic}"}}'
                times = values.index.get_level_values("time").as_unit("s").asi8.tolist()
                file.writelines(f"{series} {v} {t}\n" for v, t in zip(values, times, strict=True))
        file.write("# EOF\n")


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
