"""A Discord server's channels and threads. The files never say who may read a channel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from peerwell.errors import InputError
from peerwell.forums.discord.conversations import Turn, parents_in_channel, parents_in_thread
from peerwell.forums.discord.files import DISCORD, Channel, Heading, Message, User, read_channel
from peerwell.records import Group, Post, Record, Skipped
from peerwell.sources import limits
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.files.archives import Export, reading
from peerwell.sources.options import ReadOptions
from peerwell.sources.unproven import UnprovenGroups
from peerwell.sources.withholding import BOT, PRIVATE, REPOST
from peerwell.text.markup import plain_text, plain_title

_THREADS = ("GuildPublicThread", "GuildNewsThread")
_CHANNELS = ("GuildTextChat", "GuildNews", "GuildVoiceChat", "GuildStageVoice", "GuildForum")
_POINTS_TO_STARTER = ("21", "ThreadStarterMessage")
_DELETED_USER = re.compile(r"Deleted User(?: \w+)?|deleted_user_?\w+")
_RAW_MENTION = re.compile(r"<@!?(\d+)>")
_RAW_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
_SITE = "https://discord.com/channels"


@dataclass
class _Room:
    """A channel or thread, from all the files that hold parts of it."""

    guild: str
    channel: Channel
    turns: dict[str, Turn] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)  # ids of the messages that no member wrote
    from_start: bool = False
    starts_elsewhere: bool = False
    reason: str = ""

    @property
    def is_thread(self) -> bool:
        return self.channel.type in _THREADS

    @property
    def group(self) -> Group:
        id_, name = self.channel.id, self.channel.name
        if self.is_thread and self.channel.category_id:
            id_, name = self.channel.category_id, self.channel.category or ""
        return Group(id_, plain_title(name) or id_, f"{_SITE}/{self.guild}/{id_}")

    def names(self) -> list[str]:
        channel, name = self.channel, self.group.name
        return [channel.id, name, f"#{name}", channel.category_id or "", channel.category or ""]

    def add(self, message: Message) -> None:
        self.starts_elsewhere |= message.type in _POINTS_TO_STARTER
        if _reason(message):
            self.notes.add(message.id)
            return
        reference = message.reference if message.type == "Reply" else None
        self.turns[message.id] = Turn(
            message.timestamp.timestamp(),
            message.id,
            message.author.id,
            (reference and reference.message_id) or "",
            tuple(user.id for user in message.mentions),
        )

    def in_order(self) -> list[Turn]:
        """To answer a bot is to answer nobody."""
        turns = sorted(self.turns.values())
        return [it._replace(reply_to="") if it.reply_to in self.notes else it for it in turns]


def read_discord(export: Export, options: ReadOptions) -> Iterator[Record]:
    """Read twice, since a channel's parts and threads lie in files of their own."""
    rooms = _survey(export)
    yield from _choose(rooms, options)
    parents, openers = _conversations([room for room in rooms.values() if not room.reason])
    for name, stream in DISCORD.files(export, "Reading posts"):
        with reading(name):
            heading, messages = read_channel(stream)
            if _is_private(heading):
                yield Skipped(PRIVATE, count=sum(1 for _ in messages))
                continue
            room = rooms[heading.channel.id]
            group = room.group
            for message in messages:
                if reason := _reason(message):
                    yield Skipped(reason)
                elif room.reason:
                    yield Skipped(room.reason, message.id)
                else:
                    yield _post(message, room, group, parents[message.id], openers.get(message.id))


def _is_private(heading: Heading) -> bool:
    return heading.guild.id == "0" or heading.channel.type not in (*_CHANNELS, *_THREADS)


def _reason(message: Message) -> str:
    if message.type not in ("Default", "Reply"):
        return BOT if message.author.is_bot else "system note"
    if message.reference and message.reference.type == "Forward" and not message.content:
        return REPOST
    return BOT if message.author.is_bot else ""


def _survey(export: Export) -> dict[str, _Room]:
    rooms: dict[str, _Room] = {}
    for name, stream in DISCORD.files(export, "Reading threads"):
        with reading(name):
            heading, messages = read_channel(stream)
            if not _is_private(heading):
                room = rooms.setdefault(
                    heading.channel.id, _Room(heading.guild.id, heading.channel)
                )
                room.from_start |= heading.date_range.after is None
                for message in messages:
                    room.add(message)
    if not rooms:
        raise InputError(
            "it holds only direct messages or private threads, which Peerwell never reads; "
            "export a server's channels"
        )
    if len({room.guild for room in rooms.values()}) > 1:
        raise InputError("it holds the channels of several servers; import one to a workspace")
    return rooms


def _choose(rooms: dict[str, _Room], options: ReadOptions) -> Iterator[Record]:
    """Give each room its reason to stay out. A thread goes by its channel."""
    excluded = Exclusions(options.exclude_groups)
    names = {room.group.id: room.group.name for room in rooms.values()}
    unproven = UnprovenGroups("channel", names, options)
    for room in rooms.values():
        group = room.group.id
        if excluded.cover(filter(None, room.names() + rooms.get(group, room).names())):
            room.reason = EXCLUDED
        else:
            room.reason = unproven.reason(group, len(room.turns))
    yield from excluded.missing()
    admitted = {room.group.id: room.group for room in rooms.values() if not room.reason}
    yield from unproven.report(bool(admitted))
    yield from admitted.values()


def _conversations(rooms: list[_Room]) -> tuple[dict[str, str], dict[str, Channel]]:
    """Each message's parent, and the thread that a message opens."""
    written = {id_ for room in rooms for id_ in room.turns}
    notes = {id_ for room in rooms for id_ in room.notes}
    parents: dict[str, str] = {}
    openers: dict[str, Channel] = {}
    for room in (room for room in rooms if room.is_thread and room.turns):
        turns, opener = room.in_order(), room.channel.id  # a thread has its first message's id
        no_starter = opener in notes or not room.starts_elsewhere
        if opener not in written and room.from_start and no_starter:
            opener = turns[0].id
        openers[opener] = room.channel
        parents.update(parents_in_thread(turns, opener))
    for room in (room for room in rooms if not room.is_thread):
        parents.update(parents_in_channel(room.in_order(), openers))
    return parents, openers


def _post(message: Message, room: _Room, group: Group, parent: str, opens: Channel | None) -> Post:
    """A reply names no thread, so that it finds its parent's, even from an earlier import."""
    gone = _DELETED_USER.fullmatch(message.author.name)  # many people share that account
    return Post(
        id=message.id,
        author="" if gone else message.author.id,
        author_name="" if gone else _name(message.author),
        created_at=message.timestamp,
        edited_at=message.timestamp_edited or message.timestamp,
        thread_id=opens.id if opens else "" if parent else message.id,
        parent_id=parent,
        groups=(group.id,),
        channel="reply" if parent else "thread",
        title=plain_title(opens.name) if opens else "",
        text=_words(message),
        url=f"{_SITE}/{room.guild}/{room.channel.id}/{message.id}",
        likes=sum(reaction.count for reaction in message.reactions),
    )


def _name(user: User) -> str:
    return plain_title(user.nickname or user.name)


def _words(message: Message) -> str:
    names = {user.id: user for user in message.mentions}

    def mention(found: re.Match[str]) -> str:
        return f"@{_name(names[found[1]])}" if found[1] in names else "@unknown"

    text = _RAW_MENTION.sub(mention, limits.within_post_limit(message.content))
    return plain_text(_RAW_EMOJI.sub(r"\1", text))
