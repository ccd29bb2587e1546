"""`eurosent doctor`: check the settings and each connection, and say what to fix."""

import typer

from eurosent.cli.options import AsJson, DataDir, KafkaServers, ModelFile, Sources

app = typer.Typer()


@app.command()
def doctor(
    data_dir: DataDir = None,
    model: ModelFile = None,
    kafka_servers: KafkaServers = None,
    sources: Sources = None,
    as_json: AsJson = False,
) -> None:
    """Check the settings, model, store, Kafka and sources. Exits with 1 if one fails."""
    import json

    from eurosent.cli.checkup import check_everything

    checks = []
    for check in check_everything(
        data_dir=data_dir, model=model, kafka_servers=kafka_servers, sources=sources
    ):
        checks.append(check)
        if not as_json:
            print(f"{'ok  ' if check.ok else 'FAIL'}  {check.name}: {check.sentence}", flush=True)
    failed = sum(not check.ok for check in checks)
    if as_json:
        print(json.dumps([check._asdict() for check in checks], indent=2))
    else:
        print(f"{failed} of {len(checks)} checks failed." if failed else "All is well.")
    if failed:
        raise typer.Exit(1)
