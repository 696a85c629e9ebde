"""Abstracts from PubMed XML: a search's download, or the baseline and update files."""

from collections.abc import Iterator
from datetime import datetime
from urllib.parse import quote
from xml.etree.ElementTree import Element

from peerwell.records import DeletedDocument, Document, LibraryRecord, Retraction, Skipped
from peerwell.sources.library.prose import calendar_date, prose, written_date

COLLECTION = "pubmed"

# NLM has used both names for a notice.
_NOTICE_TYPES = {"Retraction of Publication", "Retraction Notice"}


def address(pmid: str) -> str:
    return f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"


def doi_address(doi: str) -> str:
    return f"https://doi.org/{quote(doi)}"


def read_article(record: Element) -> Iterator[LibraryRecord]:
    pmid = prose(record.find("MedlineCitation/PMID"))
    article = record.find("MedlineCitation/Article")
    if not pmid or article is None:
        yield Skipped("no id")
        return
    types = {prose(kind) for kind in article.iterfind("PublicationTypeList/PublicationType")}
    links = record.findall("MedlineCitation/CommentsCorrectionsList/CommentsCorrections")
    relations = {link.get("RefType") for link in links}
    for link in links:
        if link.get("RefType") == "RetractionOf" and (paper := prose(link.find("PMID"))):
            yield Retraction(address(paper))
    if "Retracted Publication" in types or relations & {
        "RetractionIn",
        "RetractedandRepublishedIn",
    }:
        yield Retraction(address(pmid))
        for doi in record.iterfind("PubmedData/ArticleIdList/ArticleId[@IdType='doi']"):
            yield Retraction(doi_address(prose(doi)))
        yield Skipped("retracted")
    elif types & _NOTICE_TYPES or "RetractionOf" in relations:
        yield Skipped("retraction notice")
    else:
        title = prose(article.find("ArticleTitle")) or prose(article.find("VernacularTitle"))
        date = _date(article.find("ArticleDate")) or _date(article.find("Journal/*/PubDate"))
        yield _document(pmid, title, article, prose(article.find("Journal/Title")), date)


def read_book_article(record: Element) -> Iterator[LibraryRecord]:
    """A chapter, or a whole book."""
    chapter = record.find("BookDocument")
    if chapter is None or not (pmid := prose(chapter.find("PMID"))):
        yield Skipped("no id")
    elif "Retracted Publication" in map(prose, chapter.iterfind("PublicationType")):
        yield Retraction(address(pmid))
        yield Skipped("retracted")
    else:
        book = prose(chapter.find("Book/BookTitle"))
        title = prose(chapter.find("ArticleTitle"))
        source = book if title else prose(chapter.find("Book/Publisher/PublisherName"))
        date = _date(chapter.find("ContributionDate")) or _date(chapter.find("Book/PubDate"))
        yield _document(pmid, title or book, chapter, source, date)


def read_deletions(record: Element) -> Iterator[LibraryRecord]:
    for pmid in record.iterfind("PMID"):
        yield DeletedDocument(prose(pmid), COLLECTION)


def _document(
    pmid: str, title: str, holder: Element, source: str, date: datetime | None
) -> Document | Skipped:
    parts = [(part.get("Label"), prose(part)) for part in holder.iterfind("Abstract/AbstractText")]
    text = "\n".join(
        f"{label}: {words}" if label and label != "UNLABELLED" else words
        for label, words in parts
        if words
    )
    if not text:
        return Skipped("no abstract")
    return Document(pmid, COLLECTION, title, text, address(pmid), 1.0, source, date)


def _date(date: Element | None) -> datetime | None:
    if date is None:
        return None
    parts = (date.findtext(part, "") for part in ("Year", "Month", "Day"))
    return calendar_date(*parts) or written_date(date.findtext("MedlineDate", ""))
