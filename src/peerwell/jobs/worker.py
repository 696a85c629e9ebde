"""The background worker. Sync, screening, websites, alerts and the rest have a thread each."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from peerwell.background import Runner
from peerwell.community import Community
from peerwell.errors import ModelUnavailableError, PeerwellError, WorkspaceError
from peerwell.jobs.child import run_in_child
from peerwell.jobs.history import Job, State, add_job, finish_job, forget_jobs, list_jobs
from peerwell.jobs.methods import MethodFits
from peerwell.jobs.previews import Previews
from peerwell.jobs.schedule import Schedule
from peerwell.jobs.uploads import Upload, Uploads
from peerwell.library import check_collection
from peerwell.records import ImportReport, Progress, no_progress
from peerwell.store.jobs import Kind
from peerwell.store.revisions import current_revision

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0  # how soon a job that falls due, or another process's posts, are noticed
STOP_SECONDS = 2.0
_WAITING = "It will start as soon as the jobs before it have finished."

Task = Callable[[Progress], ImportReport | None]


class _Interrupted(Exception):
    """Raised through a job's progress listener, to stop it."""


def _fail(error: Exception, _progress: Progress) -> None:
    raise error


def _if_stopped(kind: Kind) -> str:
    if kind in ("import", "members", "library"):
        return "Peerwell stopped before this finished. Upload the file again."
    if kind in ("proof", "topics", "mentions"):
        return "Peerwell stopped before this finished. Start it again."
    return "It will start again by itself."


