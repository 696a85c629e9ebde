import json
import shutil
from collections import Counter
from datetime import UTC, datetime

import pytest
import zstandard

from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Member, Notice, Post, Skipped
from peerwell.sources import ReadOptions, limits
from peerwell.sources.social import LINE_FORMATS, sniff

SECONDS = 1_700_000_000
WHEN = datetime.fromtimestamp(SECONDS, UTC)
ISO = "2023-11-14T22:13:20Z"
PUBLIC = "https://www.w3.org/ns/activitystreams#Public"


def comment(**fields):
    names = {"id": "z", "link_id": "t3_z", "author": "ann", "subreddit": "asthma"}
    return {**names, "body": "mine", "created_utc": SECONDS, **fields}


def tweet(number="1", user="7", **fields):
    date = "Tue Nov 14 22:13:20 +0000 2023"
    return {"id_str": number, "user": {"id_str": user}, "created_at": date, "text": "a", **fields}


def tweet_v2(number="1", **fields):
    names = {"id": number, "author_id": "7", "edit_history_tweet_ids": [number]}
    return {**names, "created_at": ISO, "text": "mine", **fields}


def event(operation="create", key="k", after=0, **record):
    commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": key}
    if operation != "delete":
        commit["record"] = {"text": "mine", "createdAt": ISO, **record}
    time = (SECONDS + after) * 10**6
    return {"did": "did:plc:a", "time_us": time, "kind": "commit", "commit": commit}


def status(number="1", account=(), **fields):
    account = {"acct": "ann", "url": "https://example.org/@ann", **dict(account)}
    shown = {"visibility": "public", "content": "<p>mine</p>", **fields}
    return {"id": number, "created_at": ISO, "account": account, **shown}


def utterance(name="a", **fields):
    names = {"id": name, "conversation_id": "a", "speaker": "ann"}
    return {**names, "text": "mine", "timestamp": SECONDS, **fields}


EXAMPLES = {
    "reddit": comment(),
    "twitter-v1": tweet(),
    "twitter-v2": tweet_v2(),
    "bluesky": event(),
    "mastodon": status(),
    "convokit": utterance(),
}


def parse(name, value):
    return LINE_FORMATS[name].parse(json.dumps(value).encode())


