"""The flags that the lab's commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from eurosent.cli.options import AsJson
from eurosent_core.errors import InputError

_RANGE = re.compile(r"([-+]?\d{1,9})(?:(?:\.\.|:|-)([-+]?\d{1,9})(?::([1-9]\d{0,8}))?)?")
_LONGEST_RANGE = 10_000


@dataclass(frozen=True)
class CommonFlags:
    out: Annotated[
        Path, typer.Option(help="The folder for the report and its JSON, or an .html file.")
    ] = Path("eurosent-lab")
    report: Annotated[bool, typer.Option(help="Write the report.")] = True
    as_json: AsJson = False
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds every random step.")] = 0


@dataclass(frozen=True)
class SplitFlags:
    split: Annotated[
        Literal["cv", "holdout", "time"], typer.Option(help="How posts are held out.")
    ] = "cv"
    folds: Annotated[int, typer.Option(min=2, help="Folds of a cross-validation.")] = 5
    repeats: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="Cross-validations to run. Default: by the size."),
    ] = None
    test_share: Annotated[
        float, typer.Option(min=0.01, max=0.9, help="The share held out by holdout or time.")
    ] = 0.2
    sample: Annotated[
        str | None,
        typer.Option(metavar="N|CLASS=N,...", help="Use only so many posts, drawn at random."),
    ] = None
    jobs: Annotated[int | None, typer.Option(min=1, help="Cores to use. Default: all.")] = None
    max_minutes: Annotated[
        float, typer.Option(min=0, help="Refuse a study expected to take longer.")
    ] = 60


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter of type `CommonFlags` or `SplitFlags` by that class's flags."""
    own = inspect.signature(command).parameters.values()
    groups = {
        each.name: each.annotation for each in own if each.annotation in (CommonFlags, SplitFlags)
    }
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        made = {name: groups[name](*map(given.pop, keys)) for name, keys in flags.items()}
        command(**given, **made)

    parameters = [
        part.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for each in own
        for part in (flags[each.name].values() if each.name in groups else [each])
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def numbers(flag: str, written: str, least: int, most: int) -> list[int]:
    """1,3,5 or 1..15 or -3..9:2, as a rising list."""
    found: set[int] = set()
    for part in written.replace(" ", "").split(","):
        match = _RANGE.fullmatch(part)
        span = match and range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))
        if not span or span[0] < least or span[-1] > most or len(span) > _LONGEST_RANGE:
            raise InputError(
                f"{flag} {written}: write up to {_LONGEST_RANGE:,} whole numbers from {least} to "
                f"{most:,}, as a list (1,3,5) or a rising range with an optional step (1..9:2)."
            )
        found.update(span)
    return sorted(found)


def choices(flag: str, written: list[str], known: tuple[str, ...]) -> list[str]:
    chosen = [word.strip().lower() for each in written for word in each.split(",")]
    if unknown := [word for word in chosen if word not in known]:
        raise InputError(f"{flag} {unknown[0]!r} is none of {', '.join(known)}.")
    return list(dict.fromkeys(chosen))


def sample_sizes(written: str) -> dict[str, int] | int:
    if re.fullmatch(r"[1-9]\d{0,8}", written):
        return int(written)
    sizes = {}
    for part in written.lower().replace(" ", "").split(","):
        if not (match := re.fullmatch(r"(positive|negative|neutral)=(\d{1,9})", part)):
            raise InputError(f"--sample {written}: write 3000, or positive=159,negative=157.")
        sizes[match[1]] = int(match[2])
    return sizes
