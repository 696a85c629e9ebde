"""Follows a live phpBB."""

from peerwell.forums.phpbb.tables import PHPBB
from peerwell.forums.sql.live.connection import ForumDatabase, database_fields


class PhpBB(ForumDatabase):
    title, program, fields = PHPBB.name, PHPBB, database_fields(PHPBB)