class Worker:
    """A workspace has at most one worker, across processes.

    Progress stays in memory, since an import holds the store's write lock while it saves. So does
    the cause of a failure, which may quote a private row of the file.
    """

    def __init__(self, community: Community, schedule: Schedule | None = None) -> None:
        self._community = community
        self._database = community.database
        self._schedule = schedule or Schedule(community)
        self._uploads, self.previews = Uploads(self._database), Previews(community)
        self._claim = FileLock(community.folder / "worker.lock", mode=0o600, thread_local=False)
        self._stopping, self._method_fits = threading.Event(), MethodFits(community)
        self._jobs, self._syncing = self._lanes = [
            Runner(name, partial(self._turn, step), STOP_SECONDS, finish_at_exit=False)
            for name, step in {"A job": self._do_next, "Sync": self._sync}.items()
        ]
        self._lanes.append(Runner("Screening", self._screen, STOP_SECONDS, finish_at_exit=False))
        self._websites = Runner(
            "Websites", partial(self._turn, self._read_website), STOP_SECONDS, finish_at_exit=False
        )
        self._lanes.append(self._websites)
        self._lanes.append(Runner("Alerts", self._alert, STOP_SECONDS, finish_at_exit=False))
        self._requested: dict[Kind, datetime | None] = {}  # in order, each dated until it starts
        self._progress: dict[int, tuple[str, int, int | None]] = {}
        self._causes: dict[int, str] = {}
        self._embedded: tuple[str, int] | None = None  # the model and revision last dealt with
        self._missing_model: str | None = None
        self._cold = self._sync_wanted = self._disconnecting = False
        self.caught_up = False  # a sync has ended well since the start, or since one was asked for

    def start(self) -> None:
        """Clear up after the last run and carry on with its work. Safe to call twice."""
        if self.alive:
            return
        try:
            self._claim.acquire(timeout=0.2)  # other programs take it briefly, to look for a server
        except Timeout:
            raise WorkspaceError(
                f"Another Peerwell is already serving {self._community.folder}. Stop it first."
            ) from None
        self._method_fits.start()
        self._uploads.delete_files()
        self.previews.clear()
        for job in list_jobs(self._database):
            if job.state == "queued":
                finish_job(self._database, job.id, "stopped", _if_stopped(job.kind))
        for lane in self._lanes:
            lane.wake()

    def stop(self) -> None:
        """Waits briefly: a job that is stuck, as in a download, leaves the worker `alive`."""
        if self._stopping.is_set() or not self._claim.is_locked:
            return
        self._stopping.set()
        self._method_fits.stop()
        for lane in self._lanes:
            lane.finish()
        self._uploads.delete_files()
        self.previews.clear()
        if not self.alive:
            self._claim.release()

    @property
    def alive(self) -> bool:
        return any(lane.alive for lane in self._lanes)

    @property
    def healthy(self) -> bool:
        """It is running, and no job that it runs by itself failed when last tried."""
        running = all(lane.alive for lane in self._lanes)
        return running and not any(job.needs_attention for job in list_jobs(self._database))

    @property
    def busy(self) -> bool:
        """Whether any job is running or waiting."""
        waiting = self._uploads.waiting or self._requested
        # In this order, since a job stops being due only while it is in progress.
        return bool(waiting or self._embedding_due() or self._progress)

    def is_due(self, kind: Kind) -> bool:
        """Whether a requested job is running or waiting."""
        return kind in self._requested

    def request(self, kind: Kind) -> None:
        """Queue a fit, a tidy, a replay or a count, unless it is under way."""
        self._requested.setdefault(kind, datetime.now(UTC))
        self.wake()

    def prepare(self) -> None:
        """Fill the caches that the first requests would wait for, then fit if need be."""
        self._cold = True
        self._fit_if_behind()
        self.wake()

    def latest(self, kind: Kind) -> Job | None:
        return next((job for job in self.jobs() if job.kind == kind), None)

    def jobs(self) -> list[Job]:
        """Newest first. A job that waits for its turn has the id 0."""
        waiting = [
            Job(0, kind, "", "queued", at, _WAITING, None)
            for kind, at in reversed(self._requested.copy().items())
            if at
        ]
        return waiting + [self._with_live_state(job) for job in list_jobs(self._database)]

    def wake(self) -> None:
        """Look for new posts, or a new model, now and not at the next poll."""
        if self._jobs.alive:
            self._jobs.wake()

    def sync_now(self) -> None:
        self._sync_wanted, self.caught_up = True, False
        if self._syncing.alive:
            self._syncing.wake()

    @property
    def syncing(self) -> bool:
        """Whether a sync that is listed as a job is running or about to."""
        job = None if self._sync_wanted else self.latest("sync")
        return self._sync_wanted or bool(job and job.state in ("queued", "running"))

    def wake_websites(self) -> None:
        if self._websites.alive:
            self._websites.wake()

    def import_export(
        self, name: str, content: BinaryIO | Path, options: Mapping[str, Any]
    ) -> None:
        """Queue an export, with the options of `Community.ingest`."""
        self._uploads.accept("import", name, content, partial(self._community.ingest, **options))
        self.wake()

    def add_members(self, name: str, content: BinaryIO, joins: bool, **options: Any) -> None:
        """Queue a table of sign-ups, or of `joins` to groups."""
        add = self._community.add_memberships if joins else self._community.add_members
        self._uploads.accept("members", name, content, lambda path, progress: add(path, **options))
        self.wake()

    def add_library(
        self,
        name: str,
        content: BinaryIO,
        collection: str | None,
        technicality: float | None = None,
    ) -> None:
        """Queue a file of library documents."""
        check_collection(collection, technicality)  # while the form can still be corrected
        add = self._community.add_documents
        read = partial(add, collection=collection, technicality=technicality)
        self._uploads.accept("library", name, content, read)
        self.wake()

    def _turn(self, step: Callable[[], bool]) -> float | None:
        """A lane takes steps for as long as they find work, and then polls."""
        return None if self._stopping.is_set() else 0 if step() else POLL_SECONDS

    def _do_next(self) -> bool:
        """False if there was nothing to do."""
        if upload := self._uploads.waiting:
            self._take_in(upload)
        elif self._cold:
            self._cold = False
            self._community.recommend_threads("")
            self._community.search("welcome", since="1970-01-01")  # loads the dates too
            self._community.search_help("welcome")
        elif kind := next(iter(list(self._requested)), None) or self._schedule.next_due():
            self._requested[kind] = None
            try:
                self._run_recurring(kind, partial(run_in_child, self._community.folder, kind))
            finally:
                del self._requested[kind]
        elif due := self._embedding_due():
            self._embed(*due)
        else:
            self._community.imports.expire_undo()
            return False
        return True

    def _sync(self) -> bool:
        self._community.acting.wake()  # another program may have left something unsent
        sync, before = self._community.sync, current_revision(self._database)
        if not (self._sync_wanted or self._schedule.sync_due()):
            self._community.safety.screening.catch_up()
            sync.retry()
            return False
        if self._is_routine_sync():
            state = self._sync_unlisted()
            if current_revision(self._database) == before:
                return True
        else:
            state = self._run_recurring("sync", self._sync_listed)
        if state == "done":
            self.caught_up = not self._sync_wanted
            self._fit_if_behind(factor=2)  # as after the first sync, which cannot wait a day
        self.wake()
        return True

    def _is_routine_sync(self) -> bool:
        connection, last = self._community.sync.connection, self.latest("sync")
        went_well = last and last.state == "done"
        return bool(connection and connection.light and went_well and not self._sync_wanted)

    def _sync_listed(self, progress: Progress) -> ImportReport | None:
        self._sync_wanted, sync = False, self._community.sync
        return sync.run(self._while_connected(progress)) if sync.address else None

    def _sync_unlisted(self) -> State:
        """It becomes a job only if it fails."""
        try:
            self._community.sync.run(self._while_connected(no_progress))
        except Exception as error:
            return self._run_recurring("sync", partial(_fail, error))
        self._schedule.record("sync", failed=False)
        return "done"

    def _while_connected(self, progress: Progress) -> Progress:
        def report(step: str, done: int, total: int | None) -> None:
            if self._stopping.is_set() or self._disconnecting:
                raise _Interrupted
            progress(step, done, total)

        return report

    def disconnect(self) -> None:
        """Stop any sync that is under way, and then stop following the forum."""
        self._disconnecting = True
        try:
            self._community.sync.disconnect()
        finally:
            self._disconnecting = False
        forget_jobs(self._database, "sync")

    def _read_website(self) -> bool:
        websites = self._community.websites
        if self._schedule.is_resting("websites") or not websites.next_due():
            return False
        self._run_recurring("websites", websites.refresh_due)
        self.wake()
        return True

    def _alert(self) -> float | None:
        if self._stopping.is_set():
            return None
        self._community.alerts.work()
        return POLL_SECONDS

    def _screen(self) -> float | None:
        """The careful reading of history rests between batches, and far longer during a job."""
        started = time.monotonic()
        if self._stopping.is_set():
            return None
        if not self._community.safety.screening.work():
            return POLL_SECONDS
        return min((time.monotonic() - started) * (3 if self._progress else 0.25), POLL_SECONDS)

    def _take_in(self, upload: Upload) -> None:
        try:
            if self._run(upload.job_id, "import", upload.read) == "done":
                self.prepare()
        finally:
            self._uploads.discard()

    def _fit_if_behind(self, factor: int = 1) -> None:
        """Queue a fit, if the workspace has changed since the last and grown by that factor."""
        if self._schedule.ranker_is_behind(factor) and not self._schedule.is_resting("fit"):
            self.request("fit")

    def _embedding_due(self) -> tuple[str, int] | None:
        model = self._community.settings.embedding_model
        revision = current_revision(self._database).latest
        if not revision or model == self._missing_model or (model, revision) == self._embedded:
            return None
        return None if self._schedule.is_resting("embed") else (model, revision)

    def _embed(self, model: str, revision: int) -> None:
        def embed(progress: Progress) -> None:
            def yielding(step: str, done: int, total: int | None) -> None:
                progress(step, done, total)
                waiting = self._uploads.waiting or self._requested or self._schedule.next_due()
                if waiting or self._community.settings.embedding_model != model:
                    raise _Interrupted

            self._missing_model = None
            try:
                self._community.embed(yielding)
            except ModelUnavailableError as error:
                self._missing_model = model
                log.warning("%s", error)
                raise
            self._embedded = model, revision

        self._run_recurring("embed", embed)

    def _run_recurring(self, kind: Kind, task: Task) -> State:
        state: State = "failed"
        try:
            state = self._run(add_job(self._database, kind), kind, task)
        finally:
            self._schedule.record(kind, failed=state == "failed")
        return state

    def _run(self, job_id: int, kind: Kind, task: Task) -> State:
        """Run a task and record how it ended."""

        def progress(step: str, done: int, total: int | None) -> None:
            if self._stopping.is_set():
                raise _Interrupted
            self._progress[job_id] = (step, done, total)

        state: State = "failed"
        message, report = "", None
        try:
            progress("Starting", 0, None)
            state, report = "done", task(progress)
        except _Interrupted:
            state, message = "stopped", _if_stopped(kind)
        except ModelUnavailableError as error:
            state, message = "stopped", str(error)
        except PeerwellError as error:
            log.warning("The job %s failed. The Data page says why.", kind)
            self._causes[job_id], message = str(error), "This failed. Try again to see why."
        except Exception:
            log.exception("The job %s failed.", kind)
            message = "This failed. The server's log says where."
        try:
            finish_job(self._database, job_id, state, message, report)
        finally:
            self._progress.pop(job_id, None)
        return state

    def _with_live_state(self, job: Job) -> Job:
        if job.state == "queued" and (progress := self._progress.get(job.id)):
            step, done, total = progress
            return replace(job, state="running", step=step, done=done, total=total)
        return replace(job, message=self._causes.get(job.id, job.message))
