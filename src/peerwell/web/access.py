"""Who may use a route. Every route names one of these rules, or the app will not start."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request, params
from fastapi.routing import RouteContext

from peerwell.accounts.keys import Scope
from peerwell.accounts.member_sessions import ForumUser
from peerwell.accounts.staff import Account, Role
from peerwell.community import Community
from peerwell.jobs import Worker
from peerwell.web.sessions import check_csrf

READING_ROLES = (Role.ADMIN, Role.MODERATOR)

_SIGN_IN = "Sign in to see threads, groups and people picked for you."
_NOT_SAVED = "Your session has ended, so that was not saved. Sign in, then try again."


@dataclass(frozen=True, slots=True)
class Rule:
    """Admits staff with one of `roles` and keys with one of `scopes`, or else `members` alone.

    FastAPI reads a declared body before it runs any dependency. So a route that takes a large
    one declares none, names `max_body` here, and reads it once the caller has been admitted.
    """

    roles: tuple[Role, ...] = ()
    scopes: tuple[Scope, ...] = ()
    max_body: int | None = None
    signed_out: bool = False
    members: bool = False

    async def __call__(self, request: Request) -> None:
        account, key = request.state.account, request.state.api_key
        if self.members:
            if not request.state.member:
                raise HTTPException(403, _SIGN_IN if request.method == "GET" else _NOT_SAVED)
        elif key:
            if not set(key.scopes) & set(self.scopes):
                raise HTTPException(403, f"This needs a key with the scope {_either(self.scopes)}.")
        elif not (self.signed_out or (account and account.role in self.roles)):
            raise HTTPException(403, f"This is only for staff with the role {_either(self.roles)}.")
        if self.max_body:
            request.state.max_body = self.max_body
        if not key:  # a browser never adds a key to a request by itself
            await check_csrf(request)


def allow(
    *roles: Role, scopes: Iterable[Scope] = (), max_body: int | None = None
) -> params.Depends:
    return params.Depends(Rule(roles, tuple(scopes), max_body))


def rules_of(route: RouteContext) -> list[Rule]:
    dependencies = [item.dependency for item in getattr(route, "dependencies", ())]
    return [dependency for dependency in dependencies if isinstance(dependency, Rule)]


def home(account: Account) -> str:
    """Where an account lands. Labellers see only what they are given to label."""
    return "/" if account.role in READING_ROLES else "/labelling"


def _either(names: Iterable[str]) -> str:
    return " or ".join(names)


async def _community(request: Request) -> Community:
    community: Community = request.app.state.community
    return community


async def _member(request: Request) -> ForumUser:
    member: ForumUser = request.state.member
    return member


async def _worker(request: Request) -> Worker:
    worker: Worker = request.app.state.worker
    return worker


Admins = allow(Role.ADMIN)
Readers = allow(*READING_ROLES)
AnyStaff = allow(*Role)
Members = params.Depends(Rule(members=True))  # only below members.area.HOME
Visitors = params.Depends(Rule(signed_out=True))  # also list the path in guard.OPEN_PATHS

OpenCommunity = Annotated[Community, Depends(_community)]
SignedInMember = Annotated[ForumUser, Depends(_member)]
JobWorker = Annotated[Worker, Depends(_worker)]
