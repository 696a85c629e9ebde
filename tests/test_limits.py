"""Each limit is as the manual says, and holds in a process that is short of memory or disk."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from peerwell.errors import LONGEST_LIST
from peerwell.glossary.facade import LONGEST_WORDING, MOST_OWN_WORDS
from peerwell.safety import screen_files
from peerwell.search.engine import LONGEST_QUERY
from peerwell.settings import Settings
from peerwell.sources import fetching, limits
from peerwell.web import guard
from peerwell.web.api.routes import MAX_POSTS_BYTES, MOST_RESULTS
from peerwell.web.data import routes as data
from peerwell.web.forums import discourse as webhook
from peerwell.websites import crawl


def test_the_manual_agrees_with_the_code():
    def megabytes(size):
        return f"{size // 10**6} MB"

    page = (Path(__file__).parents[1] / "docs/reference/limits.md").read_text(encoding="utf-8")
    rows = [line.split("|")[2].strip() for line in page.splitlines() if line.startswith("| ")]
    assert rows[1:] == [
        f"{limits.POST_CHARACTERS:,} characters",
        f"{limits.NAME_CHARACTERS:,} characters",
        f"{limits.LINE_CHARACTERS:,} characters",
        megabytes(limits.JSON_BYTES),
        megabytes(limits.DOCUMENT_MARKUP_BYTES),
        f"Its first {megabytes(limits.MAIL_BYTES)} are read",
        f"{limits.SHEET_CELLS:,} cells",
        f"the first {limits.HEADER_ROWS} rows",
        f"{limits.UNSETTLED_DATE_ROWS:,}",
        f"{limits.EXPANSION_RATIO} times its size, "
        f"or {megabytes(limits.EXPANSION_FREE_BYTES)} if that is more",
        f"{limits.XML_DEPTH} levels; no DOCTYPE, so no entities of its own",
        f"{limits.DOCUMENT_DEPTH} levels; no entities of its own",
        f"{limits.DOCUMENT_CHARACTERS:,} characters",
        megabytes(limits.DOCUMENT_MARKUP_BYTES),
        f"{megabytes(limits.PDF_BYTES)} and {limits.PDF_PAGES:,} pages",
        f"{screen_files.MOST_TERMS:,}, of {screen_files.LONGEST_TERM} characters each",
        f"{MOST_OWN_WORDS:,}, of {LONGEST_WORDING} characters each",
        f"{LONGEST_QUERY:,} characters",
        f"{LONGEST_LIST:,}, or {MOST_RESULTS} in the HTTP API",
        guard.as_size(data.MAX_UPLOAD_BYTES),
        guard.as_size(MAX_POSTS_BYTES),
        guard.as_size(webhook._MAX_EVENT_BYTES),
        guard.as_size(guard.MAX_FORM_BYTES),
        f"{Settings().key_requests_per_minute:,} a minute",
        f"{Settings().person_requests_per_minute:,} a minute",
        "Limit",
        f"{limits.SITE_PAGES:,}",
        f"{limits.SITEMAPS}, with {limits.SITEMAP_ENTRIES:,} entries in all",
        f"{megabytes(limits.FETCHED_BYTES)}, as sent and once unpacked; "
        f"HTML {megabytes(limits.DOCUMENT_MARKUP_BYTES)}",
        megabytes(limits.ROBOTS_BYTES),
        f"{limits.REQUEST_SECONDS} seconds to connect, {limits.REQUEST_SECONDS} to answer in full, "
        f"and {fetching._REDIRECTS} redirects",
        f"{limits.VISIT_BYTES // 10**9} GB unpacked, {limits.VISIT_SECONDS // 60} minutes, "
        f"and {crawl._FAILURES_IN_A_ROW} server failures in a row",
        f"{fetching._LONGEST_WAIT_SECONDS // 60} minutes; a longer one ends the refresh, "
        "and the site is left alone until then",
    ]


@pytest.fixture(scope="module")
def outcomes():
    if sys.platform != "linux":
        pytest.skip("the caps are Linux's")
    script = Path(__file__).with_name("under_caps.py")
    environment = os.environ | {"PEERWELL_EMBEDDING_MODEL": ""}
    child = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=environment, check=False
    )
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


EXPECTED = {
    "post": "InputError: .*over the limit of 500,000",
    "line": "InputError: .*over the limit of 16,000,000",
    "expansion": "InputError: .*over 200 times its size",
    "blank lines": r"ImportReport\(added=0",
    "nesting": "InputError: .*deeper than the limit of 16",
    "entities": "InputError: .*DOCTYPE",
    "library nesting": "InputError: .*200",
    "library entities": "InputError: .*entit",
    "query": "InputError: .*up to 10,000 characters",
    "k": "InputError: k must be from 1 to 1,000",
    "upload": "413",
    "body": "413",
    "rate": r"\[200, 200, 200, 429\]",
    "crafted markup": r"\{'mine'\}",
    "full disk": "WorkspaceError: Cannot write to the workspace .*Nothing was changed",
    "full disk, live": "WorkspaceError: Cannot write to the workspace .*Nothing was changed",
    "full disk, settings": "WorkspaceError: Cannot write to the workspace",
    "after the refusals": r"\['kept'\]",
    "with room again": "300",
    "read-only": "WorkspaceError: Cannot open the workspace",
    "after read-only": "301",
}


@pytest.mark.parametrize("case", EXPECTED)
def test_under_caps(outcomes, case):
    assert re.match(EXPECTED[case], outcomes[case]), outcomes[case]
