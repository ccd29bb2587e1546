"""What topics and times are called on a page. Pages show every time in UTC."""

from datetime import UTC, datetime

from eurosent_core.alerts.names import COUNTRIES
from eurosent_core.records import ALL_TOPICS

_TITLES = {**COUNTRIES, ALL_TOPICS: "All topics", "ecb": "ECB"}


def topic_title(topic: str) -> str:
    return _TITLES.get(topic, topic.capitalize())


def day_name(time: int) -> str:
    moment = datetime.fromtimestamp(time, UTC)
    return f"{moment.day} {moment:%b %Y}"


def minute_name(time: int) -> str:
    return f"{day_name(time)}, {datetime.fromtimestamp(time, UTC):%H:%M} UTC"


def signed(value: float) -> str:
    return f"{round(value, 2) + 0:+.2f}".replace("-", "−").replace("+0.00", "0.00")
