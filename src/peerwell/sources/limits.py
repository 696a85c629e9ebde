"""How much a reader takes before it refuses. Each limit is far above real use."""

from peerwell.errors import InputError

POST_CHARACTERS = 500_000  # a title or text, with its markup
NAME_CHARACTERS = 2_000  # an id, name, date or address
LINE_CHARACTERS = 16_000_000
JSON_BYTES = 256_000_000  # a file that has to be parsed whole
SHEET_CELLS = 50_000_000  # a spreadsheet is held in memory, empty cells included
MAIL_BYTES = 32_000_000  # of one mail; the rest is passed over
MAIL_HEADER_CHARACTERS = 20_000
XML_DEPTH = 16
DOCUMENT_CHARACTERS = 2_000_000  # the text of one file in the library
DOCUMENT_MARKUP_BYTES = 16_000_000  # a page or an XML record, which is parsed whole
DOCUMENT_DEPTH = 200
PDF_BYTES = 200_000_000
PDF_PAGES = 5_000
SITE_PAGES = 2_000  # addresses that one refresh of a website asks for
SITEMAPS = 100
SITEMAP_ENTRIES = 200_000
SITEMAP_BYTES = FETCHED_BYTES = 50_000_000  # as sent, and again once unpacked
FEED_BYTES = 8_000_000
FEED_ITEMS = 2_000
ROBOTS_BYTES = 1_000_000
VISIT_BYTES = 1_000_000_000
VISIT_SECONDS = 3600
REQUEST_SECONDS = 60
EXPANSION_RATIO = 200
EXPANSION_FREE_BYTES = 256_000_000  # any file may unpack to this much, whatever its ratio
HEADER_ROWS = 50  # how far down a table its header may be
UNSETTLED_DATE_ROWS = 100_000  # rows held back until one shows whether day or month comes first


def within_post_limit(text: str) -> str:
    if len(text) > POST_CHARACTERS:
        raise InputError(
            f"a text has {len(text):,} characters, over the limit of {POST_CHARACTERS:,}; "
            "shorten or remove it"
        )
    return text


def check_expansion(packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(EXPANSION_FREE_BYTES, EXPANSION_RATIO * packed_bytes):
        raise InputError(
            f"it unpacks to over {EXPANSION_RATIO} times its size, which is the limit; "
            "if you trust it, unpack it yourself and import what it holds"
        )
