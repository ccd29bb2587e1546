import csv
import json
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from eurosent.cli.commands.backtest import app
from eurosent_core import Classifier
from eurosent_core.errors import InputError
from tests.legibility import layout_faults
from tests.support import eurosent

DAYS = [day for n in range(280) if (day := date(2019, 1, 1) + timedelta(n)).weekday() < 5]
RETURNS = np.random.default_rng(0).normal(size=len(DAYS))
GOOD = "Euro zone economy grows strongly as exports surge"
BAD = "Euro zone recession deepens as unemployment soars"
HOSTILE = "<img src=x onerror=alert(1)> $x^$"


def write_archive(path, stamp):
    """Twelve stories for each day, whose tone tells that day's return."""
    rng = np.random.default_rng(1)
    words = [f"zq{a}{b}" for a in "bcdfghjklm" for b in "bcdfghjklm"]
    with path.open("w") as file:
        for n, (day, change) in enumerate(zip(DAYS, RETURNS, strict=True)):
            for k in range(12):
                text = f"{GOOD if change + rng.normal() > 0 else BAD} {words[k + n % 7 * 12]}"
                print(json.dumps({"id": f"{n}-{k}", "time": stamp(day), "text": text}), file=file)
    return path


def at(hour, minute=0, days=0):
    zone = ZoneInfo("Europe/Berlin")
    return lambda day: (
        datetime.combine(day + timedelta(days), time(hour, minute), zone)
        .astimezone(UTC)
        .isoformat()
    )


def arguments(folder, stamp, *flags):
    prices = 100 * np.exp(RETURNS.cumsum() / 100)
    rows = "".join(f"{day},{price:.4f}\n" for day, price in zip(DAYS, prices, strict=True))
    (folder / "market.csv").write_text(f"Date,{HOSTILE}\n{rows}")
    archive = write_archive(folder / "posts.jsonl", stamp)
    return [archive, "--market", folder / "market.csv", "--out", folder / "out", *flags]


@pytest.fixture
def run(tmp_path):
    """The command in this process, which spares each test seconds of imports."""

    def invoke(stamp, *flags):
        given = map(str, arguments(tmp_path, stamp, *flags))
        app(["backtest", *given], standalone_mode=False)
        return results(tmp_path)

    return invoke


def results(folder):
    found = json.loads((folder / "out/backtest.json").read_text(), parse_constant=pytest.fail)
    return found, max(found["lags"], key=lambda each: each["correlation"])


