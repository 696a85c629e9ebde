import pytest

import peerwell
from peerwell.accounts.keys import Scope


def post(id_, thread, author, day, text, **columns):
    created_at = f"2024-05-{day:02}T09:00:00Z"
    return dict(
        post_id=id_, thread_id=thread, author=author, created_at=created_at, text=text, **columns
    )


POSTS = [
    post("1", "sleep/1", "ana", 1, "I cannot sleep on steroids", group="Sleep"),
    post("2", "sleep/1", "ben", 2, "Take them at breakfast", parent_id="1"),
    post("3", "diet/1", "cy", 3, "Porridge spikes my sugar", group="Diet", url="/t/3"),
    post("4", "sleep/2", "dee", 4, "Awake at four again", group="Sleep"),
]


@pytest.fixture
def api(client_with_key):
    client = client_with_key(*Scope)
    assert client.post("/api/v1/posts", json=POSTS).json()["added"] == 4
    return client


def test_added_posts_can_be_found_at_once(api):
    [hit] = api.get("/api/v1/search", params={"q": "porridge"}).json()["hits"]
    assert (hit["id"], hit["thread_id"], hit["marks"]) == ("3", "diet/1", [[0, 8]])
    assert api.post("/api/v1/posts", json=POSTS).json()["unchanged"] == 4


@pytest.mark.parametrize("task", ["threads", "groups", "people", "answerers"])
def test_suggestions_are_those_of_the_python_api(api, community, task):
    name, subject = ("thread", "sleep/2") if task == "answerers" else ("member", "ana")
    found = api.get(f"/api/v1/suggestions/{task}", params={name: subject, "k": 2}).json()
    expected = getattr(community, f"recommend_{task}")(subject, k=2)
    assert expected
    assert [(s["id"], s["reason"]) for s in found] == [(s.id, s.reason) for s in expected]


def test_waiting_threads_link_to_the_forum(api, community):
    community.configure(forum_url="https://forum.example")
    waiting = api.get("/api/v1/waiting").json()
    assert [thread["id"] for thread in waiting["threads"]] == ["diet/1", "sleep/2"]
    first = waiting["threads"][0]
    assert (first["url"], first["waited_seconds"]) == ("https://forum.example/t/3", 86400)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("search", 400, "Check q"),
        ("search?q=a&k=0", 400, "Check k"),
        ("search?q=a&ranker=best", 400, "best"),
        ("suggestions/answerers?thread=none", 404, "thread"),
        ("nothing", 404, "nothing at this address"),
    ],
)
def test_a_refusal_is_one_line_of_json(api, path, status, cause):
    response = api.get(f"/api/v1/{path}")
    assert response.status_code == status
    assert cause in response.json()["error"]


@pytest.mark.parametrize("body", [b"", b"{}", b"[1]", b'[{"a": "\xff"}]', b'[{"a":' + b"[" * 9999])
def test_a_body_that_is_not_a_list_of_posts_is_refused(api, body):
    response = api.post("/api/v1/posts", content=body)
    assert response.status_code == 400
    assert "JSON list of posts" in response.json()["error"]


def test_one_bad_post_keeps_the_others_out(api, community):
    rows = [post("5", "new", "eve", 5, "Hello"), {"author": "eve", "created_at": "soon"}]
    assert api.post("/api/v1/posts", json=rows).status_code == 400
    assert len(community.posts()) == 4


def test_posts_have_a_size_limit(api):
    response = api.post("/api/v1/posts", content=b" " * (8 * 1024**2 + 1))
    assert (response.status_code, "8 MB" in response.json()["error"]) == (413, True)


def test_the_description_gives_scopes_and_an_example_that_works(api, client_as):
    paths = api.get("/api/v1/openapi.json").json()["paths"]
    adding = paths["/api/v1/posts"]["post"]
    assert adding["security"] == [{"key": ["posts"]}]
    example = adding["requestBody"]["content"]["application/json"]["example"]
    assert api.post("/api/v1/posts", json=example).json()["added"] == 1
    page = client_as("moderator").get("/api").text
    assert all(path.startswith("/api/v1/") and path in page for path in paths)


@pytest.mark.parametrize(
    "body", [{"author": "a"}, [3], [{"author": "a"}], [{"author": "a", "created_at": "03/04/2024"}]]
)
def test_a_refusal_names_no_option_and_no_python_type(client_with_key, body):
    error = client_with_key("posts").post("/api/v1/posts", json=body).json()["error"]
    assert not any(word in error for word in ("--", "`", "dict", "$["))


def test_the_api_page_lists_the_fields_of_a_post_and_a_hit(client_as):
    page = client_as("admin").get("/api").text
    assert all(f"<code>{name}</code>" in page for name in ("parent_id", "edited_at", "snippet"))
    assert "/api/v1/posts --json" in page


@pytest.mark.parametrize(("task", "method"), [("threads", "pmf"), ("people", "links-logistic")])
def test_a_server_fits_a_published_method_in_another_process(api, community, task, method):
    with peerwell.Community(community.folder) as elsewhere:
        expected = getattr(elsewhere, f"recommend_{task}")("ana", method=method)
    community._published.fit = None  # so that this process cannot
    with api:
        found = api.get(f"/api/v1/suggestions/{task}", params={"member": "ana", "method": method})
    assert expected
    assert [(s["id"], pytest.approx(s["score"], rel=1e-3)) for s in found.json()] == [
        (s.id, s.score) for s in expected
    ]
