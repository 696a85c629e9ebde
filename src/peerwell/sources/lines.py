"""Lines of text and JSON values from bytes."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import IO, Any

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.archives import Stream

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def marked_encoding(start: bytes, otherwise: str = "utf-8") -> str:
    """The encoding that a byte-order mark declares. Nothing is guessed."""
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), otherwise)


def read_lines(stream: Stream, encoding: str) -> Iterator[str]:
    """Lines with their endings. A byte-order mark says which Unicode encoding it is."""
    encoding = marked_encoding(stream.peek(4), encoding)
    text = io.TextIOWrapper(stream, encoding, newline="")
    number = 0
    try:
        while line := text.readline(limits.LINE_CHARACTERS + 1):
            if not number and "\0" in line[:100]:  # UTF-16 with no mark decodes without an error
                raise UnicodeError
            number += 1
            if len(line) > limits.LINE_CHARACTERS:
                raise InputError(
                    f"line {number} is over the limit of {limits.LINE_CHARACTERS:,} characters; "
                    "save the file with one record a line"
                )
            yield line
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):  # decoding runs a block ahead of the lines
            number += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"line {number + 1} is not {encoding.removesuffix('-sig').upper()} text; name the "
            "file's encoding with --encoding (such as cp1252, from Excel, or utf-16-le)"
        ) from None


def byte_lines(stream: IO[bytes]) -> Iterator[bytes | None]:
    """Lines with their endings. None stands for one over the limit, which is never held whole."""
    while line := stream.readline(limits.LINE_CHARACTERS + 1):
        if len(line) <= limits.LINE_CHARACTERS:
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(limits.LINE_CHARACTERS)
        yield None


def json_rows(lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """Numbered values from JSON Lines."""
    for number, line in enumerate(lines, 1):
        if line := line.strip().lstrip("\ufeff"):
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = error.msg if isinstance(error, json.JSONDecodeError) else "too large"
                raise InputError(
                    f"row {number} is not JSON ({cause}); each line must hold one whole object"
                ) from None


def whole_json(stream: IO[bytes]) -> bytes:
    """The bytes of a JSON file that cannot be parsed in pieces."""
    content = bytearray()
    while block := stream.read(1 << 20):
        content += block
        if len(content) > limits.JSON_BYTES:
            raise InputError(f"it is over the limit of {limits.JSON_BYTES:,} bytes for a JSON file")
    return bytes(content).removeprefix(codecs.BOM_UTF8)
