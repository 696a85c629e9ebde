"""Which reader an export needs."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from peerwell.errors import InputError
from peerwell.forums.bbpress.reader import WORDPRESS, read_bbpress
from peerwell.forums.discord.files import DISCORD
from peerwell.forums.discord.reader import read_discord
from peerwell.forums.discourse.backup.reader import is_discourse_backup, read_discourse_backup
from peerwell.forums.discourse.saved_threads import is_discourse_json, read_discourse_json
from peerwell.forums.sql.dumps import is_forum_dump, read_forum_dump
from peerwell.records import Progress, Record, Remembered, no_progress
from peerwell.sources.files.archives import Export, Source, reading, source_of
from peerwell.sources.mail.mbox import MBOX
from peerwell.sources.mail.reader import read_mbox
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.social.reader import is_social, read_social
from peerwell.sources.stackexchange import is_stackexchange, read_stackexchange
from peerwell.sources.table.posts import read_posts_table
from peerwell.sources.table.reader import has_table


class Format(NamedTuple):
    name: str
    recognises: Callable[[Export], bool]
    read: Callable[[Export, ReadOptions], Iterator[Record]]
    takes_named_groups: bool = False
    says_who_may_read: bool = False


_SOCIAL = Format(
    "an archive from Reddit, Twitter, Bluesky, Mastodon or ConvoKit", is_social, read_social
)
_TABLE = Format("a table of posts (CSV, TSV, JSON, Parquet, xlsx)", has_table, read_posts_table)
# The first that recognises an export reads it, so the least particular comes last.
FORMATS = (
    # Its uploads can look like anything.
    Format("a Discourse backup", is_discourse_backup, read_discourse_backup, True, True),
    Format("a XenForo or phpBB database dump", is_forum_dump, read_forum_dump, True),
    Format("a Stack Exchange dump", is_stackexchange, read_stackexchange),
    Format("Discourse topic JSON", is_discourse_json, read_discourse_json, True),
    Format("a WordPress export with bbPress", WORDPRESS.is_in, read_bbpress, True),
    Format("DiscordChatExporter's JSON", DISCORD.is_in, read_discord, True),
    Format("a mailing list's mbox", MBOX.is_in, read_mbox, True),
    _SOCIAL,
    _TABLE,
)


def _given(names: Iterable[str]) -> bool:
    return not all(isinstance(name, Remembered) for name in names)


def format_of(export: Export, options: ReadOptions) -> Format:
    if export.frame is not None:
        return _TABLE
    if export.path.suffix == ".zst_blocks":
        raise InputError("Peerwell cannot unpack .zst_blocks; give the .zst of the same dump")
    for candidate in FORMATS:
        if candidate is _SOCIAL and _given(options.columns.values()):  # they mean a table
            continue
        if candidate.recognises(export):
            return candidate
    known = ", or ".join(candidate.name for candidate in FORMATS)
    raise InputError(f"it is not an export that Peerwell recognises; give {known}")


def read_export(
    path: str | Source, options: ReadOptions = DEFAULT_OPTIONS, progress: Progress = no_progress
) -> Iterator[Record]:
    """Stream the records of a file, folder or archive.

    InputError may come after any number of records, so keep none until the last has been read.
    """
    export = Export(source_of(path), progress)
    with reading(export.path.name or export.path):
        found = format_of(export, options)
        if _given(options.restricted_groups) and not found.says_who_may_read:
            raise InputError(
                "it does not say who may read a group, so only a Discourse backup can "
                "bring in a restricted one; leave it out instead (--exclude-group GROUP)"
            )
        if _given(options.include_groups) and not found.takes_named_groups:
            raise InputError(
                "only Discourse categories can be named for taking in; name the groups "
                "to leave out instead (--exclude-group GROUP)"
            )
        yield from found.read(export, options)
