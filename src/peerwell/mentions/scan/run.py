"""Starts, resumes and completes a scan."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import filelock

from peerwell import exhibits
from peerwell.concepts import Vocabulary
from peerwell.errors import InputError
from peerwell.files import located
from peerwell.mentions.detection import RECIPES, load_detector
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.public_posts import public_posts
from peerwell.mentions.scan import output, shards
from peerwell.mentions.scan.inputs import Files, find_inputs
from peerwell.mentions.scan.mentions import MentionJob
from peerwell.mentions.scan.origins import Origin, sources, with_origin
from peerwell.mentions.scan.output import Manifest
from peerwell.mentions.scan.pieces import Job
from peerwell.mentions.scan.stream import scan_live
from peerwell.records import Progress, no_progress
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.store.database import Database
from peerwell.store.provenance import workspace_manifest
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
    issues: Sequence[str] = ()  # only these: of the shipped lexicon, or any of the vocabulary


_DEFAULTS = ScanOptions()


def scan_files(
    files: Files,
    out: str | Path,
    options: ScanOptions = _DEFAULTS,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
    **choices: Any,
) -> Manifest:
    """Scans archives into the folder `out`, or resumes doing so, and returns the manifest.

    Any of the `ScanOptions` can be given by name, as in `issues=["long covid"], with_text=True`.
    """
    options = replace(options, **choices)
    inputs = find_inputs(files)
    shards.check_workers(workers, scheduler)

    def work(job: Job) -> None:
        origin.start()
        shards.run(job, inputs, workers, scheduler, progress)

    def made_by() -> exhibits.Manifest:
        files, choices = _recorded(options)
        return exhibits.Manifest.of("scan_files", {"files": sources(inputs), **files}, choices)

    origin = Origin(made_by, inputs)
    done = _scan([each.described() for each in inputs], out, options, work)
    return with_origin(located(out), done, origin)


def scan_stream(stream: IO[bytes], out: str | Path, options: ScanOptions = _DEFAULTS) -> Manifest:
    """Scans a stream as it arrives, until it ends or Ctrl-C is pressed."""
    return _scan(_STREAM, out, options, lambda job: scan_live(job, stream))


def scan_workspace(database: Database, out: str | Path, options: ScanOptions) -> Manifest:
    """Scans a community's public posts."""
    revision = current_revision(database).latest
    workspace = {"name": "workspace", "format": "workspace", "revision": revision}

    def work(job: Job) -> None:
        shards.scan_records(job, 0, "workspace", public_posts(database))

    def origin() -> exhibits.Manifest:
        files, choices = _recorded(options)
        return workspace_manifest(database, "scan_mentions", choices, files)

    return with_origin(located(out), _scan([workspace], out, options, work), origin)


def _recorded(options: ScanOptions) -> tuple[dict[str, object], dict[str, object]]:
    """The options that name files, and the others. Neither holds a key."""
    choices = asdict(options)
    del choices["key_file"], choices["read_options"]["id_key"]
    named = ["lexicon"] if options.model in RECIPES else ["lexicon", "model"]
    return {name: choices.pop(name) for name in named}, choices


def _scan(
    inputs: list[dict[str, object]],
    out: str | Path,
    options: ScanOptions,
    work: Callable[[Job], None],
) -> Manifest:
    folder = located(out)
    with _explained(folder):
        job = _job(folder, options)
    return run_pass(folder, _manifest(job, inputs), lambda: work(job), output.finish)


def run_pass(
    folder: Path,
    manifest: Manifest,
    work: Callable[[], None],
    finish: Callable[[Path, Manifest], Manifest],
) -> Manifest:
    """Starts or resumes the pass that `manifest` describes. `work` writes the missing pieces."""
    manifest = json.loads(json.dumps(manifest))
    with _explained(folder):
        _is_begun(folder)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(folder / _LOCK, blocking=False):
            if _is_begun(folder):
                earlier = output.read_manifest(folder)
                if _check_resume(folder, earlier, manifest):
                    output.tidy(folder)
                    return earlier
            output.begin(folder, manifest)
            try:
                work()
            except InputError:
                output.abandon_if_little(folder, manifest)
                raise
            return finish(folder, manifest)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout:
        raise InputError(f"Another scan is writing to {folder}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"Cannot write the scan to {folder}: {error.strerror or error}.") from None


def _is_begun(folder: Path) -> bool:
    begun = (folder / output.MANIFEST).exists()
    if not begun and folder.exists() and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files. Give --out a new or empty folder.")
    return begun


def key_beside(folder: Path, key_file: str | Path | None, out: Path) -> Path:
    """The key of the scan in `folder`, which must not travel with the results in `out`."""
    path = located(key_file or f"{folder}.key")
    if path.is_relative_to(out):
        raise InputError("Keep --key-file outside --out, so that sharing the scan keeps it secret.")
    return path


def _job(folder: Path, options: ScanOptions) -> MentionJob:
    resuming = _is_begun(folder)
    if options.piece_bytes < 1:
        raise InputError("piece_bytes must be 1 or more.")
    languages = _codes(options.languages, "[a-z]{2,3}", "--language takes a code such as en")
    countries = _codes(options.countries, "[a-z]{2}", "--country takes a code such as US")
    lexicon = _lexicon(options)
    detector = load_detector(options.model)
    key_file = key_beside(folder, options.key_file, folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    return MentionJob(
        folder=folder,
        lexicon=lexicon,
        model=str(options.model if options.model in RECIPES else located(options.model)),
        model_fingerprint=detector.fingerprint,
        pseudonyms=Pseudonyms.from_file(key_file, create=not resuming),
        with_text=options.with_text,
        languages=frozenset(languages),
        countries=frozenset(code.upper() for code in countries),
        read_options=options.read_options,
        piece_bytes=options.piece_bytes,
        vocabulary_fingerprint=Vocabulary.shipped().fingerprint,
    )


def _lexicon(options: ScanOptions) -> Lexicon:
    if options.issues and options.lexicon:
        raise InputError("Give --issue or --lexicon, not both. A lexicon lists its own issues.")
    if options.issues:
        return Lexicon.of(options.issues)
    return Lexicon.load(options.lexicon) if options.lexicon else Lexicon.shipped()


def _codes(given: Sequence[str], shape: str, advice: str) -> list[str]:
    written = given if isinstance(given, str) else ",".join(given)
    codes = written.lower().replace(",", " ").split()
    for code in codes:
        if not re.fullmatch(shape, code):
            raise InputError(f"{advice}, not {code!r}.")
    return codes


def _manifest(job: MentionJob, inputs: list[dict[str, object]]) -> Manifest:
    model: Manifest = {"name": Path(job.model).name, "fingerprint": job.model_fingerprint}
    if learnt := load_detector(job.model).learnt:
        model["learnt"] = learnt
    return described(job, inputs) | {
        "lexicon": {"fingerprint": job.lexicon.fingerprint, "issues": job.lexicon.issues},
        "model": model,
        "denominators": _DENOMINATORS,
    }


def described(job: Job, inputs: list[dict[str, object]]) -> Manifest:
    """What the manifest of every pass holds."""
    return {
        "version": version("peerwell"),
        "inputs": inputs,
        "vocabulary": {"fingerprint": job.vocabulary_fingerprint},
        "seed": None,  # nothing is drawn at random
        "key_fingerprint": job.pseudonyms.fingerprint,
        "with_text": job.with_text,
        "languages": sorted(job.languages),
        "countries": sorted(job.countries),
        "read_options": asdict(job.read_options),
        "piece_bytes": job.piece_bytes,
    }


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
