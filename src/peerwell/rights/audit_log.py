"""Says in plain words what an entry of the audit log stands for. It holds a path or a command."""

import re
from dataclasses import dataclass
from datetime import datetime

DECISIONS = {
    "confirm": "Confirmed a flag, so the post stays withheld",
    "clear": "Cleared a flag as mistaken",
    "handled": "Marked an urgent flag as handled",
    "release": "Lifted an urgent flag",
}
# Each sentence, with the paths and the commands that it describes.
_SENTENCES = {
    "Erased a member": ("erase", "/member/erase"),
    "Kept a member who might have left": ("/members/keep",),
    "Exported a member's data": ("export a member's data", "/member/data"),
    "Made a backup": ("backup", "/data/backup"),
    "Downloaded the erasure list": ("/data/erasures",),
    "Uploaded a table of members": ("/data/members",),
    "Restored a backup": ("restore",),
    "Uploaded an export": ("/data/import", "/import"),
    "Changed how an upload is read": ("/import/preview",),
    "Imported an export": ("/import/confirm",),
    "Cancelled an upload": ("/import/cancel",),
    "Undid the last import": ("/import/undo", "undo an import"),
    "Said whether an export was whole": ("/data/missing",),
    "Dropped a saved import choice": ("choices --forget", "/data/forget"),
    "Changed the settings": ("settings", "/settings"),
    "Dismissed the set-up checklist": ("/start/dismiss",),
    "Added, changed or deleted posts": ("/api/v1/posts",),
    "Added a staff account": ("/staff/add",),
    "Removed a staff account": ("staff remove", "/staff/remove"),
    "Made a sign-in link": ("staff link", "/staff/link"),
    "Set a password": ("staff password", "/account/password"),
    "Made an API key": ("keys add", "/staff/keys/add"),
    "Revoked an API key": ("keys revoke", "/staff/keys/revoke"),
    "Signed in": ("/sign-in", "/sign-in/invitation"),
    "Signed out": ("/sign-out",),
    "Barred a member from suggestions": ("members bar", "/member/bar", "/api/v1/bars"),
    "Recorded an opt-out": ("members opt-out", "/member/opt-out", "/api/v1/opt-outs"),
    "Recorded that a member was asked to answer": ("/thread/asked", "/api/v1/help-requests"),
    "Asked the bot to send a member a message": ("/thread/ask",),
    "Sent a member a message on the forum": ("forum message",),
    "Could not send a member a message on the forum": ("forum message failed",),
    "Could not tell whether a message reached the forum": ("forum message unknown",),
    "Raised a flag in the forum's review queue": ("forum flag",),
    "Could not raise a flag in the forum's review queue": ("forum flag failed",),
    "Could not tell whether a flag reached the forum": ("forum flag unknown",),
    "Opted out by the link in a message": ("/opt-out",),
    "Checked a connection to a forum": ("/connect/check",),
    "Connected the forum, or changed its connection": ("/connect/save",),
    "Changed how often the forum is synced": ("/connect/interval",),
    "Started a sync with the forum": ("/connect/sync",),
    "Disconnected the forum": ("/connect/disconnect",),
    "Connected the forum's bot": ("/acting/connect",),
    "Disconnected the forum's bot": ("/acting/disconnect",),
    "Let the bot raise urgent flags": ("/acting/flags",),
    "Let the bot send personal messages": ("/acting/messages",),
    "Saw to a failure of the bot": ("/acting/seen",),
    "Recorded which groups a member was shown": ("/member/shown", "/api/v1/impressions"),
    "Dismissed a suggestion for a member": ("/member/dismiss", "/api/v1/dismissals"),
    "Marked a group as sensitive": ("/group/sensitive",),
    "Took an alert": ("/urgent/take",),
    "Added a contact for alerts": ("/alerts/contacts/add",),
    "Removed a contact for alerts": ("/alerts/contacts/remove",),
    "Changed the order of contacts": ("/alerts/contacts/move",),
    "Changed who gets the morning digest": ("/alerts/contacts/digest",),
    "Added a way to reach a contact": ("/alerts/channels/add",),
    "Removed a way to reach a contact": ("/alerts/channels/remove",),
    "Sent a test alert": ("/alerts/channels/test",),
    "Changed the mail server": ("/alerts/mail",),
    "Changed the timing or the link of alerts": ("/alerts/settings",),
    "Changed the crisis webhook": ("/alerts/webhook",),
    "Decided on a flag": ("review decide", "/review/decide"),
    "Took back a decision on a flag": ("/review/undo",),
    "Decided on a member's open flags together": ("/review/decide-many",),
    "Confirmed a member's open flags together": ("/review/decide-many confirm",),
    "Cleared a member's open flags together": ("/review/decide-many clear",),
    "Took back a decision on a member's flags": ("/review/undo-many",),
    "Released the posts that a screen no longer flags": ("/review/release",),
    "Returned to a shipped screen": ("screens reset",),
    "Flagged a post": ("/review/flag",),
    "Added a screen": ("screens add",),
    "Trained a screen": ("screens train",),
    "Drafted a screen": ("/screens/add",),
    "Changed a screen's examples": ("/screen/examples",),
    "Marked posts to teach a screen": ("/screen/marks",),
    "Changed a screen's sensitivity": ("/screen/sensitivity",),
    "Switched a screen on": ("/screen/on",),
    "Switched a screen off": ("/screen/off",),
    "Removed a screen": ("screens remove", "/screen/remove"),
    "Uploaded library documents": ("/library/add",),
    "Added a website to the library": ("library add-site", "/library/add-site"),
    "Refreshed a website": ("/library/refresh-site",),
    "Removed a website from the library": ("library remove-site", "/library/remove-site"),
    "Removed a library collection": ("/library/remove-collection",),
    "Removed a library document": ("/library/remove-document",),
    "Added a wording to the vocabulary": ("/glossary/add",),
    "Removed a wording from the vocabulary": ("/glossary/remove",),
    "Created a labelling project": ("/labelling/create",),
    "Drew more items to label": ("/labelling/extend",),
    "Exported a labelling project": ("/labelling/export",),
    "Removed a labelling project": ("/labelling/remove",),
    "Labelled an item": ("/labelling/answer",),
    "Took back a label": ("/labelling/undo",),
    "Brought back skipped items to label": ("/labelling/restore",),
    "Started a replay of the history": ("/proof/run",),
    "Started a count of health mentions": ("/mentions/count",),
    "Renamed a theme": ("/themes/rename",),
    "Hid a theme": ("/themes/hide",),
    "Started a fit of the topics": ("/topics/fit",),
}
_BY_ACTION = {action: words for words, actions in _SENTENCES.items() for action in actions}
_UNDONE = re.compile(r"(.*) (?:\(undo\)|--undo)")


@dataclass(frozen=True)
class Entry:
    at: datetime
    actor: str
    action: str
    target: str
    sentence: str


def described(at: datetime, actor: str, action: str, target: str) -> Entry:
    return Entry(at, actor, action, target, f"{_sentence(action)}.")


def _sentence(action: str) -> str:
    if undone := _UNDONE.fullmatch(action):
        done = _sentence(undone[1])
        return f"Undid this: {done[0].lower()}{done[1:]}"
    if action in _BY_ACTION:
        return _BY_ACTION[action]
    start, _, last = action.rpartition(" ")
    if last in DECISIONS:
        return DECISIONS[last]
    if start == "/screen/sensitivity":
        return f"{_BY_ACTION[start]} to {last}"
    if start == "staff add --role":
        return f"Added a staff account with the role {last}"
    if action.startswith("export a research"):
        return f"Exported{action.removeprefix('export')}"
    return action[:1].upper() + action[1:]
