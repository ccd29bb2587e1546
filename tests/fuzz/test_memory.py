"""Files past each limit in docs/limits.md, and files made to swell, read under a memory cap."""

import bz2
import gzip
import io
import lzma
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from dataclasses import replace
from functools import partial

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import zstandard

from eurosent.files import limits
from eurosent.files.limits import MIB
from eurosent_core.model import file as model_file
from eurosent_core.text.lexicon import Lexicon
from tests.fuzz.mutations import unzipped, zipped
from tests.fuzz.test_models import rehashed
from tests.support import ROOT

POST = b'{"id":"7","time":"2012-07-26T10:09:00Z","text":"Up"}'
LINES, CSV = (POST + b"\n") * 3, b"time,text\n" + b"2012-07-26,Up\n" * 3
ITEM = b"<item><title>%s</title><pubDate>26 Jul 2012 10:09 GMT</pubDate></item>"
SWELLS = "over 500 times its size"
gzipped = partial(gzip.compress, compresslevel=1)


def bomb(pack):
    return pack(LINES) + pack(b"a" * 16 * MIB) * 500


def lying_zip(method, stream):
    """An entry that declares 1,000 bytes and holds far more."""
    data = bytearray(zipped({"manifest.json": stream}))
    for start in (8, data.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H", data, start, method)
        struct.pack_into("<I", data, start + 14, 1000)
    return data


def deflated_gigabyte():
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)) * 1024


def feed(items=ITEM % b"Up", before=b""):
    return b'<?xml version="1.0"?>%s<rss version="2.0"><channel>%s</channel></rss>' % (
        before,
        items,
    )


def workbook(rows, shared=b"Up"):
    """It declares a single cell, whatever it has."""
    openpyxl.Workbook().save(buffer := io.BytesIO())
    sheet = b'<worksheet><dimension ref="A1:A1"/><sheetData>%s</sheetData></worksheet>' % rows
    parts = unzipped(buffer.getvalue())
    parts["xl/sharedStrings.xml"] = b"<sst><si><t>%s</t></si></sst>" % shared
    return zipped(parts | {"xl/worksheets/sheet1.xml": sheet}, zipfile.ZIP_DEFLATED)


def cell(place=None):
    return b'<row><c %s t="s"><v>0</v></c></row>' % (b'r="%s"' % place if place else b"")


def repeated(value, rows):
    return pyarrow.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [value])


def parquet(rows, text="Up", **more):
    table = pyarrow.table(
        {"time": repeated("2012-07-26", rows), "text": repeated(text, rows), **more}
    )
    options = {"store_schema": False, "compression": "zstd", "dictionary_pagesize_limit": 2**30}
    pyarrow.parquet.write_table(table, buffer := io.BytesIO(), rows, **options)
    return buffer.getvalue()


def model_with(**changes):
    return rehashed(model_file._members(replace(model_file.load_model(), **changes)))


def many_spellings():
    topics = model_file.load_model().lexicon.topics | {"a": ["cut* cut* cut* cut*"] * 100_000}
    return model_with(lexicon=Lexicon(topics=topics))


def huge_shape():
    header = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return rehashed(model_file._members(model_file.load_model()) | {"idf.npy": buffer.getvalue()})


def numbered(template, count):
    return b",".join(template % number for number in range(count))


