"""The history's columns, and the way between them and scored posts."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import Table

from eurosent_core.counting.counts import Ints
from eurosent_core.counting.repeats import history_keys
from eurosent_core.counting.scored import (
    CELL,
    KEY,
    NOT_IN_ALL,
    OUTCOME,
    ROW_WIDTH,
    STORY,
    TIME,
    Cell,
    Reading,
    Scored,
    stable_id,
)
from eurosent_core.records import CLASSES, LABELS, Deletion

_TIME, _TEXT, _TEXTS = pa.timestamp("ms", "UTC"), pa.string(), pa.list_(pa.string())
SCHEMA = pa.schema(
    {
        "time": _TIME,
        "source": _TEXT,
        "text": _TEXT,
        "label": _TEXT,
        "score": pa.float32(),
        "relevant": pa.bool_(),
        "topics": _TEXTS,
        "signals": _TEXTS,
        "lang": _TEXT,
        "model": _TEXT,
        "story": pa.int64(),
        "id": _TEXT,
        "author": _TEXT,
        "url": _TEXT,
        "stated_lang": _TEXT,
        "home": _TEXT,
        "network": _TEXT,
        "arrived": _TIME,
        "key": pa.int64(),
    }
)
# What a post loses with its text, and what a rescore replaces.
PERSONAL = ("text", "id", "author", "url")
SCORES = ("label", "score", "relevant", "topics", "signals", "lang", "model", "story")
# What `counted_rows` needs.
FOR_COUNTING = ("time", "source", "key", *(name for name in SCORES if name != "score"))

_LABELS = pa.array([*LABELS, None])  # by outcome: an off-topic post has no label
_CLASSES = pa.array(CLASSES)
_BETWEEN_FIELDS, _BETWEEN_ITEMS = "\x1e", "\x1f"


def from_scored(scored: Scored, arrived: int) -> Table:
    posts, rows = scored.posts, scored.rows
    columns = {
        "time": rows[:, TIME] * 1000,
        "source": [post.source for post in posts],
        "text": [post.text for post in posts],
        **score_columns(scored),
        "id": [post.id for post in posts],
        "author": [post.author for post in posts],
        "url": [post.url for post in posts],
        "stated_lang": [post.lang for post in posts],
        "home": [post.home for post in posts],
        "network": [post.network for post in posts],
        "arrived": np.full(len(posts), arrived * 1000),
        "key": history_keys(rows[:, KEY], posts),
    }
    return pa.table(columns, SCHEMA)


def score_columns(scored: Scored) -> dict[str, pa.Array]:
    keys, places = np.unique(scored.rows[:, CELL], return_inverse=True)
    uncounted = Cell("", scored.model, (NOT_IN_ALL,), "")
    cells = [scored.cells.get(key, uncounted) for key in keys.tolist()]
    by_cell = {
        "relevant": [cell.in_all for cell in cells],
        "topics": [cell.named_topics for cell in cells],
        "signals": [[":".join(each) for each in cell.readings] for cell in cells],
        "lang": [cell.lang or None for cell in cells],
        "model": [cell.model for cell in cells],
    }
    places = pa.array(places)
    return {
        "label": _LABELS.take(scored.rows[:, OUTCOME]),
        "score": pa.array(scored.scores),
        "story": pa.array(scored.rows[:, STORY]),
        **{
            name: pa.array(values, SCHEMA.field(name).type).take(places)
            for name, values in by_cell.items()
        },
    }


def from_deletions(deletions: Sequence[Deletion], arrived: int) -> Table:
    """A deletion is a row with no time."""
    rows = [
        {"source": d.source, "id": d.id, "author": d.author, "arrived": arrived * 1000}
        for d in deletions
    ]
    return Table.from_pylist(rows, SCHEMA)


def seconds(table: Table, column: str = "time") -> Ints:
    return np.asarray(table[column].cast(pa.int64()).to_numpy() // 1000)


def is_counted(table: Table) -> pa.ChunkedArray:
    return pc.is_in(table["label"], _CLASSES)


def counted_rows(table: Table) -> tuple[Ints, dict[int, Cell]]:
    """The counted posts as the store takes them, with their cells."""
    table = table.select(FOR_COUNTING).filter(is_counted(table))
    fields = [table[name].cast(_TEXT) for name in ("source", "model", "relevant", "lang")]
    fields += [pc.binary_join(table[name], _BETWEEN_ITEMS) for name in ("topics", "signals")]
    joined = pc.binary_join_element_wise(*fields, _BETWEEN_FIELDS).combine_chunks()
    _, firsts, places = np.unique(
        joined.dictionary_encode().indices.to_numpy(), return_index=True, return_inverse=True
    )
    cells = [
        Cell(
            row["source"],
            row["model"],
            tuple(row["topics"] if row["relevant"] else [NOT_IN_ALL, *row["topics"]]),
            row["lang"],
            tuple(Reading(*each.split(":")) for each in row["signals"]),
        )
        for row in table.drop_columns(["time", "key", "story"]).take(firsts).to_pylist()
    ]
    ids = list(map(stable_id, cells))
    rows = np.empty((len(table), ROW_WIDTH), np.int64)
    rows[:, KEY], rows[:, STORY] = table["key"].to_numpy(), table["story"].to_numpy()
    rows[:, TIME], rows[:, CELL] = seconds(table), np.array(ids, np.int64)[places]
    rows[:, OUTCOME] = pc.index_in(table["label"], _CLASSES).to_numpy()
    return rows, dict(zip(ids, cells, strict=True))


def without_personal(table: Table, chosen: pa.Array) -> Table:
    for name in PERSONAL:
        blanked = pc.if_else(chosen, pa.scalar(None, _TEXT), table[name])
        table = table.set_column(table.schema.get_field_index(name), name, blanked)
    return table


def is_deleted(table: Table, deletions: Table) -> pa.Array:
    deleted = pa.repeat(False, len(table))
    for source in deletions["source"].unique():
        own = deletions.filter(pc.equal(deletions["source"], source))
        by_author = pc.is_in(table["author"], own["author"].drop_null())
        is_named = pc.or_(pc.is_in(table["id"], own["id"]), by_author)
        found = pc.and_(pc.equal(table["source"], source), is_named)
        deleted = pc.or_(deleted, found)
    return deleted


def without_deleted(table: Table, deletions: Table) -> Table:
    """An off-topic post has nothing left to keep once its text is gone."""
    if not len(deletions):
        return table
    return with_texts_gone(table, is_deleted(table, deletions))


def with_texts_gone(table: Table, gone: pa.Array) -> Table:
    if not pc.any(gone).as_py():
        return table
    return without_personal(table, gone).filter(pc.or_(is_counted(table), pc.invert(gone)))
