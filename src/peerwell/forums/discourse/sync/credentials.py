"""The API key and the webhook secret, which are read when needed and never kept."""

import os
import re
from pathlib import Path

from peerwell.errors import InputError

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


def key_headers() -> dict[str, str]:
    if not (key := read_secret(KEY)):
        return {}
    user = os.fsencode(os.environ.get(USER) or "system")
    for variable, value in ((KEY, key), (USER, user)):
        if not re.fullmatch(rb"[!-~]+", value):  # an HTTP library's own error would quote it
            raise InputError(f"{variable} must be one word in ASCII. Copy it from the forum again.")
    return {"Api-Key": key.decode(), "Api-Username": user.decode()}
