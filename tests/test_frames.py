"""A frame gives what the same table gives as a file, and results become frames."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import peerwell
from peerwell.errors import InputError, MissingExtraError
from peerwell.frames import as_frame, as_ids
from peerwell.hazards import Panel
from peerwell.mentions.corpus import read_corpus
from peerwell.topics import LdaConfig, fit_lda

CSV = """post_id,parent_id,author,created_at,group,tags,text,likes,private
1,,7,2024-03-01T09:00-05:00,Sleep,a|b,My asthma is bad,3,
2,1,ann,2024-03-01T10:00-05:00,Sleep,,Try a spacer,,
3,,7,2024-07-01T09:00-04:00,Food,c,,0,0
4,,bo,2024-07-02T09:00-04:00,Food,,Keep this quiet,1,1
"""


def awkward():
    """The same posts, as pandas tends to hold them."""
    times = ["2024-03-01 09:00", "2024-03-01 10:00", "2024-07-01 09:00", "2024-07-02 09:00"]
    return pd.DataFrame(
        {
            "post_id": [1.0, 2.0, 3.0, 4.0],
            "parent_id": [np.nan, 1, np.nan, np.nan],
            "author": [7, "ann", "7", "bo"],
            "created_at": pd.to_datetime(times).tz_localize("America/New_York"),
            "edited_at": pd.NaT,
            "group": pd.Categorical(["Sleep", "Sleep", "Food", "Food"]),
            "tags": [["a", "b"], np.nan, np.array(["c"]), []],
            "text": pd.array(["My asthma is bad", "Try a spacer", None, "Keep this quiet"]),
            "likes": pd.array([3, None, 0, 1], "Int64"),
            "private": [None, np.nan, False, True],
        }
    ).set_index("post_id")


@pytest.mark.parametrize("call", ["ingest", "add_posts"])
@pytest.mark.parametrize("kind", [lambda it: it, as_frame, lambda it: as_frame(it).lazy()])
def test_a_frame_of_posts_gives_what_its_file_does(community, tmp_path, call, kind):
    (tmp_path / "posts.csv").write_text(CSV)
    with peerwell.Community(tmp_path / "other") as other:
        other.ingest(tmp_path / "posts.csv")
        getattr(community, call)(kind(awkward()))
        assert community.posts()["post_id"].to_list() == ["1", "2", "3"]
        assert community.posts().equals(other.posts())


def test_posts_come_back_unchanged_through_pandas(community):
    community.ingest(awkward())
    assert community.ingest(community.posts().to_pandas()).unchanged == 3


def test_a_doubtful_column_stops_a_frame_as_it_does_a_file(community):
    doubtful = awkward().rename(columns={"private": "flag_confidential"})
    assert "flag_confidential" in community.imports.preview(doubtful).problems[0]
    with pytest.raises(InputError, match="flag_confidential"):
        community.ingest(doubtful)
    with pytest.raises(InputError, match=r"the frame: .*created_at"):
        community.ingest(awkward().drop(columns="created_at"))
    with pytest.raises(InputError, match="rounded"):
        community.ingest(awkward().assign(parent_id=1.2345678901234567e18))
    with pytest.raises(InputError, match="path, or a pandas"):
        community.ingest([1, 2])


def test_the_other_tables(community):
    community.ingest(awkward())
    joined = pd.DataFrame({"member": ["ann"], "group": "Food", "joined_at": pd.Timestamp("2024")})
    assert community.add_members(joined).added == community.add_memberships(joined).added == 1
    community.add_documents(pl.DataFrame({"id": [1], "text": ["Asthma narrows the airways."]}))
    hits = community.search("asthma")
    assert isinstance(hits, list) and set(hits.to_pandas()["kind"]) == {"post", "document"}
    assert hits[:1].to_polars()["id"].to_list() == [hits[0].id]
    assert "snippet" in community.search("zzzz").to_pandas().columns
    labelled = pd.DataFrame({"text": ["I have gout", "Gout news", "x"], "label": [1, 0, None]})
    assert read_corpus(labelled).labels.tolist() == [True, False]
    community.labelling.create("gout", labelled, "yes-no")
    assert community.labelling.status("gout").items == 3


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_a_series_of_texts_keeps_its_rows_in_line(series):
    texts = series(["I want to kill myself.", None, "I take metformin"])
    concepts = peerwell.find_concepts(texts).to_pandas()
    assert concepts.query("kind == 'drug'")["text"].tolist() == [2]
    verdicts = peerwell.screen(texts, quick=True).to_pandas()
    assert verdicts["flags"].tolist() == [["crisis"], [], []]
    assert verdicts["scores_crisis"].idxmax() == 0
    assert peerwell.technicality(texts)[1] == 0
    mentions = peerwell.detect_mentions(series([None, "I have asthma"]), "fast").to_pandas()
    assert mentions["issues"].tolist() == [[], ["asthma"]]


def test_flags_become_a_frame(community):
    community.add_posts(awkward().head(2).assign(text=["I want to kill myself.", "Hello"]))
    flags = community.safety.flags().to_pandas()
    assert flags[["post_id", "kind"]].to_numpy().tolist() == [["1", "crisis"]]


def test_models_take_frames():
    table = pd.DataFrame(
        {"n": [1, 0], "unit": pd.Categorical(["a", "b"]), "week": 1, "x": [0.5, 1]}
    )
    panel = Panel.from_frame(
        table.set_index("unit"), count="n", unit="unit", period="week", features=["x"]
    )
    assert panel.units.tolist() == ["a", "b"]
    counts, config = np.random.default_rng(0).poisson(2, (8, 5)), LdaConfig(2, rounds=2)
    frame = pd.DataFrame(counts).rename_axis("post")
    assert fit_lda(frame, config).trace == fit_lda(counts, config).trace
    with pytest.raises(InputError, match="'text' is not"):
        fit_lda(frame.assign(text="a"), config)


def test_ids_that_floats_have_rounded_are_refused():
    assert as_ids(pl.Series([12.0, None])).to_list() == ["12", None]
    with pytest.raises(InputError, match="rounded"):
        as_ids(pl.Series([2.0**60]))


def test_without_the_extra_frames_still_come_in(monkeypatch):
    frame = awkward()
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert as_frame(frame)["likes"].to_list() == [3, None, 0, 1]
    with pytest.raises(MissingExtraError, match=r"peerwell\[notebook\]"):
        peerwell.find_concepts([]).to_pandas()


def test_nothing_heavy_is_imported_before_it_is_used():
    code = "import sys, peerwell.exhibits; print({'pandas', 'polars', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
