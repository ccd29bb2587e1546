from pathlib import Path

import typer

from eurosent.cli.options import AlertsPerYear, DataDir, Host, ModelFile, Port, Sources, WarmUp
from eurosent.cli.start import settings_with_logging

app = typer.Typer()


@app.command()
def run(
    port: Port = None,
    host: Host = None,
    data_dir: DataDir = None,
    model: ModelFile = None,
    alerts_per_year: AlertsPerYear = None,
    sources: Sources = None,
    warm_up: WarmUp = None,
) -> None:
    """Count live posts, alert, and serve the dashboard."""
    from eurosent.runners.embedded import Embedded, sole_store
    from eurosent.runners.warm_up import load_baseline
    from eurosent.runtime.clock import Clock
    from eurosent.sources.registry import build_sources

    settings = settings_with_logging(
        port=port,
        host=host,
        data_dir=data_dir,
        model=model,
        alerts_per_year=alerts_per_year,
        sources=sources,
    )
    clock = Clock()
    live = build_sources(settings, clock)
    classifier = settings.load_classifier()
    with sole_store(settings) as store:
        pipeline = Embedded(store, settings, classifier, clock)  # it starts the history
        load_baseline(store, warm_up or [], settings, classifier, clock)
        pipeline.run(live)


@app.command()
def demo(port: Port = None, host: Host = None, model: ModelFile = None) -> None:
    """Run offline, on synthetic posts with a shift in them."""
    from tempfile import TemporaryDirectory

    import structlog

    from eurosent.runners.demo import NOTICE, DemoSource
    from eurosent.runners.embedded import Embedded, sole_store
    from eurosent.runtime.clock import Clock
    from eurosent.settings.delivery import DeliverySettings

    settings = settings_with_logging(port=port, host=host, model=model)
    structlog.get_logger().info(NOTICE)
    clock = Clock()
    classifier = settings.load_classifier()
    with TemporaryDirectory(prefix="eurosent-demo-") as folder:
        # Invented posts must not reach a real store, nor an invented alert a real pager.
        apart = {
            **dict(DeliverySettings.model_construct()),
            "data_dir": Path(folder),
            "redis_url": None,
            "history_url": None,
        }
        settings = settings.model_copy(update=apart)
        with sole_store(settings) as store:
            Embedded(store, settings, classifier, clock).run([DemoSource(clock)], NOTICE)
