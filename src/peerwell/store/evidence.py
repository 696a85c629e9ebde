"""What the stored posts can show, given that an export may start late or lack its threads."""

from peerwell.store.database import DAY

_START = "(SELECT min(created_at) FROM posts)"
_WHOLE_FORUM = "(EXISTS (SELECT 1 FROM sync_forum) OR (SELECT as_of FROM snapshot) IS NOT NULL)"
_QUIET_DAYS = 90  # an old hand has most likely posted within this time
_LURKING_DAYS = 28

FIRST_POST_IS_KNOWN = f"""({_WHOLE_FORUM} OR coalesce(
    (SELECT at FROM sign_ups WHERE member = m.id) >= {_START} - {_LURKING_DAYS * DAY},
    m.first_post_at >= {_START} + {_QUIET_DAYS * DAY}))"""
"""SQL for there being evidence that the member `m` had not posted before their first post here."""

TRULY_OPENS = """(o.threaded AND o.parent_id IN ('', o.id)
    AND (o.title NOT LIKE 're:%' OR o.channel = 'thread')
    AND NOT EXISTS (SELECT 1 FROM orphaned_threads
        WHERE thread_id = t.id AND opening_id IS NOT o.id AND opened_at <= o.created_at))"""
"""SQL for the thread `t` having been opened by its first post `o`, which is no stranded reply."""

# On a question, a comment mostly asks for details, and the asker still waits for an answer.
IS_A_REPLY = """(r.key != o.key AND (r.author != o.author OR r.author = '')
    AND (o.channel != 'question' OR r.channel != 'comment'))"""
"""SQL for the post `r` being someone else's reply in the thread that `o` opens."""
