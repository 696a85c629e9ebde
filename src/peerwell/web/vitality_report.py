"""The vitality report: one HTML file that opens offline, and is safe to pass on."""

from pathlib import Path

from jinja2 import Environment, PackageLoader

from peerwell.community import Community
from peerwell.vitality.tables import risks_table, without_small_counts
from peerwell.web.rendering import day
from peerwell.web.vitality_charts import community_charts, forest

_STATIC = Path(__file__).parent / "static"
_STYLES = ("base.css", "components.css", "vitality.css")
_SCRIPTS = ("vendor/vega-[0-9]*.js", "vendor/vega-lite-*.js")


def vitality_report(community: Community) -> str:
    """Counts reach the file only through the tables and sentences that hide small ones."""
    tables, model = community.vitality.tables(hide_small=True), community.vitality.model()
    environment = Environment(loader=PackageLoader("peerwell.web"), autoescape=True)
    return environment.get_template("vitality_report.html").render(
        settings=community.settings,
        until=day(community.now()),
        groups=tables["groups"],
        charts=community_charts(tables),
        problem=without_small_counts(model.problem),
        notes=map(without_small_counts, model.notes),
        forests=forest(risks_table(model)),
        styles=_read(_STYLES),
        scripts=_read(_SCRIPTS),
    )


def _read(patterns: tuple[str, ...]) -> list[str]:
    return [next(_STATIC.glob(pattern)).read_text("utf-8") for pattern in patterns]
