"""The outbox of what Peerwell does on a forum. Screening and staff fill it, and sync gives way."""

import time
from collections.abc import Collection
from typing import Literal, NamedTuple

from peerwell.store.database import Database
from peerwell.store.flags import IS_URGENT

Kind = Literal["flag", "message"]
State = Literal["waiting", "sending", "sent", "dropped", "failed", "unknown"]

BOT_KEY = "discourse bot"  # its name in the vault
HEAD_START_SECONDS = 15.0  # after which sync goes on, in case the sender was killed
_SYNC_LAG_SECONDS = 3600  # a post this much older than the switch is still news
_OWED = "state IN ('waiting', 'sending')"


class Bot(NamedTuple):
    user_id: str
    name: str
    flags: bool
    messages: bool


class Action(NamedTuple):
    id: int
    kind: Kind
    subject: str
    member: str
    flag: int
    wording_hash: str
    asked_by: str
    state: State
    problem: str
    seen: bool
    attempts: int
    created_at: float
    sent_at: float | None

    @property
    def may_have_gone(self) -> bool:
        return self.state in ("sending", "sent", "unknown")


_ACTIONS = f"SELECT {', '.join(Action._fields)} FROM forum_actions"


def load_bot(database: Database) -> Bot | None:
    sql = "SELECT user_id, name, flags_since, messages_since FROM forum_bot"
    row = database.execute(sql).fetchone()
    return Bot(row[0], row[1], bool(row[2]), bool(row[3])) if row else None


def save_bot(database: Database, user_id: str, name: str) -> None:
    """A new key or account keeps the switches as they are."""
    database.write(
        """INSERT INTO forum_bot (id, user_id, name) VALUES (1, ?1, ?2)
           ON CONFLICT DO UPDATE SET user_id = ?1, name = ?2""",
        [user_id, name],
    )


def remove_bot(database: Database) -> None:
    database.write("DELETE FROM forum_bot")


def switch(database: Database, kind: Kind, on: bool) -> None:
    since = {"flag": "flags_since", "message": "messages_since"}[kind]
    sql = f"UPDATE forum_bot SET {since} = iif(?, coalesce({since}, ?), NULL)"
    database.write(sql, [on, time.time()])


def add_flags(database: Database, posts: Collection[str]) -> None:
    """These live posts have a new urgent flag. None is kept for later while the switch is off."""
    now = time.time()
    database.execute_many(
        f"""INSERT OR IGNORE INTO forum_actions
                (kind, subject, member, flag, created_at, sync_resumes_at)
            SELECT 'flag', p.id, p.author, f.id, ?, ?
            FROM forum_bot CROSS JOIN posts p CROSS JOIN flags f ON f.post_id = p.id
            WHERE p.id = ? AND p.url LIKE '/t/%' AND {IS_URGENT} AND decision = ''
                AND coalesce(p.edited_at, p.created_at) >= flags_since - {_SYNC_LAG_SECONDS}
            ORDER BY f.id NOT IN (SELECT flag FROM forum_actions WHERE kind = 'flag'
                AND subject = p.id) DESC, f.kind LIMIT 1""",
        ((now, now + HEAD_START_SECONDS, post) for post in posts),
    )
    database.execute_many(  # the forum's moderators are told, so the careful model may not drop it
        """UPDATE flags SET provisional = 0 WHERE id IN
           (SELECT flag FROM forum_actions WHERE kind = 'flag' AND subject = ?)""",
        zip(posts),
    )


def add_message(database: Database, thread: str, member: str, wording_hash: str, by: str) -> None:
    """It takes the place only of one that is known not to have gone."""
    now = time.time()
    database.execute(
        """DELETE FROM forum_actions WHERE kind = 'message' AND subject = ? AND member = ?
           AND state IN ('dropped', 'failed')""",
        [thread, member],
    )
    database.execute(
        """INSERT OR IGNORE INTO forum_actions
               (kind, subject, member, wording_hash, asked_by, created_at, sync_resumes_at)
           VALUES ('message', ?, ?, ?, ?, ?, ?)""",
        [thread, member, wording_hash, by, now, now + HEAD_START_SECONDS],
    )


