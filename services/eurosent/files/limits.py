"""How much a file may ask of us. docs/limits.md states the same figures."""

from eurosent_core.errors import InputError

MIB = 1024 * 1024

MAX_LINE_BYTES = 16 * MIB
MAX_DOCUMENT_BYTES = 1024 * MIB  # formats that cannot be read a line at a time
MAX_LINE_VALUES = 1_000_000
MAX_DOCUMENT_VALUES = 50_000_000
MAX_COLUMNS = 20_000

# Tables that are held in memory.
MAX_SERIES_ROWS = 500_000
MAX_SIDEWAYS_CELLS = 5_000_000
MAX_LABELLED_ROWS = 10_000_000

MAX_FEED_BYTES = 16 * MIB
MAX_FEED_PROLOGUE_BYTES = 64 * 1024
MAX_FEED_TAGS = 200_000
WORKBOOK_MEMORY_BYTES = 1024 * MIB, 8192 * MIB  # between these, it follows the unpack ratio
WORKBOOK_SECONDS_PER_GIB = 60
MAX_PACKING_DEPTH = 3
MAX_UNPACK_RATIO = 500
UNPACK_ALLOWANCE_BYTES = 64 * MIB  # below this, any ratio is fine
REJECT_ALLOWANCE = 100_000  # past this, a file must have a post for every
MAX_REJECTS_PER_POST = 100


class UnreadableError(InputError):
    """The file is not of the kind wanted. In a folder or a zip, it is passed over."""
