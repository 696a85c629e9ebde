"""`peerwell staff` and `peerwell keys`: who and what can use the site."""

import sys
from typing import Annotated

import typer

from peerwell.accounts.keys import Scope
from peerwell.accounts.staff import Account, Role, Staff
from peerwell.cli.console import Json, audited, open_community, say, show_json, show_table
from peerwell.web.accounts.links import INVITATION_HOURS, invitation_link
from peerwell.web.addresses import DEFAULT_HOST, DEFAULT_PORT

staff_app = typer.Typer(help="Manage who can sign in to the site.", no_args_is_help=True)
keys_app = typer.Typer(help="Manage keys for the JSON API.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The name they sign in with.")]
KeyName = Annotated[str, typer.Argument(help="The key's name, such as the program that uses it.")]


@staff_app.command("add")
def add_account(
    ctx: typer.Context,
    name: Name,
    role: Annotated[Role, typer.Option(help="What they may do.")] = Role.MODERATOR,
) -> None:
    """Add an account. It prints a link with which the holder chooses a password."""
    community = open_community(ctx)
    staff = community.accounts.staff
    account = staff.add(name, role)
    audited(community, f"staff add --role {role}", f"name {name}")
    _print_link(staff, account)


@staff_app.command("list")
def list_accounts(ctx: typer.Context, as_json: Json = False) -> None:
    """List the accounts."""
    community = open_community(ctx)
    accounts = community.accounts.staff.accounts()
    if as_json:
        show_json([{"name": a.name, "role": a.role, "password": a.has_password} for a in accounts])
    else:
        rows = [(a.name, a.role, "set" if a.has_password else "not set") for a in accounts]
        show_table(["Name", "Role", "Password"], rows)


@staff_app.command("remove")
def remove_account(ctx: typer.Context, name: Name) -> None:
    """Remove an account, and sign it out everywhere."""
    community = open_community(ctx)
    community.accounts.staff.remove(name)
    audited(community, "staff remove", f"name {name}")
    say(f"Removed {name}.")


@staff_app.command("password")
def set_password(ctx: typer.Context, name: Name) -> None:
    """Set an account's password. It is asked for, or read from standard input."""
    community = open_community(ctx)
    account = community.accounts.staff.named(name)
    if sys.stdin.isatty():
        password = typer.prompt("New password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    community.accounts.passwords.set(account, password)
    audited(community, "staff password", f"name {name}")
    say(f"Saved the password of {account.name}, who is now signed out everywhere.")


@staff_app.command("link")
def make_link(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(help="Whose link. Left out: the first admin's.")] = "",
) -> None:
    """Print a link that signs someone in once."""
    community = open_community(ctx)
    staff = community.accounts.staff
    account = staff.named(name) if name else staff.owner()
    audited(community, "staff link", f"name {account.name}")
    _print_link(staff, account)


def _print_link(staff: Staff, account: Account) -> None:
    say(
        f"This link signs in {account.name} ({account.role}) once, within {INVITATION_HOURS} hours:"
    )
    address = staff.site_address() or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    typer.echo(invitation_link(staff, account, address))


@keys_app.command("add")
def add_key(
    ctx: typer.Context,
    name: KeyName,
    scopes: Annotated[
        list[Scope], typer.Option("--scope", help="What it may do. Repeat for more.")
    ],
) -> None:
    """Make a key and print it. It cannot be shown again."""
    community = open_community(ctx)
    key = community.accounts.keys.add(name, scopes)
    audited(community, "keys add", f"name {name}")
    say("Copy this key now. It cannot be shown again.")
    typer.echo(key)


@keys_app.command("list")
def list_keys(ctx: typer.Context, as_json: Json = False) -> None:
    """List the keys' names and scopes."""
    community = open_community(ctx)
    keys = community.accounts.keys.all()
    if as_json:
        show_json(keys)
    else:
        rows = [(key.name, ", ".join(key.scopes), f"{key.created_at:%Y-%m-%d}") for key in keys]
        show_table(["Name", "Scopes", "Made"], rows)


@keys_app.command("revoke")
def revoke_key(ctx: typer.Context, name: KeyName) -> None:
    """Stop a key from working, at once."""
    community = open_community(ctx)
    community.accounts.keys.revoke(name)
    audited(community, "keys revoke", f"name {name}")
    say(f"Revoked {name}.")
