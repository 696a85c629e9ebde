import json

import pytest
from builders import day_post
from selectolax.lexbor import LexborHTMLParser

from peerwell.records import PAGE_SIZE

LISTS = ["/", "/overview", "/search", "/groups"]


@pytest.fixture
def visit(client_as):
    client = client_as("moderator")

    def get(path, status=200, **query):
        response = client.get(path, params=query or None)
        assert response.status_code == status
        return LexborHTMLParser(response.text)

    return get


@pytest.fixture
def forum(community):
    pumps = {"group": "Pumps", "text": "My insulin pump keeps beeping"}
    community.add_posts(
        [
            day_post("t1", "ann", 0, title="Pump alarms", author_name="Ann", **pumps),
            day_post("r1", "bo", 1, thread_id="t1", author_name="Bo", text="Change the battery"),
            day_post("t2", "cy", 3, title="Alarms at night", author_name="Cy", url="/t/2", **pumps),
        ]
    )
    return community


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def link(page, selector):
    return page.css_first(selector).attributes["href"]


@pytest.mark.parametrize("path", LISTS)
def test_an_empty_workspace_says_what_to_do(visit, path):
    assert ("export" if path == "/groups" else "Ask an admin") in texts(visit(path), ".empty p")[0]


def test_navigation_offers_only_what_the_role_may_open(client_as):
    offered = {}
    for role in ("admin", "moderator", "labeller"):
        client = client_as(role)
        links = LexborHTMLParser(client.get("/account").text).css("header nav a")
        offered[role] = [node.attributes["href"] for node in links]
        assert all(client.get(path).status_code == 200 for path in offered[role])
    assert {"/data", "/staff"} <= set(offered["admin"]) - set(offered["moderator"])
    assert set(LISTS) <= set(offered["moderator"])
    assert not set(LISTS) & set(offered["labeller"])


def test_menus_stay_short_and_tabs_lead_to_the_other_pages(client_as):
    client = client_as("admin")

    def paths(path, selector):
        return {a.attributes["href"] for a in LexborHTMLParser(client.get(path).text).css(selector)}

    menus = paths("/account", "header nav a")
    assert len(menus) <= 16
    tabs = {tab for path in ("/data", "/settings", "/staff") for tab in paths(path, ".tabs a")}
    assert tabs - menus == {"/connect", "/screens", "/members", "/audit", "/api"}
    assert paths("/screens", "nav [aria-current]") == {"/settings", "/screens"}


def test_today_shows_who_waits_and_who_could_answer(forum, visit):
    forum.add_posts([day_post("founding", "ann", -100)])
    page = visit("/")
    assert texts(page, "main h2") == ["Alarms at night"]
    assert texts(page, ".badge") == ["Newcomer", "Pumps"]
    assert "Bo" in texts(page, ".answerers a")
    forum.add_posts([day_post("r2", "bo", 4, thread_id="t2")])
    assert texts(visit("/"), "main h2") == ["Nobody is waiting"]


def test_links_to_the_forum_need_its_address(forum, visit):
    assert not visit("/").css("a[rel=noreferrer]")
    assert "add the forum’s address" in texts(visit("/"), ".notice")[0]
    forum.configure(forum_url="https://forum.example.org/")
    assert link(visit("/"), "a[rel=noreferrer]") == "https://forum.example.org/t/2"
    assert not visit("/").css(".notice")


def test_an_invented_community_is_marked_on_every_page(forum, visit):
    assert not visit("/").css(".invented")
    forum.configure(invented=True)
    assert all(visit(path).css(".invented") for path in LISTS)


def test_the_overview_table_matches_its_chart_and_follows_new_posts(forum, visit):
    def posts_chart():
        card = visit("/overview").css_first(".chart").parent
        values = json.loads(card.css_first(".chart").attributes["data-chart"])["data"]["values"]
        return [row["value"] for row in values], texts(card, "tbody th, tbody td")

    assert posts_chart() == ([3], ["1 Jan 2024 (partial)", "3"])
    forum.add_posts([day_post("not the newest", "bo", 2)])
    assert posts_chart() == ([4], ["1 Jan 2024 (partial)", "4"])


