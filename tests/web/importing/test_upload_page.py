import io
import json
import re
import tempfile
import threading

import pytest
import xlsxwriter
from builders import workspace_holds
from polling import wait_until
from sql_forums import MARKER, PhpBB, XenForo

from peerwell.jobs import previews, worker
from peerwell.web.importing import routes

ROWS = [
    ["Posted by", "When", "What they wrote", "Subject", "Board"],
    ["zoé", "03/04/2024 10:00", "Tired <b>all</b> day, numbat", "Tired", "Fatigue"],
    ["max", "05/04/2024 10:00", "The wombat rota", "Rota", "Staff"],
]


@pytest.fixture
def waiting(tmp_path, monkeypatch):
    (folder := tmp_path / "waiting").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return lambda: list(folder.glob("peerwell-*/*"))


@pytest.fixture
def admin(client_as, waiting, monkeypatch):
    monkeypatch.setattr(routes, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(worker.Worker, "prepare", lambda _: None)
    with client_as("admin") as client:  # entering it starts the worker
        yield client


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def upload(admin, content, name="posts.xlsx"):
    return admin.post("/import", files={"file": (name, content)}).text


def send(admin, page, action="preview", **changes):
    """The page's form as a browser would send it."""
    form = {"token": re.search(r'name="token" value="(\w+)"', page)[1]}
    for name, options in re.findall(r'<select name="(\w+)">(.*?)</select>', page, re.DOTALL):
        form[name] = next(iter(re.findall(r'value="([^"]*)" selected', options)), "")
    form["board"] = re.findall(r'name="board" value="(\d+)" checked', page)
    return admin.post(
        f"/import/{action}", data=form | changes, follow_redirects=action != "confirm"
    )


def every_board(page):
    return re.findall(r'name="board" value="(\d+)"', page)


def imported(admin, site, page, **changes):
    assert send(admin, page, "confirm", **changes).headers["location"] == "/"
    wait_until(lambda: site.state.worker.latest("import").state == "done")


def test_a_sheet_is_corrected_imported_and_undone(admin, site, community, waiting):
    page = upload(admin, workbook(Posts=ROWS))
    assert "in several orders" in page
    assert "--" not in page.partition("<main")[2]
    assert 'name="sheet"' not in page
    page = send(admin, page, timezone="Europe/Paris").text
    assert 'value="Europe/Paris" selected' in page
    stale, page = page, send(admin, page, date_order="dmy").text
    assert ("numbat" in page, "wombat" in page, "Sounds private" in page) == (True, False, True)
    assert send(admin, stale, "confirm").status_code == 400
    assert not workspace_holds(community, "numbat")
    imported(admin, site, page)
    assert f"{community.posts()['created_at'].item():%d %b %H}" == "03 Apr 08"
    assert waiting() == []

    page = upload(admin, workbook(Posts=ROWS))
    assert "leave 1 unchanged" in page
    imported(admin, site, page, board=every_board(page))
    page = admin.get("/import").text
    assert "Remove the 1 post that it added" in page
    at = re.search(r'name="at" value="([^"]+)"', page)[1]
    assert [admin.post("/import/undo", data={"at": at}).status_code for _ in "12"] == [200, 400]
    assert not workspace_holds(community, "wombat")
    assert "wombat" not in upload(admin, workbook(Posts=ROWS))


def test_sheets_and_columns_can_be_changed(admin):
    rows = [["Nick", "date", "text", "Flagged"], ["a", "2024-01-01", "numbat", "no"]]
    page = upload(admin, workbook(A=ROWS, B=[*rows, ["b", "2024-01-02", "wombat", "yes"]]))
    page = send(admin, page, sheet="B").text
    assert "may mark posts that must stay out" in page
    assert 'name="timezone"' not in page
    page = send(admin, page, meaning_3="private").text
    assert ("numbat" in page, "wombat" in page) == (True, False)
    page = send(admin, page, meaning_3="nothing").text
    assert "wombat" in page
    assert "numbat" not in send(admin, page, column_text="").text


@pytest.mark.parametrize("program", [XenForo, PhpBB])
def test_a_private_board_is_shown_only_once_ticked(admin, mariadb, tmp_path, program):
    schema = mariadb.schema()
    program(schema).with_sample()
    page = upload(admin, schema.dump(tmp_path / "forum.sql").read_bytes(), "forum.sql")
    assert "Not public" in page
    assert "import again" not in page
    assert MARKER not in page.partition('id="sample"')[2].lower()
    assert "Not public" in (page := send(admin, page, board=every_board(page)).text)
    assert page.count(" checked") == len(every_board(page))


def test_channels_that_nothing_proves_public_wait_for_a_tick(admin):
    said = {"id": "1", "type": "Default", "timestamp": "2024-01-01T10:00:00+00:00"}
    said |= {"content": "numbat", "author": {"id": "5", "name": "ann", "isBot": False}}
    channel = {"id": "10", "type": "GuildTextChat", "name": "general"}
    export = {"guild": {"id": "7"}, "channel": channel, "messages": [said]}
    page = upload(admin, json.dumps(export).encode(), "general.json")
    assert "Tick the boards that" in page
    assert ("numbat" in page, "1 post." in page) == (False, True)
    assert "numbat" in send(admin, page, board=["0"]).text


def test_a_file_waits_until_it_is_cancelled_or_forgotten(admin, waiting, monkeypatch):
    assert "Choose a file" in admin.post("/import").text
    assert "It is empty" in upload(admin, b"", "empty.csv")
    assert "<i>" not in upload(admin, b"<b>x</b>", "<i>.csv")
    assert len(waiting()) == 1
    admin.post("/import/cancel")
    assert waiting() == []
    monkeypatch.setattr(previews, "KEPT_SECONDS", 0.05)
    upload(admin, workbook(Posts=ROWS))
    wait_until(lambda: not waiting())


def test_a_slow_preview_shows_progress(admin, community, monkeypatch):
    go, preview = threading.Event(), community.imports.preview
    monkeypatch.setattr(routes, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(community.imports, "preview", lambda *given: go.wait() and preview(*given))
    assert "<progress" in upload(admin, workbook(Posts=ROWS))
    go.set()
    wait_until(lambda: "HX-Refresh" in admin.get("/import/progress").headers)


@pytest.mark.parametrize(("changes", "starts"), [({}, True), ({"column_author": ""}, False)])
def test_one_press_imports_after_a_slow_check(admin, site, community, monkeypatch, changes, starts):
    page = send(admin, upload(admin, workbook(Posts=ROWS)), date_order="dmy").text
    go, preview = threading.Event(), community.imports.preview
    monkeypatch.setattr(routes, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(
        community.imports, "preview", lambda *a, **k: go.wait() and preview(*a, **k)
    )
    send(admin, page, "confirm", timezone="Europe/Paris", **changes)
    waiting = admin.get("/import").text
    go.set()
    assert "starts by itself" in waiting
    wait_until(lambda: admin.get("/import/progress").status_code == 204)
    assert bool(site.state.worker.latest("import")) == starts
    assert ("Nothing is imported yet" in admin.get("/import").text) != starts
