"""Makes a report again from its manifest, and says what differs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from inspect import signature
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from peerwell.errors import InputError
from peerwell.exhibits import Exhibited, Manifest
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
    "cohort_summary": "peerwell.mentions.cohorts:cohort_summary",
    "named_together": "peerwell.mentions.cohorts:named_together",
    "before_and_after": "peerwell.mentions.cohorts:before_and_after",
}


@dataclass(frozen=True)
class Rerun:
    report: Any
    differences: list[str]  # in sentences: software, inputs, options, fingerprints, then results
    same_results: bool

    def _repr_html_(self) -> str:
        verdict = "The results are the same." if self.same_results else "The results differ."
        items = "".join(f"<li>{to_html(line)}</li>" for line in self.differences)
        return f"<p><b>{verdict}</b></p><ul>{items}</ul>"


def rerun(manifest: Location | Manifest, **given: Any) -> Rerun:
    """Give whatever the manifest cannot hold: `community`, a frame, a key, or a file that moved."""
    before = manifest if isinstance(manifest, Manifest) else Manifest.read(manifest)
    call = _call(before.call, given.pop("community", None))
    found = {
        name: _path(name, noted)
        for name, noted in before.inputs.items()
        if name != "community" and name not in given
    }
    arguments = before.options | found | given
    try:
        signature(call).bind(**arguments)
    except TypeError as error:
        raise InputError(f"Cannot run {before.call} again: {error}.") from None
    report = call(**arguments)
    after = report.exhibits().record()
    same = bool(before.results) and before.results == after.results
    return Rerun(report, list(_differences(before, after)), same)


def _call(name: str, community: Any) -> Callable[..., Exhibited]:
    if name in _FUNCTIONS:
        call: Callable[..., Exhibited] = resolve_name(_FUNCTIONS[name])
    elif name not in _OF_COMMUNITY:
        raise InputError(f"This version of Peerwell cannot run {name[:80]!r} again.")
    elif community is None:
        raise InputError("It was made from a workspace. Give it: rerun(…, community=community).")
    else:
        call = attrgetter(name.removeprefix("community."))(community)
    return call


def _path(name: str, noted: Any) -> Any:
    path = noted.get("path") if isinstance(noted, dict) else None
    paths = path if isinstance(path, list) else [path]
    if not all(isinstance(each, str) and Path(each).exists() for each in paths):
        where = f"is no longer at {path}" if path else "was not a file"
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
    inputs = manifest.inputs.items()
    return {name: it.get("sha256") if isinstance(it, dict) else it for name, it in inputs}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    return ((it, old.get(it), new.get(it)) for it in old | new if old.get(it) != new.get(it))
