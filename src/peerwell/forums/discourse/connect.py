"""DiscourseConnect, with the forum as the provider of identities."""

import hmac
import time
from base64 import b64decode, b64encode
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from peerwell.accounts.credentials import token_hash
from peerwell.accounts.member_sessions import ForumUser
from peerwell.errors import InputError
from peerwell.forums.discourse.sync.credentials import read_secret

SECRET_VARIABLE = "PEERWELL_CONNECT_SECRET"
NONCE_SECONDS = 600
SHORTEST_SECRET = 16

STALE = "That sign-in is too old, was used already, or began in another browser. Please try again."


class Answer(NamedTuple):
    user: ForumUser
    nonce: str
    expires_at: float


def connect_secret() -> bytes:
    """The secret shared with the forum. Empty if members are not to sign in."""
    secret = read_secret(SECRET_VARIABLE)
    # Every visitor is handed a signed request, against which a short secret could be guessed.
    if 0 < len(secret) < SHORTEST_SECRET:
        raise InputError(
            f"{SECRET_VARIABLE} needs at least {SHORTEST_SECRET} characters. "
            "Make one with: openssl rand -hex 32"
        )
    return secret


def sign_in_address(
    forum_url: str, secret: bytes, browser: str, return_url: str, quiet: bool = False
) -> str:
    """Where to send the browser that holds the random token `browser`. `quiet` shows no form.

    The nonce names its own expiry and browser, and comes back under the forum's signature.
    So a stranger who starts a sign-in makes Peerwell store nothing.
    """
    nonce = f"{int(time.time()) + NONCE_SECONDS}-{token_hash(browser)}"
    fields = {"nonce": nonce, "return_sso_url": return_url} | ({"prompt": "none"} if quiet else {})
    payload = b64encode(urlencode(fields).encode()).decode()
    query = urlencode({"sso": payload, "sig": _signature(secret, payload)})
    return f"{forum_url.rstrip('/')}/session/sso_provider?{query}"


def read_answer(secret: bytes, browser: str, payload: str, signature: str) -> Answer | None:
    """Who the forum says this is, or None for nobody. The caller must still spend the nonce."""
    if not hmac.compare_digest(signature.encode(), _signature(secret, payload).encode()):
        raise InputError("That sign-in did not come from the forum. Please try again.")
    fields = dict(parse_qsl(b64decode(payload).decode()))
    nonce = fields.get("nonce", "")
    expiry, _, holder = nonce.partition("-")
    if not (browser and expiry.isdecimal() and holder == token_hash(browser)):
        raise InputError(STALE)
    if fields.get("failed") == "true":
        return None
    if not (fields.get("external_id") and fields.get("username")):
        raise InputError("The forum did not say who you are. Sign in there, then try again.")
    return Answer(ForumUser(fields["external_id"], fields["username"]), nonce, int(expiry))


def _signature(secret: bytes, payload: str) -> str:
    return hmac.new(secret, payload.encode(), "sha256").hexdigest()
