"""The preview's questions in plain words, and the options that their answers make."""

from collections.abc import Mapping
from typing import Any

from starlette.datastructures import FormData

from peerwell.imports.plans import LETTING_IN, READMIT
from peerwell.imports.preview import Preview
from peerwell.records import Board
from peerwell.sources.table.privacy_columns import SPELLINGS
from peerwell.sources.table.survey import TableSurvey
from peerwell.web.forms import form_text

MOST_BOARDS = 500
USUAL_COLUMNS = {
    "author": "Who wrote it",
    "created_at": "When it was written",
    "text": "What they wrote",
    "title": "Its subject",
    "group": "Its board",
}
OTHER_COLUMNS = {
    "thread_id": "The number of its thread",
    "post_id": "Its own number",
    "parent_id": "The number of the post it replies to",
    "author_name": "The writer’s name, if it stands apart",
    "time_of_day": "The time of day, if it stands apart",
    "url": "Its link",
    "recipient": "Who got it, if it is a private message",
}
MEANINGS = {
    "private": "Yes marks a post to keep out",
    "public": "No marks a post to keep out",
    "visibility": "Any word but “public” marks a post to keep out",
    "nothing": "It hides no posts",
}
DATE_ORDERS = {
    "dmy": "Day first, as in 31/12/2024",
    "mdy": "Month first, as in 12/31/2024",
    "ymd": "Year first, as in 24-12-31",
}
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16-le": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp949": "Korean",
}
_BOARD_OPTIONS = ("exclude_groups", READMIT, *LETTING_IN)


def shown_boards(preview: Preview) -> list[Board]:
    return preview.boards[:MOST_BOARDS]


def ticked_boards(preview: Preview, form: FormData) -> set[str]:
    """The form names a board by its place, since an id may be any text."""
    places = set(form.getlist("board"))
    return {board.id for n, board in enumerate(shown_boards(preview)) if str(n) in places}


def other_headings(preview: Preview) -> dict[str, str]:
    """The headings that may say which posts stay out, each with the meaning that it was given."""
    if not (table := preview.table):
        return {}
    meanings = {name: meaning for meaning, names in SPELLINGS.items() for name in names}
    given = preview.options.get("columns", {})
    chosen = {heading: meanings[name] for name, heading in given.items() if name in meanings}
    chosen |= dict.fromkeys(preview.options.get("ignore_columns", ()), "nothing")
    free = (it for it in table.headings if it in chosen or it not in table.columns.values())
    return {heading: chosen.get(heading, "") for heading in free}


def answered(preview: Preview, form: FormData) -> dict[str, Any]:
    """The preview's options, with whatever the form changes."""
    options, table = dict(preview.options), preview.table
    for name in "timezone", "date_order", "encoding":
        if name in form and (value := form_text(form, name) or None) != getattr(preview, name):
            options[name] = value
    if preview.private_ties not in (None, ties := "private_ties" in form):
        options["private_ties"] = ties
    _tick(options, shown_boards(preview), ticked_boards(preview, form))
    if table and form_text(form, "sheet") not in ("", table.sheet):
        options = _without(options, "columns", "ignore_columns", *_BOARD_OPTIONS)
        options["sheet"] = form_text(form, "sheet")
    elif table:
        _choose_columns(options, table, other_headings(preview), form)
    return {name: value for name, value in options.items() if value or value is False}


def _choose_columns(
    options: dict[str, Any], table: TableSurvey, others: Mapping[str, str], form: FormData
) -> None:
    columns = dict(options.get("columns", {}))
    ignored = dict.fromkeys(options.get("ignore_columns", ()))
    for place, heading in enumerate(table.headings):
        meaning = form_text(form, f"meaning_{place}")
        if f"meaning_{place}" in form and meaning != others.get(heading, meaning):
            columns = {name: it for name, it in columns.items() if it != heading}
            ignored.pop(heading, None)
            if meaning == "nothing":
                ignored[heading] = None
            free = (it for it in SPELLINGS.get(meaning, ()) if it not in table.columns | columns)
            if name := next(free, None):
                columns[name] = heading
    for name in USUAL_COLUMNS | OTHER_COLUMNS:
        was, heading = table.columns.get(name, ""), form_text(form, f"column_{name}")
        if f"column_{name}" not in form or heading == was:
            continue
        columns.pop(name, None)
        if heading:
            columns[name] = heading
        else:
            ignored[was] = None  # or it would be found, or guessed, again
        if name == "group":
            options.update(dict.fromkeys(_BOARD_OPTIONS, ()))
    options["columns"] = columns
    options["ignore_columns"] = tuple(it for it in ignored if it not in columns.values())


def _tick(options: dict[str, Any], boards: list[Board], ticked: set[str]) -> None:
    for board in boards:
        if board.taken == (board.id in ticked) or board.barred:
            continue
        names = (board.id, board.name)
        for option in _BOARD_OPTIONS:
            options[option] = tuple(it for it in options.get(option, ()) if it not in names)
        if board.taken:
            options["exclude_groups"] += (board.id,)
            continue
        options[READMIT] += tuple(dict.fromkeys(names))
        if board.option:
            options[board.option] += (board.id,)


def _without(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in names}
