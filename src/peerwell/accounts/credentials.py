"""What accounts and API keys have in common: a name that people type, and a random token."""

import hashlib
import secrets

from peerwell.errors import InputError

MAX_NAME_LENGTH = 80


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token_hash(token: str) -> str:
    """A token has 256 random bits, so a fast hash is enough to keep it from being read back."""
    return hashlib.sha256(token.encode()).hexdigest()


def clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"Give a name of 1 to {MAX_NAME_LENGTH} printable characters.")
    return name
