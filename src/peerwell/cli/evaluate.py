"""The table of `peerwell evaluate` commands."""

import typer

evaluate_app = typer.Typer(no_args_is_help=True, help="Measure Peerwell on your own data.")
