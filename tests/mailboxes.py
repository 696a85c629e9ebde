"""A real SMTP server on loopback."""

import asyncio
import email
import email.policy
import threading
from contextlib import contextmanager

from aiosmtpd.smtp import SMTP


class Mailbox:
    def __init__(self):
        self.messages, self.port, self.refused = [], 0, set()

    async def handle_DATA(self, server, session, envelope):
        if self.refused & set(envelope.rcpt_tos):
            return "550 No such mailbox"
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def of(self, name):
        return [message for message in self.messages if message["To"] == f"{name}@example.org"]

    def details(self, **changes):
        own = {"host": "127.0.0.1", "port": str(self.port), "sender": "peerwell@example.org"}
        return own | {"security": "insecure"} | changes

    def give_to(self, community, *names):
        """Make these the contacts, and return their ids."""
        contacts = community.alerts.contacts
        contacts.set_mail_server(**self.details())
        ids = [contacts.add(name) for name in names]
        for contact, name in zip(ids, names, strict=True):
            contacts.add_channel(contact, "email", to=f"{name}@example.org")
        return ids


@contextmanager
def running_mailbox(**options):
    mailbox, loop = Mailbox(), asyncio.new_event_loop()
    server = loop.run_until_complete(
        loop.create_server(
            lambda: SMTP(mailbox, hostname="mail", loop=loop, **options), "127.0.0.1", 0
        )
    )
    mailbox.port = server.sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield mailbox
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        for task in asyncio.all_tasks(loop):
            task.cancel()
        loop.run_until_complete(asyncio.sleep(0.01))
        loop.close()
