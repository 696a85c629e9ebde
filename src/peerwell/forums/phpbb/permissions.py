"""Who may read each of phpBB's forums, through groups, roles, parents and passwords."""

from collections import defaultdict
from collections.abc import Sequence

from peerwell.forums.sql.program import Audience, Board, Row, path_to

ANONYMOUS = 1  # the user that every guest is
_YES, _NEVER = 1, 0  # "no" is -1, and gives way to a yes
_BUILT_IN = 3  # a type of group
_FOR_POSTS = 1  # a type of forum


class Forum(Row, kw_only=True):
    table = "forums"
    forum_id: int
    parent_id: int
    forum_name: str
    forum_type: int
    forum_password: str  # only whether there is one is used


class Group(Row, kw_only=True):
    table = "groups"
    group_id: int
    group_name: str
    group_type: int


class Option(Row, kw_only=True):
    table = "acl_options"
    auth_option_id: int
    auth_option: str


class RoleSetting(Row, kw_only=True):
    table = "acl_roles_data"
    role_id: int
    auth_option_id: int
    auth_setting: int


class Grant(Row, kw_only=True):
    forum_id: int
    auth_option_id: int
    auth_role_id: int
    auth_setting: int


class GroupGrant(Grant, kw_only=True):
    table = "acl_groups"
    group_id: int


class UserGrant(Grant, kw_only=True):
    table = "acl_users"
    user_id: int


TABLES = (Forum, Group, Option, RoleSetting, GroupGrant, UserGrant)


def boards(rows: Sequence[Row]) -> list[Board]:
    forums = {row.forum_id: row for row in rows if isinstance(row, Forum)}
    parents = {id_: forum.parent_id for id_, forum in forums.items()}
    guests, members = _Reader(rows, "GUESTS", ANONYMOUS), _Reader(rows, "REGISTERED", None)
    found = []
    for id_, forum in forums.items():
        path = path_to(id_, parents) or []
        audience = Audience.PRIVATE
        if path and not any(forums[step].forum_password for step in path):
            audience = Audience.of(guests.reads(path), members.reads(path))
        holds_threads = forum.forum_type == _FOR_POSTS
        found.append(Board(id_, forum.forum_name, tuple(path[:-1]), audience, holds_threads))
    return found


class _Reader:
    def __init__(self, rows: Sequence[Row], group_name: str, user: int | None) -> None:
        groups = {
            row.group_id
            for row in rows
            if isinstance(row, Group)
            and (row.group_name, row.group_type) == (group_name, _BUILT_IN)
        }
        options = {row.auth_option_id: row.auth_option for row in rows if isinstance(row, Option)}
        roles: defaultdict[int, list[RoleSetting]] = defaultdict(list)
        grants: list[Grant] = []
        for row in rows:
            match row:
                case RoleSetting():
                    roles[row.role_id].append(row)
                case GroupGrant() if row.group_id in groups:
                    grants.append(row)
                case UserGrant() if row.user_id == user:
                    grants.append(row)
        self._settings: defaultdict[tuple[int, str], set[int]] = defaultdict(set)
        for grant in grants:
            for it in roles[grant.auth_role_id] if grant.auth_role_id else (grant,):
                option = options.get(it.auth_option_id, "")
                self._settings[grant.forum_id, option].add(it.auth_setting)

    def reads(self, path: list[int]) -> bool:
        """The last forum of a path. One below a hidden forum was not meant to be seen."""
        return self._may(path[-1], "f_read") and all(
            self._may(above, "f_list") or self._may(above, "f_read") for above in path[:-1]
        )

    def _may(self, forum: int, option: str) -> bool:
        settings = self._settings.get((forum, option), ())
        barred = _NEVER in self._settings.get((forum, "f_"), ())  # the role "No Access"
        return _YES in settings and _NEVER not in settings and not barred
