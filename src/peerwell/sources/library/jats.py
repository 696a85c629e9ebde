"""Whole articles in JATS, the format of PubMed Central and many publishers."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from peerwell.records import Document, LibraryRecord, Retraction, Skipped
from peerwell.sources.library import pubmed
from peerwell.sources.library.prose import calendar_date, prose

COLLECTION = "articles"

_BLOCKS = frozenset(
    "p title sec list-item def-item caption tr row break table-wrap fig boxed-text disp-quote "  # noqa: SIM905
    "preformat verse-line fn".split()
)
_DROPPED = {"ref-list", "supplementary-material", "object-id", "strike"}
# Publishers may store the body's tables, figures and boxes after it.
_PARTS = (
    "body", "floats-group", "floats-wrap", "back/app-group", "back/table-wrap", "back/fig",
    "back/sec//table-wrap", "back/sec//fig",
)  # fmt: skip


def read_article(article: Element) -> Iterator[LibraryRecord]:
    """The abstracts, body, tables and appendices, without references or reviewers' reports."""
    meta = article.find("front/article-meta")
    name, url = ("", "") if meta is None else _identity(meta)
    if meta is None or not name:
        yield Skipped("no id")
        return
    links = {link: link.get("related-article-type") for link in meta.iterfind("related-article")}
    if article.get("article-type") == "retraction":
        for link, relation in links.items():
            if relation == "retracted-article" and (paper := _linked_address(link)):
                yield Retraction(paper)
        yield Skipped("retraction notice")
        return
    title = prose(meta.find("title-group/article-title"), dropped={"xref", "fn"})
    if "retraction-forward" in links.values() or title.upper().startswith(
        ("RETRACTED:", "RETRACTED ARTICLE:")
    ):
        if url:
            yield Retraction(url)
        yield Skipped("retracted")
        return
    parts = meta.findall("abstract") + [part for path in _PARTS for part in article.iterfind(path)]
    text = "\n".join(prose(part, _BLOCKS, _DROPPED) for part in parts).strip()
    if not text:
        yield Skipped("no text")
        return
    dates = [
        calendar_date(*(date.findtext(part, "") for part in ("year", "month", "day")))
        # An issue's date often has no day, and would pass for the earliest.
        for date in meta.findall("pub-date[day]") or meta.findall("pub-date")
    ]
    source = prose(article.find("front/journal-meta//journal-title"))
    published_at = min(filter(None, dates), default=None)
    yield Document(name, COLLECTION, title, text, url, 1.0, source, published_at)


def _identity(meta: Element) -> tuple[str, str]:
    """An id and an address. PubMed's address comes first, since retractions arrive by it."""
    ids = {found.get("pub-id-type"): prose(found) for found in meta.iterfind("article-id")}
    pmid, doi = ids.get("pmid"), ids.get("doi")
    number = (ids.get("pmcid") or ids.get("pmc") or "").removeprefix("PMC")
    pmcid = number and f"PMC{number}"
    if pmid:
        url = pubmed.address(pmid)
    elif doi:
        url = pubmed.doi_address(doi)
    else:
        url = pmcid and f"https://pmc.ncbi.nlm.nih.gov/articles/{pmcid}/"
    return pmcid or doi or pmid or ids.get("publisher-id", ""), url


def _linked_address(link: Element) -> str:
    target, kind = link.get("xlink:href", ""), link.get("ext-link-type")
    if target and kind == "pubmed":
        return pubmed.address(target)
    return pubmed.doi_address(target) if target and kind == "doi" else ""
