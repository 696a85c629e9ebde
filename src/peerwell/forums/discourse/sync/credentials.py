"""The API key and the webhook secret. The environment overrides what was typed in the browser."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from peerwell.errors import InputError
from peerwell.forums import saved
from peerwell.store.database import Database
from peerwell.store.vault import Vault

KEY = "PEERWELL_DISCOURSE_KEY"
USER = "PEERWELL_DISCOURSE_USER"
WEBHOOK_SECRET = "PEERWELL_DISCOURSE_WEBHOOK_SECRET"


def read_secret(variable: str) -> bytes:
    """From the variable, or else from the file that VARIABLE_FILE names. Empty if there is none."""
    if value := os.environ.get(variable, "").strip():
        return os.fsencode(value)
    if not (path := os.environ.get(f"{variable}_FILE")):
        return b""
    try:
        return Path(path).expanduser().read_bytes().strip()
    except OSError as error:  # the path is left out, in case it is the secret itself
        raise InputError(f"Cannot read the file in {variable}_FILE: {error.strerror}.") from None


def saved_key(database: Database) -> dict[str, str]:
    found = saved.load(database)
    user = found.fields.get("user", "") if found else ""
    return {"key": Vault(database).get(saved.secret_name("key")), "user": user}


def key_headers(typed: Mapping[str, str]) -> dict[str, str]:
    if not (key := read_secret(KEY) or typed.get("key", "").strip().encode()):
        return {}
    user = os.fsencode(os.environ.get(USER) or typed.get("user") or "system")
    for variable, value in ((KEY, key), (USER, user)):
        if not re.fullmatch(rb"[!-~]+", value):  # an HTTP library's own error would quote it
            own = "The API key" if variable == KEY else "The key’s user"
            name = (
                f"{own} ({variable})" if os.environ.keys() & {variable, f"{variable}_FILE"} else own
            )
            raise InputError(f"{name} must be one word in ASCII. Copy it from the forum again.")
    return {"Api-Key": key.decode(), "Api-Username": user.decode()}
