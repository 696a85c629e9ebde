"""Finds personal health mentions in archives of any size. See docs/guides/scanning.md."""

from peerwell.mentions.scan.output import read_scan
from peerwell.mentions.scan.run import ScanOptions, scan_files, scan_stream, scan_workspace

__all__ = ["ScanOptions", "read_scan", "scan_files", "scan_stream", "scan_workspace"]
