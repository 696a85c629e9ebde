"""The fields of forms that may carry a file."""

from typing import BinaryIO

from starlette.datastructures import FormData, UploadFile

from peerwell.accounts.staff import Role
from peerwell.errors import InputError
from peerwell.web.access import allow

MAX_UPLOAD_BYTES = 4 * 1024**3
Uploaders = allow(Role.ADMIN, max_body=MAX_UPLOAD_BYTES)


def form_text(form: FormData, name: str) -> str:
    value = form.get(name)
    return value.strip() if isinstance(value, str) else ""


def form_file(form: FormData) -> tuple[str, BinaryIO]:
    upload = form.get("file")
    if not isinstance(upload, UploadFile) or not upload.filename:
        raise InputError("Choose a file to upload.")
    return upload.filename, upload.file
