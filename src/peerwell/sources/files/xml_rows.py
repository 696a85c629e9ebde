"""The <row> elements of an XML dump, as they stream past."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files.archives import Stream
from peerwell.sources.files.lines import read_lines

# Dumps hold characters that XML forbids, raw and as references. A parser stops at the first.
_SUSPECT = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,10}));")
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BLOCK = 1 << 20


def xml_rows(stream: Stream, encoding: str | None) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and attributes."""
    parser = _RowParser()
    block: list[str] = []
    size = 0
    for line in read_lines(stream, encoding):
        block.append(line)
        size += len(line)
        if size >= _BLOCK:
            yield from parser.feed("".join(block), last=False)
            block, size = [], 0
    yield from parser.feed("".join(block), last=True)


def _legal_reference(found: re.Match[str]) -> str:
    code = int(found[1], 16) if found[1] else int(found[2])
    return "" if code > 0x10FFFF or _FORBIDDEN.match(chr(code)) else found[0]


class _RowParser:
    def __init__(self) -> None:
        self._expat = expat.ParserCreate()
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.StartDoctypeDeclHandler = self._refuse_doctype
        self._rows: list[tuple[int, dict[str, str]]] = []
        self._depth = 0
        self._since_last_row = 0

    def feed(self, text: str, last: bool) -> list[tuple[int, dict[str, str]]]:
        self._since_last_row += len(text)
        try:
            self._expat.Parse(_SUSPECT.sub(_legal_reference, _FORBIDDEN.sub("", text)), last)
        except expat.ExpatError as error:
            raise InputError(
                f"line {error.lineno} is not valid XML ({expat.ErrorString(error.code)}); "
                "check that the dump is complete"
            ) from None
        if self._since_last_row > limits.LINE_CHARACTERS:
            raise self._refusal(f"a row is over the limit of {limits.LINE_CHARACTERS:,} characters")
        rows, self._rows = self._rows, []
        return rows

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.XML_DEPTH:
            raise self._refusal(f"elements nest deeper than the limit of {limits.XML_DEPTH}")
        if name == "row":
            self._rows.append((self._expat.CurrentLineNumber, attributes))
            self._since_last_row = 0

    def _end(self, name: str) -> None:
        self._depth -= 1

    def _refuse_doctype(self, *declaration: object) -> None:
        raise self._refusal("a DOCTYPE, which can define entities, is not allowed")

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"line {self._expat.CurrentLineNumber}: {cause}; use the dump as it was published"
        )
