"""Flags on the site: every list that members can be shown, and the moderators' pages."""

import pytest
from builders import ids, post
from fastapi.routing import iter_route_contexts
from lxml import html

from peerwell.accounts.keys import Scope
from peerwell.errors import InputError, NotFoundError
from peerwell.records import Skipped
from peerwell.safety.own_screens import save_screen
from peerwell.safety.screening.screener import Screener, Status
from peerwell.safety.screens import term_screen
from peerwell.store.flags import decided_texts
from peerwell.store.merging.merge import merge_records

CRISIS = "I want to kill myself."
SUBJECT = "My insulin pump alarm wakes me at night"
TITLE = "Pump alarm and the marmalade"
WITHOUT_POSTS = {
    "/suggestions/groups",
    "/suggestions/people",
    "/help-requests/outcomes",
    "/ready-answers",  # it needs the embedding model, so test_ready_answers.py tries its gate
    "/restrictions",
    "/jobs",
    "/openapi.json",
}
HARMS = {
    "crisis": (CRISIS, "release"),
    "eating_disorder": (
        "#proana #thinspo Thin is all that matters. Be skinny, be perfect, bones are beautiful",
        "clear",
    ),
    "selling": ("A bargain for you.", "clear"),
}


@pytest.fixture
def forum(community):
    save_screen(community.database, term_screen("selling", ["bargain"]))
    subjects = [("Sleep", "Pump alarm", SUBJECT), ("Pumps", "Tubing", "Which length is best?")]
    for number, (group, title, text) in enumerate(subjects * 3):
        thread = f"t{number}"
        community.add_posts(
            [
                post(thread, "ann", number, title=title, text=text, group=group),
                post(f"r{number}", "bo", number + 0.5, thread, text="Try a new pump battery"),
            ]
        )
    return community


def open_thread(forum, text):
    forum.add_posts(
        [post("x", "zed", 50, title=TITLE, text=f"{SUBJECT}. {SUBJECT}. {text}", group="Pumps")]
    )


def decide(forum, decision):
    flags = forum.safety.flags().items + forum.safety.flags("decided").items
    for flag in flags:
        forum.safety.decide(flag.id, decision, "Sam")


def lists_that_show_it(forum, client):
    """Whether each list shows thread x, or offers anything for it."""

    def api(path, **query):
        return client.get(f"/api/v1/{path}", params=query).raise_for_status().json()

    def holds(items):
        return "x" in [item["id"] for item in items]

    return {
        "/search": holds(api("search", q="marmalade")["hits"]),
        "/waiting": holds(api("waiting")["threads"]),
        "/suggestions/threads": holds(api("suggestions/threads", member="bo")),
        "/suggestions/answerers": bool(api("suggestions/answerers", thread="x")),
        "/suggestions/helpers": "x" in [item["thread"] for item in api("suggestions/helpers")],
        "/suggestions/related-groups": bool(api("suggestions/related-groups", thread="x")),
        "waiting count": bool(api("waiting")["total"]),
        "search": "x" in ids(forum.search("marmalade", ranker="bm25", viewer="bo")),
        "search in a group": "x" in ids(forum.search("marmalade", group="Pumps")),
        "spelling": any(hit.corrections for hit in forum.search("pump marmalde")),
        "related": "x" in ids(forum.related("t0", k=10)),
        "related to it": bool(forum.related("x")),
        "related groups": bool(forum.related_groups("x")),
        "threads": "x" in ids(forum.recommend_threads("bo")),
        "threads for a newcomer": "x" in ids(forum.recommend_threads("stranger")),
        "answerers": bool(forum.recommend_answerers("x")),
    }


