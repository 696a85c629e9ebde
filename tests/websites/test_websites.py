import gzip
import json
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from fake_website import html, website
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.sources import fetching, limits

PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources"
    b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 41>>stream\nBT /F 12 Tf 9 50 Td (Keep it cool.) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>"
)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The fetcher's waits pass at once, and are added up."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds + 1e-9)
    monkeypatch.setattr(fetching, "time", clock)
    return clock


@pytest.fixture
def charity():
    with website() as site:
        site.pages = {f"/{name}": html(name.title(), f"All about {name}.") for name in "abc"}
        site.pages["/sitemap.xml"] = site.sitemap("/a", "/b", "/c")
        site.map = f"{site.url}/sitemap.xml"
        yield site


def held(community):
    return {
        "/" + document.url.split("/", 3)[3]: document
        for name in community.library.names()
        for document in community.library.page(name, 1).items
    }


def test_an_index_of_zipped_sitemaps_gives_titles_dates_and_links(community, charity):
    charity.pages |= {
        "/robots.txt": f"Sitemap: {charity.url}/all.xml",
        "/all.xml": charity.sitemap("/one.xml.gz", "/all.xml", index=True),
        "/one.xml.gz": gzip.compress(charity.sitemap("/a", "/b").encode()),
        "/": html("Home", '<a href="/c">More</a> <a href="/files/Insulin_care.pdf">Leaflet</a>'),
        "/b": html("B", "Gout", '<meta property="article:modified_time" content="2025-01-02">'),
        "/files/Insulin_care.pdf": (200, {"Last-Modified": "Mon, 01 May 2023 10:00:00 GMT"}, PDF),
    }
    assert community.websites.add(charity.host).notices == []
    assert {p: (d.title, str(d.published_at)[:10]) for p, d in held(community).items()} == {
        "/": ("Home", "None"),
        "/a": ("A", "2024-03-05"),
        "/b": ("B", "2025-01-02"),
        "/files/Insulin_care.pdf": ("Insulin care", "2023-05-01"),
    }
    assert [hit.url for hit in community.search("gout")] == [f"{charity.url}/b"]
    charity.statuses.clear()
    assert community.websites.add(charity.url).unchanged == charity.statuses.count(304) == 4
    assert len(community.websites.all()) == 1


def test_without_a_sitemap_links_are_followed_under_the_address(community, charity):
    links = "".join(f'<a href="{to}">go</a>' for to in ("x#top", "/a", "forum/t", "x?p=2", "old"))
    charity.pages |= {
        "/sitemap.xml": (404, {}, ""),
        "/help": (301, {"Location": "/help/"}, ""),
        "/help/": html("Help", links),
        "/help/x": html("X", '<a href="/help/café">on</a>'),
        "/help/caf%C3%A9": html("Café", "Eat"),
        "/help/old": (301, {"Location": "/help/x"}, ""),
        "/help/forum/t": html("A member", "My words"),
    }
    for _ in range(2):
        assert community.websites.add(f"{charity.host}/help").notices == []
        assert set(held(community)) == {"/help/", "/help/x", "/help/caf%C3%A9"}


def test_robots_and_its_delay_are_obeyed(community, charity, clock):
    charity.pages["/robots.txt"] = "User-agent: peerwell\nDisallow: /*b$\nCrawl-delay: 7"
    charity.pages["/c"] = (302, {"Location": "/b"}, "")
    assert community.websites.add(charity.map).skipped == {"not allowed by robots.txt": 2}
    assert charity.asked == ["/robots.txt", "/sitemap.xml", "/a", "/c"]
    assert clock.now == pytest.approx(21)
    assert {headers["User-Agent"] for _, headers in charity.requests} == {"Peerwell"}


def test_a_short_retry_after_is_waited_for_and_a_long_one_is_remembered(community, charity, clock):
    answers = [html("A", "At last"), (429, {"Retry-After": "30"}, "")]
    charity.pages["/a"] = lambda _: answers.pop()
    charity.pages["/b"] = (503, {"Retry-After": "7200"}, "")
    assert "come back later" in community.websites.add(charity.map).notices[0]
    assert (list(held(community)), round(clock.now)) == (["/a"], 33)
    charity.requests.clear()
    community.websites.refresh_later(charity.map)
    assert community.websites.next_due() is None
    assert "left alone" in community.websites.refresh(charity.map).notices[0]
    assert not charity.requests


def test_another_host_is_named_and_never_asked(community, charity):
    with website() as other:
        charity.pages["/sitemap.xml"] = charity.sitemap("/a", "/b", f"{other.url}/x")
        charity.pages["/b"] = (302, {"Location": f"{other.url}/b"}, "")
        notices = community.websites.add(charity.map).notices
        assert [other.host in notice for notice in notices] == [True, True]
        charity.pages["/robots.txt"] = (301, {"Location": f"{other.url}/robots.txt"}, "")
        assert f"moved to {other.host}" in community.websites.refresh(charity.map).notices[0]
        assert (other.requests, list(held(community))) == ([], ["/a"])


def test_a_refresh_updates_and_removes(community, charity):
    charity.pages["/d"] = html("D", "Dropped soon")
    charity.pages["/sitemap.xml"] = charity.sitemap("/a", "/b", "/c", "/d")
    community.websites.add(charity.map, "ours", 0.1)
    charity.pages |= {"/a": html("A", "New advice"), "/b": (410, {}, "")}
    charity.pages["/sitemap.xml"] = charity.sitemap("/a", "/b", "/c")
    report = community.websites.refresh(charity.map)
    assert (report.updated, report.removed, report.unchanged) == (1, 2, 1)
    assert (held(community)["/a"].text, held(community)["/a"].technicality) == (
        "A\nNew advice",
        0.1,
    )
    assert not community.search("dropped")


