"""What every long-running command does first."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eurosent.settings import Settings


def settings_with_logging(**flags: Any) -> "Settings":
    from eurosent.runtime.logs import configure_logging
    from eurosent.settings import load_settings

    settings = load_settings(**flags)
    configure_logging(settings.log_level, settings.log_format)
    return settings
