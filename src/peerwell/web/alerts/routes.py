"""The Alerts page: contacts in order, their channels, the mail server and the timing."""

from collections.abc import Callable
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from peerwell.errors import InputError
from peerwell.safety.alerts.services import MAIL_SERVER, SERVICES
from peerwell.settings import settings_from_environment
from peerwell.web.access import Admins, OpenCommunity
from peerwell.web.addresses import LOOPBACK_HOSTS, clean_address, host_of
from peerwell.web.forms import form_text
from peerwell.web.rendering import address, render

router = APIRouter(prefix="/alerts", dependencies=[Admins], include_in_schema=False)

_SETTINGS = ("site_url", "alert_minutes", "unreachable_minutes", "digest_hour", "digest_timezone")


async def _typed(request: Request) -> dict[str, str]:
    form = await request.form()
    return {name: form_text(form, name) for name in form}


Typed = Annotated[dict[str, str], Depends(_typed)]
Number = Annotated[int, Form()]
Switch = Annotated[bool, Form()]


@router.get("")
def alerts_page(request: Request, saved: bool = False, tested: int | None = None) -> Response:
    return _page(request, saved=saved, tested=tested)


@router.post("/contacts/add")
def add_contact(request: Request, community: OpenCommunity, typed: Typed) -> Response:
    return _act(request, typed, lambda: community.alerts.contacts.add(typed.get("name", "")))


@router.post("/contacts/remove")
def remove_contact(community: OpenCommunity, contact: Number) -> Response:
    community.alerts.contacts.remove(contact)
    return _saved()


@router.post("/contacts/move")
def move_contact(community: OpenCommunity, contact: Number, place: Number) -> Response:
    community.alerts.contacts.move(contact, place)
    return _saved()


@router.post("/contacts/digest")
def set_digest(community: OpenCommunity, contact: Number, wanted: Switch) -> Response:
    community.alerts.contacts.set_digest(contact, wanted)
    return _saved()


@router.post("/channels/add")
def add_channel(
    request: Request, community: OpenCommunity, contact: Number, typed: Typed
) -> Response:
    add = community.alerts.contacts.add_channel
    return _act(request, typed, lambda: add(contact, typed.get("service", ""), **typed))


@router.post("/channels/remove")
def remove_channel(community: OpenCommunity, channel: Number) -> Response:
    community.alerts.contacts.remove_channel(channel)
    return _saved()


@router.post("/channels/test")
def send_test(community: OpenCommunity, channel: Number) -> Response:
    community.alerts.send_test(channel)
    return RedirectResponse(f"{address('/alerts', tested=channel)}#channel-{channel}", 303)


@router.post("/mail")
def save_mail_server(request: Request, community: OpenCommunity, typed: Typed) -> Response:
    return _act(request, typed, lambda: community.alerts.contacts.set_mail_server(**typed))


@router.post("/settings")
def save_settings(request: Request, community: OpenCommunity, typed: Typed) -> Response:
    changes = {name: typed[name] for name in _SETTINGS if name in typed}

    def save() -> None:
        if changes.get("site_url"):
            changes["site_url"] = clean_address(changes["site_url"])
        community.configure(**changes)

    return _act(request, typed, save)


@router.post("/webhook")
def save_webhook(request: Request, community: OpenCommunity, typed: Typed) -> Response:
    """An empty address removes it."""
    webhook = typed.get("crisis_webhook", "")
    return _act(request, typed, lambda: community.configure(crisis_webhook=webhook))


def _act(request: Request, typed: dict[str, str], action: Callable[[], object]) -> Response:
    """Do what a form asks, or show it again with the problem and all but the secrets typed."""
    try:
        action()
    except InputError as error:
        return _page(request, 400, problem=str(error), typed=typed)
    return _saved()


def _saved() -> Response:
    return RedirectResponse("/alerts?saved=true", 303)


def _page(request: Request, status: int = 200, **context: object) -> Response:
    alerts = request.app.state.community.alerts
    site = alerts.site_address
    return render(
        request,
        "alerts/alerts.html",
        status,
        contacts=alerts.contacts.all(),
        webhook=alerts.contacts.webhook(),
        mail_server=alerts.contacts.mail_server(),
        mail_fields=MAIL_SERVER,
        services=SERVICES,
        site=site,
        site_is_local=not site or host_of(site).strip("[]") in LOOPBACK_HOSTS,
        zones=sorted(available_timezones()),
        overridden=settings_from_environment(),
        **{"typed": {}} | context,
    )
