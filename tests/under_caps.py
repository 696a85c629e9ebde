"""Run by test_limits: goes past each limit with little memory and time, and prints what came."""

import json
import math
import os
import re
import resource
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import zstandard
from builders import ids, post, write_jsonl
from fastapi.testclient import TestClient

from peerwell import Community
from peerwell.accounts.keys import Keys
from peerwell.accounts.staff import Role, Staff
from peerwell.errors import PeerwellError
from peerwell.text.markup import html_text, plain_text
from peerwell.web.accounts.links import sign_in_link
from peerwell.web.app import create_app
from peerwell.web.sessions import csrf_token

SPARE_BYTES, SPARE_SECONDS = 400_000_000, 15  # for each case; the seconds are the processor's
ADDRESS = "http://127.0.0.1"
NOBODY = 65534
outcomes = {}


@contextmanager
def capped(kind, limit):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def attempt(case, action, *arguments, **options):
    used = 1024 * int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    with (
        capped(resource.RLIMIT_DATA, used + SPARE_BYTES),
        capped(resource.RLIMIT_CPU, math.ceil(time.process_time()) + SPARE_SECONDS),
    ):
        try:
            outcomes[case] = str(action(*arguments, **options))
        except PeerwellError as error:
            outcomes[case] = f"{type(error).__name__}: {error}"


def files(community, folder):
    def packed(name, start, block=b"", times=0):
        pack = zstandard.compress
        (folder / name).write_bytes(pack(start) + pack(block) * times)
        return folder / name

    header = b"author,created_at,text\n"
    row = b"ann,2024-01-01,"
    ingest, add = community.ingest, community.add_documents
    attempt("post", ingest, packed("a.csv.zst", header + row, b"x" * 10**6, 10))
    attempt("line", ingest, packed("a.csv.zst", header + row, b"x" * 10**6, 200))
    attempt("expansion", ingest, packed("a.csv.zst", header, (b" " * 9999 + b"\n") * 100, 5000))
    attempt("blank lines", ingest, packed("a.csv.zst", header + b" " * 10**6 + b"\n"))
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    entities = f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "x">{levels}]><a>&e12;</a>'.encode()
    attempt("nesting", ingest, packed("Posts.xml", b"<posts>", b"<a>\n" * 10**5, 50))
    attempt("entities", ingest, packed("Posts.xml", entities))
    attempt("library nesting", add, packed("a.xml", b"<article>", b"<a>\n" * 10**5, 50))
    attempt("library entities", add, packed("a.xml", entities))


def crafted_markup():
    shapes = [
        "<div><!--</div>-->" * 14_000 + "</p>" * 60_000,
        "<span><p></span>" * 15_000 + "<li>" * 60_000,
        "<p " + " ".join(f"a{number}=1" for number in range(55_000)) + ">",
    ]
    return {html_text(f"{shape}mine") for shape in shapes} | {plain_text(f"{shapes[0]}mine")}


def requests(community):
    community.configure(key_requests_per_minute=3)
    client = TestClient(create_app(community), base_url=ADDRESS)
    staff = Staff(community.database)
    client.get(sign_in_link(staff, staff.add("ann", Role("admin")), ADDRESS))
    token = {"X-CSRF-Token": csrf_token(client.cookies["peerwell"])}
    form = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": str(5 * 1024**3)}
    attempt("upload", lambda: client.post("/import", headers=token | form).status_code)
    large = {"name": "x" * 10**6}
    attempt("body", lambda: client.post("/review/flag", data=large, headers=token).status_code)
    key = {"Authorization": f"Bearer {Keys(community.database).add('key', ['search'])}"}
    address = "/api/v1/search?q=pump"
    attempt("rate", lambda: [client.get(address, headers=key).status_code for _ in range(4)])


def full_disk(community, folder):
    rows = [post(f"p{number}", "bob", number, text="pump " * 200) for number in range(300)]
    export = write_jsonl(folder / "more.jsonl", rows)
    community.database.flush_log()
    with capped(resource.RLIMIT_FSIZE, 100_000):
        attempt("full disk", community.ingest, export)
        attempt("full disk, live", community.add_posts, rows)
    with capped(resource.RLIMIT_FSIZE, 0):
        attempt("full disk, settings", community.configure, waiting_days=3)
    attempt("after the refusals", lambda: ids(community.search("pump")))
    attempt("with room again", lambda: community.ingest(export).added)


def read_only(workspace):
    is_root = os.geteuid() == 0  # whom no permission stops
    paths = [workspace, *workspace.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    if is_root:
        workspace.parent.chmod(0o755)
        os.seteuid(NOBODY)
    attempt("read-only", Community, workspace)
    if is_root:
        os.seteuid(0)
    for path in paths:
        path.chmod(0o700)
    with Community(workspace) as community:
        attempt("after read-only", lambda: len(community.search("pump", k=1000, ranker="bm25")))


def main(folder):
    with Community(folder / "workspace") as community:
        community.add_posts([post("kept", "ann", 0, text="My pump")])
        community.search("pump")
        files(community, folder)
        attempt("query", community.search, "pump " * 10**6)
        attempt("k", community.search, "pump", k=10**9)
        attempt("crafted markup", crafted_markup)
        requests(community)
        full_disk(community, folder)
    read_only(community.folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
    print(json.dumps(outcomes))
