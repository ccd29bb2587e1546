from datetime import UTC, datetime

import pytest

from eurosent.files.tables.feeds import parse_feed


@pytest.mark.parametrize("halves", ["&#xD83D;&#xdcc8;", "&#55357;&#56520;"])
def test_an_emoji_written_in_halves_costs_no_item(halves):
    titles = [f"Exports rise {halves}", "Yields fall &#54620;"]
    items = "".join(f"<item><title>{title}</title></item>" for title in titles)
    body = f'<rss version="2.0"><channel>{items}</channel></rss>'.encode()

    batch = parse_feed(body, "feeds", "feed", datetime(2026, 1, 1, tzinfo=UTC))

    assert [post.text for post in batch.posts] == ["Exports rise \ufffd\ufffd", "Yields fall 한"]