def save(path, *values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def read(path, **options):
    records = list(read_export(path, ReadOptions(**options)))
    skipped = Counter()
    for record in records:
        if isinstance(record, Skipped):
            skipped[record.reason] += record.count
    return [record for record in records if isinstance(record, Post)], skipped


@pytest.mark.parametrize("name", EXAMPLES)
def test_broken_lines_are_counted_even_at_the_start(name, tmp_path):
    line = json.dumps(EXAMPLES[name]).encode()
    content = b"\n".join([line[:30], b"", line, b"\xff\xfe", b"[1]", line[:-9]])
    assert sniff(content).name == name
    (tmp_path / "capture.zst").write_bytes(zstandard.compress(content))
    [post], skipped = read(tmp_path / "capture.zst")
    assert post.created_at == WHEN
    assert skipped == {"broken line": 3, "missing or wrong field": 1}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_field_of_any_type_gives_records(name):
    for key in EXAMPLES[name]:
        for odd in None, "", "x" * 3000, "nan", -1, 10**30, 1e300, [], {}, True:
            assert parse(name, {**EXAMPLES[name], key: odd})


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_is_read_whole(name, indent, tmp_path, community):
    path = tmp_path / "posts.json"
    path.write_text(json.dumps([EXAMPLES[name]] * 2, indent=indent))
    assert sniff(path.read_bytes()) is None
    report = community.ingest(path)
    assert (report.added, report.skipped) == (1, {"repeated": 1})
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("reddit", comment(body="[removed]"), "deleted"),
        ("reddit", comment(body="[ Removed by Reddit ]"), "deleted"),
        ("reddit", comment(_meta={"was_deleted_later": True}), "deleted later"),
        ("reddit", comment(title="t", removed_by_category="moderator"), "deleted"),
        ("reddit", comment(title="t", crosspost_parent="t3_a"), "repost"),
        ("reddit", comment(subreddit_type="private"), "private"),
        ("reddit", comment(subreddit_type="user"), "on a profile page"),
        ("reddit", comment(author="AutoModerator"), "bot"),
        ("reddit", comment(body="a" * 500_001), "too long"),
        ("twitter-v1", {**tweet(), "user": {"id_str": "7", "protected": True}}, "private"),
        ("twitter-v1", tweet(text="RT @bob: my asthma"), "repost"),
        ("twitter-v1", tweet(withheld_copyright=True), "withheld"),
        ("twitter-v1", {"limit": {"track": 3}}, "not a post"),
        ("twitter-v2", tweet_v2(author={"protected": True}), "private"),
        ("twitter-v2", tweet_v2(referenced_tweets=[{"type": "retweeted", "id": "2"}]), "repost"),
        ("bluesky", event(labels={"values": [{"val": "!no-unauthenticated"}]}), "opted out"),
        ("mastodon", status(visibility="unlisted"), "unlisted"),
        ("mastodon", status(visibility="direct"), "direct"),
        ("mastodon", status(visibility="limited"), "private"),
        ("mastodon", status(local_only=True), "private"),
        ("mastodon", status(account={"bot": True}), "bot"),
        ("mastodon", status(account={"noindex": True}), "opted out"),
        ("mastodon", status(account={"indexable": False}), "not opted in to search"),
        ("mastodon", status(account={"discoverable": False}), "not opted in to discovery"),
        ("convokit", utterance(text="[deleted]"), "deleted"),
    ],
)
def test_what_is_not_public_is_skipped(name, value, reason):
    [skipped] = parse(name, value)
    assert skipped.reason == reason


@pytest.mark.parametrize("created", [SECONDS, float(SECONDS), str(SECONDS)])
def test_reddit_types_and_ids_drift(created):
    body = "&gt; my asthma\n\nsorry &amp; hugs"
    [post] = parse("reddit", comment(id="10", parent_id=35, created_utc=created, body=body))
    assert (post.id, post.parent_id, post.created_at) == ("t1_10", "t1_z", WHEN)
    assert post.text == "sorry & hugs"


def test_reddit_ids_do_not_collide_and_the_deleted_are_nobody(tmp_path):
    save(tmp_path / "RC_2023-11", comment(author="[deleted]", parent_id=None, edited=True))
    save(tmp_path / "RS_2023-11", {"id": "z", "title": "Q", "selftext": "", "created_utc": SECONDS})
    [reply, opener], _ = read(tmp_path)
    assert (reply.id, reply.author, reply.parent_id, opener.id) == ("t1_z", "", "t3_z", "t3_z")
    assert read(tmp_path, exclude_groups=("Asthma",))[1] == {"excluded group": 1}


def test_a_retweet_is_the_whole_text_of_its_first_author():
    original = tweet("1", "7", extended_tweet={"full_text": "whole"}, lang="en-GB")
    original |= {"place": {"country_code": "gb"}, "quoted_status": tweet("3", text="theirs")}
    first = parse("twitter-v1", tweet("2", "8", retweeted_status=original))
    original = tweet_v2(note_tweet={"text": "whole"}, lang="en", geo={"place_id": "p"})
    page = {
        "data": tweet_v2("2", author_id="8", referenced_tweets=[{"type": "retweeted", "id": "1"}]),
        "includes": {"tweets": [original], "places": [{"id": "p", "country_code": "GB"}]},
    }
    for skipped, post in first, parse("twitter-v2", page):
        assert skipped == Skipped("repost")
        assert (post.id, post.author, post.text) == ("1", "7", "whole")
        assert (post.language, post.country) == ("en", "GB")


def test_a_page_is_known_by_its_first_tweet():
    page = json.dumps({"data": [tweet_v2(str(number)) for number in range(99)]}).encode()
    assert sniff(page[:500]).name == "twitter-v2"


