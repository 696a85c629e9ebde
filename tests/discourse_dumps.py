"""A small invented Discourse forum, and the backup that it would give."""

import gzip
import io
import tarfile

ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
OPEN, ROOM, CORNER = 1, 2, 3  # categories: the last is inside the restricted room
READERS = (1, 2, 7)


def day(number):
    return f"2024-03-{number:02} 10:00:00.25"


def topic(id_, category=OPEN, **more):
    return {
        "id": id_, "title": f"Topic {id_}", "archetype": "regular", "category_id": category,
        "visible": "t", "deleted_at": None, "slug": f"topic-{id_}", **more,
    }  # fmt: skip


def post(id_, user, text, **more):
    """Post 23 is the third of topic 2."""
    return {
        "id": id_, "topic_id": id_ // 10, "post_number": id_ % 10, "user_id": user,
        "cooked": f"<p>{text}</p>", "post_type": 1, "hidden": "f", "user_deleted": "f",
        "deleted_at": None, "reply_to_post_number": None, "created_at": day(id_ % 10), **more,
    }  # fmt: skip


def forum(made_on=20):
    quote = '<aside class="quote"><blockquote>whispered</blockquote></aside>'
    return {
        "categories": [
            {"id": OPEN, "name": "Everyday", "read_restricted": "f"},
            {"id": ROOM, "name": "Backroom", "read_restricted": "t"},
            {"id": CORNER, "name": "Corner", "read_restricted": "f", "parent_category_id": ROOM},
        ],
        "category_groups": [{"category_id": ROOM, "group_id": 40}],
        "group_users": [{"group_id": 40, "user_id": user} for user in READERS],
        "posts": [
            post(11, 1, "Walking helps my sleep"),
            post(12, 2, "whispered", post_type=4),
            post(13, 3, quote + "Swimming helps my sleep", reply_to_post_number=2),
            post(14, 4, "Cycling for me", reply_to_post_number=3),
            post(21, 2, "Which pillow is good for sleep?"),
            post(31, 5, "Gardening and sleep"),
            post(32, 6, "Tomatoes mostly"),
            post(41, 1, "Bereavement keeps me from sleep"),
            post(42, 7, "Bereavement counselling helped"),
            post(51, 1, "cornered", created_at=day(3)),
            post(61, 3, "confidential"),
        ],
        "topic_allowed_users": [{"topic_id": 6, "user_id": user} for user in (3, 5)],
        "topics": [
            *map(topic, (1, 2, 3)),
            topic(4, ROOM),
            topic(5, CORNER),
            topic(6, None, archetype="private_message", title="confidential"),
        ],
        "users": [
            {"id": id_, "username": f"user{id_}", "active": "t", "created_at": day(1)}
            | {"last_seen_at": day(made_on), "email": "mailbox@example.org"}
            for id_ in range(1, 9)
        ],
    }


def copy_block(table, rows):
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        "\t".join(
            "\\N" if row.get(name) is None else str(row[name]).translate(ESCAPES)
            for name in columns
        )
        for row in rows
    ]
    names = ", ".join(f'"{name}"' if name in ("name", "body") else name for name in columns)
    return "\n".join([f"COPY {table} ({names}) FROM stdin;", *lines, "\\.\n\n"])


def sql(tables, schema="public."):
    blocks = (copy_block(schema + name, tables[name]) for name in sorted(tables))
    return ("--\n-- PostgreSQL database dump\n--\n\\restrict abc\n" + "".join(blocks)).encode()


def backup(folder, tables, name="forum.tar.gz", schema="public."):
    path, dump = folder / name, gzip.compress(sql(tables, schema))
    if name.endswith(".sql.gz"):
        path.write_bytes(dump)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for inner, content in ("dump.sql.gz", dump), ("uploads/posts.csv", b"uploaded"):
            item = tarfile.TarInfo(inner)
            item.size = len(content)
            archive.addfile(item, io.BytesIO(content))
    return path
