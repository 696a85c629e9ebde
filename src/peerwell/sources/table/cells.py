"""Values from cells, however a database, spreadsheet or data frame wrote them."""

import math
import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal

from peerwell.errors import InputError
from peerwell.sources import limits

# In this letter case only: Nan and Null are people.
MISSING = frozenset({"", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT"})

_NO = frozenset(
    """0 0.0 0,0 f false n no none - 0000-00-00 falsch faux falso onwaar nein non nee nej nei ei
    nie ne não nao нет 否""".split()  # noqa: SIM905
) | {"0000-00-00 00:00:00"}
_YES = frozenset(
    """1 1.0 1,0 t true y yes x wahr vrai verdadero vero waar ja oui sí si sì sim kyllä tak ano да
    是 ✓ ✔""".split()  # noqa: SIM905
)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_WHOLE_FLOAT = re.compile(r"-?[0-9]+[.,]0")
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?[Ee]\+[0-9]+")
_GROUPED = re.compile(r"-?[0-9]{1,3}(?:[,.'’\s][0-9]{2,3})*[,.'’\s][0-9]{3}(?=(?:[.,]00?)?$)")
_EXACT_DIGITS = 10**15


def text(cell: object) -> str:
    """A cell as a string without spaces around it. 12.0 is "12"."""
    if isinstance(cell, str):
        return cell.strip() if cell.isascii() else _SURROGATE.sub("", cell).strip()
    if cell is None:
        return ""
    if isinstance(cell, float | Decimal):
        if not math.isfinite(cell):
            return ""
        whole = int(cell)
        if isinstance(cell, float) and abs(whole) >= _EXACT_DIGITS:
            return f"{cell:.16e}"  # shows that its last digits are lost
        return str(whole if whole == cell else cell)
    if isinstance(cell, bytes):
        try:
            return text(cell.decode())
        except UnicodeDecodeError:
            raise InputError("a cell holds bytes that are not UTF-8; save it as text") from None
    if isinstance(cell, Mapping | list | tuple):
        raise InputError("a cell holds a list or an object where one value belongs; flatten it")
    return str(cell)


def long_text(cell: object) -> str:
    """A title or body, still with its markup."""
    value = limits.within_post_limit(text(cell))
    return "" if value in ("NULL", "\\N") else value


def name(cell: object) -> str:
    """A short value such as a name or an address."""
    if cell is None:
        return ""
    value = cell.strip() if isinstance(cell, str) and cell.isascii() else text(cell)
    if len(value) > limits.NAME_CHARACTERS:
        raise InputError(
            f"{value[:20]!r}... is over the limit of {limits.NAME_CHARACTERS:,} characters for "
            "an id or name; check that the columns are the right ones"
        )
    # A Mac writes é as e and an accent, which would make another id.
    return "" if value in MISSING else unicodedata.normalize("NFC", value)


def identifier(cell: object) -> str:
    """An id, with its leading zeros and without what spreadsheets and data frames add."""
    if isinstance(cell, str) and len(cell) <= limits.NAME_CHARACTERS:  # the commonest, at once
        if cell in MISSING:
            return ""
        if cell.isascii() and cell.isalnum():
            return cell
    value = name(cell)
    if not value or value.isalnum():
        return value
    value = without_decimal_zero(value)
    if _ROUNDED.fullmatch(value):
        raise InputError(
            f"the id {value} was rounded by a spreadsheet; export again with ids formatted as text"
        )
    return value[2:-1] if value.startswith('="') and value.endswith('"') else value


def without_decimal_zero(value: str) -> str:
    """pandas writes a column of whole numbers with gaps as floats."""
    return value[:-2] if _WHOLE_FLOAT.fullmatch(value) else value


def identifiers(cell: object) -> tuple[str, ...]:
    """A list, or a string with "|" between its items."""
    if cell is None:
        return ()
    if isinstance(cell, str) and "|" not in cell:
        return (only,) if (only := identifier(cell)) else ()
    items = cell if isinstance(cell, list | tuple) else (cell,)
    parts = (identifier(part) for item in items for part in text(item).split("|"))
    return tuple(dict.fromkeys(filter(None, parts)))


def number(cell: object, column: str) -> float | None:
    """A number with a decimal point or comma."""
    value = name(cell)
    if value in ("", "-"):
        return None
    try:
        result = float(value.replace(",", ".").replace("−", "-"))
    except ValueError:
        result = math.nan
    if not abs(result) < _EXACT_DIGITS:
        raise InputError(f"{column} is {value[:40]!r}, which is not a number; mend or empty it")
    return result


def count(cell: object, column: str) -> int | None:
    """A whole number, so 1,234 and 1.234 both have a thousands mark."""
    if cell is None:
        return None
    if isinstance(cell, str) and (grouped := _GROUPED.match(cell.strip())):
        cell = re.sub(r"[^0-9-]", "", grouped[0])
    value = number(cell, column)
    return None if value is None else round(value)


def is_no(cell: object) -> bool:
    """Whether a cell is empty or plainly says no. What is not understood is neither no nor yes."""
    value = name(cell)
    return not value or value.casefold() in _NO


def is_yes(cell: object) -> bool:
    return name(cell).casefold() in _YES
