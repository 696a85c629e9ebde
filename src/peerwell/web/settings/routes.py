"""The Settings page: one form, saved whole or not at all."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.errors import InputError
from peerwell.settings import SettingError, Settings, parse_settings, settings_from_environment
from peerwell.web.access import Admins, JobWorker, OpenCommunity
from peerwell.web.addresses import clean_address
from peerwell.web.forms import form_text
from peerwell.web.rendering import render
from peerwell.web.settings.fields import FIELDS, SECTIONS, Field

router = APIRouter(prefix="/settings", dependencies=[Admins], include_in_schema=False)

_LEAST_REQUESTS = 60  # with fewer, an admin could not get back to this page to raise the limit


async def _typed(request: Request) -> dict[str, str]:
    """A tick follows a hidden field of the same name, and the last value counts."""
    form = await request.form()
    return {name: form_text(form, name).replace("\r\n", "\n") for name in FIELDS if name in form}


@router.get("")
def settings_page(request: Request, saved: bool = False) -> Response:
    return _page(request, {}, {}, saved)


@router.post("")
def save_settings(
    request: Request,
    community: OpenCommunity,
    worker: JobWorker,
    typed: Annotated[dict[str, str], Depends(_typed)],
) -> Response:
    current, changes, problems = _written(community.settings), {}, {}
    for name, text in typed.items():
        try:
            if text != current[name]:  # so that a default stays one, and follows later releases
                changes[name] = _checked(FIELDS[name], text)
        except InputError as error:
            problems[name] = error.advice if isinstance(error, SettingError) else str(error)
    if not problems:
        try:
            community.configure(**changes)
        except SettingError as error:  # only a group's name was left to be looked up
            problems["sensitive_groups"] = error.advice
    if problems:
        return _page(request, typed, problems)
    worker.wake()
    return RedirectResponse("/settings?saved=true", 303)


def _checked(field: Field, text: str) -> str:
    """What was typed, as the setting is written."""
    if field.control == "lines":
        text = "|".join(filter(None, map(str.strip, text.splitlines())))
    if field.name == "site_url" and text:
        text = clean_address(text)
    if 0 < parse_settings({field.name: text}).person_requests_per_minute < _LEAST_REQUESTS:
        raise InputError(f"It must be 0, or at least {_LEAST_REQUESTS}.")
    return text


def _written(settings: Settings) -> dict[str, str]:
    """Each setting as its field shows it."""

    def text(field: Field) -> str:
        value = str(getattr(settings, field.name))
        if field.control == "lines":
            return value.replace("|", "\n")
        return value.removesuffix(".0") if field.unit else value.replace("\r\n", "\n")

    return {name: text(field) for name, field in FIELDS.items()}


def _page(
    request: Request, typed: dict[str, str], problems: dict[str, str], saved: bool = False
) -> Response:
    return render(
        request,
        "settings/settings.html",
        400 if problems else 200,
        sections=SECTIONS,
        fields=FIELDS,
        values=_written(request.app.state.community.settings) | typed,
        defaults=_written(Settings()),
        overridden=settings_from_environment(),
        problems=problems,
        saved=saved,
    )
