"""Who posts what, and when, in the demo.

Time is counted in days since the community began, and is turned into a date only as a post is
written. The rates here are invented: they make a forum look alive and describe no real one.
"""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import accumulate, chain, count
from random import Random

from peerwell.records import Group, Member, Post
from peerwell.sources.demo.camps import GROUP, Camps
from peerwell.sources.demo.catalogue import GroupPlan, load_conditions, load_groups, read_table
from peerwell.sources.demo.people import Crowd, Person, invent_people
from peerwell.sources.demo.shortage import Shortage
from peerwell.sources.demo.writer import Conversation, Writer

DAYS = 730
PLANNED_MEMBERS = 600  # the size at which groups' courses and WAITING hold; both scale with it
WAITING = 13  # threads left without a reply in the last RECENT_DAYS
RECENT_DAYS = 28
FADING_DAYS, FADED_DAYS = 56, 30  # before the end: a group starts to lose threads, and loses most
LOST_SHARE = 0.9
SOONEST = 0.003  # a few minutes: nobody replies faster
TRAFFIC = (5, 2, 3, 11, 22, 23, 22, 20, 23, 31, 34, 17)  # every two hours, from midnight
TRAFFIC_SO_FAR = list(accumulate(TRAFFIC, initial=0))

Event = Callable[[], Post | None]


@dataclass(slots=True)
class Thread:
    """A thread that may still get replies."""

    id: str
    asker: Person
    group: GroupPlan  # whose members reply
    home: str  # the group that it is posted in
    reply_channel: str
    talk: Conversation
    voices: set[Person]
    last_answer: tuple[str, Person] | None = None


def _on_the_clock(time: float) -> timedelta:
    """Stretch nights and squeeze evenings, which gives a daily rhythm and keeps posts in order."""
    day, part = divmod(time, 1)
    traffic = part * TRAFFIC_SO_FAR[-1]
    slot = bisect_right(TRAFFIC_SO_FAR, traffic) - 1
    hours = 2 * (slot + (traffic - TRAFFIC_SO_FAR[slot]) / TRAFFIC[slot])
    return timedelta(days=day, seconds=int(hours * 3600))


