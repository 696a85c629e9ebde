"""Who may read each of XenForo's nodes, worked out as XenForo does."""

from collections import defaultdict
from collections.abc import Sequence

from peerwell.forums.sql.program import Audience, Board, Row, path_to

_EVERYONE, _GUESTS, _REGISTERED = 0, 1, 2  # groups; a private node has an entry for the first
_GLOBAL = 0  # in place of a node
_PRIORITY = ("deny", "content_allow", "reset", "allow")  # the first that is set wins
_ALLOWING = ("content_allow", "allow")
_VIEW_FORUM, _VIEW_NODE = "general.view", "general.viewNode"
_READ_THREADS = ("forum.viewOthers", "forum.viewContent")


class Node(Row, kw_only=True):
    table = "node"
    node_id: int
    parent_node_id: int
    title: str
    node_type_id: str


class Entry(Row, kw_only=True):
    table = "permission_entry"
    user_group_id: int
    user_id: int
    permission_group_id: str
    permission_id: str
    permission_value: str


class NodeEntry(Entry, kw_only=True):
    table = "permission_entry_content"
    content_type: str
    content_id: int


TABLES = (Node, Entry, NodeEntry)


def boards(rows: Sequence[Row]) -> list[Board]:
    nodes = [row for row in rows if isinstance(row, Node)]
    parents = {node.node_id: node.parent_node_id for node in nodes}
    guests, members = _Group(rows, _GUESTS), _Group(rows, _REGISTERED)
    found = []
    for node in nodes:
        path = path_to(node.node_id, parents) or []
        audience = Audience.of(guests.reads(path), members.reads(path))
        is_forum = node.node_type_id == "Forum"
        found.append(Board(node.node_id, node.title, tuple(path[:-1]), audience, is_forum))
    return found


class _Group:
    def __init__(self, rows: Sequence[Row], group: int) -> None:
        self._values: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
        for row in rows:
            if not isinstance(row, Entry) or row.user_id:
                continue
            if isinstance(row, NodeEntry) and row.content_type != "node":
                continue
            if row.user_group_id in (group, _EVERYONE):
                node = row.content_id if isinstance(row, NodeEntry) else _GLOBAL
                permission = f"{row.permission_group_id}.{row.permission_id}"
                self._values[node, permission].add(row.permission_value)

    def reads(self, path: list[int]) -> bool:
        """The last node of a path. One that is hidden hides all below it."""
        return (
            bool(path)
            and self._may(_VIEW_FORUM, [])
            and all(self._may(_VIEW_NODE, path[: depth + 1]) for depth in range(len(path)))
            and all(self._may(permission, path) for permission in _READ_THREADS)
        )

    def _may(self, permission: str, path: list[int]) -> bool:
        value = ""
        for node in (_GLOBAL, *path):
            inherited = "allow" if value in _ALLOWING else value
            values = {inherited, *self._values.get((node, permission), ())}
            value = next((it for it in _PRIORITY if it in values), "")
        return value in _ALLOWING
