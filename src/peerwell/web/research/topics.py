"""The dialect models' topics, where lay and technical words are shown to belong together."""

from datetime import datetime
from functools import lru_cache

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.community import Community
from peerwell.research.dialects.volume import TopicVolume
from peerwell.web.access import Admins, JobWorker, OpenCommunity, Readers
from peerwell.web.rendering import render

router = APIRouter(prefix="/topics", include_in_schema=False)


@router.get("", dependencies=[Readers])
def topics(request: Request, community: OpenCommunity, worker: JobWorker) -> Response:
    fitting = worker.is_due("topics")
    found = community.topics()
    paired = [topic for topic in found if topic.technical_words]
    volume = _volume(community, repr(found), community.now()) if paired else None
    return render(
        request,
        "research/topics.html",
        fitting=fitting,
        job=worker.latest("topics"),
        topics=found,
        paired=paired,
        volume=volume,
    )


@lru_cache(maxsize=2)
def _volume(community: Community, model: str, now: datetime) -> TopicVolume | None:
    """It holds until the topics change or a newer post arrives."""
    return community.topic_volume()


@router.post("/fit", dependencies=[Admins])
def fit(worker: JobWorker) -> Response:
    worker.request("topics")
    return RedirectResponse("/topics", 303)
