"""The page that an alert links to. It is read on a phone, at night."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from peerwell.errors import NotFoundError
from peerwell.safety.alerts.messages import headline
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.parameters import PageNumber
from peerwell.web.rendering import address, render

router = APIRouter(dependencies=[Readers], include_in_schema=False)


@router.get("/urgent")
def urgent(request: Request, community: OpenCommunity, page: PageNumber = 1) -> HTMLResponse:
    alerts, flags = community.alerts.recent(page), {}
    for alert in alerts.items:
        if alert.flag:
            with suppress(NotFoundError):  # it was erased a moment ago
                flags[alert.id] = community.safety.flag(alert.flag)
    context = {"alerts": alerts, "flags": flags, "title_of": headline, "now": datetime.now(UTC)}
    return render(request, "alerts/urgent.html", status=200, **context)


@router.post("/urgent/take")
def take(
    request: Request,
    community: OpenCommunity,
    alert: Annotated[int, Form()],
    flag: Annotated[int | None, Form()] = None,
) -> RedirectResponse:
    """Returns to the alert, which says who has it: on Review, if it was taken with its `flag`."""
    community.alerts.take(alert, request.state.account.name)
    back = address("/review", flag=flag) if flag else f"/urgent#alert-{alert}"
    return RedirectResponse(back, 303)
