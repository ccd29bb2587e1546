"""The quick way through a CSV file must never differ from the `csv` module's."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eurosent.files.tables import csv_pieces
from eurosent.files.tables.csv_regular import regular_columns
from eurosent.files.unpacking import members

CELLS = st.text('a é,"\r\n', max_size=5)
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])


def lines_of(text):
    return io.StringIO(text, newline="").readlines()


def written(rows, ending, quoting=csv.QUOTE_MINIMAL):
    def line(row):
        # Older versions quote only the line ends that the terminator has.
        csv.writer(file := io.StringIO(), lineterminator="\r\n", quoting=quoting).writerow(row)
        return file.getvalue().removesuffix("\r\n") + ending

    return "".join(map(line, rows))


@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=4),
    ENDINGS,
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "7,", '7,"open\nand', '"a""b","c\n""']),
)
def test_what_csv_writes_is_regular(rows, ending, quoting, rest):
    text = written(rows, ending, quoting)
    columns = list(map(list, zip(*rows, strict=True)))
    assert regular_columns(text + rest, ",", 3) == (columns, len(lines_of(text)), rest)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*'a,"\r\n', "a,a\n", '"a"', '""']), max_size=10).map("".join))
def test_whatever_is_taken_is_read_as_csv_reads_it(text):
    if found := regular_columns(text, ",", 2):
        lines = lines_of(text.removesuffix(found.rest))
        assert text.endswith(found.rest)
        assert len(lines) == found.lines
        rows = list(csv.reader(lines, strict=True))
        assert rows == list(map(list, zip(*found.columns, strict=True)))
        reader = csv.reader(lines)
        assert found.edges() == [0, *(reader.line_num for _ in reader)]


@pytest.mark.parametrize("text", ["a\nb,c,d\n", "a\rb\r\n", 'a,"b"c\n', 'a,b"c\nd"\n', "a,b\n\n"])
def test_faults_that_cancel_out_are_declined(text):
    assert regular_columns(text, ",", 2) is None


def test_a_reject_has_its_own_line_though_texts_span_lines_and_blocks(read, monkeypatch):
    monkeypatch.setattr(members, "BLOCK_BYTES", 1000)
    rows = [["2012-07-26 10:09", f'Bonds "rally",\nday {n}\n' + "a" * 50] for n in range(4000)]
    rows[5][0] = rows[3500][0] = "soon"
    content = "Exported news\n" + written([["time", "text"], *rows], "\r\n")
    batch = read(content)
    assert [post.text for post in batch.posts] == [text for time, text in rows if time != "soon"]
    assert [(each.where.rpartition(":")[2], each.raw.decode()) for each in batch.rejects] == [
        (str(3 + 3 * row), written([rows[row]], "")) for row in (5, 3500)
    ]
    monkeypatch.setattr(csv_pieces, "regular_columns", lambda *_: None)
    assert read(content) == batch
