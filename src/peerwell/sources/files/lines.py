"""Lines of text and JSON values from bytes."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import charset_normalizer

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files.archives import Stream

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Among all encodings, a short French or Spanish file passes for Polish or Chinese.
_LIKELY = ["utf_8", "cp1252"]
_SAMPLED_LINES = 200


def marked_encoding(start: bytes, otherwise: str = "utf-8") -> str:
    """The encoding that a byte-order mark declares. Nothing is guessed."""
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), otherwise)


def read_lines(stream: Stream, encoding: str | None) -> Iterator[str]:
    """Lines with their endings. A byte-order mark outranks the encoding that is named."""
    if named := marked_encoding(stream.peek(4), encoding or ""):
        return _lines(stream, named)
    return _decoded(_lines(stream, "latin-1"))  # which leaves each byte as it is


def _decoded(lines: Iterator[str]) -> Iterator[str]:
    """Nothing tells the encoding before the first accent, which may lie far down the file."""
    for first, line in enumerate(lines, 1):
        if line.isascii():
            yield line
            continue
        sample = [line, *islice(lines, _SAMPLED_LINES)]
        encoding = _encoding_of("".join(sample).encode("latin-1"))
        for number, raw in enumerate(chain(sample, lines), first):
            try:
                yield raw if raw.isascii() else raw.encode("latin-1").decode(encoding)
            except UnicodeError:
                raise _undecodable(number, encoding) from None


def _encoding_of(sample: bytes) -> str:
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_LIKELY, threshold=1.0, preemptive_behaviour=False
    )
    return min((match.encoding for match in matches), key=_LIKELY.index, default="utf_8")


def _undecodable(line: int, encoding: str) -> InputError:
    return InputError(
        f"line {line} is not {codecs.lookup(encoding).name.removesuffix('-sig').upper()} text; "
        "save the file as CSV UTF-8, or name its text encoding, such as cp1251 or utf-16-le "
        "(--encoding)"
    )


def _lines(stream: Stream, encoding: str) -> Iterator[str]:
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
        raise _undecodable(number + 1, "utf-8" if encoding == "latin-1" else encoding) from None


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
