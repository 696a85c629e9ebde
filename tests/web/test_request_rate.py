from peerwell.accounts.request_rate import RequestRate

SEARCH = "/api/v1/search?q=pump"


def test_a_key_past_its_rate_is_told_when_to_return_and_others_go_on(community, client_with_key):
    community.configure(key_requests_per_minute=2)
    busy, other = client_with_key("search"), client_with_key("search")
    *allowed, refused = (busy.get(SEARCH) for _ in range(3))
    assert [reply.status_code for reply in (*allowed, refused)] == [200, 200, 429]
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert "too many requests" in refused.json()["error"]
    assert other.get(SEARCH).status_code == 200


def test_people_at_one_address_do_not_share_a_limit(community, client_as):
    community.configure(person_requests_per_minute=2)
    admin = client_as("admin")
    assert [admin.get("/account").status_code for _ in range(3)] == [200, 200, 429]
    assert admin.get("/static/base.css").status_code == 200
    assert client_as("moderator").get("/account").status_code == 200
    assert {client_as(None).get("/sign-in").status_code for _ in range(3)} == {200}


def test_the_next_minute_starts_afresh_with_the_new_setting(community):
    community.configure(person_requests_per_minute=1)
    rate = RequestRate(community.database, iter([0, 20, 60, 61]).__next__)
    caller = "member", "ann"
    assert [rate.wait(caller), rate.wait(caller)] == [0, 40]
    community.configure(person_requests_per_minute=0)
    assert [rate.wait(caller), rate.wait(caller)] == [0, 0]
