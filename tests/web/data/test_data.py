import pytest
from polling import wait_until

EXPORT = """Nick;When;text;group
zoé;03/04/2024 10:00;Tired all day;Fatigue
max;05/04/2024 10:00;Rota for May;Staff, private
""".encode("cp1252")


@pytest.fixture
def admin(client_as):
    with client_as("admin") as client:  # entering it starts the worker
        yield client


def upload(admin, action, name, content, **fields):
    response = admin.post(action, files={"file": (name, content)}, data=fields)
    assert response.url.path == "/data"
    wait_until(lambda: "hx-trigger" not in admin.get("/data/jobs").text)
    return admin.get("/data").text


def test_an_upload_is_read_with_its_options(admin, community):
    page = upload(
        admin,
        "/data/import",
        "posts.csv",
        EXPORT,
        column_author="Nick",
        column_created_at="When",
        date_order="dmy",
        timezone="Europe/Paris",
        encoding="cp1252",
        exclude_groups="Staff, private\r\n\r\n",
    )
    [row] = community.posts().to_dicts()
    assert (row["author"], f"{row['created_at']:%d %b %H}") == ("zoé", "03 Apr 08")
    assert "1 added" in page
    assert "Skipped:" in page
    jobs = admin.get("/api/v1/jobs").json()
    assert [(job["kind"], job["state"]) for job in jobs] == [
        ("embed", "stopped"),
        ("fit", "done"),
        ("import", "done"),
    ]


def test_a_file_that_cannot_be_read_shows_why(admin):
    page = upload(admin, "/data/import", "posts.csv", b"<b>colour</b>,size\nred,1\n")
    assert "notice error" in page
    assert "<b>" not in page
    for _ in range(4):
        page = upload(admin, "/data/import", "empty.csv", b"")
    assert "posts.csv" in page.partition("Earlier jobs")[2]


def test_a_missing_file_is_asked_for(admin):
    assert "Choose a file" in admin.post("/data/import", data={"timezone": "UTC"}).text


def test_a_bad_option_is_refused_at_once_and_kept_in_the_form(admin):
    response = admin.post("/data/import", files={"file": EXPORT}, data={"timezone": "Narnia"})
    assert (response.status_code, 'value="Narnia"' in response.text) == (400, True)
    assert admin.get("/api/v1/jobs").json() == []


def sheet(posts):
    rows = (f"m{n},2024-01-{n + 1:02} 09:30,Question {n},Pumps,c{n}" for n in posts)
    return "\n".join(["Scribe,date,text,group,Chat", *rows, ""]).encode()


def test_a_sheet_that_is_corrected_and_then_replaced_leaves_a_true_today(admin, community):
    page = upload(admin, "/data/import", "posts.csv", sheet(range(6)))
    assert "no column for" in page
    assert "--" not in page.partition("<main")[2]
    page = upload(admin, "/data/import", "posts.csv", sheet(range(6)), column_author="Scribe")
    assert "Author: the column “Scribe”" in page
    assert "cannot tell whether anyone waits in 6" in admin.get("/").text
    assert "Nobody is waiting" not in admin.get("/").text
    upload(admin, "/data/import", "posts.csv", sheet(range(6)), column_thread_id="Chat")
    page = upload(admin, "/data/import", "newer.csv", sheet([0, 1, 3, 4, 5, 6]))
    assert "Was that export whole?" in page
    today = admin.get("/").text
    assert "6 threads are waiting" in today
    assert "1 post is missing" in today
    assert "Question 2" not in today
    answers = [admin.post("/data/missing", data={"whole": it}) for it in ("yes", "no")]
    assert [answer.status_code for answer in answers] == [200, 400]
    assert len(community.posts()) == 6
    admin.post("/data/forget", data={"option": "columns", "item": "author"})
    assert "Scribe" not in admin.get("/data/jobs").text.partition("Saved choices")[2]
