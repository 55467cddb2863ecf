"""Certificates. All derive from one secret, so that every operator that holds it issues interchangeable ones."""

import hmac
from datetime import UTC, datetime, timedelta
from functools import cached_property

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from graphfarm_proto import DRONE_HOST, OPERATOR_HOST
from graphfarm_proto.control_pb2 import Credentials

_AUTHORITY_LIFE = timedelta(days=3650)
_LIFE = timedelta(days=365)
_RENEW_AFTER = timedelta(days=30)
_CLOCK_SKEW = timedelta(days=1)


class Trust:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @cached_property
    def authority(self) -> str:
        """By this a drone knows the operator."""
        return self._credentials("operator", OPERATOR_HOST).authority.decode()

    @cached_property
    def fingerprint(self) -> str:
        """Tells this installation from others that share a volume."""
        return self._derive("fingerprint").hex()[:8]

    def server_credentials(self) -> grpc.ServerCredentials:
        issued_at = datetime.now(UTC)

        def issue() -> grpc.ServerCertificateConfiguration:
            ours = self._credentials("operator", OPERATOR_HOST)
            return grpc.ssl_server_certificate_configuration([(ours.key, ours.certificate)])

        def renew_if_due() -> grpc.ServerCertificateConfiguration | None:
            nonlocal issued_at
            if datetime.now(UTC) - issued_at < _RENEW_AFTER:
                return None
            issued_at = datetime.now(UTC)
            return issue()

        return grpc.dynamic_ssl_server_credentials(issue(), renew_if_due)  # type: ignore[arg-type]

    def run_credentials(self, uid: str) -> Credentials:
        return self._credentials(f"run {uid}", DRONE_HOST)

    def ticket(self, drone: str, uid: str) -> bytes:
        return self._derive(f"ticket {drone} {uid}")

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(), "sha256")

    def _credentials(self, circle: str, host: str) -> Credentials:
        signer = ec.derive_private_key(int.from_bytes(self._derive(f"authority {circle}")[:31]) + 1, ec.SECP256R1())
        key = ec.generate_private_key(ec.SECP256R1())

        def sign(name: str, subject: ec.EllipticCurvePrivateKey, life: timedelta, role: x509.ExtensionType) -> bytes:
            now = datetime.now(UTC)
            builder = x509.CertificateBuilder(
                issuer_name=_name("graphfarm authority"),
                subject_name=_name(name),
                public_key=subject.public_key(),
                serial_number=x509.random_serial_number(),
                not_valid_before=now - _CLOCK_SKEW,
                not_valid_after=now + life,
            )
            certificate = builder.add_extension(role, critical=True).sign(signer, hashes.SHA256())
            return certificate.public_bytes(serialization.Encoding.PEM)

        return Credentials(
            authority=sign("graphfarm authority", signer, _AUTHORITY_LIFE, x509.BasicConstraints(True, 0)),
            certificate=sign(host, key, _LIFE, x509.SubjectAlternativeName([x509.DNSName(host)])),
            key=key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            ),
        )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
