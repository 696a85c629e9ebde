"""Where a community may live, and how its posts get from there to here."""

from typing import NamedTuple


class Home(NamedTuple):
    """`connect` and `upload` are the steps of each way in, and empty where there is none."""

    name: str
    summary: str
    connect: tuple[str, ...] = ()
    upload: tuple[str, ...] = ()


_DATABASE_ACCOUNT = (
    "Ask your host for an account that can only read the forum’s database. The next page has the "
    "exact permissions to pass on.",
    "Ask for the database’s address and name, and the account’s name and password.",
)
_DUMP = (
    "Ask your host for “a MySQL dump of the forum’s database”. If you have phpMyAdmin, choose the "
    "database, then Export, with the format SQL."
)
_BOARDS = "Upload the .sql or .sql.gz file as it is, and tick the boards to bring in."

HOMES = {
    "discourse": Home(
        "Discourse",
        "Follow it live, or upload a backup",
        connect=(
            "On your forum, open Admin, then API keys, and add a key.",
            "Give it the scope Read-only, and copy it. Discourse shows it only once.",
        ),
        upload=(
            "On your forum, open Admin, then Backups, and make a backup without uploads.",
            "Download it from the link that Discourse mails you, and upload it as it is.",
        ),
    ),
    "xenforo": Home(
        "XenForo", "Follow it live, or upload a copy", _DATABASE_ACCOUNT, (_DUMP, _BOARDS)
    ),
    "phpbb": Home(
        "phpBB",
        "Follow it live, or upload a backup",
        _DATABASE_ACCOUNT,
        (
            _DUMP,
            "Or open the Administration Control Panel, then Maintenance and Backup, and make a "
            "full backup of all tables. Your host finds it in the forum’s folder “store”.",
            _BOARDS,
        ),
    ),
    "wordpress": Home(
        "WordPress",
        "A forum that runs on bbPress",
        upload=(
            "In the WordPress dashboard, open Tools, then Export.",
            "Choose All content, so that forums, topics and replies come together.",
            "Press Download Export File, and upload that .xml file.",
        ),
    ),
    "discord": Home(
        "Discord",
        "The channels of your server",
        upload=(
            "Discord has no export of a server. Ask whoever runs yours to use the free program "
            "DiscordChatExporter, with a bot’s token. The bot needs Message Content Intent "
            "switched on, or the messages come out empty.",
            "Export only the channels that every member can read, in the format JSON. Include "
            "their threads, which are left out unless you ask.",
            "Upload the file, or a zip of several. Direct messages never come in.",
        ),
    ),
    "mail": Home(
        "A mailing list",
        "Mailman, Groups.io, Google Groups and others",
        upload=(
            "Ask the list’s owner or host for “the archive as an mbox file”.",
            "Give the list’s own archive, never someone’s inbox, which holds private mail too.",
            "Upload it. E-mail addresses and quoted mail are left out.",
        ),
    ),
    "spreadsheet": Home(
        "A spreadsheet",
        "Excel or CSV, with a row for each post",
        upload=(
            "Put headings in the first row. Any names will do: you match them up on the next page.",
            "Each post needs who wrote it, when, and its words.",
            "Add its subject, so that Peerwell can tell who has had no reply, and its board.",
            "Add its link too, so that you can go straight to it, and send it to helpers.",
        ),
    ),
    "other": Home(
        "Another forum",
        "Follow its feed, or upload a table",
        connect=(
            "Look for “RSS” or “Atom” on your forum, or ask your host for the address of its feed "
            "of new posts.",
            "A feed shows only the latest posts, and never says that one was deleted.",
        ),
        upload=(
            "Ask your host for “the public posts as a CSV file, with author, date, text, thread "
            "and board”.",
        ),
    ),
}
