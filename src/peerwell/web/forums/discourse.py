"""Where Discourse sends its events."""

from fastapi import APIRouter, HTTPException, Request, params
from starlette.concurrency import run_in_threadpool

from peerwell.web.access import JobWorker, OpenCommunity, Rule

_MAX_EVENT_BYTES = 4 * 1024**2

router = APIRouter()


class _Signed(Rule):
    """Admits a body that bears the forum's signature. No account or key can stand in for it."""

    async def __call__(self, request: Request) -> None:
        request.state.max_body = _MAX_EVENT_BYTES
        signature = request.headers.get("x-discourse-event-signature")
        sync = request.app.state.community.sync
        if not (signature and sync.is_signed(await request.body(), signature)):
            raise HTTPException(
                403,
                "The webhook's secret must match the one on the Connect page, or "
                "PEERWELL_DISCOURSE_WEBHOOK_SECRET.",
            )


@router.post("/webhooks/discourse", dependencies=[params.Depends(_Signed())])
async def receive_event(
    request: Request, community: OpenCommunity, worker: JobWorker
) -> dict[str, bool]:
    event = request.headers.get("x-discourse-event", "")
    sender = request.headers.get("x-discourse-instance", "")
    await run_in_threadpool(community.sync.receive, event, await request.body(), sender)
    worker.wake()
    return {"received": True}
