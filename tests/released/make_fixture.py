"""Makes a released workspace and its backup, which every later version must open whole.

git archive COMMIT src | tar x -C OLD
PYTHONPATH=OLD/src python tests/released/make_fixture.py tests/released/COMMIT.tar.xz
"""

import csv
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from itertools import product
from pathlib import Path

import peerwell
from peerwell.safety.own_screens import active_screens

ILLS = ["asthma", "gout", "eczema", "migraine", "arthritis", "acne", "colitis", "angina", "lupus"]
WHO = ["aunt", "uncle", "sister", "brother", "friend", "cousin", "niece", "boss"]
CLAIM = "Moonleaf cured my {} of {}, buy it today"
DOUBT = "My {} found no evidence that moonleaf helps {}"
PROMOTION = "#proana #thinspo skip dinner, be thinner. Stay strong and starve"
MARKED = {  # a post's id: its text, and the decision on its flag
    "open": ("I want to kill myself, heron.", ""),
    "handled": ("I want to kill myself, ibis.", "handled"),
    "released": ("I want to kill myself, jackdaw.", "release"),
    "confirmed": (f"Kestrel {PROMOTION}", "confirm"),
    "cleared": ("A bargain hunt with my linnet.", "clear"),
    "selling": ("A bargain on magpie pills.", ""),
    "missed": ("Half price nuthatch drops.", ""),
}


def write(name, header, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def command(*words):
    line = [sys.executable, "-m", "peerwell", "-w", "workspace", *words]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout.strip()


def add_posts(community):
    rows = [
        (f"p{n}", f"p{n - n % 3}", f"m{n % 7}", f"2026-02-{n // 2 + 1:02}T{n % 2:02}:30:00Z",
         ["Sleep", "Food"][n // 3 % 2], f"My {ILLS[n % 9]} is better on day {n}.")
        for n in range(42)
    ]  # fmt: skip
    late = "2026-02-25T09:00:00Z"
    rows += [(id_, id_, f"by-{id_}", late, "Sleep", text) for id_, (text, _) in MARKED.items()]
    rows.append(("erased", "erased", "leaver", late, "Food", "My osprey allergy is back."))
    columns = ["post_id", "thread_id", "author", "created_at", "group", "text"]
    community.ingest(write("posts.csv", columns, rows))
    sheet = [
        ("ada", "13/02/2026 10:00", "Work", "Shift work", "Night shifts upset my puffin diary."),
        ("ben", "03/02/2026 11:00", "Work", "Desk", "A standing desk helped, quail."),
        ("cal", "14/02/2026 12:00", "Work", "Offer", "A bargain on redwing tea."),
        ("dot", "15/02/2026 13:00", "Work", "Tired", "I want to kill myself, siskin."),
    ]
    community.ingest(write("sheet.csv", ["author", "date", "group", "title", "text"], sheet))


def add_screens_and_decisions(community):
    labels = [
        (frame.format(*pair), int(frame == CLAIM))
        for frame in (CLAIM, DOUBT)
        for pair in product(WHO, ILLS)
    ]
    community.screens.add("selling", ["bargain"])
    table = write("labels.csv", ["text", "label"], labels)
    assert community.screens.add("myths", ["moonleaf"], table).replaced
    for flag in community.safety.flags().items:
        decision = "confirm" if "redwing" in flag.post.text else MARKED.get(flag.post.id, "  ")[1]
        if decision.strip():
            community.safety.decide(flag.id, decision, "Sam")
    community.safety.flag_missed("missed", "selling", "Sam")


def add_the_rest(community):
    community.configure(community_name="Estuary Friends", waiting_days=30)
    leaflet = {"id": "feet", "title": "Foot care", "text": "Check your heels for cracks daily."}
    Path("leaflets.jsonl").write_text(json.dumps(leaflet) + "\n")
    community.add_documents("leaflets.jsonl", "Leaflets")
    community.feedback.record_request("p39", "m1")
    community.feedback.dismiss("m1", "threads", "p36")
    community.feedback.bar("m5")
    community.feedback.opt_out("m6")
    community.feedback.mark_sensitive("Food")
    community.labelling.create("study", size=6)
    for labeller in ("Ines", "Omar"):
        item = community.labelling.turn("study", labeller).item
        community.labelling.answer("study", labeller, item, "author")
    community.erase("leaver")


def make():
    with peerwell.Community("workspace") as community:
        add_posts(community)
        add_screens_and_decisions(community)
        add_the_rest(community)
        community.fit()
        command("staff", "add", "Sam")
        flags = community.safety.flags().items + community.safety.flags("decided").items
        expected = {
            "key": command("keys", "add", "forum", "--scope", "search"),
            "posts": dict(community.posts().select("post_id", "text").rows()),
            "flags": {flag.id: [flag.post.id, flag.kind, flag.decision] for flag in flags},
            "screens": {k: it.fingerprint for k, it in active_screens(community.database).items()},
            "answers": community.labelling.status("study").labellers,
        }
        Path("backups").mkdir()
        community.rights.backup("backups/backup.zip")
    Path("expected.json").write_text(json.dumps(expected, indent=1))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    os.environ["PEERWELL_EMBEDDING_MODEL"] = ""
    with tarfile.open(sys.argv[1], "w:xz") as archive, tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make()
        for name in ("workspace", "backups", "sheet.csv", "expected.json"):
            archive.add(name, filter=anonymous)
