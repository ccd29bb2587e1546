"""Parquet. A value may be stored once and repeated a billion times, so sizes are checked first."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial
from typing import Any

from eurosent.files.layouts.known import Layout, raw_bytes
from eurosent.files.layouts.rows import Chunk, Column
from eurosent.files.limits import MIB, UnreadableError
from eurosent.files.tables.headers import SAMPLE_ROWS
from eurosent.files.tables.table import ROWS_PER_CHUNK, FileTable, check_width, sample_of
from eurosent.files.unpacking.members import Member

_CHUNK_BYTES = 64 * MIB
_VALUE_BYTES = 64  # about what a decoded one takes


def parquet_table(member: Member) -> FileTable:
    import pyarrow
    import pyarrow.parquet

    def damaged(error: Exception) -> UnreadableError:
        cause = " ".join(str(error).split()).rstrip(".")[:200]
        return UnreadableError(
            f"{member.name}: is a damaged Parquet file ({cause}). Export it again."
        )

    errors = (pyarrow.ArrowException, OSError, ValueError, OverflowError, LookupError)
    try:
        open_file = partial(
            pyarrow.parquet.ParquetFile, member.seekable(), buffer_size=MIB, pre_buffer=False
        )
        file = open_file()
        check_width(member.name, len(file.schema))
        names, leaves = file.schema_arrow.names, [each.path for each in file.schema]
        in_lists = {each.path for each in file.schema if each.max_repetition_level}
        groups = list(map(file.metadata.row_group, range(file.metadata.num_row_groups)))
        member.disk.charge(sum(group.total_byte_size for group in groups), member.disk.size)
        encoded = open_file(metadata=file.metadata, read_dictionary=list(range(len(leaves))))
    except errors as error:
        raise damaged(error) from None

    longest_in = cache(partial(_longest_repeated, encoded))

    def batches(read: Collection[str], size: int) -> Iterator[Any]:
        lists = [number for number, path in enumerate(leaves) if path in in_lists and path in read]
        if lists:
            # This raises on damage that would make `group.column` abort the process.
            file.scan_contents([leaves[number] for number in lists])
        unpacked = 0
        for number, group in enumerate(groups):
            longest = max((longest_in(number, path) for path in read), default=0) + _VALUE_BYTES
            # All the items of a list may be in one row.
            member.disk.check(longest * sum(group.column(each).num_values for each in lists))
            member.disk.check(row_bytes := longest * len(read))
            rows = max(1, min(size, _CHUNK_BYTES // max(row_bytes, 1)))
            for batch in file.iter_batches(rows, [number], list(read), use_threads=False):
                member.disk.check(unpacked := unpacked + batch.nbytes + len(batch))
                yield batch

    def chunks(_: Layout | None, wanted: Collection[str], size: int) -> Iterator[Chunk]:
        # Only a list's first item is ever wanted, as in `record.langs.0`.
        lists = tuple(path[:-1] for path in wanted if path.endswith(".0"))
        read = dict.fromkeys(
            path
            for path in leaves
            if (path.startswith(lists) if path in in_lists else path in wanted)
        )
        first = 1
        try:
            for batch in batches(read, size):
                columns = dict(_columns(batch.schema.names, batch.columns))
                yield Chunk(len(batch), columns, partial(_origin, member.name, first, columns))
                first += len(batch)
        except errors as error:
            raise damaged(error) from None

    paths = dict.fromkeys([*names, *(path for path in leaves if path not in in_lists)])
    sample = sample_of(chunks(None, paths, SAMPLE_ROWS), paths)
    return FileTable(member.name, "Parquet", sample, partial(chunks, size=ROWS_PER_CHUNK))


def _columns(names: Iterable[str], arrays: Iterable[Any]) -> Iterator[tuple[str, Column]]:
    import pyarrow

    for name, array in zip(names, arrays, strict=True):
        if isinstance(array, pyarrow.StructArray):
            yield from _columns((f"{name}.{each.name}" for each in array.type), array.flatten())
        elif pyarrow.types.is_nested(array.type):
            yield f"{name}.0", [each[0] if each else None for each in array.to_pylist()]
        else:
            yield name, _values(array)


def _longest_repeated(encoded: Any, group: int, column: str) -> int:
    """The longest text in a row group's dictionaries, which come whole with its first row."""
    import numpy
    import pyarrow

    def longest(array: Any) -> int:
        if isinstance(array, pyarrow.DictionaryArray):
            ends = numpy.frombuffer(array.dictionary.buffers()[1] or b"", numpy.int32)
            return int(numpy.diff(ends[: len(array.dictionary) + 1]).max(initial=0))
        if isinstance(array, pyarrow.StructArray):
            return max(map(longest, array.flatten()), default=0)
        return longest(array.values) if hasattr(array, "values") else 0

    first = next(encoded.iter_batches(1, [group], [column], use_threads=False), None)
    return max(map(longest, first.columns if first else ()), default=0)


def _values(array: Any) -> Column:
    import pyarrow

    kind = array.type
    if pyarrow.types.is_timestamp(kind):
        # As text, a time beyond Python's years is one reject, not an error for the whole file.
        array = array.cast(pyarrow.string())
    values = list(array.to_pylist())
    if kind in (pyarrow.binary(), pyarrow.large_binary()):  # as older writers store text
        return list(map(_as_text, values))
    return values


def _as_text(value: bytes | None) -> str | None:
    """A column of images must not cost the file."""
    try:
        return value.decode() if value else None
    except UnicodeDecodeError:
        return None


def _origin(name: str, first: int, columns: dict[str, Column], row: int) -> tuple[str, bytes]:
    return f"{name} row {first + row}", raw_bytes({key: columns[key][row] for key in columns})
