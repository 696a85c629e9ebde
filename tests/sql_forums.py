"""XenForo 2 and phpBB 3 as their databases hold them, cut down to the tables that matter.

Both offer the same acts, so one test can run on either: `PhpBB(mariadb.schema()).with_sample()`.
Every marker of private text starts with MARKER.
"""

import html
import time
from pathlib import Path

from builders import stored_bytes

MARKER = "zqprivate"
PASSWORD = f"{MARKER} pässword"
LONG_AGO = 1_700_000_000
SCHEMAS = Path(__file__).parent / "sql_schemas"


def files_with_markers(folder):
    files = (it for it in folder.rglob("*") if it.is_file())
    return [it.name for it in files if MARKER.encode() in stored_bytes(it).lower()]


class SqlForum:
    """`state` is visible, waiting (for approval) or deleted. Member 0 is a guest."""

    def with_sample(self):
        """Two public boards with five public posts in two threads, and much that must stay out."""
        self.ann, self.bob, self.cat = map(self.add_member, ("Ann", "Bob", "Çat"))
        self.general, self.treatment = self.add_board("General"), self.add_board("Treatment")
        self.staff = self.add_board("Staff room", public=False)
        at = iter(range(LONG_AGO, LONG_AGO + 86400, 600))
        self.sleep = self.add_thread(
            self.general, self.ann, "Sleep & rest", "I can't sleep.\nAny ideas? 😴", at=next(at)
        )
        self.reply = self.add_post(self.sleep, self.bob, "A warm bath helps me.", at=next(at))
        self.add_post(self.sleep, 0, "A guest agrees about baths.", at=next(at))
        self.tablets = self.add_thread(
            self.treatment, self.cat, "New tablets", "Do they upset the stomach?", at=next(at)
        )
        self.add_post(self.tablets, self.ann, "Mine did for a week.", at=next(at))
        for state in ("waiting", "deleted"):
            words = f"{MARKER}{state}"
            self.add_post(self.sleep, self.bob, words, at=next(at), state=state)
            self.add_thread(self.general, self.bob, words, words, at=next(at), state=state)
        self.add_thread(self.staff, self.ann, f"{MARKER}title", f"{MARKER}board", at=next(at))
        self.add_message(self.ann, self.bob, f"{MARKER}message")
        self.ignore(self.cat, self.bob)
        return self

    def add_thread(self, board, member, title, text, at=None, state="visible"):
        at = at or int(time.time())
        thread = self._add_thread(board, member, title, at, state)
        self._set_first_post(thread, self.add_post(thread, member, text, at))
        return thread

    def grant(self, community, **typed):
        """Run the SQL that Peerwell prints, and return the values to connect with."""
        from peerwell.forums.sql.live.grant import PASSWORD_GAP

        name, port = self.schema.name, str(self.schema.server.port)
        values = {"port": port, "database": name, "user": f"{name}_reader"} | typed
        _, sql = community.sync.draft(self.program, values).set_up()
        self.schema.run(sql.replace(PASSWORD_GAP, f"'{PASSWORD}'"))
        return values | {"password": PASSWORD}

    def _one(self, sql, *values):
        rows = self.schema.run(sql, values)
        return rows[0][0] if rows else None


