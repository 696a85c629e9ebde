"""The OpenAPI description, and a plain page made from it."""

from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import iter_route_contexts

from peerwell.accounts.keys import Scope
from peerwell.web.access import READING_ROLES, Readers, allow, rules_of
from peerwell.web.api import routes
from peerwell.web.refusals import API_PREFIX
from peerwell.web.rendering import render
from peerwell.web.sessions import site_address

router = APIRouter()


@router.get(f"{API_PREFIX}/openapi.json", dependencies=[allow(*READING_ROLES, scopes=Scope)])
@cache
def description() -> dict[str, Any]:
    described = get_openapi(
        title="Peerwell", version=version("peerwell"), routes=routes.router.routes
    )
    described["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for route in iter_route_contexts(routes.router.routes):
        scopes = [scope for rule in rules_of(route) for scope in rule.scopes]
        for method in route.methods or ():
            described["paths"][route.path][method.lower()]["security"] = [{"key": scopes}]
    return described


@router.get("/api", dependencies=[Readers])
def reference_page(request: Request) -> Response:
    described = description()
    return render(
        request,
        "api/reference.html",
        paths=described["paths"],
        schemas=described["components"]["schemas"],
        site=site_address(request),
    )
