import pytest


@pytest.fixture
def admin(client_as):
    with client_as("admin") as client:  # entering it starts the worker
        yield client


def sheet(posts):
    rows = (f"m{n},2024-01-{n + 1:02} 09:30,Question {n},Pumps,c{n}" for n in posts)
    return "\n".join(["Scribe,date,text,group,Chat", *rows, ""]).encode()


def test_a_sheet_that_is_corrected_and_then_replaced_leaves_a_true_today(
    admin, community, tmp_path
):
    def bring_in(posts, **columns):
        (tmp_path / "posts.csv").write_bytes(sheet(posts))
        community.ingest(tmp_path / "posts.csv", columns=columns)
        return admin.get("/data").text

    assert "Who wrote it: the column “Scribe”" in bring_in(range(6), author="Scribe")
    assert "cannot tell whether anyone waits in 6" in admin.get("/").text
    assert "Nobody is waiting" not in admin.get("/").text
    bring_in(range(6), thread_id="Chat")
    assert "Was that export whole?" in bring_in([0, 1, 3, 4, 5, 6])
    today = admin.get("/").text
    assert "6 threads are waiting" in today
    assert "1 post is missing" in today
    assert "Question 2" not in today
    answers = [admin.post("/data/missing", data={"whole": it}) for it in ("yes", "no")]
    assert [answer.status_code for answer in answers] == [200, 400]
    assert len(community.posts()) == 6
    admin.post("/data/forget", data={"option": "columns", "item": "author"})
    assert "Scribe" not in admin.get("/data/jobs").text.partition("Saved choices")[2]
