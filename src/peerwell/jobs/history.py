"""The record of background jobs."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec

from peerwell.records import ImportReport
from peerwell.store.database import Database, as_time
from peerwell.store.jobs import Kind

State = Literal["queued", "running", "done", "stopped", "failed"]

UPLOADS_KEPT = 20


@dataclass(frozen=True, slots=True)
class Job:
    """A job's step and its progress through that step are known only while it runs."""

    id: int
    kind: Kind
    file_name: str
    state: State
    created_at: datetime
    message: str
    report: ImportReport | None
    step: str = ""
    done: int = 0
    total: int | None = None

    @property
    def needs_attention(self) -> bool:
        """It failed, and it is a job that runs with nobody watching."""
        return self.state == "failed" and not self.file_name and self.kind != "proof"


def add_job(database: Database, kind: Kind, file_name: str = "") -> int:
    """Uploads keep a short history. Other jobs recur, so only the latest is kept."""
    with database.writing():
        database.execute(
            """DELETE FROM jobs WHERE id IN
               (SELECT id FROM jobs WHERE kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)""",
            [kind, UPLOADS_KEPT - 1 if file_name else 0],
        )
        [job_id] = database.column(
            """INSERT INTO jobs (kind, file_name, state, created_at)
               VALUES (?, ?, 'queued', ?) RETURNING id""",
            [kind, file_name, time.time()],
        )
    return int(job_id)


def finish_job(
    database: Database,
    job_id: int,
    state: State,
    message: str = "",
    report: ImportReport | None = None,
) -> None:
    database.write(
        "UPDATE jobs SET state = ?, message = ?, report = ? WHERE id = ?",
        [state, message, msgspec.json.encode(report).decode(), job_id],
    )


def forget_jobs(database: Database, kind: Kind) -> None:
    database.write("DELETE FROM jobs WHERE kind = ?", [kind])


def list_jobs(database: Database) -> list[Job]:
    """Newest first. A job is 'queued' here until it ends: only its worker knows that it runs."""
    return [
        Job(
            row["id"],
            row["kind"],
            row["file_name"],
            row["state"],
            as_time(row["created_at"]),
            row["message"],
            msgspec.json.decode(row["report"], type=ImportReport | None),
        )
        for row in database.execute("SELECT * FROM jobs ORDER BY id DESC")
    ]
