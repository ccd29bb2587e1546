"""What every format looks like once it is open: named columns, read in chunks.

Throughout `files`, a block is some bytes of a file, a chunk is some rows held by column, and a
batch is some finished posts with their rejects.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from eurosent.files.layouts.known import Layout
from eurosent.files.layouts.rows import Chunk, Column
from eurosent.files.limits import MAX_COLUMNS, UnreadableError
from eurosent.files.tables.headers import SAMPLE_ROWS, mostly
from eurosent.files.values.labels import plain_name

ROWS_PER_CHUNK = 10_000
_NAMES_SHOWN = 15
_SAMPLED_CHARS = 1000

Chunks = Callable[[Layout, Collection[str]], Iterator[Chunk]]  # given the columns wanted
Roles = dict[str, list[str]]  # "text", "time" and so on -> the columns that hold it


class Guess(NamedTuple):
    """The columns chosen for a role, and those among which the user should choose instead."""

    columns: list[str]
    rivals: Sequence[str] = ()


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UnreadableError(
            f"{name}: has over {MAX_COLUMNS:,} columns. Save only those that are needed."
        )


def sampled(cell: Any) -> Any:
    """The start of a text is enough to tell what its column holds."""
    return cell[:_SAMPLED_CHARS] if type(cell) is str else cell


def sample_of(chunks: Iterable[Chunk], names: Iterable[str]) -> dict[str, list[Any]]:
    sample: dict[str, list[Any]] = {name: [] for name in names}
    rows = 0
    for chunk in chunks:
        for name, column in chunk.columns.items():
            sample.setdefault(name, []).extend(map(sampled, column[: SAMPLE_ROWS - rows]))
        if (rows := rows + chunk.size) >= SAMPLE_ROWS:
            break
    return sample


@dataclass
class FileTable:
    """`sample` holds the first values of every column. Each call of `chunks` starts afresh."""

    name: str
    format: str
    sample: Mapping[str, Column]
    chunks: Chunks
    is_json: bool = False
    remark: str = ""
    titles: str = ""  # what stands above the data

    def column(self, wanted: str, flag: str) -> str:
        """The column that a user means: by name, by number, or by a part of one name only."""
        names = list(self.sample)
        plain = plain_name(wanted)
        numbered = names[int(wanted) - 1 : int(wanted)] if wanted.isdecimal() else []
        for found in (
            [name for name in names if name == wanted],
            [name for name in names if plain_name(name) == plain][:1],
            numbered,
            [name for name in names if len(plain) > 3 and plain in plain_name(name)],
        ):
            if len(found) == 1:
                return found[0]
        raise UnreadableError(
            f"{self.name}: {flag} {wanted!r} does not name one column. It has {self.listing()}."
        )

    def named(self, aliases: str) -> list[str]:
        """The columns that go by one of these names, likeliest first."""
        return [name for alias in aliases.split() for name in self._by_plain_name.get(alias, ())]

    def holding(self, test: Callable[[Any], object], names: Iterable[str]) -> list[str]:
        """Those of the named columns whose cells mostly pass the test."""
        return [name for name in names if mostly(test, self.sample[name])]

    @cached_property
    def _by_plain_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.sample:
            names.setdefault(plain_name(name), []).append(name)
        return names

    def listing(self, names: Collection[str] = ()) -> str:
        shown = [repr(name[:120]) for name in names or self.sample]
        return ", ".join(shown[:_NAMES_SHOWN]) + (" and more" if shown[_NAMES_SHOWN:] else "")
