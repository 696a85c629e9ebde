"""`community.accounts`: who may use the site, and how often."""

from peerwell.accounts.keys import Keys
from peerwell.accounts.member_sessions import MemberSessions
from peerwell.accounts.passwords import Passwords
from peerwell.accounts.request_rate import RequestRate
from peerwell.accounts.staff import Staff
from peerwell.store.database import Database


class Accounts:
    def __init__(self, database: Database) -> None:
        self.staff, self.passwords = Staff(database), Passwords(database)
        self.keys, self.members = Keys(database), MemberSessions(database)
        self.rate = RequestRate(database)
