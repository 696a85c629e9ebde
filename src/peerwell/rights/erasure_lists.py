"""Copies of the block list and the rulings, in the workspace and beside its backups."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from peerwell.errors import InputError, PeerwellError
from peerwell.rights.database_copies import BlockList, block_list, without_erased
from peerwell.rights.files import private_file
from peerwell.rights.rulings import latest
from peerwell.store.database import Database

PATTERN = "erasures-*.json"


def list_name(listed: BlockList) -> str:
    """Differs between workspaces, so that they can share a folder of backups."""
    return PATTERN.replace("*", hashlib.sha256(listed.keys[0].encode()).hexdigest()[:12])


def read_list(path: Path) -> BlockList:
    try:
        return msgspec.json.decode(path.read_bytes(), type=BlockList)
    except OSError as error:
        raise InputError(f"Cannot read the erasure list {path}: {error.strerror}.") from error
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged, or is no erasure list. Move it away.") from error


def is_within(listed: BlockList, known: BlockList) -> bool:
    newer = set(latest(listed.rulings + known.rulings)).difference(known.rulings)
    return not newer and set(listed.digests) <= set(known.digests)


def lists_for(key: str, folder: Path) -> Iterator[Path]:
    """A workspace that was made anew has a list of another name, which still holds its old key."""
    for path in folder.glob(PATTERN):
        with suppress(InputError):
            if key in read_list(path).keys:
                yield path


def write_list(database: Database, folder: Path) -> Path:
    """What the file lists already stays, since a restored copy may know of fewer erasures."""
    with FileLock(database.folder / "lists.lock", mode=0o600):
        listed = block_list(database)
        path = folder / list_name(listed)
        old = listed
        with suppress(InputError):  # a missing or damaged copy is made again
            old = read_list(path)
        merged = BlockList(
            list(dict.fromkeys(listed.keys + old.keys)),
            sorted({*listed.digests, *old.digests}),
            listed.folders,
            without_erased(database, latest(old.rulings + listed.rulings)),
        )
        with private_file(path, replace=True) as draft:
            draft.write_bytes(msgspec.json.encode(merged))
    return path


def any_stale(database: Database) -> bool:
    return bool(database.value("SELECT 1 FROM stale_lists"))


def publish(database: Database) -> list[str]:
    """Bring the copies up to date that are behind. Returns a notice for each that stays so."""
    notices = []
    sql = "SELECT path, max(serial) FROM stale_lists GROUP BY path"
    for path, serial in database.execute(sql).fetchall():
        folder = Path(path or database.folder)
        try:
            write_list(database, folder)
            sql = "DELETE FROM stale_lists WHERE path = ? AND serial <= ?"
            database.write(sql, [path, serial])
        except (PeerwellError, OSError):
            notices.append(
                f"The erasure list in {folder} could not be brought up to date. Peerwell does so "
                "when that folder can be written again."
            )
    return notices
