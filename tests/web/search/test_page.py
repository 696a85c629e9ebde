from dataclasses import replace

import pytest
from builders import day_post, write_jsonl
from selectolax.lexbor import LexborHTMLParser


@pytest.fixture
def client(community, client_as):
    community.add_posts(
        [
            day_post("1", "ann", 0, title="Insulin pump alarms", group="Pumps"),
            day_post("2", "bo", 5, title="Insulin pump in summer", group="Travel"),
        ]
    )
    return client_as("moderator")


def test_the_page_offers_the_query_as_typed_and_keeps_the_filters(client):
    page = LexborHTMLParser(client.get("/search?q=insluin&group=Travel&since=").text)
    assert [title.text() for title in page.css("main h3")] == ["Insulin pump in summer"]
    assert "“insluin” as insulin" in page.css_first(".corrections").text()
    typed = client.get(page.css_first(".corrections a").attributes["href"]).text
    assert "Nothing found" in typed
    assert '<option value="Travel" selected>' in typed


@pytest.mark.parametrize("dates", ["since=2024-01-01", "until=2020-01-01"])
def test_the_page_says_when_dates_leave_library_pages_out(community, client, tmp_path, dates):
    community.add_documents(write_jsonl(tmp_path / "ours.jsonl", [{"id": "a", "title": "Pumps"}]))
    notice = LexborHTMLParser(client.get(f"/search?q=pump&{dates}").text).css_first(".dates")
    assert "no date" in notice.text()
    assert "/document?" in client.get(notice.css_first("a").attributes["href"]).text
    assert "leave out" not in client.get(f"/search?q=insulin&{dates}").text


def test_a_bad_filter_is_explained(client):
    response = client.get("/search?q=pump&since=soon")
    assert (response.status_code, "not a date" in response.text) == (400, True)


def test_the_api_filters_and_reports_corrections(client):
    [hit] = client.get("/api/v1/search?q=insluin&until=2024-01-02").json()["hits"]
    assert (hit["id"], hit["corrections"]) == ("1", [{"typed": "insluin", "corrected": "insulin"}])
    assert client.get("/api/v1/search?q=insluin&as_typed=true").json()["hits"] == []


def test_a_thread_shows_related_threads(client):
    page = LexborHTMLParser(client.get("/thread?id=1").text)
    titles = page.css("[aria-labelledby=related-threads] h3")
    assert [title.text() for title in titles] == ["Insulin pump in summer"]


@pytest.mark.parametrize("query", ["overdose", "insulin overdose", "overdose&since=soon"])
def test_help_comes_first_on_the_page(community, client, query):
    community.configure(emergency_help="Ring <b>the ward</b>.")
    page = LexborHTMLParser(client.get(f"/search?q={query}").text)
    first = [help.text() for help in page.css("main h1 + .help, main h1 + .help + .help")]
    assert first in (
        ["Ring <b>the ward</b>."],
        [community.settings.crisis_help, "Ring <b>the ward</b>."],
    )


def test_the_api_gives_help_even_without_hits(community, client):
    found = client.get("/api/v1/search?q=overdose").json()
    assert found["help"] == [
        {"kind": "crisis", "text": community.settings.crisis_help},
        {"kind": "emergency", "text": community.settings.emergency_help},
    ]
    assert (found["hits"], "not medical advice" in found["disclaimer"]) == ([], True)
    assert client.get("/api/v1/search?q=pump").json()["help"] == []


@pytest.mark.parametrize(("query", "warned"), [("zzqqxx", True), ("summer", False)])
def test_the_page_says_when_no_hit_shows_the_words(community, client, monkeypatch, query, warned):
    nearest = [replace(hit, marks=()) for hit in community.search("pump")]
    monkeypatch.setattr(community, "search", lambda *_, **__: nearest)
    monkeypatch.setattr(community, "search_status", lambda: (2, 2, ""))
    assert ("nearest in meaning" in client.get(f"/search?q={query}").text) == warned
