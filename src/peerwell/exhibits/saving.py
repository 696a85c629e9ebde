"""Writing one table or figure in the format that its file's name asks for."""

from collections.abc import Callable, Mapping
from pathlib import Path

from peerwell.errors import InputError
from peerwell.files import Location, published


def save_as(path: Location, formats: Mapping[str, Callable[[], str | bytes]]) -> Path:
    path = Path(path).expanduser()
    if (render := formats.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot save as {path.name}. End the name in {', '.join(formats)}.")
    write(path, render())
    return path


def write(path: Path, content: str | bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with published(path) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
