"""A thread and its posts."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.parameters import Id, PageNumber
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

_ANSWERERS = 5
_RELATED = 3


@router.get("/thread")
def thread(
    request: Request, community: OpenCommunity, id_: Id, page: PageNumber = 1, post: str = ""
) -> HTMLResponse:
    """`post` names a post to open the thread at."""
    posts = community.browse.thread_posts(id_, page, around=post)
    found = community.browse.thread(id_)
    # One that waits has its share of the helpers, as on Today.
    answerers = community.propose_helpers([id_], staff=True).get(id_)
    if answerers is None:
        answerers = community.recommend_answerers(id_, k=_ANSWERERS, staff=True)
    return render(
        request,
        "browse/thread.html",
        thread=found,
        posts=posts,
        standing=community.safety.standing(each.id for each in posts.items),
        kinds=community.safety.kinds(),
        offered=bool(community.browse.answerable([id_])),
        answerers=answerers,
        asked=community.feedback.requests(id_),
        related_groups=community.related_groups(id_),
        related=community.related(id_, k=_RELATED),
        wanted=post,
    )
