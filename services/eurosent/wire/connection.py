"""Reach Kafka with the settings' TLS and login, and say in one sentence why that failed."""

import logging
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import aiokafka.errors
import kafka.errors
from kafka import KafkaAdminClient
from kafka.net.compat import KafkaNetClient

from eurosent.settings import Settings
from eurosent_core.errors import InputError

CONNECT_TIMEOUT_S = 5
REQUEST_TIMEOUT_S = 15
# How long a killed consumer's partitions wait for another.
SESSION_TIMEOUT_S = 10
HEARTBEAT_S = 1

_BOOTSTRAP_LOG = logging.getLogger("kafka.net.manager")
_NO_ANSWER = (
    "no answer. Check that it is running, and check kafka_servers and the TLS and login settings."
)
_HUNG_UP = (
    "it hung up, so it has probably refused the login. Check kafka_username, kafka_password, "
    "the mechanism and the TLS settings."
)

Client = TypeVar("Client")


class BrokerError(InputError):
    """Kafka cannot be used just now. The call can be repeated."""


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not settings.kafka_uses_tls:
        return None
    setting = "kafka_ca_file"
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            setting = "kafka_cert_file or kafka_key_file"
            # Without a password, OpenSSL would ask the terminal for one.
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password="")
    except OSError as error:
        raise InputError(
            f"Cannot load {setting} ({error.strerror}). Name a PEM file that has no passphrase."
        ) from None
    return context


def client_options(settings: Settings) -> dict[str, Any]:
    """What kafka-python and aiokafka both take."""
    context = tls_context(settings)
    options: dict[str, Any] = {
        "bootstrap_servers": settings.kafka_servers,
        "client_id": "eurosent",
        "request_timeout_ms": REQUEST_TIMEOUT_S * 1000,
        "security_protocol": "SSL" if context else "PLAINTEXT",
        "ssl_context": context,
    }
    if settings.kafka_password:
        options["security_protocol"] = f"SASL_{options['security_protocol']}"
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


def connect(kind: Callable[..., Client], settings: Settings, **options: Any) -> Client:
    """One of kafka-python's clients.

    Left to itself, one that cannot connect keeps its thread and sockets for good, and calls
    every cause a timeout. The real cause goes only to its log.
    """
    networks: list[KafkaNetClient] = []
    causes: list[Exception] = []

    def network(**config: Any) -> KafkaNetClient:
        networks.append(KafkaNetClient(**config))
        return networks[-1]

    def note_cause(record: logging.LogRecord) -> bool:
        causes.extend(each for each in record.args or () if isinstance(each, Exception))
        return False

    _BOOTSTRAP_LOG.setLevel(logging.WARNING)
    _BOOTSTRAP_LOG.filters = [note_cause]
    with explained(settings):
        try:
            return kind(
                **client_options(settings),
                **options,
                bootstrap_timeout_ms=CONNECT_TIMEOUT_S * 1000,
                reconnect_backoff_max_ms=1000,
                kafka_client=network,
            )
        except kafka.errors.KafkaError as error:
            for each in networks:
                each.close()
            named = next((cause for cause in causes if _advice(cause) != _NO_ANSWER), None)
            # kafka-python loses a refusal that arrives together with the broker's hanging up.
            if not named and settings.kafka_password and any(map(_is_hang_up, causes)):
                raise _refusal(settings, _HUNG_UP) from None
            raise named or error from None
        finally:
            _BOOTSTRAP_LOG.filters = [lambda _: False]


@contextmanager
def open_admin(settings: Settings) -> Iterator[KafkaAdminClient]:
    with explained(settings), closing(connect(KafkaAdminClient, settings)) as admin:
        yield admin


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    try:
        yield
    except (kafka.errors.KafkaError, aiokafka.errors.KafkaError, OSError) as error:
        raise _refusal(settings, _advice(error)) from None


def _refusal(settings: Settings, advice: str) -> BrokerError:
    return BrokerError(f"Cannot use Kafka at {', '.join(settings.kafka_servers)}: {advice}")


def _is_hang_up(error: Exception) -> bool:
    return "socket disconnected" in str(error)


def _advice(error: Exception) -> str:
    kind = type(error).__name__
    if "Authentication" in kind or "Sasl" in kind:
        return "it refused the login. Check kafka_username, kafka_password and the mechanism."
    if "Authorization" in kind:
        return f"this user lacks a right ({kind}). docs/cluster.md lists the ones needed."
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted for that name. Check kafka_ca_file."
    if kind == "InvalidReceiveError":
        return "it answered in TLS or in another protocol. Check the port and kafka_tls."
    if isinstance(error, OSError) or any(word in kind for word in ("Time", "Connection", "Node")):
        return _NO_ANSWER
    return f"{str(error)[:300].rstrip('.')}."
