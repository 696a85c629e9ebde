"""Starts, resumes and completes a scan."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO

import filelock

from peerwell.errors import InputError
from peerwell.mentions.detection import RECIPES, load_detector
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.public_posts import public_posts
from peerwell.mentions.scan import output, shards
from peerwell.mentions.scan.inputs import find_inputs
from peerwell.mentions.scan.output import Manifest
from peerwell.mentions.scan.pieces import Job
from peerwell.mentions.scan.stream import scan_live
from peerwell.records import Progress, no_progress
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.store.database import Database
from peerwell.store.revisions import current_revision
from peerwell.text.pseudonyms import Pseudonyms

_LOCK = ".lock"
_STREAM: list[dict[str, object]] = [{"name": "standard input", "format": "stream"}]
_DENOMINATORS = {
    "lines_read": "Lines of the inputs that hold one JSON value a line.",
    "lines_not_parsed": "Reddit lines that look whole and hold no term and no sign of change. "
    "Each counts as a post read, though some are by bots or are damaged inside.",
    "posts_read": "Posts that were searched: not broken, skipped or filtered. A post counts each "
    "time that it comes, reposts included, even if it is deleted later.",
    "posts_matched": "Those of posts_read that hold a term, counted in the same way.",
    "posts_filters_missed": "Those of posts_read whose source lacks a field that is filtered on.",
    "posts_written": "Matched posts in the output: each once, and none that the input withdraws.",
}


@dataclass(frozen=True)
class ScanOptions:
    """Whatever decides a scan's result, and so must be the same when it resumes."""

    model: str | Path = "fast"
    lexicon: str | Path | None = None
    languages: Sequence[str] = ()
    countries: Sequence[str] = ()
    with_text: bool = False
    key_file: str | Path | None = None  # default: a new key, in OUT.key beside the folder
    read_options: ReadOptions = DEFAULT_OPTIONS  # for tables
    piece_bytes: int = 1 << 25  # how much input a worker reads between saves


_DEFAULTS = ScanOptions()


def scan_files(
    files: Iterable[str | Path],
    out: str | Path,
    options: ScanOptions = _DEFAULTS,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Manifest:
    """Scans archives into the folder `out`, or resumes doing so, and returns the manifest."""
    inputs = find_inputs([files] if isinstance(files, str | Path) else files)
    if not inputs:
        raise InputError("There is nothing to scan. Name at least one file.")
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("--workers must be 1 or more, and does not go with --scheduler.")

    def work(job: Job) -> None:
        if scheduler:
            steps = shards.run_on_dask(job, inputs, scheduler)
        else:
            steps = shards.run_locally(job, inputs, workers)
        for done, total in steps:
            progress("Scanning", done, total)

    return _scan([each.described() for each in inputs], out, options, work)


def scan_stream(stream: IO[bytes], out: str | Path, options: ScanOptions = _DEFAULTS) -> Manifest:
    """Scans a stream as it arrives, until it ends or Ctrl-C is pressed."""
    return _scan(_STREAM, out, options, lambda job: scan_live(job, stream))


def scan_workspace(database: Database, out: str | Path, options: ScanOptions) -> Manifest:
    """Scans a community's public posts."""
    revision = current_revision(database).latest
    described = {"name": "workspace", "format": "workspace", "revision": revision}

    def work(job: Job) -> None:
        shards.scan_records(job, 0, "workspace", public_posts(database))

    return _scan([described], out, options, work)


def _scan(
    inputs: list[dict[str, object]],
    out: str | Path,
    options: ScanOptions,
    work: Callable[[Job], None],
) -> Manifest:
    folder = Path(out).resolve()
    try:
        job = _job(folder, options)
        manifest = _manifest(job, inputs)
        folder.mkdir(mode=0o700, exist_ok=True)
        with filelock.FileLock(folder / _LOCK, blocking=False):
            if (folder / output.MANIFEST).exists():
                earlier = output.read_manifest(folder)
                if _check_resume(folder, earlier, manifest):
                    output.tidy(folder)
                    return earlier
            output.begin(folder, manifest)
            try:
                work(job)
            except InputError:
                output.abandon_if_empty(folder)
                raise
            return output.finish(folder, manifest)
    except filelock.Timeout:
        raise InputError(f"Another scan is writing to {folder}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"Cannot write the scan to {folder}: {error.strerror or error}.") from None


def _job(folder: Path, options: ScanOptions) -> Job:
    resuming = (folder / output.MANIFEST).exists()
    if not resuming and folder.exists() and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files. Give --out a new or empty folder.")
    if options.piece_bytes < 1:
        raise InputError("piece_bytes must be 1 or more.")
    languages = _codes(options.languages, "[a-z]{2,3}", "--language takes a code such as en")
    countries = _codes(options.countries, "[a-z]{2}", "--country takes a code such as US")
    lexicon = Lexicon.load(options.lexicon) if options.lexicon else Lexicon.shipped()
    detector = load_detector(options.model)
    key_file = Path(options.key_file or f"{folder}.key").resolve()
    if key_file.is_relative_to(folder):
        raise InputError("Keep --key-file outside --out, so that sharing the scan keeps it secret.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    return Job(
        folder=folder,
        lexicon=lexicon,
        model=str(options.model if options.model in RECIPES else Path(options.model).resolve()),
        model_fingerprint=detector.fingerprint,
        pseudonyms=Pseudonyms.from_file(key_file, create=not resuming),
        with_text=options.with_text,
        languages=frozenset(languages),
        countries=frozenset(code.upper() for code in countries),
        read_options=options.read_options,
        piece_bytes=options.piece_bytes,
    )


def _codes(given: Sequence[str], shape: str, advice: str) -> list[str]:
    written = given if isinstance(given, str) else ",".join(given)
    codes = written.lower().replace(",", " ").split()
    for code in codes:
        if not re.fullmatch(shape, code):
            raise InputError(f"{advice}, not {code!r}.")
    return codes


def _manifest(job: Job, inputs: list[dict[str, object]]) -> Manifest:
    model: Manifest = {"name": Path(job.model).name, "fingerprint": job.model_fingerprint}
    if learnt := load_detector(job.model).learnt:
        model["learnt"] = learnt
    manifest = {
        "version": version("peerwell"),
        "inputs": inputs,
        "lexicon": {"fingerprint": job.lexicon.fingerprint, "issues": job.lexicon.issues},
        "model": model,
        "seed": None,  # a scan draws nothing at random
        "key_fingerprint": job.pseudonyms.fingerprint,
        "with_text": job.with_text,
        "languages": sorted(job.languages),
        "countries": sorted(job.countries),
        "read_options": asdict(job.read_options),
        "piece_bytes": job.piece_bytes,
        "denominators": _DENOMINATORS,
    }
    return dict(json.loads(json.dumps(manifest)))


def _check_resume(folder: Path, earlier: Manifest, wanted: Manifest) -> bool:
    """Whether the scan that is there is complete. It must be this very scan."""
    if changed := [name for name in wanted if earlier.get(name) != wanted[name]]:
        raise InputError(
            f"{folder} holds a scan that differs in: {', '.join(changed)}. Repeat its command to "
            "resume it, or give --out a new folder."
        )
    if earlier["complete"] and wanted["inputs"] == _STREAM:
        raise InputError(f"{folder} holds the finished scan of a stream. Give --out a new folder.")
    return bool(earlier["complete"])
