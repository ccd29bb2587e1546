import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eurosent.cli.options import ModelFile
from eurosent.cli.reading import with_reading
from eurosent.files.options import ReadOptions
from eurosent.runtime.terminal import note, printable
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent_core import Classifier

app = typer.Typer()

Columns = dict[str, list[Any]]
_SHOWN_REJECTS = 5
_KEPT = "input_"  # stays before a kept column's name only if one of ours has that name


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


def _load(model: Path | None) -> "Classifier":
    from eurosent.settings import load_settings

    return load_settings(model=model).load_classifier()


@app.command()
@with_reading
def classify(
    reading: ReadOptions,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files of posts, or - for standard input.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(help="A text to classify. May be repeated.")
    ] = None,
    model: ModelFile = None,
    output: Annotated[Format, typer.Option("--format", help="How to print.")] = Format.TABLE,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the words that decided each post.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also print this column, or all. May be repeated."),
    ] = None,
) -> None:
    """Label posts as good, bad or neutral news. Relevance, topics and language come too."""
    if bool(files) == bool(text):
        raise InputError('Give either files (- is standard input) or --text "a post".')
    if keep and (text or output is Format.TABLE):
        raise InputError("--keep needs a file, and --format csv or --format jsonl.")
    classifier = _load(model)
    batches = (
        _from_flags(text, reading.home) if text else _from_files(files or [], reading, keep or [])
    )
    printer = {Format.TABLE: _print_table, Format.JSONL: _print_jsonl, Format.CSV: _print_csv}
    printer[output](_classified(classifier, batch, explain) for batch in batches)


def _from_flags(texts: list[str], home: str | None) -> Iterator[Columns]:
    from eurosent_core.records import MAX_TEXT_BYTES

    encoded = [text.encode(errors="replace") for text in texts]
    if max(map(len, encoded)) > MAX_TEXT_BYTES:
        raise InputError("The text is over 64 KiB, the most that a post may be. Split it.")
    nothing = [None] * len(texts)
    ids = [str(number) for number in range(1, len(texts) + 1)]
    texts = [text.decode() for text in encoded]
    yield {"id": ids, "time": nothing, "text": texts, "lang": nothing, "home": [home] * len(texts)}


def _from_files(files: list[Path], reading: ReadOptions, keep: list[str]) -> Iterator[Columns]:
    from eurosent.files.posts.texts import read_texts
    from eurosent.files.tables.recognise import existing

    rejected = 0
    for path in existing(files):
        for part in read_texts(path, reading, keep=keep, on_note=note):
            for reject in part.rejects[: max(0, _SHOWN_REJECTS - rejected)]:
                note(f"Left out {reject.where}: {reject.reason}.")
            rejected += len(part.rejects)
            if part.ids:
                kept = {_KEPT + name: list(column) for name, column in part.kept.items()}
                yield {
                    "id": part.ids,
                    "time": part.times,
                    "text": part.texts,
                    "lang": part.langs,
                    "home": part.homes,
                    **kept,
                }
    if rejected > _SHOWN_REJECTS:
        note(f"Left out {rejected:,} rows in all.")


def _classified(classifier: "Classifier", batch: Columns, explain: bool) -> Columns:
    langs, homes = batch.pop("lang"), batch.pop("home")
    kept = {name: batch.pop(name) for name in list(batch) if name.startswith(_KEPT)}
    result = classifier.classify(batch["text"], langs, homes)
    batch |= {
        "label": result.labels,
        "score": (result.score_array.round(4) + 0.0).tolist(),
        "relevant": result.relevant,
        "topics": result.topics,
    }
    if explain:
        batch["why"] = list(map(classifier.explain, batch["text"], langs, homes))
    # After `why`, so that a program which reads columns by their place finds the older ones.
    batch["lang"] = result.langs
    for name, column in kept.items():
        batch[name if name.removeprefix(_KEPT) in [*batch, "why"] else name.removeprefix(_KEPT)] = (
            column
        )
    return batch


