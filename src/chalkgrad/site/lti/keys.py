"""What the site signs with: an RSA key for LMSs, and a secret for the passes that only the site itself reads."""

import secrets
import time
from functools import cached_property
from pathlib import Path
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from chalkgrad.site.store import load, save

# What was signed just before a rotation may still be on its way.
_OLD_KEY_SECONDS = 3600


def _new_key() -> dict[str, Any]:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    return {**RSAAlgorithm.to_jwk(key, as_dict=True), "kid": secrets.token_hex(8), "alg": "RS256", "use": "sig"}


def _public(key: dict[str, Any]) -> dict[str, str]:
    return {name: key[name] for name in ("kty", "n", "e", "kid", "alg", "use")}


class Keys:
    """Made on first use."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "keys.json"
        self._saved = load(self._path)

    def _get(self, name: str) -> Any:
        if not self._saved:
            self._save({"key": _new_key(), "secret": secrets.token_hex(32), "old": None})
        return self._saved[name]

    def _save(self, keys: dict[str, Any]) -> None:
        save(self._path, keys)
        self._path.chmod(0o600)
        self._saved = keys

    @cached_property
    def _private(self) -> jwt.PyJWK:
        """Loading an RSA key tests it, which takes far longer than signing."""
        return jwt.PyJWK(self._get("key"))

    def public_keys(self) -> list[dict[str, str]]:
        old = self._get("old")
        return [_public(self._get("key")), *([old["key"]] if old and old["until"] > time.time() else [])]

    def rotate(self) -> None:
        old = {"key": _public(self._get("key")), "until": time.time() + _OLD_KEY_SECONDS}
        self._save(self._saved | {"key": _new_key(), "old": old})
        vars(self).pop("_private", None)

    def sign(self, claims: dict[str, Any], seconds: int) -> str:
        now = int(time.time())
        claims = {"iat": now, "exp": now + seconds, **claims}
        return jwt.encode(claims, self._private.key, "RS256", {"kid": self._private.key_id})

    def make_pass(self, purpose: str, expires: float, **claims: str) -> str:
        return jwt.encode({"aud": purpose, "exp": int(expires), **claims}, self._get("secret"), "HS256")

    def read_pass(self, purpose: str, token: str) -> dict[str, Any]:
        """Nothing, if it is forged, has expired or is for something else."""
        try:
            return jwt.decode(token, self._saved["secret"], ["HS256"], audience=purpose) if self._saved else {}
        except jwt.PyJWTError:
            return {}