@pytest.mark.parametrize(
    "broken",
    [
        {"/robots.txt": (500, {}, "")},
        {"/sitemap.xml": (404, {}, "")},
        {"/sitemap.xml": "<urlset><url><loc>/a</loc></url>"},
        {"/sitemap.xml": html("Back soon", "Sorry")},
        {"/sitemap.xml": "<sitemapindex><sitemap><loc>/lost.xml</loc></sitemap></sitemapindex>"},
        {"/a": (500, {}, ""), "/b": (403, {}, ""), "/c": lambda _: None},
        {"/a": (200, {"Content-Length": 999}, html("A", "Half"))},
        {"/a": (302, {"Location": "/down"}, ""), "/down": html("Back soon", "Sorry")},
        {"/a": ""},
        dict.fromkeys(("/a", "/b", "/c"), html("Back soon", "Sorry")),
        dict.fromkeys(("/a", "/b", "/c"), (404, {}, "")),
    ],
)
def test_an_outage_changes_nothing_and_is_shown(community, charity, broken):
    community.websites.add(charity.map)
    before, working = held(community), dict(charity.pages)
    charity.pages |= broken
    assert community.websites.refresh(charity.map).notices
    assert held(community) == before
    charity.pages = working
    report = community.websites.refresh(charity.map)
    assert (report.notices, report.unchanged) == ([], 3)


def test_furniture_goes_and_content_that_looks_like_it_stays(community, charity):
    charity.pages["/a"] = """<body class="cookies-not-set"><header><h1>Logo</h1>Donate</header>
        <ul class="main-menu"><li>Shop</ul><div id="CookieBanner">Privacy matters</div>
        <div class="gdpr">We use cookies. <button>OK</button></div><div class="sidebar">News</div>
        <form><article class="tag-cookies"><header><h1>Baking</h1></header><aside>Call 999.</aside>
        <div id="consent">Ask first.</div><div class="cookies">Oat cookies.</div>
        <div class="menu">Soup.</div><footer>Tags</footer></article></form>
        <div id="comments">Jo says</div><footer>Charity no. 1</footer></body>"""
    charity.pages["/b"] = html("B", "Hidden", '<meta name="robots" content="noindex">')
    charity.pages["/c"] = html("C", "A post", '<meta name="generator" content="Discourse 3">')
    community.websites.add(charity.map)
    [document] = held(community).values()
    assert document.title == "Baking"
    assert document.text == "Baking\nCall 999.\nAsk first.\nOat cookies.\nSoup."


def test_size_is_limited_after_unpacking_and_time_for_the_whole_answer(
    community, charity, monkeypatch
):
    def drip(handler):
        with suppress(OSError):
            handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            for _ in range(200):
                handler.wfile.write(b"word ")
                time.sleep(0.05)

    monkeypatch.setattr(limits, "FETCHED_BYTES", 5000)
    monkeypatch.setattr(limits, "REQUEST_SECONDS", 1)
    charity.pages["/a"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"a " * 9000))
    charity.pages["/b"] = drip
    charity.pages["/c"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"<p>Small"))
    large, slow = community.websites.add(charity.map).notices
    assert "limit of 5,000 bytes" in large
    assert "limit of 1 seconds" in slow
    assert list(held(community)) == ["/c"]


@pytest.mark.parametrize(
    ("limit", "value", "later"), [("SITE_PAGES", 2, 2), ("VISIT_SECONDS", 3.5, 3)]
)
def test_a_limit_is_named_and_a_visit_cut_short_is_carried_on(
    community, charity, monkeypatch, limit, value, later
):
    monkeypatch.setattr(limits, limit, value)
    report = community.websites.add(charity.map)
    assert (report.added, "limit of" in report.notices[0]) == (2, True)
    community.websites.refresh(charity.map)
    assert len(held(community)) == later


def test_what_an_admin_removed_stays_out(community, charity):
    community.websites.add(charity.map, "ours")
    community.websites.add(f"{charity.url}/c", "ours")
    community.remove_documents("ours", [f"{charity.url}/a"])
    charity.pages["/a"] = html("A", "Changed")
    community.websites.refresh(charity.map)
    assert set(held(community)) == {"/b", "/c"}
    assert community.websites.remove(charity.map) == 1
    community.remove_documents("ours")
    assert community.websites.all() == []


def test_a_site_is_due_after_a_day(community, charity, monkeypatch):
    community.websites.add(charity.map)
    assert community.websites.refresh_due() is None
    tomorrow = time.time() + 86_401
    monkeypatch.setattr("peerwell.websites.queries.time", SimpleNamespace(time=lambda: tomorrow))
    with monkeypatch.context() as never:
        never.setenv("PEERWELL_WEBSITE_REFRESH_HOURS", "0")
        assert community.websites.next_due() is None
    assert community.websites.refresh_due().unchanged == 3


def test_typed_addresses():
    assert fetching.typed_address(" Example.org:443/a b#c") == "https://example.org/a%20b"
    for typed in "", "two words", "ftp://example.org", "me:secret@example.org", "a.org:x":
        with pytest.raises(InputError, match="Give an address"):
            fetching.typed_address(typed)


def test_the_commands(charity, tmp_path):
    def run(*words):
        return CliRunner().invoke(app, ["-w", str(tmp_path / "w"), "library", *words])

    assert "Added 3" in run("add-site", charity.map).stdout
    charity.pages["/robots.txt"] = (500, {}, "")
    assert run("refresh").exit_code == 1
    assert json.loads(run("sites", "--json").stdout)[0]["documents"] == 3
    assert "out of order" in run("sites").stdout
    assert run("remove-site", charity.map).stdout == "Removed 3.\n"
