"""An RSS feed."""

import asyncio
import hashlib
import re
from datetime import UTC
from email.utils import format_datetime
from html import escape

from aiohttp import web

from tests.mocks.server import MockServer


def rss_item(title, guid=None, time=None, link=None):
    fields = {
        "title": re.sub(r"[\x00-\x1f]", " ", title),
        "link": link,
        "guid": guid,
        "pubDate": time and format_datetime(time.astimezone(UTC)),
    }
    tags = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in fields.items() if value)
    return f"<item>{tags}</item>".replace("<guid>", '<guid isPermaLink="false">')


class FeedMock(MockServer):
    """Lists `items` (Posts, or the XML of `rss_item`) and honours If-None-Match.

    Set `body` to serve other bytes, `status` to fail, or `hangs` never to answer. `headers` go
    with every answer.
    """

    def __init__(self, items=(), *, body=None, status=200, headers=(), hangs=False, port=0):
        super().__init__(port)
        self.items = list(items)
        self.body = body
        self.status = status
        self.headers = dict(headers)
        self.hangs = hangs

    @property
    def url(self):
        return f"{super().url}/rss.xml"

    async def answer(self, request):
        if self.hangs:
            await asyncio.Event().wait()
        if self.status != 200:
            return web.Response(status=self.status, headers=self.headers)
        body = self._listing() if self.body is None else self.body
        etag = f'"{hashlib.sha1(body).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            return web.Response(status=304, headers=self.headers)
        headers = {"ETag": etag, **self.headers}
        return web.Response(body=body, content_type="application/rss+xml", headers=headers)

    def _listing(self):
        items = "".join(
            item if isinstance(item, str) else rss_item(item.text, item.id, item.time, item.url)
            for item in self.items
        )
        return (
            '<?xml version="1.0" encoding="utf-8"?><rss version="2.0"><channel>'
            f"<title>Mock news</title>{items}</channel></rss>"
        ).encode()
