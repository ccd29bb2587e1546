"""What a study found, stated once, and shown as text, as JSON or as a page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from eurosent.runtime.terminal import printable

_WIDEST_TEXT = 90


class Column(NamedTuple):
    """`key` names it in JSON. `style` is a format for its numbers; without one it holds text."""

    key: str
    heading: str
    style: str = ""

    def show(self, row: dict[str, Any]) -> str:
        value = row.get(self.key)
        if value is None:
            return ""
        if isinstance(value, tuple):
            return "–".join(format(each, self.style) for each in value).replace("%–", "–")
        if isinstance(value, list):
            return ", ".join(value)
        if self.style == ".3f" and 0 <= value < 0.001 and self.key.startswith("p_"):
            return "<0.001"
        return format(value, self.style)


@dataclass
class Section:
    """`figures` are each the name of a function in `lab_plots`, and its arguments."""

    key: str
    title: str
    note: str = ""
    columns: list[Column] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    figures: list[tuple[Any, ...]] = field(default_factory=list)
    printed: bool = True

    @property
    def filled_columns(self) -> list[Column]:
        return [c for c in self.columns if any(row.get(c.key) is not None for row in self.rows)]


@dataclass
class LabReport:
    """`read` names the input and the rows left out; the terminal has shown it already."""

    study: str
    title: str
    read: list[str]
    method: str
    verdict: str
    sections: list[Section]

    def as_json(self) -> str:
        head: dict[str, Any] = {
            "study": self.study,
            "read": self.read,
            "method": self.method,
            "verdict": self.verdict,
        }
        tables = {section.key: section.rows for section in self.sections if section.rows}
        return msgspec.json.format(msgspec.json.encode(head | tables, enc_hook=float)).decode()

    def as_text(self) -> str:
        lines = [printable(self.method)]
        for section in self.sections:
            if section.printed and section.rows:
                lines += ["", printable(section.title), *_aligned(section)]
        return "\n".join([*lines, "", printable(self.verdict)])

    def write_page(self, path: Path) -> None:
        from eurosent.reports import lab_plots
        from eurosent.reports.figures import house_style
        from eurosent.reports.page import write_page

        with house_style():
            drawn = [
                [getattr(lab_plots, name)(*arguments) for name, *arguments in section.figures]
                for section in self.sections
            ]
        write_page(path, "lab.html", title=self.title, report=self, drawn=drawn)


def _aligned(section: Section) -> Iterator[str]:
    columns = section.filled_columns
    table = [[column.heading for column in columns]]
    table += [[printable(column.show(row)) for column in columns] for row in section.rows]
    table = [[_shortened(cell) for cell in row] for row in table]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    for row in table:
        cells = zip(row, columns, widths, strict=True)
        padded = (cell.rjust(w) if column.style else cell.ljust(w) for cell, column, w in cells)
        yield "  ".join(padded).rstrip()


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _WIDEST_TEXT else cell[: _WIDEST_TEXT - 1] + "…"
