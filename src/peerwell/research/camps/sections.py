"""The report in words and tables, for the terminal and the HTML file alike.

A count under five is hidden, and so is any figure from which it could be worked out.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from peerwell.research.camps.analysis import CampReport
from peerwell.research.camps.cessation import Cessation
from peerwell.research.camps.engagement import Rate, Volume
from peerwell.research.camps.networks import MOST_CHANNELS, Mixing, Network
from peerwell.research.camps.posting_hazards import COVARIATES, PostingHazards
from peerwell.research.camps.statistics import Missing
from peerwell.research.camps.tags import RELEVANT_RATIO, TagRatio, tag_ratio
from peerwell.stats.metrics import Estimate
from peerwell.stats.small_counts import FEWEST, HIDDEN, written_count

TAG_NETWORK = "similar tags"


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]


Block = str | Table | Missing


def sections(report: CampReport) -> dict[str, tuple[str, list[Block]]]:
    """Each part's title and contents, by a short name."""
    parts = {
        "prevalence": ("How common is each camp?", _prevalence),
        "engagement": ("What response do their posts get?", _engagement),
        "volume": ("How much do they post?", _volume),
        "tags": ("Which tags set them apart?", _tags),
        "similarity": ("How alike are their tags?", _similarity),
        "ties": ("Who talks to whom?", _ties),
        "networks": ("Do a member's neighbours tell their camp?", _votes),
        "cessation": ("Do members stop after a comment?", _cessation),
        "hazards": ("What goes with posting more?", _hazards),
    }
    return {name: (title, list(blocks(report))) for name, (title, blocks) in parts.items()}


def networks(report: CampReport) -> list[tuple[str, Network | Missing]]:
    return [*report.channels.items(), (TAG_NETWORK, report.tag_network)]