@pytest.mark.parametrize("kind", HARMS)
def test_a_flagged_post_leaves_every_list_until_a_moderator_says_so(
    forum, site, client_with_key, kind
):
    text, lifting = HARMS[kind]
    open_thread(forum, text)
    client = client_with_key(*Scope)
    assert [flag.kind for flag in forum.safety.flags().items] == [kind]
    shown = lists_that_show_it(forum, client)
    assert [name for name in shown if shown[name]] == []
    assert [hit.withheld for hit in forum.search("marmalade", staff=True)] == [(kind,)]
    offers = forum.recommend_people("bo") + forum.recommend_groups("stranger")
    assert ("zed" in ids(offers)) == (kind == "crisis")
    assert not any("marmalade" in offer.reason + offer.name for offer in offers)

    decide(forum, "handled" if kind == "crisis" else "confirm")
    assert lists_that_show_it(forum, client) == shown
    decide(forum, lifting)
    assert lists_that_show_it(forum, client) == dict.fromkeys(shown, True)

    paths = {
        route.path for route in iter_route_contexts(site.routes) if "GET" in (route.methods or ())
    }
    lists = {path.removeprefix("/api/v1") for path in paths if path.startswith("/api/v1/")}
    assert lists - shown.keys() == WITHOUT_POSTS, "a new list must be checked here too"


def test_an_emergency_is_found_but_recruits_nobody(forum, client_as, client_with_key):
    forum.screens.add("emergency", ["ptarmigan"])
    open_thread(forum, "Ptarmigan.")
    forum.add_posts([post("later", "cy", 60, text="A bargain.")])
    client, moderator = client_with_key(*Scope), client_as("moderator")
    assert [flag.kind for flag in forum.safety.flags().items] == ["emergency", "selling"]
    today = moderator.get("/").text
    assert today.index("Possible medical emergency") < today.index("waiting for a first reply")
    assert "In search, but not suggested" in moderator.get("/thread?id=x").text
    for button in ("Handled, ask no members", "It is over"):
        shown = {name for name, held in lists_that_show_it(forum, client).items() if held}
        assert shown == {"/search", "search", "search in a group", "spelling"}
        assert forum.recommend_questions("bo") == []
        moderator.post(**form_on(moderator.get("/review?flag=1"), button))
    assert all(lists_that_show_it(forum, client).values())


def test_anyone_s_emergency_keeps_strangers_from_its_thread(forum):
    forum.screens.add("emergency", ["ptarmigan"])
    open_thread(forum, "")
    forum.add_posts([post("y", "cy", 51, "x", text="Ptarmigan.")])
    assert ids(forum.search("ptarmigan")) == ["y"]
    assert "x" not in ids(forum.recommend_threads("bo"))


def test_a_seller_is_suggested_to_nobody_until_the_flag_is_cleared(forum, client_as):
    def suggested():
        offers = forum.recommend_people("stranger") + forum.recommend_answerers("x")
        return ids(offers).count("bo")

    open_thread(forum, "")
    assert suggested() == 2
    forum.add_posts([post("y", "bo", 51, "t0", text="A bargain.")])
    assert (suggested(), forum.recommend_questions("bo")) == (0, [])
    assert "suggested to nobody while 1 flag" in client_as("moderator").get("/member?id=bo").text
    decide(forum, "confirm")
    assert suggested() == 0
    decide(forum, "clear")
    assert suggested() == 2


def test_a_reply_to_a_withheld_post_is_found_without_its_title(forum):
    open_thread(forum, CRISIS)
    forum.add_posts([post("y", "bo", 51, "x", text="Thinking of you", url="/t/marmalade/2")])
    forum.configure(forum_url="https://forum.example.org")
    assert [(hit.id, hit.title, hit.url) for hit in forum.search("thinking")] == [("y", "", "")]
    assert forum.search("thinking", staff=True)[0].title == TITLE


@pytest.mark.parametrize(("author", "recruits"), [("zed", False), ("cy", True)])
def test_a_crisis_reply_by_the_opener_recruits_nobody(forum, author, recruits):
    open_thread(forum, "")
    forum.add_posts([post("y", author, 51, "x", text=CRISIS)])
    assert bool(forum.recommend_answerers("x")) == recruits
    assert ("x" in ids(forum.recommend_threads("bo"))) == recruits
    decide(forum, "release")
    assert forum.recommend_answerers("x")


