import csv
import io
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from eurosent.reports.counts_csv import PERIODS, write_counts
from eurosent.store import Retention, Store
from eurosent.store.sqlite import SqliteBackend
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.errors import InputError
from eurosent_core.records import Batch
from tests.support import eurosent
from tests.web.harness import BAD, DAY, HOUR, NOW, add, add_shift, classifier, story, stream


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def exported(store, **options):
    write_counts(file := io.StringIO(), store, **options)
    return rows_of(file.getvalue())


@pytest.mark.parametrize("by", PERIODS)
@pytest.mark.parametrize(
    "zone", [UTC, ZoneInfo("Europe/Berlin"), ZoneInfo("Asia/Kolkata")], ids=str
)
def test_rows_agree_with_counting_post_by_post_across_clock_changes(store, by, zone):
    posts = stream(NOW, NOW + 260 * DAY, [BAD], step_s=2 * HOUR + 420)
    posts += stream(1_351_378_800, 1_351_396_800, [BAD], step_s=601)  # the night of 28 October
    add(store, posts)

    def period(post):
        local = post.time.astimezone(zone).replace(second=0)
        local = local.replace(minute=local.minute // 5 * 5 if by == "5m" else 0)
        return (local.replace(hour=0, fold=0) if by == "day" else local).timestamp()

    rows = exported(store, width_s=PERIODS[by], zone=zone, topics=["gr"])
    found = [(datetime.fromisoformat(r["time"]).timestamp(), int(r["negative"])) for r in rows]
    assert found == sorted(Counter(map(period, posts)).items())


def test_sources_are_added_up_and_copies_are_one_story(store):
    add(store, [story(NOW, BAD, id=str(n), source="ab"[n % 2]) for n in range(1200)])
    write_counts(file := io.StringIO(), store, topics=["all"])
    assert file.getvalue().splitlines() == [
        "time,topic,positive,negative,neutral,positive_stories,negative_stories,neutral_stories"
        ",model",
        f"2012-07-26T10:05:00Z,all,0,1200,0,0,1,0,{classifier().model_id}",
    ]


def test_a_topic_name_stays_text(store, monkeypatch):
    own = Classifier.load(topics={"own": ["recession"]})
    names = tuple('=é, "x"' if name == "own" else name for name in own.topic_names)
    monkeypatch.setattr(own, "topic_names", names)
    store.commit([score(Batch([story(NOW, BAD)]), own)], NOW)
    assert exported(store)[0]["topic"] == '\'=é, "x"'


def test_a_half_hour_zone_is_refused_once_the_buckets_have_expired(tmp_path):
    with Store(SqliteBackend(tmp_path / "short.sqlite"), Retention(buckets_s=60)) as store:
        add(store, [story(NOW - DAY)])
        add(store, [story(NOW)], now=NOW + HOUR)
        assert len(exported(store, width_s=DAY, zone=ZoneInfo("Europe/Athens"), topics=["es"])) == 2
        with pytest.raises(InputError, match="whole number of hours"):
            exported(store, width_s=DAY, zone=ZoneInfo("Asia/Kolkata"))


def test_the_command_exports_counts_and_alerts(store, tmp_path):
    alert = add_shift(store)
    common = "--data-dir", tmp_path, "--time-zone", "Europe/Berlin"
    days = "--by", "day", "--from", "2012-07-20", "--to", "2012-07-21", "--topic", "ALL"
    rows = rows_of(eurosent("export", *common, *days).stdout)
    assert [row["time"] for row in rows] == [f"2012-07-{d}T00:00:00+02:00" for d in (20, 21)]
    assert sum(int(rows[0][label]) for label in ("positive", "negative", "neutral")) == 720

    assert eurosent("export", "alerts", *common, "--out", tmp_path / "a.csv").returncode == 0
    row = next(r for r in rows_of((tmp_path / "a.csv").read_text("utf-8")) if r["id"] == alert.id)
    assert (row["summary"], row["end"]) == (alert.summary, "")
    assert datetime.fromisoformat(row["time"]).timestamp() == alert.time


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "no database"),
        (("--from", "last week"), "Write it like"),
        (("--time-zone", "Berlin"), "not a time zone"),
        (("--from", "2013-01-01", "--to", "2012-01-01"), "not before"),
    ],
)
def test_bad_usage_is_one_sentence(tmp_path, flags, cause):
    result = eurosent("export", *flags, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
