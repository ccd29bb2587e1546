"""Flags that several commands share. None means "not given": the settings then decide."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from eurosent.settings.source_kinds import SOURCE_KINDS

ModelFile = Annotated[
    Path | None, typer.Option("--model", help="A model file. Default: the built-in model.")
]
AlertsPerYear = Annotated[
    float | None, typer.Option(help="False alerts a year that you accept. Default: 12.")
]
DataDir = Annotated[
    Path | None, typer.Option(help="Where the database is kept. Default: ./eurosent-data.")
]
Host = Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")]
Port = Annotated[int | None, typer.Option(help="The port to listen on.")]
KafkaServers = Annotated[
    str | None, typer.Option(metavar="HOST:PORT,...", help="Default: 127.0.0.1:9092.")
]
Sources = Annotated[
    str | None, typer.Option(metavar="NAME,...", help=f"Of {', '.join(SOURCE_KINDS)}; or none.")
]
OutDir = Annotated[Path, typer.Option("--out", help="The folder to write the results to.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Archives = Annotated[
    list[str], typer.Argument(help="Files, folders, - or kafka://HOST:PORT/TOPIC.")
]
WarmUp = Annotated[
    list[Path] | None,
    typer.Option(metavar="ARCHIVE", help="History to learn the baseline from; sends no alerts."),
]


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it like 2012-07-26 or 2012-07-26T10:00Z") from None


Since = Annotated[
    datetime | None, typer.Option(parser=_moment, metavar="TIME", help="Leave out earlier posts.")
]
Until = Annotated[
    datetime | None,
    typer.Option(parser=_moment, metavar="TIME", help="Leave out posts from then on."),
]
