"""Compares names as people type them."""

import unicodedata


def folded(name: str) -> str:
    """The form in which names are compared: case, spacing and composition do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
