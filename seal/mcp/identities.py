"""The two test callers, and the issuer that mints their tokens when none are configured."""

import base64
import json
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jwt import PyJWK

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
    def _jwk(self) -> dict[str, Any]:
        from cryptography.hazmat.primitives.asymmetric import rsa
        from jwt.algorithms import RSAAlgorithm

        key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        return {**RSAAlgorithm.to_jwk(key, as_dict=True), "kid": KEY_ID, "alg": "RS256", "use": "sig"}

    @cached_property
    def _key(self) -> "PyJWK":
        from jwt import PyJWK

        return PyJWK(self._jwk)

    def mint(self, name: str, **overrides: object) -> str:
        import jwt

        expiry = int(time.time()) + 86_400
        claims = {"iss": self.url, "sub": f"seal-user-{name}", "aud": self.audience, "exp": expiry}
        return jwt.encode({**claims, **overrides}, self._key, "RS256", {"kid": KEY_ID})

    def key_set(self) -> dict[str, Any]:
        return {"keys": [{name: self._jwk[name] for name in ("kty", "kid", "alg", "use", "n", "e")}]}