class XenForo(SqlForum):
    program, posts_table = "xenforo", "xf_post"
    GUESTS, REGISTERED, ADMINS, MODERATORS = 1, 2, 3, 4

    def __init__(self, schema):
        self.schema = schema
        schema.run((SCHEMAS / "xenforo.sql").read_text())

    def add_member(self, name, state="valid"):
        member = self.schema.insert(
            "xf_user",
            username=name,
            email=f"{MARKER}mail@example.org",
            register_date=LONG_AGO - 86400,
            user_state=state,
            secret_key=f"{MARKER}key",
        )
        self.schema.insert("xf_user_authenticate", user_id=member, data=f"{MARKER}hash")
        self.schema.insert("xf_user_privacy", user_id=member)
        self.schema.insert("xf_ip", user_id=member, ip=f"{MARKER}ip")
        return member

    def add_board(self, name, public=True, parent=0):
        board = self.schema.insert("xf_node", title=name, parent_node_id=parent)
        self.schema.insert("xf_forum", node_id=board)
        if not public:
            self.close_board(board)
        return board

    def close_board(self, board):
        """As the box "Private node" does, with moderators let in."""
        self.permit(board, 0, "reset")
        self.permit(board, self.MODERATORS, "content_allow")

    def open_board(self, board):
        self.schema.run("DELETE FROM xf_permission_entry_content WHERE content_id = %s", [board])

    def permit(self, board, group, value, permission=("general", "viewNode")):
        self.schema.insert(
            "xf_permission_entry_content",
            content_type="node",
            content_id=board,
            user_group_id=group,
            permission_group_id=permission[0],
            permission_id=permission[1],
            permission_value=value,
        )

    def add_post(self, thread, member, text, at=None, state="visible"):
        return self.schema.insert(
            "xf_post",
            thread_id=thread,
            user_id=member,
            username=self._name(member),
            post_date=at or int(time.time()),
            message=text,
            message_state=self._state(state),
            position=self._one("SELECT count(*) FROM xf_post WHERE thread_id = %s", thread),
        )

    def edit_post(self, post, text, noted=True):
        """A moderator's silent edit is not `noted` in the row."""
        self.schema.run("UPDATE xf_post SET message = %s WHERE post_id = %s", [text, post])
        if noted:
            sql = "UPDATE xf_post SET last_edit_date = %s, edit_count = 1 WHERE post_id = %s"
            self.schema.run(sql, [int(time.time()), post])

    def set_post_state(self, post, state):
        sql = "UPDATE xf_post SET message_state = %s WHERE post_id = %s"
        self.schema.run(sql, [self._state(state), post])

    def set_thread_state(self, thread, state):
        sql = "UPDATE xf_thread SET discussion_state = %s WHERE thread_id = %s"
        self.schema.run(sql, [self._state(state), thread])

    def purge_post(self, post):
        self.schema.run("DELETE FROM xf_post WHERE post_id = %s", [post])

    def purge_thread(self, thread):
        for table in ("xf_post", "xf_thread"):
            self.schema.run(f"DELETE FROM {table} WHERE thread_id = %s", [thread])

    def move_thread(self, thread, board):
        self.schema.run("UPDATE xf_thread SET node_id = %s WHERE thread_id = %s", [board, thread])

    def move_post(self, post, thread):
        self.schema.run("UPDATE xf_post SET thread_id = %s WHERE post_id = %s", [thread, post])

    def add_message(self, sender, recipient, text):
        talk = self.schema.insert("xf_conversation_master", title=text, user_id=sender)
        self.schema.insert("xf_conversation_recipient", conversation_id=talk, user_id=recipient)
        self.schema.insert(
            "xf_conversation_message", conversation_id=talk, user_id=sender, message=text
        )

    def ignore(self, member, other):
        self.schema.insert("xf_user_ignored", user_id=member, ignored_user_id=other)

    def _add_thread(self, board, member, title, at, state):
        return self.schema.insert(
            "xf_thread",
            node_id=board,
            title=title,
            user_id=member,
            username=self._name(member),
            post_date=at,
            discussion_state=self._state(state),
        )

    def _set_first_post(self, thread, post):
        sql = "UPDATE xf_thread SET first_post_id = %s WHERE thread_id = %s"
        self.schema.run(sql, [post, thread])

    def _name(self, member):
        return self._one("SELECT username FROM xf_user WHERE user_id = %s", member) or "Visitor"

    @staticmethod
    def _state(state):
        return "moderated" if state == "waiting" else state


