"""One document from a PDF's text layer."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing

from peerwell.records import LibraryRecord, Notice
from peerwell.sources import limits
from peerwell.sources.files.archives import Stream, damaged
from peerwell.sources.library.pages import page, too_long, whole_file
from peerwell.sources.library.prose import tidy
from peerwell.sources.library.unreadable import UnreadableError
from peerwell.text.english import per_million

_PDFIUM = threading.Lock()  # it must never run in two threads at once
# What word processors record when nobody gave a title.
_NO_TITLE = re.compile(r"^(?:untitled|microsoft \w+ - |about:)|\.[a-z]{3,4}$", re.IGNORECASE)
# PDFium writes U+0002 for a plain hyphen at the end of a line.
_SPLIT_WORD = re.compile(r"\b([A-Za-z]++)(?:\x02|\u2010\r\n)(?=([a-z]+))")
_SURELY_A_WORD = 1.0  # uses in a million words of English
_COMPOUND_RATIO = 100  # how much commoner its halves are than a compound with no hyphen


def read_pdf(stream: Stream, name: str) -> Iterator[LibraryRecord]:
    title, texts = _extract(whole_file(stream, limits.PDF_BYTES))
    if not any(texts):
        raise UnreadableError(
            "scanned PDF", "it has no text, so it may be a scan; put it through OCR first"
        )
    yield page(name, "" if _NO_TITLE.search(title) else title, "\n".join(filter(None, texts)))
    if blank := texts.count(""):
        yield Notice(f"{name}: no text on {blank:,} of {len(texts):,} pages, which may be scans.")


def _extract(content: bytes) -> tuple[str, list[str]]:
    """The title, and each page's text."""
    import pypdfium2 as pdfium  # slow to import, and only this format needs it

    texts: list[str] = []
    size = 0
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(content)) as pdf:
            if len(pdf) > limits.PDF_PAGES:
                raise too_long(f"{limits.PDF_PAGES:,} pages")
            for sheet in pdf:
                with closing(sheet):
                    texts.append(_rejoined(sheet.get_textpage().get_text_bounded()))
                if (size := size + len(texts[-1])) > limits.DOCUMENT_CHARACTERS:
                    raise too_long(f"{limits.DOCUMENT_CHARACTERS:,} characters")
            return pdf.get_metadata_value("Title"), texts
    except (pdfium.PdfiumError, UnicodeError) as error:
        locks = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        if getattr(error, "err_code", None) in locks:
            raise UnreadableError(
                "encrypted PDF", "it is encrypted; save a copy that needs no password"
            ) from None
        raise damaged(error) from None


def _rejoined(text: str) -> str:
    """Words that a line break split are made whole. Any other hyphen stays, as in COVID-19."""
    text = _SPLIT_WORD.sub(_first_half, text.replace("\xad\r\n", ""))
    return tidy(text.replace("\x02", "-"))


def _first_half(split: re.Match[str]) -> str:
    """It keeps its hyphen in a compound such as self-harm. Search finds either form both ways."""
    first, second = split[1].lower(), split[2]
    rarer = min(per_million(first), per_million(second))
    is_compound = rarer > max(_SURELY_A_WORD, _COMPOUND_RATIO * per_million(first + second))
    return split[1] + "-" * is_compound
