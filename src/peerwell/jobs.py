"""The one background worker: it takes in uploads and fits, does what is requested, then embeds."""

import logging
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from peerwell.community import Community
from peerwell.errors import InputError, ModelUnavailableError, PeerwellError, WorkspaceError
from peerwell.records import ImportReport, Progress
from peerwell.store.credentials import token_hash
from peerwell.store.documents import check_collection
from peerwell.store.jobs import Job, Kind, add_job, content_revision, finish_job, list_jobs
from peerwell.store.proof import save_proof

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0  # how soon posts that another process adds are noticed
STOP_SECONDS = 2.0

_UPLOAD_STOPPED = "Peerwell stopped before this finished. Upload the file again."
_REQUEST_STOPPED = "Peerwell stopped before this finished. Start it again."
_WILL_RESUME = "Paused. It carries on from where it stopped."

Task = Callable[[Progress], ImportReport | None]


def _replay(community: Community, progress: Progress) -> None:
    results = community.evaluate_recommenders(progress)
    save_proof(community.database, [asdict(result) for result in results])


def _fit_topics(community: Community, progress: Progress) -> None:
    community.fit_topics(progress)


def _count_mentions(community: Community, progress: Progress) -> None:
    community.count_mentions(progress)


_ON_REQUEST: dict[Kind, Callable[[Community, Progress], None]] = {
    "proof": _replay,
    "topics": _fit_topics,
    "mentions": _count_mentions,
}


class _Interrupted(Exception):
    """Raised through a job's progress listener, to stop it."""


@dataclass(frozen=True, slots=True)
class _Upload:
    job_id: int
    path: Path
    read: Callable[[Path, Progress], ImportReport]


