"""Charts and exports mark where the model changes, and nowhere else."""

import csv
import io
from itertools import groupby
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from eurosent.history.history import keep_history
from eurosent.history.rescore import rescore
from eurosent.history.upkeep import Limits, Sweeper
from eurosent.reports.counts_csv import write_counts
from eurosent.reports.replay import write_report
from eurosent.reports.view import build_view
from eurosent.settings import load_settings
from eurosent_core.records import Deletion
from tests.cluster.traffic import day_of_posts
from tests.history.harness import built_in, commit, contrary, merged
from tests.store.made import DAY as FIRST
from tests.store.made import NOW, Made, scored
from tests.web.harness import DAY, HOUR, StillClock, serving

NOON = DAY + 12 * HOUR


def fill(store, model_at, step_s=600, days=4):
    """`model_at` takes the seconds since the start and the source."""
    posts = [
        Made(f"{source}{time}", FIRST + time, source=source, model=model_at(time, source))
        for source, offset in (("feeds", 0), ("bluesky", 300))
        for time in range(offset, days * DAY, step_s)
    ]
    store.commit([scored(*posts)], NOW)


def models(store, **options):
    write_counts(file := io.StringIO(), store, **options)
    return [row["model"] for row in csv.DictReader(io.StringIO(file.getvalue()))]


def is_deleted(time):
    return time // 300 % 13 == 0


CASES = {
    "a roll-out": (lambda t, _: "old" if t < NOON else "new", [NOON], ["old", "new"]),
    "a roll-out in the last hours": (
        lambda t, _: "old" if t < 4 * DAY - 5 * HOUR else "new",
        [4 * DAY - 5 * HOUR],
        ["old", "new"],
    ),
    "a source that follows later": (
        lambda t, source: "old" if t < NOON + HOUR * (source == "bluesky") else "new",
        [NOON],
        ["old", "new"],
    ),
    "a roll-out taken back": (
        lambda t, _: "new" if NOON <= t < NOON + 5 * HOUR else "old",
        [NOON, NOON + 5 * HOUR],
        ["old", "new", "old"],
    ),
    "deleted posts": (lambda t, _: "old" if is_deleted(t) else "new", [], ["new"]),
    "expired texts, then deleted posts": (
        lambda t, _: "old" if t < 2 * DAY or is_deleted(t) else "new",
        [2 * DAY],
        ["old", "new"],
    ),
    "only one source's texts expired": (
        lambda t, source: "old" if t < 2 * DAY and source == "bluesky" else "new",
        [2 * DAY],
        ["new+old", "new"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_change_is_marked_where_it_happened(store, case):
    model_at, times, column = CASES[case]
    fill(store, model_at)
    changes = build_view(store, FIRST, FIRST + 4 * DAY).model_changes
    assert [change["time"] - FIRST for change in changes] == times
    assert [model for model, _ in groupby(models(store))] == column


def test_a_period_with_a_change_in_it_names_both_models(store):
    fill(store, lambda t, _: "old" if t < 2 * DAY - HOUR else "new")
    assert models(store, width_s=DAY) == ["old", "old+new", "new", "new"]
    berlin = models(store, width_s=DAY, zone=ZoneInfo("Europe/Berlin"))
    assert berlin == ["old", "old", "old+new", "new", "new"]


def test_a_deleted_post_is_no_change_even_alone_in_its_span(store):
    fill(store, lambda t, _: "old" if t == NOON else "new", step_s=4 * HOUR)
    assert models(store, start=FIRST + NOON, end=FIRST + NOON + 300) == ["new"]


def test_a_real_rescore_is_marked_only_where_the_texts_had_expired(store, tmp_path):
    settings = load_settings(data_dir=tmp_path)
    history = keep_history(store, settings)
    commit(store, day_of_posts(0, 150))
    commit(store, posts := day_of_posts(1, 150) + day_of_posts(2, 150), NOW + 10 * DAY)
    commit(store, now=NOW + 10 * DAY, deletions=[Deletion(p.source, p.id) for p in posts[5::12]])
    merged(history)
    Sweeper(history, Limits.of(settings)).sweep(NOW + 30 * DAY)
    rescore(history, contrary(), 0, NOW)
    old, new = built_in().model_id, contrary().model_id
    assert models(store, width_s=DAY, topics=["all"]) == [old, new, new]
    assert [model for model, _ in groupby(models(store))] == [old, new]


def test_both_pages_draw_the_change(page, store, tmp_path):
    fill(store, CASES["a roll-out"][0])
    write_report(report := tmp_path / "report.html", store, title="", notes=[], model_id="new")
    with serving(store, StillClock(NOW)) as url:
        for address in url, report.as_uri():
            page.goto(address)
            expect(page.locator("#chart .model-change")).to_have_count(1)
            note = page.locator("#model-changes")
            expect(note).to_contain_text("on 27 Jul 2012, 12:00, from old to new.")
