"""Whatever is withdrawn from a random community after fitting, no list shows it."""

import random

import pytest
from builders import ids, post

from peerwell.records import Block, GroupAccess, Skipped
from peerwell.store.merging.merge import merge_records

MEMBERS = [f"member{number}" for number in range(14)]
GROUPS = ["a", "b", "c", "d"]


def random_posts(chance):
    rows = []
    for number in range(24):
        thread, group = f"t{number}", chance.choice(GROUPS)
        opener = MEMBERS[number % len(MEMBERS)]
        rows.append(post(thread, opener, 4 * number, title="Pump alarms", group=group))
        for reply in range(chance.randrange(3)):
            author, hours = chance.choice(MEMBERS), 4 * number + reply + 1
            rows.append(post(f"{thread}r{reply}", author, hours, thread, text="pump pump alarms"))
    return {row["post_id"]: row for row in rows}


@pytest.mark.parametrize("seed", range(5))
def test_no_list_holds_a_forbidden_item(community, seed):
    chance = random.Random(seed)
    rows = random_posts(chance)
    community.add_posts(rows.values())
    community.fit()

    erased, barred, opted_out = chance.sample(MEMBERS, 3)
    present = [member for member in MEMBERS if member != erased]
    deleted, flagged = (set(chance.sample(sorted(rows), 4)) for _ in range(2))
    closed, readers = chance.choice(GROUPS), tuple(chance.sample(present, 4))
    blocks = [chance.sample(present, 2) for _ in range(6)]
    community.feedback.bar(barred)
    community.feedback.opt_out(opted_out)
    kinds = {post_id: chance.choice(community.safety.kinds()) for post_id in sorted(flagged)}
    for post_id, kind in kinds.items():
        community.safety.flag_missed(post_id, kind, "mo")
    emergencies = {post_id for post_id, kind in kinds.items() if kind == "emergency"}
    community.erase(erased)
    changes = [Skipped("deleted", post_id) for post_id in sorted(deleted)]
    changes += [GroupAccess(closed, readers), *(Block(*pair) for pair in blocks)]
    merge_records(community.database, changes, live=True)  # the index and models stay stale

    gone = deleted | {key for key, row in rows.items() if row["author"] == erased}
    shown = 0
    for viewer in [*present, "stranger"]:
        blocked = {other for pair in blocks if viewer in pair for other in pair} - {viewer}
        locked = set() if viewer in readers else {closed}
        posts = gone | (flagged - emergencies)  # an emergency stays in search
        posts |= {key for key, row in rows.items() if row["author"] in blocked}
        shut = {key for key, row in rows.items() if row.get("group") in locked}
        # A thread whose opening post has gone lives on in its replies.
        threads = (posts - gone) | shut | {rows[key]["thread_id"] for key in emergencies - gone}

        hits = community.search("pump alarms", 100, viewer=viewer)
        hits += [hit for it in hits[:1] for hit in community.related(it.thread_id, 100, viewer)]
        assert not set(ids(hits)) & posts
        assert not {hit.thread_id for hit in hits} & shut
        offered = community.recommend_threads(viewer, 100)
        offered += community.recommend_questions(viewer, 100) if viewer in present else []
        assert not set(ids(offered)) & threads
        assert not set(ids(community.recommend_groups(viewer, 100))) & locked
        people = community.recommend_people(viewer, 100)
        assert not set(ids(people)) & {erased, barred, opted_out, viewer, *blocked}
        for thread in set(ids(offered[:2])) - gone:
            opener = rows[thread]["author"]
            apart = {other for pair in blocks if opener in pair for other in pair}
            helpers = set(ids(community.recommend_answerers(thread, 100)))
            assert not helpers & {erased, barred, opted_out, opener, *apart}
            assert rows[thread]["group"] != closed or helpers <= set(readers)
        shown += bool(hits and offered and people)
    assert shown > len(present) / 2
