"""How the Settings page words and groups the settings."""

from typing import Literal, NamedTuple


class Field(NamedTuple):
    """A setting with a `unit` is a number. `lines` are saved with | between them."""

    name: str
    label: str
    hint: str = ""
    unit: str = ""
    control: Literal["line", "text", "lines", "tick"] = "line"


class Section(NamedTuple):
    title: str
    lead: str
    fields: tuple[Field, ...]


_NEVER, _NO_LIMIT = "0 means never.", "0 means no limit."

# The demo's markers are not here: no click should pass a demo off as real, or the reverse.
SECTIONS = {
    "community": Section(
        "Your community",
        "",
        (
            Field("community_name", "Community name", "Shown at the top of every page."),
            Field(
                "forum_url",
                "Forum address",
                "Such as https://forum.example.org. It completes the links to threads that your "
                "forum or export gives. A spreadsheet needs a column of them.",
            ),
            Field(
                "site_url",
                "Address of this site",
                "Where colleagues open Peerwell, such as https://peerwell.example.org. Ask your "
                "host to point it here over HTTPS. Peerwell answers to it at once, and puts it in "
                "alerts and invitations.",
            ),
            Field("show_checklist", "Show admins the set-up checklist on Today", control="tick"),
        ),
    ),
    "help": Section(
        "Help numbers",
        "Shown above the results when a search suggests danger. Add the numbers for your country.",
        (
            Field("crisis_help", "Help in a crisis", "For suicide or self-harm.", control="text"),
            Field("emergency_help", "Help in a medical emergency", control="text"),
            Field("eating_disorder_help", "Help with an eating disorder", control="text"),
            Field(
                "emergency_terms",
                "More phrases that suggest an emergency",
                "One on each line. A minus, as in -stroke, switches one of Peerwell’s own off.",
                control="lines",
            ),
        ),
    ),
    "newcomers": Section(
        "Newcomers and helpers",
        "",
        (
            Field("waiting_days", "Keep an unanswered thread on Today for", unit="days"),
            Field("newcomer_days", "After their first post, a member is new for", unit="days"),
            Field("minimum_tenure_days", "Suggest a member to newcomers only after", unit="days"),
            Field("requests_per_helper", "Ask one member to help at most", unit="times a week"),
        ),
    ),
    "groups": Section(
        "Groups",
        "",
        (
            Field("living_posts_per_week", "A group is alive with at least", unit="posts a week"),
            Field(
                "small_group_members",
                "A group is small with fewer than",
                "Counting those who posted in the last 30 days.",
                "members",
            ),
            Field(
                "newcomers_per_small_group",
                "Suggest a small group to at most",
                unit="newcomers a week",
            ),
            Field(
                "sensitive_groups",
                "Sensitive groups",
                "Kept out of suggestions. One name or id on each line.",
                control="lines",
            ),
        ),
    ),
    "updates": Section(
        "Keeping up to date",
        "",
        (
            Field("sync_minutes", "Check a connected forum every", _NEVER, "minutes"),
            Field(
                "sync_requests_per_minute", "Send Discourse at most", _NO_LIMIT, "requests a minute"
            ),
            Field("website_refresh_hours", "Read the library’s websites every", _NEVER, "hours"),
            Field("refit_hours", "Learn from new posts every", _NEVER, "hours"),
        ),
    ),
    "advanced": Section(
        "Advanced",
        "Few communities need to change these.",
        (
            Field(
                "embedding_model",
                "Model for search by meaning",
                "A Hugging Face model, or a folder on the server. If this is empty, search matches "
                "words alone and posts get only the quick safety screening, which misses more.",
            ),
            Field(
                "person_requests_per_minute",
                "One person may make at most",
                _NO_LIMIT,
                "requests a minute",
            ),
            Field(
                "key_requests_per_minute",
                "One API key may make at most",
                _NO_LIMIT,
                "requests a minute",
            ),
        ),
    ),
}
FIELDS = {field.name: field for section in SECTIONS.values() for field in section.fields}
