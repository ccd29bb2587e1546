"""`eurosent export`: counts and alerts as CSV."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from eurosent.cli.options import DataDir
from eurosent.runtime.terminal import note
from eurosent_core.errors import InputError

app = typer.Typer()


@app.command()
def export(
    what: Annotated[Literal["counts", "alerts"], typer.Argument(case_sensitive=False)] = "counts",
    by: Annotated[
        Literal["5m", "hour", "day"], typer.Option(case_sensitive=False, help="A row's period.")
    ] = "hour",
    time_zone: Annotated[
        str, typer.Option(metavar="ZONE", help="Whose hours and days, such as Europe/Berlin.")
    ] = "UTC",
    first: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Such as 2012-07-26.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="A date alone includes that day.")
    ] = None,
    topic: Annotated[
        list[str] | None, typer.Option(help="Only these topics, such as all,gr. May be repeated.")
    ] = None,
    lang: Annotated[
        str, typer.Option(metavar="CODE", help="Count only the posts in this language, such as de.")
    ] = "all",
    out: Annotated[Path | None, typer.Option(help="The file to write. Default: print.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Write the stored counts or alerts as CSV."""
    import io
    import shutil
    import tempfile

    from eurosent.files.options import ReadOptions
    from eurosent.reports.alert_list import list_alerts
    from eurosent.reports.counts_csv import PERIODS, has_buckets, write_alerts, write_counts
    from eurosent.reports.names import read_language
    from eurosent.reports.spans import read_span
    from eurosent.settings import load_settings
    from eurosent.store import open_store

    zone = ReadOptions(time_zone=time_zone).zone
    start, end = read_span(first, last, zone)
    topics = {name.strip().lower() for flag in topic or [] for name in flag.split(",")}
    if (language := read_language("--lang", lang)) and what == "alerts":
        raise InputError("Alerts are about all languages together. Leave out --lang.")

    # Spooled, so that a refusal or a store that fails midway leaves no half-written file.
    with (
        open_store(load_settings(data_dir=data_dir)) as store,
        io.TextIOWrapper(written := tempfile.TemporaryFile(), "utf-8", newline="") as spool,
    ):
        if what == "alerts":
            rows = write_alerts(spool, list_alerts(store, start, end, topics), zone)
        else:
            if by == "5m" and not has_buckets(store, start, end):
                note("The oldest five-minute counts have expired; --by hour goes further back.")
            rows = write_counts(
                spool,
                store,
                start=start,
                end=end,
                width_s=PERIODS[by],
                zone=zone,
                topics=topics,
                lang=language,
            )
        spool.seek(0)
        if out is None or out == Path("-"):
            shutil.copyfileobj(written, sys.stdout.buffer)
        else:
            with out.open("wb") as file:
                shutil.copyfileobj(written, file)
            note(f"Wrote {rows:,} rows to {out}.")
    if not rows:
        note(f"No {what} match. Check --from, --to, --lang and --topic (gr, ecb, banks, all).")
