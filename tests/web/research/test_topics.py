import pytest
from builders import day_post, write_jsonl
from polling import wait_until

SUBJECTS = ("feet toes tingle numb socks", "heart chest pounding racing stairs")


def test_an_admin_finds_the_topics_and_a_moderator_reads_them(community, site, client_as, tmp_path):
    community.add_posts(day_post(f"p{n}", f"m{n % 5}", n, text=SUBJECTS[n % 2]) for n in range(60))
    papers = [{"id": n, "text": "numb feet neuropathy axonal", "technicality": 1} for n in range(6)]
    community.add_documents(write_jsonl(tmp_path / "papers.jsonl", papers))
    assert "An admin can start it" in client_as("moderator").get("/topics").text
    with client_as("admin") as admin:
        admin.post("/topics/fit")
        wait_until(lambda: not site.state.worker.is_due("topics"), seconds=240)
    page = client_as("moderator").get("/topics").text
    assert "socks" in page
    assert "stairs" not in page
    assert "Left out: 1," in page
    assert 'class="sparkline"' in page
    assert "Find the topics again" not in page


@pytest.mark.parametrize("start", ["/topics/fit", "/mentions/count", "/proof/run"])
def test_a_job_that_waits_for_its_turn_says_so(client_as, start):
    admin = client_as("admin")  # whose worker is not running, as if it were busy
    for page in (admin.post(start), admin.get("/data/jobs")):
        assert "It will start as soon as the jobs before it" in page.text
