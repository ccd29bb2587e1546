"""Another program's posts, through real Kafka and Redis."""

import time
from datetime import UTC, datetime

import msgspec

from tests.support import post, wait_until, write_posts

GOOD, BAD = "Euro zone economy grows strongly", "Euro zone economy slumps into recession"


def desk(start, end, negative_in_ten):
    for number, at in enumerate(range(start, end, 60)):
        text = BAD if number * 3 % 10 < negative_in_ten else GOOD
        name = "".join(chr(ord("a") + int(digit)) for digit in str(at))  # each is its own story
        posted = datetime.fromtimestamp(at, UTC).isoformat()
        yield post(str(at), posted, f"{text}, says {name}", source="desk")


def test_an_outside_producer_alerts_after_a_load_of_its_own_past(cluster, tmp_path):
    now = int(time.time()) // 300 * 300
    turn = now - 4 * 3600
    archive = write_posts(tmp_path / "desk.jsonl", list(desk(turn - 3 * 86_400, turn, 3)))
    cluster.start("processor", "aggregator", "collector")
    assert cluster.command("collector", archive).returncode == 0
    wait_until(lambda: any(gap.end is None for gap in cluster.store.progress().gaps), 180)

    cluster.produce([msgspec.json.encode(each) for each in desk(turn, now, 7)])

    wait_until(cluster.store.alerts, 180)
    assert [(a.kind, a.direction) for a in cluster.store.alerts()] == [("tone", "negative")]