def test_tweet_edits_replace_and_compliance_lists_withdraw_for_good(tmp_path, community):
    community.ingest(save(tmp_path / "old.jsonl", tweet_v2()))
    new = save(tmp_path / "new.jsonl", tweet_v2("2", edit_history_tweet_ids=["1", "2"]))
    report = community.ingest(new)
    assert (report.added, report.removed) == (1, 1)
    deletion = {"id": "2", "action": "delete", "reason": "deleted"}
    assert community.ingest(save(tmp_path / "gone.jsonl", deletion)).removed == 1
    assert community.ingest(new).added == 0


@pytest.mark.parametrize(
    ("post", "deletion"),
    [
        (tweet(), {"delete": {"status": {"id_str": "1"}}}),
        (event(), event("delete", after=9)),
        (status(), {"stream": ["public"], "event": "delete", "payload": "1"}),
    ],
)
def test_a_deletion_withdraws_its_post(post, deletion, tmp_path, community):
    assert read(save(tmp_path / "both.jsonl", deletion, post)) == ([], {"deleted": 1})
    community.ingest(save(tmp_path / "old.jsonl", post))
    assert community.ingest(save(tmp_path / "new.jsonl", deletion)).removed == 1


def test_a_status_is_not_doubled_by_another_servers_id(tmp_path, community):
    url = "https://example.org/@ann/1"
    home, away = status(url=url), status("77", {"acct": "ann@example.org"}, url=url)
    with pytest.raises(InputError, match="another Mastodon server"):
        community.ingest(save(tmp_path / "both.jsonl", home, away))
    for added in 1, 0:
        assert community.ingest(save(tmp_path / "home.jsonl", home, home)).added == added
    with pytest.raises(InputError, match="another Mastodon server"):
        community.ingest(save(tmp_path / "away.jsonl", away))
    other = status("78", url="https://example.org/@ann/2", content="<p>more</p>")
    assert community.ingest(save(tmp_path / "other.jsonl", home, other)).added == 1
    assert len(community.posts()) == 2


def test_both_jetstream_versions_give_the_same_post():
    first = event(langs=["en-US", "en", "DE"], createdAt="2099-01-01T00:00:00Z")
    payload = {"$type": "network.bsky.jetstream.subscribeEvents#commit", "did": "did:plc:a"}
    second = {"$type": "message", "payload": {**payload, "time": ISO, **first["commit"]}}
    assert sniff(json.dumps(second).encode()).name == "bluesky"
    [post] = parse("bluesky", first)
    assert parse("bluesky", second) == [post]
    assert (post.language, post.created_at) == ("en|de", WHEN)


def test_bluesky_updates_replace_and_closed_accounts_withdraw(tmp_path, community):
    path = save(tmp_path / "a.jsonl", event("update", after=9, text="new"), event())
    assert community.ingest(path).skipped == {"replaced by an edit": 1}
    assert community.posts()["text"].to_list() == ["new"]
    account = {"active": False, "status": "deleted"}
    closing = {"did": "did:plc:a", "time_us": 1, "kind": "account", "account": account}
    save(tmp_path / "b.jsonl", closing)
    (tmp_path / "all").mkdir()
    for name in "a.jsonl", "b.jsonl":
        shutil.copy(tmp_path / name, tmp_path / "all")
    assert community.ingest(tmp_path / "all").removed == 1


