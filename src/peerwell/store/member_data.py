"""Finds where the store names members, and reads what it holds about one or all of them."""

from typing import Any, NamedTuple

from peerwell.store.database import Database

# Tables are found by these column names, so a new table that uses one is covered as it stands.
_OWNERS = ("member", "author")
_OTHERS = ("recipient", "other")


class Place(NamedTuple):
    table: str
    column: str
    condition: str = "1"

    @property
    def rows(self) -> str:
        """SQL for the rows that name the member given as its one parameter."""
        return f"FROM {self.table} WHERE {self.column} = ? AND {self.condition}"


def places(database: Database, schema: str = "main") -> list[Place]:
    """Every column that holds members' ids, in the store or in the "temp" tables of an import."""
    columns = database.execute(
        f"""SELECT t.name, c.name FROM {schema}.sqlite_schema t, pragma_table_info(t.name, ?) c
            WHERE t.type = 'table' ORDER BY 1, 2""",
        [schema],
    )
    found = [Place(table, column) for table, column in columns if column in _OWNERS + _OTHERS]
    if schema == "main":
        found += [Place("members", "id"), Place("dismissals", "item", "kind = 'people'")]
    return found


def named_members(database: Database, schema: str = "main") -> set[str]:
    return {
        member
        for table, column, condition in places(database, schema)
        for member in database.column(f"SELECT DISTINCT {column} FROM {table} WHERE {condition}")
        if member
    }


def is_known(database: Database, member: str) -> bool:
    """True also of someone who has only signed up, read or been barred."""
    return any(database.value(f"SELECT 1 {place.rows}", [member]) for place in places(database))
