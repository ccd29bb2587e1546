import asyncio
import logging
from contextlib import contextmanager

import msgspec
import pytest

from eurosent.settings import load_settings
from eurosent.sources.lines import MAX_LINE_BYTES, split_lines
from eurosent.sources.x import CREDIT_TRIES, XCursor, XSource
from eurosent.sources.x_budget import Budget
from eurosent_core.counting.progress import Progress
from tests.mocks import XMock
from tests.mocks.x import RULES, SEARCH, STREAM, x_post
from tests.sources.harness import Collecting, HastyClock, post_at

DAY = 86_400
T = 19_760 * DAY + 36_000


@pytest.fixture
def clock():
    return HastyClock(T)


@pytest.fixture
def x(clock):
    with XMock(now=clock.now) as mock:
        yield mock


def source(x, clock, stall_s=25, **more):
    settings = load_settings(**{"x_url": x.url, "x_bearer_token": x.token, **more})
    return XSource(settings, clock, stall_s)


def covered(since, complete_to):
    return {"x": msgspec.json.encode(XCursor(since=since, complete_to=complete_to))}


@contextmanager
def filling(x, clock, cursors, **more):
    """Connect, then let enough time pass for search to have caught up."""
    with Collecting(source(x, clock, **more), cursors=cursors) as run:
        x.add([post_at(T, "live")])
        run.until(lambda: run.ids)
        assert run.beats()[-1].complete_to in (
            None,
            msgspec.json.decode(cursors["x"])["complete_to"],
        )
        clock.ahead += 35
        yield run


def test_long_edited_and_escaped_posts_are_read_whole(x, clock):
    long = x_post(post_at(T, 1, "Analysts had hoped for a strong quarter, but…"))
    long["note_tweet"] = {"text": "Analysts had hoped for a strong quarter, but output collapsed"}
    edited = x_post(post_at(T, 3)) | {"edit_history_tweet_ids": ["2", "3"]}
    escaped = x_post(post_at(T, 7)) | {"text": "S&amp;P says &quot;stable&quot; &amp;lt;"}
    x.add([long, b'{"data":', edited, b'{"errors":[{"title":"operational-disconnect"}]}', escaped])
    with Collecting(source(x, clock)) as run:
        run.until(lambda: run.ids == ["1", "2", "7"])
    assert run.got.posts[0].text.endswith("output collapsed")
    assert run.got.posts[2].text == 'S&P says "stable" &lt;'
    assert [reject.raw for reject in run.got.rejects] == [b'{"data":']
    assert "note_tweet" in x.calls(STREAM)[0].query["tweet.fields"]
    run.until(lambda: x.connections == 0)


def test_a_line_past_the_limit_is_a_reject_and_the_stream_goes_on(x, clock):
    fits, over = (
        msgspec.json.encode({"data": x_post(post_at(T, size))}).rjust(size)
        for size in (MAX_LINE_BYTES, MAX_LINE_BYTES + 1)
    )
    x.add([over, fits, b"x" * 3 * MAX_LINE_BYTES, post_at(T, "after")])
    with Collecting(source(x, clock)) as run:
        run.until(lambda: run.ids == [str(MAX_LINE_BYTES), "after"])
    assert [reject.raw for reject in run.got.rejects] == [b" " * 65_536, b"x" * 65_536]
    assert all("over 1 MiB" in reject.reason for reject in run.got.rejects)
    assert len(x.calls(STREAM)) == 1


def test_a_long_line_is_not_held_whole_and_line_ends_may_be_split():
    long, *others = split_lines([*[b"x" * 512] * 10_000, b"\r", b"\na\r", b"\n\r\nb"])
    assert MAX_LINE_BYTES < len(long) < MAX_LINE_BYTES + 1024
    assert others == [b"a", b"", b"b"]


def test_keep_alives_alone_advance_the_coverage(x, clock):
    with Collecting(source(x, clock)) as run:
        since = run.until_status("live").since
        clock.ahead += 40
        assert run.until_covered(since + 5).since == since


def test_a_lingering_connection_is_waited_out_and_two_are_never_held(x, clock):
    x.refusals[STREAM] = [429, 429]
    clock.frozen = 120
    with Collecting(source(x, clock)) as run:
        assert "earlier connection" in run.until_status("waiting").detail
        clock.frozen = DAY
        run.until_status("live")
    assert (clock.slept, x.most_connections) == ([60, 120], 1)


@pytest.mark.parametrize(
    ("fault", "waits"),
    [("http", [5, 10, 20, 40, 80, 160, 320, 320]), ("closes", [0, 5, 10, 20, 40, 80, 160, 320])],
)
def test_the_documented_back_off(x, clock, fault, waits):
    x.refusals[STREAM] = [503] * 8 if fault == "http" else []
    x.closes_at_once = True
    with Collecting(source(x, clock)) as run:
        run.until(lambda: len(clock.slept) >= 8)
    assert clock.slept[:8] == waits


def test_with_no_network_it_backs_off_in_steps(clock):
    with XMock() as gone:
        pass
    with Collecting(source(gone, clock)) as run:
        run.until(lambda: len(clock.slept) >= 3)
        assert "make demo" in run.until_status("down").detail
    assert clock.slept[:3] == [0.25, 0.5, 0.75]


def test_a_stalled_stream_is_replaced_and_covers_nothing(x, clock):
    x.keep_alive_s = DAY
    with Collecting(source(x, clock, stall_s=0.5)) as run:
        run.until(lambda: len(x.calls(STREAM)) >= 2)
    assert {beat.complete_to for beat in run.beats()} == {None}


