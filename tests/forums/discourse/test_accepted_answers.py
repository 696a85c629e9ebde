"""The Solved plugin has kept accepted answers in three places."""

import pytest
from discourse_dumps import backup, forum

FIELDS = {
    "post_custom_fields": [
        {"post_id": 13, "name": "is_accepted_answer"},
        {"post_id": 14, "name": "notice"},
    ]
}
SOLVED = {"discourse_solved_solved_topics": [{"answer_post_id": 14}]}
ANSWERS = {"discourse_solved_topic_answers": [{"answer_post_id": 32}]}


@pytest.mark.parametrize(
    ("tables", "accepted"),
    [(FIELDS, ["13"]), (FIELDS | SOLVED, ["14"]), (FIELDS | SOLVED | ANSWERS, ["32"])],
)
def test_a_backups_newest_place_counts(community, tmp_path, tables, accepted):
    community.ingest(backup(tmp_path, forum() | tables))
    assert community.posts().filter("accepted")["post_id"].to_list() == accepted
