"""`eurosent alerts`: try the channels, mute a topic, and see what was raised."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from eurosent.cli.options import AsJson, DataDir
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent.settings import Settings

app = typer.Typer()
alerts = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(alerts, name="alerts", help="Test delivery, mute topics and list alerts.")

Topic = Annotated[str, typer.Argument(help="A topic such as gr, ecb or banks; all mutes them all.")]

_UNIT_S = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)")
_LONGEST_MUTE_S = 366 * _UNIT_S["d"]


@alerts.command("test")
def send_test() -> None:
    """Send a test alert to every channel that is set."""
    import asyncio

    from eurosent.delivery.channels import channels_from
    from eurosent.delivery.sample_alert import send_test_alert
    from eurosent.runtime.clock import Clock
    from eurosent.settings import load_settings

    channels = channels_from(load_settings())
    if not channels:
        raise InputError(
            "No channel is set. Set EUROSENT_WEBHOOK_URL, EUROSENT_SLACK_WEBHOOK_URL or "
            "EUROSENT_DISCORD_WEBHOOK_URL."
        )
    failures = asyncio.run(send_test_alert(channels, int(Clock().now())))
    for name, failure in failures.items():
        print(
            f"{name}: not sent ({failure.cause}). Check its address."
            if failure
            else f"{name}: sent"
        )
    if any(failures.values()):
        raise typer.Exit(1)


@alerts.command()
def mute(
    topic: Topic,
    span: Annotated[str, typer.Option("--for", help="How long, such as 30m, 8h or 3d.")] = "24h",
    data_dir: DataDir = None,
) -> None:
    """Send no new alert on a topic for a while. The dashboard still shows them."""
    from eurosent.runtime.clock import Clock
    from eurosent.settings import load_settings
    from eurosent.store import open_store
    from eurosent_core.records import iso_time

    settings = load_settings(data_dir=data_dir)
    topic, until = _known_topic(topic, settings), int(Clock().now()) + _seconds(span)
    with open_store(settings) as store:
        store.mute(topic, until)
    print(f"{topic} is muted until {iso_time(until)}.")


@alerts.command()
def unmute(topic: Topic, data_dir: DataDir = None) -> None:
    """Lift a topic's mute."""
    from eurosent.runtime.clock import Clock
    from eurosent.settings import load_settings
    from eurosent.store import open_store
    from eurosent.store.outbox import is_muted

    topic, now = topic.strip().lower(), Clock().now()
    with open_store(load_settings(data_dir=data_dir)) as store:
        was_muted = store.outbox().mutes.get(topic, 0) > now
        store.mute(topic, 0)
        if is_muted(topic, store.outbox().mutes, now):
            print(f"{topic} stays muted until you run `eurosent alerts unmute all`.")
        else:
            print(f"{topic} is no longer muted." if was_muted else f"{topic} was not muted.")


@alerts.command("list")
def list_alerts(
    last: Annotated[int, typer.Option(min=1, help="How many of the latest alerts.")] = 20,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Show the latest alerts, the mutes, and what is waiting to be sent."""
    import json

    from eurosent.delivery.channels import channels_from
    from eurosent.runtime.clock import Clock
    from eurosent.settings import load_settings
    from eurosent.store import open_store
    from eurosent.wire.published import alert_record
    from eurosent_core.records import iso_time

    settings = load_settings(data_dir=data_dir)
    with open_store(settings) as store:
        latest, outbox = store.alerts()[-last:], store.outbox()
    now = Clock().now()
    mutes = {topic: iso_time(until) for topic, until in outbox.mutes.items() if until > now}
    waiting = {
        name: sum(name not in message.settled for message in outbox.messages)
        for name in channels_from(settings)
    }
    if as_json:
        records = [alert_record(alert) for alert in latest]
        print(json.dumps({"alerts": records, "muted_until": mutes, "waiting": waiting}, indent=2))
        return
    for alert in latest:
        state = "open" if alert.end is None else f"ended {iso_time(alert.end)}"
        print(f"{iso_time(alert.time)}  {alert.kind}  {alert.topic}  {state}\n  {alert.summary}")
    if not latest:
        print("No alerts yet.")
    for topic, until in mutes.items():
        print(f"{topic} is muted until {until}.")
    for name, count in waiting.items():
        if count:
            print(f"Waiting to be sent to {name}: {count}.")


def _seconds(span: str) -> int:
    found = _SPAN.fullmatch(span.strip().lower())
    seconds = round(float(found[1]) * _UNIT_S[found[2][0]]) if found else 0
    if not 0 < seconds <= _LONGEST_MUTE_S:
        raise InputError(f"--for {span!r} is not a time of up to a year. Write 30m, 8h, 3d or 2w.")
    return seconds


def _known_topic(typed: str, settings: "Settings") -> str:
    """A mistyped topic would mute nothing, and its owner would be woken all the same."""
    from eurosent_core.records import ALL_TOPICS
    from eurosent_core.text.lexicon import built_in_lexicon

    known = [ALL_TOPICS, *sorted({*built_in_lexicon().topics, *map(str.lower, settings.topics)})]
    if (topic := typed.strip().lower()) not in known:
        raise InputError(f"There is no topic {typed!r}. Choose from {', '.join(known)}.")
    return topic
