"""Follows a live XenForo."""

from peerwell.forums.sql.live.connection import ForumDatabase, database_fields
from peerwell.forums.xenforo.tables import XENFORO


class XenForo(ForumDatabase):
    title, program, fields = XENFORO.name, XENFORO, database_fields(XENFORO)
