"""The messages of an mbox file, and what their headers and bodies say once decoded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.utils import parsedate_to_datetime

from peerwell.sources import limits
from peerwell.sources.files.archives import Stream
from peerwell.sources.files.lines import byte_lines
from peerwell.sources.files.sniffing import FileKind

# Mailman leaves a sentence that starts with "From " as it is, so the date has to be there.
_ENVELOPE = rb"From \S[^\n]{0,300}? (\w{3} \w{3} [ \d]?\d \d\d:\d\d[^\n]{0,20} \d{4})[^\n]{0,8}\n"
_STARTS_MESSAGE = re.compile(_ENVELOPE)
_ESCAPED = re.compile(rb">+From ")
MBOX = FileKind((".mbox", ".mbx", ".txt", ""), re.compile(rb"\A\s*" + _ENVELOPE + rb"[\w-]+:"))


def raw_messages(stream: Stream) -> Iterator[bytes]:
    """What a message has past the limit is its attachments, and is passed over."""
    lines: list[bytes] = []
    size = 0
    for line in filter(None, byte_lines(stream)):
        if _STARTS_MESSAGE.match(line):
            if lines:
                yield b"".join(lines)
            lines, size = [line], 0
        elif lines and (size := size + len(line)) <= limits.MAIL_BYTES:
            lines.append(line[1:] if _ESCAPED.match(line) else line)
    if lines:
        yield b"".join(lines)


class Headers:
    def __init__(self, raw: bytes) -> None:
        end = re.search(rb"\n\r?\n", raw)
        message = BytesParser().parsebytes(raw[: end.end()] if end else raw, headersonly=True)
        self._envelope = _STARTS_MESSAGE.match(raw)
        self._values = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
        self.names = self._values.keys()

    def raw(self, name: str) -> str:
        value = self._values.get(name, "")[: limits.MAIL_HEADER_CHARACTERS]
        return " ".join(_decoded(value.encode("ascii", "surrogateescape"), None).split())

    def time(self) -> datetime | None:
        """The sender's, or else that at which the mailbox took the message."""
        taken = self._envelope[1].decode("latin-1") if self._envelope else ""
        for written in (self.raw("date"), re.sub(r"([+-]\d{4}) (\d{4})", r"\2 \1", taken)):
            with suppress(ValueError, OverflowError):
                moment = parsedate_to_datetime(written)
                return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        return None


def header_words(value: str) -> str:
    def decoded(words: re.Match[str]) -> str:
        try:
            parts = decode_header(words[0])
        except (HeaderParseError, ValueError):
            return ""
        return "".join(it if isinstance(it, str) else _decoded(it, code) for it, code in parts)

    return re.sub(r"(?:=\?[^?\s]+\?[bBqQ]\?[^?]*\?=(?: (?==\?))?)+", decoded, value)


def body(raw: bytes) -> tuple[str, bool]:
    """The text that the sender typed, and whether it is HTML."""
    try:
        return _first_text(BytesParser().parsebytes(raw))
    except RecursionError:
        return "", False


def _first_text(part: Message) -> tuple[str, bool]:
    """Later parts are attachments, forwarded mail and the list's footer."""
    kind = part.get_content_type()
    if part.get_content_disposition() == "attachment" or part.get_param("name"):
        return "", False
    if kind.startswith("multipart/") and part.is_multipart():
        inner = (_first_text(it) for it in part.get_payload() if isinstance(it, Message))
        return next((found for found in inner if found[0].strip()), ("", False))
    content = part.get_payload(decode=True) if kind in ("text/plain", "text/html") else None
    if not isinstance(content, bytes):
        return "", False
    return _decoded(content, part.get_content_charset()), kind == "text/html"


def _decoded(content: bytes, charset: str | None) -> str:
    """Mail that claims to be Latin-1 or ASCII is often in UTF-8 or Windows Western."""
    claimed = None if charset in ("iso-8859-1", "us-ascii") else charset
    for encoding in filter(None, (claimed, "utf-8")):
        with suppress(LookupError, ValueError):
            return content.decode(encoding).encode(errors="replace").decode()
    return content.decode("cp1252", "replace")
