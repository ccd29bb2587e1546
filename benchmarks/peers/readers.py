"""Other ways from a file to checked records with times in UTC. The fastest is a reader's peer."""

import csv
import gzip
import html
import json
from datetime import UTC, datetime

import pandas
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

X_TIME = "%a %b %d %H:%M:%S %z %Y"


def _records(ids, times, texts):
    return [row for row in zip(ids, times, texts, strict=True) if row[1] and row[2].strip()]


def _of_frame(frame, time_format="ISO8601"):
    times = pandas.to_datetime(frame["time"], utc=True, format=time_format).dt.to_pydatetime()
    return _records(frame["id"].astype(str).tolist(), list(times), frame["text"].tolist())


def _of_arrow(table):
    ids = table["id"].cast("string").to_pylist()
    times = table["time"].cast(pyarrow.timestamp("us", "UTC")).to_pylist()
    return _records(ids, times, table["text"].to_pylist())


def _of_rows(rows, parse=datetime.fromisoformat):
    return [(id, parse(time).astimezone(UTC), text) for id, time, text in rows if text.strip()]


def _lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def _pandas_lines(path):
    return pandas.read_json(path, lines=True, dtype=False, convert_dates=False)


def _plain_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        return _of_rows(rows)


def _plain_x_v2(path):
    posts = (line["data"] for line in _lines(path))
    return _of_rows((p["id"], p["created_at"], html.unescape(p["text"])) for p in posts)


def _pandas_x_v1(path):
    frame = _pandas_lines(path)
    texts = frame["text"].map(html.unescape)
    return _of_frame(frame.assign(id=frame["id_str"], time=frame["created_at"], text=texts), X_TIME)


def _plain_x_v1(path):
    rows = ((p["id_str"], p["created_at"], html.unescape(p["text"])) for p in _lines(path))
    return _of_rows(rows, lambda text: datetime.strptime(text, X_TIME))  # noqa: DTZ007


def _plain_document(path):
    return _of_rows((p["id"], p["time"], p["text"]) for p in json.loads(path.read_bytes()))


_ONE_THREAD = pyarrow.csv.ReadOptions(use_threads=False)
_MULTILINE = pyarrow.csv.ParseOptions(newlines_in_values=True)

PEERS = {
    "lines": {
        "pandas": lambda path: _of_frame(_pandas_lines(path)),
        "pyarrow": lambda path: _of_arrow(pyarrow.json.read_json(path)),
        "a json.loads loop": lambda path: _of_rows(
            (p["id"], p["time"], p["text"]) for p in _lines(path)
        ),
    },
    "document": {
        "pandas": lambda path: _of_frame(pandas.read_json(path, dtype=False, convert_dates=False)),
        "json.loads and a loop": _plain_document,
    },
    "csv": {
        "pandas": lambda path: _of_frame(pandas.read_csv(path, dtype=str)),
        "pyarrow": lambda path: _of_arrow(pyarrow.csv.read_csv(path, _ONE_THREAD, _MULTILINE)),
        "a csv.reader loop": _plain_csv,
    },
    "parquet": {
        "pandas": lambda path: _of_frame(pandas.read_parquet(path)),
        "pyarrow": lambda path: _of_arrow(pyarrow.parquet.read_table(path, use_threads=False)),
    },
    "workbook": {"pandas": lambda path: _of_frame(pandas.read_excel(path, engine="calamine"))},
    "x-v2": {"a json.loads loop": _plain_x_v2},
    "x-v1": {"pandas": _pandas_x_v1, "a json.loads loop": _plain_x_v1},
}
