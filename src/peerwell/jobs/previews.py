"""Keeps one uploaded export while its preview is made, read and corrected."""

import logging
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from peerwell.background import Runner
from peerwell.community import Community
from peerwell.errors import InputError, PeerwellError
from peerwell.imports.preview import Preview, with_known_boards
from peerwell.jobs.uploads import delete_staged, stage_file

log = logging.getLogger(__name__)

KEPT_SECONDS = 3600.0  # since it was last looked at
_WAITING = "preview-"


class _Outdated(Exception):
    """Raised through a preview's progress listener, when nobody wants it any more."""


@dataclass
class Draft:
    """A file and one set of answers. Other answers make another draft, with another token."""

    path: Path
    options: dict[str, Any]
    earlier: Preview | None = None
    then: Callable[["Draft"], None] | None = None  # what the user wants done once it is ready
    refusal: str = ""  # why that was not done
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    preview: Preview | None = None
    progress: tuple[str, int, int | None] = ("Starting", 0, None)
    ready: threading.Event = field(default_factory=threading.Event)
    seen_at: float = field(default_factory=time.monotonic)


class Previews:
    """All of it is in memory or outside the workspace, since it may hold private text."""

    def __init__(self, community: Community) -> None:
        self._community, self._lock = community, threading.Lock()
        self._draft: Draft | None = None
        self._runner = Runner("A preview", self._step, 2.0, finish_at_exit=False)

    def current(self) -> Draft | None:
        if draft := self._draft:
            draft.seen_at = time.monotonic()
        return draft

    def accept(self, name: str, content: BinaryIO) -> Draft:
        """It takes the place of any file that is waiting."""
        path = stage_file(self._community.folder, _WAITING, name, content)
        with self._lock:
            return self._begin(Draft(path, {}))

    def revise(
        self, draft: Draft, options: Mapping[str, Any], then: Callable[[Draft], None] | None = None
    ) -> Draft:
        with self._lock:
            self._require(draft)
            return self._begin(Draft(draft.path, dict(options), draft.preview, then))

    def discard(self, draft: Draft) -> None:
        with self._lock:
            if self._draft is draft:
                self._draft = None
                shutil.rmtree(draft.path.parent, ignore_errors=True)

    def clear(self) -> None:
        """As the server starts or stops."""
        self._draft = None
        self._runner.finish()
        delete_staged(self._community.folder, _WAITING)

    def _require(self, draft: Draft) -> None:
        if self._draft is not draft:
            raise InputError("That page was out of date. This is how things stand now.")

    def _begin(self, draft: Draft) -> Draft:
        old, self._draft = self._draft, draft
        if old and old.path != draft.path:
            shutil.rmtree(old.path.parent, ignore_errors=True)
        self._runner.wake()
        return draft

    def _step(self) -> float | None:
        if not (draft := self._draft):
            return None
        if not draft.ready.is_set():
            draft.preview = self._preview(draft)
            draft.seen_at = time.monotonic()
            try:
                if draft.then and self._draft is draft:
                    draft.then(draft)
            except PeerwellError as error:
                draft.refusal = str(error)
            finally:
                draft.ready.set()
        if (left := draft.seen_at + KEPT_SECONDS - time.monotonic()) <= 0:
            self.discard(draft)
        return max(left, 0)

    def _preview(self, draft: Draft) -> Preview | None:
        def progress(step: str, done: int, total: int | None) -> None:
            if self._draft is not draft:
                raise _Outdated
            draft.progress = step, done, total

        try:
            preview = self._community.imports.preview(draft.path, progress, **draft.options)
        except _Outdated:
            return None
        except PeerwellError as error:
            return Preview(draft.options, problems=[str(error)])
        except Exception:
            log.exception("A preview failed.")
            return Preview(draft.options, problems=["This failed. The server's log says where."])
        if draft.earlier:
            preview.boards = with_known_boards(preview.boards, draft.earlier.boards)
        return preview
