"""The vitality report: one HTML file that opens offline, and is safe to pass on."""

from peerwell.community import Community
from peerwell.stats.small_counts import FEWEST
from peerwell.vitality.tables import risks_table
from peerwell.web.offline import offline_page, static_text
from peerwell.web.rendering import day
from peerwell.web.vitality.charts import community_charts, forest

_STYLES = ("base.css", "components.css", "vitality.css")


def vitality_report(community: Community) -> str:
    """Counts reach the file only through the tables and sentences that hide small ones."""
    tables, model = community.vitality.tables(hide_small=True), community.vitality.model()
    return offline_page(
        "vitality/report.html",
        settings=community.settings,
        until=day(community.now()),
        groups=tables["groups"],
        charts=community_charts(tables),
        problem=model.obstacle.written(FEWEST),
        notes=[remark.written(FEWEST) for remark in model.remarks],
        forests=forest(risks_table(model)),
        styles=[static_text(name) for name in _STYLES],
    )
