"""The test broker with two more listeners: TLS that asks for a client certificate, and SASL over TLS."""

from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization as pem

from tests.brokers.kafka import Broker

USER, PASSWORD = "desk", "a-password-to-keep-out-of-logs"


class SecureBroker(Broker):
    def __init__(self, folder):
        authority = trustme.CA()
        self.ca_file, self.client_file, keystore = (Path(folder, f"{name}.pem") for name in ("ca", "client", "broker"))
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("client.test").private_key_and_cert_chain_pem.write_to_path(self.client_file)
        own = authority.issue_cert("127.0.0.1")
        key = pem.load_pem_private_key(own.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())  # as Kafka wants it
        keystore.write_bytes(pkcs8 + own.cert_chain_pems[0].bytes())
        modules = "org.apache.kafka.common.security"
        properties = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
            "listener.name.tls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl.plain.sasl.jaas.config": (
                f'{modules}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            "listener.name.sasl.scram-sha-512.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
        }
        super().__init__(folder, listeners={"TLS": "SSL", "SASL": "SASL_SSL"}, properties=properties)
        self.format("--add-scram", f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]")