def test_search_keeps_posts_apart_from_the_library(forum, visit, tmp_path):
    leaflet = {"id": "a/1", "title": "Pump care", "text": "Keep a spare battery with you."}
    (tmp_path / "library.jsonl").write_text(json.dumps(leaflet))
    forum.add_documents(tmp_path / "library.jsonl", "leaflets")
    page = visit("/search", q="battery")
    assert texts(page, "[aria-labelledby=from-members] h3") == ["Pump alarms"]
    assert texts(page, "[aria-labelledby=from-library] h3") == ["Pump care"]
    assert texts(page, "mark") == ["battery", "battery"]
    assert "not medical advice" in page.text()
    assert "words only" in texts(page, ".notice")[0]
    document = visit(link(page, "[aria-labelledby=from-library] h3 a"))
    assert texts(document, ".prose") == [leaflet["text"]]
    assert texts(visit("/search", q="zebra"), ".empty h2") == ["Nothing found"]


def test_a_hit_opens_a_long_thread_at_its_post(community, visit):
    replies = [day_post(f"r{n}", "bo", 1 + n, thread_id="t", text="Same") for n in range(PAGE_SIZE)]
    community.add_posts(
        [
            day_post("t", "ann", 0),
            *replies,
            day_post("last", "cy", 50, thread_id="t", text="Try ginger"),
        ]
    )
    page = visit(link(visit("/search", q="ginger"), "main h3 a"))
    assert texts(page, "#wanted .prose") == ["Try ginger"]
    assert len(visit(link(page, "a[rel=prev]")).css("li.card")) == PAGE_SIZE


@pytest.mark.parametrize(("path", "id_"), [("/", None), ("/member", "ann"), ("/group", "Pumps")])
def test_next_leads_through_every_thread_once(community, visit, path, id_):
    titles = [f"Question {n}" for n in range(PAGE_SIZE + 2)]
    community.add_posts([day_post(title, "ann", 0, title=title, group="Pumps") for title in titles])
    first = visit(path, id=id_)
    second = visit(link(first, "a[rel=next]"))
    listed = "ol :is(h2, h3) a"
    assert sorted(texts(first, listed) + texts(second, listed)) == sorted(titles)
    assert not second.css("a[rel=next]")


def test_a_member_page_has_suggestions_and_no_private_tie(forum, visit):
    forum.add_posts([day_post("m", "bo", 2, recipient="confidant", text="between us")])
    page = visit("/member", id="bo")
    assert "Alarms at night" in texts(page, ".thirds a")
    assert texts(page, "ol h3") == ["Pump alarms"]
    assert "1 public post" in page.text()
    assert "confidant" not in page.html
    assert "between us" not in page.html


def test_members_who_are_not_to_be_suggested_are_left_off_a_group_page(forum, visit):
    forum.database.execute("UPDATE members SET suggestible = 0 WHERE id = 'bo'")
    assert texts(visit("/group", id="Pumps"), "ul.items a") == ["Ann", "Cy"]


@pytest.mark.parametrize("id_", ["a/../b", "50% & more?#x=1", "Zoë+李", "007"])
def test_any_id_survives_the_links(community, visit, id_):
    community.add_posts([day_post(id_, id_, 0, title="Hello", group=id_)])
    today = visit("/")
    for path, heading in (("/thread", "Hello"), ("/member", id_), ("/group", id_)):
        assert texts(visit(link(today, f"a[href^='{path}?']")), "h1") == [heading]


@pytest.mark.parametrize("path", ["/thread", "/member", "/group", "/document"])
def test_an_unknown_id_gets_a_page_that_says_so(forum, visit, path):
    page = visit(path, status=404, id="absent", collection="leaflets")
    assert "no such" in texts(page, ".empty p")[0]
