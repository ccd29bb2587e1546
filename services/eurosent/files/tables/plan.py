"""Decide how a table is read: its layout, its columns, and the order of day and month."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import inf
from typing import Any

from eurosent.files.layouts.known import LAYOUTS, OWN, OWN_FIELDS, Layout, by_role
from eurosent.files.layouts.rows import Chunk, Column, without_rounded
from eurosent.files.limits import UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.tables.headers import is_blank
from eurosent.files.tables.roles import guessed_roles, series_columns, source_column
from eurosent.files.tables.table import FileTable
from eurosent.files.tables.time_column import has_only_dates, parts_of_time
from eurosent.files.tables.transposed import upright
from eurosent.files.values.countries import country_code
from eurosent.files.values.garbled import mended
from eurosent.files.values.labels import plain_value
from eurosent.files.values.markup import joined_pieces, without_outlet
from eurosent.files.values.times import TimeReader, day_order_votes, has_dotted_date
from eurosent.files.values.zones import zone_in_heading
from eurosent_core.errors import InputError

_CHOICES_SHOWN = 60
_NUMBER = "\0number"  # a name that no file gives a column


@dataclass
class Plan:
    table: FileTable
    layout: Layout
    roles: dict[str, list[str]]
    where: dict[str, str]
    clock: TimeReader
    rivals: Mapping[str, Sequence[str]]  # role -> the columns among which the user must choose
    home: str | None = None  # of the posts that name none
    rows_read: int = 0  # once `number_rows` is called, with the rows left out

    @property
    def columns(self) -> dict[str, str]:
        """For people: the column, or the columns, behind each role."""
        found = {
            role: [path for path in paths if path.removesuffix(".0") in self.table.sample]
            for role, paths in self.roles.items()
        }
        if self.table.is_json and self.layout.opener:
            found = self.roles
        texts = found.get("text", [])
        if self.layout is OWN and texts and not any(map(is_blank, self.table.sample[texts[0]])):
            del texts[1:]  # the stand-ins are not needed, as far as the sample shows
        return {role: " or ".join(paths) for role, paths in found.items() if paths}

    @property
    def series(self) -> list[str]:
        """The columns that could be a market series."""
        return series_columns(self.table, self.roles)

    def require(self, role: str) -> None:
        is_known_json = self.table.is_json and self.layout is not OWN
        if not (is_known_json or any(map(len, self.table.sample.values()))):
            raise UnreadableError(f"{self.table.name}: has no rows of data.")
        if rivals := self.rivals.get(role):
            raise UnreadableError(
                f"{self.table.name}: cannot tell which of {self.table.listing(rivals)} holds the "
                f"posts' {role}s. Name it with --{role}-column."
            )
        if role == "text" and role not in self.roles and "time" in self.roles and self.series:
            raise UnreadableError(
                f"{self.table.name}: found no text column, and it looks like a market series; it "
                f"has {self.table.listing()}. Give it as --market, or name a --text-column."
            )
        if role not in self.roles:
            has = f"it has {self.table.listing()}" if len(self.table.sample) > 1 else None
            raise UnreadableError(
                f"{self.table.name}: found no {role} column; "
                + (f"{has}. Name it with --{role}-column." if has else _how_to_add(role))
            )

    def keep_any_source(self) -> None:
        """For uses that give no source a baseline, so that an outlet may count as one."""
        if self.layout is OWN and (found := source_column(self.table)):
            self.roles["source"] = self.roles.get("source") or found

    def chunks(self, most_rows: float = inf) -> Iterator[Chunk]:
        """The rows that pass the filter, with one column for each role."""
        rows = 0
        settled = self.clock.day_first is not None or "time" not in self.roles
        for chunk in self._chunks(self.roles):
            if (rows := rows + chunk.size) > most_rows:
                raise InputError(
                    f"{self.table.name}: has over {most_rows:,} rows, the most for this use. "
                    "Save only the rows that are needed."
                )
            if not settled:
                settled = self._settle_day_order(chunk.columns.get("time", ()))
            yield chunk

    def _chunks(self, roles: Mapping[str, list[str]]) -> Iterator[Chunk]:
        paths = dict.fromkeys([path for each in roles.values() for path in each] + [*self.where])
        chunks = self.table.chunks(self.layout, paths)
        for chunk in self._filtered(self._numbered(chunks) if "number" in roles else chunks):
            chunk = by_role(chunk, roles, self.layout)
            columns = dict(chunk.columns)
            if "year" in columns and "time" in columns:
                days = columns.pop("day", ["1"] * chunk.size)
                columns["time"] = list(map(_date_from, columns.pop("year"), columns["time"], days))
            if "clock" in columns and "time" in columns:
                columns["time"] = list(map(_joined, columns["time"], columns.pop("clock")))
            if "text" in columns:
                columns["text"] = _as_written(columns["text"], columns.pop("outlet", None))
            if "id" in columns and not self.table.is_json:
                columns["id"] = without_rounded(columns["id"])
            if self.home and not self.layout.is_social:
                own = columns.get("home", [None] * chunk.size)
                columns["home"] = [country_code(each) or self.home for each in own]
            yield replace(chunk, columns=columns)

    def number_rows(self) -> None:
        """Give chunks the column "number": each row's place in the table, from 1."""
        self.roles["number"] = [_NUMBER]

    def _numbered(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        self.rows_read = 0
        for chunk in chunks:
            broken = {each.rows_before + before for before, each in enumerate(chunk.broken)}
            first, size = self.rows_read + 1, chunk.size + len(broken)
            numbers = [first + place for place in range(size) if place not in broken]
            self.rows_read += size
            yield replace(chunk, columns={**chunk.columns, _NUMBER: numbers})

    def _filtered(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Apply --where. If a condition leaves no row, say which values it could have had."""
        choices: dict[str, set[str]] = {name: set() for name in self.where}  # until one matches
        for chunk in chunks:
            for name, value in self.where.items():
                cells = list(map(str, chunk.columns.get(name, ())))
                wanted = plain_value(value)
                matches = {cell for cell in set(cells) if plain_value(cell) == wanted}
                if matches:
                    choices.pop(name, None)
                elif name in choices and len(choices[name]) <= _CHOICES_SHOWN:
                    choices[name].update(cell[:40] for cell in cells if cell.strip())
                chunk = chunk.only([row for row, cell in enumerate(cells) if cell in matches])
            yield chunk
        for name, seen in choices.items():
            conditions = list(map("=".join, self.where.items()))
            *passed, failed = conditions[: list(self.where).index(name) + 1]
            among = f" with {' and '.join(passed)}" if passed else ""
            more = " and more" if len(seen) > _CHOICES_SHOWN else ""
            raise UnreadableError(
                f"{self.table.name}: no row{among} has {failed}. Give --where one of these "
                f"values: {', '.join(sorted(seen)[:_CHOICES_SHOWN])}{more}."
            )

    def _settle_day_order(self, values: Column) -> bool:
        if day_order_votes(values) == (0, 0, None):
            return False
        sample = self.table.sample.get(self.roles["time"][0], ())
        year_first = sum(str(each)[:4].isdigit() for each in sample)
        if year_first > len(sample) / 2 and sum(not str(v)[:4].isdigit() for v in values) == 1:
            return False  # a lone slip among other spellings is a reject, not a question
        # A pass of its own, since the value that decides may be the file's last.
        days = months = 0
        in_doubt = None
        for chunk in self._chunks({"time": self.roles["time"]}):
            more_days, more_months, doubt = day_order_votes(chunk.columns.get("time", ()))
            days, months, in_doubt = days + more_days, months + more_months, in_doubt or doubt
            if days + months > 1000:
                break
        name = f"{self.table.name}: column {self.roles['time'][0]!r}"
        if min(days, months) > max(days, months) / 20:
            raise InputError(
                f"{name} has dates that start with the day and others that start with the month. "
                "Correct them, or add --day-first or --month-first to reject the others."
            )
        if not days + months and not has_dotted_date(in_doubt or ""):
            raise InputError(
                f"{name}: cannot tell whether {in_doubt!r} starts with the day or the month, "
                "because no value has a part above 12. Add --day-first or --month-first."
            )
        self.clock.day_first = days >= months  # dates with dots start with the day
        return True

    def note(self, *roles: str) -> str:
        """One line on what was recognised and what was assumed."""
        what = self.table.format
        if self.layout is not OWN:
            what = f"{self.layout.title} ({what})"
        elif chosen := [(role, name) for role, name in self.columns.items() if role in roles]:
            named = [f"{role} from {name!r}" for role, name in chosen if role != name]
            what = ", ".join([what, *named])
        parts = [what, self.table.remark]
        if self.where:
            parts.append(f"only rows with {' and '.join(map('='.join, self.where.items()))}")
        if self.home and self.layout.is_social:
            parts.append("--home is not used, since a person's post has no home")
        if self.clock.day_first is not None:
            parts.append("day first" if self.clock.day_first else "month first")
        if (
            "time" in self.roles
            and "time" in roles
            and (self.layout is OWN or self.clock.assumed_zone)
        ):
            assumed = self.clock.assumed_zone
            parts.append(f"times {'have no zone, so' if assumed else 'without a zone would be'}")
            parts[-1] += f" taken as {self.clock.zone}"
        return f"{self.table.name}: {'; '.join(filter(None, parts))}."


def _as_written(texts: Column, outlets: Column | None) -> Column:
    """Without what exports, and the programs that they passed through, did to the texts."""
    texts = mended([joined_pieces(text) if type(text) is list else text for text in texts])
    if outlets is None:
        return texts
    return [
        without_outlet(text, outlet) if type(text) is type(outlet) is str else text
        for text, outlet in zip(texts, mended(outlets), strict=True)
    ]


def _how_to_add(role: str) -> str:
    return f"each line is one text. Save it as a table with the columns 'text' and {role!r}."


def _date_from(year: Any, month: Any, day: Any) -> str:
    year, month, day = map(plain_value, (year, month, day))
    return f"{year}-{month:0>2}-{day:0>2}" if month.isdecimal() else f"{day} {month} {year}"


def _joined(day: Any, clock: Any) -> Any:
    if is_blank(day) or is_blank(clock):
        return day
    day = f"{day:%Y-%m-%d}" if isinstance(day, date) else str(day).strip()
    return f"{day.removesuffix(' 00:00:00')} {str(clock).strip()}"


def plan_for(table: FileTable, options: ReadOptions) -> Plan:
    table = upright(table)
    layout = next((each for each in LAYOUTS.values() if each.fits(table.sample)), OWN)
    guesses = guessed_roles(table)
    guessed = {role: guess.columns for role, guess in guesses.items() if guess.columns}
    rivals = {role: guess.rivals for role, guess in guesses.items() if layout is OWN}
    if layout is OWN:
        # In JSON, an optional field may first turn up far down the file.
        optional = [role for role in OWN_FIELDS if role not in ("time", "text", *table.sample)]
        if not {"time", "text"} <= table.sample.keys() and "source" in optional:
            optional.remove("source")
        roles = ({role: [role] for role in optional} if table.is_json else {}) | guessed
    else:
        roles = layout.roles
        for role, paths in guessed.items():
            present = table.is_json or any(path in table.sample for path in roles.get(role, ()))
            if role in ("label", "relevant", "id", "time") and not (role in roles and present):
                roles[role] = paths
        if "home" in guessed and not layout.is_social:
            roles["home"] = guessed["home"]
    for role in ("text", "time", "id", "source", "label"):
        if wanted := getattr(options, f"{role}_column"):
            roles[role] = [table.column(wanted, f"--{role}-column")]
            rivals.pop(role, None)
    zone = options.zone
    if "time" in roles and (layout is OWN or options.time_column):
        roles |= parts_of_time(table, roles["time"][0])
        heading = roles.get("clock", roles["time"])[0]
        if not options.time_zone and ("clock" in roles or not has_only_dates(table, heading)):
            zone = zone_in_heading(heading) or zone
    where = {table.column(name, "--where"): value for name, value in options.where.items()}
    clock = TimeReader(zone, options.day_first, zone_is_given=bool(options.time_zone))
    return Plan(table, layout, roles, where, clock, rivals, options.home)
