"""Overview: how the community is doing, as charts."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.vitality.overview import Overview, Unit
from peerwell.web import charts
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)


@router.get("/overview")
def show_overview(request: Request, community: OpenCommunity, by: Unit = "week") -> HTMLResponse:
    figures, now = community.vitality.overview(by), community.now()
    drawn = _charts(figures, by) if figures else {}
    return render(
        request, "vitality/overview.html", figures=figures, charts=drawn, unit=by, now=now
    )


def _charts(figures: Overview, unit: Unit) -> dict[str, charts.Chart]:
    rows = figures.periods
    return {
        "posts": charts.counts_over_time("Posts", {row.period: row.posts for row in rows}, unit),
        "members": charts.counts_over_time(
            "Members who posted", {row.period: row.members for row in rows}, unit
        ),
        "waits": charts.shares_by_limit(
            "Threads answered within…", figures.answered_within, "Answered"
        ),
        "answered": charts.shares_over_time(
            "Threads answered within a day",
            {row.period: row.answered for row in rows},
            unit,
            "Answered",
        ),
        "newcomers": charts.counts_over_time(
            "Newcomers",
            {row.period: row.returned.of + row.returned.too_recent for row in rows},
            unit,
        ),
        "returned": charts.shares_over_time(
            "Newcomers who came back", {row.period: row.returned for row in rows}, unit, "Came back"
        ),
    }
