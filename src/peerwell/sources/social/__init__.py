"""Readers for the archives of social networks, most of which hold one JSON value a line."""

from peerwell.sources.social.detection import LINE_FORMATS, sniff
from peerwell.sources.social.line_format import UNDATED

__all__ = ["LINE_FORMATS", "UNDATED", "sniff"]
