"""The flags of every command that reads files.

@app.command()
@with_reading
def replay(archives: list[Path], reading: ReadOptions) -> None: ...
"""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from eurosent.files.options import ReadOptions, read_home
from eurosent_core.errors import InputError


def _column(holding: str) -> Any:
    return Annotated[str | None, typer.Option(metavar="NAME", help=f"The column of {holding}.")]


_FLAGS: dict[str, Any] = {
    "text_column": _column("texts"),
    "time_column": _column("times or dates"),
    "id_column": _column("post ids"),
    "source_column": _column("sources, each of which gets a baseline of its own"),
    "label_column": _column("labels"),
    "value_column": _column("a market's values"),
    "time_zone": Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The zone of times that name none. Default: UTC."),
    ],
    "day_first": Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 03/04/2012.")
    ],
    "decimal_comma": Annotated[
        bool | None, typer.Option("--decimal-comma/--decimal-point", help="How to read 1,234.")
    ],
    "sheet": Annotated[
        str | None, typer.Option(metavar="NAME", help="Read only this sheet of a workbook.")
    ],
    "home": Annotated[
        str | None,
        typer.Option(
            metavar="COUNTRY",
            help="The outlets' country, such as de. A headline that names no place is about it.",
        ),
    ],
    "labels": Annotated[
        list[str] | None,
        typer.Option(metavar="CODE=CLASS,...", help="What labels mean: 0=negative,1=positive."),
    ],
    "where": Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Keep only these rows. May be repeated."),
    ],
}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `reading: ReadOptions` parameter by one flag for each option."""

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        flags = {name: given.pop(name) for name in _FLAGS}
        codes = [pair for flag in flags["labels"] or [] for pair in flag.split(",")]
        flags["labels"] = _pairs(codes, "--labels 0=negative,1=positive")
        flags["where"] = _pairs(flags["where"] or [], "--where series=ESI")
        flags["home"] = read_home("--home", flags["home"])
        command(**given, reading=ReadOptions(**flags))

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [each.replace(kind=keyword) for each in own if each.name != "reading"] + [
        inspect.Parameter(name, keyword, default=None, annotation=annotation)
        for name, annotation in _FLAGS.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _pairs(given: list[str], example: str) -> dict[str, str]:
    pairs = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{pair!r} has no '='. Write it like this: {example}.")
        pairs[name.strip()] = value.strip()
    return pairs
