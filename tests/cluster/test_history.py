"""The history of a cluster: shared by its aggregators, or not kept at all."""

import pandas as pd

from eurosent_core.model.file import save_model
from tests.cluster.traffic import day_of_posts
from tests.history.harness import contrary_model
from tests.support import wait_until, write_posts

DAYS = [day_of_posts(day, 1200) for day in range(4)]


def test_a_rescore_beside_the_running_cluster_gives_the_export_of_a_replay(cluster, tmp_path):
    save_model(contrary_model(), model := tmp_path / "new.model")
    first = write_posts(tmp_path / "first.jsonl", [p for day in DAYS for p in day[::2]])
    rest = write_posts(tmp_path / "rest.jsonl", [p for day in DAYS for p in day[1::2]])
    old, *aggregators = cluster.start("processor", "aggregator", "aggregator")
    assert cluster.command("collector", first).returncode == 0
    wait_until(lambda: cluster.distinct() == 2400)
    assert old.terminate() == 0
    cluster.launch("processor", model=model)
    cluster.launch("collector", rest)

    assert cluster.command("rescore", "--model", model).returncode == 0

    wait_until(lambda: cluster.distinct() == 4800)
    assert cluster.command("replay", first, rest, "--model", model, "--out", "out").returncode == 0
    assert (
        cluster.command("export", "--by", "5m").stdout == (tmp_path / "out/counts.csv").read_text()
    )
    assert [each.terminate() for each in aggregators] == [0, 0]
    kept = pd.read_parquet(cluster.settings.history_url.get_secret_value())
    assert sorted(kept["id"]) == sorted(post.id for day in DAYS for post in day)


def test_an_aggregator_with_no_disk_and_no_new_setting_still_counts(cluster, tmp_path):
    (tmp_path / "file").touch()
    aggregator = cluster.launch("aggregator", history_url=None, data_dir=tmp_path / "file/data")
    cluster.start("processor")
    archive = write_posts(tmp_path / "posts.jsonl", DAYS[0][:50])

    assert cluster.command("collector", archive).returncode == 0

    wait_until(lambda: cluster.distinct() == 50)
    assert "No history is kept" in aggregator.wait_ready().log