def test_time_that_the_machine_slept_through_is_not_covered_by_the_old_connection(x, clock):
    with Collecting(source(x, clock)) as run:
        run.until_status("live")
        clock.ahead += 5000
        run.until(lambda: len(x.calls(STREAM)) == 2)
    assert run.beats()[-1].complete_to < T + 100


def test_spent_credit_names_billing_and_is_retried_slowly_and_not_for_ever(x, clock):
    x.status = 402
    with Collecting(source(x, clock)) as run:
        beat = run.until_beat(lambda beat: "restart" in beat.detail)
    assert beat.status == "down"
    assert "billing" in beat.detail
    assert clock.slept == [3600] * CREDIT_TRIES
    assert len(x.requests) == CREDIT_TRIES + 1


def test_a_bad_token_is_tried_once_and_never_shown(x, clock, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    with Collecting(source(x, clock, x_bearer_token="wrong-secret")) as run:
        assert "EUROSENT_X_BEARER_TOKEN" in run.until_status("down").detail
    assert len(x.requests) == 1
    assert "wrong-secret" not in f"{caplog.text}{capsys.readouterr()}{run.got}"


def test_our_rules_follow_the_settings_and_others_are_only_warned_of(x, clock):
    x.rules = [
        {"id": "1", "value": "football"},
        {"id": "2", "value": "drachma", "tag": "eurosent"},
        {"id": "3", "value": "ECB", "tag": "eurosent"},
    ]
    with Collecting(source(x, clock, x_rules="ECB, eurozone")) as run:
        assert "football" in run.until_status("live").detail
    assert [rule["value"] for rule in x.rules] == ["football", "ECB", "eurozone"]


def test_a_refused_rule_is_a_clear_message(x, clock):
    with Collecting(source(x, clock, x_rules="(ECB")) as run:
        assert "Unbalanced parentheses" in run.until_status("down").detail
    assert not x.calls(STREAM)


def test_search_fills_the_gap_before_the_coverage_moves(x, clock):
    x.add([post_at(T - 3000 + n, n) for n in range(250)], streamed=False)
    x.refusals[SEARCH] = [503]
    with filling(x, clock, covered(T - 9000, T - 3000)) as run:
        run.until(lambda: x.calls(SEARCH))
        clock.ahead += 8
        assert run.until_covered(T - 100).since == T - 9000
    assert set(run.ids) == {"live", *map(str, range(250))}


def test_after_nine_days_the_last_seven_are_searched_and_the_rest_is_a_gap(x, clock):
    x.add([post_at(T - 8 * DAY, "lost"), post_at(T - 6 * DAY, "found")], streamed=False)
    with filling(x, clock, covered(T - 20 * DAY, T - 9 * DAY)) as run:
        beat = run.until_covered(T - 100)
    assert set(run.ids) == {"live", "found"}
    assert T - 7 * DAY < beat.since < T - 6 * DAY


def test_a_refused_search_is_not_sent_again(x, clock):
    x.refusals[SEARCH] = [400]
    with filling(x, clock, covered(T - 9000, T - 3000)) as run:
        assert run.until_covered(T - 100).since >= T
    assert len(x.calls(SEARCH)) == 1


def test_a_long_gap_takes_at_most_half_the_cap_and_the_rest_stays_a_gap(x, clock):
    x.add([post_at(T - 10 * n, n) for n in range(1, 250)], streamed=False)
    with filling(x, clock, covered(T - 9000, T - 3000), x_daily_posts=100) as run:
        beat = run.until_covered(T - 100)
    assert x.billed <= 51
    assert all(str(n) in run.ids for n in range(1, 250) if T - 10 * n >= beat.since)


def test_the_cap_survives_a_restart_and_its_time_is_lost_for_good(x, clock):
    clock.frozen = 600
    x.add([post_at(T, n) for n in range(30)])
    with Collecting(source(x, clock, x_daily_posts=20)) as first:
        capped = first.until_status("waiting")
        first.until(lambda: x.connections == 0)
    assert len(first.ids) == 20
    assert "EUROSENT_X_DAILY_POSTS" in capped.detail
    with Collecting(source(x, clock, x_daily_posts=20), cursors=first.cursors) as second:
        assert second.until_status("waiting").complete_to == capped.complete_to
        assert len(x.calls(STREAM)) == 1
        clock.ahead += DAY
        clock.frozen = DAY
        assert second.until_status("live").since > T + DAY
    assert not x.calls(SEARCH)

    progress = Progress()
    for pulse in first.got.pulses + second.got.pulses:
        progress.hear(pulse)
    assert progress.gaps[-1].end > T + DAY
    assert not any(gap.outage for gap in progress.gaps)


def test_the_check_reads_no_post_and_changes_no_rule(x, clock):
    assert asyncio.run(source(x, clock).check())[0].ok
    assert not asyncio.run(source(x, clock, x_bearer_token="wrong").check())[0].ok
    assert {(request.method, request.path) for request in x.requests} == {("GET", RULES)}


def test_half_a_surrogate_pair_from_search_is_a_reject(x, clock):
    x.add([post_at(T - 20, "odd", "Euro \ud83d"), post_at(T - 30, "sound")], streamed=False)
    with filling(x, clock, covered(T - 9000, T - 3000)) as run:
        run.until_covered(T - 100)
    assert (set(run.ids), len(run.got.rejects)) == ({"live", "sound"}, 1)


def test_a_cap_reached_while_the_clock_ran_ahead_is_not_kept_until_that_day(clock):
    budget = Budget(20, clock)
    budget.restore(T // DAY + 365, 20)
    assert not budget.left
    clock.ahead += 2 * DAY
    assert budget.left == 20
