"""The record of background jobs."""

import time
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from peerwell.arrays import SavedModel
from peerwell.records import ImportReport
from peerwell.store.database import Database, as_time
from peerwell.store.model_files import ModelFile

Kind = Literal["import", "library", "fit", "embed", "proof", "topics", "mentions", "sync", "tidy"]
State = Literal["queued", "running", "done", "stopped", "failed"]

UPLOADS_KEPT = 20
_WANTED = "wanted-"
MODELS: dict[Kind, str] = {"fit": "suggestions", "topics": "topics", "mentions": "mentions"}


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


class Fit(NamedTuple):
    revision: int  # of the content that it read
    saved_at: float
    options: dict[str, Any]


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
    with database.writing():
        database.execute(
            "UPDATE jobs SET state = ?, message = ?, report = ? WHERE id = ?",
            [state, message, msgspec.json.encode(report).decode(), job_id],
        )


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


def last_removal(database: Database) -> int:
    """The last revision that deleted or reworded a text."""
    return int(database.value("SELECT coalesce(max(revision), 0) FROM retired"))


def last_fit(database: Database, kind: Kind) -> Fit | None:
    """What a job's saved model was made from. A damaged or erased one is long out of date."""
    name = MODELS[kind]
    return _fit_in(database.folder, name) or _fit_in(database.folder, _WANTED + name)


def note_wanted(database: Database, kind: Kind) -> None:
    """Before a model is dropped, keep its options, so that the schedule makes it again."""
    if fit := _fit_in(database.folder, MODELS[kind]):
        marker = _manifest_of(database.folder, _WANTED + MODELS[kind])
        marker.save(SavedModel({"options": fit.options}, {}))


def _fit_in(folder: Path, name: str) -> Fit | None:
    file = _manifest_of(folder, name)
    try:
        manifest, saved_at = file.load(), file.path.stat().st_mtime
    except OSError:
        return None
    if manifest is None:
        return Fit(0, 0.0, {})
    saved_at = 0.0 if name.startswith(_WANTED) else saved_at
    return Fit(manifest.get("revision", 0), saved_at, manifest.get("options", {}))


@lru_cache(2 * len(MODELS))
def _manifest_of(folder: Path, name: str) -> ModelFile[dict[str, Any]]:
    return ModelFile(folder, name, lambda saved: saved.manifest)
