from dataclasses import replace
from datetime import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from eurosent.cli.options import AlertsPerYear, Archives, ModelFile, OutDir, Since, Until
from eurosent.cli.reading import with_reading
from eurosent.files.options import ReadOptions
from eurosent_core.errors import InputError

app = typer.Typer()


@app.command()
@with_reading
def backtest(
    archives: Archives,
    market: Annotated[Path, typer.Option(help="A daily or monthly market or survey series.")],
    out: OutDir,
    reading: ReadOptions,
    events: Annotated[
        Path | None, typer.Option(help="Known events, to score the alerts against.")
    ] = None,
    topic: Annotated[str, typer.Option(help="Take tone and alerts from this topic.")] = "all",
    close_time: Annotated[
        str | None, typer.Option(metavar="HH:MM", help="When the market closes. Default: 17:30.")
    ] = None,
    close_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The market's zone. Default: Europe/Berlin.")
    ] = None,
    cut_day: Annotated[
        int | None,
        typer.Option(min=1, max=31, help="The day that ends a month. Default: 31; surveys: 21."),
    ] = None,
    change: Annotated[
        Literal["percent", "difference", "as-is"] | None,
        typer.Option(help="How to measure the series. Default: percent; rates: difference."),
    ] = None,
    model: ModelFile = None,
    alerts_per_year: AlertsPerYear = None,
    compare_model: Annotated[
        Path | None, typer.Option(help="A second model, to show beside the first.")
    ] = None,
    compare_alerts_per_year: Annotated[
        float | None, typer.Option(help="A second alert budget, to show beside the first.")
    ] = None,
    since: Since = None,
    until: Until = None,
    market_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The market workbook's sheet.")
    ] = None,
    market_time_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The market file's column of dates.")
    ] = None,
) -> None:
    """Test whether an archive's tone led a market or a survey.

    --value-column, --where and --decimal-comma are about the market file.
    """
    from eurosent.runners import backtest as runner
    from eurosent.settings import load_settings

    first = load_settings(model=model, alerts_per_year=alerts_per_year)
    second = load_settings(
        model=compare_model or model,
        alerts_per_year=alerts_per_year
        if compare_alerts_per_year is None
        else compare_alerts_per_year,
    )
    settings_by_name = {
        f"{letter}: {each.model.name if each.model else 'built-in model'}, "
        f"budget {each.alerts_per_year:g}": each
        for letter, each in zip("AB", [first] if first == second else [first, second], strict=False)
    }
    market_reading = ReadOptions(
        time_column=market_time_column,
        value_column=reading.value_column,
        day_first=reading.day_first,
        decimal_comma=reading.decimal_comma,
        sheet=market_sheet,
        where=reading.where,
    )
    verdict = runner.backtest(
        archives,
        replace(reading, where={}),
        runner.SeriesOptions(
            market, market_reading, _time_of_day(close_time), close_zone, cut_day, change
        ),
        settings_by_name,
        out,
        events_file=events,
        topic=topic.lower(),
        since=since,
        until=until,
    )
    print(f"{verdict}\nReport: {out / 'report.html'}")


@app.command()
def openmetrics(
    folder: Annotated[Path, typer.Argument(help="The --out folder of a replay or backtest.")],
    out: Annotated[
        Path | None, typer.Option(help="The file to write. Default: history.om in the folder.")
    ] = None,
    step: Annotated[
        Literal["5m", "1h", "24h"] | None,
        typer.Option(help="Time between samples. Default: by the size of the replay."),
    ] = None,
    topic: Annotated[
        list[str] | None, typer.Option(help="Write only this topic. May be repeated.")
    ] = None,
) -> None:
    """Turn a replay into history for Prometheus."""
    from eurosent.reports.openmetrics import write_openmetrics

    print(write_openmetrics(folder, out or folder / "history.om", step, topic or ()))


def _time_of_day(written: str | None) -> time | None:
    if written is None:
        return None
    try:
        hour, _, minute = written.replace(".", ":").partition(":")
        return time(int(hour), int(minute or 0))
    except ValueError:
        raise InputError(f"--close-time {written!r} is not a time. Write it as 17:30.") from None
