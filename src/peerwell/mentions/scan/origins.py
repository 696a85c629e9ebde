"""Notes in a finished pass's manifest how to make it again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from peerwell import exhibits
from peerwell.exhibits.manifests import MADE_BY
from peerwell.frames import Frame
from peerwell.mentions.scan import output
from peerwell.mentions.scan.inputs import Input


def with_origin(
    folder: Path, manifest: output.Manifest, origin: Callable[[], exhibits.Manifest]
) -> output.Manifest:
    """Only at the end, since the digests take another reading of every input."""
    if MADE_BY in manifest:
        return manifest
    used = {name: manifest[name]["fingerprint"] for name in ("model", "lexicon", "vocabulary")}
    used["key"] = manifest["key_fingerprint"]
    made_by = replace(origin(), fingerprints=used, results={"output": exhibits.digest(folder)})
    with output.writing(folder):
        return output.complete(folder, manifest | {MADE_BY: vars(made_by)})


def sources(inputs: Sequence[Input]) -> list[Path] | Frame:
    return inputs[0].memory.frame if inputs[0].memory else [each.path for each in inputs]
