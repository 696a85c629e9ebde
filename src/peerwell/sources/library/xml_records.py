"""The records of an XML file, one at a time. No DTD or other file is ever opened."""

from collections.abc import Container, Iterator
from html.entities import html5
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files.archives import Stream
from peerwell.sources.library.unreadable import UnreadableError

_BLOCK = 1 << 16


def xml_records(stream: Stream, tags: Container[str]) -> Iterator[Element]:
    """Each outermost element that has one of the tags. What lies between them is not kept."""
    parser = _RecordParser(tags)
    while block := stream.read(_BLOCK):
        yield from parser.feed(block)
    yield from parser.feed(b"")
    if not parser.found:
        raise UnreadableError(
            "unknown format", "it holds no PubMed, JATS or MedlinePlus record; check the download"
        )


class _RecordParser:
    def __init__(self, tags: Container[str]) -> None:
        self.found = False
        self._tags = tags
        self._records: list[Element] = []
        self._builder: TreeBuilder | None = None
        self._depth = self._record_depth = self._bytes_since_record = 0
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.specified_attributes = True  # a declared default would be copied to every tag
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text
        self._expat.SkippedEntityHandler = self._named_character
        self._expat.EntityDeclHandler = self._refuse_entity
        self._expat.UnparsedEntityDeclHandler = lambda *_: None  # old articles name pictures so

    def feed(self, block: bytes) -> list[Element]:
        """The records that a block completes. An empty block ends the file."""
        self._bytes_since_record += len(block)
        if self._bytes_since_record > limits.DOCUMENT_MARKUP_BYTES:
            raise self._refusal(
                f"a record is over the limit of {limits.DOCUMENT_MARKUP_BYTES:,} bytes"
            )
        try:
            self._expat.Parse(block, not block)
        except InputError:
            raise
        except (expat.ExpatError, LookupError, ValueError) as error:  # or an unknown encoding
            raise InputError(f"it is not valid XML ({error}); download it again") from None
        records, self._records = self._records, []
        return records

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.DOCUMENT_DEPTH:
            raise self._refusal(f"elements nest deeper than the limit of {limits.DOCUMENT_DEPTH}")
        if self._builder is None:
            if tag not in self._tags:
                return
            self._builder, self._record_depth = TreeBuilder(), self._depth
        self._builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        if self._builder is not None:
            element = self._builder.end(tag)
            if self._depth == self._record_depth:
                self._records.append(element)
                self._builder, self._bytes_since_record, self.found = None, 0, True
        self._depth -= 1

    def _text(self, text: str) -> None:
        if self._builder is not None:
            self._builder.data(text)

    def _named_character(self, name: str, is_parameter: bool) -> None:
        """The unread DTD would define names such as &ge;. HTML has the same ones."""
        self._text(html5.get(f"{name};", f"&{name};"))

    def _refuse_entity(self, *declaration: object) -> None:
        raise self._refusal("it defines an entity, which is not allowed")

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"line {self._expat.CurrentLineNumber}: {cause}; use the file as it was published"
        )
