"""Tables as forum programs and scrapers write them, in imports, scans and tables of labels."""

import json

import pytest

from peerwell.errors import InputError
from peerwell.labelling.tables import read_candidates
from peerwell.mentions.scan import read_scan, scan_files
from peerwell.sources import ReadOptions

WHEN = 1_710_000_000


@pytest.fixture
def table(tmp_path):
    def save(*lines):
        (path := tmp_path / "table.csv").write_text("\n".join(lines) + "\n", "utf-8")
        return path

    return save


@pytest.fixture
def imported(community, table):
    """The stored posts by their text."""

    def read(*lines, **options):
        community.ingest(table(*lines), **options)
        return {post["text"]: post for post in community.posts().to_dicts()}

    return read


def threads(posts):
    found = {}
    for text, post in posts.items():
        found.setdefault(post["thread_id"], set()).add(text)
    return sorted("".join(sorted(texts)) for texts in found.values())


# The columns, their cells for a post that is kept, and for one that is not.
MARKED = [
    ("author.protected", "False", "True"),
    ("user_protected", "", "true"),
    ("referenced_tweets.retweeted.id", "", "1"),
    ("retweeted_status.id_str", "", "1"),
    ("is_retweet", "FALSE", "TRUE"),
    ("tweet_type", "original", "retweet"),
    ("referenced_tweets", "", "[{'type': 'retweeted'}]"),
    ("withheld.country_codes", "[]", "['DE']"),
    ("edit_history_tweet_ids", "[1]", "[2 3]"),
    ("visibility,spoiler_text,sensitive", "public,,True", "direct,,False"),
    ("reblog.id", "", "1"),
    ("account.bot", "False", "True"),
    ("account.noindex", "", "True"),
    ("account.indexable", "True", "False"),
    ("subreddit_type", "restricted", "private"),
    ("removed_by_category", "None", "moderator"),
    ("crosspost_parent", "", "t3_a"),
    ("post_visibility,post_delete_time,post_delete_user", "1,1710000500,2", "2,1710000900,2"),
    ("post_visibility", "1", "0"),
    ("post_approved", "1", "0"),
    ("post_delete_time", "0", "1710000900"),
    ("message_state,discussion_state", "visible,visible", "visible,deleted"),
    ("visible,allowsmilie,showsignature", "1,1,0", "2,0,1"),
    ("comment_approved", "1", "spam"),
    ("comment_type", "comment", "pingback"),
    ("post_password", "", "swordfish"),
    ("post_type", "post", "revision"),
    ("post_number,post_type,staff", "1,1,true", "2,3,false"),
]


def marked(columns, kept, left):
    return (
        f"id,author_id,created_at,text,{columns}",
        f"1,11,{WHEN},I have asthma,{kept}",
        f"2,12,{WHEN},I have lupus,{left}",
    )


LEFT_OUT = {f"{case[0]}={case[2]}": marked(*case) for case in MARKED} | {
    name: ("id,subreddit,author,created_utc,body", f"a,flu,ann,{WHEN},I have asthma", row)
    for name, row in {
        "automoderator": f"b,flu,AutoModerator,{WHEN},I have lupus",
        "bot by name": f"b,flu,RemindMeBot,{WHEN},I have lupus",
        "retweet by text": f"b,flu,bo,{WHEN},RT @cy: I have lupus",
        "policy": f"b,flu,bo,{WHEN},[ Removed by Reddit for breaking the [lupus rule](/help). ]",
        "by user": f"b,flu,bo,{WHEN},[deleted by user]",
        "stub": f"b,flu,bo,{WHEN},(post deleted by author)",
    }.items()
}


