"""Proof: Peerwell beside the forum's own lists, on this community's history."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.recommend.ranking.proof import last_proof
from peerwell.web.access import Admins, JobWorker, OpenCommunity, Readers
from peerwell.web.rendering import render

router = APIRouter(prefix="/proof", include_in_schema=False)


@router.get("", dependencies=[Readers])
def proof(request: Request, community: OpenCommunity, worker: JobWorker) -> Response:
    # Read first: a replay that ends in between then costs one more poll, not a stale page.
    replaying = worker.is_due("proof")
    last = last_proof(community.database)
    return render(
        request,
        "suggestions/proof.html",
        replaying=replaying,
        job=worker.latest("proof"),
        made_at=last and last.made_at,
        results=last.results if last else [],
    )


@router.post("/run", dependencies=[Admins])
def run(worker: JobWorker) -> Response:
    worker.request("proof")
    return RedirectResponse("/proof", 303)