class Simulation:
    """One run of the community, as a queue of events that each write at most one post."""

    def __init__(self, seed: int, end: datetime, members: int) -> None:
        self._rng = Random(seed)
        self._start = end - timedelta(days=DAYS)
        self._scale = members / PLANNED_MEMBERS
        conditions = load_conditions()
        self._groups = load_groups()
        self._people = invent_people(self._rng, members, conditions, self._groups)
        self._founders = max(len(conditions), members // 12)
        # Its own generator, so that a change of wording leaves the network as it was.
        self._writer = Writer(Random(f"wording {seed}"), conditions)
        self._drift = Random(f"drift {seed}")
        self._askers: dict[str, Crowd] = defaultdict(Crowd)  # by condition; "" holds everyone
        self._readers: dict[str, Crowd] = defaultdict(Crowd)
        self._helpers: dict[tuple[str, str], Crowd] = defaultdict(Crowd)  # by subject as well
        self._worriers: dict[str, Person] = {}
        self._queue: list[tuple[float, int, Event]] = []
        self._event_numbers = count()
        self._post_numbers = count(1)
        self.now = 0.0
        self.camps = Camps(Random(f"camps {seed}"), self)
        self._shortage = Shortage(Random(f"shortage {seed}"), self, self._people)

    def records(self) -> Iterator[Group | Member | Post]:
        """Run to the end."""
        yield from (Group(group.id, group.name) for group in self._groups)
        yield GROUP
        yield from (Member(person.id, person.handle) for person in self._people)
        self._plan_arrivals()
        self._shortage.plan(DAYS, self._scale)
        for number, row in enumerate(chain(*read_table("worrying").values()), 1):
            self.after(DAYS - row.pop("days_ago"), partial(self._worry, number, **row))
        for group in self._groups:
            if not group.first_posts_only:
                self.after(self._rng.random(), partial(self._stir, group))
        while self._queue:
            self.now, _, event = heapq.heappop(self._queue)
            if post := event():
                yield post

    def after(self, days: float, event: Event) -> None:
        if self.now + days < DAYS:
            heapq.heappush(self._queue, (self.now + days, next(self._event_numbers), event))

    def _pause(self, typical: float) -> float:
        return SOONEST + typical * self._rng.lognormvariate(0, 1.2)

    def _plan_arrivals(self) -> None:
        """Founders are there from the start, and the last few members are left waiting."""
        rng = self._rng
        for founder in self._people[: self._founders]:
            founder.stay += DAYS * rng.uniform(0.2, 1.3)
            founder.has_posted = True  # they need no introduction
            self._settle(founder)
        later = self._people[self._founders :]
        for number in range(round(WAITING * self._scale)):
            asker = later.pop() if later and number % 2 == 0 else None
            day = DAYS - (RECENT_DAYS - 7) * rng.random() ** 1.8 - 0.1
            self.after(day, partial(self._ask_in_vain, asker))
        for person in later:
            self.after(DAYS * rng.random(), partial(self._arrive, person))

    def _settle(self, person: Person) -> None:
        person.leaves = self.now + person.stay
        self.camps.meet(person)
        for condition in (person.condition, ""):
            self._askers[condition].add(person, round(person.activity**0.4))
            self._readers[condition].add(person, person.activity)
            for subject in person.favourites:
                self._helpers[condition, subject].add(person, person.activity)

    def _arrive(self, person: Person) -> Post | None:
        if self._rng.random() < 0.2:  # reads for a while, and speaks up later
            self._settle(person)
            return None
        replies = self._reply_count(unanswered=0.2)
        if self._rng.random() < (0.75 if replies else 0.25):
            self.after(self._pause(1.0), partial(self._settle, person))
        return self._open(person, self._group_for(person), "board", replies)

    def _ask_in_vain(self, newcomer: Person | None) -> Post | None:
        asker = newcomer or self._askers[""].draw(self._rng, self.now)
        return self._open(asker, self._group_for(asker), "board", 0) if asker else None

    def _worry(self, number: int, group: str, title: str, text: str, by: str = "") -> Post | None:
        """A post for the review queue, by one of the quietest members who are still around."""
        around = [p for p in self._people if p.has_posted and p.leaves > self.now]
        if number >= len(around):
            return None
        quiet = sorted(around, key=lambda person: person.activity)
        author = self._worriers.setdefault(by or title, quiet[number])
        post = self.post(f"w{number}", author, "board", text)
        post.thread_id, post.groups, post.title = post.id, (group,), title
        return post

    def _group_for(self, person: Person) -> GroupPlan:
        groups = [
            group
            for group in self._groups
            if group.condition in (person.condition, "")
            and not (group.first_posts_only and person.has_posted)
        ]
        weights = [g.threads_a_week(self.now / DAYS) * (4 if g.condition else 1) for g in groups]
        return self._rng.choices(groups, weights)[0]

    def _stir(self, group: GroupPlan) -> Post | None:
        """A chance of a new thread. Chances come at the peak rate, thinned to today's."""
        rng, peak = self._rng, max(group.course)
        self.after(rng.expovariate(peak * self._scale / 7), partial(self._stir, group))
        if rng.random() * peak >= group.threads_a_week(self.now / DAYS):
            return None
        author = self._askers[group.condition].draw(rng, self.now)
        if author is None:
            return None
        channel = "blog" if author.contacts and rng.random() < 0.15 else "board"
        return self._open(author, group, channel, self._reply_count(unanswered=0.07))

    def _reply_count(self, unanswered: float) -> int:
        """In the last weeks, the only threads that go without are those planned to."""
        if self.now < DAYS - RECENT_DAYS and self._rng.random() < unanswered:
            return 0
        return 1 + min(int(self._rng.expovariate(1 / 2.8)), 9)

    def _open(self, author: Person, group: GroupPlan, channel: str, replies: int) -> Post:
        talk = Conversation(self._rng.choice(group.subjects))
        title, text = self._writer.opening(talk, author, channel)
        post = self._post(author, channel, text)
        home = self._home(group, talk.subject)
        post.thread_id, post.groups, post.title = post.id, (home,), title
        post.tags = (talk.subject,)
        self.camps.count_readers(post)
        reply_channel = "comment" if channel == "blog" else "board"
        thread = Thread(post.id, author, group, home, reply_channel, talk, {author})
        if replies:
            self.after(self._pause(0.15), partial(self._answer, thread, replies))
        return post

    def _home(self, group: GroupPlan, subject: str) -> str:
        """A fading group loses more and more threads to the busiest other one on their subject."""
        faded = min((self.now - DAYS + FADING_DAYS) / (FADING_DAYS - FADED_DAYS), 1)
        if not group.fades or self._drift.random() >= LOST_SHARE * faded:
            return group.id
        others = [
            other
            for other in self._groups
            if subject in other.subjects
            and other.condition in (group.condition, "")
            and other.course[-1]
            and not other.fades
        ]
        return max(others, key=lambda other: other.course[-1], default=group).id

    def _answer(self, thread: Thread, replies: int) -> Post | None:
        rng = self._rng
        author = self._answerer(thread)
        if author is None:
            return None
        if replies > 1:
            self.after(self._pause(0.2), partial(self._answer, thread, replies - 1))
        thread.voices.add(author)
        if thread.last_answer and rng.random() < 0.25:
            parent, to = thread.last_answer
            text = self._writer.aside(thread.talk, author, to, "agreement")
            return self._reply(thread, author, parent, to, text)
        text = self._writer.answer(thread.talk, author, thread.asker, thread.reply_channel)
        post = self._reply(thread, author, thread.id, thread.asker, text)
        thread.last_answer = (post.id, author)
        if rng.random() < 0.3:
            self.after(self._pause(0.15), partial(self._thank, thread, post.id, author))
        if rng.random() < 0.13:
            self.after(self._pause(1.0), partial(self._message, thread.asker, author))
        return post

    def _answerer(self, thread: Thread) -> Person | None:
        """Somebody who is still around, belongs in the group and has not spoken in the thread."""
        for _ in range(30):
            person = self._passer_by(thread)
            if (
                person
                and person.leaves > self.now
                and person not in thread.voices
                and thread.group.condition in (person.condition, "")
            ):
                return person
        return None

    def _passer_by(self, thread: Thread) -> Person | None:
        """A friend, a friend's friend, a helper who knows the subject, or any reader."""
        rng, roll = self._rng, self._rng.random()
        if roll < 0.45 and thread.asker.contacts:
            friend = rng.choice(thread.asker.contacts[-20:])
            return friend if roll < 0.25 else rng.choice(friend.contacts[-20:])
        if roll < 0.75:
            return self._helpers[thread.group.condition, thread.talk.subject].draw(rng, self.now)
        return self._readers[thread.group.condition].draw(rng, self.now)

    def _thank(self, thread: Thread, parent: str, helper: Person) -> Post | None:
        if thread.asker.leaves <= self.now:
            return None
        text = self._writer.aside(thread.talk, thread.asker, helper, "thanks")
        return self._reply(thread, thread.asker, parent, helper, text)

    def _message(self, sender: Person, recipient: Person) -> Post | None:
        if sender.leaves <= self.now:
            return None
        if self._rng.random() < 0.55:
            self.after(self._pause(0.5), partial(self._message, recipient, sender))
        post = self._post(sender, "message", "")
        post.recipient = recipient.id
        return post

    def _reply(self, thread: Thread, author: Person, parent: str, to: Person, text: str) -> Post:
        author.contacts.append(to)
        to.contacts.append(author)
        post = self._post(author, thread.reply_channel, text)
        post.thread_id, post.parent_id, post.groups = thread.id, parent, (thread.home,)
        return post

    def _post(self, author: Person, channel: str, text: str) -> Post:
        author.has_posted = True
        return self.post(f"p{next(self._post_numbers)}", author, channel, text)

    def post(self, id_: str, author: Person, channel: str, text: str) -> Post:
        return Post(
            id=id_,
            author=author.id,
            author_name=author.handle,
            created_at=self._start + _on_the_clock(self.now),
            channel=channel,
            text=text,
        )
