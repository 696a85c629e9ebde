"""The `vitality` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, printable, say, show_json, show_table
from peerwell.cli.files import check_destination, write_text
from peerwell.cli.options import Overwrite
from peerwell.errors import InputError

if TYPE_CHECKING:
    from peerwell.community import Community
    from peerwell.vitality.facade import Vitality


def vitality(
    ctx: typer.Context,
    group: Annotated[str | None, typer.Argument(help="One group, by id or name.")] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the community's tables here.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report on the last 30 days.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Show which groups are fading, and who could lead one."""
    community = open_community(ctx)
    if group is not None and (csv or html):
        raise InputError("--csv and --html cover the whole community. Leave out the group.")
    if csv or html:
        _export(community, csv, html, overwrite)
    if group is not None:
        _show_group(community.vitality, group, as_json)
    elif as_json:
        show_json(community.vitality.groups())
    else:
        _show_groups(community.vitality)


def _export(community: "Community", csv: Path | None, html: Path | None, overwrite: bool) -> None:
    from peerwell.vitality.showing.tables import TABLE_NAMES

    files = {name: csv / f"{name}.csv" for name in TABLE_NAMES} if csv else {}
    if csv:
        try:
            csv.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {csv}: {error.strerror}.") from error
    for path in filter(None, [*files.values(), html]):
        check_destination(path, overwrite)
    for name, path in files.items():
        write_text(path, community.vitality.table(name).csv())
        say(f"Wrote {path}.")
    if html:
        from peerwell.web.reporting.file import report_file

        write_text(html, report_file(community.report(), community.settings))
        say(f"Wrote {html}.")


def _show_groups(vitality: "Vitality") -> None:
    rows = [
        (
            group.name,
            group.outlook.status,
            f"{group.outlook.posts_per_week:.1f}",
            group.outlook.trend,
            f"{group.outlook.mean:.0f} ({group.outlook.low} to {group.outlook.high})",
        )
        for group in vitality.groups()
    ]
    if rows:
        show_table(["group", "status", "posts a week", "trend", "next four weeks (80%)"], rows)
    else:
        print("No group has public posts. Import an export that has groups.")


def _show_group(vitality: "Vitality", id_or_name: str, as_json: bool) -> None:
    group = vitality.group(id_or_name)
    leaders, explanation = vitality.leaders(group.id), vitality.explain(group.id)
    if as_json:
        show_json({"group": group, "leaders": leaders, **explanation._asdict()})
        return
    outlook, profile = group.outlook, group.profile
    answered = profile.answered
    unknown = "too soon to tell" if answered.too_recent else "no conversations in 26 weeks"
    lines = [
        f"{group.name}: {outlook.status}. {outlook.advice}",
        f"Posts in the next four weeks: {outlook.mean:.0f} (80%: {outlook.low} to {outlook.high})",
        "Members who posted in 26 weeks, by tenure: "
        + ", ".join(f"{count} ({band.lower()})" for band, count in profile.members.items())
        + f", {profile.maybe_new} (not known yet)" * bool(profile.maybe_new),
        "Threads answered in a week: "
        + (f"{answered.count} of {answered.of}" if answered.of else unknown),
        *(f"Strength: {finding}" for finding in explanation.strengths),
        *(f"Weakness: {finding}" for finding in explanation.weaknesses),
        explanation.problem or "Strengths and weaknesses are associations, not causes.",
        *(f"Could lead it: {leader.name}. {leader.reason}" for leader in leaders),
    ]
    print(printable("\n".join(lines)))