def _print_jsonl(batches: Iterator[Columns]) -> None:
    import msgspec

    encoder = msgspec.json.Encoder(enc_hook=str)
    for batch in batches:
        if "why" in batch:
            batch["why"] = [
                {"words": why.words, "relevance": why.reason, "undecided": why.undecided_because}
                for why in batch["why"]
            ]
        rows = [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
        sys.stdout.buffer.write(encoder.encode_lines(rows))
        sys.stdout.buffer.flush()


def _as_cells(batch: Columns) -> Columns:
    import msgspec

    cells = batch | {
        "time": [time or "" for time in msgspec.to_builtins(batch["time"])],
        "topics": list(map(" ".join, batch["topics"])),
    }
    if "why" in batch:
        cells["why"] = [why.summary() for why in batch["why"]]
    return cells


def _print_csv(batches: Iterator[Columns]) -> None:
    from eurosent.files.writing import CsvWriter

    writer = None
    header: list[str] = []
    for batch in map(_as_cells, batches):
        batch["relevant"] = ["true" if each else "false" for each in batch["relevant"]]
        header = header or list(batch)
        if extra := [name for name in batch if name not in header]:
            raise InputError(
                f"The first file has no column {extra[0]!r}, and a CSV file has one header. "
                "Classify the files one by one, or use --format jsonl."
            )
        writer = writer or CsvWriter(sys.stdout, header)
        blank = [None] * len(batch["id"])
        writer.write_rows(zip(*(batch.get(name, blank) for name in header), strict=True))


def _print_table(batches: Iterator[Columns]) -> None:
    layout = ""
    for batch in map(_as_cells, batches):
        batch["score"] = [f"{score:+.2f}" for score in batch["score"]]
        batch["relevant"] = ["yes" if each else "no" for each in batch["relevant"]]
        batch["lang"] = [lang or "" for lang in batch["lang"]]
        names = ["id", "time", "label", "score", "relevant", "topics", "lang", "text"]
        lines = []
        if not layout:
            # Rows stream, so the first batch sets the widths.
            widths = [min(24, max(map(len, [name, *batch[name]]))) for name in names[:-1]]
            layout = "".join(f"{{:<{width}}}  " for width in widths) + "{}"
            lines.append(layout.format(*names))
        for row, line in enumerate(map(layout.format, *(batch[name] for name in names))):
            lines.append(line)
            if "why" in batch:
                lines.append(f"    why: {batch['why'][row]}")
        print("\n".join(map(printable, lines)), flush=True)


@app.command()
@with_reading
def relabel(
    reading: ReadOptions,
    files: Annotated[list[Path], typer.Argument(help="Files of posts, or - for standard input.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    model: ModelFile = None,
    limit: Annotated[int, typer.Option(min=1, help="How many posts to pick.")] = 200,
) -> None:
    """Pick the posts that the model is least sure of. Correct the CSV, then train on it."""
    from eurosent.files.posts.texts import read_texts
    from eurosent.files.tables.recognise import existing
    from eurosent.files.writing import write_csv
    from eurosent_core.training.uncertain import RowToCheck, UncertainStories

    if out.exists():
        raise InputError(f"{out} exists and may hold your corrections. Move it, or change --out.")

    uncertain = UncertainStories(_load(model), limit)
    for path in existing(files):
        for part in read_texts(path, reading, on_note=note):
            uncertain.add(part.texts, part.langs, part.sources, part.ids, part.homes)
    rows = uncertain.most_uncertain()
    if not rows:
        raise InputError(
            "No post is relevant, in a known language and from a source other than X. "
            "See what the model makes of them with `eurosent classify --explain`."
        )
    write_csv(out, RowToCheck._fields, rows)
    note(
        f"Wrote {len(rows)} posts to {out}, most uncertain first. Correct `label` and `relevant`, "
        f"delete the rows that you did not check, then run:\n"
        f"  eurosent train {out} --base {model or 'default'} --out mine.model"
    )
