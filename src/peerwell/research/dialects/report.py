"""The fitted topics and their volume, as a report."""

import polars as pl

from peerwell.errors import InputError
from peerwell.exhibits import Exhibits, Table, bars, lines
from peerwell.frames import records_frame
from peerwell.research.dialects.volume import topic_volume
from peerwell.research.topic_models import Topics
from peerwell.store.database import Database
from peerwell.store.provenance import workspace_manifest

_BARS, _LINES, _NAMING_WORDS = 20, 6, 3


def topic_report(database: Database, topics: Topics) -> Exhibits:
    if not topics.fitted():
        raise InputError("There are no topics yet. Call fit_topics() first.")
    frame = records_frame(topics.describe())
    words = pl.col("lay_words").list.head(_NAMING_WORDS).list.join(", ")
    named = frame.filter(pl.col("lay_words").list.len() > 0).select(
        "number", "share", name=pl.format("{}: {}", "number", words)
    )
    tables = {"topics": Table("Topics", frame, formats={"technicality": ".2f", "share": ".1%"})}
    telling = named.head(_BARS).sort("share", descending=True)
    title, axis = "The most telling topics", "Share of all words"
    figures = {"topics": bars(title, telling, "name", "share", axis=axis, format=".0%")}
    if volume := topic_volume(database, topics):
        posts, title = volume.to_polars(), "Posts on each topic"
        note = "Estimated from a sample of each stretch. A post is shared out among its topics."
        tables["volume"] = Table(title, posts, note, {"posts": ".1f"})
        drawn = posts.join(named.head(_LINES), left_on="topic", right_on="number").sort("topic")
        axis = f"Posts in {volume.weeks} weeks" if volume.weeks > 1 else "Posts a week"
        figures["volume"] = lines(title, drawn, "date", "posts", by="name", axis=axis, note=note)
    manifest = workspace_manifest(database, "topic_report", fingerprints={"topics": len(frame)})
    return Exhibits("Topics", tables, figures, [], manifest)
