import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, FilePath, SecretStr, field_validator, model_validator

from .section import Section

_TOPIC_NAME = re.compile(r"[\w.-]{1,249}", re.ASCII)


def _topic_name(name: str) -> str:
    if not _TOPIC_NAME.fullmatch(name):
        raise ValueError("a topic's name is 1 to 249 letters, digits, dots, hyphens or underscores")
    return name


def _flattened(options: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `client.rack` as a table in a table."""
    for key, value in options.items():
        name = prefix + key.lower().replace(".", "_")
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}_")
        else:
            yield name, str(value).lower() if isinstance(value, int | float) else value


TopicName = Annotated[str, AfterValidator(_topic_name)]


_RESERVED = re.compile(
    r"acks|request_required_acks|enable_auto_.*|auto_offset_reset|isolation_level|group_id"
    r"|group_instance_id|group_protocol|allow_auto_create_topics|enable_partition_eof"
    r"|transactional_id|partition_assignment_strategy|(key|value)_(de)?serializer"
    r"|enable_ssl_certificate_verification|ssl_endpoint_identification_algorithm"
    r"|ssl_check_hostname|ssl_context|kafka_client"
)
"""Options of either client without which records could be lost, or brokers go unverified."""


class KafkaSettings(Section):
    """The brokers and topics."""

    bootstrap_servers: str = "localhost:9092"
    """Brokers as host:port, separated by commas."""
    topic: TopicName = "player-transactions"
    """The input topic. It must exist."""
    group: str = Field("stream-gmm", min_length=1, max_length=200)
    """Workers in one consumer group share the topic's partitions."""
    instance_id: str = Field("", pattern=r"^[a-zA-Z0-9_.-]{0,249}$")
    """A name that only this worker has, so that after a restart it gets its partitions at once."""
    alerts_topic: TopicName = "player-transactions.anomalies"
    """Where alerts go."""
    dead_letter_topic: TopicName = "player-transactions.rejected"
    """Where rejected records go."""
    incidents_topic: TopicName = "player-transactions.incidents"
    """Where incidents go, as they open and change. If unset, it is named after the input topic."""
    feedback_topic: TopicName = "player-transactions.feedback"
    """Where the console puts verdicts, and other systems put labels, for the workers to read.
    If unset, it is named after the input topic."""
    client: Literal["kafka-python", "librdkafka"] = "kafka-python"
    """The client library. "librdkafka" is faster, and needs the extra of that name."""
    timeout_seconds: int = Field(30, ge=1, le=120)
    """How long the brokers may take to acknowledge an alert before it is sent again."""
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL. Brokers' certificates are always verified."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"
    """PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER."""
    sasl_username: str = ""
    """The user, an API key, or an OAuth client's id."""
    sasl_password: SecretStr = SecretStr("")
    """Best given as STREAM_GMM_KAFKA__SASL_PASSWORD."""
    oauth_token_url: str = ""
    """For OAUTHBEARER: where sasl_username and sasl_password are exchanged for a token."""
    oauth_scope: str = ""
    """The scope to ask for there."""
    oauth_token_file: FilePath | None = None
    """For OAUTHBEARER: a file in which another program keeps a current token."""
    oauth_extensions: dict[str, str] = Field(default_factory=dict)
    """SASL extensions to send with the token, such as Confluent Cloud's logicalCluster."""
    aws_region: str = Field("", pattern=r"^[a-z0-9-]*$")
    """For OAUTHBEARER on Amazon MSK: tokens are signed for IAM. It needs the extra `msk`."""
    ssl_ca_file: FilePath | None = None
    """The authorities to trust, as PEM, in place of the system's."""
    ssl_certificate_file: FilePath | None = None
    """This client's certificate, as PEM, for mutual TLS."""
    ssl_key_file: FilePath | None = None
    """That certificate's private key, as PEM."""
    ssl_key_password: SecretStr = SecretStr("")
    """For an encrypted key. Best given as STREAM_GMM_KAFKA__SSL_KEY_PASSWORD."""
    options: dict[str, SecretStr] = Field(default_factory=dict)
    """Further options for the client library, by its own names, as in { client_rack = "a" }.
    Dots and underscores are alike. Their values are never logged."""

    @property
    def model_topic(self) -> str:
        """Where the group's workers exchange their models."""
        return re.sub(r"[^\w.-]", "_", self.group, flags=re.ASCII) + ".models"

    @property
    def link_topic(self) -> str:
        """Where they tell each other which accounts share what."""
        return self.model_topic.removesuffix("models") + "links"

    @model_validator(mode="before")
    @classmethod
    def _name_after_the_input_topic(cls, given: Any) -> Any:
        """Otherwise two games on one cluster would share their incidents and verdicts."""
        topic = given.get("topic") if isinstance(given, dict) else None
        if not (isinstance(topic, str) and _TOPIC_NAME.fullmatch(topic)):
            return given
        return {f"{kind}_topic": f"{topic}.{kind}" for kind in ("incidents", "feedback")} | given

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

    @field_validator("aws_region")
    @classmethod
    def _check_signer(cls, region: str) -> str:
        if region and not find_spec("aws_msk_iam_sasl_signer"):
            raise ValueError("it needs an extra: pip install 'stream-gmm[msk]'")
        return region

    @field_validator("oauth_token_url")
    @classmethod
    def _check_token_url(cls, url: str) -> str:
        parts = urlsplit(url)
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if url and (not (is_local or parts.scheme == "https") or "@" in parts.netloc):
            raise ValueError("give an https:// address, with no user or password in it")
        return url

    @field_validator("options", mode="before")
    @classmethod
    def _check_options(cls, options: Any) -> Any:
        if not isinstance(options, dict):
            return options
        flat = dict(_flattened(options))
        if reserved := sorted(filter(_RESERVED.fullmatch, flat)):
            raise ValueError(f"{reserved[0]} cannot be changed: the worker's guarantees rest on it")
        return flat

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        credentials = self.sasl_username, self.sasl_password.get_secret_value()
        sources = self.oauth_token_url, self.oauth_token_file, self.aws_region
        if sum(map(bool, sources)) != (self.sasl_mechanism == "OAUTHBEARER"):
            raise ValueError(
                "sasl_mechanism OAUTHBEARER goes with one of oauth_token_url, oauth_token_file "
                "and aws_region"
            )
        if "SASL" not in self.security_protocol:
            if any(credentials) or any(sources):
                raise ValueError("a password or a token needs security_protocol SASL_SSL")
        elif not (all(credentials) or self.oauth_token_file or self.aws_region):
            raise ValueError(f"{self.security_protocol} needs sasl_username and sasl_password")
        return self

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        keys = ["topic", "alerts_topic", "dead_letter_topic", "incidents_topic", "feedback_topic"]
        own = self.model_topic, self.link_topic
        if len({*own, *(getattr(self, key) for key in keys)}) < len(own) + len(keys):
            raise ValueError(f"{', '.join(keys)}, {' and '.join(own)} must all differ")
        files = self.ssl_ca_file, self.ssl_certificate_file, self.ssl_key_file
        if "SSL" not in self.security_protocol and any(files):
            raise ValueError("the ssl files need security_protocol SSL or SASL_SSL")
        if bool(self.ssl_certificate_file) != bool(self.ssl_key_file):
            raise ValueError("ssl_certificate_file and ssl_key_file go together")
        return self
