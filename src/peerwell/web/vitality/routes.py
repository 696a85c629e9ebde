"""Vitality: who stays, who posts, and what lively groups have in common."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from peerwell.vitality.showing.tables import TABLE_NAMES, risks_table
from peerwell.web.access import OpenCommunity, Readers
from peerwell.web.rendering import render
from peerwell.web.vitality.charts import community_charts, forest

router = APIRouter(prefix="/vitality", dependencies=[Readers], include_in_schema=False)


@router.get("")
def vitality(request: Request, community: OpenCommunity) -> HTMLResponse:
    charts = community_charts(community.vitality.tables())
    return render(request, "vitality/vitality.html", charts=charts, table_names=TABLE_NAMES)


@router.get("/risks")
def risks(request: Request, community: OpenCommunity) -> HTMLResponse:
    model = community.vitality.model()
    return render(request, "vitality/_risks.html", model=model, forests=forest(risks_table(model)))


@router.get("/table.csv")
def table(community: OpenCommunity, name: str) -> Response:
    found = community.vitality.table(name)
    headers = {"Content-Disposition": f'attachment; filename="vitality-{name}.csv"'}
    return Response(found.csv(), media_type="text/csv", headers=headers)
