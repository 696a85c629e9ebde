"""A Discourse on loopback. Like one that is asked with an admin's key, it shows everything."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEY = "0123abcd-the-key"
BOT, BOT_ID, BOT_KEY = "peerwell_bot", 90, "4567cdef-the-bots-key"  # for that one user
NOT_FOUND = (404, {}, {"errors": ["Not found"], "error_type": "not_found"})
FORBIDDEN = (403, {}, {"errors": ["Not permitted"], "error_type": "invalid_access"})
_PAGE = 3
_LISTED = ("id", "title", "created_at", "bumped_at")  # of a message, in a list


def now():
    return datetime.now(UTC).isoformat()


class FakeForum(ThreadingHTTPServer):
    """`fault(path)` may give (status, headers, body) to send in place of the true answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.categories = {}
        self.topics, self.posts, self.users, self.requests = {}, {}, {}, []
        self.mega_posts = 10_000  # from this size on, a topic's ids are not listed
        self.fault = lambda path: None
        self.lazy = False  # lazy_load_categories
        self.granular = False  # the key has scopes for topics, categories and users alone
        self.tag_groups, self.muted_tags = [], []
        self.emails, self.translations = {}, {}  # by user, by post
        self.visits = []
        self.bot = {"id": BOT_ID, "username": BOT, "can_send_private_messages": True}
        self.bot_key = BOT_KEY
        self.flags, self.messages = [], []  # a flag's note is also a message, to the moderators
        self.writes = []  # each POST's path and fields
        self.after_write = lambda: None  # like `fault`, once the forum has acted
        self.clock = datetime(2024, 1, 1, tzinfo=UTC)
        for id_, name in enumerate(["Asthma", "Sleep", "Staff"], 1):
            self.categories[id_] = {"id": id_, "name": name, "read_restricted": name == "Staff"}
        self.categories[4] = self.categories[1] | {"id": 4, "parent_category_id": 3}

    def topic(self, text, user=1, category=1, at=None, **fields):
        id_ = max(self.topics, default=0) + 1
        self.topics[id_] = {
            "id": id_, "title": f"About {text}", "slug": "about", "archetype": "regular",
            "visible": True, "category_id": category, **fields,
        }  # fmt: skip
        self.reply(id_, text, user, at)
        return id_

    def reply(self, topic, text, user=2, at=None, **fields):
        self.clock += timedelta(hours=1)
        at, id_ = at or self.clock.isoformat(), 100 + int(self.clock.timestamp() // 3600 % 10_000)
        name = self.users.setdefault(user, {"id": user, "username": f"user{user}"})["username"]
        self.topics[topic]["bumped_at"] = at
        self.posts[id_] = {
            "id": id_, "topic_id": topic, "post_number": len(self.posts_of(topic)) + 1,
            "post_type": 1, "user_id": user, "username": name, "cooked": f"<p>{text}</p>",
            "created_at": at, "updated_at": at, **fields,
        }  # fmt: skip
        return id_

    def posts_of(self, topic):
        return [post for post in self.posts.values() if post["topic_id"] == topic]

    def event(self, post):
        topic = self.topics[self.posts[post]["topic_id"]]
        about = {"topic_slug": "about", "topic_archetype": topic["archetype"]}
        return {"post": self.posts[post] | about | {"category_id": topic["category_id"]}}

    def answer(self, path, query):
        if path == "/site.json" and self.lazy:
            return {"lazy_load_categories": True}
        if path == "/categories.json":
            return self._categories(int(query["page"][0]), query.get("parent_category_id", [0])[0])
        if path == "/tag_groups.json":
            return {"tag_groups": self.tag_groups}
        if path == "/site.json":
            return {"categories": [it for it in self.categories.values() if not it.get("lazy")]}
        if path == "/latest.json":
            return self._latest(query)
        kind, name, rest = re.fullmatch(r"/(\w)/(\w+)(.*)", path).groups()
        if kind == "u":
            return self._user(name, rest, query)
        if kind == "c":
            return int(name) in self.categories and {"category": self.categories[int(name)]}
        if int(name) not in self.topics:
            return None
        posts = [self._served(post, query) for post in self.posts_of(int(name))]
        if rest == "/posts.json" and "post_number" in query:
            later = [post for post in posts if post["post_number"] > int(query["post_number"][0])]
            assert query["asc"] == ["true"]
            return {"id": int(name), "post_stream": {"posts": later[:20]}}
        if rest == "/posts.json":
            wanted = [post for post in posts if str(post["id"]) in query["post_ids[]"]]
            return {"id": int(name), "post_stream": {"posts": wanted[:20]}}
        stream = {"posts": posts[:20], "stream": [post["id"] for post in posts]}
        if len(posts) >= self.mega_posts:
            stream = {"posts": posts[:20], "isMegaTopic": True, "lastId": posts[-1]["id"]}
        return self.topics[int(name)] | {"post_stream": stream}

    def answer_bot(self, path, query):
        if path == "/session/current.json":
            return {"current_user": self.bot}
        if path == f"/topics/private-messages-sent/{BOT}.json":
            page, newest = int(query.get("page", [0])[0]), self.messages[::-1]
            lines = [{name: it[name] for name in _LISTED} for it in newest[page * _PAGE :][:_PAGE]]
            more = {"more_topics_url": "?page=next"} if newest[(page + 1) * _PAGE :] else {}
            return {"topic_list": {"topics": lines, **more}}
        if found := re.fullmatch(r"/posts/(\d+)\.json", path):
            post = self.posts.get(int(found[1]))
            acted = [{"id": 7, "acted": True}] if post and self._is_pending(post["id"]) else []
            return post and post | {"actions_summary": acted}
        for message in self.messages:
            if path == f"/t/{message['id']}.json":
                post = {"id": message["id"], "post_number": 1, "post_type": 1, "created_at": now()}
                post |= {"raw": message["raw"]} if "include_raw" in query else {}
                return {"id": message["id"], "post_stream": {"posts": [post]}}
        return self.answer(path, query)

    def write(self, path, fields):
        self.writes.append((path, fields))
        if path == "/post_actions.json":
            return self._flag(int(fields["id"]), fields)
        if fields.get("archetype") != "private_message":  # which Discourse would post in public
            return 200, {}, {"id": self.topic(fields["raw"], BOT_ID)}
        users = {user["username"]: user for user in self.users.values()}
        names = fields["target_recipients"].split(",")
        if not all(
            users.get(name, {}).get("allow_private_messages", name in users) for name in names
        ):
            return 422, {}, {"errors": ["Sorry, that user is not accepting messages."]}
        return 200, {}, {"id": self._message(names, fields["title"], fields["raw"])}

    def _flag(self, post, fields):
        if post not in self.posts:
            return NOT_FOUND
        if self._is_pending(post):
            return FORBIDDEN
        self._message(["moderators"], "A post requires staff attention", fields["message"])
        self.flags.append({"post": post, "pending": True})
        return 200, {}, self.posts[post]

    def _is_pending(self, post):
        return {"post": post, "pending": True} in self.flags

    def _message(self, recipients, title, raw):
        id_, times = 50_000 + len(self.messages), {"created_at": now(), "bumped_at": now()}
        self.messages.append({"id": id_, "to": recipients, "title": title, "raw": raw, **times})
        return id_

    def _served(self, post, query):
        """Cookies do not stop the translations that an account has asked for."""
        if "include_raw" in query:
            post = post | {"raw": re.sub("</?p>", "", post["cooked"])}
        if translation := self.translations.get(post["id"]):
            return post | {"cooked": f"<p>{translation}</p>", "is_localized": True}
        return post

    def _user(self, name, rest, query):
        system = {"id": -1, "username": "system", "muted_tags": self.muted_tags}
        user = next((it for it in [system, *self.users.values()] if it["username"] == name), None)
        if user and rest == "/emails.json":
            return {"email": self.emails.get(user["id"], f"{name}@example.org")}
        if user and "skip_track_visit" not in query:
            self.visits.append(name)
        return user and {"user": user}

    def _categories(self, page, parent):
        def children(id_):
            return [it for it in self.categories.values() if it.get("parent_category_id", 0) == id_]

        listed = children(int(parent))[(page - 1) * 20 :][:20]
        listed = [it | {"has_children": bool(children(it["id"]))} for it in listed]
        return {"category_list": {"categories": listed}}

    def _latest(self, query):
        page, category = (int(query.get(name, [0])[0]) for name in ("page", "category"))

        def shown(topic):
            own, tags = self.categories.get(topic["category_id"], {}), set(topic.get("tags", ()))
            parent = self.categories.get(own.get("parent_category_id"), {})
            muted = 0 in (own.get("notification_level"), parent.get("notification_level"))
            asked = set(query.get("tags[]", ()))
            if not (tags & asked if asked else tags.isdisjoint(self.muted_tags)):
                return False
            return topic["category_id"] == category if category else not muted

        topics = list(filter(shown, self.topics.values()))
        if "order" in query or "sort_order" not in self.categories.get(category, {}):
            topics.sort(key=lambda it: ("pinned" in it, it["bumped_at"]), reverse=True)
        more = {"more_topics_url": "/latest?page=next"} if topics[(page + 1) * _PAGE :] else {}
        return {"topic_list": {"topics": topics[page * _PAGE :][:_PAGE], **more}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        forum, parts = self.server, urlsplit(self.path)
        forum.requests.append(self.path)
        out_of_scope = forum.granular and parts.path in ("/site.json", "/tag_groups.json")
        if not self._is_bot() and (out_of_scope or self.headers.get("Api-Key", KEY) != KEY):
            reply = FORBIDDEN
        elif not (reply := forum.fault(self.path)):
            answer = forum.answer_bot if self._is_bot() else forum.answer
            found = answer(parts.path, parse_qs(parts.query))
            reply = (200, {}, found) if found else NOT_FOUND
        self._send(*reply)

    def do_POST(self):
        """Sync's key is read-only."""
        forum = self.server
        fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        forum.requests.append(self.path)
        if not (reply := forum.fault(self.path) if self._is_bot() else FORBIDDEN):
            reply = forum.write(self.path, fields)
            reply = forum.after_write() or reply
        with suppress(ConnectionError):  # its sender may have been killed
            self._send(*reply)

    def _is_bot(self):
        given = self.headers.get("Api-Key"), self.headers.get("Api-Username")
        return given == (self.server.bot_key, self.server.bot["username"])

    def _send(self, status, headers, body):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Keeps the test's output quiet."""


@contextmanager
def running_forum():
    with FakeForum() as forum:
        threading.Thread(target=forum.serve_forever, args=(0.005,)).start()
        try:
            yield forum
        finally:
            forum.shutdown()


def texts(community):
    return set(community.database.column("SELECT text FROM posts"))


def suggestible(community):
    return set(community.database.column("SELECT name FROM members WHERE suggestible"))
