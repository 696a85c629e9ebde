"""A thread's ready answers. Today and the thread page load them once they are shown."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.errors import NotFoundError
from peerwell.records import Hit
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.parameters import Id
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)


@router.get("/thread/answers")
def ready_answers(
    request: Request, community: OpenCommunity, id_: Id, explain: bool = False
) -> HTMLResponse:
    """With `explain`, it also says if answers cannot be looked for. A page asks that once."""
    try:
        answers = list(community.ready_answers(id_, staff=True))
    except NotFoundError:  # it has gone since the page was made
        answers = []
    return render(
        request,
        "answers/answers.html",
        answers=answers,
        reply=_reply_of_links(answers),
        search=community.search_status() if explain and not answers else None,
    )


def _reply_of_links(answers: list[Hit]) -> str:
    """Links alone: a member's title, pasted as markup, would speak under the moderator's name."""
    links = list(dict.fromkeys(hit.url for hit in answers if hit.url))
    lead = "This may help:" if len(links) == 1 else "These may help:"
    return "\n\n".join([lead, *links]) if links else ""
