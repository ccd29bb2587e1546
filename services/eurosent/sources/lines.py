"""A stream's JSON lines as posts, by the same layouts as an archive's."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from eurosent.files.layouts.known import batch_from
from eurosent_core.records import MAX_TEXT_BYTES, Batch, Reject

MAX_LINE_BYTES = 2**20
_TOO_LONG = "the line is over 1 MiB long; only its start is kept"
_decode = msgspec.json.Decoder(dict).decode


def split_lines(stream: Iterable[bytes]) -> Iterator[bytes]:
    """A line over the limit is cut short, but stays long enough for `read_lines` to reject it."""
    line = bytearray()
    for received in stream:
        for part in received.splitlines(keepends=True):
            if len(line) <= MAX_LINE_BYTES + 1:  # the CR of a line end may come alone
                line += part
            if part.endswith(b"\n"):
                yield bytes(line).removesuffix(b"\n").removesuffix(b"\r")
                line.clear()
    if line:
        yield bytes(line)


def read_lines(lines: Sequence[bytes], layout: str, source: str, where: str) -> Batch:
    batch, records, raw = Batch(), [], []
    for line in lines:
        if len(line) > MAX_LINE_BYTES:
            batch.rejects.append(Reject(source, where, _TOO_LONG, line[:MAX_TEXT_BYTES]))
            continue
        try:
            records.append(_decode(line))
            raw.append(line)
        except (ValueError, RecursionError) as error:
            batch.rejects.append(Reject(source, where, f"not a JSON object: {error}", line))
    if records:
        batch.extend(batch_from(records, layout, source, where, raw))
    return batch
