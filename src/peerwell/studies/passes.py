"""Makes a scan or a cohort again, from the `made_by` of its manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from peerwell.errors import InputError
from peerwell.mentions.cohorts import CohortOptions, build_cohort
from peerwell.mentions.scan import ScanOptions, scan_files
from peerwell.sources.options import ReadOptions

_WHERE = "workers", "scheduler"


def run_pass(call: str, arguments: dict[str, Any], out: Path, given: dict[str, Any]) -> None:
    """`arguments` are the recorded inputs and options. `given` says where to run, and the key."""
    files, scan = arguments.pop("files", ()), arguments.pop("scan", "")
    where = {name: given[name] for name in _WHERE if name in given}
    arguments["key_file"] = given.get("key_file")
    if call == "build_cohort":
        build_cohort(scan, files, out, _options(CohortOptions, arguments), **where)
    elif call == "scan_files":
        scan_files(files, out, _options(ScanOptions, arguments), **where)
    else:
        given["community"].scan_mentions(out, _options(ScanOptions, arguments))


def _options(kind: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    try:
        if "read_options" in arguments:
            arguments["read_options"] = msgspec.convert(arguments["read_options"], ReadOptions)
        return kind(**arguments)
    except (TypeError, msgspec.ValidationError) as error:
        raise InputError(f"The manifest's options cannot be used: {error}.") from None