class Worker:
    """Runs one job at a time. A workspace has at most one worker, across processes.

    Progress stays in memory, since an import holds the store's write lock until it ends. So does
    the cause of a failure, which may quote a private row of the file.
    """

    def __init__(self, community: Community) -> None:
        self._community = community
        self._database = community.database
        self._claim = FileLock(community.folder / "worker.lock", mode=0o600, thread_local=False)
        self._staging_prefix = f"peerwell-{token_hash(repr(community.folder.resolve()))[:16]}-"
        self._thread = threading.Thread(target=self._work, name="peerwell-jobs", daemon=True)
        self._wake = threading.Event()
        self._stopping = False
        self._upload_slot = threading.Lock()
        self._upload: _Upload | None = None
        self._requested: dict[Kind, None] = {}  # in order of request
        self._progress: dict[int, tuple[str, int, int | None]] = {}
        self._causes: dict[int, str] = {}
        self._embedded: tuple[str, int] | None = None  # the model and revision last dealt with
        self._missing_model: str | None = None

    def start(self) -> None:
        """Clear up after the last run and carry on with its embedding. Safe to call twice."""
        if self._thread.is_alive():
            return
        try:
            self._claim.acquire(blocking=False)
        except Timeout:
            raise WorkspaceError(
                f"Another Peerwell is already serving {self._community.folder}. Stop it first."
            ) from None
        self._clear_staging()
        for job in list_jobs(self._database):
            if job.state == "queued":
                message = _UPLOAD_STOPPED if job.file_name else _WILL_RESUME
                message = _REQUEST_STOPPED if job.kind in _ON_REQUEST else message
                finish_job(self._database, job.id, "stopped", message)
        self._thread.start()

    def stop(self) -> None:
        """Waits briefly: a job that is stuck, as in a download, leaves the worker `alive`."""
        if self._stopping or not self._claim.is_locked:
            return
        self._stopping = True
        self._wake.set()
        self._thread.join(STOP_SECONDS)
        self._clear_staging()
        if not self.alive:
            self._claim.release()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def busy(self) -> bool:
        """Whether any job is running or due."""
        return bool(self._upload or self._requested or self._progress or self._embedding_due())

    def is_due(self, kind: Kind) -> bool:
        """Whether a requested job is running or waiting."""
        return kind in self._requested

    def request(self, kind: Kind) -> None:
        """Queue a job that staff can ask for, unless it is under way."""
        self._requested[kind] = None
        self._wake.set()

    def latest(self, kind: Kind) -> Job | None:
        return next((job for job in self.jobs() if job.kind == kind), None)

    def jobs(self) -> list[Job]:
        """Newest first."""
        return [self._with_live_state(job) for job in list_jobs(self._database)]

    def wake(self) -> None:
        """Look for new posts, or a new model, now and not at the next poll."""
        self._wake.set()

    def import_export(self, name: str, content: BinaryIO, options: Mapping[str, Any]) -> None:
        """Queue an export, with the options of `Community.ingest`."""

        def read(path: Path, progress: Progress) -> ImportReport:
            return self._community.ingest(path, progress=progress, **options)

        self._accept("import", name, content, read)

    def add_library(
        self,
        name: str,
        content: BinaryIO,
        collection: str | None,
        technicality: float | None = None,
    ) -> None:
        """Queue a file of library documents."""
        check_collection(collection, technicality)  # while the form can still be corrected

        def read(path: Path, progress: Progress) -> ImportReport:
            return self._community.add_documents(path, collection, technicality, progress)

        self._accept("library", name, content, read)

    def _accept(
        self,
        kind: Kind,
        name: str,
        content: BinaryIO,
        read: Callable[[Path, Progress], ImportReport],
    ) -> None:
        if not self._upload_slot.acquire(blocking=False):
            raise InputError("Another file is still being read. Upload this one when it is done.")
        try:
            path = self._stage(name, content)
            self._upload = _Upload(add_job(self._database, kind, path.name), path, read)
        except BaseException:
            self._discard_upload()
            raise
        self._wake.set()

    def _stage(self, name: str, content: BinaryIO) -> Path:
        """An export may hold private text, so it waits outside the workspace, owner-only."""
        # The end of the name is kept, since it tells the format.
        name = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(". ")
        try:
            path = Path(tempfile.mkdtemp(prefix=self._staging_prefix), name or "upload")
            path.touch(mode=0o600)
            with path.open("wb") as staged:
                shutil.copyfileobj(content, staged)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot keep the upload in {tempfile.gettempdir()}: {error.strerror}."
            ) from error
        return path

    def _clear_staging(self) -> None:
        for folder in Path(tempfile.gettempdir()).glob(f"{self._staging_prefix}*"):
            shutil.rmtree(folder, ignore_errors=True)

    def _discard_upload(self) -> None:
        self._clear_staging()
        self._upload = None
        self._upload_slot.release()

    def _work(self) -> None:
        while not self._stopping:
            self._wake.clear()
            try:
                if self._upload:
                    self._take_in(self._upload)
                    continue
                if requested := list(self._requested):
                    self._run_requested(requested[0])
                    continue
                if due := self._embedding_due():
                    self._embed(*due)
                    continue
            except Exception:  # such as a full disk, which must not end the worker for good
                log.exception("The background worker could not record its work.")
            self._wake.wait(POLL_SECONDS)

    def _take_in(self, upload: _Upload) -> None:
        def read(progress: Progress) -> ImportReport:
            try:
                return upload.read(upload.path, progress)
            except PeerwellError as error:  # the uploader knows the file by its name alone
                cause = str(error).replace(str(upload.path), upload.path.name)
                raise InputError(cause) from error
            finally:
                self._clear_staging()

        def fit(progress: Progress) -> None:
            self._community.fit(progress)

        try:
            if self._run(upload.job_id, read, _UPLOAD_STOPPED):
                self._run(add_job(self._database, "fit"), fit, _WILL_RESUME)
        finally:
            self._discard_upload()

    def _run_requested(self, kind: Kind) -> None:
        task = partial(_ON_REQUEST[kind], self._community)
        try:
            self._run(add_job(self._database, kind), task, _REQUEST_STOPPED)
        finally:
            del self._requested[kind]

    def _embedding_due(self) -> tuple[str, int] | None:
        model = self._community.settings.embedding_model
        revision = content_revision(self._database)
        if not revision or model == self._missing_model or (model, revision) == self._embedded:
            return None
        return model, revision

    def _embed(self, model: str, revision: int) -> None:
        def embed(progress: Progress) -> None:
            def yielding(step: str, done: int, total: int | None) -> None:
                progress(step, done, total)
                wanted = self._community.settings.embedding_model
                if self._upload or self._requested or wanted != model:
                    self._embedded = None
                    raise _Interrupted

            self._embedded, self._missing_model = (model, revision), None
            try:
                self._community.embed(yielding)
            except ModelUnavailableError as error:
                self._missing_model = model
                log.warning("%s", error)
                raise

        self._run(add_job(self._database, "embed"), embed, _WILL_RESUME)

    def _run(self, job_id: int, task: Task, if_stopped: str) -> bool:
        """Run a task and record how it ended. True if it finished."""

        def progress(step: str, done: int, total: int | None) -> None:
            if self._stopping:
                raise _Interrupted
            self._progress[job_id] = (step, done, total)

        try:
            progress("Starting", 0, None)
            finish_job(self._database, job_id, "done", report=task(progress))
        except _Interrupted:
            finish_job(self._database, job_id, "stopped", if_stopped)
        except ModelUnavailableError as error:
            finish_job(self._database, job_id, "stopped", str(error))
        except PeerwellError as error:
            self._causes[job_id] = str(error)
            finish_job(self._database, job_id, "failed", "This failed. Try again to see why.")
        except Exception:
            log.exception("A background job failed.")
            finish_job(self._database, job_id, "failed", "This failed. The server's log says why.")
        else:
            return True
        finally:
            self._progress.pop(job_id, None)
        return False

    def _with_live_state(self, job: Job) -> Job:
        if job.state == "queued" and (progress := self._progress.get(job.id)):
            step, done, total = progress
            return replace(job, state="running", step=step, done=done, total=total)
        return replace(job, message=self._causes.get(job.id, job.message))
