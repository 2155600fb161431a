"""The `kafka.ssl` settings, for Python's own TLS."""

import ssl

from stream_gmm.settings.kafka import KafkaSettings

from .client import UnusableSecurity


def tls_context(settings: KafkaSettings, *, system_too: bool = False) -> ssl.SSLContext:
    """A named authority replaces the system's, unless `system_too`."""
    try:
        context = ssl.create_default_context(cafile=settings.ssl_ca_file)
        if settings.ssl_ca_file:
            # Python 3.13 refuses an authority that lacks a key usage, as those of a plain
            # `openssl req -x509` do. Java and librdkafka take it, and the user chose it by name.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if system_too:
                context.load_default_certs()
        if settings.ssl_certificate_file:
            password = settings.ssl_key_password.get_secret_value()
            context.load_cert_chain(settings.ssl_certificate_file, settings.ssl_key_file, password)
    except ssl.SSLError as error:
        raise UnusableSecurity(error) from None
    return context
