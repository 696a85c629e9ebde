"""HTML files that open without a server or a network."""

from pathlib import Path

from jinja2 import Environment, PackageLoader

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = "vendor/vega-[0-9]*.js", "vendor/vega-lite-*.js"


def offline_page(template: str, **context: object) -> str:
    """The template also gets `scripts`: the text of the libraries that draw its charts."""
    environment = Environment(loader=PackageLoader("peerwell", "web"), autoescape=True)
    scripts = [static_text(pattern) for pattern in _SCRIPTS]
    return environment.get_template(template).render(context, scripts=scripts)


def static_text(pattern: str) -> str:
    return next(_STATIC.glob(pattern)).read_text("utf-8")
