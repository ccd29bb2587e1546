"""The JSON API, as docs/api.md describes it. Nothing here writes to the store.

Each method blocks, takes a request's query or body, and returns what is to be encoded.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, TextIO

import msgspec

from eurosent.files.options import ReadOptions, read_home
from eurosent.files.writing import write_csv
from eurosent.health.sources import source_health
from eurosent.history.reader import CachingReader
from eurosent.reports.alert_list import list_alerts
from eurosent.reports.counts_csv import PERIODS, write_alerts, write_counts
from eurosent.reports.names import topic_title
from eurosent.reports.view import JsonObject, View, build_view, shown_alert, shown_story
from eurosent.runtime.clock import Clock
from eurosent.store import Store
from eurosent.store.losses import describe
from eurosent.store.tables import LAST_KEY
from eurosent.web.query import Selection, selection
from eurosent.web.stories import MOST_JUDGED, count_stories, most_uncertain, search
from eurosent_core import Classifier
from eurosent_core.counting.counts import DAY_S
from eurosent_core.errors import InputError
from eurosent_core.records import CLASSES, MAX_TEXT_BYTES
from eurosent_core.training.examples import may_train_on
from eurosent_core.training.uncertain import RowToCheck

Query = Mapping[str, str]

Tag = Annotated[str, msgspec.Meta(max_length=60)] | None

MOST_STORIES = 500


class ExplainRequest(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT_BYTES)]
    lang: Tag = None
    home: Tag = None


class Correction(msgspec.Struct):
    text: str
    label: Literal["positive", "negative", "neutral"]
    relevant: bool
    source: str
    id: str
    lang: Tag = None
    home: Tag = None


@dataclass(frozen=True)
class Api:
    store: Store
    clock: Clock
    classifier: Classifier
    reader: CachingReader | None

    def status(self, _: Query) -> JsonObject:
        store, now = self.store, int(self.clock.now())
        progress = store.progress()
        still_open = [alert for alert in list_alerts(store, now, LAST_KEY) if alert.end is None]
        return {
            "now": now,
            "model": self.classifier.model_id,
            "topic_titles": {name: topic_title(name) for name in self.classifier.topic_names},
            "totals": store.totals(),
            "lost": _lost(store, now),
            "sources": source_health(progress, now),
            "closed_to": progress.closed_to,
            "watch": store.watch_status(),
            "open_alerts": [shown_alert(alert) for alert in reversed(still_open)],
            "muted_until": {k: until for k, until in store.outbox().mutes.items() if until > now},
        }

    def view(self, query: Query) -> View:
        start, end, topic, lang = self._selection(query)
        return build_view(self.store, start, end, topic, int(self.clock.now()), lang)

    def stories(self, query: Query) -> JsonObject:
        if (label := query.get("label", "")) not in ("", *CLASSES):
            raise InputError(f"label must be one of {', '.join(CLASSES)}.")
        chosen, typed = self._selection(query), query.get("q", "").strip()
        total = None if typed else count_stories(self.store, chosen, label)
        found = search(
            self.store, chosen, typed, label, _limit(query), reader=self.reader, skip=_skip(query)
        )
        return found._asdict() | {"stories": list(map(shown_story, found.stories)), "total": total}

    def uncertain(self, query: Query) -> JsonObject:
        chosen, limit = self._selection(query), _limit(query)
        recent = search(self.store, chosen, "", "", MOST_JUDGED, reader=self.reader, skip=0)
        found = most_uncertain(recent.stories, self.classifier, limit)
        return {"stories": list(map(shown_story, found)), "damaged": recent.damaged}

    def explain(self, body: bytes) -> object:
        asked = msgspec.json.decode(body, type=ExplainRequest)
        return self.classifier.explain(asked.text, asked.lang, read_home("home", asked.home))

    def corrections_csv(self, body: bytes) -> str:
        rows = [
            RowToCheck(
                each.text, each.label, "yes" if each.relevant else "no", each.source, each.id,
                each.lang or "", each.home or "",
            )
            for each in msgspec.json.decode(body, type=list[Correction])
            if may_train_on(each.source)
        ]  # fmt: skip
        write_csv(file := io.StringIO(), RowToCheck._fields, rows)
        return file.getvalue()

    def counts_csv(self, query: Query, file: TextIO) -> None:
        if (width_s := PERIODS.get(query.get("by", "hour"))) is None:
            raise InputError(f"by must be one of {', '.join(PERIODS)}.")
        start, end, topic, lang = self._selection(query)
        zone = ReadOptions(time_zone=query.get("time_zone")).zone
        topics = [topic] if "topic" in query else []
        write_counts(
            file,
            self.store,
            start=start,
            end=end,
            width_s=width_s,
            zone=zone,
            topics=topics,
            lang=lang,
        )

    def alerts_csv(self, query: Query, file: TextIO) -> None:
        start, end, topic, _ = self._selection(query)
        zone = ReadOptions(time_zone=query.get("time_zone")).zone
        write_alerts(file, list_alerts(self.store, start, end, [topic]), zone)

    def _selection(self, query: Query) -> Selection:
        return selection(self.store, query, int(self.clock.now()))


def _lost(store: Store, now: int) -> JsonObject:
    losses = store.kafka_offsets().losses
    recent = [loss for loss in losses if now - loss.noticed < DAY_S]
    return {
        "records": sum(loss.records for loss in losses),
        "posts": sum(loss.posts for loss in losses),
        "in_the_last_day": describe(recent) if recent else None,
    }


def _skip(query: Query) -> int | None:
    if (typed := query.get("skip")) is None:
        return None
    if not (typed.isdecimal() and len(typed) < 9):
        raise InputError("skip must be 0, or the number that the last answer gave.")
    return int(typed)


def _limit(query: Query) -> int:
    typed = query.get("limit", "20")
    if not (typed.isdecimal() and len(typed) < 9 and 1 <= int(typed) <= MOST_STORIES):
        raise InputError(f"limit must be a number from 1 to {MOST_STORIES}.")
    return int(typed)
