"""The camp analysis finds what is planted, and nothing where nothing is."""

import json
import re

import numpy as np
import pytest
from builders import day_post
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.research.camps import Missing
from peerwell.web.research.camp_report import camp_report

SIZE, DAYS = 60, 500
LABELS = {f"person{n}": ("ash", "birch", "neutral")[n // SIZE] for n in range(3 * SIZE)}


def simulate(planted):
    """Both camps use a tag that neutral members do not. All other differences are `planted`."""
    random = np.random.default_rng(0)
    pace, charm = random.lognormal(0, 0.3, (2, 3 * SIZE))
    camp, heard, rows = np.arange(3 * SIZE) // SIZE, np.zeros((3 * SIZE, DAYS // 10)), []
    for period in range(DAYS // 10):
        provoked = planted * (camp == 0) * heard[:, max(0, period - 3) : period].sum(1)
        on_topic = random.poisson(0.2 * pace * (1 + provoked) ** 0.6 * (camp < 2))
        for member, number in enumerate(on_topic + random.poisson(0.15 * pace)):
            for n in range(number):
                id_, day = f"p{len(rows)}", 10 * period + 9 * random.random()
                tags = [f"common{random.integers(8)}", *["cause"] * int(n < on_topic[member])]
                if planted and camp[member] == 0 and "cause" in tags:
                    tags += ["#Ashen", "person7", *["rarely"] * (member < 4)]
                views = int(random.integers(50, 150))
                liked = 0.04 * charm[member] * (1 + planted * (camp[member] == 0))
                details = {"tags": "|".join(tags), "views": views, "text": "my own words"}
                likes = int(random.poisson(views * liked))
                rows.append(day_post(id_, f"person{member}", day, likes=likes, **details))
                other = int(random.integers(2 * SIZE))
                if camp[member] < 2 and random.random() < 0.8:
                    if planted and random.random() < 0.4:
                        other = other % SIZE + SIZE * camp[member]
                    heard[member, period] += camp[other] != camp[member]
                    rows.append(day_post(f"c{id_}", f"person{other}", day + 0.5, thread=id_))
    for n, (one, other) in enumerate(random.integers(2 * SIZE, size=(400, 2))):
        rows.append(day_post(f"m{n}", f"person{one}", DAYS, recipient=f"person{other}"))
    return rows


def study(folder, planted):
    with peerwell.Community(folder) as community:
        community.add_posts(simulate(planted))
        return community.camps(LABELS)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return study(tmp_path_factory.mktemp("planted"), True)


@pytest.fixture
def plain(community):
    """Twelve members with a post each, and no views, tags or ties."""
    community.add_posts(day_post(f"p{n}", f"m{n}", n, text="Hello") for n in range(12))
    return community


def starred(hazards):
    return {each.name: each.change for each in hazards.covariates if each.adjusted_p < 0.05}


def run(community, *arguments):
    return CliRunner().invoke(app, ["-w", str(community.folder), "camps", *map(str, arguments)])


def test_planted_effects_are_found(planted):
    likes = planted.engagement["likes per view"]
    assert likes.p_value < 0.001
    assert likes.rates[0].rate.value / likes.rates[1].rate.value == pytest.approx(2, abs=0.3)
    assert [[each.tag for each in tags] for tags in planted.tags] == [["ashen"], []]
    assert (planted.relevance.against, planted.relevance.tags) == ("neutral", ["ashen", "cause"])
    assert planted.similarity.p_value == 0.001
    assert planted.similarity.within[0].low > planted.similarity.across.high
    for network in planted.channels["replies"], planted.tag_network:
        assert network.mixing.p_value == network.vote.p_value == 0.001
        assert network.vote.auc > 0.9
    assert planted.channels["private ties"].mixing.p_value > 0.05
    assert sum(planted.volume.posts[0]) > 1.05 * sum(planted.volume.posts[1])
    assert len(planted.hazards[0].covariates) == 14
    assert starred(planted.hazards[0])["comments from other camp (last 30 days)"].low > 0
    assert starred(planted.hazards[1]) == {}


def test_nothing_is_found_where_nothing_is_planted(tmp_path):
    report = study(tmp_path, False)
    networks = [*report.channels.values(), report.tag_network]
    tests = [*report.engagement.values(), report.volume, report.similarity]
    tests += [test for network in networks for test in (network.mixing, network.vote)]
    assert min(test.p_value for test in tests) > 0.05 / len(tests)
    assert report.tags == [[], []]
    assert [name for fit in report.hazards for name in starred(fit) if "comment" in name] == []
    rates = [each.rate for each in report.cessation]
    assert max(rate.low for rate in rates) < min(rate.high for rate in rates)


def test_the_page_holds_no_name_text_or_rare_tag(planted):
    page = camp_report(planted)
    assert page.count("data-chart='") == 4  # volume, two channels, and tags
    assert "ashen" in page
    assert not re.search(r"person\d|my own words|rarely|<script src|<link", page)


def test_the_page_hides_small_counts_and_escapes_labels(plain):
    pairs = [(a, b) for a in range(12) for b in range(12) if a // 6 == b // 6]
    plain.add_posts(
        day_post(f"t{a}-{b}", f"m{a}", 20, recipient=f"m{b}") for a, b in [*pairs, (0, 6), (1, 7)]
    )
    report = plain.camps({f"m{n}": ("<b>it's", "zed")[n // 6] for n in range(12)})
    network, page = report.channels["private ties"], camp_report(report)
    assert network.mixing.ties == [[30, 2], [0, 30]]
    assert "<td>30</td><td>under 5</td><td>hidden</td><td>hidden</td>" in page
    assert len(network.picture.lines) == 30  # without the two that cross
    assert "<b>it" not in page


def test_parts_without_data_say_so_and_the_rest_runs(plain):
    report = plain.camps({f"m{n}": "ab"[n % 2] for n in range(14)})
    assert [each.count for each in report.prevalence] == [6, 6]
    assert report.unmatched == 2
    assert report.engagement["likes per view"] == Missing("The labelled posts have no views.")
    assert report.tags == report.tag_network == Missing("The posts have no tags.")
    assert not report.volume.relevant_only
    assert "Too few members to compare: under 5" in report.hazards[0].missing
    assert "Not available" in camp_report(report)


def test_a_table_of_posts_with_raters(plain, tmp_path):
    rows = [f"p{n},m{n},{rater},{'AB'[n % 2]}" for n in range(11) for rater in "xy"]
    table = tmp_path / "labels.csv"
    table.write_text("\n".join(["post_id,author,coder,camp", *rows, "p11,,x,a", "p11,,y,Other"]))
    result = run(plain, table, "--json", "--html", tmp_path / "camps.html")
    report = json.loads(result.stdout)
    assert (report["unit"], report["members"], report["unsettled"]) == ("post", [6, 5], 1)
    chance = (13**2 + 10**2 + 1) / 24**2
    assert report["agreement"]["kappa"][0] == pytest.approx((11 / 12 - chance) / (1 - chance))
    assert "Two camps: a and b" in (tmp_path / "camps.html").read_text("utf-8")
    assert "kappa is 0.84" in run(plain, table).stdout


def test_a_labelling_project(plain):
    labelling = plain.labelling
    labelling.create("stance", scheme="yes-no")
    for rater in "Ines", "Omar":
        for n in range(12 if rater == "Ines" else 11):
            item = labelling.turn("stance", rater).item
            labelling.answer("stance", rater, item, "yes" if n % 2 else "no")
    report = plain.camps(project="stance")
    assert (report.camps, report.members, report.unsettled) == (("no", "yes"), [6, 5], 1)
    assert report.agreement.kappa.value == 1
    assert plain.camps(project="stance", camps=["positive", "negative"]).members == [5, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("member,label\nm1,a\nm2,b\nm3,c", "Two camps are needed"),
        ("member,label\nm1,a\nm1,b", "two different labels"),
        ("member,label\nx,a\ny,b", "0 match a member"),
        ("who,label\nm1,a", "row 2: it has a label but no member"),
        ("member,label\nm1,", "no row has a label"),
    ],
)
def test_bad_tables_are_refused(plain, tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        plain.camps(tmp_path / "labels.csv")


def test_only_the_demo_needs_no_labels(plain, tmp_path):
    with pytest.raises(InputError, match="either a table"):
        plain.camps()
    with peerwell.Community(tmp_path / "demo") as demo:
        demo.load_demo(seed=1)
        assert demo.camps().tag_network.vote.auc > 0.8