def test_a_boost_in_a_stream_gives_its_original():
    boost = status("2", {"acct": "bob"}, reblog=status(spoiler_text="asthma"))
    _, post, member = parse("mastodon", {"event": "update", "payload": json.dumps(boost)})
    assert (post.id, post.author, post.text) == ("1", "ann@example.org", "asthma\nmine")
    assert member == Member(post.author, post.author, "https://example.org/@ann", False)


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_a_personal_archive_gives_only_public_statuses(packing, tmp_path):
    def note(number, **audience):
        fields = {"id": f"s/{number}", "published": ISO, "content": "<p>mine</p>", **audience}
        return {"type": "Create", "actor": "ann", "object": fields}

    items = [note(1, to=[PUBLIC]), note(2, cc=[PUBLIC]), note(3, to=["ann/followers"]), note(4)]
    items.append({"type": "Announce", "actor": "ann", "object": "s/9"})
    (folder := tmp_path / "archive").mkdir()
    save(folder / "outbox.json", {"orderedItems": items})
    save(folder / "likes.json", {"orderedItems": ["s/9"]})
    [post], skipped = read(shutil.make_archive(folder, packing, folder))
    assert post.id == "s/1"
    assert skipped == {"unlisted": 1, "private": 1, "direct": 1, "repost": 1}
    save(folder / "actor.json", {"type": "Person", "indexable": False})
    for path in shutil.make_archive(folder, packing, folder), folder / "outbox.json":
        assert read(path)[1]["not opted in to search"] == 1


def test_convokit_spellings_titles_and_missing_times(tmp_path):
    old = {"id": "b", "root": "a", "user": "bob", "text": "x", "reply_to": "a", "timestamp": 2}
    undated = utterance("c", conversation_id="c", timestamp=None)
    save(tmp_path / "utterances.jsonl", utterance(**{"reply-to": "a"}), old, undated)
    save(tmp_path / "conversations.json", {"a": {"meta": {"title": "Q", "subreddit": "asthma"}}})
    [opener, reply], skipped = read(tmp_path)
    assert (opener.title, opener.groups, opener.parent_id) == ("Q", ("asthma",), "")
    assert (reply.author, reply.parent_id, reply.created_at) == ("bob", "a", WHEN)
    assert skipped == {"no date": 1}


def test_a_long_line_is_skipped_and_an_unread_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 200)
    save(tmp_path / "a.jsonl", comment(body="a" * 900), comment())
    save(tmp_path / "b.jsonl", {"other": 1})
    skipped, post, notice = read_export(tmp_path)
    assert (skipped.reason, post.text) == ("too long", "mine")
    assert isinstance(notice, Notice)
    assert "b.jsonl" in notice.text


def test_a_posts_table_stays_a_table(tmp_path):
    row = {"id": "1", "author_id": "7", "conversation_id": "1", "created_at": ISO, "text": "a"}
    assert sniff(json.dumps(row).encode()) is None
    [post], _ = read(save(tmp_path / "a.jsonl", comment()), columns={"thread_id": "link_id"})
    assert post.id == "z"


@pytest.mark.parametrize(
    ("sample", "added"),
    [
        ("reddit", 29),
        ("twitter-v1", 2),  # the other two are from protected accounts
        ("twitter-v2", 1),
        ("bluesky", 1),
        ("mastodon", 1),
        ("convokit", 2),
    ],
)
def test_real_samples(sample, added, shared_data, community):
    assert community.ingest(shared_data / "formats" / sample).added == added


def test_all_15_comments_behind_a_2_gib_window_are_accounted_for(shared_data, community):
    report = community.ingest(shared_data / "formats" / "reddit" / "RC_sample.zst")
    assert (report.added, report.skipped) == (11, {"deleted": 4})


def test_the_newer_names_of_xs_fields_give_the_same_posts():
    long = tweet_v2("2", text="cut…", note_tweet={"text": "whole"})
    long |= {"referenced_tweets": [{"type": "replied_to", "id": "1"}]}
    repost = tweet_v2("3", referenced_tweets=[{"type": "retweeted", "id": "2"}])
    page = {"data": [repost, tweet_v2("4", edit_history_tweet_ids=["4", "5"])]}
    page["includes"] = {"tweets": [long]}
    renamed = json.dumps(page).replace("_tweet", "_post").replace('"tweets"', '"posts"')
    records = parse("twitter-v2", json.loads(renamed))
    assert records == parse("twitter-v2", page)
    assert (records[1].text, records[1].parent_id) == ("whole", "1")
    assert sniff(json.dumps(long).replace("_tweet", "_post").encode()).name == "twitter-v2"
