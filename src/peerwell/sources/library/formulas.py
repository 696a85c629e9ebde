"""Formulas on one line. The digits of MathML, run together, would make a half read as 12."""

import re
from xml.etree.ElementTree import Element

_LAYOUTS = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}
_UNSEEN = ("annotation", "annotation-xml", "mphantom")
_BETWEEN = {"mtable": "; ", "mtr": ", ", "mlabeledtr": ", ", "mmultiscripts": " "}
_ONE_VALUE = re.compile(r"[-−+]?(?:[\d.,]+|[^\W\d]\w*|.)|\([^()]*\)")
_INVISIBLE = re.compile("[\u2061-\u2064]")
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL)
_TEX_FRACTION = re.compile(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")


def local_name(element: Element) -> str:
    """Publishers write mml:math, m:math or math."""
    return element.tag.rpartition(":")[2]


def from_mathml(element: Element) -> str:
    name = local_name(element)
    if name in _UNSEEN:
        return ""
    if not len(element):
        return _INVISIBLE.sub(" ", " " if name == "mspace" else element.text or "")
    parts = [from_mathml(child) for child in element]
    if (layout := _LAYOUTS.get(name)) and layout.count("{}") == len(parts):
        if name == "msub" and parts[0].strip()[-1:].isalpha():  # as in B12 and HbA1c
            return "".join(map(str.strip, parts)) + " "
        return f" {layout.format(*map(_grouped, parts))} "
    if name == "mfenced":
        inside = element.get("separators", ",")[:1].join(parts)
        return element.get("open", "(") + inside + element.get("close", ")")
    inside = _BETWEEN.get(name, "").join(parts)
    return f"√{_grouped(inside)} " if name == "msqrt" else inside


def from_tex(source: str) -> str:
    """The formula itself, without the preamble that PubMed Central puts before it."""
    body = found[1] if (found := _TEX_BODY.search(source)) else source
    body = _TEX_FRACTION.sub(lambda part: f" {_grouped(part[1])}/{_grouped(part[2])} ", body)
    return body.replace("$", "")


def _grouped(part: str) -> str:
    part = part.strip()
    return part if _ONE_VALUE.fullmatch(part) else f"({part})"
