"""Where the link in a request leads. It needs no account, and opening it changes nothing."""

from fastapi import APIRouter, HTTPException, Request, params
from fastapi.responses import HTMLResponse

from peerwell.web.access import OpenCommunity, Rule
from peerwell.web.rendering import render


class _Linked(Rule):
    """Admits whoever has a member's own link, which no other site can know. It needs no cookie."""

    async def __call__(self, request: Request) -> None:
        member, token = (request.query_params.get(name, "") for name in ("member", "token"))
        if not request.app.state.community.acting.may_opt_out(member, token):
            raise HTTPException(
                403,
                "This link is not complete. Copy all of it from the message, or tell the "
                "community's staff that you would like to opt out.",
            )


router = APIRouter(dependencies=[params.Depends(_Linked())], include_in_schema=False)


@router.get("/opt-out")
def page(request: Request, community: OpenCommunity, member: str) -> HTMLResponse:
    done = any(it.kind == "opt-out" for it in community.feedback.restrictions(member))
    return render(request, "acting/opt_out.html", done=done)


@router.post("/opt-out")
def opt_out(request: Request, community: OpenCommunity, member: str) -> HTMLResponse:
    community.acting.opt_out(member)
    community.rights.publish()
    return render(request, "acting/opt_out.html", done=True)
