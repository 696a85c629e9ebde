"""The manifest of a report that is made from a workspace."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

from peerwell.exhibits import Manifest
from peerwell.store.database import Database


def workspace_manifest(
    database: Database,
    call: str,
    options: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    fingerprints: Mapping[str, Any] | None = None,
    span: tuple[float, float] = (-math.inf, math.inf),
) -> Manifest:
    """The posts within `span` stand for the workspace, so a new import of them matches it."""
    whole = hashlib.sha256()
    for row in database.execute(
        """SELECT json_array(id, thread_id, parent_id, author, created_at, recipient, group_ids,
               channel, tags, views, likes, title, text)
           FROM posts WHERE created_at BETWEEN ? AND ? ORDER BY created_at, id""",
        span,
    ):
        whole.update(row[0].encode())
    inputs = {"community": {"posts": whole.hexdigest()}, **(inputs or {})}
    return Manifest.of(f"community.{call}", inputs, options, fingerprints)
