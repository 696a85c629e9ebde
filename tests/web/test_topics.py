from builders import day_post
from polling import wait_until

SUBJECTS = ("feet toes tingle numb socks", "heart chest pounding racing stairs")


def test_an_admin_finds_the_topics_and_a_moderator_reads_them(community, site, client_as):
    community.add_posts(day_post(f"p{n}", f"m{n % 5}", n, text=SUBJECTS[n % 2]) for n in range(60))
    assert "An admin can start it" in client_as("moderator").get("/topics").text
    with client_as("admin") as admin:
        admin.post("/topics/fit")
        wait_until(lambda: not site.state.worker.is_due("topics"), seconds=240)
    page = client_as("moderator").get("/topics").text
    assert "socks" in page
    assert 'class="sparkline"' in page
    assert "Find the topics again" not in page
