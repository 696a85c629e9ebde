"""What every request meets before a route sees it, and before its body is read."""

import logging
import re
from collections.abc import Collection
from urllib.parse import quote, urlencode

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from peerwell.accounts.facade import Accounts
from peerwell.accounts.request_rate import Caller
from peerwell.web.addresses import host_of
from peerwell.web.members.area import in_member_area, read_member_cookie
from peerwell.web.refusals import SECURITY_HEADERS, content_policy, is_api, refuse
from peerwell.web.sessions import csrf_token, read_cookie

access_log = logging.getLogger("peerwell.access")

OPEN_PATHS = {
    "/health",
    "/opt-out",
    "/sign-in",
    "/sign-in/link",
    "/sign-in/invitation",
    "/webhooks/discourse",
}
MAX_FORM_BYTES = 64 * 1024

_WRONG_HOST = (
    "Peerwell does not answer to this host name. "
    "Use the address it printed. There an admin can enter this one under Admin, Settings, "
    "or name it with: peerwell serve --url ADDRESS"
)


class Guard:
    """Checks the Host header, finds who is asking, turns strangers away, limits rate and body."""

    def __init__(self, app: ASGIApp, accounts: Accounts, hosts: Collection[str]) -> None:
        self._app, self._accounts = app, accounts
        self._hosts = {f"[{host}]" if ":" in host else host for host in map(str.lower, hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        request.state.account = request.state.api_key = request.state.member = None
        request.state.framed_by = "'none'"
        request.state.csrf_token = request.state.site_url = ""
        request.state.max_body = MAX_FORM_BYTES
        respond = await self._refusal(request) or self._app
        await respond(scope, _limited(request, receive), _with_headers(request, send))

    async def _refusal(self, request: Request) -> Response | None:
        host = re.sub(r":\d{1,5}\Z", "", request.headers.get("host", "")).lower()
        if host not in self._hosts:
            site = await run_in_threadpool(lambda: request.app.state.community.settings.site_url)
            if not host or host != host_of(site):
                return PlainTextResponse(_WRONG_HOST, 400)
            request.state.site_url = site.rstrip("/")
        if _is_static(request):
            return None
        if _bearer(request) is not None:  # one look-up, which takes less than a change of thread
            return self._admit(request)
        return await run_in_threadpool(self._admit, request)

    def _admit(self, request: Request) -> Response | None:
        for_members = in_member_area(request)  # where each route's rule turns strangers away
        (self._identify_member if for_members else self._identify)(request)
        if (caller := _caller(request)) is None:
            is_open = for_members or request.scope["path"] in OPEN_PATHS
            return None if is_open else _ask_to_sign_in(request)
        if seconds := self._accounts.rate.wait(caller):
            message = f"That is too many requests for one minute. Try again in {seconds} s."
            return refuse(request, 429, message, {"Retry-After": str(seconds)})
        return None

    def _identify_member(self, request: Request) -> None:
        if request.app.state.connect_secret and (cookie := read_member_cookie(request)):
            request.state.member = self._accounts.members.find(cookie)
            request.state.csrf_token = csrf_token(cookie)

    def _identify(self, request: Request) -> None:
        if (key := _bearer(request)) is not None:
            request.state.api_key = self._accounts.keys.find(key)
        elif cookie := read_cookie(request):
            request.state.account = self._accounts.staff.in_session(cookie)
            request.state.csrf_token = csrf_token(cookie)


def _bearer(request: Request) -> str | None:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if is_api(request) and scheme.lower() == "bearer" else None


def _caller(request: Request) -> Caller | None:
    state = request.state
    if state.api_key:
        return "key", state.api_key.name
    if state.account:
        return "staff", state.account.name
    return ("member", state.member.id) if state.member else None


def _is_static(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/static/")


def _ask_to_sign_in(request: Request) -> Response:
    if is_api(request):
        message = "Send a valid API key in the header 'Authorization: Bearer KEY'."
        return refuse(request, 401, message, {"WWW-Authenticate": "Bearer"})
    if "hx-request" in request.headers:  # or htmx would put the sign-in page inside this one
        return Response(status_code=401, headers={"HX-Redirect": "/sign-in"})
    query = request.scope["query_string"].decode("latin-1")
    wanted = quote(request.scope["path"]) + (f"?{query}" if query else "")
    if request.method != "GET" or wanted == "/":
        return RedirectResponse("/sign-in", 303)
    return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)


def _limited(request: Request, receive: Receive) -> Receive:
    """The limit is looked up at each read, since a rule raises it for those it admits."""
    length = request.headers.get("content-length", "")
    declared = int(length) if length.isdecimal() else 0
    received = 0

    def check(size: int) -> None:
        if size > (limit := request.state.max_body):
            raise HTTPException(413, f"That is too large. The limit here is {as_size(limit)}.")

    async def receive_within_limit() -> Message:
        nonlocal received
        check(declared)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return receive_within_limit


def as_size(size: int) -> str:
    power = (size.bit_length() - 1) // 10
    return f"{size / 1024**power:g} {('bytes', 'KB', 'MB', 'GB')[power]}"


def _with_headers(request: Request, send: Send) -> Send:
    path, static = quote(request.scope["path"]), _is_static(request)

    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(SECURITY_HEADERS)
            headers["Content-Security-Policy"] = content_policy(request.state.framed_by)
            if static:
                headers["Cache-Control"] = "no-cache"
            # Never the query string, which holds sign-in tokens and what people search for.
            caller = request.state.account or request.state.api_key
            name = caller.name if caller else "-"
            access_log.info("%s %s %s %s", message["status"], request.method, path, name)
        await send(message)

    return send_with_headers
