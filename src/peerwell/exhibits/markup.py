"""Users' text, made safe for a notebook's page and for LaTeX."""

import html
import re

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # at a row's start, these are options of \\
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "−": "$-$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "κ": r"$\kappa$",
    "τ": r"$\tau$",
    "χ": r"$\chi$",
}


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def to_html(text: str) -> str:
    """Jupyter would read what lies between two dollar signs of one element as mathematics."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(text)))


def to_latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in " ".join(printable(text).split()))
