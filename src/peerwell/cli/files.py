"""Files that commands write. None is replaced without --overwrite."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from peerwell.errors import InputError

if TYPE_CHECKING:
    import polars as pl


def check_destination(path: Path, overwrite: bool) -> None:
    """Before the work, so that none is lost."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or add --overwrite.")


def check_folder(folder: Path, overwrite: bool) -> None:
    if not overwrite and folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} holds files. Choose another folder, or add --overwrite.")


def write_text(path: Path, text: str) -> None:
    try:
        path.write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def write_private_csv(table: "pl.DataFrame", path: Path, overwrite: bool) -> None:
    """Only its owner may read a new file."""
    from peerwell.text.spreadsheets import write_csv

    def private(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600)

    try:
        with open(path, "w" if overwrite else "x", -1, "utf-8", newline="", opener=private) as file:
            write_csv(file, table.columns, table.iter_rows())
    except FileExistsError:
        raise InputError(f"{path} exists. Choose another name, or add --overwrite.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
