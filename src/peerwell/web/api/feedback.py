"""The API's operations on requests to help, and other feedback. Docstrings are published."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Query, Request

from peerwell.accounts.keys import Scope
from peerwell.recommend.helping.workload import RequestOutcomes
from peerwell.records import Offer, Restriction, Suggestion
from peerwell.web.access import READING_ROLES, OpenCommunity, allow

router = APIRouter()

Recorders = allow(*READING_ROLES, scopes=[Scope.FEEDBACK])
Safeguarders = allow(*READING_ROLES, scopes=[Scope.BARS])

Member = Annotated[str, Body(description="A member's id.")]
Undo = Annotated[bool, Body(description="Lift it again.")]
InAdvance = Annotated[bool, Body(description="Accept the id of someone who has not posted yet.")]


@dataclass(frozen=True)
class Recorded:
    recorded: bool = True


@dataclass(frozen=True)
class Proposal:
    thread: str
    helpers: list[Suggestion]


@router.post("/impressions", dependencies=[Recorders])
def record_impressions(
    community: OpenCommunity,
    member: Member,
    groups: Annotated[list[str], Body(max_length=100, description="The groups' ids.")],
) -> Recorded:
    """Note that a member was shown these suggested groups."""
    community.feedback.record_impressions(member, groups)
    return Recorded()


@router.post("/help-requests", dependencies=[Recorders])
def record_request(
    request: Request,
    community: OpenCommunity,
    thread: Annotated[str, Body(description="A thread's id.")],
    member: Member,
) -> Recorded:
    """Call this before asking a member to answer a thread. If it is refused, do not ask."""
    asker = request.state.api_key or request.state.account
    community.feedback.record_request(thread, member, by=asker.name)
    return Recorded()


@router.get("/suggestions/helpers", dependencies=[allow(*READING_ROLES, scopes=[Scope.SUGGEST])])
def propose_helpers(community: OpenCommunity) -> list[Proposal]:
    """Helpers for every waiting thread, longest wait first. All of them may be asked."""
    return [Proposal(*item) for item in community.propose_helpers().items()]


@router.get("/help-requests/outcomes", dependencies=[Recorders])
def request_outcomes(
    community: OpenCommunity,
    days: Annotated[int, Query(description="How many days to look back.")] = 90,
) -> RequestOutcomes:
    """How many requests to help led to a reply."""
    return community.feedback.outcomes(days)


@router.post("/dismissals", dependencies=[Recorders])
def dismiss(
    community: OpenCommunity,
    member: Member,
    kind: Annotated[Offer, Body(description="threads, groups or people.")],
    item: Annotated[str, Body(description="The id of the thread, group or person.")],
) -> Recorded:
    """Never suggest this item to this member again."""
    community.feedback.dismiss(member, kind, item)
    return Recorded()


@router.post("/opt-outs", dependencies=[Recorders])
def opt_out(
    community: OpenCommunity, member: Member, undo: Undo = False, in_advance: InAdvance = False
) -> Recorded:
    """At their own wish, suggest a member to nobody."""
    community.feedback.opt_out(member, undo=undo, in_advance=in_advance)
    return Recorded()


@router.post("/bars", dependencies=[Safeguarders])
def bar(
    community: OpenCommunity, member: Member, undo: Undo = False, in_advance: InAdvance = False
) -> Recorded:
    """Suggest a member to nobody, and nobody to them."""
    community.feedback.bar(member, undo=undo, in_advance=in_advance)
    return Recorded()


@router.get("/restrictions", dependencies=[Safeguarders])
def list_restrictions(community: OpenCommunity) -> list[Restriction]:
    """The opt-outs and bars in force, newest first."""
    return community.feedback.restrictions()
