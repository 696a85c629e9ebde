"""DiscordChatExporter's JSON: one channel a file, read a message at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files.archives import Stream, damaged
from peerwell.sources.files.sniffing import FileKind

Shape = TypeVar("Shape")
Id = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,20}\Z")]
Name = Annotated[str, msgspec.Meta(max_length=limits.NAME_CHARACTERS)]
Time = Annotated[datetime, msgspec.Meta(tz=True)]

DISCORD = FileKind((".json",), re.compile(rb'\A(?:\xef\xbb\xbf)?\s*\{\s*"guild"\s*:\s*\{'))
_MESSAGES = re.compile(r'"messages"\s*:\s*\[')
_BETWEEN = re.compile(r"[\s,]*")
_BLOCK = 1 << 20


class Guild(msgspec.Struct):
    id: Id


class Channel(msgspec.Struct, rename="camel"):
    id: Id
    type: str
    name: Name
    category_id: Id | None = None  # of a thread: its channel
    category: Name | None = None


class DateRange(msgspec.Struct):
    after: str | None = None


class Heading(msgspec.Struct, rename="camel"):
    guild: Guild
    channel: Channel
    date_range: DateRange = msgspec.field(default_factory=DateRange)


class User(msgspec.Struct, rename="camel"):
    id: Id
    name: Name = ""
    nickname: Name | None = None
    is_bot: bool = False


class Reference(msgspec.Struct, rename="camel"):
    message_id: Id | None = None
    type: str = ""


class Reaction(msgspec.Struct):
    count: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0


class Message(msgspec.Struct, rename="camel"):
    id: Id
    type: str
    timestamp: Time
    author: User
    content: str = ""
    timestamp_edited: Time | None = None
    reference: Reference | None = None
    mentions: list[User] = []
    reactions: list[Reaction] = []


def read_channel(stream: Stream) -> tuple[Heading, Iterator[Message]]:
    blocks = codecs.iterdecode(iter(lambda: stream.read(_BLOCK), b""), "utf-8-sig", "replace")
    text = next(blocks, "")
    if not (start := _MESSAGES.search(text)):
        raise InputError("it has no list of messages; export the channel again as JSON")
    try:
        heading = json.loads(text[: start.end()] + "]}")
    except (ValueError, RecursionError) as error:
        raise damaged(error) from None
    values = _values(text[start.end() :], blocks)
    return _shaped(heading, Heading), (_shaped(value, Message) for value in values)


def _values(text: str, blocks: Iterator[str]) -> Iterator[Any]:
    decoder, place = json.JSONDecoder(), 0
    while True:
        place = _BETWEEN.match(text, place).end()  # type: ignore[union-attr]
        if text.startswith("]", place):
            return
        try:
            value, place = decoder.raw_decode(text, place)
        except (ValueError, RecursionError) as error:  # or the message goes on in the next block
            more = next(blocks, "")
            if not more or len(text) - place > limits.LINE_CHARACTERS:
                raise damaged(error) from None
            text, place = text[place:] + more, 0
        else:
            yield value


def _shaped(value: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(
            f"it is not as DiscordChatExporter writes it ({error}); export the channel again"
        ) from None
