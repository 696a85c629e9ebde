"""Makes a report again from its manifest, and says what differs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from inspect import signature
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from peerwell.errors import InputError
from peerwell.exhibits import Exhibited, Manifest
from peerwell.exhibits.manifests import MADE_BY
from peerwell.exhibits.markup import to_html
from peerwell.files import Location

# A manifest may come from anyone, so it can name these calls and no others.
_EVALUATIONS = "recommenders", "links", "factors", "vitality", "topics", "search"
_METHODS = "report", "camps", "topic_report", "vitality.report", "simulate_suggestions"
_OF_COMMUNITY = {
    f"community.{name}" for name in (*_METHODS, *(f"evaluate.{e}" for e in _EVALUATIONS))
}
_FUNCTIONS = {
    "mention_report": "peerwell:mention_report",
    "evaluate_mentions": "peerwell:evaluate_mentions",
    "train_mentions": "peerwell:train_mentions",
    "cohort_summary": "peerwell.mentions.cohorts:cohort_summary",
    "named_together": "peerwell.mentions.cohorts:named_together",
    "before_and_after": "peerwell.mentions.cohorts:before_and_after",
}
_PASSES = "scan_files", "community.scan_mentions", "build_cohort"
_NO_COMMUNITY = "It was made from a workspace. Give it: rerun(…, community=community)."
_FOR_PASSES = "files", "model", "lexicon", "key_file", "workers", "scheduler"


@dataclass(frozen=True)
class Rerun:
    report: Any = field(repr=False)  # or the folder of a scan or a cohort
    differences: list[str]  # in sentences: software, inputs, options, fingerprints, then results
    same_results: bool

    def _repr_html_(self) -> str:
        verdict = "The results are the same." if self.same_results else "The results differ."
        items = "".join(f"<li>{to_html(line)}</li>" for line in self.differences)
        return f"<p><b>{verdict}</b></p><ul>{items}</ul>"


def rerun(manifest: Location | Manifest, out: Location | None = None, **given: Any) -> Rerun:
    """Makes a report again. With `out`, its scan and cohort are first made again in that folder.

    Give whatever the manifest cannot hold: `community`, a frame, or a file that has moved.
    """
    before = manifest if isinstance(manifest, Manifest) else Manifest.read(manifest)
    community, differences = given.pop("community", None), list[str]()
    if out is not None:
        for_passes = {name: given.pop(name) for name in _FOR_PASSES if name in given}
        again = _Passes(Path(out).expanduser(), for_passes | {"community": community}, differences)
        if before.call in _PASSES:
            made = again.make(before, None if isinstance(manifest, Manifest) else manifest)
            return Rerun(made, differences, before.results == Manifest.read(made).results)
        given = again.inputs_of(before) | given
    elif before.call in _PASSES:
        raise InputError("Say in which folder to make it again: rerun(…, out=FOLDER).")
    call, arguments = _call(before.call, community), _arguments(before, given)
    try:
        signature(call).bind(**arguments)
    except TypeError as error:
        raise InputError(f"Cannot run {before.call} again: {error}.") from None
    report = call(**arguments)
    after = report.exhibits().record()
    same = before.results == after.results
    return Rerun(report, differences + list(_differences(before, after)), same)


@dataclass(frozen=True)
class _Passes:
    """Makes the scan and the cohort that a manifest rests on, each once its own inputs are made."""

    out: Path
    given: dict[str, Any]
    differences: list[str]

    def inputs_of(self, manifest: Manifest) -> dict[str, Path]:
        made = {name: noted for name, noted in manifest.inputs.items() if MADE_BY in noted}
        if not made and manifest.call not in _PASSES:
            raise InputError("It does not say how any scan was made. Leave out `out`.")
        return {name: self.make(Manifest.parsed(it), it.get("path")) for name, it in made.items()}

    def make(self, before: Manifest, place: Any) -> Path:
        from peerwell.studies.passes import run_pass

        if before.call not in _PASSES:
            raise InputError(f"This version of Peerwell cannot run {before.call[:80]!r} again.")
        if "community" in before.inputs and self.given["community"] is None:
            raise InputError(_NO_COMMUNITY)
        name = "cohort" if before.call == "build_cohort" else "scan"
        if place and Path(place).resolve() == (self.out / name).resolve():
            raise InputError(
                f"{place} is the first {name}, which would only be read. Change `out`."
            )
        # Labels and matches go by keyed hashes, so the first scan's key is used if it is at hand.
        if name == "scan" and place and (key := Path(f"{Path(place)}.key")).is_file():
            self.given.setdefault("key_file", key)
        own = {it: self.given[it] for it in before.inputs | before.options if it in self.given}
        own.pop("community", None)
        folder, arguments = self.out / name, _arguments(before, own | self.inputs_of(before))
        run_pass(before.call, arguments, folder, self.given)
        found = _differences(before, Manifest.read(folder))
        self.differences.extend(f"{name.capitalize()}: {line}" for line in found)
        return folder


def _arguments(manifest: Manifest, given: dict[str, Any]) -> dict[str, Any]:
    wanted = (name for name in manifest.inputs if name != "community" and name not in given)
    return manifest.options | {name: _path(name, manifest.inputs[name]) for name in wanted} | given


def _call(name: str, community: Any) -> Callable[..., Exhibited]:
    if name in _FUNCTIONS:
        call: Callable[..., Exhibited] = resolve_name(_FUNCTIONS[name])
    elif name not in _OF_COMMUNITY:
        raise InputError(f"This version of Peerwell cannot run {name[:80]!r} again.")
    elif community is None:
        raise InputError(_NO_COMMUNITY)
    else:
        call = attrgetter(name.removeprefix("community."))(community)
    return call


def _path(name: str, noted: dict[str, Any]) -> Any:
    path = noted.get("path")
    paths = path if isinstance(path, list) else [path]
    if not all(isinstance(each, str) and Path(each).exists() for each in paths):
        # Of a file outside the working folder, a manifest keeps only the name.
        listed = ", ".join(map(str, paths))
        where = f"is not in the working folder as {listed}" if path else "was not a file"
        raise InputError(f"The input {name} {where}. Give it: rerun(…, {name}=…).")
    return path


def _differences(before: Manifest, after: Manifest) -> Iterator[str]:
    for name, old, new in _changes(before.software, after.software):
        yield f"The version of {name} was {old}, and is {new}."
    for name, _, _ in _changes(_digests(before), _digests(after)):
        yield f"The input {name} differs."
    for name, old, new in _changes(before.options, after.options):
        yield f"The option {name} was {old!r}, and is {new!r}."
    for name, old, new in _changes(before.fingerprints, after.fingerprints):
        yield f"The fingerprint {name} was {old}, and is {new}."
    for name, old, new in _changes(before.results, after.results):
        yield f"The {name} {'is new' if old is None else 'is gone' if new is None else 'differs'}."


def _digests(manifest: Manifest) -> dict[str, Any]:
    """A file that has only moved is the same input."""
    return {name: noted.get("sha256") for name, noted in manifest.inputs.items()}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    return ((it, old.get(it), new.get(it)) for it in old | new if old.get(it) != new.get(it))
