"""The members' part of the site: the only place where their cookie counts, and staff's does not."""

import re
from urllib.parse import quote, unquote, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from peerwell.web.sessions import cookie_name, site_address

HOME = "/for-you"
EMBED = f"{HOME}/embed"

_HOST = re.compile(r"[\w.:\[\]-]+", re.ASCII)
_PLACE_SECONDS, _LONGEST_PLACE = 60, 3000


def in_member_area(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith(f"{HOME}/")


def read_member_cookie(request: Request, purpose: str = "member") -> str:
    return request.cookies.get(f"{cookie_name(request)}_{purpose}", "")


def set_member_cookie(
    request: Request,
    response: Response,
    token: str,
    purpose: str = "member",
    max_age: int | None = None,
) -> None:
    """An empty token removes it. Being Lax, it enters a frame only from the same site."""
    response.set_cookie(
        f"{cookie_name(request)}_{purpose}",
        token,
        max_age=max_age if token else 0,
        path=HOME,
        httponly=True,
        samesite="lax",
        secure=site_address(request).startswith("https:"),
    )


def remember_place(request: Request, response: Response) -> None:
    """In the browser, since the address may hold a search, which the forum must not see."""
    place = quote(f"{request.scope['path']}?{request.url.query}".rstrip("?"), safe="")
    if len(place) <= _LONGEST_PLACE:
        set_member_cookie(request, response, place, "place", _PLACE_SECONDS)


def back_to_place(request: Request) -> RedirectResponse:
    place = unquote(read_member_cookie(request, "place"))
    response = RedirectResponse(place if place.partition("?")[0] in (HOME, EMBED) else HOME, 303)
    for purpose in ("place", "nonce"):
        set_member_cookie(request, response, "", purpose)
    return response


def frame_ancestor(forum_url: str) -> str:
    """The forum's origin as a security policy names it, or nobody if it cannot be named."""
    parts = urlsplit(forum_url)
    return f"{parts.scheme}://{parts.netloc}" if _HOST.fullmatch(parts.netloc) else "'none'"
