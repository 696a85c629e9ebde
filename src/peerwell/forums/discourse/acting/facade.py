"""What `community.acting` offers. What speaks to the forum is imported on use."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from peerwell.background import Runner
from peerwell.browse import Browse
from peerwell.errors import InputError
from peerwell.forums.discourse.acting import wording
from peerwell.forums.discourse.acting.wording import Message
from peerwell.forums.discourse.sync import state as synced
from peerwell.lazy import part
from peerwell.records import AccountWithdrawn
from peerwell.rights.tidying import Tidier
from peerwell.store import activity, audit
from peerwell.store import forum_actions as outbox
from peerwell.store.database import Database, as_time
from peerwell.store.forum_actions import Action, Bot, Kind, State
from peerwell.store.gate import Label, SuggestionGate
from peerwell.store.vault import Vault
from peerwell.text.plurals import counted

if TYPE_CHECKING:
    from peerwell.forums.discourse.acting.client import Account
    from peerwell.forums.discourse.acting.sending import Sender
    from peerwell.recommend import Feedback

_PATIENCE_SECONDS = 20.0
_LISTED = 20
_NOUNS = {"flag": "urgent flag", "message": "personal message"}
_TROUBLES = {
    "waiting": "Peerwell has not yet got {} through to the forum, and keeps trying.",
    "failed": "Peerwell could not send {} to the forum.",
    "unknown": "Peerwell cannot tell whether {} reached the forum, and will not send again.",
}


class HasPostsError(InputError):
    """The account that is to be the bot has written posts, which would leave the workspace."""


@dataclass(frozen=True)
class Draft:
    """A request to answer a thread, exactly as it would go."""

    thread_title: str
    recipient: str
    message: Message
    sender: str  # the bot's name, or '' if staff must send it themselves


@dataclass(frozen=True)
class Deed:
    id: int
    kind: Kind
    thread: str  # that a message is about
    flag: int
    member: str
    name: str
    state: State
    problem: str
    at: datetime
    needs_attention: bool


class Acting:
    def __init__(self, database: Database, tidier: Tidier) -> None:
        self._database, self._tidier = database, tidier
        self._vault = Vault(database)
        self._runner = Runner("Acting", lambda: self._sender().send_due(), _PATIENCE_SECONDS)

    @part
    def _feedback(self) -> "Feedback":
        from peerwell.recommend import Feedback

        return Feedback(self._database)

    def wake(self) -> None:
        """Start sending whatever is owed, and return at once."""
        if (due := outbox.next_due(self._database)) is not None:
            self._runner.wake(max(0, due - time.time()))

    def close(self) -> None:
        self._runner.finish()

    @property
    def bot(self) -> Bot | None:
        return outbox.load_bot(self._database)

    def connect(self, name: str, key: str, *, drop_posts: bool = False) -> None:
        """Check an account and its key with the forum, and keep them. This switches nothing on."""
        account = self._checked(name.strip().removeprefix("@"), key.strip())
        database, user_id = self._database, str(account.id)
        known = activity.has_member(database, user_id)
        if (posts := Browse(database).member(user_id).posts if known else 0) and not drop_posts:
            raise HasPostsError(
                f"{account.username} has written {counted(posts, 'post')}. A bot's posts leave "
                "Peerwell and are never screened, so use no person's account."
            )
        with database.writing():
            if (bot := self.bot) and bot.user_id != user_id:
                self._abandon(only_doubtful=True)
            outbox.save_bot(database, user_id, account.username)
            self._vault.put(outbox.BOT_KEY, key.strip())
            outbox.hurry(database)
            if known:
                from peerwell.store.merging.merge import merge_records

                merge_records(database, [AccountWithdrawn("bot", author=user_id)], live=True)
        self._tidier.soon()
        self.wake()

    def disconnect(self) -> None:
        """Forget the bot and its key, and send nothing that still waits."""
        with self._database.writing():
            self._abandon(only_doubtful=False)
            outbox.remove_bot(self._database)
            self._vault.remove(outbox.BOT_KEY)

    def switch(self, kind: Kind, on: bool) -> None:
        """Start or stop raising each new urgent "flag", or sending each "message"."""
        if kind not in _NOUNS:
            raise InputError(f"The action is flag or message, not {kind!r}.")
        if on and (obstacle := self.obstacle(kind)):
            raise InputError(obstacle)
        with self._database.writing():
            outbox.switch(self._database, kind, on)
            for action in () if on else outbox.owed(self._database):
                if action.kind == kind and not action.may_have_gone:
                    self._sender().end(action, "dropped", "It was switched off.")

    def obstacle(self, kind: Kind) -> str:
        """Why an action cannot be switched on, or ''."""
        if not self.bot:
            return "First connect the bot's account."
        if kind == "message" and not wording.public_address(self._database):
            return (
                "Members could not open the link to opt out, since Peerwell has no public "
                "address. Enter one under Admin, Settings (--url ADDRESS)."
            )
        return ""

    def samples(self) -> tuple[str, Message]:
        """A flag's note and a message, about a post, a thread and a member that do not exist."""
        thread = Label("Sleeping badly since the new tablets", "/t/sample/0")
        message = wording.request(self._database, "0", thread, "0", by_bot=True)
        return wording.flag_note(self._database, "crisis", 0), message

    def draft(self, thread: str, member: str) -> Draft:
        """Raises InputError if the member may not be asked about the thread."""
        database, browse = self._database, Browse(self._database)
        found, helper = browse.thread(thread), browse.member(member)
        present = activity.newest_post_time(database).timestamp()
        gate = SuggestionGate(database, found.opening.author or None, present, time.time())
        if not gate.answerers(thread, [member]):
            raise InputError(
                "This member has already been asked about this thread, or may not be asked just "
                "now. Ask someone else."
            )
        bot, label = self.bot, Label(found.title, found.url)
        on_forum = wording.is_on_discourse(thread, label) and helper.url.startswith("/u/")
        sends = bot and bot.messages and on_forum and not self.obstacle("message")
        message = wording.request(database, thread, label, member, by_bot=bool(sends))
        return Draft(found.title, helper.name, message, bot.name if bot and sends else "")

    def ask(self, thread: str, member: str, fingerprint: str, *, by: str) -> None:
        """Record a request and send its draft, whose message has this fingerprint. Only once."""
        with self._database.writing():
            if any(request.member == member for request in self._feedback.requests(thread)):
                return
            draft = self.draft(thread, member)
            if not (draft.sender and draft.message.fingerprint == fingerprint):
                raise InputError("The message has changed since you saw it. Nothing was sent.")
            self._feedback.record_request(thread, member, by=by)
            outbox.add_message(self._database, thread, member, fingerprint, by)
        self.wake()

    def take_back(self, thread: str, member: str) -> None:
        """Undo a request, unless its message may have gone."""
        with self._database.writing():
            if action := outbox.messages_about(self._database, thread).get(member):
                if action.may_have_gone:
                    raise InputError("The message has left Peerwell, so this cannot be undone.")
                self._sender().end(action, "dropped", "The request was taken back.")
            self._feedback.undo_request(thread, member)

    def deliveries(self, thread: str) -> dict[str, State]:
        """How far the message to each member has got."""
        actions = outbox.messages_about(self._database, thread)
        return {member: action.state for member, action in actions.items()}

    def may_opt_out(self, member: str, token: str) -> bool:
        """Whether these came from the link in a message."""
        return wording.is_opt_out_token(self._database, member, token)

    def opt_out(self, member: str) -> None:
        with self._database.writing():
            if not any(it.kind == "opt-out" for it in self._feedback.restrictions(member)):
                self._feedback.opt_out(member, in_advance=True)
                audit.record(self._database, "the member", "/opt-out", member)

    def history(self) -> list[Deed]:
        """All that needs attention, then the latest of the rest."""
        troubled = outbox.troubled(self._database)
        actions = dict.fromkeys([*troubled, *outbox.latest(self._database, _LISTED)])
        names = synced.member_names(self._database, (it.member for it in actions))
        return [_deed(it, names.get(it.member, ""), it in troubled) for it in actions]

    def note_seen(self, deed: int) -> None:
        outbox.note_seen(self._database, deed)

    def faults(self) -> list[str]:
        troubles = Counter(
            (it.kind, "waiting" if it.state == "sending" else it.state)
            for it in outbox.troubled(self._database)
        )
        found = [
            _TROUBLES[state].format(counted(number, _NOUNS[kind]))
            for (kind, state), number in troubles.items()
        ]
        if (bot := self.bot) and not self._vault.get(outbox.BOT_KEY):
            found.append("The key of the forum's bot is lost, and must be entered again.")
        if bot and bot.messages and self.obstacle("message"):
            found.append("The forum's bot sends no messages while Peerwell has no public address.")
        return [f"{it} An admin can see more under Data, Act inside Discourse." for it in found]

    def _checked(self, name: str, key: str) -> "Account":
        from peerwell.forums.discourse.acting.client import BotClient, RefusedError
        from peerwell.forums.discourse.sync.client import ForumError

        if not (forum := synced.load_forum(self._database)):
            raise InputError("This workspace follows no Discourse forum. Sync with one first.")
        if not wording.is_username(name):
            raise InputError("Give the bot's username, as the forum shows it after the @.")
        if not re.fullmatch(r"[!-~]{1,200}", key):
            raise InputError("The key is one word of letters and digits. Copy it again.")
        try:
            with BotClient(forum.address, name, key) as client:
                account = client.account()
        except RefusedError:
            raise InputError(
                "The forum does not accept that name with that key. The key must be for this "
                "user, with the scope Global."
            ) from None
        except ForumError as error:
            raise InputError(f"{error} Nothing was saved. Try again.") from None
        if account.admin or account.id <= 0:
            raise InputError("An admin's key could do anything. Give the bot an ordinary account.")
        if not account.can_send_private_messages:
            raise InputError("This account may not send messages. Raise its trust level first.")
        return account

    def _abandon(self, only_doubtful: bool) -> None:
        """Only the account that sent something can look for it."""
        for action in outbox.owed(self._database):
            if action.may_have_gone:
                self._sender().end(action, "unknown", "The bot's account was disconnected.")
            elif not only_doubtful:
                self._sender().end(action, "dropped", "It was switched off.")

    def _sender(self) -> "Sender":
        from peerwell.forums.discourse.acting.sending import Sender

        return Sender(self._database)


def _deed(action: Action, name: str, troubled: bool) -> Deed:
    return Deed(
        action.id,
        action.kind,
        action.subject if action.kind == "message" else "",
        action.flag,
        action.member,
        name,
        action.state,
        action.problem,
        as_time(action.created_at),
        troubled,
    )
