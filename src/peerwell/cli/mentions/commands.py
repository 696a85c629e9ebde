"""Commands for personal health mentions."""

import io
from pathlib import Path
from typing import Annotated, Any

import typer

from peerwell.cli import options
from peerwell.cli.console import (
    Json,
    open_community,
    printable,
    progress_bar,
    say,
    show_json,
    show_table,
)
from peerwell.cli.mentions import report, train
from peerwell.errors import InputError
from peerwell.text.plurals import counted

LexiconFile = Annotated[
    Path | None, typer.Option("--lexicon", help="Your own issues and terms, as a TOML file.")
]
Workers = Annotated[int | None, typer.Option(help="Default: one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]

mentions_app = typer.Typer(no_args_is_help=True, help="Find who discloses which health issue.")


@mentions_app.command()
def scan(
    ctx: typer.Context,
    out: Annotated[Path, typer.Option(help="The folder for the results. A scan in it resumes.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Archives, or - for standard input. Default: the workspace's posts."),
    ] = None,
    model: Annotated[str, typer.Option(help="fast, accurate, or a trained model's file.")] = "fast",
    issues: Annotated[
        list[str] | None,
        typer.Option("--issue", help="Look only for this condition, symptom or drug."),
    ] = None,
    lexicon_file: LexiconFile = None,
    languages: Annotated[
        list[str] | None, typer.Option("--language", help="Keep this language, as in en.")
    ] = None,
    countries: Annotated[
        list[str] | None, typer.Option("--country", help="Keep this country, as in US.")
    ] = None,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Keep the words and exact times, for labelling.")
    ] = False,
    key_file: Annotated[
        Path | None, typer.Option(help="The secret behind the hashes. Default: OUT.key.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    columns: options.Columns = None,
    ignore_columns: options.IgnoreColumns = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    include_groups: options.IncludeGroups = None,
    all_groups: options.AllGroups = False,
    as_json: Json = False,
) -> None:
    """Find health mentions in archives, a live stream or the workspace."""
    from peerwell.mentions.scan import ScanOptions, scan_files, scan_stream
    from peerwell.sources import ReadOptions

    table = ReadOptions(**options.read_options(ctx))
    chosen = ScanOptions(
        model,
        lexicon_file,
        languages or (),
        countries or (),
        with_text,
        key_file,
        table,
        issues=issues or (),
    )
    if files and Path("-") not in files:
        with progress_bar() as progress:
            manifest = scan_files(
                files, out, chosen, workers=workers, scheduler=scheduler, progress=progress
            )
    elif scheduler or len(files or ()) > 1:
        raise InputError("Standard input and the workspace are scanned alone, with no --scheduler.")
    elif files:
        # Unbuffered, since Python cannot exit while a thread waits on the buffered one.
        manifest = scan_stream(io.FileIO(0, closefd=False), out, chosen)
    else:
        say("Scanning the workspace. To scan standard input instead, give - as the file.")
        manifest = open_community(ctx).scan_mentions(out, chosen)
    (show_json if as_json else _show_scan)(manifest)
    say(f"The key is in {key_file or f'{out.resolve()}.key'}. Do not share it with the results.")


def _show_scan(manifest: dict[str, Any]) -> None:
    read, rows, written = (manifest[name] for name in ("posts_read", "rows", "posts_written"))
    print(
        f"Read {counted(read, 'post')}. Wrote {counted(rows, 'row')} for the "
        f"{counted(written, 'that names', 'that name')} a health issue."
    )
    for kind in ("broken", "skipped", "filtered"):
        for reason, count in manifest[kind].items():
            print(f"  {kind} {count:,}: {printable(reason)}")
    if missed := manifest["posts_filters_missed"]:
        kept = counted(missed, "post")
        print(f"Kept {kept} whose source lacks a field that you filter on.")
    for notice in manifest.get("notices", ()):
        print(printable(notice))


@mentions_app.command()
def lexicon(
    file: LexiconFile = None,
    toml: Annotated[bool, typer.Option("--toml", help="Print the file, to edit a copy.")] = False,
    as_json: Json = False,
) -> None:
    """List the health issues that a scan looks for, and their terms."""
    from peerwell.mentions.lexicon import SHIPPED, Lexicon

    loaded = Lexicon.load(file or SHIPPED)
    terms = {
        issue: [term.text for term in loaded.terms if term.issue == issue]
        for issue in loaded.issues
    }
    if toml:
        typer.echo((file or SHIPPED).read_bytes(), nl=False)
    elif as_json:
        show_json(terms)
    else:
        show_table(["issue", "terms"], [(issue, ", ".join(terms[issue])) for issue in terms])


mentions_app.command()(train.train)
mentions_app.command()(report.report)
