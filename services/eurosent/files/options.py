"""What a user can say about a file that its content does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

from eurosent.files.values.countries import country_code
from eurosent_core.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """None or empty means "work it out from the file"."""

    text_column: str | None = None
    time_column: str | None = None
    id_column: str | None = None
    source_column: str | None = None
    label_column: str | None = None
    value_column: str | None = None
    time_zone: str | None = None
    day_first: bool | None = None
    decimal_comma: bool | None = None
    sheet: str | None = None
    home: str | None = None  # a country's code, for the posts that name no home of their own
    labels: Mapping[str, str] = field(default_factory=dict)  # as written -> class, or "skip"
    where: Mapping[str, str] = field(default_factory=dict)  # column -> the value to keep

    @property
    def zone(self) -> tzinfo:
        """The zone of times that name none."""
        if self.time_zone is None or self.time_zone.upper() == "UTC":
            return UTC
        try:
            return ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):
            raise InputError(
                f"{self.time_zone!r} is not a time zone. Use a name such as Europe/Berlin."
            ) from None


def read_home(option: str, typed: str | None) -> str | None:
    code = country_code(typed)
    if typed and not code:
        raise InputError(
            f"{option}: {typed[:60]!r} is not a country. Give the two-letter ISO code of the "
            "outlet's country, such as de, fr or gb. An international outlet has no home."
        )
    return code
