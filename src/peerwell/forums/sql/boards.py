"""Which boards come in: those that are proved public, and those that the user names."""

from collections.abc import Iterator, Mapping

from peerwell import records
from peerwell.errors import InputError
from peerwell.forums.sql.program import Audience, Board, Program
from peerwell.records import Group, GroupAccess, Notice, Record, Remembered
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.options import ReadOptions
from peerwell.text.markup import plain_title
from peerwell.text.names import folded
from peerwell.text.plurals import counted

_REASONS = {
    Audience.MEMBERS: "board for members only",
    Audience.PRIVATE: "private board",
    Audience.UNKNOWN: "board with unknown permissions",
}


class Boards:
    def __init__(self, program: Program, boards: list[Board], options: ReadOptions) -> None:
        self._program, self._options = program, options
        self.every = {it.id: it._replace(name=plain_title(it.name)) for it in boards}
        exclusions = Exclusions(options.exclude_groups)
        self._excluded = {
            it.id for it in self.every.values() if exclusions.cover((str(it.id), it.name))
        }
        self.missing = list(exclusions.missing())
        self._named = set(map(self._find, options.include_groups))
        self._reasons = {it.id: self._judge(it) for it in self.every.values()}

    def reason_to_withhold(self, board: int) -> str:
        return self._reasons.get(board, "unknown board")

    def records(self) -> Iterator[Record]:
        for board in self.every.values():
            if board.holds_threads and not self._reasons[board.id]:
                link = self._program.board_link.format(board=board.id)
                yield GroupAccess(str(board.id), None)
                yield Group(str(board.id), board.name, link)

    def left_out(self, counts: Mapping[int, int]) -> Iterator[Record]:
        """The boards, and those that could be named, given how many visible posts each has."""
        for board in self.every.values():
            if board.holds_threads and counts.get(board.id):
                public = {Audience.PUBLIC: True, Audience.UNKNOWN: None}.get(board.audience, False)
                option = "" if public else "include_groups"
                yield records.Board(str(board.id), board.name, public, counts[board.id], option)
        found = [id_ for id_ in sorted(counts) if self.reason_to_withhold(id_) in _REASONS.values()]
        # By id alone: a notice is kept with its job, and a name can be private.
        listed = "; ".join(
            f"{id_} ({self.every[id_].audience.value}, {counted(counts[id_], 'post')})"
            for id_ in found
        )
        if found:
            yield Notice(
                f"Boards that are not public were left out, by id: {listed}. To show one to "
                "every member, choose it and import again (--include-group ID)."
            )

    def _find(self, written: str) -> int | None:
        wanted = folded(written)
        found = [id_ for id_ in self.every if str(id_) == wanted] or [
            it.id for it in self.every.values() if it.holds_threads and folded(it.name) == wanted
        ]
        if len(found) == 1:
            return found[0]
        if isinstance(written, Remembered):
            return None
        raise InputError(
            f"it has {len(found) or 'no'} boards with the id or name {written!r}; "
            "give the id of one"
        )

    def _judge(self, board: Board) -> str:
        if not self._excluded.isdisjoint((board.id, *board.above)):
            return EXCLUDED
        # Naming a board says nothing of those below it, and "all" never opens a staff room.
        if board.audience is Audience.PUBLIC or board.id in self._named:
            return ""
        among_all = self._options.all_groups or str(board.id) in self._options.public_groups
        is_private = board.audience is Audience.PRIVATE
        return "" if among_all and not is_private else _REASONS[board.audience]
