"""Who may be considered as a thread's answerer, and what may be known of them."""

from typing import NamedTuple

from peerwell.errors import NotFoundError
from peerwell.recommend.adjustments import insiders
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.history.events import Opening, opening_of
from peerwell.recommend.moment import Moment
from peerwell.recommend.scoring import Question
from peerwell.recommend.tasks import ask
from peerwell.store import access
from peerwell.store.database import DAY, Database
from peerwell.store.gate import SuggestionGate


class OpenThread(NamedTuple):
    """A thread as its answerers may see it."""

    number: int
    opening: Opening
    moment: Moment
    gate: SuggestionGate
    restricted: frozenset[str]  # of its groups
    sensitive: frozenset[str]

    def question(self, count: int) -> Question:
        # Such a group's members may be far from the community's busiest, so all are tried.
        if self.restricted or self.sensitive:
            count = len(self.moment.history.members)
        question = ask("answerers", self.moment, self.number, count)
        if not self.sensitive:
            return question
        return question.narrowed(insiders(self.moment, question.items, self.sensitive))


def find_thread(database: Database, history: History, id_: str) -> tuple[int, Opening]:
    """Who opened it and where is for the store to say, since the history may lag."""
    number, opening = history.threads.find(id_), opening_of(database, id_)
    if number == NOBODY or opening is None:
        raise NotFoundError(f"There is no thread with the id {id_!r}.")
    return number, opening


def open_thread(database: Database, moment: Moment, id_: str, clock: float) -> OpenThread:
    history = moment.history
    number, opening = find_thread(database, history, id_)
    restricted = access.restricted_homes(database, id_)
    if (first := int(history.opening_post.values[number])) >= moment.seen:
        moment = Moment(history, first + 1, float(history.posts.day[first]))
    gate = SuggestionGate(database, opening.author, moment.day * DAY, clock)
    # The list is not for the opener, who may read more.
    closed = access.closed_groups(database, None) - restricted
    moment = moment.hiding((gate.sensitive - opening.groups) | closed)
    sensitive = frozenset(gate.sensitive & opening.groups)
    return OpenThread(number, opening, moment, gate, frozenset(restricted), sensitive)
