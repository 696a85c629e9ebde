"""Health topics from MedlinePlus XML, which are written for patients."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from peerwell.records import Document, LibraryRecord, Skipped
from peerwell.sources.library.pages import html_prose
from peerwell.sources.library.prose import calendar_date, prose

COLLECTION = "medlineplus"


def read_topic(topic: Element) -> Iterator[LibraryRecord]:
    """The summary, and the topic's other names, which are often the ones that members use."""
    if not (name := topic.get("id")):
        yield Skipped("no id")
    elif topic.get("language", "English") != "English":
        yield Skipped("not in English")
    elif not (text := html_prose(topic.findtext("full-summary", ""))):
        yield Skipped("no text")
    else:
        if others := ", ".join(map(prose, topic.iterfind("also-called"))):
            text += f"\nAlso called: {others}"
        month, _, rest = topic.get("date-created", "").partition("/")
        day, _, year = rest.partition("/")
        yield Document(
            id=name,
            collection=COLLECTION,
            title=topic.get("title", ""),
            text=text,
            url=topic.get("url", ""),
            technicality=0.0,
            source="MedlinePlus",
            published_at=calendar_date(year, month, day),
        )
