"""Empties the outbox, so that each action happens once, whenever the program is killed."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from filelock import FileLock, Timeout

from peerwell.background import backoff
from peerwell.errors import InputError, NotFoundError
from peerwell.forums.discourse.acting import wording
from peerwell.forums.discourse.acting.client import (
    BotClient,
    NoAnswerError,
    NotNowError,
    RefusedError,
)
from peerwell.forums.discourse.sync import state as synced
from peerwell.recommend import Feedback
from peerwell.store import audit, flags
from peerwell.store import forum_actions as outbox
from peerwell.store.database import DAY, Database
from peerwell.store.forum_actions import Action, State
from peerwell.store.gate import Gate
from peerwell.store.vault import Vault

FIRST_RETRY_SECONDS = 2.0
SETTLING_SECONDS = 45.0  # the forum may still be at work on a request whose sender has gone
_LONGEST_RETRY_SECONDS = 300.0
_ALLOWANCE_SECONDS = 60  # a longer wait is for a limit that sync has no share in
_TURNS_AHEAD = 3  # sync brings the posts to screen, so it cannot give way for ever
_AUDITED = {"sent": "forum {}", "failed": "forum {} failed", "unknown": "forum {} unknown"}


class _Unwanted(Exception):
    """What has happened since the action was asked for rules it out."""


class Sender:
    def __init__(self, database: Database) -> None:
        self._database, self._feedback = database, Feedback(database)

    def send_due(self) -> float | None:
        """Returns the seconds until the next turn, if anything is still owed."""
        try:  # a kill frees the lock, so whoever holds it knows that nobody else is sending
            with FileLock(self._database.folder / "acting.lock", mode=0o600).acquire(timeout=0):
                while (action := outbox.first_due(self._database)) and self._try(action):
                    pass
        except Timeout:
            return 1.0
        return None if (due := outbox.next_due(self._database)) is None else due - time.time()

    def end(self, action: Action, state: State, problem: str = "") -> None:
        """A message that never went leaves no request on record, and takes no place in the cap."""
        with self._database.writing():
            if not outbox.end(self._database, action, state, problem):
                return
            is_message = action.kind == "message"
            if is_message and state in ("dropped", "failed"):
                self._feedback.undo_request(action.subject, action.member)
            if state in _AUDITED:
                target = action.member if is_message else f"post {action.subject}"
                done = _AUDITED[state].format(action.kind)
                audit.record(self._database, action.asked_by or "Peerwell", done, target)

    def _try(self, action: Action) -> bool:
        """False if the forum is in trouble, so that closing waits for one failure alone."""
        try:
            with self._client() as client:
                if action.state == "waiting" or self._is_known_unsent(client, action):
                    self._send(client, action)
        except _Unwanted as reason:
            self.end(action, "dropped", str(reason))
        except RefusedError as error:
            self.end(action, "failed", str(error))
        except (NotNowError, NoAnswerError) as error:
            self._put_off(action, error)
            return False
        return True

    def _client(self) -> BotClient:
        bot, forum = outbox.load_bot(self._database), synced.load_forum(self._database)
        if not (bot and forum and (key := Vault(self._database).get(outbox.BOT_KEY))):
            raise NotNowError("The bot's key is missing.")
        try:
            return BotClient(forum.address, bot.name, key)
        except InputError as error:
            raise NotNowError(str(error)) from None

    def _put_off(self, action: Action, error: NotNowError | NoAnswerError) -> None:
        if _is_stale(action):
            [now] = [it for it in outbox.owed(self._database) if it.id == action.id] or [action]
            self.end(action, "unknown" if now.may_have_gone else "failed", str(error))
            return
        asked = error.wait if isinstance(error, NotNowError) else 0
        ahead = 0 < asked <= _ALLOWANCE_SECONDS and action.attempts < _TURNS_AHEAD
        wait = asked or backoff(action.attempts + 1, FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS)
        problem = "" if ahead else str(error)
        outbox.put_off(self._database, action, min(wait, 3600), problem, ahead)

    def _is_known_unsent(self, client: BotClient, action: Action) -> bool:
        """Looks in the forum for an action whose sender never heard what became of it."""
        sent_at = action.sent_at or action.created_at
        unsettled = sent_at + SETTLING_SECONDS - time.time()
        try:
            found = client.has_sent(partial(self._is_text_of, action), sent_at)
        except RefusedError as error:
            self.end(action, "unknown", str(error))
            return False
        if found:
            self.end(action, "sent")
        elif unsettled > 0:
            outbox.put_off(self._database, action, unsettled, action.problem, ahead=False)
        else:
            outbox.note_unsent(self._database, action)
        return not found and unsettled <= 0

    def _is_text_of(self, action: Action, text: str) -> bool:
        if action.kind == "flag":
            return wording.is_flag_note(text, action.flag)
        return wording.is_request(self._database, text, action.subject, action.member)

    def _send(self, client: BotClient, action: Action) -> None:
        self._require_switch(action)
        if _is_stale(action):
            raise RefusedError("It could not be sent within a day.")
        try:
            (self._flag if action.kind == "flag" else self._message)(client, action)
        except RefusedError:
            try:  # Discourse refuses a revoked key as it does a post or a member that has gone
                client.account()
            except RefusedError:
                raise NotNowError("The forum no longer accepts the bot's key.") from None
            if action.kind == "flag":
                with suppress(RefusedError):
                    if client.has_flagged(action.subject):
                        raise _Unwanted("The post is already in the forum's queue.") from None
            raise

    def _flag(self, client: BotClient, action: Action) -> None:
        database, post = self._database, action.subject
        with database.writing():
            undecided = flags.holding(database, [post], f"{flags.IS_URGENT} AND decision = ''")
            if not (post in undecided and synced.thread_of(database, post)):
                raise _Unwanted("A moderator had decided, or the post had gone.")
            kinds = undecided[post]
            kind = kinds.get(flags.present_id(database, action.flag), next(iter(kinds.values())))
            note = wording.flag_note(database, kind, action.flag)
            self._begin(action)
        self._once(action, partial(client.flag, post, note))

    def _message(self, client: BotClient, action: Action) -> None:
        database, member = self._database, action.member
        name = synced.member_names(database, [member]).get(member, "")
        user = client.user(name) if wording.is_username(name) else None
        if not (user and str(user.id) == member):  # a name can pass to someone else
            raise RefusedError("The member has another name on the forum now.")
        if not user.suggestible():
            raise RefusedError("The member is suspended or silenced, or hides their profile.")
        with database.writing():
            message = self._still_allowed(action)
            self._begin(action)
        self._once(action, partial(client.message, name, message.title, message.text))

    def _still_allowed(self, action: Action) -> wording.Message:
        """Makes the request afresh, so that it meets the caps, opt-outs and gate of this moment."""
        thread, member, feedback = action.subject, action.member, self._feedback
        if not any(request.member == member for request in feedback.requests(thread)):
            raise _Unwanted("The request was taken back.")
        feedback.undo_request(thread, member)
        try:
            feedback.record_request(thread, member, by=action.asked_by)
        except (InputError, NotFoundError):
            raise RefusedError("The member may no longer be asked about this thread.") from None
        label = Gate(self._database, staff=True).threads([thread])[thread]
        message = wording.request(self._database, thread, label, member, by_bot=True)
        if message.fingerprint != action.wording_hash:
            raise RefusedError("The message is no longer the one that staff saw.")
        return message

    def _require_switch(self, action: Action) -> None:
        bot = outbox.load_bot(self._database)
        if not (bot and (bot.flags if action.kind == "flag" else bot.messages)):
            raise _Unwanted("It was switched off.")

    def _begin(self, action: Action) -> None:
        if not outbox.begin(self._database, action):
            raise _Unwanted

    def _once(self, action: Action, request: Callable[[], None]) -> None:
        try:
            request()
        except (NotNowError, RefusedError):
            outbox.note_unsent(self._database, action)
            raise
        self.end(action, "sent")


def _is_stale(action: Action) -> bool:
    return time.time() - action.created_at > DAY
