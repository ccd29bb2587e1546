"""A replay's counts and alerts under the live metric names, for promtool to load.

A sample at time T covers the window that ends at T, as a scrape at T would.
"""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from eurosent.health.metrics import WINDOWS
from eurosent_core.counting.counts import (
    BUCKET_S,
    COLUMNS,
    POSTS,
    STORIES,
    Ints,
    bucket_start,
    tone,
)
from eurosent_core.errors import InputError
from eurosent_core.records import ALL_TOPICS, CLASSES

# promtool reads the whole file once for each block that it makes.
USUAL_SAMPLES = 3_000_000
MOST_SAMPLES = 100_000_000
_SERIES_A_WINDOW = len(COLUMNS) + 1

Samples = tuple[dict[str, str], Ints, NDArray[np.generic]]


class _Alert(msgspec.Struct):
    time: datetime
    end: datetime | None
    kind: str
    topic: str
    direction: str | None
    source: str | None = None


def write_openmetrics(
    folder: Path, target: Path, step: str | None = None, topics: Collection[str] = ()
) -> str:
    """Return what was written and how to load it. No `topics` means all of them."""
    counts, alerts = _read(folder)
    if unknown := sorted(set(topics) - set(counts)):
        raise InputError(f"{folder} has no topic {unknown[0]!r}. It has: {', '.join(counts)}.")
    counts = {topic: rows for topic, rows in counts.items() if not topics or topic in topics}
    alerts = [each for each in alerts if not topics or each.topic in (ALL_TOPICS, *topics)]
    start = min(int(times[0]) for times, _ in counts.values())
    end = max(int(times[-1]) for times, _ in counts.values()) + BUCKET_S

    def size(step: str) -> int:
        series = len(counts) * len(_windows(step)) * _SERIES_A_WINDOW
        return series * ((end - start) // WINDOWS[step] + 1)

    step = step or next((each for each in WINDOWS if size(each) <= USUAL_SAMPLES), "24h")
    if size(step) > MOST_SAMPLES:
        raise InputError(
            f"That would be {size(step):,} samples, and the limit is {MOST_SAMPLES:,}. "
            "Choose a longer --step or fewer topics with --topic."
        )
    step_s = WINDOWS[step]
    ticks = np.arange(bucket_start(start, step_s) + step_s, end + step_s, step_s)
    families = {
        "posts": _counted(counts, ticks, step, POSTS),
        "stories": _counted(counts, ticks, step, STORIES),
        "tone": _tones(counts, ticks, step),
        "alert_active": _active(alerts, ticks, step_s),
    }
    # Spelling numbers is most of the work, so each time, and each value of a series, is done once.
    written, tails = 0, np.array([f" {tick}\n" for tick in ticks.tolist()], object)
    with target.open("w", encoding="utf-8", newline="\n") as file:
        for name, family in families.items():
            file.write(f"# TYPE eurosent_{name} gauge\n")
            for labels, times, values in family:
                pairs = ",".join(f'{key}="{_escaped(text)}"' for key, text in labels.items())
                series = f"eurosent_{name}{{{pairs}}}"
                distinct, places = np.unique(values, return_inverse=True)
                heads = np.array([f"{series} {value}" for value in distinct.tolist()], object)
                parts = np.column_stack([heads[places], tails[ticks.searchsorted(times)]])
                file.write("".join(parts.ravel().tolist()))
                written += len(times)
        file.write("# EOF\n")
    return (
        f"Wrote {written:,} samples, one every {step}, to {target}. To load and serve them:\n"
        "  promtool tsdb create-blocks-from openmetrics --max-block-duration=20000h "
        f"{shlex.quote(str(target))} history\n"
        "  prometheus --config.file=/dev/null --storage.tsdb.path=history "
        f"--storage.tsdb.retention.time=100y --query.lookback-delta={step} "
        "--web.listen-address=127.0.0.1:9091"
    )


def _read(folder: Path) -> tuple[dict[str, tuple[Ints, Ints]], list[_Alert]]:
    """Each topic's bucket times, with running totals that start from a row of zeros."""
    if not ((folder / "counts.csv").is_file() and (folder / "alerts.jsonl").is_file()):
        raise InputError(
            f"{folder} lacks counts.csv or alerts.jsonl. Give the --out folder of a replay."
        )
    types = {"time": pa.timestamp("s", "UTC"), "topic": pa.dictionary(pa.int32(), pa.string())}
    types |= dict.fromkeys(COLUMNS, pa.int64())
    try:
        options = csv.ConvertOptions(column_types=types, include_columns=[*types], null_values=[])
        table = csv.read_csv(folder / "counts.csv", convert_options=options)
        alerts = msgspec.json.Decoder(_Alert).decode_lines((folder / "alerts.jsonl").read_bytes())
    except (pa.ArrowException, msgspec.DecodeError) as error:
        raise InputError(f"{folder} is not as a replay wrote it ({error}). Replay again.") from None
    if not len(table):
        raise InputError(f"{folder}: the replay counted nothing, so there is nothing to load.")
    # By DLPack, because pyarrow's own way to numpy loads pandas, which doubles the time.
    table = table.unify_dictionaries()
    times, topics, *columns = (column.combine_chunks() for column in table.columns)
    seconds, codes = np.from_dlpack(times.view(pa.int64())), np.from_dlpack(topics.indices)
    values = np.column_stack(list(map(np.from_dlpack, columns)))
    order, counts = np.argsort(seconds, kind="stable"), {}
    for code, topic in enumerate(topics.dictionary.to_pylist()):
        rows = order[codes[order] == code]
        counts[topic] = seconds[rows], np.pad(values[rows].cumsum(axis=0), ((1, 0), (0, 0)))
    return dict(sorted(counts.items())), alerts


def _windows(step: str) -> list[str]:
    """A window shorter than the step would show a sliver of each step as if it were all."""
    return [window for window, span_s in WINDOWS.items() if span_s >= WINDOWS[step]]


def _sums(
    counts: dict[str, tuple[Ints, Ints]], ticks: Ints, step: str
) -> Iterator[tuple[dict[str, str], Ints]]:
    for window in _windows(step):
        for topic, (times, totals) in counts.items():
            first, last = np.searchsorted(times, [ticks - WINDOWS[window], ticks])
            yield {"window": window, "topic": topic}, totals[last] - totals[first]


def _counted(
    counts: dict[str, tuple[Ints, Ints]], ticks: Ints, step: str, columns: slice
) -> Iterator[Samples]:
    for labels, sums in _sums(counts, ticks, step):
        for label, values in zip(CLASSES, sums[:, columns].T, strict=True):
            yield labels | {"label": label}, ticks, values


def _tones(counts: dict[str, tuple[Ints, Ints]], ticks: Ints, step: str) -> Iterator[Samples]:
    for labels, sums in _sums(counts, ticks, step):
        tones = tone(sums[:, STORIES]).round(4)
        shown = np.isfinite(tones) | (labels["topic"] == ALL_TOPICS)
        yield labels, ticks[shown], np.nan_to_num(tones[shown])


def _active(alerts: list[_Alert], ticks: Ints, step_s: int) -> Iterator[Samples]:
    """An alert shows at each tick if it was on at any time since the tick before."""
    on: dict[tuple[str, ...], NDArray[np.bool_]] = defaultdict(lambda: np.zeros(len(ticks), bool))
    for alert in alerts:
        end = alert.end.timestamp() if alert.end else np.inf
        key = alert.kind, alert.topic, alert.direction or "", alert.source or ""
        on[key] |= (ticks >= alert.time.timestamp()) & (ticks < end + step_s)
    for texts, shown in sorted(on.items()):
        labels = dict(zip(("kind", "topic", "direction", "source"), texts, strict=True))
        yield labels, ticks[shown], np.ones_like(ticks[shown])


def _escaped(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