@pytest.mark.parametrize("case", LEFT_OUT)
def test_what_a_network_or_forum_keeps_out_stays_out_of_its_table(imported, table, tmp_path, case):
    assert list(imported(*LEFT_OUT[case])) == ["I have asthma"]
    path = table(*LEFT_OUT[case])
    assert [item.text for item in read_candidates(path, ReadOptions())[0]] == ["I have asthma"]
    scan_files([path], tmp_path / "scan")
    assert read_scan(tmp_path / "scan")[0].collect()["issue"].to_list() == ["asthma"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_account_that_turns_protected_loses_its_earlier_posts(imported, order):
    header = "id,author_id,created_at,text,author.protected"
    imported(header, f"1,11,{WHEN},a,False", f"2,12,{WHEN},b,False")
    rows = [f"3,12,{WHEN},c,False", f"4,12,{WHEN},d,True"]
    assert list(imported(header, *rows[::order])) == ["a"]


def test_people_are_not_taken_for_bots_or_notices(imported):
    rows = f"TalBot,{WHEN},[removed my stitches]", f"0,{WHEN},My post was deleted by mistake"
    assert {post["author"] for post in imported("author,date,text", *rows).values()} == {
        "TalBot",
        "0",
    }


@pytest.mark.parametrize(
    ("header", "member", "guests"),
    [
        ("user_id,username,post_date", "5,ann", ("0,Robin", "0,Sam")),
        ("userid,username,dateline", "5,ann", ("0,Robin", "0,Sam")),
        ("poster_id,post_username,post_time", "5,", ("1,Robin", "1,Sam")),
        ("user_id,comment_author,comment_date", "1,ann", ("0,Robin", "0,Sam")),
        ("author,display_name,date", "ann,", ("Guest,", "guest,")),
        ("author,display_name,date", "ann,", ("Unregistered,", "Anonymous member,")),
    ],
)
def test_guests_are_nobody_in_particular(imported, header, member, guests):
    rows = (f"{who},{WHEN},{text}" for who, text in zip((member, *guests), "abc", strict=True))
    posts = imported(f"{header},text", *rows)
    assert [bool(posts[text]["author"]) for text in "abc"] == [True, False, False]


def test_a_question_about_a_removed_post_is_kept(imported):
    assert list(imported("author,date,title,text", f"ann,{WHEN},Post removed,Why?")) == ["Why?"]


def test_a_group_typed_in_two_ways_is_one(community, imported):
    imported("author,date,forum,text", f"ann,{WHEN},Asthma,a", f"bo,{WHEN},asthma,b")
    assert community.database.column("SELECT name FROM groups") == ["Asthma"]


def test_a_long_tweet_comes_in_whole(imported):
    rows = f"1,{WHEN},My lungs…,My lungs are fine", f"2,{WHEN},Short,"
    posts = imported("author_id,created_at,text,note_tweet.text", *rows)
    assert set(posts) == {"My lungs are fine", "Short"}


def test_dotted_headers_do_not_clash(imported):
    header = "id,author_id,created_at,text,author.id,author.created_at,author.username,reply.to"
    posts = imported(
        header, f"1,11,{WHEN},a,11,2015-01-01,ann,", f"2,12,{WHEN},b,12,2015-01-01,bo,1"
    )
    assert (posts["a"]["author"], posts["b"]["parent_id"]) == ("11", "1")


# The columns, then cells for three posts, each of which replies to the one before.
CHAINS = [
    ("id,link_id,parent_id,subreddit", "a,t3_s,t3_s,x", "b,t3_s,t1_a,x", "c,t3_s,t1_b,x"),
    ("id,link_id,parent_id", "t1_a,t3_s,t3_s", "t1_b,t3_s,t1_a", "t1_c,t3_s,t1_b"),
    ("id,submission_id,parent_id", "a,s,t3_s", "b,s,t1_a", "c,s,t1_b"),
    ("post_id,comment_id,parent_id", "s,a,t3_s", "s,b,t1_a", "s,c,t1_b"),
    ("post_id,comment_id,parent_id", "1,,", "1,2,0", "1,1,2"),
    ("id,post_id,parent_id", "7,1,", "8,1,7", "9,1,8"),
    ("comment_ID,comment_post_ID,comment_parent", "7,1,0", "8,1,7", "9,1,8"),
    ("id,topic_id,post_number,reply_to_post_number", "10,4,1,", "11,4,2,1", "12,4,3,2"),
    ("topic_id,post_number,reply_to_post_number", "4,1,", "4,2,1.0", "4,3,2.0"),
    ("id,conversation_id,referenced_tweets.replied_to.id", "7,7,", "8,7,7", "9,7,8"),
]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("chain", CHAINS, ids=lambda chain: chain[0])
def test_replies_find_their_parents(imported, chain, order):
    rows = [f"{ids},m{n},{WHEN + n},{'abc'[n]}" for n, ids in enumerate(chain[1:])]
    posts = imported(f"{chain[0]},author,date,body", *rows[::order])
    assert threads(posts) == ["abc"]
    assert [posts[text]["parent_id"] for text in "bc"] == [posts[text]["post_id"] for text in "ab"]


def test_a_deleted_comment_leaves_its_neighbours_mentions(table, tmp_path):
    rows = f"s,a,ann,{WHEN},I have asthma", f"s,b,bo,{WHEN},I have lupus", f"s,c,,{WHEN},[deleted]"
    scan_files([table("post_id,comment_id,author,date,body", *rows)], tmp_path / "scan")
    assert sorted(read_scan(tmp_path / "scan")[0].collect()["issue"]) == ["asthma", "lupus"]


def test_an_edit_in_reddits_table_takes_back_a_mention(table, tmp_path):
    rows = f"a,ann,{WHEN},I have asthma,False", f"a,ann,{WHEN},Never mind,{WHEN + 60}.0"
    scan_files([table("id,author,created_utc,body,edited", *rows)], tmp_path / "scan")
    assert read_scan(tmp_path / "scan")[0].collect().is_empty()


def test_bbpress_replies_join_their_topic(imported):
    rows = f"5,3,{WHEN},a,topic,2", f"6,4,{WHEN + 1},b,reply,5", f"7,4,{WHEN},c,topic,2"
    header = "ID,post_author,post_date,post_content,post_type,post_parent"
    assert threads(imported(header, *rows)) == ["ab", "c"]


def test_a_line_break_that_mysql_escaped_is_one(imported):
    rows = f"ann\t{WHEN}\tTonight:\\nscared", f'bo\t{WHEN}\t"Call\\r\\nsomeone'
    assert set(imported("author\tdate\ttext", *rows)) == {"Tonight:\nscared", '"Call\nsomeone'}


@pytest.mark.parametrize(("kind", "texts"), [("GuildTextChat", ["a"]), ("DirectTextChat", [])])
def test_a_chats_json_comes_in_without_bots_notes_or_private_talk(imported, kind, texts):
    def message(text, kind="Default", bot=False):
        author = {"id": "4", "name": "ann", "isBot": bot}
        return {"id": text, "type": kind, "timestamp": WHEN, "content": text, "author": author}

    messages = [message("a"), message("b", bot=True), message("c", "GuildMemberJoin")]
    export = {"channel": {"id": "2", "type": kind, "name": "general"}, "messages": messages}
    assert list(imported(json.dumps(export, indent=2))) == texts


def test_text_under_an_unknown_name_is_asked_for(imported):
    assert list(imported("author,date,comment_text", f"ann,{WHEN},Warm socks")) == ["Warm socks"]
    rows = "author,date,Beitrag", f"bo,{WHEN},Ask your nurse"
    with pytest.raises(InputError, match="no text was found, but the column 'Beitrag'"):
        imported(*rows)
    assert "Ask your nurse" in imported(*rows, columns={"text": "Beitrag"})


def test_posts_with_no_text_are_told_of(community, table):
    report = community.ingest(table("author,date,本文", f"ann,{WHEN},頭が痛い"))
    assert "No column was found for the text, so the posts have none." in report.notices


@pytest.mark.parametrize(
    ("column", "kept", "left", "meaning"),
    [
        ("Confidentiel", "non", "oui", "private"),
        ("Nur Team", "", "x", "private"),
        ("Admin only", "0", "1", "private"),
        ("Hide", "FALSE", "TRUE", "private"),
        ("Supprimé le", "", "2024-03-01", "private"),
        ("Publié", "VRAI", "FAUX", "public"),
        ("Access", "Public", "Carers", "visibility"),
        ("Statut", "", "privé", "visibility"),
    ],
)
def test_a_column_that_may_hide_rows_is_settled_first(
    community, imported, table, tmp_path, column, kept, left, meaning
):
    rows = marked(column, kept, left)
    path = table(*rows)
    for read in (
        community.ingest,
        lambda path: scan_files([path], tmp_path / "scan"),
        lambda path: read_candidates(path, ReadOptions()),
    ):
        with pytest.raises(InputError, match=f"column '{column}' may say.*--column {meaning}="):
            read(path)
    assert community.posts().is_empty()
    assert list(imported(*rows, columns={meaning: column})) == ["I have asthma"]


def test_a_column_can_be_said_to_hide_nothing(imported):
    assert len(imported(*marked("Carer", "no", "yes"), ignore_columns=["carer"])) == 2


def test_harmless_columns_stop_nothing(imported):
    names = """is_submitter stickied over_18 locked score_hidden no_follow send_replies num_comments
        enable_bbcode post_reported post_attachment wiki via_email possibly_sensitive
        author.verified is_robot_indexable isPinned controversiality Answered""".split()  # noqa: SIM905
    cells = [",".join(value * len(names)) for value in "01"]
    assert len(imported(*marked(",".join([*names, "site"]), f"{cells[0]},1", f"{cells[1]},1"))) == 2


SHEETS = {
    "replies marked": (
        "subject",
        ["Tape", "RE: Re : tape", "Sleep", "AW: [Solved] Tape", "Re[2]: Sleep?"],
        ["abd", "ce"],
    ),
    "one title chosen twice": (
        "id,subject",
        ["Help", "Re: Help", "Help", "Re: Help"],
        ["ab", "cd"],
    ),
    "subject repeated": ("subject", ["Tape", "Tape", "Sleep", "Diet"], ["ab", "c", "d"]),
    "repeated with ids": ("id,title", ["Tape", "Tape", "Diet", "Tape", "Diet"], ["abd", "ce"]),
    "the thread's title": ("id,topic_title", ["Tape", "Tape", "Diet"], ["ab", "c"]),
    "opening posts": ("id,title", ["Help", "Help", "Diet"], ["a", "b", "c"]),
    "within a group": ("forum,subject", ["x,Help", "y,Help", "x,Re: Help"], ["ac", "b"]),
    "a reply with no group": ("forum,subject", ["x,Help", ",Re: Help"], ["ab"]),
    "a mailing list": ("subject", ["[ms] Tape", "Re: [ms] Tape", "[ms] Re: Tape"], ["abc"]),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("sheet", SHEETS)
def test_threads_come_from_subjects(imported, sheet, order):
    header, subjects, expected = SHEETS[sheet]
    rows = [
        f"{f'{n + 1},' if header.startswith('id') else ''}{subject},m{n},{WHEN + n},{'abcde'[n]}"
        for n, subject in enumerate(subjects)
    ]
    assert threads(imported(f"{header},author,date,text", *rows[::order])) == expected


def test_a_later_file_joins_a_subjects_thread_and_doubles_nothing(community, imported):
    header = "subject,author,date,text"
    rows = [f"Tape,ann,{WHEN},a", f"Re: Tape,bo,{WHEN + 1},b", f"Re: Tape,cy,{WHEN + 2},c"]
    imported(header, rows[0])
    imported(header, *rows[:2])
    assert threads(imported(header, rows[2])) == ["abc"]
    assert len(community.posts()) == 3


def test_a_private_opener_takes_its_subjects_replies(imported):
    rows = f"Re: Mine,bo,{WHEN + 1},b,no", f"Mine,ann,{WHEN},a,yes", f"Tape,cy,{WHEN},c,no"
    assert list(imported("subject,author,date,text,private", *rows)) == ["c"]
