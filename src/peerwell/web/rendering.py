"""Turns a template and its values into a page, inside the frame that every page shares."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from peerwell.flag_kinds import flag_kind
from peerwell.records import Hit
from peerwell.text.excerpts import around, headline
from peerwell.text.links import full_link
from peerwell.text.plurals import counted
from peerwell.text.times import day, duration
from peerwell.web.access import READING_ROLES


class Link(NamedTuple):
    label: str
    path: str
    tabs: tuple["Link", ...] = ()  # Rarer pages, offered beside this one to keep the menus short.

    @property
    def pages(self) -> tuple["Link", ...]:
        return (self, *self.tabs)


class Menu(NamedTuple):
    label: str
    links: tuple[Link, ...]


_LABELLING = Link("Labelling", "/labelling")
_READING = (
    Link("Today", "/"),
    Link("Review", "/review"),
    Link("Search", "/search"),
    Link("Groups", "/groups"),
    Menu(
        "Insight",
        (
            Link("Overview", "/overview"),
            Link("Report", "/report"),
            Link("Themes", "/themes"),
            Link("Library", "/library"),
            Link("Proof", "/proof"),
        ),
    ),
    Menu("Research", (Link("Mentions", "/mentions"), Link("Dialects", "/topics"), _LABELLING)),
)
_ADMIN = Menu(
    "Admin",
    (
        Link("Data", "/data", (Link("Connect", "/connect"),)),
        Link("Settings", "/settings", (Link("Screens", "/screens"), Link("Members", "/members"))),
        Link("Alerts", "/alerts"),
        Link("Staff", "/staff", (Link("Audit log", "/audit"), Link("API", "/api"))),
    ),
)
_HINT = re.compile(r" \(--[^()]*\)")
_NAVIGATION: dict[str, tuple[Link | Menu, ...]] = {
    "admin": (*_READING, _ADMIN),
    "moderator": _READING,
    "labeller": (_LABELLING,),
}


def render(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """Templates also get `settings`, `account`, `csrf_token`, `navigation`, `faults`, `request`."""
    account = getattr(request.state, "account", None)
    community = request.app.state.community
    navigation = _NAVIGATION.get(account.role, ()) if account else ()
    frame = {
        "request": request,
        "settings": community.settings,
        "faults": community.faults() if account and account.role in READING_ROLES else [],
        "account": account,
        "csrf_token": getattr(request.state, "csrf_token", ""),
        "navigation": navigation,
        "section": _section(navigation, request.url.path),
        "status": status,
    }
    return HTMLResponse(_environment.get_template(template).render(frame | context), status)


def _section(navigation: tuple[Link | Menu, ...], path: str) -> Link | None:
    """The link that leads to this page, itself or by one of its tabs."""
    for entry in navigation:
        for link in entry.links if isinstance(entry, Menu) else (entry,):
            if any(page.path == path for page in link.pages):
                return link
    return None


def address(path: str, **query: str | int) -> str:
    """Ids travel in the query, where any string survives: in a path, "/" and ".." would not."""
    return f"{path}?{urlencode(query)}"


def without_hints(message: str) -> str:
    """A message's hints for the command line stand in parentheses that begin with an option."""
    return _HINT.sub("", message)


def marked(hit: Hit) -> Markup:
    """A hit's snippet, escaped, with the query's words in <mark>."""
    pieces, position = [], 0
    for start, end in hit.marks:
        pieces.append(hit.snippet[position:start])
        pieces.append(Markup("<mark>{}</mark>").format(hit.snippet[start:end]))
        position = end
    return Markup().join([*pieces, hit.snippet[position:]])


@pass_context
def _outside_link(context: Context, url: str) -> str:
    return full_link(url, context["settings"].forum_url)


_environment = Environment(
    loader=PackageLoader("peerwell", "web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_environment.globals.update(address=address, flag_kind=flag_kind)
_environment.filters.update(
    around=around,
    counted=counted,
    day=day,
    duration=duration,
    headline=headline,
    marked=marked,
    number="{:,}".format,
    outside_link=_outside_link,
    percent="{:.0%}".format,
    without_hints=without_hints,
    zip=zip,
)