POSTS = {
    "gzip": (lambda: bomb(lambda data: zlib.compress(data, wbits=31)), SWELLS),
    "zstd": (lambda: bomb(zstandard.compress), SWELLS),
    "bz2": (lambda: bomb(bz2.compress), SWELLS),
    "xz": (lambda: bomb(partial(lzma.compress, preset=0)), SWELLS),
    "zip": (lambda: zipped({"a": b"a" * 65 * MIB}, zipfile.ZIP_DEFLATED), SWELLS),
    "zip that lies": (lambda: lying_zip(8, deflated_gigabyte()), "cannot be unpacked"),
    "bz2 in a zip that lies": (lambda: lying_zip(12, bomb(bz2.compress)), SWELLS),
    "packing": (lambda: gzipped(gzipped(gzipped(gzipped(LINES)))), "3 levels deep"),
    "line": (lambda: CSV + b"a" * (limits.MAX_LINE_BYTES + 1), "over 16 MiB long"),
    "text": (lambda: CSV + b"2012-07-26," + b"a" * (64 * 1024 + 1), "over 64 KiB"),
    "nesting in a line": (lambda: LINES + b'{"a":' * 100_000, "nested too deeply"),
    "nesting in a document": (lambda: b"[" * 1_000_000, "nested too deeply"),
    "values in a line": (lambda: LINES + b"[" + b"{}," * 500_000 + b"{}]", "1,000,000 values"),
    "page of rejects": (lambda: LINES + b"[" + b"{}," * 99_000 + b"{}]", "'no text': 99001"),
    "values in a document": (lambda: b"[" + b"[]," * 25_000_000, "50,000,000 values"),
    "packed values": (lambda: zstandard.compress(b"[" + b"{}," * 20_000_000 + b"{}]"), SWELLS),
    "names in a document": (
        lambda: b'{"columns":["%s"],"data":[%s]}' % (b"a" * 100_000, numbered(b"[%d]", 20_000)),
        SWELLS,
    ),
    "columns": (lambda: b"time,text" + b",a" * (limits.MAX_COLUMNS - 1), "20,000 columns"),
    "short rows under a wide header": (
        lambda: b"time,text" + b"," * 19_000 + b"\n" + b"2012-07-26,Up\n" * 10_000,
        "10000 posts",
    ),
    "quotes that never close": (lambda: CSV + b'a","\n' * 90_000, "3 posts"),
    "one open quote": (lambda: CSV + b'2012-07-26,"' + b"a\n" * 10 * MIB, "stopped after"),
    "rejects": (lambda: CSV + b"a,b\n" * (limits.REJECT_ALLOWANCE + 1), "stopped after 100,001"),
    "far cell": (lambda: workbook(cell(b"A1") + cell(b"CM1000000")), "far from the rest"),
    "farther cell": (lambda: workbook(cell(b"A1") + cell(b"XFD1000000")), "far from the rest"),
    "shared text": (lambda: workbook(cell() * 100_000, b"a" * 32_000), "1,024 MiB or 60 seconds"),
    "large row group": (lambda: parquet(20_000, os.urandom(30_000).hex()), SWELLS),
    "repeated value": (lambda: parquet(10_000, "a" * MIB), SWELLS),
    "feed": (lambda: feed(b" " * limits.MAX_FEED_BYTES), "16 MiB"),
    "tags": (lambda: feed(b"<item/>" * limits.MAX_FEED_TAGS), "200,000 tags"),
    "nested tags": (lambda: feed(ITEM % b"Up" + b"<a>" * 20_000), "1 posts"),
    "entity": (
        lambda: feed(
            ITEM % (b"&a;" * 99_000), b'\n<!DOCTYPE a [\n<!ENTITY a "%s">]>' % (b"a" * 60_000)
        ),
        "entities spelt out",
    ),
    "prologue": (lambda: feed(before=b"\n<!ENTITY" * 8000), "before its first element"),
    "author": (
        lambda: feed(ITEM % b"Up" + b"<author>%s</author>" % (b"a." * MIB)),
        "1 posts",
    ),
    "blank lines before a feed": (lambda: feed(before=b"\n" * MIB), "1 posts"),
}
DATES = b"geo," + numbered(b"2%03d-01", 999)
OTHERS = {
    "series": ("market", lambda: b"date,close\n" + b"2012-07-26,1\n" * 500_001, "500,000 rows"),
    "dates across": ("market", lambda: DATES + b"\na,1" * 5006, "5,000,000 values"),
    "unknown labels": ("labelled", lambda: b"text,label\n" + b"a,b\n" * 5_000_000, "--labels"),
    "model": ("model", lambda: zipped({"a": bytes(65 * MIB)}, zipfile.ZIP_DEFLATED), "unpacks to"),
    "model that lies": ("model", lambda: lying_zip(8, deflated_gigabyte()), "CRC"),
    "model in bz2": ("model", lambda: lying_zip(12, bz2.compress(b"a")), "unknown way"),
    "shape": ("model", huge_shape, "damaged"),
    "packed learner": (
        "model",
        lambda: model_with(head=model_file.Head("knn", zipped({"a": "a"}, zipfile.ZIP_DEFLATED))),
        "packed a second time",
    ),
    "spellings": (
        "model",
        many_spellings,
        "500,000 spellings",
    ),
}
CASES = {name: ("posts", *case) for name, case in POSTS.items()} | OTHERS


def capped(reader, path):
    command = [sys.executable, "-m", "tests.fuzz.capped", reader, path]
    # Libraries reserve memory for a thread on each core, which counts against the cap unused.
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    return subprocess.check_output(command, cwd=ROOT, env=env, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", CASES)
def test_a_file_stays_inside_the_cap(name, tmp_path):
    reader, make, expected = CASES[name]
    (path := tmp_path / "file").write_bytes(make())
    assert expected in capped(reader, path)
    path.unlink()


@pytest.mark.parametrize(
    ("start", "expected"),
    [(CSV * 30_000, "over 16 MiB long"), (b"[\n" + (POST + b",\n") * 9000, "1024 MiB at most")],
    ids=["endless line", "document"],
)
def test_a_gigabyte_is_never_held(start, expected, tmp_path):
    with (tmp_path / "file").open("wb") as file:
        file.write(start)
        file.truncate(limits.MAX_DOCUMENT_BYTES + 1)
    assert expected in capped("posts", tmp_path / "file")
