"""A member's public posts, and what Peerwell would suggest to them."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.parameters import Id, PageNumber
from peerwell.web.rendering import render

router = APIRouter(dependencies=[Readers], include_in_schema=False)

_SUGGESTIONS = 5


@router.get("/member")
def member(
    request: Request, community: OpenCommunity, id_: Id, page: PageNumber = 1, recorded: str = ""
) -> HTMLResponse:
    """Staff see this page and the member does not, so opening it records no impression."""
    posts = community.browse.member_posts(id_, page)
    return render(
        request,
        "browse/member.html",
        member=community.browse.member(id_),
        restrictions={item.kind: item for item in community.feedback.restrictions(id_)},
        sidelining=community.safety.sidelining(id_),
        recorded=recorded,
        posts=posts,
        standing=community.safety.standing(post.id for post in posts.items),
        groups=community.browse.member_groups(id_),
        suggested_threads=community.recommend_threads(id_, k=_SUGGESTIONS),
        suggested_groups=community.recommend_groups(id_, k=_SUGGESTIONS),
        suggested_people=community.recommend_people(id_, k=_SUGGESTIONS),
    )
