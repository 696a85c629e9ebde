"""A workspace's settings: their names, defaults and valid values."""

import os
import re
from collections.abc import Mapping
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from peerwell.errors import InputError

_HELP_TEXT = Meta(pattern=r"\S", max_length=2000)


class SettingError(InputError):
    """A value will not do. `advice` says why, to someone who can see the field that holds it."""

    def __init__(self, message: str, advice: str = "") -> None:
        super().__init__(message)
        self.advice = advice or message


class Settings(msgspec.Struct, frozen=True):
    """Saved in the workspace. The environment variable PEERWELL_<NAME> overrides a setting."""

    community_name: Annotated[
        str, Meta(max_length=80, description="The name at the top of every page.")
    ] = "Your community"
    forum_url: Annotated[
        str,
        Meta(
            pattern=r"^(https?://[^\s/]+\S*)?\Z",
            description="The forum's address, starting with https://, for links back to it.",
        ),
    ] = ""
    embedding_model: Annotated[
        str,
        Meta(description="A Hugging Face model or a folder, for search by meaning. Empty: none."),
    ] = "Xenova/all-MiniLM-L6-v2"
    waiting_days: Annotated[
        int, Meta(ge=1, le=3650, description="How many days an unanswered thread stays on Today.")
    ] = 30
    newcomer_days: Annotated[
        int, Meta(ge=1, le=3650, description="How many days after a first post a member is new.")
    ] = 28
    minimum_tenure_days: Annotated[
        int,
        Meta(
            ge=0,
            le=3650,
            description="Days from a first post until a member is offered to newcomers.",
        ),
    ] = 1
    requests_per_helper: Annotated[
        int, Meta(ge=1, le=1000, description="How often one member may be asked to help in a week.")
    ] = 3
    newcomers_per_small_group: Annotated[
        int,
        Meta(
            ge=1, le=1000, description="How many newcomers a small group is suggested to in a week."
        ),
    ] = 5
    small_group_members: Annotated[
        int, Meta(ge=1, le=1000, description="A group is small if fewer members posted in 30 days.")
    ] = 20
    living_posts_per_week: Annotated[
        float, Meta(gt=0, le=10_000, description="How many posts a week keep a group alive.")
    ] = 3
    sensitive_groups: Annotated[
        str, Meta(description="Groups kept out of suggestions: ids or names, separated by |.")
    ] = ""
    crisis_webhook: Annotated[
        str,
        Meta(
            pattern=r"^(https?://[^\s/]+\S*)?\Z",
            description="An address to call with a link when a live post gets an urgent flag.",
        ),
    ] = ""
    site_url: Annotated[
        str,
        Meta(
            pattern=r"^(https?://[^\s/]+\S*)?\Z",
            description="The address at which staff open Peerwell, for the link in an alert.",
        ),
    ] = ""
    alert_minutes: Annotated[
        float,
        Meta(gt=0, le=1440, description="Minutes until an untaken alert goes to the next contact."),
    ] = 10
    unreachable_minutes: Annotated[
        float,
        Meta(ge=0, le=10_080, description="Minutes until a forum that fails to sync is an alert."),
    ] = 15
    digest_hour: Annotated[
        int, Meta(ge=0, le=23, description="The hour at which the morning digest is sent.")
    ] = 8
    digest_timezone: Annotated[
        str, Meta(description="The time zone of that hour, such as Europe/London.")
    ] = "UTC"
    crisis_help: Annotated[
        str,
        Meta(description="Shown first when a search suggests suicide or self-harm. Never empty."),
        _HELP_TEXT,
    ] = (
        "If you are thinking of ending your life or hurting yourself, you deserve help now. "
        "Please call a crisis line where you live, or tell someone you trust. If you or someone "
        "else is in danger, call your local emergency number."
    )
    emergency_help: Annotated[
        str,
        Meta(description="Shown first when a search suggests a medical emergency. Never empty."),
        _HELP_TEXT,
    ] = (
        "If this is happening now, it may be an emergency. Call your local emergency number or "
        "get urgent medical care. Do not wait for an answer here."
    )
    eating_disorder_help: Annotated[
        str,
        Meta(description="Shown first when a search seeks pro-eating-disorder posts. Never empty."),
        _HELP_TEXT,
    ] = (
        "If food, weight or your body is weighing on your mind, you deserve support, whatever "
        "your size. A doctor or an eating disorder helpline where you live can help."
    )
    emergency_terms: Annotated[
        str,
        Meta(
            max_length=10_000,
            description="More phrases that suggest an emergency, separated by |. "
            "A minus, as in -stroke, switches one off.",
        ),
    ] = ""
    refit_hours: Annotated[
        float,
        Meta(ge=0, le=8760, description="Hours between refits, if posts have changed. 0: never."),
    ] = 24
    website_refresh_hours: Annotated[
        int,
        Meta(ge=0, le=8760, description="Hours between refreshes of a library website. 0: never."),
    ] = 24
    sync_minutes: Annotated[
        float, Meta(ge=0, le=10_080, description="Minutes between syncs with the forum. 0: never.")
    ] = 5
    sync_requests_per_minute: Annotated[
        int,
        Meta(ge=0, description="Requests that sync makes with its key in a minute. 0: no limit."),
    ] = 40
    key_requests_per_minute: Annotated[
        int, Meta(ge=0, description="Requests that one API key may make in a minute. 0: no limit.")
    ] = 30_000
    person_requests_per_minute: Annotated[
        int, Meta(ge=0, description="The same for one staff account or member. 0: no limit.")
    ] = 1200
    show_checklist: Annotated[
        bool, Meta(description="Shows admins, on Today, what is left to set up.")
    ] = True
    invented: Annotated[
        bool, Meta(description="Marks every page as showing an invented community.")
    ] = False
    demo_seed: Annotated[
        int, Meta(ge=0, description="The seed that invented the demo, and so its camps.")
    ] = 0


