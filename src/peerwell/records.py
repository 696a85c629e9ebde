"""The values that pass between readers, the store and callers. Ids are the source's own."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from peerwell.frames import Tabular, records_frame

if TYPE_CHECKING:
    import polars as pl

FORUM = "forum"
"""In search, the collection that holds the members' posts."""
LIBRARY = "library"
"""In search, every collection of documents."""
NOT_ADVICE = "Posts are members’ own experience. They are not medical advice."
"""Goes with the results of every search."""
PAGE_SIZE = 20

Shelf = Literal["queue", "backlog", "decided"]
Item = TypeVar("Item")

Progress = Callable[[str, int, int | None], None]
"""Told the current step, how much of it is done, and its size where that is known."""


def no_progress(step: str, done: int, total: int | None) -> None:
    """The progress listener of callers who do not want one."""


@dataclass(slots=True)
class Post:
    """A public post as plain text or, with a recipient, a private tie that has no text."""

    id: str
    author: str  # empty: nobody in particular
    created_at: datetime  # with a zone
    thread_id: str = ""  # empty: the thread of its parent, or else a thread of its own
    parent_id: str = ""
    groups: tuple[str, ...] = ()  # empty: the groups of its thread
    channel: str = ""
    title: str = ""
    text: str = ""
    author_name: str = ""
    url: str = ""  # an http(s) address, or a path below the forum's address
    tags: tuple[str, ...] = ()
    views: int | None = None
    likes: int | None = None
    recipient: str = ""
    edited_at: datetime | None = None  # stops an older export from undoing a newer one
    language: str = ""  # lower-case primary tags, joined by |; not stored
    country: str = ""  # an upper-case ISO code; not stored
    unstated: tuple[str, ...] = field(default=(), compare=False)  # an update keeps these fields
    accepted: bool = False  # a reply that was marked as the answer to its thread


@dataclass(frozen=True, slots=True)
class Place:
    """Where a post that is left out stood. Its replies may have no other thread or groups."""

    id: str
    thread_id: str
    parent_id: str
    groups: tuple[str, ...]
    created_at: datetime | None
    titled: bool


@dataclass(frozen=True, slots=True)
class Skipped:
    """Posts that a reader left out. A post or thread that is named also leaves the store."""

    reason: str
    post_id: str = ""
    thread_id: str = ""
    count: int = 1
    edited_at: datetime | None = None
    created_at: datetime | None = None  # if given, the thread goes only if it has no earlier post
    place: Place | None = field(default=None, compare=False)
    groups: tuple[str, ...] = field(default=(), compare=False)  # if they are why, for a preview


@dataclass(frozen=True, slots=True)
class AccountWithdrawn(Skipped):
    """An account closed, went private or opted out, so all of its posts go."""

    author: str = ""


@dataclass(frozen=True, slots=True)
class UnnamedRow:
    """A row with no id that is left out: what is needed to find the stored post that it was."""

    post_id: str  # made from its content
    author: str
    created_at: datetime
    words: int  # by `hash_words`
    groups: tuple[str, ...]


def hash_words(text: str) -> int:
    """Stands for a text within one process. No words make 0, which matches nothing."""
    return hash(text) if text else 0


@dataclass(frozen=True, slots=True)
class Unthreaded:
    """The table has no column that says which posts are replies."""


@dataclass(frozen=True, slots=True)
class GroupMissing:
    """The export has no group of a name that the workspace leaves out. It may have a new name."""

    name: str


class Remembered(str):
    """A name that was chosen at an earlier import. A later file need not have it."""


@dataclass(frozen=True, slots=True)
class ThreadListing:
    """Every post that a thread had at a time: older posts that it omits were deleted."""

    thread_id: str
    post_ids: tuple[str, ...]
    as_of: datetime


@dataclass(frozen=True, slots=True)
class Member:
    """What a source knows of a member beyond their posts."""

    id: str
    name: str = ""
    url: str = ""
    suggestible: bool | None = True  # None: the source does not say, so it stays as it is
    joined_at: datetime | None = None  # when they signed up


@dataclass(frozen=True, slots=True)
class Membership:
    """A member joined a group between two times, which are equal if the moment is known."""

    member: str
    group: str  # its id, or else its name
    earliest: datetime | None = None  # None: any time since they signed up
    latest: datetime | None = None  # None: by the newest post


@dataclass(frozen=True, slots=True)
class Group:
    """A category, tag or board."""

    id: str
    name: str = ""
    url: str = ""


@dataclass(frozen=True, slots=True)
class Board:
    """A group that an export has, whether or not it comes in. Only a preview looks at these."""

    id: str
    name: str
    public: bool | None = None  # None: the export does not say
    posts: int | None = None  # None: not counted
    option: str = ""  # the one of `ReadOptions` in which to name it, if it has to be named
    barred: bool = False  # no option brings it in
    taken: bool = False


