"""Hand batches to Kafka. The cursors live there too, so a collector needs no disk of its own."""

from eurosent.settings import Settings
from eurosent.wire.archive import read_to_end
from eurosent.wire.records import Outgoing, headers_for, kind_of
from eurosent.wire.sender import Sender
from eurosent.wire.topics import names
from eurosent_core.records import Batch


class Publisher:
    """Every call blocks, and can be repeated after a `BrokerError`."""

    def __init__(self, settings: Settings, sender: Sender, collector: str) -> None:
        self._settings, self._sender = settings, sender
        self._topic = names(settings).cursors
        self._prefix = f"{collector}/".encode()
        self._saved: dict[str, bytes] = {}

    def load_cursors(self) -> dict[str, bytes]:
        self._sender.connect()
        self._saved = {
            record.key.removeprefix(self._prefix).decode(): record.value or b""
            for records in read_to_end(self._settings, self._topic)
            for record in records
            if (record.key or b"").startswith(self._prefix) and kind_of(record) == "cursor"
        }
        return dict(self._saved)

    def publish(self, batch: Batch, cursors: dict[str, bytes], collected: float) -> None:
        # Each step waits for its acknowledgements. A pulse that overtook a post would close its
        # bucket without it, and a cursor that did would lose the post in a crash.
        self._sender.send_batch(batch, collected)
        if batch.pulses:
            self._sender.send_pulses(batch.pulses)
            self._save(cursors)

    def _save(self, cursors: dict[str, bytes]) -> None:
        self._sender.send(
            Outgoing(self._topic, 0, cursor, headers_for("cursor"), self._prefix + source.encode())
            for source, cursor in cursors.items() - self._saved.items()
        )
        self._saved = dict(cursors)
