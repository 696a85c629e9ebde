"""Logs every change that staff or a key make, so that no route has to remember to."""

import json
import logging
from urllib.parse import parse_qsl

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from peerwell.errors import WorkspaceError
from peerwell.rights.audit_log import DECISIONS
from peerwell.rights.facade import Rights
from peerwell.safety.choices import SENSITIVITIES
from peerwell.web.guard import MAX_FORM_BYTES

log = logging.getLogger(__name__)

# The only fields that are ever kept. The first that a request has is its target.
_TARGETS = (
    "flag",
    "member",
    "post",
    "thread",
    "group",
    "site",
    "collection",
    "project",
    "screen",
    "theme",
    "name",
    "wording",
)
_UNDOING = ("true", "1", "on", "yes")
_LOGS_ITSELF = "/member/erase"  # in the erasure's own transaction, and only the first time


class Auditor:
    """Stands inside the guard, which finds who is asking."""

    def __init__(self, app: ASGIApp, rights: Rights) -> None:
        self._app, self._rights = app, rights

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        changes = scope["type"] == "http" and scope["method"] not in ("GET", "HEAD", "OPTIONS")
        if not (changes and (actor := _actor(Request(scope)))):
            await self._app(scope, receive, send)
            return
        body, succeeded = bytearray(), False

        async def receive_and_copy() -> Message:
            message = await receive()
            body.extend(message.get("body", b"")[: MAX_FORM_BYTES - len(body)])
            return message

        async def send_and_watch(message: Message) -> None:
            nonlocal succeeded
            if message["type"] == "http.response.start":
                succeeded = message["status"] < 400 and message["status"] != 307
            await send(message)

        try:
            await self._app(scope, receive_and_copy, send_and_watch)
        finally:
            if succeeded:  # after the answer, which must not wait for an import's write lock
                await run_in_threadpool(self._record, Request(scope), actor, bytes(body))

    def _record(self, request: Request, actor: str, body: bytes) -> None:
        if (action := request.scope["path"]) == _LOGS_ITSELF:
            return
        fields = _fields(request.headers.get("content-type", ""), body)
        fields |= getattr(request.state, "audited", {})  # from a route whose form has a file
        if (decision := str(fields.get("decision"))) in DECISIONS:
            action += f" {decision}"
        if (step := str(fields.get("sensitivity"))) in SENSITIVITIES:
            action += f" {step}"
        undone = str(fields.get("undo")).lower() in _UNDOING
        action += " (undo)" * undone
        try:
            self._rights.record(actor, action, _target(fields))
        except WorkspaceError as error:
            log.error("The audit log lacks %s by %s. %s", action, actor, error)
        self._rights.publish()


def _actor(request: Request) -> str:
    account, key = request.state.account, request.state.api_key
    return f"key {key.name}" if key else account.name if account else ""


def _fields(content_type: str, body: bytes) -> dict[str, object]:
    if content_type.startswith("application/x-www-form-urlencoded"):
        return dict(parse_qsl(body.decode(errors="replace")))
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):  # an upload, or too long to have been copied whole
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _target(fields: dict[str, object]) -> str:
    for name in _TARGETS:
        if isinstance(value := fields.get(name), str | int):
            return str(value) if name == "member" else f"{name} {value}"
    return ""
