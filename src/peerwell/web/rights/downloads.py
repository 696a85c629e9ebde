"""Downloads of a backup, the erasure list and a member's data. As POSTs, they are audited."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Annotated

import msgspec
from fastapi import APIRouter, Form, Response
from fastapi.responses import StreamingResponse

from peerwell.web.access import Admins, OpenCommunity

router = APIRouter(dependencies=[Admins], include_in_schema=False)


@router.post("/data/backup")
def download_backup(community: OpenCommunity) -> Response:
    backup = community.rights.open_backup()
    headers = _attachment(f"peerwell-{datetime.now(UTC):%Y-%m-%d-%H%M}.zip")
    headers["Content-Length"] = str(backup.seek(0, 2))  # so that a browser notices a cut
    return StreamingResponse(_pieces(backup), headers=headers, media_type="application/zip")


@router.post("/data/erasures")
def download_erasure_list(community: OpenCommunity) -> Response:
    path = community.rights.erasure_list()
    return Response(
        path.read_bytes(), headers=_attachment(path.name), media_type="application/json"
    )


@router.post("/member/data")
def download_member_data(community: OpenCommunity, member: Annotated[str, Form()]) -> Response:
    data = msgspec.json.format(msgspec.json.encode(community.rights.member_data(member)))
    return Response(data, headers=_attachment("member-data.json"), media_type="application/json")


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(1024**2):
            yield piece
