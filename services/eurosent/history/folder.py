"""The place that holds the history's files: a local folder, or a prefix in an S3 bucket.

A file is written whole or not at all, and is durable once `write` returns.
"""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from pyarrow import ArrowException
from pyarrow import fs as arrow_fs

from eurosent.store import StoreError
from eurosent_core.errors import InputError

S3_SCHEME = "s3://"
UNFINISHED = "_unfinished"


class File(NamedTuple):
    """`name` is the path below the history's root. `written` is in Unix seconds."""

    name: str
    size: int
    written: float


class Folder:
    def __init__(self, address: str) -> None:
        self.local: Path | None = None
        if address.startswith(S3_SCHEME):
            self._files, self._root = _open_bucket(address)
            self.title = S3_SCHEME + self._root  # without the key that the address may hold
        elif "://" in address:
            raise InputError("history_url must be a folder's path, or s3://BUCKET/PREFIX.")
        else:
            self.local = Path(address).expanduser().resolve()
            self._files, self._root = arrow_fs.LocalFileSystem(), self.local.as_posix()
            self.title = str(self.local)

    def files(self, below: str = "") -> list[File]:
        """In the order of their names."""
        path = f"{self._root}/{below}".rstrip("/")
        with self.explained():
            found = self._files.get_file_info(
                arrow_fs.FileSelector(path, allow_not_found=True, recursive=True)
            )
        start = len(self._root) + 1
        return sorted(
            File(each.path[start:], each.size, each.mtime_ns / 1e9)
            for each in found
            if each.is_file
        )

    def open(self, name: str) -> Any:
        """For reading parts of a file. The caller explains any OSError."""
        return self._files.open_input_file(f"{self._root}/{name}")

    def read(self, name: str) -> bytes:
        with self.explained(), self.open(name) as file:
            return bytes(file.read())

    def write(self, name: str, content: bytes) -> None:
        with self.explained(may_be_missing=False):
            if self.local:
                _write_durably(self.local / name, content, self.local / UNFINISHED)
            else:
                with self._files.open_output_stream(f"{self._root}/{name}", None) as file:
                    file.write(content)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self.explained():
            self._files.delete_file(f"{self._root}/{name}")

    @contextmanager
    def explained(self, *, may_be_missing: bool = True) -> Iterator[None]:
        """A missing file is left to the caller: upkeep may have just merged it into another."""
        try:
            yield
        except OSError as error:
            if may_be_missing and isinstance(error, FileNotFoundError):
                raise
            fix = (
                "Check the disk's free space and the folder's permissions."
                if self.local
                else "Check history_url, that the bucket exists, and the AWS_ credentials."
            )
            cause = (error.strerror or str(error))[:300].rstrip(".")
            raise StoreError(f"Cannot use the history in {self.title}: {cause}. {fix}") from None


def _open_bucket(address: str) -> tuple[Any, str]:
    try:
        files, root = arrow_fs.FileSystem.from_uri(address)
    except (ArrowException, OSError):
        # pyarrow's own message would quote the address, and any secret key in it.
        raise InputError(
            "history_url is not an S3 address that can be opened. Write "
            "s3://BUCKET/PREFIX?region=REGION, and for a server other than Amazon's add "
            "&endpoint_override=HOST:PORT."
        ) from None
    return files, root.rstrip("/")


def _write_durably(path: Path, content: bytes, drafts: Path) -> None:
    is_new_folder = not path.parent.is_dir()
    for folder in (drafts, path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    draft = drafts / uuid.uuid4().hex
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # A new name survives a loss of power only once its folder is flushed. Windows has no such call.
    for folder in path.parents[: 1 + is_new_folder] if os.name == "posix" else ():
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
