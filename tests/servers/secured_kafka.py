"""Apache Kafka with TLS and SASL, which denies its users whatever no ACL allows."""

import subprocess

from confluent_kafka.admin import (
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from tests.servers.kafka import TEST_CONFIG, LocalKafka
from tests.servers.process import free_port

USER, PASSWORD = "topicwire", 'made/up+"pass=word#7'
_EVERY_ACL = AclBindingFilter(
    ResourceType.ANY, None, ResourcePatternType.ANY, None, None, AclOperation.ANY, AclPermissionType.ANY
)
_LOGIN_MODULES = {
    "scram-sha-512": "scram.ScramLoginModule required;",
    # Kafka's own validator for tests takes any token that is not signed.
    "oauthbearer": 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";',
}


def make_certificate(folder, name):
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", f"/CN={name}", "-days", "2"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


class SecuredKafka(LocalKafka):
    """`address` is the test's own way in, as a superuser. The service gets `sasl_address` or `tls_address`."""

    def __init__(self, folder):
        self.sasl_address, self.tls_address = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
        self.certificate, key = make_certificate(folder, "broker")
        self.client_certificate, self.client_key = make_certificate(folder, USER)
        (folder / "keystore.pem").write_text(key.read_text() + self.certificate.read_text())
        config = {
            "allow.everyone.if.no.acl.found": "false",
            "super.users": "User:ANONYMOUS",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
            "sasl.enabled.mechanisms": ",".join(_LOGIN_MODULES).upper(),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "keystore.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.client_certificate,
            "ssl.client.auth": "required",
            "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
        }
        for mechanism, module in _LOGIN_MODULES.items():
            name = f"listener.name.sasl_ssl.{mechanism}.sasl.jaas.config"
            config[name] = f"org.apache.kafka.common.security.{module}"
        super().__init__(folder, TEST_CONFIG | config, {"SASL_SSL": self.sasl_address, "SSL": self.tls_address})

    def start(self):
        super().start()
        self._admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        credential = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        user = UserScramCredentialUpsertion(USER, credential, PASSWORD.encode())
        self._admin.alter_user_scram_credentials([user])[USER].result()
        return self

    @property
    def login(self):
        return {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": self.certificate,
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": USER,
            "sasl.password": PASSWORD,
        }

    def acls(self):
        return self._admin.describe_acls(_EVERY_ACL).result()

    def allow_only(self, bindings):
        (removal,) = self._admin.delete_acls([_EVERY_ACL]).values()
        removal.result()
        for future in self._admin.create_acls(bindings).values() if bindings else ():
            future.result()
