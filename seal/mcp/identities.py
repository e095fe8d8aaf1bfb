"""The two test callers, and the issuer that mints their tokens when none are configured."""

import base64
import json
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

KEY_ID = "seal-mcp"


@dataclass(frozen=True)
class Identity:
    name: str
    token: str
    minted: bool

    @property
    def subject(self) -> str | None:
        subject = claims_of(self.token).get("sub")
        return subject if isinstance(subject, str) else None


def claims_of(token: str) -> dict[str, Any]:
    """What a JWT says of itself, unverified. Any other token says nothing."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    except (IndexError, ValueError):
        return {}
    return claims if isinstance(claims, dict) else {}


class Issuer:
    """Signs with a key that lives for one command. The stub publishes its public half."""

    def __init__(self, audience: str) -> None:
        self.audience = audience
        self.url = "https://seal-mcp.invalid"

    @cached_property
    def _key(self) -> "RSAPrivateKey":
        from cryptography.hazmat.primitives.asymmetric import rsa

        return rsa.generate_private_key(public_exponent=65537, key_size=2048)

    def mint(self, name: str, **overrides: object) -> str:
        import jwt

        expiry = int(time.time()) + 86_400
        claims = {"iss": self.url, "sub": f"seal-user-{name}", "aud": self.audience, "exp": expiry}
        return jwt.encode({**claims, **overrides}, self._key, "RS256", {"kid": KEY_ID})

    def key_set(self) -> dict[str, Any]:
        from jwt.algorithms import RSAAlgorithm

        public = RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        key = {"kty": "RSA", "kid": KEY_ID, "alg": "RS256", "use": "sig", "n": public["n"], "e": public["e"]}
        return {"keys": [key]}
