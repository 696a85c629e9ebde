"""The rows of an Excel workbook's sheet."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from peerwell.errors import InputError
from peerwell.records import Remembered
from peerwell.sources import limits
from peerwell.sources.files.archives import damaged, open_zip, open_zipped
from peerwell.sources.table.columns import Columns, Row

# A cell with content; one that is only formatted closes itself and takes no memory.
_CELL = re.compile(rb"""\br=["']([A-Z]{1,3})([0-9]{1,10})["'][^<>/]*>""")


def sheet_rows(file: IO[bytes], columns: Columns, sheet: str | None) -> Iterator[Row]:
    """The rows of the named sheet, or else of the only one that has the columns."""
    _check_size(file)
    try:
        workbook = CalamineWorkbook.from_filelike(file)
        columns.sheets = [
            it.name
            for it in workbook.sheets_metadata
            if it.typ == SheetTypeEnum.WorkSheet and it.visible == SheetVisibleEnum.Visible
        ]
        if isinstance(sheet, Remembered) and sheet.casefold() not in map(
            str.casefold, workbook.sheet_names
        ):
            sheet = None
        name = _only_sheet(workbook, columns) if sheet is None else _named_sheet(workbook, sheet)
        columns.sheet = name
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False)
        yield from columns.from_grid(rows.iter_rows() if rows.height else ())
    except CalamineError as error:
        raise damaged(error) from None


def _named_sheet(workbook: CalamineWorkbook, wanted: str) -> str:
    for name in workbook.sheet_names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise InputError(
        f"it has no sheet {wanted!r}; choose one of {', '.join(workbook.sheet_names)} (--sheet)"
    )


def _only_sheet(workbook: CalamineWorkbook, columns: Columns) -> str:
    names = columns.sheets
    if len(names) == 1:
        return names[0]

    def fit(name: str) -> tuple[bool, int]:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        top = islice(sheet.iter_rows() if sheet.height else (), limits.HEADER_ROWS)
        return max(map(columns.fit, top), default=(False, 0))

    fits = {name: fit(name) for name in names}
    suitable = [name for name in names if fits[name][0]]
    if len(suitable) > 1 or not names:
        columns.sheets = suitable + [name for name in names if name not in suitable]
        choices = ", ".join(suitable or workbook.sheet_names)
        raise InputError(f"the table could be on any of {choices}; choose a sheet (--sheet)")
    return max(names, key=fits.__getitem__)


def _check_size(file: IO[bytes]) -> None:
    """Calamine makes room for the whole rectangle, so one stray cell can exhaust memory."""
    with open_zip(file) as archive:
        parts = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("it is an archive within an archive; unpack the outer one")
        limits.check_expansion(
            sum(part.compress_size for part in parts), sum(part.file_size for part in parts)
        )
        for part in parts:
            if part.filename.startswith("xl/worksheets/"):
                with open_zipped(archive, part) as sheet:
                    if _cell_count(sheet) > limits.SHEET_CELLS:
                        raise InputError(
                            f"a sheet spans over {limits.SHEET_CELLS:,} cells, which is the "
                            "limit; delete stray cells or save it as CSV"
                        )
    file.seek(0)


def _cell_count(sheet: IO[bytes]) -> int:
    letters: set[bytes] = set()
    height, tail = 0, b""
    while block := sheet.read(1 << 20):
        if cells := _CELL.findall(tail + block):
            letters.update(column for column, _ in cells)
            height = max(height, *map(int, {row for _, row in cells}))
        tail = block[-200:]
    width = 0
    for letter in max(letters, key=lambda column: (len(column), column), default=b""):
        width = width * 26 + letter - ord("A") + 1
    return width * height
