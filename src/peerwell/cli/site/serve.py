"""`peerwell serve` and `peerwell demo`."""

import logging
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli import options
from peerwell.cli.console import open_community, progress_bar, say, show_report
from peerwell.errors import InputError
from peerwell.logs import start_logging
from peerwell.web.accounts.links import LINK_MINUTES, sign_in_link
from peerwell.web.addresses import (
    DEFAULT_HOST,
    DEFAULT_PORT,
    clean_address,
    is_loopback,
    listen,
    own_address,
)

if TYPE_CHECKING:
    from peerwell.community import Community

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 takes any free one.")]
Url = Annotated[
    str,
    typer.Option(help="The address that people use, when a proxy stands in front of the site."),
]
AccessLog = Annotated[
    bool, typer.Option("--access-log", help="Log each request, without its query string.")
]


def serve(
    ctx: typer.Context,
    export: Annotated[Path | None, typer.Argument(help="An export to import first.")] = None,
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    url: Url = "",
    access_log: AccessLog = False,
    columns: options.Columns = None,
    ignore_columns: options.IgnoreColumns = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    exclude_groups: options.ExcludeGroups = None,
    include_groups: options.IncludeGroups = None,
    all_groups: options.AllGroups = False,
) -> None:
    """Serve the site and print a sign-in link. An export, if given, is imported first."""
    how = options.read_options(ctx)
    if export is None and how:
        raise InputError("The import options need an export: peerwell serve EXPORT.")
    url = url and clean_address(url)
    with listen(host, port) as listener:
        community = open_community(ctx, must_exist=False)
        if export is not None:
            with progress_bar() as progress:
                report = community.imports.ingest_warily(export, progress, **how)
            show_report(report)
        _run_site(community, listener, url, access_log)


def demo(
    ctx: typer.Context,
    seed: Annotated[int, typer.Option(min=0, help="Each seed invents another community.")] = 0,
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    url: Url = "",
    access_log: AccessLog = False,
) -> None:
    """Try Peerwell on an invented community. It is kept in the workspace peerwell-demo."""
    url = url and clean_address(url)
    with listen(host, port) as listener:
        community = open_community(ctx, must_exist=False, default="peerwell-demo")
        with progress_bar() as progress:
            community.load_demo(seed, progress)
        _run_site(community, listener, url, access_log)


def _run_site(community: "Community", listener: socket.socket, url: str, access_log: bool) -> None:
    from threadpoolctl import threadpool_limits

    from peerwell.web.app import create_app, http_server

    start_logging()
    # A request's matrices are small, so further threads would only spin on another request's core.
    threadpool_limits(1, "blas")
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers' receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if access_log:
        logging.getLogger("peerwell.access").setLevel(logging.INFO)
    exposed = not is_loopback(listener)
    app = create_app(community, url or (own_address(listener) if exposed else ""))
    worker = app.state.worker
    worker.start()  # now, so that a second server on this workspace is refused in one line
    worker.prepare()
    if community.settings.invented and not community.topics():
        worker.request("topics")
    try:
        if exposed and not url.startswith("https:"):
            say(
                "Warning: other machines can reach this site, and plain HTTP does not protect "
                "passwords or posts. Put an HTTPS proxy in front, and name it with --url."
            )
        with suppress(KeyboardInterrupt):
            _announce(community, url or own_address(listener))
            http_server(app).run([listener])
    finally:
        worker.stop()
    if worker.alive:
        # It is stuck in a download or in native code, where closing the store under it could
        # crash. Whatever it committed is safe.
        os._exit(0)


def _announce(community: "Community", address: str) -> None:
    staff = community.accounts.staff
    staff.save_site_address(address)
    owner = staff.owner()
    say(f"Serving {community.folder} at {address}. Press Ctrl-C to stop.")
    say(f"Open this link to sign in as {owner.name}. It works once, within {LINK_MINUTES} minutes:")
    typer.echo(sign_in_link(staff, owner, address))
