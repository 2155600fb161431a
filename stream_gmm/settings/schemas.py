from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, FilePath, SecretStr, field_validator, model_validator

from .section import Section


class SchemaSettings(Section):
    """For a topic in Avro or Protobuf: a schema registry, or one schema for all its records."""

    registry_url: str = ""
    """A registry with Confluent's interface, such as https://registry:8081, or several, separated
    by commas."""
    registry_username: str = ""
    """The user, or an API key."""
    registry_password: SecretStr = SecretStr("")
    """Best given as STREAM_GMM_SCHEMAS__REGISTRY_PASSWORD."""
    registry_token: SecretStr = SecretStr("")
    """A bearer token in place of those. Best given as STREAM_GMM_SCHEMAS__REGISTRY_TOKEN."""
    timeout_seconds: int = Field(5, ge=1, le=30)
    """How long the registry may take to answer before it is taken to be down."""
    ssl_ca_file: FilePath | None = None
    """The authorities to trust, as PEM, in place of the system's."""
    ssl_certificate_file: FilePath | None = None
    """This client's certificate, as PEM, for mutual TLS."""
    ssl_key_file: FilePath | None = None
    """That certificate's private key, as PEM."""
    ssl_key_password: SecretStr = SecretStr("")
    """For an encrypted key. Best given as STREAM_GMM_SCHEMAS__SSL_KEY_PASSWORD."""
    avro_file: FilePath | None = None
    """Without a registry, the Avro schema (.avsc) that the records are written in."""
    protobuf_file: FilePath | None = None
    """Without a registry, a descriptor set from `protoc --include_imports -o FILE`."""
    protobuf_message: str = ""
    """The type in that file that the records have, with its package, as in game.Purchase."""

    @property
    def registry_urls(self) -> list[str]:
        return [url.rstrip("/") for url in self.registry_url.replace(",", " ").split()]

    @field_validator("registry_url")
    @classmethod
    def _check_urls(cls, urls: str) -> str:
        for url in map(urlsplit, urls.replace(",", " ").split()):
            if "@" in url.netloc:
                raise ValueError("give credentials as registry_username and registry_password")
            if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
                raise ValueError("a registry's address is like https://registry:8081")
        return urls.strip()

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if sum(map(bool, (self.registry_url, self.avro_file, self.protobuf_file))) > 1:
            raise ValueError("give only one of registry_url, avro_file and protobuf_file")
        for first, second in (
            ("protobuf_file", "protobuf_message"),
            ("registry_username", "registry_password"),
            ("ssl_certificate_file", "ssl_key_file"),
        ):
            if bool(getattr(self, first)) != bool(getattr(self, second)):
                raise ValueError(f"{first} and {second} go together")
        if self.registry_token and self.registry_username:
            raise ValueError("give registry_token or registry_username, not both")
        return self
