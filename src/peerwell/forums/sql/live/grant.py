"""The SQL that makes an account able to read what Peerwell needs, and nothing else."""

from peerwell.forums.sql.live.account import Account
from peerwell.forums.sql.live.client import current_columns
from peerwell.forums.sql.program import Program, Row

PASSWORD_GAP = "<a long password, in single quotes>"  # not SQL, so it cannot be left in


def least_grant(program: Program, account: Account) -> str:
    who = f"'{account.user}'@'{'127.0.0.1' if account.is_local else '%'}'"
    tls = " REQUIRE SSL" if account.is_encrypted else ""

    def grant(table: type[Row]) -> str:
        listed = ", ".join(current_columns(program, table))
        name = f"`{account.database}`.`{account.prefix}{table.table}`"
        return f"GRANT SELECT ({listed})\n  ON {name} TO {who};"

    needed = (*program.board_tables, *program.member_tables, program.thread, program.post)
    lines = [f"CREATE USER {who} IDENTIFIED BY {PASSWORD_GAP}{tls};", *map(grant, needed)]
    for table in program.answer_tables:
        lines += ["-- Leave out the next if your version has no such table.", grant(table)]
    lines += [
        f"-- If your version has no column {new}, write {old}."
        for new, old in program.renamed.items()
    ]
    return "\n".join(lines)
