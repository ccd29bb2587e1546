"""The scored topic: one MessagePack map a record, with its numbers as little-endian arrays."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct

from eurosent.store.offsets import Origin
from eurosent.wire.records import LAST_SECOND, Record, check_pulses, fitted, kind_of, place_of
from eurosent_core.counting.scored import CELL, IRRELEVANT, OUTCOME, ROW_WIDTH, TIME, Cell, Scored
from eurosent_core.counting.series import SIGNALS
from eurosent_core.records import UNDECIDED, Deletion, Post, Pulse, Reject

KIND = "scored"

_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Arrival(NamedTuple):
    """`collected` is when the oldest post was collected, if there are any."""

    scored: Scored
    collected: float | None = None
    outside: bool = False
    origin: Origin | None = None


class _Layout(Struct):
    rows: bytes
    posts: Sequence[Post]
    scores: bytes
    cells: dict[_Count, Cell]
    rejects: list[Reject]
    deletions: list[Deletion]
    pulses: list[Pulse]
    terms: _Count
    unknown_terms: _Count
    collected: float | None
    outside: bool
    fingerprints: bytes = b""
    origin: Origin | None = None
    model: str = ""


_ENCODER, _LAYOUT = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(_Layout)


def pack_scored(arrival: Arrival) -> bytes:
    scored = arrival.scored
    return _ENCODER.encode(
        _Layout(
            scored.rows.astype("<i8", copy=False).tobytes(),
            scored.posts,
            scored.scores.astype("<f4", copy=False).tobytes(),
            scored.cells,
            scored.rejects,
            scored.deletions,
            scored.pulses,
            scored.terms,
            scored.unknown_terms,
            arrival.collected,
            arrival.outside,
            b"" if scored.fingerprints is None else scored.fingerprints.astype("<i8").tobytes(),
            arrival.origin,
            scored.model,
        )
    )


def read_scored(record: Record) -> Arrival:
    """A record that no processor wrote becomes a reject. Only a newer format raises."""
    value = record.value or b""
    try:
        if kind_of(record) != KIND:
            raise ValueError("only the processor writes to this topic")
        return _unpacked(_LAYOUT.decode(value))
    except (ValueError, OverflowError, RecursionError) as error:
        reject = Reject("kafka", place_of(record), f"not a scored record: {error}", value)
        nothing = np.zeros((0, ROW_WIDTH), np.int64)
        return Arrival(Scored(nothing, [], np.zeros(0, np.float32), {}, [fitted(reject)]))


def _unpacked(layout: _Layout) -> Arrival:
    rows = np.frombuffer(layout.rows, "<i8").reshape(-1, ROW_WIDTH)
    scores = np.frombuffer(layout.scores, "<f4")
    fingerprints = np.frombuffer(layout.fingerprints, "<i8")
    outcomes = rows[:, OUTCOME]
    counted, posts = outcomes < UNDECIDED, layout.posts
    if len(posts) == len(scores) == counted.sum() < len(rows):
        posts, scores = _for_every_row(posts, scores, counted)
    check_pulses(layout.pulses)
    if not (
        len(rows) == len(scores) == len(posts)
        and len(fingerprints) in (0, len(rows))
        and layout.cells.keys() >= set(rows[counted, CELL].tolist())
        and all(map(_has_known_classes, layout.cells.values()))
        and ((outcomes >= 0) & (outcomes <= IRRELEVANT)).all()
        and ((rows[:, TIME] >= 0) & (rows[:, TIME] <= LAST_SECOND)).all()
        and np.isfinite(scores).all()
        and (layout.origin is None or _is_sound(layout.origin, len(rows), len(layout.rejects)))
    ):
        raise ValueError("its parts do not agree")
    scored = Scored(
        rows,
        posts,
        scores,
        layout.cells,
        layout.rejects,
        layout.deletions,
        layout.pulses,
        layout.terms,
        layout.unknown_terms,
        fingerprints if len(fingerprints) else None,
        layout.model,
    )
    # This may be the stamp of an outside producer, whose wrong clock must not cost its posts.
    collected = layout.collected if 0 < (layout.collected or 0) <= LAST_SECOND else None
    return Arrival(scored, collected, layout.outside, layout.origin)


def _for_every_row(
    posts: Sequence[Post], scores: np.ndarray, counted: np.ndarray
) -> tuple[list[Post], np.ndarray]:
    """Format 1 has only the counted posts. Blank ones stand for the others."""
    blank, given = Post("", datetime.fromtimestamp(0, UTC), "", ""), iter(posts)
    all_scores = np.zeros(len(counted), np.float32)
    all_scores[counted] = scores
    return [next(given) if is_counted else blank for is_counted in counted.tolist()], all_scores


def _has_known_classes(cell: Cell) -> bool:
    return all(name in SIGNALS.get(signal, ()) for signal, _, name in cell.readings)


def _is_sound(origin: Origin, posts: int, rejects: int) -> bool:
    numbers = [*origin.offsets, *origin.stamps, *origin.posts, *origin.rejects]
    return (
        (len(origin.posts), len(origin.rejects)) == (posts, rejects)
        and 0 < len(origin.offsets) == len(origin.stamps)
        and 0 <= origin.expected <= origin.start <= origin.end < 2**63
        and 0 <= min(numbers) <= max(numbers) < 2**63
    )
