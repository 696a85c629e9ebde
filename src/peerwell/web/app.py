"""Puts the site together."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import uvicorn
from fastapi import APIRouter, FastAPI
from fastapi.routing import iter_route_contexts
from fastapi.staticfiles import StaticFiles

from peerwell.community import Community
from peerwell.forums.discourse.connect import connect_secret
from peerwell.jobs import Worker
from peerwell.web import routes
from peerwell.web.access import rules_of
from peerwell.web.addresses import LOOPBACK_HOSTS
from peerwell.web.auditing import Auditor
from peerwell.web.guard import Guard
from peerwell.web.refusals import handle_errors
from peerwell.web.turns import Turns


def create_app(community: Community, public_url: str = "") -> FastAPI:
    """The site of one community. It answers to loopback, `public_url` and the `site_url`."""
    app = FastAPI(
        openapi_url=None,  # the built-in pages need no sign-in, and load scripts from a CDN
        lifespan=_run_worker,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.community = community
    app.state.public_url = public_url
    app.state.worker = Worker(community)
    app.state.connect_secret = connect_secret()

    include_guarded(app, routes.routers)
    app.mount("/static", StaticFiles(packages=[("peerwell.web", "static")]), name="static")
    handle_errors(app)
    public_host = urlsplit(public_url).hostname
    hosts = [*LOOPBACK_HOSTS, public_host] if public_host else LOOPBACK_HOSTS
    app.add_middleware(Auditor, rights=community.rights)
    app.add_middleware(Guard, accounts=community.accounts, hosts=hosts)
    app.add_middleware(Turns)
    return app


def http_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        access_log=False,  # it would write query strings; the guard keeps a log without them
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=2,
        ws="none",
    )
    return uvicorn.Server(config)


def include_guarded(app: FastAPI, routers: Iterable[APIRouter]) -> None:
    """Add routes, each of which must say who may use it."""
    for router in routers:
        for route in iter_route_contexts(router.routes):
            if not rules_of(route):
                raise TypeError(f"{route.path} needs a rule from peerwell.web.access")
        app.include_router(router)


@asynccontextmanager
async def _run_worker(app: FastAPI) -> AsyncIterator[None]:
    app.state.worker.start()
    try:
        yield
    finally:
        app.state.worker.stop()
