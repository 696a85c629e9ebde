import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from statistics import mean, median

import pytest

from peerwell.errors import InputError
from peerwell.flag_kinds import SHIPPED
from peerwell.records import Group, Member, Post
from peerwell.sources.demo import camp_labels, generate
from peerwell.store.merging.merge import merge_records

END = datetime(2025, 6, 1, tzinfo=UTC)


def only(kind, demo):
    return [record for record in demo.records if isinstance(record, kind)]


def first_posts(posts):
    return {post.author: post for post in reversed(posts)}.values()


@pytest.fixture(scope="module", params=[0, 1])
def demo(request):
    return generate(request.param, END)


@pytest.fixture(scope="module")
def posts(demo):
    return only(Post, demo)


def test_the_seed_decides_the_community():
    demo = generate(3, END, members=60)
    assert list(demo.records) == list(demo.records) == list(generate(3, END, members=60).records)
    assert only(Post, demo) != only(Post, generate(4, END, members=60))


def test_another_end_only_moves_the_dates():
    shift = timedelta(days=45)
    later = only(Post, generate(0, END + shift + timedelta(hours=9), members=60))
    moved_back = [replace(post, created_at=post.created_at - shift) for post in later]
    assert moved_back == only(Post, generate(0, END, members=60))


def test_the_end_is_a_midnight_in_utc():
    today = generate().end
    assert timedelta(0) <= datetime.now(UTC) - today < timedelta(days=1, minutes=1)
    assert generate(end=END.astimezone(timezone(timedelta(hours=-5)))).end == END


@pytest.mark.parametrize(
    ("options", "cause"), [({"members": 0}, "member"), ({"end": END.replace(tzinfo=None)}, "zone")]
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        generate(**options)


@pytest.mark.parametrize("members", [1, 9, 3000])
def test_every_size_has_distinct_handles_and_a_bounded_number_of_posts(members):
    records = list(generate(0, END, members).records)
    handles = {record.name for record in records if isinstance(record, Member)}
    assert len(handles) == members
    assert all(re.fullmatch(r"[a-z]+_[a-z]+\d*", handle) for handle in handles)
    assert sum(isinstance(record, Post) for record in records) <= 25 * members


def test_posts_come_in_order_and_refer_to_what_came_before(demo, posts):
    members = {member.id for member in only(Member, demo)}
    groups = {group.id for group in only(Group, demo)}
    times = [post.created_at for post in posts]
    assert 10_000 <= len(posts) <= 15_000
    assert times == sorted(times)
    assert END - timedelta(days=730) <= times[0] < times[-1] < END
    seen = {}
    for post in posts:
        assert post.id not in seen
        assert post.author in members
        assert set(post.groups) <= groups
        if post.parent_id:
            assert seen[post.parent_id].thread_id == post.thread_id
            assert seen[post.parent_id].author != post.author
        seen[post.id] = post


def test_messages_are_ties_without_words(posts):
    assert {post.channel for post in posts} == {"board", "blog", "comment", "message"}
    for post in posts:
        private = post.channel == "message"
        assert bool(post.recipient) == private
        assert bool(post.text) != private
        assert post.recipient != post.author


def test_a_sizeable_group_is_fading(demo, community):
    merge_records(community.database, demo.records)
    fading = [it.outlook for it in community.vitality.groups() if it.outlook.status == "fading"]
    assert any(mean(it.weekly[:-4]) > 7 and it.posts_per_week < 3 for it in fading)


def test_review_shows_every_kind_of_flag(community):
    worrying = [it for it in only(Post, generate(0, END, members=100)) if it.id.startswith("w")]
    merge_records(community.database, worrying)
    community.safety.screen_arrivals()
    assert {flag.kind for flag in community.safety.flags().items} == set(SHIPPED)
    assert max(community.safety.counts_on(it.author for it in worrying).values()) > 1


def test_groups_thrive_hover_fade_and_sleep(demo, posts):
    def weekly(since):
        start = END - timedelta(weeks=since)
        within = (post for post in posts if 0 <= (post.created_at - start).days < 26 * 7)
        counts = Counter(name for post in within for name in post.groups)
        return [counts[group.id] / 26 for group in only(Group, demo)]

    rates = list(zip(weekly(104), weekly(26), strict=True))
    assert sum(now > 7 for _, now in rates) >= 3
    assert sum(2 <= now <= 4 for _, now in rates) >= 3
    assert sum(0 < now < before / 2 for before, now in rates) >= 2
    assert sum(now == 0 < before for before, now in rates) >= 3


def test_some_recent_threads_are_waiting_and_many_are_by_newcomers(posts):
    answered = {post.thread_id for post in posts if post.parent_id}
    recent = (post for post in posts if END - post.created_at < timedelta(weeks=4))
    waiting = {post.id for post in recent if post.title and post.id not in answered}
    assert 5 <= sum(not id_.startswith("w") for id_ in waiting) <= 15  # besides those for Review
    assert sum(post.id in waiting for post in first_posts(posts)) >= 5


def test_answered_newcomers_are_likelier_to_return(posts):
    answered = {post.thread_id for post in posts if post.parent_id}
    written = Counter(post.author for post in posts)
    returned = defaultdict(list)
    for post in first_posts(posts):
        if post.title and END - post.created_at > timedelta(weeks=12):
            returned[post.id in answered].append(written[post.author] > 1)
    assert mean(returned[True]) > mean(returned[False]) + 0.2


def test_activity_is_heavy_tailed_and_nights_are_quiet(posts):
    written = Counter(post.author for post in posts).values()
    hours = Counter(post.created_at.hour for post in posts)
    assert max(written) > 10 * median(written)
    assert hours[20] > 5 * hours[3] > 0


def test_wording_is_filled_in_and_varied(posts):
    assert not any(re.search(r"[\[\]{}|]|  ", post.title + post.text) for post in posts)
    openings = [post for post in posts if post.title]
    assert len({post.title for post in openings[-50:]}) >= 47
    assert len({post.text for post in openings}) > 0.95 * len(openings)


def test_one_subject_is_told_in_lay_and_in_technical_words(posts):
    lay = {post.id for post in posts if "tingling" in post.text}
    technical = {post.id for post in posts if "neuropath" in post.text}
    assert len(lay - technical) > 20
    assert len(technical - lay) > 20


def test_the_library_is_marked_as_invented():
    documents = generate().documents
    assert 30 <= len({document.id for document in documents}) == len(documents) <= 40
    assert {(d.collection, d.technicality) for d in documents} == {("plain", 0), ("clinical", 1)}
    assert all("invented sample" in d.text and not d.url for d in documents)


def test_two_camps_keep_mostly_to_themselves(demo, posts):
    camps = camp_labels(demo.seed)
    entries = {post.id: post for post in posts if post.groups == ("remedies",) and post.title}
    assert {entry.author for entry in entries.values()} == set(camps)
    assert min(Counter(camps.values())[name] for name in ("miracle-cure", "evidence")) >= 20
    assert all(entry.tags and entry.likes <= entry.views for entry in entries.values())
    within = [
        camps[post.author] == camps[entries[post.parent_id].author]
        for post in posts
        if post.parent_id in entries
    ]
    assert 0.65 < mean(within) < 0.85
