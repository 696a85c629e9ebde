"""Ready answers on staff pages, in members' search and in the API."""

import pytest
from builders import post

ASKED = "Does metformin upset your stomach, and how do you cope with it?"
ADVICE = "Taking it with a meal settled it, at a dose <b of two tablets."
LINK = "https://forum.example.org/t/1/2"


@pytest.fixture
def forum(community, embedding_model, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)
    community.add_posts(
        [
            post("old", "ann", 0, text=ASKED),
            post("reply", "bob", 1, "old", text=ADVICE, url=LINK, accepted=True),
            post("new", "cy", 9, text="Metformin is upsetting my stomach. How did you cope?"),
        ]
    )
    community.embed()


def test_staff_get_the_answer_and_a_reply_of_links(forum, client_as):
    client = client_as("moderator")
    for page in "/", "/thread?id=new":
        assert 'hx-get="/thread/answers?id=new' in client.get(page).text
    shown = client.get("/thread/answers?id=new").text
    assert "dose &lt;b of two" in shown
    assert "Accepted answer" in shown
    assert f'data-copy="This may help:\n\n{LINK}"' in shown
    for thread in "old", "gone":
        assert not client.get(f"/thread/answers?id={thread}&explain=1").text.strip()


def test_a_page_says_when_there_is_no_encoder(community, client_as):
    community.add_posts([post("new", "cy", 9, text=ASKED)])
    assert "which is off" in client_as("moderator").get("/thread/answers?id=new&explain=1").text


def test_members_see_it_first_when_they_search(forum, client_as):
    page = client_as("moderator").get("/member/preview", params={"id": "cy", "q": ASKED}).text
    assert page.index("May answer your question") < page.index(LINK) < page.index("From members")
    assert "upset" not in page.partition("From members")[2].replace("upsetting", "")


def test_the_api(forum, client_with_key):
    client = client_with_key("search")
    for question in {"thread": "new"}, {"q": ASKED}:
        found = client.get("/api/v1/ready-answers", params=question).json()
        assert [hit["id"] for hit in found["hits"]] == ["reply"]
    assert client.get("/api/v1/ready-answers").status_code == 400
    assert client.get("/api/v1/ready-answers?thread=gone").status_code == 404