class PhpBB(SqlForum):
    program = "phpbb"
    GUESTS, REGISTERED, MODERATORS, ADMINS = 1, 2, 4, 5
    STANDARD_ACCESS, NO_ACCESS, READ_ONLY = 15, 16, 17  # roles

    def __init__(self, schema, prefix="phpbb_"):
        self.schema, self.prefix, self.posts_table = schema, prefix, f"{prefix}posts"
        schema.run((SCHEMAS / "phpbb.sql").read_text().replace("phpbb_", prefix))

    def insert(self, table, **row):
        return self.schema.insert(self.prefix + table, **row)

    def run(self, sql, *values):
        return self.schema.run(sql.replace("phpbb_", self.prefix), values)

    def add_member(self, name, user_type=0):
        return self.insert(
            "users",
            username=html.escape(name, quote=False),
            username_clean=name.lower(),
            user_type=user_type,
            user_regdate=LONG_AGO - 86400,
            user_ip=f"{MARKER}ip",
            user_password=f"{MARKER}hash",
            user_email=f"{MARKER}mail@example.org",
        )

    def add_board(self, name, public=True, parent=0, password=""):
        board = self.insert(
            "forums", forum_name=html.escape(name), parent_id=parent, forum_password=password
        )
        self.permit(board, self.MODERATORS, self.STANDARD_ACCESS)
        if public:
            self.open_board(board)
        return board

    def close_board(self, board):
        self.run("DELETE FROM phpbb_acl_groups WHERE forum_id = %s AND group_id < 3", board)

    def open_board(self, board):
        self.permit(board, self.GUESTS, self.READ_ONLY)
        self.permit(board, self.REGISTERED, self.STANDARD_ACCESS)

    def permit(self, board, group, role):
        self.insert("acl_groups", group_id=group, forum_id=board, auth_role_id=role)

    def add_post(self, thread, member, text, at=None, state="visible"):
        sql = "SELECT forum_id, topic_title, topic_visibility FROM phpbb_topics WHERE topic_id = %s"
        [(board, title, shown)] = self.run(sql, thread)
        return self.insert(
            "posts",
            topic_id=thread,
            forum_id=board,
            poster_id=member or 1,
            poster_ip=f"{MARKER}ip",
            post_username="" if member else "Visitor",
            post_time=at or int(time.time()),
            post_subject=title,
            post_text=self._xml(text),
            post_visibility=self._state(state) if shown == 1 else shown,
        )

    def edit_post(self, post, text, noted=True):
        """phpBB notes no edit of a thread's last post, nor a moderator's without a reason."""
        self.run("UPDATE phpbb_posts SET post_text = %s WHERE post_id = %s", self._xml(text), post)
        if noted:
            sql = "UPDATE phpbb_posts SET post_edit_time = %s WHERE post_id = %s"
            self.run(sql, int(time.time()), post)

    def set_post_state(self, post, state):
        sql = "UPDATE phpbb_posts SET post_visibility = %s WHERE post_id = %s"
        self.run(sql, self._state(state), post)

    def set_thread_state(self, thread, state):
        for table, column in (("topics", "topic_visibility"), ("posts", "post_visibility")):
            sql = f"UPDATE phpbb_{table} SET {column} = %s WHERE topic_id = %s"
            self.run(sql, self._state(state), thread)

    def purge_post(self, post):
        self.run("DELETE FROM phpbb_posts WHERE post_id = %s", post)

    def purge_thread(self, thread):
        for table in ("posts", "topics"):
            self.run(f"DELETE FROM phpbb_{table} WHERE topic_id = %s", thread)

    def move_thread(self, thread, board):
        for table in ("posts", "topics"):
            self.run(f"UPDATE phpbb_{table} SET forum_id = %s WHERE topic_id = %s", board, thread)

    def move_post(self, post, thread):
        [(board,)] = self.run("SELECT forum_id FROM phpbb_topics WHERE topic_id = %s", thread)
        sql = "UPDATE phpbb_posts SET topic_id = %s, forum_id = %s WHERE post_id = %s"
        self.run(sql, thread, board, post)

    def add_message(self, sender, recipient, text):
        message = self.insert("privmsgs", author_id=sender, message_subject=text, message_text=text)
        self.insert("privmsgs_to", msg_id=message, user_id=recipient, author_id=sender)

    def ignore(self, member, other):
        self.insert("zebra", user_id=member, zebra_id=other, foe=1)

    def _add_thread(self, board, member, title, at, state):
        return self.insert(
            "topics",
            forum_id=board,
            topic_title=html.escape(title, quote=False),
            topic_poster=member or 1,
            topic_time=at,
            topic_visibility=self._state(state),
        )

    def _set_first_post(self, thread, post):
        sql = "UPDATE phpbb_topics SET topic_first_post_id = %s WHERE topic_id = %s"
        self.run(sql, post, thread)

    @staticmethod
    def _xml(text):
        """Text that is already phpBB's XML is stored as it is."""
        if text.startswith(("<r>", "<t>")):
            return text
        text = html.escape(text, quote=False).replace("\n", "<br/>\n")
        fitted = (f"&#{ord(it)};" if ord(it) > 0xFFFF else it for it in text)  # three-byte UTF-8
        return f"<t>{''.join(fitted)}</t>"

    @staticmethod
    def _state(state):
        return ("waiting", "visible", "deleted").index(state)
