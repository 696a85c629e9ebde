"""Runs every part of the analysis. One that the data cannot support says why."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from peerwell.errors import InputError
from peerwell.exhibits import Exhibits, Recorded
from peerwell.research.camps.cessation import Cessation, cessation
from peerwell.research.camps.engagement import Engagement, Volume, engagement, volume
from peerwell.research.camps.labels import (
    NEUTRAL,
    ClassShare,
    Labels,
    RaterAgreement,
    leader,
    prevalence,
    rater_agreement,
)
from peerwell.research.camps.networks import Network, channel_networks, tag_network
from peerwell.research.camps.posting_hazards import PostingHazards, posting_hazards
from peerwell.research.camps.statistics import Missing, attempt
from peerwell.research.camps.tags import (
    Relevance,
    Similarity,
    TagRatio,
    distinguishing_tags,
    relevance,
    tag_similarity,
    tag_uses,
)
from peerwell.stats.small_counts import FEWEST


@dataclass(frozen=True)
class CampReport(Recorded):
    """Lists with an entry for each camp follow `camps`. It holds no member's id and no text."""

    camps: tuple[str, str]
    unit: str  # what was labelled: member or post
    members: list[int]
    unsettled: int  # items with too few answers, or a tie
    unmatched: int  # items that are not in the workspace
    prevalence: list[ClassShare] | Missing
    agreement: RaterAgreement | Missing
    engagement: dict[str, Engagement | Missing]
    volume: Volume | Missing
    tags: list[list[TagRatio]] | Missing
    relevance: Relevance | Missing
    similarity: Similarity | Missing
    channels: dict[str, Network | Missing]
    tag_network: Network | Missing
    cessation: list[Cessation] | Missing
    hazards: list[PostingHazards | Missing]

    def exhibits(self) -> Exhibits:
        from peerwell.research.camps.figures import camp_exhibits  # which reads this class

        return camp_exhibits(self)


def analyse(activity: pl.DataFrame, labels: Labels, names: Collection[str] = ()) -> CampReport:
    """`activity` is as store/camp_activity.py gives it. Tags among `names` are never listed."""
    settled = labels.settled()
    classes = _present(activity, labels.unit, settled)
    members = classes if labels.unit == "member" else _authors_classes(activity, classes)
    sizes = [list(members.values()).count(camp) for camp in (0, 1)]
    if min(sizes) < FEWEST:
        raise InputError(
            f"Each camp needs {FEWEST} members. Of {len(settled):,} settled labels, "
            f"{len(classes):,} match a {labels.unit} in the workspace. Check the ids."
        )
    activity = activity.with_columns(
        camp=_looked_up("author", members),
        partner_camp=_looked_up("partner", members),
        class_=_looked_up("author" if labels.unit == "member" else "post", classes),
    )
    posts = activity.filter("public")
    uses = tag_uses(posts)
    rule, relevant = relevance(posts, uses, labels.unit, names)
    posts = posts.with_columns(relevant=relevant)
    end = activity.select(pl.col("day").max()).item()
    channels = channel_networks(activity)
    return CampReport(
        camps=labels.camps,
        unit=labels.unit,
        members=sizes,
        unsettled=len(labels.answers) - len(settled),
        unmatched=len(settled) - len(classes),
        prevalence=attempt(prevalence, labels, classes),
        agreement=attempt(rater_agreement, labels),
        engagement=engagement(posts),
        volume=attempt(volume, posts),
        tags=attempt(distinguishing_tags, uses, names),
        relevance=rule,
        similarity=attempt(tag_similarity, uses),
        channels=channels,
        tag_network=attempt(tag_network, uses, channels.values()),
        cessation=attempt(cessation, posts, end),
        hazards=[attempt(posting_hazards, posts, camp, end) for camp in (0, 1)],
    )


def _present(activity: pl.DataFrame, unit: str, classes: dict[str, int]) -> dict[str, int]:
    if unit == "member":
        known = {*activity["author"].unique(), *activity["partner"].unique()} - {""}
    else:
        known = set(activity.filter("public")["post"])
    return {item: class_ for item, class_ in classes.items() if item in known}


def _authors_classes(activity: pl.DataFrame, classes: dict[str, int]) -> dict[str, int]:
    """The camp with more of a member's labelled posts. Neutral if they have none in either."""
    labelled = activity.select("author", class_=_looked_up("post", classes)).drop_nulls()
    found = {}
    for author, given in labelled.group_by("author").agg("class_").rows():
        class_ = leader([each for each in given if each != NEUTRAL] or [NEUTRAL])
        if author and class_ is not None:
            found[author] = class_
    return found


def _looked_up(column: str, classes: dict[str, int]) -> pl.Expr:
    return pl.col(column).replace_strict(classes, default=None, return_dtype=pl.Int64)
