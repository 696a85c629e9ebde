"""What a report was made from: enough to make it again, and to say what has changed since."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Self

from peerwell.errors import InputError
from peerwell.files import Location
from peerwell.frames import frame_rows, is_frame

MANIFEST = "manifest.json"
MADE_BY = "made_by"  # in a folder's own manifest, how to make it again
_SOFTWARE = "peerwell", "numpy", "scipy", "scikit-learn", "polars", "onnxruntime"


@dataclass(frozen=True)
class Manifest:
    """`call(**inputs, **options)` makes the report again.

    Seeds are options. `fingerprints` are of whatever else decides the result, such as a model or
    a lexicon. `results` are the digests of its tables, which `Exhibits` fills in.
    """

    call: str
    inputs: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    fingerprints: dict[str, Any] = field(default_factory=dict)
    software: dict[str, str] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        call: str,
        inputs: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
        fingerprints: Mapping[str, Any] | None = None,
    ) -> Self:
        """Options are written out, so give no key and no text there.

        An input is a path, a list of paths, a frame, an array or plain values, or None if there
        is none. Only its digest is kept, its path if it has one, and how a scan or cohort was made.
        """
        from importlib.metadata import version

        given = {name: _input(v) for name, v in (inputs or {}).items() if v is not None}
        software = {name: version(name) for name in _SOFTWARE}
        plain = (json.loads(_json(dict(part or {}))) for part in (options, fingerprints))
        return cls(call, given, next(plain), next(plain), software)

    @classmethod
    def read(cls, path: Location) -> Self:
        """From the folder of a saved report, a scan or a cohort, or from the file itself."""
        path = Path(path).expanduser()
        try:
            file = path / MANIFEST if path.is_dir() else path
            return cls.parsed(json.loads(file.read_bytes()))
        except OSError as error:
            raise InputError(f"Cannot read a manifest in {path}: {error.strerror}.") from None
        except ValueError:
            raise InputError(f"{file} is not the manifest of a report, scan or cohort.") from None

    @classmethod
    def parsed(cls, value: Any) -> Self:
        """From its JSON, or from JSON that holds it as `made_by`."""
        import msgspec

        try:
            manifest = msgspec.convert(_made_by(value) or value, cls)
            msgspec.convert(manifest.inputs, dict[str, dict[str, Any]])
        except msgspec.ValidationError as error:
            raise InputError(f"The manifest is damaged: {error}.") from None
        return manifest

    def to_json(self) -> str:
        return json.dumps(vars(self), indent=2, ensure_ascii=False) + "\n"


def digest(value: Any) -> str:
    """SHA-256 of a file, a folder's files, a frame, an array, or plain values."""
    if isinstance(value, os.PathLike):
        path = Path(value)
        if path.is_dir():
            # A manifest notes when files were changed, and a lock is no content.
            found = (file for file in path.rglob("[!.]*") if file != path / MANIFEST)
            files = (file for file in found if file.is_file())
            return digest({file.relative_to(path).as_posix(): digest(file) for file in files})
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    whole = hashlib.sha256()
    for part in frame_rows(value) if is_frame(value) else [value]:
        whole.update(_json(part).encode())
    return whole.hexdigest()


def _input(value: Any) -> dict[str, Any]:
    many = isinstance(value, list | tuple)
    parts = value if many else [value]
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        return {"sha256": digest(value)}
    paths = [Path(part).expanduser() for part in parts]
    if many:
        return {"path": list(map(_nearby, paths)), "sha256": sorted(map(digest, paths))}
    return {"path": _nearby(paths[0]), "sha256": digest(paths[0]), **_origin(paths[0])}


def _origin(folder: Path) -> dict[str, Any]:
    """A report travels without its scan or cohort, so it carries how that was made."""
    try:
        made_by = _made_by(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError):
        return {}
    return {MADE_BY: made_by} if made_by else {}


def _made_by(value: Any) -> Any:
    return value.get(MADE_BY) if isinstance(value, dict) else None


def _nearby(path: Path) -> str:
    """Nothing above the working folder, which may name the person who made the report."""
    path, here = path.resolve(), Path.cwd().resolve()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) else path.name


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, set | frozenset):
        return sorted(value)
    if dataclasses.is_dataclass(value):
        return {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
    return value.tolist() if hasattr(value, "tolist") else str(value)
