"""A charity's website, on loopback."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def html(title, text, head=""):
    return (
        f"<html><head><title>{title}</title>{head}</head><body><h1>{title}</h1><p>{text}</p></body>"
        "</html>"
    )


class Website(ThreadingHTTPServer):
    """A page is its content, a (status, headers, content), or a function of the handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.pages, self.requests, self.statuses = {}, [], []

    @property
    def asked(self):
        return [path for path, _ in self.requests]

    def sitemap(self, *entries, index=False):
        root, tag = ("sitemapindex", "sitemap") if index else ("urlset", "url")
        listed = "".join(
            f"<{tag}><loc>{self.url * entry.startswith('/')}{entry}</loc>"
            f"<lastmod>2024-03-05</lastmod></{tag}>"
            for entry in entries
        )
        return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</{root}>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        page = self.server.pages.get(self.path, (404, {}, ""))
        if callable(page) and (page := page(self)) is None:
            return
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        body = body.encode() if isinstance(body, str) else body
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        if status == 200 and self.headers["If-None-Match"] == etag:
            status, body = 304, b""
        self.server.statuses.append(status)
        self.send_response(status)
        usual = {"Content-Type": "text/html", "Content-Length": len(body), "ETag": etag}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        with suppress(OSError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def website():
    with Website() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
