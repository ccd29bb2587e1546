"""`eurosent rejects`: see what the cluster could not read, and send it again once mended."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eurosent.cli.options import KafkaServers
from eurosent.runtime.terminal import note
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent.wire.rejects import Listed

app = typer.Typer()
rejects = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(rejects, name="rejects", help="List the cluster's rejects, and send them again.")

_SHOWN_BYTES = 100


@rejects.command("list")
def list_them(
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON object a line, with all of its bytes.")
    ] = False,
    kafka_servers: KafkaServers = None,
) -> None:
    """List the rejects that have not been sent again, oldest first."""
    from eurosent.settings import load_settings
    from eurosent.wire.rejects import list_rejects
    from eurosent_core.records import iso_time

    count = 0
    for id, arrived, reject in list_rejects(load_settings(kafka_servers=kafka_servers)):
        count += 1
        time = iso_time(arrived)
        fields = {"source": reject.source, "where": reject.where, "reason": reject.reason}
        if as_json:
            raw = reject.raw.decode(errors="surrogateescape")
            print(json.dumps({"id": id, "time": time, **fields, "raw": raw}))
        else:
            # Escaped, so that a stranger's bytes cannot drive the terminal.
            details = "  ".join(repr(field)[1:-1] for field in fields.values())
            print(f"{id}  {time}  {details}\n    {repr(reject.raw[:_SHOWN_BYTES])[2:-1]}")
    note(f"Rejects: {count:,}.")


@rejects.command()
def resend(
    ids: Annotated[list[str] | None, typer.Argument(help="Default: every reject.")] = None,
    mended: Annotated[
        Path | None, typer.Option(help="The output of `list --json`, with `raw` corrected.")
    ] = None,
    kafka_servers: KafkaServers = None,
) -> None:
    """Send again the rejects that now read as posts. Exits with 1 if some still do not."""
    from msgspec.structs import replace

    from eurosent.runtime.clock import Clock
    from eurosent.settings import load_settings
    from eurosent.wire import rejects as topic

    settings = load_settings(kafka_servers=kafka_servers)
    corrections = _read_corrections(mended) if mended else {}
    wanted = set(ids or corrections)
    missing = set(wanted)

    def chosen() -> Iterator["Listed"]:
        for listed in topic.list_rejects(settings):
            if listed.id in wanted or not (ids or mended):
                missing.discard(listed.id)
                raw = corrections.get(listed.id, listed.reject.raw)
                yield listed._replace(reject=replace(listed.reject, raw=raw))

    sent = left = 0
    for id, fault in topic.resend(settings, chosen(), Clock().now()):
        sent, left = sent + (not fault), left + bool(fault)
        if fault:
            print(f"{id}: not sent: {repr(fault)[1:-1]}")
    for id in sorted(missing):
        print(f"{id}: not sent: there is no such reject, or it has been sent already")
    print(f"Sent again: {sent:,}. Not sent: {left + len(missing):,}.")
    if left:
        print("Correct `raw` in the output of `list --json`, and pass it as --mended.")
    if left or missing:
        raise typer.Exit(1)


def _read_corrections(path: Path) -> dict[str, bytes]:
    corrections = {}
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            if line.strip():
                row = json.loads(line)
                raw = json.dumps(row["raw"]) if isinstance(row["raw"], dict) else row["raw"]
                corrections[str(row["id"])] = raw.encode(errors="surrogateescape")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{path}:{number}: is not a JSON object with `id` and `raw`. Start from the "
                "output of `eurosent rejects list --json`."
            ) from None
    return corrections
