"""Report: any dates beside the period before, to print or pass on."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.errors import InputError
from peerwell.reporting.periods import CHOICES
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.rendering import render
from peerwell.web.reporting.file import report_file

router = APIRouter(dependencies=[Readers], include_in_schema=False)


@router.get("/report")
def show_report(
    request: Request, community: OpenCommunity, since: str = "", until: str = "", last: str = ""
) -> HTMLResponse:
    chosen = last or ("" if since or until else next(iter(CHOICES)))
    form = {"choices": CHOICES, "chosen": chosen, "since": since, "until": until}
    try:
        report = community.report(since, until, last=last)
    except InputError as error:
        return render(request, "reporting/report.html", 400, problem=str(error), **form)
    form |= {"since": str(report.period.since), "until": str(report.period.until)}
    return render(request, "reporting/report.html", 200, report=report, **form)


@router.get("/report.html")
@router.get("/vitality/report.html")
def download_report(
    community: OpenCommunity, since: str = "", until: str = "", last: str = ""
) -> HTMLResponse:
    report = community.report(since, until, last=last)
    name = f"report-{report.period.since}-to-{report.period.until}.html"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HTMLResponse(report_file(report, community.settings), headers=headers)
