import pytest
from builders import day_post
from selectolax.lexbor import LexborHTMLParser

from peerwell.stats.small_counts import Remark
from peerwell.vitality import model
from peerwell.vitality.showing.tables import Column, Table
from peerwell.web.vitality.charts import forest

MARKUP = "</script><b id=planted>"


@pytest.fixture
def get(client_as):
    client = client_as("moderator")
    return lambda path, **query: LexborHTMLParser(
        client.get(path, params=query).raise_for_status().text
    )


@pytest.fixture
def forum(community):
    """A busy group, one that has faded to two posts, and one with a single member."""
    rows = [("Busy", day, f"zq{day % 20}") for day in range(140)]
    rows += [(MARKUP, day, f"zq{day % 10}") for day in (*range(110), 130, 131)]
    rows += [("Solitary", 1, "zqloner"), ("Busy", 95, "zqlate"), ("Busy", 105, "zqlate")]
    words = {"title": "zqtitle", "text": "zqtext", "author_name": "zqname"}
    community.add_posts(
        day_post(f"zq{n}", author, day, group=group, **words)
        for n, (group, day, author) in enumerate(rows)
    )
    community.add_posts([day_post("zqreply", "zq1", 1, thread_id="zq0", **words)])


def texts(page, selector):
    return [node.text(strip=True) for node in page.css(selector)]


def test_groups_that_need_attention_come_first_without_the_model(forum, get, monkeypatch):
    monkeypatch.delattr(model, "fit_group_model")
    assert texts(get("/groups"), "tbody th") == [MARKUP, "Busy", "Solitary"]
    assert texts(get("/groups", status="dormant"), "tbody th") == ["Solitary"]
    assert "Fading (1)" in texts(get("/groups"), ".choices a")
    assert get("/group", id="Busy").css_first("[hx-get^='/group/strengths']")
    assert len(get("/vitality").css(".chart")) == 4


def test_too_few_groups_for_the_model_is_said_in_words(forum, get, community):
    problem = community.vitality.model().problem
    for path in ("/vitality/risks", "/group/strengths"):
        assert problem in get(path, id="Busy").text()


def test_a_fitted_model_is_shown_with_its_notes(forum, get, monkeypatch):
    risk = model.Risk("posts", "posts", "recent posts", 1, 1.5, 1.25, 1.8)
    fitted = model.GroupModel(remarks=(Remark("It has %s in %s.", (1203, 2)),), risks=(risk,))
    monkeypatch.setattr(model, "fit_group_model", lambda events: fitted)
    page = get("/vitality/risks")
    assert texts(page, ".forest td.number") == ["1.50 (1.25\u20131.80)"]
    assert "1,203 in 2." in page.text()
    assert "None stands out" in get("/group/strengths", id="Busy").text()


def test_an_empty_workspace_has_a_page_and_a_report(get, client_as):
    assert "bring in your community" in texts(get("/vitality"), ".empty p")[0]
    assert "holds no posts" in get("/vitality/report.html").text()
    assert client_as("admin").get("/vitality/table.csv?name=members").status_code == 404


def test_the_report_stands_alone_and_names_nobody(forum, get):
    report = get("/vitality/report.html")
    assert not report.css("[src], [href], #planted")
    report.strip_tags(["script", "style"])
    assert "zq" not in report.html
    assert "Solitary" not in report.html


def test_a_forest_keeps_correlated_features_together_and_the_surest_first():
    names = ("event", "label", "cluster", "ratio", "low", "high")
    rows = [
        ("posts", "weak", 1, 1.0, 0.8, 1.25),
        ("posts", "lower", 2, 0.5, 0.4, 0.6),
        ("posts", "strong", 1, 3.0, 2.0, 4.0),
    ]
    clusters = forest(Table("", [Column(name, name) for name in names], rows))["posts"]
    assert [[row.label for row in rows] for rows in clusters] == [["strong", "weak"], ["lower"]]
    assert clusters[0][0].places[1:] == [73.5, 97]
    assert clusters[0][1].places[0] == 50