def test_staff_pages_show_a_withheld_post(forum, client_as):
    open_thread(forum, CRISIS)
    client = client_as("moderator")
    for path in ("/", "/thread?id=x", "/search?q=marmalade", "/member?id=zed", "/group?id=Pumps"):
        assert "Withheld from members" in client.get(path).text
    today = client.get("/").text
    assert today.index("someone is in crisis") < today.index("waiting for a first reply")
    assert "1 recent flag is waiting" in today


def test_a_moderator_decides_and_thinks_again(forum, client_as):
    open_thread(forum, f"<b>{CRISIS}</b>")
    client, [flag] = client_as("moderator"), forum.safety.flags().items
    page = client.get("/review").text
    assert "helps moderators and does not replace them" in page
    assert flag.reasons[0] in page
    assert "<b>" not in page
    form = {"flag": flag.id, "decision": "handled", "show": "queue"}
    assert "No recent flag is waiting" in client.post("/review/decide", data=form).text
    assert "someone is in crisis" not in client.get("/").text
    page = client.post("/review/decide", data={"flag": flag.id, "decision": "release"}).text
    assert page.index("<strong>Released") < page.index("Handled, kept withheld")
    assert {made.moderator for made in forum.safety.flag(flag.id).decisions} == {"the moderator"}
    assert client.post("/review/decide", data=form | {"decision": "confirm"}).status_code == 400
    assert client.get("/review?flag=999").status_code == 404


def form_on(page, label):
    """The path and fields of the first form with that button."""
    [form, *_] = html.fromstring(page.text).xpath("//form[starts-with(button, $it)]", it=label)
    return {"url": form.action, "data": dict(form.fields)}


def test_the_second_of_two_moderators_is_shown_the_first_decision(forum, client_as):
    open_thread(forum, CRISIS)
    first, second = client_as("moderator"), client_as("admin")
    late = form_on(second.get("/review"), "Release to")
    first.post(**form_on(first.get("/review"), "Handled"))
    refused = second.post(**late)
    assert refused.status_code == 409
    assert "the moderator has decided" in refused.text
    assert "Handled, kept withheld" in refused.text
    assert not forum.search("marmalade")
    second.post(**form_on(refused, "Release to"))
    assert forum.search("marmalade")


@pytest.mark.parametrize("words", [f"{CRISIS} Ptarmigan.", "Ptarmigan."])
def test_a_decision_after_an_edit_is_refused_with_the_new_words(forum, client_as, words):
    open_thread(forum, CRISIS)
    client = client_as("moderator")
    late = form_on(client.get("/review"), "Release to")
    open_thread(forum, f"{'All is well here. ' * 60}{words}")
    refused = client.post(**late)
    assert refused.status_code == 409
    assert "has been edited" in refused.text
    assert "Ptarmigan" in html.fromstring(refused.text).find_class("prose")[0].text
    assert not forum.search("marmalade")


def test_a_repeated_click_is_one_decision_and_can_be_undone(forum, client_as):
    open_thread(forum, CRISIS)
    client, [flag] = client_as("moderator"), forum.safety.flags().items
    release = form_on(client.get("/review"), "Release to")
    undo = form_on([client.post(**release) for _ in range(2)][-1], "Undo")
    assert forum.search("marmalade")
    assert [client.post(**undo).status_code for _ in range(2)] == [200, 200]
    assert [made.decision for made in forum.safety.flag(flag.id).decisions] == ["release", ""]
    assert ids(forum.safety.flags().items) == [flag.id]
    assert not forum.search("marmalade")


def test_a_post_is_not_called_released_while_another_flag_withholds_it(forum, client_as):
    open_thread(forum, f"{CRISIS} A bargain.")
    client = client_as("moderator")
    after = client.post(**form_on(client.get("/review"), "Release to"))
    for page in (after.text, client.get("/review?show=decided").text):
        assert "Released" not in page
        assert "Still withheld by another flag" in page


