"""The pages on which staff read the community."""

from fastapi import APIRouter

from peerwell.web import health
from peerwell.web.browse import members, threads
from peerwell.web.labelling import routes as labelling
from peerwell.web.library import routes as library
from peerwell.web.mentions import routes as mentions
from peerwell.web.research import topics
from peerwell.web.review import routes as review
from peerwell.web.rights import routes as rights
from peerwell.web.search import routes as search
from peerwell.web.suggestions import feedback, proof
from peerwell.web.today import routes as today
from peerwell.web.vitality import groups, overview
from peerwell.web.vitality import routes as vitality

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
