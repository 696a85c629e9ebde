from builders import day_post

from peerwell.records import PAGE_SIZE
from peerwell.vitality.waiting import waiting_list


def waiting(community, **options):
    return waiting_list(community.database, community.settings, community.now(), **options)


def ids(found):
    return [item.thread.id for item in found.page.items]


def test_newcomers_come_first_and_then_the_longest_wait(community):
    community.add_posts(
        [
            day_post("long ago", "old hand", day=0),
            day_post("older", "old hand", day=80),
            day_post("newer", "old hand", day=90),
            day_post("first post", "new", day=95),
            day_post("no author", "", day=100),
        ]
    )
    found = waiting(community)
    assert ids(found) == ["first post", "older", "newer", "no author"]
    assert [item.waited.days for item in found.page.items] == [5, 20, 10, 0]
    assert (found.total, found.from_newcomers) == (4, 1)
    newest = waiting(community, newest_first=True)
    assert ids(newest) == ["first post", "no author", "newer", "older"]


def test_only_someone_else_can_end_a_wait(community):
    community.add_posts(
        [day_post("q", "ann", day=0), day_post("bump", "ann", day=1, thread_id="q")]
    )
    assert ids(waiting(community)) == ["q"]
    community.add_posts([day_post("answer", "bo", day=2, thread_id="q")])
    assert ids(waiting(community)) == []


def test_the_settings_say_what_is_recent_and_who_is_new(community):
    community.add_posts([day_post("founding", "bo", day=-100)])
    community.add_posts([day_post("first", "ann", day=0), day_post("second", "ann", day=40)])
    assert (waiting(community).total, waiting(community).from_newcomers) == (1, 0)
    community.configure(waiting_days=40, newcomer_days=40)
    assert (waiting(community).total, waiting(community).from_newcomers) == (2, 2)


def test_a_private_message_does_not_make_a_member_an_old_hand(community):
    community.add_posts(
        [day_post("message", "ann", day=0, recipient="bo"), day_post("q", "ann", day=99)]
    )
    assert [item.newcomer for item in waiting(community).page.items] == [True]


def test_pages_are_disjoint_and_a_page_past_the_end_is_the_last(community):
    community.add_posts([day_post(f"q{n:02}", "ann", day=0) for n in range(PAGE_SIZE + 3)])
    first, second = waiting(community), waiting(community, page=2)
    assert ids(first) + ids(second) == [f"q{n:02}" for n in range(PAGE_SIZE + 3)]
    assert (first.page.has_next, second.page.has_next) == (True, False)
    assert waiting(community, page=9) == second