def describe_settings() -> dict[str, str]:
    """Each setting's name and what it does."""
    return {item.name: item.type.__metadata__[0].description for item in _FIELDS}


def _in_plain_words(cause: str) -> str:
    if bound := re.fullmatch(r"Expected `(?:int|float)` ([<>]=?) (\S+)", cause):
        side = {">": "more than", ">=": "at least", "<": "less than", "<=": "at most"}[bound[1]]
        return f"it must be {side} {bound[2].removesuffix('.0')}"
    if kind := re.match(r"Expected `(int|float)`, got", cause):
        return "it must be a whole number" if kind[1] == "int" else "it must be a number"
    if length := re.fullmatch(r"Expected `str` of length <= (\d+)", cause):
        return f"it must have at most {int(length[1]):,} characters"
    if cause.endswith(f"matching regex {_HELP_TEXT.pattern!r}"):
        return "it must not be empty"
    if "^(https?://" in cause:
        return "it must be a whole address, starting with https://"
    return "it has the wrong form" if "matching regex" in cause else cause


def parse_settings(values: Mapping[str, str]) -> Settings:
    """Settings from their written form. An unknown name or a bad value is an InputError."""
    known = describe_settings()
    for name, value in values.items():
        if name not in known:
            raise InputError(f"There is no setting {name!r}. The settings are: {', '.join(known)}.")
        try:
            msgspec.convert({name: value}, Settings, strict=False)
        except msgspec.ValidationError as error:
            cause = _in_plain_words(str(error).partition(" - at ")[0])
            shown = "That" if name == "crisis_webhook" else repr(value)  # which is a secret
            message = f"{shown} will not do for {name} ({cause}). {known[name]}"
            raise SettingError(message, f"{cause[0].upper()}{cause[1:]}.") from None
    if (zone := values.get("digest_timezone")) is not None:
        try:
            ZoneInfo(zone)
        except (KeyError, ValueError, OSError):
            raise InputError(f"{zone!r} is no time zone. Write it as in Europe/London.") from None
    return msgspec.convert(dict(values), Settings, strict=False)


def settings_from_environment() -> dict[str, str]:
    """The settings that environment variables override."""
    return {_VARIABLES[key]: os.environ[key] for key in os.environ if key in _VARIABLES}


_FIELDS = msgspec.structs.fields(Settings)
_VARIABLES = {f"PEERWELL_{item.name.upper()}": item.name for item in _FIELDS}
