"""Bluesky's Jetstream, in both versions of its protocol."""

import asyncio
import json
import time
from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web

from tests.mocks.server import MockServer

POSTS = "app.bsky.feed.post"
V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
AUTHOR = "did:plc:mock"


def post_uri(rkey, did=AUTHOR):
    """The id that the source gives to a served post."""
    return f"at://{did}/{POSTS}/{rkey}"


def commit_event(rkey, seconds, record=None, did=AUTHOR):
    """A post's creation or, with no record, its deletion."""
    commit = {"rev": "3mr", "operation": "delete", "collection": POSTS, "rkey": rkey}
    if record is not None:
        commit |= {"operation": "create", "cid": "bafy1", "record": {"$type": POSTS, **record}}
    return {"did": did, "time_us": round(seconds * 1e6), "kind": "commit", "commit": commit}


def account_event(seconds, status=None, did=AUTHOR):
    account = {"active": status is None, "did": did, "seq": 900}
    account |= {"status": status} if status else {}
    return {"did": did, "time_us": round(seconds * 1e6), "kind": "account", "account": account}


def post_event(post):
    record = {"text": post.text, "createdAt": post.time.isoformat()}
    record |= {"langs": [post.lang]} if post.lang else {}
    return commit_event(post.id, post.time.timestamp(), record)


def _as_v2(event, seq):
    stamp = datetime.fromtimestamp(event["time_us"] / 1e6, UTC)
    payload = {
        "$type": f"network.bsky.jetstream.subscribeEvents#{event['kind']}",
        "seq": seq,
        "did": event["did"],
        "time": stamp.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        **(event.get("commit") or {"account": event["account"]}),
    }
    return {"$type": "message", "payload": payload}


class JetstreamMock(MockServer):
    """Sends its posts in the order given, from the cursor on; with no cursor, all of them.

    Like the real firehose it is never quiet: once the posts are out it sends other people's
    events, stamped `idle_time` (Unix seconds; by default the present). `silent` stops those.
    `rate` is in events a second. `early_s` makes a replay start that much too early.
    `behind_s` makes its present that much earlier than the real one.
    """

    def __init__(
        self, posts=(), *, rate=None, idle_time=None, silent=False, early_s=0, behind_s=0, port=0
    ):
        super().__init__(port)
        self.events = []
        self.rate = rate
        self.idle_time = idle_time
        self.silent = silent
        self.early_s = early_s
        self.behind_s = behind_s
        self._hang_ups = 0
        self._idle_events = []
        self.add(posts)

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}/subscribe"

    @property
    def v2_url(self):
        return f"ws://127.0.0.1:{self.port}{V2_PATH}"

    @property
    def cursors(self):
        """The time, in seconds, that each connection asked for."""
        asked = [
            request.query.get("cursor") for request in self.requests if request.method == "GET"
        ]
        return [cursor and int(cursor) / 1e6 for cursor in asked]

    def add(self, posts):
        """Takes Posts, version 1 events, or strings that are sent as they are."""
        self.events += [
            each if isinstance(each, dict | str) else post_event(each) for each in posts
        ]

    def hang_up(self):
        self._hang_ups += 1

    async def answer(self, request):
        v2 = request.path == V2_PATH
        if v2 and "wantedCollections" in request.query:
            return web.json_response({"error": "InvalidRequest"}, status=400)
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        with suppress(ConnectionError):
            await self._send(socket, int(request.query.get("cursor", 0)) - self.early_s * 1e6, v2)
        return socket

    async def _send(self, socket, cursor, v2):
        async def send(event):
            if isinstance(event, dict):
                event = json.dumps(_as_v2(event, place) if v2 else event)
            await socket.send_str(event)

        hang_ups, started, place, sent = self._hang_ups, time.monotonic(), 0, 0
        # The first idle event of the replay shows the client that nothing was skipped.
        replayed = next((e for e in self._idle_events if e["time_us"] >= cursor > 0), None)
        if replayed and not self.silent:
            await send(replayed)
        while hang_ups == self._hang_ups:
            if place == len(self.events):
                if not self.silent:
                    present = self.idle_time or time.time() - self.behind_s
                    idle = account_event(present, did="did:plc:other")
                    self._idle_events.append(idle)
                    await send(idle)
                await asyncio.sleep(0.1)
                continue
            event = self.events[place]
            place += 1
            if isinstance(event, str) or event["time_us"] >= cursor:
                await send(event)
                sent += 1
                if self.rate and (ahead_s := started + sent / self.rate - time.monotonic()) > 0:
                    await asyncio.sleep(ahead_s)
