"""Read texts with labels. Classes travel by name; a number with no stated meaning is refused."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from eurosent.files.layouts.rows import checked
from eurosent.files.limits import MAX_LABELLED_ROWS, REJECT_ALLOWANCE
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, check_rejects, nothing_usable
from eurosent.files.tables.headers import is_number
from eurosent.files.tables.plan import Plan, plan_for
from eurosent.files.tables.recognise import OnNote, existing, from_tables
from eurosent.files.tables.table import FileTable
from eurosent.files.unpacking.members import Disk
from eurosent.files.values.labels import class_of, plain_value
from eurosent_core.errors import InputError
from eurosent_core.records import Reject

SKIP = "skip"
_MOST_UNKNOWN = 0.1  # more than a few typos: the file has a class that we do not know
_RELEVANT = dict.fromkeys(["yes", "y", "true", "t", "1", "relevant"], True) | dict.fromkeys(
    ["no", "n", "false", "f", "0", "irrelevant"], False
)


@dataclass
class Labelled:
    """Lists in file order. `relevant` and `times` are None if no row has one.

    A row's source is what its `source` column says, or else the name of its file.
    """

    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    relevant: list[bool | None] | None = None
    times: list[datetime | None] | None = None
    sources: list[str] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    langs: list[str | None] = field(default_factory=list)
    homes: list[str | None] = field(default_factory=list)


def read_labelled(
    paths: Sequence[Path | str], options: ReadOptions, *, on_note: OnNote = None
) -> Labelled:
    def read(table: FileTable, _: Disk) -> Iterator[Labelled]:
        plan = plan_for(table, options)
        part = labelled_of(plan, options)
        if on_note:
            on_note(plan.note("text", "label"))
            if part.rejects:
                first = part.rejects[0]
                on_note(f"Left out {len(part.rejects):,} rows; at {first.where}: {first.reason}.")
        yield part

    whole = Labelled()
    relevant: list[bool | None] = []
    times: list[datetime | None] = []
    for path in existing(paths):
        for part in from_tables(path, options, read, on_note):
            whole.texts += part.texts
            whole.labels += part.labels
            whole.langs += part.langs
            whole.homes += part.homes
            whole.sources += part.sources
            whole.rejects += part.rejects
            relevant += part.relevant or []
            times += part.times or []
    whole.relevant = relevant if any(each is not None for each in relevant) else None
    whole.times = times if any(times) else None
    return whole


def labelled_of(plan: Plan, options: ReadOptions) -> Labelled:
    plan.require("text")
    plan.require("label")
    plan.keep_any_source()
    mapping = {**(plan.layout.labels or {}), **_checked_mapping(options.labels)}
    relevant: list[bool | None] = []
    times: list[datetime | None] = []
    result = Labelled(relevant=relevant, times=times)
    unknown: Counter[str] = Counter()
    file_name = Path(plan.table.name).name
    for chunk in plan.chunks(MAX_LABELLED_ROWS):
        good, rejects = checked(chunk, plan.clock, SOURCE, needs_time=False)
        result.rejects += rejects
        nothing = [""] * good.size
        written = ["" if each is None else str(each) for each in good.columns.get("label", nothing)]
        meaning = {each: mapping.get(plain_value(each)) or class_of(each) for each in {*written}}
        kept = []
        for row, each in enumerate(written):
            if (label := meaning[each]) and label != SKIP:
                kept.append(row)
                result.labels.append(label)
            elif not label:
                value = plain_value(each)
                if value not in ("", "na", "nan", "null", "n/a"):
                    unknown[value] += 1
                where, raw = good.origin(row)
                reason = f"unknown label {each[:40]!r}" if value else "no label"
                result.rejects.append(Reject(SOURCE, where, reason, raw))
        columns = good.only(kept).columns
        result.texts += columns["text"]
        result.langs += columns["lang"]
        result.homes += columns["home"]
        result.sources += [source or file_name for source in columns["source"]]
        times += columns["time"]
        flags = columns.get("relevant", [""] * len(kept))
        relevant += [_RELEVANT.get(plain_value(each)) if each != "" else None for each in flags]
        if unknown.total() > REJECT_ALLOWANCE + len(result.texts):
            raise UnknownLabelsError(plan, unknown)
        rejected = len(result.rejects) - unknown.total()
        check_rejects(plan.table.name, len(result.texts), rejected, result.rejects)
    if any(map(is_number, unknown)) or unknown.total() > max(1, _MOST_UNKNOWN * len(result.texts)):
        raise UnknownLabelsError(plan, unknown)
    if not result.texts:
        raise nothing_usable(plan.table.name, next(iter(result.rejects), None))
    return result


class UnknownLabelsError(InputError):
    def __init__(self, plan: Plan, unknown: Counter[str]) -> None:
        values = sorted(value[:30] for value, _ in unknown.most_common(6))
        super().__init__(
            f"{plan.table.name}: does not say what the labels {', '.join(values)} in column "
            f"{plan.roles['label'][0]!r} mean. Add --labels "
            f"{','.join(f'{value}=CLASS' for value in values)}, where CLASS is positive, "
            f"negative, neutral or {SKIP}."
        )


def _checked_mapping(given: Mapping[str, str]) -> dict[str, str]:
    mapping = {}
    for written, meant in given.items():
        name = SKIP if plain_value(meant) == SKIP else class_of(meant)
        if name is None:
            raise InputError(f"--labels: {meant!r} is not positive, negative, neutral or {SKIP}.")
        mapping[plain_value(written)] = name
    return mapping