def messages_about(database: Database, thread: str) -> dict[str, Action]:
    """By the member who is asked."""
    rows = database.execute(f"{_ACTIONS} WHERE kind = 'message' AND subject = ?", [thread])
    return {row["member"]: Action(*row) for row in rows}


def next_due(database: Database) -> float | None:
    due: float | None = database.value(f"SELECT min(due_at) FROM forum_actions WHERE {_OWED}")
    return due


def first_due(database: Database) -> Action | None:
    """Flags go before messages."""
    sql = f"{_ACTIONS} WHERE {_OWED} AND due_at <= ? ORDER BY kind, due_at, id LIMIT 1"
    row = database.execute(sql, [time.time()]).fetchone()
    return Action(*row) if row else None


def owed(database: Database) -> list[Action]:
    return [Action(*row) for row in database.execute(f"{_ACTIONS} WHERE {_OWED}")]


def troubled(database: Database) -> list[Action]:
    """Those that are held up, and those that went wrong and that no admin has seen to."""
    sql = f"""{_ACTIONS} WHERE state IN ('waiting', 'sending', 'failed', 'unknown') AND seen = 0
        AND problem != '' ORDER BY id DESC"""
    return [Action(*row) for row in database.execute(sql)]


def latest(database: Database, count: int) -> list[Action]:
    sql = f"{_ACTIONS} ORDER BY id DESC LIMIT ?"
    return [Action(*row) for row in database.execute(sql, [count])]


def begin(database: Database, action: Action) -> bool:
    """Committed before the request is made. False if it was taken back or erased meanwhile."""
    now = time.time()
    sql = f"""UPDATE forum_actions SET state = 'sending', sent_at = ?, sync_resumes_at = ?
        WHERE id = ? AND {_OWED}"""
    return bool(database.execute(sql, [now, now + HEAD_START_SECONDS, action.id]).rowcount)


def note_unsent(database: Database, action: Action) -> None:
    sql = "UPDATE forum_actions SET state = 'waiting' WHERE id = ? AND state = 'sending'"
    database.write(sql, [action.id])


def put_off(database: Database, action: Action, wait: float, problem: str, ahead: bool) -> None:
    """If it is to stay `ahead`, sync leaves the forum's allowance alone until its turn."""
    due = time.time() + wait
    database.write(
        """UPDATE forum_actions SET attempts = attempts + 1, due_at = ?, problem = ?,
           sync_resumes_at = ? WHERE id = ?""",
        [due, problem, due + HEAD_START_SECONDS if ahead else 0, action.id],
    )


def hurry(database: Database) -> None:
    database.write(f"UPDATE forum_actions SET due_at = 0 WHERE {_OWED}")


def end(database: Database, action: Action, state: State, problem: str = "") -> bool:
    """False if it had already ended."""
    sql = f"UPDATE forum_actions SET state = ?, problem = ? WHERE id = ? AND {_OWED}"
    return bool(database.execute(sql, [state, problem, action.id]).rowcount)


def note_seen(database: Database, action: int) -> None:
    database.write(f"UPDATE forum_actions SET seen = 1 WHERE id = ? AND NOT {_OWED}", [action])


def doubt_unsent(database: Database) -> None:
    """What waited when a backup was made may have been sent since."""
    sql = "UPDATE forum_actions SET state = 'sending', sent_at = created_at WHERE state = 'waiting'"
    database.write(sql)


def goes_first(database: Database) -> bool:
    """Whether sync, in any process, should leave the forum's allowance to an action."""
    sql = f"SELECT 1 FROM forum_actions WHERE {_OWED} AND sync_resumes_at > ?"
    return bool(database.value(sql, [time.time()]))
