"""Settings come from flags, then `EUROSENT_*` variables, then `eurosent.toml`.

Names are flat: `alerts_per_year` in the file is `EUROSENT_ALERTS_PER_YEAR`.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from eurosent.settings.cluster import ClusterSettings
from eurosent.settings.delivery import DeliverySettings
from eurosent.settings.lists import COMMAS
from eurosent.settings.source_kinds import SOURCE_KINDS
from eurosent.settings.sources import SourceSettings
from eurosent.settings.web import WebSettings
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent_core import Classifier


def settings_file() -> Path:
    named = os.environ.get("EUROSENT_CONFIG")
    if named and not Path(named).is_file():
        raise InputError(
            f"EUROSENT_CONFIG names {named}, which is not a file. Correct or unset it."
        )
    return Path(named or "eurosent.toml")


class Settings(SourceSettings, WebSettings, DeliverySettings, ClusterSettings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="EUROSENT_", env_ignore_empty=True, extra="forbid", frozen=True
    )

    model: Path | None = None
    topics: dict[str, list[str]] = {}
    standalone_topics: Annotated[list[str], NoDecode, COMMAS] = []
    alerts_per_year: float = Field(12, ge=0.1, le=1000)
    warm_up_source: str | None = None

    data_dir: Path = Path("eurosent-data")
    history_url: SecretStr | None = None  # an S3 address may hold a key
    press_sources: Annotated[list[str], NoDecode, COMMAS] = []
    # Longer than Kafka's 7 days, so that whatever it still holds can be sent again safely.
    repeat_horizon_hours: float = Field(192, ge=1, le=24 * 365)
    keep_text_days: float = Field(30, gt=0, le=36_500)
    keep_x_text_hours: float = Field(24, ge=1, le=24 * 36_500)
    keep_buckets_days: float = Field(90, ge=7, le=36_500)
    keep_history_days: float = Field(3650, ge=7, le=36_500)

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"

    def load_classifier(self) -> "Classifier":
        from eurosent_core import Classifier  # slow to import, and not every command scores

        return Classifier.load(self.model, self.topics, self.standalone_topics)

    def extended_topics(self) -> dict[str, list[str]]:
        """The `topics` that add words to a built-in name. No others can change `all`."""
        if not self.topics:
            return {}
        from eurosent_core.model.file import load_model
        from eurosent_core.text.topics import widens_relevance

        lexicon = load_model(self.model).lexicon
        return {
            name: words for name, words in self.topics.items() if widens_relevance(name, lexicon)
        }

    def press_names(self) -> list[str]:
        """The sources whose relevant posts keep their text for as long as the counts."""
        return [name for name, kind in SOURCE_KINDS.items() if kind.is_press] + self.press_sources

    def social_text_s(self) -> dict[str, int]:
        """For how many seconds each social source's posts keep their text."""
        return {
            name: int(min(kind.text_limit_s(self), self.keep_text_days * 86_400))
            for name, kind in SOURCE_KINDS.items()
            if kind.is_social
        }

    def stands_alone(self, topic: str) -> bool:
        return topic.lower() in map(str.lower, self.standalone_topics)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, settings_file())


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except SettingsError as error:
        raise InputError(f"An EUROSENT_ variable must hold JSON: {error}.") from None
    except ValidationError as error:
        # Only names and causes: a refused value may be a secret.
        causes = "; ".join(
            f"{'.'.join(map(str, problem['loc'])) or 'settings'}: "
            + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        )
        raise InputError(
            f"Bad setting ({causes}). Check the flags, the EUROSENT_ variables and "
            f"{settings_file()} against docs/settings.md."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{settings_file()} is not valid TOML in UTF-8: {error}.") from None
