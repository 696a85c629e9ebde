"""The forms and operations that record feedback, "Also belongs in", and the Proof page."""

import pytest
from builders import ids, post
from lxml import html
from polling import wait_until


@pytest.fixture(autouse=True)
def forum(community):
    community.add_posts(
        [
            post("t1", "ann", 0, title="Pump alarms at night", group="Pumps"),
            post("t2", "bob", 1, title="Pump alarms at night again", group="Pumps"),
            *(post(f"f{n}", "cy", 2, title=f"Bread recipe {n}", group="Food") for n in range(6)),
            post("t3", "dee", 3, title="Pump alarms at night", group="Travel"),
        ]
    )


def press(client, path, label):
    """Send the first form on a page whose button starts with a label."""
    page = html.fromstring(client.get(path).text)
    form = page.xpath("//form[starts-with(.//button, $label)]", label=label)[0]
    fields = {name: form.xpath("input[@name=$n]/@value", n=name) for name in form.fields}
    if form.method == "GET":
        return client.get(form.action, params=fields)
    return client.post(form.action, data=fields)


def ask(client, path):
    return press(client, press(client, path, "Ask them").url, "Copy the message")


@pytest.mark.parametrize("path", ["/", "/thread?id=t1"])
def test_asking_a_helper_returns_to_the_page_which_then_says_so(client_as, community, path):
    helper = community.recommend_answerers("t1")[0].id
    response = ask(client_as("moderator"), path)
    assert response.url.path == path.partition("?")[0]
    assert "Already asked" in response.text
    assert [request.member for request in community.feedback.requests("t1")] == [helper]


def test_looking_at_a_member_is_no_impression_but_passing_groups_on_is(client_as, community):
    client = client_as("moderator")
    community.configure(newcomers_per_small_group=1)
    client.get("/member?id=ann")
    assert len(community.recommend_groups("stranger")) == 3
    press(client, "/member?id=ann", "I passed these on")
    assert ids(community.recommend_groups("stranger")) == ["Pumps"]


def test_a_dismissal_from_the_page(client_as, community):
    first = community.recommend_threads("ann")[0].id
    press(client_as("moderator"), "/member?id=ann", "Dismiss")
    assert first not in ids(community.recommend_threads("ann"))


@pytest.mark.parametrize(
    ("path", "do", "undo"),
    [
        ("/member?id=cy", "Bar from", "Lift the bar"),
        ("/member?id=cy", "They asked to opt out", "Undo the opt-out"),
        ("/group?id=Food", "Mark as sensitive", "Remove the mark"),
    ],
)
def test_switches_work_both_ways(client_as, community, path, do, undo):
    client = client_as("admin")
    press(client, path, do)
    assert "cy" not in ids(community.recommend_people("ann"))
    press(client, path, undo)
    assert "cy" in ids(community.recommend_people("ann"))


def test_the_api_records_and_refuses(client_with_key, community):
    client = client_with_key("feedback", "bars")
    community.configure(requests_per_helper=1, newcomers_per_small_group=1)
    for path, body, status in [
        ("impressions", {"member": "new", "groups": ["Food"]}, 200),
        ("dismissals", {"member": "ann", "kind": "groups", "item": "Travel"}, 200),
        ("dismissals", {"member": "ann", "kind": "pets", "item": "Travel"}, 400),
        ("help-requests", {"thread": "t1", "member": "bob"}, 200),
        ("help-requests", {"thread": "t3", "member": "bob"}, 400),
        ("opt-outs", {"member": "cy"}, 200),
        ("bars", {"member": "dee"}, 200),
        ("bars", {"member": "nope"}, 404),
    ]:
        assert client.post(f"/api/v1/{path}", json=body).status_code == status, body
    assert community.recommend_groups("ann") == []
    listed = {item["member"]: item["kind"] for item in client.get("/api/v1/restrictions").json()}
    assert listed == {"cy": "opt-out", "dee": "bar"}


def test_a_thread_also_belongs_in_a_like_group_unless_that_is_sensitive(client_as, community):
    client = client_as("moderator")
    assert "/group?id=Pumps" in client.get("/thread?id=t3").text
    community.feedback.mark_sensitive("Pumps")
    assert "/group?id=Pumps" not in client.get("/thread?id=t3").text


def test_proof_runs_in_the_background_and_keeps_its_result(client_as, site, community):
    with client_as("admin") as client:
        press(client, "/proof", "Replay the history")
        wait_until(lambda: not site.state.worker.is_due("proof"))
    page = html.fromstring(client_as("moderator").get("/proof").text).text_content()
    assert "Last replayed" in page
    assert community.evaluate_recommenders()[0].note in page


@pytest.mark.parametrize("path", ["/", "/thread?id=t1"])
def test_a_request_says_who_asked_and_can_be_undone(client_as, community, path):
    community.configure(requests_per_helper=1)
    helper = community.recommend_answerers("t1")[0].id
    ask(client_as("moderator"), path)
    colleague = client_as("admin")
    [asked] = html.fromstring(colleague.get(path).text).find_class("asked")
    assert "by the moderator" in asked.text_content()
    assert "Already asked" not in press(colleague, path, "Undo").text
    assert community.recommend_answerers("t1")[0].id == helper
