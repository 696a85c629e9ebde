"""Finds personal health mentions in archives of any size. See docs/scanning.md."""

from peerwell.mentions.scan.output import read_scan

__all__ = ["read_scan"]
