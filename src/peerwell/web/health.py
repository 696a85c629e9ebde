"""A word or two for a monitor. Anyone may ask, so it says nothing about the community."""

import sqlite3

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from peerwell.web.access import JobWorker, OpenCommunity, Visitors

router = APIRouter()


@router.get("/health", dependencies=[Visitors])
def health(community: OpenCommunity, worker: JobWorker) -> JSONResponse:
    try:
        well = worker.healthy and not community.faults()
        quick = {"screening": "quick"} if community.safety.screening.judges.awaited else {}
        return JSONResponse({"status": "ok" if well else "degraded"} | quick)
    except sqlite3.Error:
        return JSONResponse({"status": "down"}, 503)
