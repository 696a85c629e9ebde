"""Follows a live XenForo."""

from peerwell.forums.xenforo.tables import XENFORO
from peerwell.forums.sql.live.connection import ForumDatabase, database_fields


class XenForo(ForumDatabase):
    title, program, fields = XENFORO.name, XENFORO, database_fields(XENFORO)
