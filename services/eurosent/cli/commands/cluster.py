"""The three services."""

from pathlib import Path
from typing import Annotated

import typer

from eurosent.cli.options import AlertsPerYear, Host, KafkaServers, ModelFile, Port, Sources, WarmUp
from eurosent.cli.start import settings_with_logging
from eurosent_core.errors import InputError

app = typer.Typer()


@app.command()
def collector(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Send only these archives, and then exit.")
    ] = None,
    sources: Sources = None,
    kafka_servers: KafkaServers = None,
    host: Host = None,
    port: Port = None,
) -> None:
    """Read the sources into Kafka. Health and metrics are on port 8051."""
    from eurosent.cluster.collector.service import PORT, run_collector
    from eurosent.runtime.clock import Clock
    from eurosent.runtime.service import Service

    if files and sources:
        raise InputError("Give files or --sources, not both. For both, set EUROSENT_FILES.")
    for file in files or []:
        if not (file.is_file() or file.is_dir()):
            raise InputError(f"{file}: no such file or folder.")
    settings = settings_with_logging(
        files=files or None,
        sources="files" if files else sources,
        kafka_servers=kafka_servers,
        host=host,
    )
    service = Service("collector")

    async def main() -> None:
        # Files are often loaded beside a live collector, which has the port.
        async with service.serving(settings.host, port or (None if files else PORT)):
            await run_collector(service, settings, Clock(), only_files=bool(files))

    raise typer.Exit(service.run(main, stopped_code=1 if files else 0))


@app.command()
def processor(
    model: ModelFile = None,
    kafka_servers: KafkaServers = None,
    host: Host = None,
    port: Port = None,
) -> None:
    """Score the posts in Kafka. Run any number. Health and metrics are on port 8052."""
    from eurosent.cluster.processor.service import PORT, run_processor
    from eurosent.runtime.service import Service

    settings = settings_with_logging(model=model, kafka_servers=kafka_servers, host=host)
    classifier = settings.load_classifier()
    service = Service("processor")

    async def main() -> None:
        async with service.serving(settings.host, port or PORT):
            await run_processor(service, settings, classifier)

    raise typer.Exit(service.run(main))


@app.command()
def aggregator(
    warm_up: WarmUp = None,
    model: ModelFile = None,
    alerts_per_year: AlertsPerYear = None,
    kafka_servers: KafkaServers = None,
    host: Host = None,
    port: Port = None,
) -> None:
    """Count scored posts in Redis, alert, and serve the dashboard. Run any number."""
    import asyncio

    from eurosent.cluster.aggregator.service import run_aggregator
    from eurosent.history.history import keep_history
    from eurosent.runners.upkeep import kept_in_order
    from eurosent.runners.warm_up import load_baseline
    from eurosent.runtime.clock import Clock
    from eurosent.runtime.service import Service
    from eurosent.store import StoreError, open_store

    settings = settings_with_logging(
        model=model,
        alerts_per_year=alerts_per_year,
        kafka_servers=kafka_servers,
        host=host,
        port=port,
    )
    if not settings.redis_url:
        raise InputError(
            "The aggregator keeps its counts in Redis. Set EUROSENT_REDIS_URL, as in "
            "redis://127.0.0.1:6379/0, or use `eurosent run`, which needs no server."
        )
    classifier = settings.load_classifier()
    service, clock = Service("aggregator"), Clock()

    def warm_up_store() -> None:
        load_baseline(store, warm_up or [], settings, classifier, clock)

    async def main() -> None:
        await service.retry(
            "store", lambda: asyncio.to_thread(warm_up_store), StoreError, writes=False
        )
        async with kept_in_order(history, settings, clock, service):
            await run_aggregator(
                service, settings, store, classifier, clock, history, warm_up_store
            )

    with open_store(settings) as store:
        history = keep_history(store, settings)
        raise typer.Exit(service.run(main))
