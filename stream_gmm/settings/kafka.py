import re
from importlib.util import find_spec
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FilePath, SecretStr, field_validator, model_validator

from .section import Section


def _topic_name(name: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,249}", name, re.ASCII):
        raise ValueError("a topic's name is 1 to 249 letters, digits, dots, hyphens or underscores")
    return name


TopicName = Annotated[str, AfterValidator(_topic_name)]


class KafkaSettings(Section):
    """The brokers and topics."""

    bootstrap_servers: str = "localhost:9092"
    """Brokers as host:port, separated by commas."""
    topic: TopicName = "player-transactions"
    """The input topic. It must exist."""
    group: str = Field("stream-gmm", min_length=1, max_length=200)
    """Workers in one consumer group share the topic's partitions."""
    instance_id: str = Field("", pattern=r"^[a-zA-Z0-9_.-]{0,249}$")
    """A lasting name for this worker alone, with which a restart regains its partitions at once."""
    alerts_topic: TopicName = "player-transactions.anomalies"
    """Where alerts go."""
    dead_letter_topic: TopicName = "player-transactions.rejected"
    """Where rejected records go."""
    incidents_topic: TopicName = "player-transactions.incidents"
    """Where incidents go, as they open and change."""
    feedback_topic: TopicName = "player-transactions.feedback"
    """Where the console puts verdicts, and other systems put labels, for the workers to read."""
    client: Literal["kafka-python", "librdkafka"] = "kafka-python"
    """The client library. librdkafka is several times faster, and needs the extra of that name."""
    timeout_seconds: int = Field(30, ge=1, le=120)
    """How long the brokers may take to acknowledge an alert before it is sent again."""
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL. Brokers' certificates are always verified."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."""
    sasl_username: str = ""
    """The user, or an API key."""
    sasl_password: SecretStr = SecretStr("")
    """Best given as STREAM_GMM_KAFKA__SASL_PASSWORD."""
    ssl_ca_file: FilePath | None = None
    """The authorities to trust, as PEM, in place of the system's."""
    ssl_certificate_file: FilePath | None = None
    """This client's certificate, as PEM, for mutual TLS."""
    ssl_key_file: FilePath | None = None
    """That certificate's private key, as PEM."""
    ssl_key_password: SecretStr = SecretStr("")
    """For an encrypted key. Best given as STREAM_GMM_KAFKA__SSL_KEY_PASSWORD."""

    @property
    def model_topic(self) -> str:
        """Where the group's workers exchange their models."""
        return re.sub(r"[^\w.-]", "_", self.group, flags=re.ASCII) + ".models"

    @field_validator("bootstrap_servers")
    @classmethod
    def _check_servers(cls, servers: str) -> str:
        # Consoles of hosted Kafka show the address with its protocol in front.
        addresses = [each.split("://")[-1] for each in servers.replace(",", " ").split()]
        found = [re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\])(?::(\d{1,5}))?", a) for a in addresses]
        if not found or not all(each and int(each[1] or 0) < 2**16 for each in found):
            raise ValueError("give brokers as host:port, separated by commas")
        return ",".join(addresses)

    @field_validator("client")
    @classmethod
    def _check_client(cls, client: str) -> str:
        if client == "librdkafka" and not find_spec("confluent_kafka"):
            raise ValueError("it needs an extra: pip install 'stream-gmm[librdkafka]'")
        return client

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        keys = ["topic", "alerts_topic", "dead_letter_topic", "incidents_topic", "feedback_topic"]
        if len({self.model_topic, *(getattr(self, key) for key in keys)}) <= len(keys):
            raise ValueError(f"{', '.join(keys)} and {self.model_topic} must all differ")
        credentials = self.sasl_username, self.sasl_password.get_secret_value()
        if "SASL" in self.security_protocol and not all(credentials):
            raise ValueError(f"{self.security_protocol} needs sasl_username and sasl_password")
        if "SASL" not in self.security_protocol and any(credentials):
            raise ValueError("sasl_username and sasl_password need security_protocol SASL_SSL")
        files = self.ssl_ca_file, self.ssl_certificate_file, self.ssl_key_file
        if "SSL" not in self.security_protocol and any(files):
            raise ValueError("the ssl files need security_protocol SSL or SASL_SSL")
        if bool(self.ssl_certificate_file) != bool(self.ssl_key_file):
            raise ValueError("ssl_certificate_file and ssl_key_file go together")
        return self