@pytest.fixture(scope="module")
def leading(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leading")
    events = folder / "events.csv"
    events.write_text(f"time,event\n2019-03-01T10:00Z,{HOSTILE}\n2019-04-01T10:00Z,=1+1\n")
    flags = "--events", events, "--compare-alerts-per-year", 50
    done = eurosent("backtest", *arguments(folder, at(10, days=-1), *flags))
    assert done.returncode == 0, done.stderr
    return folder, done


def test_a_lead_is_found_from_files(leading):
    found, strongest = results(leading[0])
    assert found["predictive"] is True
    assert strongest["lag"] == found["best_lag"] == 1
    assert 0 < strongest["low"] < strongest["correlation"] < strongest["high"]
    assert found["forecast"]["gain"] > 0
    assert found["comparison"]["name"].endswith("budget 50")
    assert leading[1].stdout.startswith("Tone led")
    assert "17:30 Europe/Berlin (assumed" in leading[1].stdout


def test_the_tables_agree_with_the_json_and_keep_formulas_as_text(leading):
    out = leading[0] / "out"
    found, _ = results(leading[0])
    rows = list(csv.DictReader((out / "periods.csv").read_text().splitlines()))
    pairs = np.array([(row["tone"], row["change"]) for row in rows if row["tone"]], dtype=float)
    same_day = next(each for each in found["lags"] if each["lag"] == 0)
    assert np.corrcoef(pairs.T)[0, 1] == pytest.approx(same_day["correlation"], abs=1e-6)
    assert ",'=1+1," in (out / "event_scores.csv").read_text()
    assert {"summary.json", "counts.csv", "alerts.jsonl"} < {each.name for each in out.iterdir()}


def test_the_report_opens_with_the_verdict_and_needs_nothing_else(leading, browser):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((leading[0] / "out/report.html").as_uri())
    assert page.locator("h1").inner_text() == f"Tone led {HOSTILE}."
    assert HOSTILE in page.locator("#events").inner_text()
    assert HOSTILE in page.locator("svg.figure:visible").nth(1).text_content()
    assert page.locator("img").count() == 0
    assert len(requests) == 1
    page.get_by_role("link", name="each alert").click()
    assert page.url.endswith("replay.html")
    page.close()


def test_the_report_can_be_read_on_a_phone_and_on_paper(leading, browser):
    assert layout_faults(browser, leading[0] / "out/report.html") == []


def test_news_from_just_after_the_close_is_no_lead(run):
    found, strongest = run(at(17, 30))
    assert (found["predictive"], strongest["lag"]) == (False, -1)


def test_bare_dates_count_from_the_end_of_their_day(run):
    found, strongest = run(date.isoformat)
    assert (found["predictive"], strongest["lag"]) == (False, -1)
    assert any("dates but no times" in each for each in found["assumptions"])


def test_events_may_name_a_country_in_words(run, tmp_path):
    (events := tmp_path / "events.csv").write_text(
        "date,country\n2019-03-01,Greece\n2019-04-01,US\n"
    )
    found, _ = run(at(10), "--events", events)
    assert [each["topic"] for each in found["events"]["outcomes"]] == ["gr", "us"]


def test_a_lead_that_a_wrong_zone_would_explain_is_flagged(run):
    found, _ = run(at(16, days=-1))
    assert any("wrong time zone" in each for each in found["warnings"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--until", "2019-01-15"), "a backtest needs 30"),
        (("--topic", "gr"), "so there is no tone"),
        (("--close-time", "25:00"), "is not a time"),
        (("--close-zone", "Mars/Olympus"), "is not a time zone"),
        (("--cut-day", "5"), "is for monthly series"),
    ],
)
def test_unusable_input_gets_a_message_and_writes_nothing(run, tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        run(at(10), *flags)
    assert not (tmp_path / "out").exists()


def test_a_model_trained_on_the_period_is_flagged(run, monkeypatch):
    classifier = Classifier.load()
    monkeypatch.setattr(classifier, "trained_periods", [("2018-01-01", "2019-01-04")])
    monkeypatch.setattr(Classifier, "load", lambda *_: classifier)
    found, _ = run(at(10))
    assert any("2019-01-04, which covers 3 of" in each for each in found["warnings"])


def test_the_built_in_model_is_flagged_for_its_recent_headlines_too(run, monkeypatch):
    monkeypatch.setitem(globals(), "DAYS", [day + timedelta(weeks=4 * 52 + 1) for day in DAYS])
    found, _ = run(at(10))
    (warning,) = (each for each in found["warnings"] if "was trained on" in each)
    assert "2020-01-02 to 2026-08-21, which covers 199 of the 199" in warning


def test_posts_about_markets_are_left_out_of_the_second_tone(run, tmp_path):
    extra = tmp_path / "markets.jsonl"
    text = "European shares plunge as euro zone crisis fears grow"
    posts = ({"id": str(day), "time": at(11)(day), "text": text} for day in DAYS)
    extra.write_text("\n".join(map(json.dumps, posts)))
    found, _ = run(at(10), extra)
    assert found["without_market_reports"]["stories"] == 12 * found["periods"]
    assert found["stories"] == 13 * found["periods"]


def test_a_topic_is_scored_against_its_own_events(run, tmp_path):
    (events := tmp_path / "events.csv").write_text(
        "date,topic\n2019-03-01,growth\n2019-04-01,Greece\n2019-05-01,EZ\n"
    )
    found, _ = run(at(10), "--events", events, "--topic", "growth")
    assert [each["topic"] for each in found["events"]["outcomes"]] == ["growth"]
    assert any("1 of the 3 known events" in each for each in found["assumptions"])


def test_a_list_of_events_that_names_no_topic_serves_any_topic(run, tmp_path):
    (events := tmp_path / "events.csv").write_text("date,event\n2019-03-01,a\n2019-04-01,b\n")
    assert run(at(10), "--events", events, "--topic", "growth")[0]["events"]["covered"] == 2


def test_since_cuts_the_sessions_and_the_yearly_rate_but_not_the_baseline(run):
    found, _ = run(at(10), "--since", "2019-07-01")
    assert found["start"] == "2019-07-01"
    assert found["stories"] == 12 * sum(day >= date(2019, 7, 1) for day in DAYS)
    assert any("only as the baseline" in each for each in found["assumptions"])


def test_an_unknown_topic_is_refused_with_the_choices_before_any_post_is_read(tmp_path):
    _, *flags = arguments(tmp_path, at(10), "--topic", "Italy")
    with pytest.raises(InputError, match=r"Did you mean --topic it\? Choose from: all, at, be"):
        app(["backtest", "no-such-archive", *map(str, flags)], standalone_mode=False)


@pytest.mark.parametrize(("topic", "code"), [("it", "IT"), ("gr", "EL")])
def test_a_country_is_not_tested_against_the_euro_areas_survey_unasked(tmp_path, topic, code):
    rows = [f"2012-0{n}-28,{place},ESI,9{n}" for n in (1, 2, 3) for place in ("EA", "EL", "IT")]
    (survey := tmp_path / "esi.csv").write_text("\n".join(["date,country,series,value", *rows]))
    words = ["no-such-archive", "--market", str(survey), "--out", str(tmp_path), "--topic", topic]
    with pytest.raises(InputError, match=f"Add --where country={code}.*EA, EL, IT"):
        app(["backtest", *words], standalone_mode=False)
    with pytest.raises(InputError, match="no-such-archive"):
        app(["backtest", *words, "--where", "country=EA"], standalone_mode=False)
