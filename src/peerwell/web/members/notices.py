"""What a member gets in place of their page. Whatever the reason, help comes first."""

import logging

from fastapi import Request
from fastapi.responses import HTMLResponse

from peerwell.records import Help
from peerwell.web.members.area import EMBED, HOME, read_member_cookie, remember_place
from peerwell.web.rendering import render

log = logging.getLogger(__name__)


def notice(request: Request, status: int, message: str, **context: bool) -> HTMLResponse:
    """A session that has run out is renewed through the forum, unless that would take help away."""
    help_ = _help(request)
    renewing = not help_ and status in (200, 403) and _has_lapsed(request)
    shown = "Checking that you are still signed in to the forum…" if renewing else message
    response = render(request, "members/notice.html", status, message=shown, help=help_, **context)
    if renewing:  # a redirect would be blocked after the search form, which may lead only here
        response.headers["Refresh"] = f"0; url={HOME}/sign-in?quiet=true"
        remember_place(request, response)
    return response


def _has_lapsed(request: Request) -> bool:
    return bool(
        request.method == "GET"
        and request.scope["path"] in (HOME, EMBED)
        and request.app.state.connect_secret
        and read_member_cookie(request)
        and not request.state.member
    )


def _help(request: Request) -> list[Help]:
    if not (query := request.query_params.get("q", "").strip()):
        return []
    try:
        found: list[Help] = request.app.state.community.search_help(query)
    except Exception:  # this may be the page for that very fault
        log.exception("A member's search could not be checked for danger.")
        return []
    return found
