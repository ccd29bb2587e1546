import json
from pathlib import Path
from typing import Annotated, Any

import typer

from eurosent.cli.options import AsJson
from eurosent.cli.reading import with_reading
from eurosent.files.options import ReadOptions
from eurosent.runtime.terminal import note, printable

app = typer.Typer()

_WIDEST = 400


@app.command()
@with_reading
def peek(
    file: Annotated[Path, typer.Argument(help="A file, a folder, or - for standard input.")],
    reading: ReadOptions,
    as_json: AsJson = False,
) -> None:
    """Show how a file of posts, labels or market values is read."""
    from eurosent.files.survey import survey

    facts = survey(file, reading, on_note=note)
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        typer.echo("\n\n".join(map(_described, [facts, *facts.pop("parts", [])])))


def _described(facts: dict[str, Any]) -> str:
    lines = []
    for name, value in facts.items():
        if value or name == "rows":
            for each in value if isinstance(value, list) else [value]:
                lines.append(f"{name.replace('_', ' '):<20}{_shown(each)}")
                name = ""
    return "\n".join(lines)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{key}: {_shown(each)}" for key, each in value.items() if each is not None
        )
    text = f"{value:,}" if isinstance(value, int) else str(value)
    return printable(text[:_WIDEST])
