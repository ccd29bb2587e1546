"""What a store needs of a database."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple, Protocol, TypeVar

from eurosent_core.errors import InputError

FORMAT_VERSION = 2
RESTORE = (
    "Restore it from a backup (see `eurosent restore --help`), or start afresh with an empty store."
)

Result = TypeVar("Result")
# Writers in one scope run one after another; the two scopes never write the same entry.
Scope = Literal["counts", "alerts"]


class StoreError(InputError):
    """The store cannot be used just now. Nothing was half written: the call can be repeated."""


def damaged(what: object) -> StoreError:
    return StoreError(f"The stored data is damaged ({what}). {RESTORE}")


def check_version(found: int, where: object) -> None:
    if found > FORMAT_VERSION:
        raise InputError(
            f"{where} is in format {found}, written by a newer eurosent; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade eurosent."
        )


class Table(NamedTuple):
    """Bytes under 64-bit keys. An entry lasts at least `keep_s` from its last write.

    Only an ordered table can be scanned, and its keys are below 2**53.
    """

    name: str
    keep_s: int
    ordered: bool = False


class Transaction(Protocol):
    """It sees the documents that it has saved, but need not see its writes to tables."""

    def get(self, table: Table, keys: Collection[int]) -> dict[int, bytes]: ...

    def scan(
        self, table: Table, start: int, end: int, limit: int | None = None
    ) -> list[tuple[int, bytes]]: ...

    def put(self, table: Table, entries: Mapping[int, bytes], age: int) -> None: ...

    def delete(self, table: Table, keys: Collection[int]) -> None: ...

    def expire(self, table: Table, age: int) -> None: ...

    def load(self, name: str) -> bytes | None: ...

    def save(self, name: str, value: bytes) -> None: ...


class Backend(Protocol):
    def read(self, work: Callable[[Transaction], Result]) -> Result: ...

    def write(
        self, scope: Scope, work: Callable[[Transaction], Result], extra_s: float = 0
    ) -> Result:
        """All of the work's writes, durably, or none. It may be run more than once.

        Other writers wait `extra_s` longer than usual before they take this one for dead.
        """

    def close(self) -> None: ...
