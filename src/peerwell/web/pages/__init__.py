"""The pages on which staff read the community."""

from fastapi import APIRouter

from peerwell.web import health
from peerwell.web.pages import (
    feedback,
    groups,
    labelling,
    library,
    members,
    mentions,
    overview,
    proof,
    review,
    rights,
    search,
    threads,
    today,
    topics,
    vitality,
)

routers: list[APIRouter] = [
    page.router
    for page in (
        today,
        review,
        overview,
        search,
        threads,
        members,
        groups,
        vitality,
        library,
        feedback,
        proof,
        labelling,
        topics,
        mentions,
        rights,
        health,
    )
]
