"""Copies of the block list, in the workspace and beside its backups, which outlive it."""

import hashlib
from pathlib import Path

import msgspec

from peerwell.errors import InputError
from peerwell.rights.files import private_file
from peerwell.store.database import Database
from peerwell.store.snapshots import BlockList, block_list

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


def write_list(listed: BlockList, folder: Path) -> None:
    """What the file lists already stays, since a restored copy may know of fewer erasures."""
    path = folder / list_name(listed)
    old = read_list(path) if path.is_file() else listed
    keys = list(dict.fromkeys(listed.keys + old.keys))
    merged = BlockList(keys, sorted({*listed.digests, *old.digests}), listed.folders)
    with private_file(path, replace=True) as draft:
        draft.write_bytes(msgspec.json.encode(merged))


def publish(database: Database) -> list[str]:
    """Bring every copy up to date. Returns a notice for each that is out of reach."""
    listed, notices = block_list(database), []
    for folder in [database.folder, *map(Path, listed.folders)]:
        try:
            write_list(listed, folder)
        except (InputError, OSError):
            notices.append(
                f"The erasure list in {folder} could not be brought up to date. If backups from "
                f"there are kept, copy {list_name(listed)} from the workspace to them."
            )
    return notices
