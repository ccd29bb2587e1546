import csv
import gzip
import json
import random
from base64 import b64decode
from collections import Counter
from datetime import timedelta

import pytest

from eurosent.files.options import ReadOptions
from eurosent.runners.replay import replayed, write_results
from eurosent.settings import load_settings
from eurosent_core.records import CLASSES
from tests.runners.streams import START, shifted_stream
from tests.support import eurosent, post, shared_file, write_posts

OUTCOMES = ("counted", "repeated", "irrelevant", "undecided", "rejected")
FILES = {"summary.json", "counts.csv", "alerts.jsonl", "rejects.jsonl", "report.html"}


def replay(out, *archives, since=None):
    with replayed(list(map(str, archives)), ReadOptions(), load_settings(), since) as result:
        write_results(result, out)
    summary = json.loads((out / "summary.json").read_text())
    assert summary["read"] == sum(summary[outcome] for outcome in OUTCOMES)
    return summary


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def rows(out):
    with (out / "counts.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_line_is_accounted_for_and_bad_ones_keep_their_bytes(tmp_path):
    def line(id, text, time="2012-07-26T10:09:00Z"):
        return json.dumps({"id": id, "time": time, "text": text}).encode()

    bad = [
        b'{"id": "5", "time": \xff',
        b'{"id": "6", "time": "2012-07-26T10:09:00Z"}',
        line("7", "Euro zone economy grows", "2012-02-31T10:00:00Z"),
        line("8", "euro " * 14_000),
    ]
    good = [
        line("1", "Greek unemployment rises to a record high"),
        line("1", "Greek unemployment rises to a record high"),
        line("2", "RT @desk: Greek unemployment rises to a record high https://t.co/x"),
        line("3", "Spain beat Italy in the Euro 2012 football final"),
        line("4", "zzxqj qqwxz"),
    ]
    (tmp_path / "posts.jsonl.gz").write_bytes(gzip.compress(b"\n".join(good[:2] + bad + good[2:])))

    done = eurosent("replay", "posts.jsonl.gz", "--out", "out", cwd=tmp_path)

    out = tmp_path / "out"
    assert done.returncode == 0, done.stderr
    assert "9 read: 2 counted, 1 repeated, 1 irrelevant, 1 undecided, 4 rejected" in done.stdout
    assert {file.name for file in out.iterdir()} == FILES
    rejects = lines(out / "rejects.jsonl")
    assert b64decode(rejects[0]["raw_base64"]) == bad[0]
    assert [reject["raw"].encode() for reject in rejects[1:]] == bad[1:]
    assert len({reject["reason"] for reject in rejects}) == 4
    counted = {
        row["topic"]: (row["time"], row["negative"], row["negative_stories"]) for row in rows(out)
    }
    assert counted == dict.fromkeys(["all", "gr", "jobs"], ("2012-07-26T10:05:00Z", "2", "1"))


def test_shuffled_overlapping_files_give_the_same_counts_and_alerts(tmp_path):
    posts = shifted_stream()
    mixed = random.Random(1).sample(posts, len(posts))
    replay(tmp_path / "a", write_posts(tmp_path / "sorted.jsonl", posts))
    summary = replay(
        tmp_path / "b",
        write_posts(tmp_path / "one.jsonl", mixed[:5000]),
        write_posts(tmp_path / "two.jsonl", mixed[4000:]),
    )

    assert summary["repeated"] == 1000
    for name in ("counts.csv", "alerts.jsonl"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    (alert,) = lines(tmp_path / "a" / "alerts.jsonl")
    assert (alert["kind"], alert["direction"]) == ("tone", "negative")
    assert alert["time"].startswith("2021-03-07")
    assert 3 <= len(alert["examples"]) <= 5


def test_a_post_from_the_future_is_counted_and_closes_nothing(tmp_path):
    posts = shifted_stream()
    replay(tmp_path / "a", write_posts(tmp_path / "a.jsonl", posts))
    stray = post("stray", "2090-01-01T00:00:00Z")
    replay(tmp_path / "b", write_posts(tmp_path / "b.jsonl", [stray, *posts]))

    assert lines(tmp_path / "b" / "alerts.jsonl") == lines(tmp_path / "a" / "alerts.jsonl")
    assert rows(tmp_path / "b")[-1]["time"] == "2090-01-01T00:00:00Z"


def test_since_and_until_cut_the_archive(tmp_path):
    write_posts(tmp_path / "posts.jsonl", shifted_stream())
    flags = ["--since", "2021-03-02", "--until", "2021-03-03T01:00+01:00"]

    assert eurosent("replay", "posts.jsonl", "--out", "out", *flags, cwd=tmp_path).returncode == 0
    assert {row["time"][:10] for row in rows(tmp_path / "out")} == {"2021-03-02"}


def test_an_archive_with_nothing_relevant_still_gets_its_five_files(tmp_path):
    cat = post(time=START.isoformat(), text="My cat likes the new sofa")

    assert replay(tmp_path / "out", write_posts(tmp_path / "posts.jsonl", [cat]))["counted"] == 0
    assert {file.name for file in (tmp_path / "out").iterdir()} == FILES


@pytest.mark.parametrize(
    "arguments",
    [["missing.jsonl"], ["empty.jsonl"], ["noise.bin"], ["posts.jsonl", "--model", "noise.bin"]],
)
def test_unusable_input_exits_2_with_one_line_that_names_it(tmp_path, arguments):
    write_posts(tmp_path / "posts.jsonl", [post()])
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "noise.bin").write_bytes(random.Random(0).randbytes(4000))

    done = eurosent("replay", *arguments, "--out", "out", cwd=tmp_path)

    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert arguments[-1] in message
    assert not (tmp_path / "out").exists()


def test_the_reuters_archive_shows_the_euro_crisis(tmp_path):
    summary = replay(tmp_path, shared_file("data/streams/reuters-europe-2007-2013.jsonl.gz"))
    stories = Counter()
    for row in rows(tmp_path):
        for label in CLASSES if row["topic"] == "all" else ():
            stories[row["time"][:7], label] += int(row[f"{label}_stories"])

    def tone(month):
        balance = stories[month, "positive"] - stories[month, "negative"]
        return balance / sum(stories[month, label] for label in CLASSES)

    assert (summary["read"], summary["rejected"]) == (360_872, 0)
    crisis, calm = ("2010-05", "2011-11", "2012-05"), ("2007-04", "2009-08", "2013-08")
    assert max(map(tone, crisis)) + 0.1 < min(map(tone, calm))


def test_posts_before_since_warm_the_baseline_and_are_left_out_of_the_results(tmp_path):
    posts = shifted_stream()
    archive, since = write_posts(tmp_path / "posts.jsonl", posts), START + timedelta(5, minutes=2)
    replay(tmp_path / "whole", archive)
    summary = replay(tmp_path / "late", archive, since=since)

    alerts = lines(tmp_path / "whole/alerts.jsonl")
    assert len(alerts) == 1
    assert lines(tmp_path / "late/alerts.jsonl") == alerts
    counted = [row for row in rows(tmp_path / "late") if row["topic"] == "all"]
    assert summary["read"] == sum(each.time >= since for each in posts)
    assert summary["counted"] == sum(int(row[label]) for row in counted for label in CLASSES)
    assert summary["start"] == counted[0]["time"] == "2021-03-06T00:00:00Z"
    assert "only as the baseline" in (tmp_path / "late/report.html").read_text()
    assert replay(tmp_path / "after", archive, since=START + timedelta(8))["alerts"] == 0


def test_a_baseline_that_starts_empty_at_since_is_named(tmp_path):
    archive = write_posts(tmp_path / "posts.jsonl", shifted_stream(days=1))
    assert "starts empty" in replay(tmp_path / "out", archive, since=START)["notes"][-1]


def test_a_replay_leaves_nothing_of_an_earlier_backtest_and_all_of_the_users(tmp_path):
    archive, out = write_posts(tmp_path / "posts.jsonl", [post()]), tmp_path / "out"
    out.mkdir()
    (out / "periods.csv").write_text("mine")
    replay(out, archive)
    assert {file.name for file in out.iterdir()} == FILES | {"periods.csv"}

    for name in "backtest.json", "replay.html", "lags.csv", "history.om", "notes.txt":
        (out / name).touch()
    replay(out, archive)
    assert {file.name for file in out.iterdir()} == FILES | {"notes.txt"}


def test_the_report_lists_each_row_that_its_chart_lacks_with_the_reason(tmp_path, browser):
    (tmp_path / "typed.csv").write_text(
        "time,text\n"
        "2012-07-26 10:00,Greek unemployment rises to a record high\n"
        "2012-07-26 10:00,Greek unemployment rises to a record high\n"
        "2012-07-26 11:00,Spain beat Italy in the <b>football</b> final\n"
        "2012-07-26 12:00,zzxqj qqwxz\n"
        "soon,Euro zone economy grows\n"
        "2090-07-26 13:00,Euro zone inflation falls\n"
    )
    summary = replay(tmp_path, tmp_path / "typed.csv")
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())

    listed = page.locator("#dropped li").all_inner_texts()
    expected = [
        ("economy grows", "typed.csv:6"),
        ("inflation falls", "dated in the future"),
        ("Greek unemployment", "came earlier"),
        ("<b>football</b>", "not about the euro-area economy"),
        ("zzxqj", "no known word"),
    ]
    for shown, (text, reason) in zip(listed, expected, strict=True):
        assert text in shown
        assert reason in shown
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "2090-07-26" in summary["notes"][-1]
    page.close()
