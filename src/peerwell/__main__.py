"""Runs the command line as `python -m peerwell`."""

from peerwell.cli import main

main()
