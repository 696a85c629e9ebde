"""Mentions: which conditions members write about, and whose. Totals only."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.errors import NotFoundError
from peerwell.mentions.report.export import rates_csv
from peerwell.mentions.report.showing import conclusions, hidden_note
from peerwell.text.times import day
from peerwell.web.access import Admins, JobWorker, OpenCommunity, Readers
from peerwell.web.charts import rates_over_time
from peerwell.web.rendering import render

router = APIRouter(prefix="/mentions", include_in_schema=False)


@router.get("", dependencies=[Readers])
def mentions(
    request: Request, community: OpenCommunity, worker: JobWorker, issue: str = ""
) -> Response:
    counting = worker.is_due("mentions")
    counted = community.mention_rates()
    rows = counted.report.rows if counted else []
    chosen = next((row for row in rows if row.issue == issue), rows[0] if rows else None)
    rates = {day(period.start): period.personal for period in chosen.periods} if chosen else {}
    return render(
        request,
        "mentions/mentions.html",
        counting=counting,
        job=worker.latest("mentions"),
        counted=counted,
        language_notice=community.safety.language_notice(),
        stale=counted and not counted.is_current(community.database),
        chosen=chosen,
        conclusions=counted and list(conclusions(counted.report)),
        hidden_note=counted and hidden_note(counted.report),
        chart=chosen and rates_over_time(f"Personal mentions: {chosen.issue}", rates),
    )


@router.get("/rates.csv", dependencies=[Readers])
def download(community: OpenCommunity) -> Response:
    if not (counted := community.mention_rates()):
        raise NotFoundError("The mentions have not been counted yet.")
    headers = {"Content-Disposition": 'attachment; filename="mention-rates.csv"'}
    return Response(rates_csv(counted.report), media_type="text/csv", headers=headers)


@router.post("/count", dependencies=[Admins])
def count(worker: JobWorker) -> Response:
    worker.request("mentions")
    return RedirectResponse("/mentions", 303)