@dataclass(frozen=True, slots=True)
class GroupAccess:
    """Who may read a group. It replaces what was said before, unless that is newer."""

    group: str
    readers: tuple[str, ...] | None  # members' ids. None: the group is open to every member
    as_of: datetime | None = None  # None: now


@dataclass(frozen=True, slots=True)
class ThreadRead:
    """A member has read or muted a thread, so it is not suggested to them."""

    member: str
    thread_id: str


@dataclass(frozen=True, slots=True)
class Block:
    """One member mutes or ignores another. Neither is shown the other."""

    member: str
    other: str


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The export is a whole forum at one time: whatever is older and not in it has gone."""

    as_of: datetime
    link_prefix: str  # how the links of this forum's posts start; other posts are left alone
    tie_prefix: str  # the same, for the ids of its private ties


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the person who runs an import should read."""

    text: str


Record = (
    Post
    | Skipped
    | UnnamedRow
    | Unthreaded
    | GroupMissing
    | ThreadListing
    | Member
    | Membership
    | Group
    | Board
    | GroupAccess
    | ThreadRead
    | Block
    | Snapshot
    | Notice
)


@dataclass(frozen=True, slots=True)
class Document:
    """A trusted page in the library. Its id is unique within its collection."""

    id: str
    collection: str
    title: str = ""
    text: str = ""
    url: str = ""
    technicality: float | None = None  # 0 lay .. 1 technical
    source: str = ""  # the journal, site or publisher
    published_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class DeletedDocument:
    """A document that its publisher has taken back."""

    id: str
    collection: str


@dataclass(frozen=True, slots=True)
class Retraction:
    """The paper at this address was retracted, so no collection may hold it."""

    url: str


LibraryRecord = Document | DeletedDocument | Retraction | Skipped | Notice


@dataclass(frozen=True, slots=True)
class Collection:
    """A named set of documents in the library."""

    name: str
    documents: int
    technicality: float | None  # the mean of its documents' labels


@dataclass
class ImportReport:
    """What an import did. `removed` counts stored posts that are no longer public."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: dict[str, int] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    missing: int = 0  # stored posts that the export lacks, withheld until the user says why


@dataclass(frozen=True, slots=True)
class Correction:
    """A word of a query that was taken for a slip, and the word that was searched for too."""

    typed: str
    corrected: str


@dataclass(frozen=True, slots=True)
class Hit:
    """A search result: the best post of a thread, or a library document."""

    id: str
    kind: Literal["post", "document"]
    title: str
    snippet: str  # plain text
    score: float
    marks: tuple[tuple[int, int], ...] = ()  # where the query's words start and end in the snippet
    url: str = ""
    thread_id: str = ""
    collection: str = ""
    author: str = ""
    author_name: str = ""
    created_at: datetime | None = None  # of a document: when it was published, if that is known
    source: str = ""  # a document's journal, site or publisher
    technicality: float = 0.0  # 0 lay .. 1 technical
    reading_level: str = ""  # plain, moderate or technical
    corrections: tuple[Correction, ...] = ()  # to the query; the same in every hit of a search
    withheld: tuple[str, ...] = ()  # in a search by staff: why members cannot find this post
    accepted: bool = False  # a reply that was marked as the answer to its thread


@dataclass(frozen=True, slots=True)
class Help:
    """The community's own words for somebody whose search suggests danger."""

    kind: str  # crisis, emergency or eating_disorder
    text: str


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A thread, group or member to offer, with a reason that cites only public acts."""

    id: str
    score: float
    reason: str
    name: str = ""  # the thread's title, or the group's or member's name
    url: str = ""


Offer = Literal["threads", "groups", "people"]
"""What a member can be offered, and can dismiss."""
RestrictionKind = Literal["opt-out", "bar"]


@dataclass(frozen=True, slots=True)
class Restriction:
    """Why a member is not suggested: their own opt-out, or a bar by staff."""

    member: str
    name: str
    kind: RestrictionKind
    since: datetime


@dataclass(frozen=True, slots=True)
class HelpRequest:
    """A member who was asked to answer a thread."""

    member: str
    name: str
    asked_at: datetime
    asked_by: str = ""  # a staff account's name, or a key's


@dataclass(frozen=True)
class Page(Tabular, Generic[Item]):
    """Part of a long list. The first page is number 1."""

    items: list[Item]
    number: int
    has_next: bool

    def to_polars(self) -> "pl.DataFrame":
        return records_frame(self.items)


def page_of(everything: Sequence[Item], number: int) -> Page[Item]:
    """A number past the end gives the last page, as the list may have shrunk since."""
    last = max(1, -(-len(everything) // PAGE_SIZE))
    number = min(number, last)
    start = (number - 1) * PAGE_SIZE
    return Page(list(everything[start : start + PAGE_SIZE]), number, number < last)
