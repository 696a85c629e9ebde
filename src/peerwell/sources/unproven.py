"""Groups that an export cannot prove public. One comes in only on the user's word."""

from collections import Counter
from collections.abc import Iterator, Mapping

from peerwell.errors import InputError
from peerwell.records import Board, Notice, Record, Remembered
from peerwell.sources.options import ReadOptions
from peerwell.text.names import folded
from peerwell.text.plurals import counted

NOT_NAMED = "group not named as public"


class UnprovenGroups:
    """`names` are by id. `kind` is the source's own word for a group, such as "channel"."""

    def __init__(self, kind: str, names: Mapping[str, str], options: ReadOptions) -> None:
        self._kind, self._names = kind, names
        self._chosen = set(names if options.all_groups else options.public_groups)
        for given in options.include_groups:
            self._chosen.update(self._named(given))
        self._left_out: Counter[str] = Counter()

    def reason(self, group: str, posts: int = 1) -> str:
        """Why posts of a group stay out, or '' if they come in."""
        if group in self._chosen:
            return ""
        self._left_out[group] += posts
        return NOT_NAMED

    def report(self, any_admitted: bool, offer_all: bool = True) -> Iterator[Record]:
        for id_, name in self._names.items():
            yield Board(id_, name, posts=self._left_out.get(id_), option="public_groups")
        if not self._left_out:
            return
        listed = ", ".join(
            f"{self._label(group)} with {counted(posts, 'post')}"
            for group, posts in self._left_out.most_common()
        )
        hint = "--include-group NAME" + (", or --all-groups" if offer_all else "")
        advice = f"Say which are open to every member ({hint})"
        if not any_admitted:
            raise InputError(f"it does not say who may read its {self._kind}s: {listed}. {advice}")
        yield Notice(f"These {self._kind}s may be private, and were left out: {listed}. {advice}.")

    def _label(self, group: str) -> str:
        return group if self._names[group] == group else f"{self._names[group]} (id {group})"

    def _named(self, given: str) -> list[str]:
        if given in self._names:
            return [given]
        wanted = folded(given.removeprefix("#"))
        found = [id_ for id_, name in self._names.items() if folded(name) == wanted]
        if len(found) == 1:
            return found
        if found and not isinstance(given, Remembered):  # one of them may be the staff's
            raise InputError(
                f"several {self._kind}s are called {given!r}, with the ids {', '.join(found)}; "
                "name the one that is meant by its id (--include-group ID)"
            )
        return []
