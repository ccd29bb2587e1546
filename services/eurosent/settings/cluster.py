"""Settings for Kafka, Redis and the three services. docs/cluster.md describes each."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import NoDecode

from eurosent.settings.lists import COMMAS

_SERVER = re.compile(r"(?:kafka://)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?/?", re.IGNORECASE)


def kafka_server(address: str) -> str:
    """The error leaves the address out, since it may hold a password."""
    match = _SERVER.fullmatch(address.strip())
    if not match or not 0 < int(match[2] or 9092) < 65_536:
        raise ValueError("must be HOST:PORT (TLS and passwords have settings of their own)")
    return f"{match[1]}:{match[2] or 9092}"


Server = Annotated[str, AfterValidator(kafka_server)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]
Mechanism = Annotated[
    Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"],
    BeforeValidator(lambda name: str(name).upper()),
]


class ClusterSettings(BaseModel):
    # The address may hold a password.
    redis_url: SecretStr | None = None
    redis_password: SecretStr | None = None
    redis_prefix: str = "eurosent"

    kafka_servers: Annotated[list[Server], NoDecode, COMMAS, Field(min_length=1)] = [
        "127.0.0.1:9092"
    ]
    kafka_prefix: Name = "eurosent"
    kafka_partitions: int = Field(6, ge=1, le=1000)
    kafka_replicas: int | None = Field(None, ge=1, le=10)
    kafka_keep_days: float | None = Field(None, ge=0.25, le=36_500)

    kafka_tls: bool = False
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_sasl_mechanism: Mechanism = "SCRAM-SHA-512"

    collector_name: Name = "collector"

    @property
    def kafka_uses_tls(self) -> bool:
        return bool(self.kafka_tls or self.kafka_ca_file or self.kafka_cert_file)

    @model_validator(mode="after")
    def _check_kafka_login(self) -> Self:
        if (self.kafka_username is None) != (self.kafka_password is None):
            raise ValueError("kafka_username and kafka_password go together")
        if self.kafka_key_file and not self.kafka_cert_file:
            raise ValueError("kafka_key_file needs kafka_cert_file")
        if self.kafka_username and self.kafka_sasl_mechanism == "PLAIN" and not self.kafka_uses_tls:
            raise ValueError("PLAIN would send the password in the clear; set kafka_tls")
        return self
