"""Pick the posts worth scoring out of Jetstream's frames, in either version of its protocol.

Nearly every frame is discarded, so only its time and text are decoded here. The few that
matter are then read in full, like a line of an archive.
"""

from collections import OrderedDict
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from eurosent.files.layouts.envelopes import OLD_POST
from eurosent.sources.keywords import Keywords
from eurosent.sources.lines import read_lines
from eurosent_core.records import Batch, Deletion, Reject

REMEMBERED_AUTHORS = 20_000
REMEMBERED_POSTS_EACH = 20


class _Record(Struct, gc=False):
    text: str | None = None


class _Account(Struct, gc=False):
    status: str | None = None


class _Event(Struct, gc=False):
    """Version 1 nests the record under `commit`; version 2 nests everything under `payload`."""

    did: str = ""
    time_us: int | None = None
    time: datetime | None = None
    operation: str | None = None
    record: _Record | None = None
    account: _Account | None = None
    commit: "_Event | None" = None
    payload: "_Event | None" = None


_decode_event = msgspec.json.Decoder(_Event).decode


class Firehose:
    def __init__(self, source: str, keywords: Keywords) -> None:
        self._source = source
        self._keywords = keywords
        # A deleted account's event names no posts. The history finds them within an hour, and
        # the latest are remembered here, so that they go at once.
        self._posts_by_author: OrderedDict[str, list[str]] = OrderedDict()

    def select(self, frames: list[bytes], where: str) -> tuple[Batch, list[float]]:
        """The posts with a keyword, the deletions and rejects; and the times of all the events."""
        wanted, times, deleted_accounts = [], [], []
        for frame in frames:
            try:
                event = _decode_event(frame)
            except (ValueError, RecursionError):
                wanted.append(frame)  # to be rejected with a reason
                continue
            event = event.payload or event
            if event.time_us is not None:
                times.append(event.time_us / 1e6)
            elif event.time is not None:
                times.append(event.time.timestamp())
            commit = event.commit or event
            if commit.operation is not None:
                text = commit.record.text if commit.record else None
                if text is None or self._keywords.match(text):
                    wanted.append(frame)
            elif event.account and event.account.status == "deleted":
                deleted_accounts.append(event.did)
        batch = read_lines(wanted, "jetstream", self._source, where)
        batch.rejects = [_unquoted(r) if r.reason == OLD_POST else r for r in batch.rejects]
        for post in batch.posts:
            self._remember(post.author or "", post.id)
        for author in deleted_accounts:
            ids = self._posts_by_author.pop(author, [])
            batch.deletions += [Deletion(self._source, id) for id in ids]
            batch.deletions.append(Deletion(self._source, "", author))
        return batch, times

    def _remember(self, author: str, id: str) -> None:
        ids = self._posts_by_author.setdefault(author, [])
        self._posts_by_author.move_to_end(author)
        if id not in ids:
            ids.append(id)
            del ids[:-REMEMBERED_POSTS_EACH]
        if len(self._posts_by_author) > REMEMBERED_AUTHORS:
            self._posts_by_author.popitem(last=False)


def _unquoted(reject: Reject) -> Reject:
    """Keep only which post it was: a deletion would never reach text that is kept in a reject."""
    event = msgspec.json.decode(reject.raw)
    event = event.get("payload") or event
    return replace(reject, raw=f"{event['did']}/{(event.get('commit') or event)['rkey']}".encode())
