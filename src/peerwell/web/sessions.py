"""The session cookie, and the token that ties a form to it.

A visitor who has not signed in gets a random cookie too, so the sign-in form has a token.
"""

import hmac

from fastapi import HTTPException, Request, Response

from peerwell.accounts.staff import SESSION_LIFE

_SAFE_METHODS = {"GET", "HEAD"}


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, so two sites on one machine need two names."""
    port = request.url.port
    return f"peerwell_{port}" if port else "peerwell"


def read_cookie(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def set_cookie(request: Request, response: Response, token: str) -> None:
    response.set_cookie(
        cookie_name(request),
        token,
        max_age=int(SESSION_LIFE.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=site_address(request).startswith("https:"),
    )


def site_address(request: Request) -> str:
    """The address that people use, which behind a proxy is not the server's own."""
    named: str = request.state.site_url or request.app.state.public_url
    return named or str(request.base_url).rstrip("/")


def csrf_token(cookie: str) -> str:
    return hmac.new(cookie.encode(), b"csrf", "sha256").hexdigest() if cookie else ""


async def check_csrf(request: Request) -> None:
    """Refuse a write unless it comes from one of this site's own pages."""
    if request.method in _SAFE_METHODS:
        return
    expected = request.state.csrf_token
    if expected and request.headers.get("sec-fetch-site") not in ("cross-site", "same-site"):
        given = request.headers.get("x-csrf-token")
        if given is None:
            form = await request.form(max_files=1, max_fields=1000)  # a tick for each board
            given = str(form.get("csrf_token", ""))
        if hmac.compare_digest(given.encode(), expected.encode()):
            return
    raise HTTPException(
        403, "This form is out of date or came from another site. Reload the page and try again."
    )
