"""Requests that only read take turns, in their order of arrival.

Python runs one thread at a time, so twenty requests at once all finish late, and spend as long
handing it over as working. One that is slow or waiting gives up its turn, and so holds up no other.
"""

import asyncio
from weakref import WeakKeyDictionary

from starlette.types import ASGIApp, Receive, Scope, Send

AT_ONCE = 1  # two would hand Python over at every call to SQLite or NumPy, which costs 60% more
TURN_SECONDS = 0.025


class Turns:
    """What is posted goes ahead, so that no crowd of readers delays the screening of a post."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._queues = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET":
            await self._app(scope, receive, send)
            return
        loop = asyncio.get_running_loop()
        queue = self._queues.setdefault(loop, asyncio.Semaphore(AT_ONCE))

        def give_way() -> None:
            if not timer.cancelled():
                timer.cancel()
                queue.release()

        await queue.acquire()
        timer = loop.call_later(TURN_SECONDS, give_way)
        try:
            await self._app(scope, receive, send)
        finally:
            give_way()
