import asyncio

from peerwell.web import turns


def started_while_all_wait(methods):
    """The requests that have begun, when none can end."""
    started = []

    async def app(scope, receive, send):
        started.append(scope["number"])
        await asyncio.Event().wait()

    async def ask():
        site = turns.Turns(app)
        asked = [
            asyncio.create_task(site({"method": method, "number": number}, None, None))
            for number, method in enumerate(methods)
        ]
        for _ in range(20 * len(asked)):
            await asyncio.sleep(0)

    asyncio.run(ask())
    return started


def test_readers_wait_their_turn_and_what_is_posted_does_not(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 3600)
    assert started_while_all_wait(["GET"] * 5 + ["POST"]) == [*range(turns.AT_ONCE), 5]


def test_a_slow_request_gives_up_its_turn_to_the_next_in_line(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    assert started_while_all_wait(["GET"] * 6) == list(range(6))