def period_names(volume: Volume) -> list[str]:
    forms = {"month": "{0:%b %Y}", "quarter": "Q{1} {0:%Y}", "year": "{0:%Y}"}
    return [forms[volume.unit].format(start, (start.month + 2) // 3) for start in volume.periods]


def _interval(estimate: Estimate, form: str, sign: str = "") -> str:
    if math.isnan(estimate.value):
        return "undefined"
    return "{} ({} to {})".format(*(f"{figure:{sign}z{form}}" for figure in estimate))


def _p(value: float) -> str:
    return "under 0.001" if value < 0.001 else f"{value:.3f}"


def _prevalence(report: CampReport) -> Iterator[Block]:
    unit, (one, other), sizes = report.unit, report.camps, report.members
    if isinstance(report.prevalence, Missing):
        yield report.prevalence
    else:
        rows = [
            [c.name, written_count(c.count), _interval(c.share, ".0%")] for c in report.prevalence
        ]
        yield Table(["Class", f"Labelled {unit}s", "Share (95% interval)"], rows)
        yield f"The shares describe the whole community only if these {unit}s were drawn at random."
    if unit == "post":
        yield (
            f"A member is in the camp with more of their labelled posts: {sizes[0]:,} in {one}, "
            f"and {sizes[1]:,} in {other}."
        )
    if report.unsettled:
        yield f"Left out for a tie or too few answers: {written_count(report.unsettled)}."
    if report.unmatched:
        unmatched = written_count(report.unmatched)
        yield f"Left out because the workspace holds nothing of them: {unmatched}."
    if isinstance(agreed := report.agreement, Missing):
        yield agreed
    else:
        yield (
            f"Rater agreement: Fleiss's kappa is {_interval(agreed.kappa, '.2f')} on "
            f"{agreed.items:,} {unit}s with {agreed.raters} answers each. Chance gives 0."
        )


def _engagement(report: CampReport) -> Iterator[Block]:
    rows = []
    for name, found in report.engagement.items():
        if isinstance(found, Missing):
            yield Missing(f"{name.capitalize()}: {found.missing}")
            continue
        scale = 100 if name.endswith("view") else 1
        cells = [_rate(rate, scale) for rate in found.rates]
        test = HIDDEN if HIDDEN in cells[:2] else _p(found.p_value)
        rows.append([name.capitalize().replace("per view", "per 100 views"), *cells, test])
    if rows:
        yield Table(["Measure", *report.camps, "neutral", "p, camp against camp"], rows)
        yield "The 95% intervals and the tests allow for posts that share an author."


def _rate(rate: Rate | None, scale: int) -> str:
    if rate is None:
        return "–"
    if rate.count < FEWEST:
        return HIDDEN
    scaled = Estimate(*(scale * figure for figure in rate.rate))
    return _interval(scaled, ",.0f" if scaled.value >= 20 else ".2f")


def _volume(report: CampReport) -> Iterator[Block]:
    if isinstance(found := report.volume, Missing):
        yield found
        return
    one, other = (
        f"{f'{median:g}' if median >= FEWEST else written_count(0)} in {camp}"
        for median, camp in zip(found.median_posts, report.camps, strict=True)
    )
    yield f"The median member's posts number {one} and {other} (rank-sum p {_p(found.p_value)})."
    kind = "Relevant posts" if found.relevant_only else "All posts"
    yield f"{kind} are counted by {found.unit}; the first and last may be partial." + (
        f" The camps' counts have a Spearman correlation of {found.correlation:z.2f}."
        if found.correlation is not None
        else ""
    )
    rows = [
        [name, *map(written_count, counts)]
        for name, *counts in zip(period_names(found), *found.posts, strict=True)
    ]
    yield Table([found.unit.capitalize(), *report.camps], rows)


def _tags(report: CampReport) -> Iterator[Block]:
    if isinstance(report.tags, Missing):
        yield report.tags
    elif rows := [
        [tag.tag, camp, *_tag_cells(tag)]
        for camp, tags in zip(report.camps, report.tags, strict=True)
        for tag in tags
    ]:
        yield Table(["Tag", "Camp", "Its members", "The other's", "Ratio (95% interval)"], rows)
    else:
        yield "No tag sets the camps apart by more than chance would."
    if isinstance(rule := report.relevance, Missing):
        yield Missing(f"Relevant posts: {rule.missing}")
        return
    if rule.against:
        yield (
            f"A post is relevant if it has a tag at least {RELEVANT_RATIO} times as common in a "
            f"camp as among {rule.against} members: {', '.join(rule.tags) or HIDDEN}."
        )
    else:
        yield "Tags give no rule, so a post is relevant if it is labelled as either camp's."


def _tag_cells(tag: TagRatio) -> list[str]:
    ratio = _interval(tag.ratio, ".1f")
    if tag.others < FEWEST:
        least = tag_ratio(tag.users, tag.of, FEWEST - 1, tag.others_of).value
        ratio = f"{math.floor(10 * least) / 10} or more (hidden)"
    return [
        f"{tag.users:,} of {tag.of:,}",
        f"{written_count(tag.others)} of {tag.others_of:,}",
        ratio,
    ]


def _similarity(report: CampReport) -> Iterator[Block]:
    if isinstance(found := report.similarity, Missing):
        yield found
        return
    names = [*(f"Within {camp}" for camp in report.camps), "Across the camps"]
    means = [_interval(mean, ".2f") for mean in (*found.within, found.across)]
    rows = [list(row) for row in zip(names, means, strict=True)]
    yield Table(["Pairs of members", "Mean cosine (95% interval)"], rows)
    yield f"Shuffling members' labels tests whether within exceeds across: p {_p(found.p_value)}."
    if found.correlation is not None:
        yield f"The camps' numbers of users of each tag correlate by {found.correlation:.2f}."


def _ties(report: CampReport) -> Iterator[Block]:
    if not report.channels:
        yield Missing("No member of the camps addresses another.")
    rows = []
    for name, found in report.channels.items():
        if isinstance(found, Missing):
            yield Missing(f"{name}: {found.missing}")
        else:
            rows += _tie_rows(name, found.mixing, report.camps)
    if rows:
        tests = ["Chi-square (p)", "Shuffled p"]
        yield Table(["Channel", "From", "Within", "Across", "Share within", *tests], rows)
        yield (
            "A tie is one member addressing another, however often. Chi-square takes ties to be "
            "independent, which they are not, so trust the p from shuffling members' labels."
        )
    if len(report.channels) == 1:
        yield "The camps' ties are all in one channel, so channels cannot be compared."
    if len(report.channels) == MOST_CHANNELS:
        yield f"Only the {MOST_CHANNELS} busiest channels are studied."


def _tie_rows(channel: str, mixing: Mixing, camps: tuple[str, str]) -> list[list[str]]:
    small = min(map(min, mixing.ties)) < FEWEST
    test = HIDDEN if small else f"{mixing.chi_square:.1f} ({_p(mixing.chi_square_p)})"
    rows = []
    for camp, ties in enumerate(mixing.ties):
        share = HIDDEN if min(ties) < FEWEST else f"{ties[camp] / sum(ties):.0%}"
        rows.append([camps[camp], written_count(ties[camp]), written_count(ties[1 - camp]), share])
    return [[channel, *rows[0], test, _p(mixing.p_value)], ["", *rows[1], "", ""]]


def _votes(report: CampReport) -> Iterator[Block]:
    rows = []
    for name, found in networks(report):
        if isinstance(found, Missing):
            yield Missing(f"{name}: {found.missing}")
        else:
            vote, chance = found.vote, "{:.2f} to {:.2f}".format(*found.vote.chance)
            rows.append(
                [name, written_count(found.members), f"{vote.auc:.2f}", chance, _p(vote.p_value)]
            )
    if rows:
        yield Table(["Network", "Members", "AUC", "95% of shuffles", "Shuffled p"], rows)
        yield "The AUC is 1 if neighbours always tell the camp. It is corrected for degree."


def _cessation(report: CampReport) -> Iterator[Block]:
    if isinstance(report.cessation, Missing):
        yield report.cessation
        return
    yield (
        "This is description, not an effect: busy members both draw more comments and stop less. "
        "To stop is to make no relevant post for 90 days, while still posting something else. "
        "Comments in the data's last 90 days are too recent to judge."
    )
    rows = [
        [report.camps[each.recipient], report.camps[each.commenter], *_cessation_cells(each)]
        for each in report.cessation
    ]
    figures = ["Stopped at once (95% interval)", "Median days to stopping"]
    yield Table(["Recipient", "Comment from", "Comments", "Too recent", *figures], rows)


def _cessation_cells(found: Cessation) -> list[str]:
    cells = [written_count(found.comments), written_count(found.too_recent)]
    if found.rate is None or found.median_days is None:
        return [*cells, "too few members", "too few members"]
    small = min(found.stopped, found.comments - found.stopped) < FEWEST
    median, low, high = (f"{d:.0f}" if d < math.inf else "not reached" for d in found.median_days)
    days = median if low == "not reached" else f"{median} ({low} to {high})"
    return [*cells, HIDDEN if small else _interval(found.rate, ".0%"), days]


def _hazards(report: CampReport) -> Iterator[Block]:
    fits = {}
    for camp, found in zip(report.camps, report.hazards, strict=True):
        if isinstance(found, Missing):
            yield Missing(f"{camp}: {found.missing}")
        else:
            fits[camp] = found
    if not fits:
        return
    outcome = "relevant posts" if any(f.relevant_only for f in fits.values()) else "any posts"
    yield (
        f"The change in a member's rate of {outcome} over the next 10 days when a covariate is one "
        "standard deviation higher and the others are fixed, with its 95% interval. A star marks p "
        "under 0.05 after allowing for the number of covariates. These are associations, not "
        "causes. Views are totals at export, so they include views that came later."
    )
    rows = [[n.capitalize(), *(_change(fit, n) for fit in fits.values())] for n in COVARIATES]
    yield Table(["Covariate", *fits], rows)
    yield from (f"{camp}: {warning}" for camp, fit in fits.items() for warning in fit.warnings)


def _change(fit: PostingHazards, name: str) -> str:
    for each in fit.covariates:
        if each.name == name:
            return _interval(each.change, ".0%", "+") + " *" * (each.adjusted_p < 0.05)
    return fit.dropped[name]
