"""Notes in a finished pass's manifest how to make it again."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from peerwell import exhibits
from peerwell.exhibits.manifests import MADE_BY
from peerwell.frames import Frame
from peerwell.mentions.scan import output
from peerwell.mentions.scan.inputs import Input


class Origin:
    """How a pass was made. Its digests take another reading of every input, so it starts early."""

    def __init__(self, make: Callable[[], exhibits.Manifest], inputs: Sequence[Input]) -> None:
        self._make, self._inputs = make, inputs
        self._made: Future[exhibits.Manifest] | None = None

    def start(self) -> None:
        if not self._inputs[0].memory:  # a frame may not bear two readers
            self._made = Future()
            # Not a pool's thread, which Ctrl-C would have to wait for.
            threading.Thread(target=self._fill, args=(self._made,), daemon=True).start()

    def __call__(self) -> exhibits.Manifest:
        return self._made.result() if self._made else self._make()

    def _fill(self, made: Future[exhibits.Manifest]) -> None:
        try:
            made.set_result(self._make())
        except Exception as error:
            made.set_exception(error)


def with_origin(
    folder: Path, manifest: output.Manifest, origin: Callable[[], exhibits.Manifest]
) -> output.Manifest:
    if MADE_BY in manifest:
        return manifest
    used = {name: manifest[name]["fingerprint"] for name in ("model", "lexicon", "vocabulary")}
    used["key"] = manifest["key_fingerprint"]
    made_by = replace(origin(), fingerprints=used, results={"output": exhibits.digest(folder)})
    with output.writing(folder):
        return output.complete(folder, manifest | {MADE_BY: vars(made_by)})


def sources(inputs: Sequence[Input]) -> list[Path] | Frame:
    return inputs[0].memory.frame if inputs[0].memory else [each.path for each in inputs]
