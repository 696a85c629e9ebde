"""A forum's feed on loopback, in the shapes that four forum programs give it."""

import hashlib
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

TOKEN = "k3y0fthefeed9z8y7x"
_NAMESPACES = (
    'xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:content="http://purl.org/rss/1.0/modules/content/" '
    'xmlns:slash="http://purl.org/rss/1.0/modules/slash/"'
)
POST_FEEDS = ("phpbb", "phpbb_without_threads", "bbpress", "discourse", "plain")
THREAD_FEEDS = ("xenforo", "phpbb_topics", "bbpress_topics", "discourse_topics")


class FakeFeed(ThreadingHTTPServer):
    """`shape` names the method that writes an item."""

    def __init__(self, shape):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.address = f"{self.url}/feed"
        self.shape, self.window, self.token = shape, 10, ""
        self.posts, self.statuses, self.fault = [], [], None
        self.clock = time.time() - 7200

    def topic(self, text, author="ann", board=1, at=None):
        return self.reply(500 + len(self.posts), text, author, board, at)

    def reply(self, thread, text, author="bob", board=1, at=None):
        self.clock += 60
        earlier = self.posts_of(thread)
        post = SimpleNamespace(
            id=100 + len(self.posts), thread=thread, number=len(earlier) + 1, text=text,
            author=author, board=board, at=at or self.clock, title=f"Help: no {thread}",
        )  # fmt: skip
        self.posts.append(post)
        return thread

    def posts_of(self, thread):
        return [it for it in self.posts if it.thread == thread]

    def document(self):
        posts = self.posts
        if self.shape in THREAD_FEEDS:
            posts = [it for it in posts if it.number == 1]
        if self.shape in ("xenforo", "bbpress_topics"):
            posts.sort(key=lambda it: self.posts_of(it.thread)[-1].at)
        items = "".join(map(getattr(self, self.shape), posts[::-1][: self.window]))
        if self.shape.startswith("phpbb"):
            return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>F</title>{items}</feed>'
        return f'<rss version="2.0" {_NAMESPACES}><channel><title>F</title>{items}</channel></rss>'

    def phpbb(self, post, thread=True, counts=""):
        link = f"{self.url}/viewtopic.php?{f't={post.thread}&amp;' * thread}p={post.id}"
        link += f"&amp;sid=abc{len(self.statuses)}&amp;key={self.token}#p{post.id}"
        profile = f"{self.url}/memberlist.php?mode=viewprofile&amp;u={ord(post.author[0])}"
        return f"""<entry><author><name><![CDATA[{post.author}]]></name></author>
        <published>{datetime.fromtimestamp(int(post.at), UTC).isoformat()}</published>
        <id>{link}</id><link href="{link}"/>
        <title type="html"><![CDATA[Board {post.board} • {"Re: " * (post.number > 1)}{post.title}]]>
        </title><category term="Board {post.board}" label="Board {post.board}"
          scheme="{self.url}/viewforum.php?f={post.board}"/>
        <content type="html"><![CDATA[{post.text}<p>Statistics: Posted by <a href="{profile}"
        >{post.author}</a> — Sun Jul 26, 2015 10:55 pm{counts}</p><hr />]]></content></entry>"""

    def phpbb_without_threads(self, post):
        return self.phpbb(post, thread=False)

    def phpbb_topics(self, post):
        return self.phpbb(post, counts=f" — Replies {self._replies(post)} — Views 31")

    def xenforo(self, post):
        link, replies = f"{self.url}/threads/help.{post.thread}/", self._replies(post)
        more = f"""<guid isPermaLink="false">{post.thread}</guid>
        <author>invalid@example.com ({post.author})</author>
        <category domain="{self.url}/forums/board.{post.board}/">Board {post.board}</category>
        <content:encoded><![CDATA[<div class="bbWrapper">{post.text}<br />
        <a href="{link}" class="link link--internal">Read more</a></div>]]></content:encoded>"""
        more += f"<slash:comments>{replies}</slash:comments>" * bool(replies)
        return _item(post.title, link, self.posts_of(post.thread)[-1].at, post.author, more)

    def bbpress(self, post):
        link = f"{self.url}/forums/topic/help-no-{post.thread}/#post-{post.id}"
        title = "Antwort auf: " * (post.number > 1) + post.title
        return _item(title, link, post.at, post.author, f"<guid>{link}</guid>{_said(post.text)}")

    def bbpress_topics(self, post):
        link = f"{self.url}/forums/topic/help-no-{post.thread}/"
        more = _said(f"\n<p>Replies: {self._replies(post)}</p><p>{post.text}</p>")
        return _item(post.title, link, self.posts_of(post.thread)[-1].at, post.author, more)

    def discourse(self, post):
        more = f'<guid isPermaLink="false">forum-post-{post.id}</guid>{_said(post.text)}'
        link = f"{self.url}/t/help/{post.thread}/{post.number}"
        return _item(post.title, link, post.at, f"@{post.author} Real Name", more)

    def discourse_topics(self, post):
        link = f"{self.url}/t/help/{post.thread}"
        counts = f"<p><small>{self._replies(post) + 1} posts - 1 participant</small></p>"
        more = _said(f'<p>{post.text}</p>{counts}<p><a href="{link}">Read full topic</a></p>')
        more += f'<guid isPermaLink="false">forum-topic-{post.thread}</guid>'
        return _item(post.title, link, post.at, post.author, more)

    def plain(self, post):
        title = "RE: " * (post.number > 1) + post.title
        return _item(title, f"{self.url}/read?n={post.id}", post.at, post.author, _said(post.text))

    def _replies(self, post):
        return len(self.posts_of(post.thread)) - 1


def _said(text):
    return f"<description><![CDATA[{text}]]></description>"


def _item(title, link, at, author, more):
    return f"""<item><title>{title}</title><link>{link}</link><pubDate>{formatdate(at)}</pubDate>
        {more}<dc:creator>{author}</dc:creator></item>"""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        feed, (path, _, query) = self.server, self.path.partition("?")
        body = feed.document().encode()
        tag = f'"{hashlib.sha256(repr(feed.posts).encode()).hexdigest()}"'
        if feed.fault:
            status, body = feed.fault
        elif path == "/":
            status, body = 200, b'<link rel="alternate" type="application/atom+xml" href="/feed">'
        elif path != "/feed":
            status, body = 404, b""
        elif feed.token and query != f"token={feed.token}":
            status, body = 403, b""
        else:
            status, body = (304, b"") if self.headers["If-None-Match"] == tag else (200, body)
        feed.statuses.append(status)
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Retry-After", "600" if status == 429 else "0")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Keeps the test's output quiet."""


@contextmanager
def running_feed(shape="phpbb"):
    with FakeFeed(shape) as feed:
        threading.Thread(target=feed.serve_forever, args=(0.005,)).start()
        try:
            yield feed
        finally:
            feed.shutdown()