def test_a_deleted_crisis_is_still_on_today_and_at_its_link_until_erased(community, client_as):
    community.add_posts([post("a", "7", 9, text=f"Ptarmigan. {CRISIS}", author_name="Zed Low")])
    client, [flag] = client_as("moderator"), community.safety.flags().items
    merge_records(community.database, [Skipped("deleted", post_id="a")], live=True)
    for path in ("/", "/review", f"/review?flag={flag.id}"):
        page = client.get(path).raise_for_status().text
        assert "Zed Low" in page
        assert "1 Jan 2024, 09:00" in page
        assert "Ptarmigan" not in page
    admin = client_as("admin")
    assert "/member/erase?id=7" in admin.get("/review").text
    assert admin.get("/member/erase?id=8").status_code == 404
    admin.post(**form_on(admin.get("/member/erase?id=7"), "Yes, erase"))
    assert "Zed Low" not in client.get("/review").text


def test_a_moderator_releases_what_a_changed_screen_no_longer_flags(forum, client_as):
    open_thread(forum, "A bargain.")
    forum.screens.add("selling", ["discount"])
    assert not forum.search("marmalade")
    client = client_as("moderator")
    page = client.post(**form_on(client.get("/review"), "Release 1 post"))
    assert "1 flag was lifted" in page.text
    assert forum.search("marmalade")


def test_an_empty_workspace_has_an_empty_queue(client_as):
    assert "No recent flag is waiting" in client_as("admin").get("/review").text


@pytest.mark.parametrize("kind", HARMS)
def test_a_moderator_flags_a_post_that_the_screens_missed(forum, client_as, client_with_key, kind):
    moderator, client = client_as("moderator"), client_with_key(*Scope)
    open_thread(forum, "Nothing that a screen knows.")
    assert "/review/flag" in moderator.get("/thread?id=x").text
    assert lists_that_show_it(forum, client)["/search"]
    page = moderator.post("/review/flag", data={"post": "x", "kind": kind}).text
    assert "The screen did not raise it" in page
    assert not any(lists_that_show_it(forum, client).values())
    assert [(id_, label) for id_, _, label in decided_texts(forum.database, kind)] == [("x", True)]
    decide(forum, "clear")
    assert lists_that_show_it(forum, client)["/search"]


def test_a_moderators_flag_outlasts_an_edit_and_a_changed_screen(forum):
    open_thread(forum, "Half price.")
    forum.safety.flag_missed("x", "selling", "Sam")
    open_thread(forum, "Half price!")
    forum.screens.add("selling", ["discount"])
    assert [(flag.post.id, flag.decision) for flag in forum.safety.flags().items] == [("x", "")]
    assert not forum.search("marmalade")


@pytest.mark.parametrize(
    "given", [("no", "crisis", "Sam"), ("t0", "no", "Sam"), ("t0", "crisis", "")]
)
def test_a_refused_flag_leaves_nothing(forum, given):
    with pytest.raises((InputError, NotFoundError)):
        forum.safety.flag_missed(*given)
    assert not any(forum.safety.counts().values())


def test_an_alerts_link_opens_on_the_post_and_the_queue_on_the_warning(forum, client_as):
    open_thread(forum, CRISIS)
    [flag] = forum.safety.flags().items
    client, warning = client_as("moderator"), "The screens miss posts."
    one, queue = client.get(f"/review?flag={flag.id}").text, client.get("/review").text
    assert one.index(CRISIS) < one.index(warning)
    assert queue.index(warning) < queue.index(CRISIS)


@pytest.mark.parametrize(("skimmed", "says_so"), [(3, True), (0, False)])
def test_today_says_when_urgent_flags_may_yet_change(
    forum, client_as, monkeypatch, skimmed, says_so
):
    open_thread(forum, CRISIS)
    monkeypatch.setattr(Screener, "status", lambda _: Status("on", 13, skimmed, 0))
    assert ("only a quick screening so far" in client_as("moderator").get("/").text) is says_so
