import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
import zstandard
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.community import Community
from peerwell.errors import InputError
from peerwell.mentions.detection import featurize, fit_features, load_detector
from peerwell.mentions.scan import ScanOptions, output, read_scan, scan_files, scan_stream
from peerwell.sources import limits
from peerwell.text.pseudonyms import scrub


def comment(number, body, author="ann"):
    return {"id": f"c{number}", "link_id": "t3_a", "author": author, "body": body,
            "created_utc": 1_700_000_000 + number}  # fmt: skip


def tweet(number, text, **more):
    return {"id_str": str(number), "text": text, "user": {"id_str": f"u{number}"},
            "created_at": "Thu Mar 10 23:12:12 +0000 2016", **more}  # fmt: skip


def event(did, key, operation, text="", second=0):
    commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": key}
    return {"did": did, "time_us": (1_730_000_000 + second) * 10**6, "kind": "commit",
            "commit": commit | {"record": {"text": text}}}  # fmt: skip


def lines(*values):
    return b"".join(
        (value if isinstance(value, bytes) else json.dumps(value).encode()) + b"\n"
        for value in values
    )


def archive(posts):
    return lines(*(comment(n, "Nice day" if n % 5 else "I have asthma") for n in range(posts)))


def results(folder):
    frame, manifest = read_scan(folder)
    return frame.collect(), manifest


def saved(folder):
    return list(folder.glob("unfinished/*.parquet"))


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("It never happened.")


@pytest.fixture
def scan(tmp_path):
    def run(content, out="out", name="posts.jsonl", workers=1, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content)
        chosen = ScanOptions(key_file=tmp_path / "key", **options)
        scan_files([tmp_path / name], tmp_path / out, chosen, workers=workers)
        return results(tmp_path / out)

    return run


def test_rows_and_counts(scan):
    frame, manifest = scan(
        lines(
            comment(1, "I was diagnosed with asthma and my migranes are back"),
            b'{"id": "cut',
            comment(2, "Nice day"),
            comment(3, "[deleted]"),
            {"id": 4, "body": "flu"},
        )
    )
    assert frame.select("issue", "term", "subject", "source").rows() == [
        ("asthma", "asthma", "self", "reddit"),
        ("migraine", "migranes", "self", "reddit"),
    ]
    assert [manifest[name] for name in ("lines_read", "posts_read", "posts_written")] == [5, 2, 1]
    assert manifest["broken"] == {"broken line": 1, "missing or wrong field": 1}
    assert manifest["skipped"] == {"deleted": 1}


def test_rows_have_their_group_thread_and_concepts(scan):
    said = "I have asthma but no fever. I stopped taking metformin."
    posts = [comment(1, said) | {"subreddit": "Asthma"}]
    posts += [comment(n, "my gout") | {"subreddit": it} for n, it in ((2, "u_bob"), (3, "Ann"))]
    frame, _ = scan(lines(*posts))
    own = frame.filter(issue="asthma").row(0, named=True)
    assert {(it["name"], it["negated"], it["use"]) for it in own["concepts"]} == {
        ("Asthma", False, None),
        ("Fever", True, None),
        ("Metformin", False, "stopped"),
    }
    assert (own["group"], len(own["thread"]), frame["thread"].n_unique()) == ("Asthma", 32, 1)
    assert [it[:5] for it in frame.filter(issue="gout")["group"]] == ["page "] * 2


def test_a_table_is_shared_out_and_replies_take_their_threads_group(scan):
    rows = [f"{n},{n // 2 * 2},ann,2024-01-01,{'' if n % 2 else n},my gout\n" for n in range(12)]
    table = "post_id,thread_id,author,created_at,group,text\n" + "".join(reversed(rows))
    whole, _ = scan(table.encode(), "whole", "posts.csv")
    frame, manifest = scan(None, name="posts.csv", workers=2, piece_bytes=3000)
    assert_frame_equal(frame, whole)
    assert (manifest["posts_read"], set(frame["group"].value_counts()["count"])) == (12, {2})


def test_a_scan_from_before_groups_and_concepts_still_opens(scan, tmp_path):
    frame, _ = scan(archive(5))
    added = ["group", "thread", "concepts"]
    frame.drop(added).write_parquet(tmp_path / "out/part-00000.parquet")
    older, _ = results(tmp_path / "out")
    assert older.schema == frame.schema and older.select(added).rows() == [(None, None, None)]


def test_by_default_nothing_leads_back_to_a_post(tmp_path):
    (tmp_path / "RC.zst").write_bytes(zstandard.compress(archive(1)))
    for out in "ab":
        command = ["mentions", "scan", str(tmp_path / "RC.zst"), "--out", str(tmp_path / out)]
        told = "Read 1 post. Wrote 1 row for the 1 that names a health issue."
        assert told in CliRunner().invoke(app, command).stdout
    (one, manifest), (other, _) = results(tmp_path / "a"), results(tmp_path / "b")
    assert "text" not in one.columns
    assert one["created_at"][0].isoformat() == "2023-11-14T00:00:00+00:00"
    assert one["author"][0] != other["author"][0] and one["id"][0] != other["id"][0]
    assert (tmp_path / "a.key").stat().st_mode & 0o077 == 0
    assert (tmp_path / "a.key").read_text().strip() not in json.dumps(manifest)
    with pytest.raises(InputError, match="outside"):
        scan_files(tmp_path / "RC.zst", tmp_path / "c", ScanOptions(key_file=tmp_path / "c/key"))


def test_text_has_no_handles_links_or_addresses(scan):
    body = "I have gout, see example.org/ann/1 or (https://x.org/@ann), ann@example.org. Love, Ann"
    frame, _ = scan(lines(comment(1, body)), with_text=True)
    assert frame["text"][0] == "I have gout, see [link] or ([link]), [email]. Love, @user"
    assert scrub("@ann, /u/ann, @ann@example.org, @ann.bsky.social.") == "@user, " * 3 + "@user."
    assert scrub("you/me, 5 mg/day, planned", ["ann"]) == "you/me, 5 mg/day, planned"


def test_reposts_and_deleted_posts_do_not_count(scan):
    first = tweet(1, "I have asthma")
    frame, manifest = scan(
        lines(
            first,
            tweet(2, "RT @ann: I have asthma", retweeted_status=first),
            tweet(3, "I have gout"),
            {"delete": {"status": {"id_str": "3"}}},
        ),
        piece_bytes=100,
    )
    assert frame["issue"].to_list() == ["asthma"]
    assert manifest["posts_repeated_or_withdrawn"] == 2
    assert scan(lines(comment(1, "my gout"), comment(1, "[removed]")), "reddit")[0].is_empty()


def test_edits_replace_posts_and_closed_accounts_take_theirs(scan):
    frame, _ = scan(
        lines(
            event("a", "1", "create", "I have gout"),
            event("a", "1", "update", "I have flu", 1),
            event("a", "2", "create", "I have acne"),
            event("a", "2", "update", "Never mind", 1),
            event("b", "1", "create", "I have asthma"),
            {"did": "b", "time_us": 1, "kind": "account", "account": {"active": False}},
        )
    )
    assert frame["issue"].to_list() == ["flu"]


def test_filters_apply_where_the_source_has_the_field(scan):
    here = {"country_code": "US"}
    tweets = lines(
        tweet(1, "my flu", lang="en", place=here),
        tweet(2, "my flu", lang="de", place=here),
        tweet(3, "my flu", lang="en"),
    )
    frame, manifest = scan(tweets, languages=["EN"], countries=["us"])
    assert frame.select("language", "country").rows() == [("en", "US")]
    assert manifest["filtered"] == {"other language": 1, "no country": 1}
    assert scan(archive(3), "reddit", languages=["en"])[1]["posts_filters_missed"] == 3


def test_tables_and_workspaces_give_only_public_posts(scan, tmp_path):
    table = (
        b"post_id,author,created_at,text,recipient\n"
        b"1,ann,2024-01-01,I have gout,\n2,ann,2024-01-02,I have flu,bob\n"
    )
    scan(table, name="posts.csv")
    scan_stream(io.BytesIO(table), tmp_path / "piped")
    with Community(tmp_path / "workspace") as community:
        community.ingest(tmp_path / "posts.csv")
        community.scan_mentions(tmp_path / "own")
    for out in "out", "piped", "own":
        assert results(tmp_path / out)[0]["issue"].to_list() == ["gout"]


JUDGED = ["I was diagnosed with asthma", "My mum has asthma", "New study on asthma published"]


def assert_judged_by(model, scan):
    frame, manifest = scan(lines(*(comment(*each) for each in enumerate(JUDGED))), model=model)
    detector = load_detector(model)
    expected = [each.probability for each in detector.detect(JUDGED, ["asthma"] * 3)]
    assert sorted(frame["probability"]) == pytest.approx(sorted(expected), abs=1e-4)
    assert manifest["model"]["fingerprint"] == detector.fingerprint
    assert detector.fingerprint != load_detector("fast").fingerprint
    return frame, manifest


def test_a_scan_with_the_accurate_model(scan, embedding_model, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)
    frame, manifest = assert_judged_by("accurate", scan)
    assert set(frame["subject"]) == {"self", "other", None}
    assert manifest["model"]["name"] == "accurate"


def test_a_scan_with_a_trained_file_is_not_resumed_once_that_changes(scan, tmp_path):
    model, texts = tmp_path / "ours.npz", [f"{text} {n}" for n in range(10) for text in JUDGED]
    fit_features("fast", featurize("fast", texts), [0, 0, 1] * 10).save(model)
    assert assert_judged_by(model, scan)[1]["model"]["name"] == "ours.npz"
    fit_features("fast", featurize("fast", texts), [1, 1, 0] * 10).save(model)
    with pytest.raises(InputError, match="differs in: model"):
        scan(None, model=model)


def test_pieces_cores_and_compression_change_nothing(scan, monkeypatch):
    content = archive(200).rstrip()
    whole, _ = scan(content)
    monkeypatch.setattr(output, "PART_ROWS", 15)
    for name, packed, workers, size in (
        ("a.jsonl", content, 2, 3000),
        ("b.zst", zstandard.compress(content), 2, 2000),
        ("c.gz", gzip.compress(content), 1, content.index(b"\n", 4000) + 1),
    ):
        frame, manifest = scan(packed, name[0], name, workers, piece_bytes=size)
        assert_frame_equal(frame, whole)
        assert (manifest["lines_read"], manifest["posts_matched"]) == (200, 40)
        assert len(manifest["parts"]) == 3


def test_a_line_over_the_limit_is_counted(scan, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 1000)
    content = lines(comment(1, "flu"), comment(2, "flu " * 2000), comment(3, "gout"))
    frame, manifest = scan(content, piece_bytes=500)
    assert (len(frame), manifest["broken"]) == (2, {"too long": 1})


def test_another_scan_is_refused(scan, tmp_path):
    _, manifest = scan(archive(5))
    assert scan(None)[1] == manifest
    with pytest.raises(InputError, match="differs in: with_text"):
        scan(None, with_text=True)
    with pytest.raises(InputError, match="differs in: inputs"):
        scan(archive(6))
    with pytest.raises(InputError, match="other files"):
        scan_files(tmp_path / "posts.jsonl", tmp_path)


def test_a_cut_off_archive_is_an_error(scan):
    with pytest.raises(InputError, match="cut short"):
        scan(zstandard.compress(archive(20_000))[:-50], name="RC.zst")


def test_a_killed_scan_resumes(scan, tmp_path):
    whole, _ = scan(zstandard.compress(archive(2000)), "whole", "RC.zst")
    code = (
        "from peerwell.mentions.scan import *\n"
        "scan_files('RC.zst', 'out', ScanOptions(key_file='key', piece_bytes=2000), workers=1)"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as process:
        wait_for(lambda: len(saved(tmp_path / "out")) > 3)
        process.kill()
    assert not results(tmp_path / "out")[1]["complete"]
    frame, manifest = scan(None, name="RC.zst", piece_bytes=2000)
    assert_frame_equal(frame, whole)
    assert (manifest["posts_read"], manifest["posts_matched"]) == (2000, 400)


def test_a_live_stream_is_saved_while_it_is_open(tmp_path):
    command = [sys.executable, "-m", "peerwell", "mentions", "scan", "-", "--out", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(lines(event("a", "1", "create", "I have gout")))
        process.stdin.flush()
        wait_for(lambda: saved(tmp_path / "out"))
        frame, manifest = results(tmp_path / "out")
        assert (len(frame), manifest["posts_read"], manifest["complete"]) == (1, 1, False)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert results(tmp_path / "out")[1]["complete"]


def test_a_dask_cluster_survives_the_death_of_a_worker(scan, tmp_path):
    distributed = pytest.importorskip("distributed")
    whole, _ = scan(archive(1000), "whole")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        pids = client.run(os.getpid)
        killed = []

        def kill_a_busy_worker(_step, done, _total):
            if done == 2:
                busy = client.processing()
                killed.append(pids[max(busy, key=lambda worker: len(busy[worker]))])
                os.kill(killed[0], signal.SIGKILL)

        manifest = scan_files(
            tmp_path / "posts.jsonl",
            tmp_path / "out",
            ScanOptions(key_file=tmp_path / "key", piece_bytes=2500),
            scheduler=cluster.scheduler_address,
            progress=kill_a_busy_worker,
        )
    assert killed and (manifest["posts_read"], manifest["posts_matched"]) == (1000, 200)
    assert_frame_equal(pl.read_parquet(tmp_path / "out/*.parquet"), whole)


@pytest.mark.parametrize(
    "later",
    [
        {"body": "Never mind", "edited": 1_700_000_900},
        {"body": "Never mind", "edited": "1700000900.0"},
        {"body": "[ Removed by Reddit on account of violating the [content policy](/help). ]"},
        {"body": "\\[removed\\]"},
        {"body": "This comment has been removed by a moderator."},
        {"body": "oak tin *This post was mass deleted and anonymized with [Redact](/home)*"},
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_reddit_disclosure_that_is_taken_back_does_not_count(scan, later, order):
    said = [comment(1, "I have asthma"), comment(2, "I have lupus"), comment(1, "") | later]
    assert scan(lines(*said[::order]))[0]["issue"].to_list() == ["lupus"]


def test_a_scan_says_that_mastodon_is_read_only_where_people_opted_in(scan):
    status = {"id": "1", "created_at": "2024-01-01T10:00:00Z", "visibility": "public"}
    status |= {"content": "I have asthma", "account": {"acct": "ann", "indexable": False}}
    _, manifest = scan(lines(status))
    assert manifest["skipped"] == {"not opted in to search": 1}
    assert "only people who chose to be found" in manifest["notices"][0]


@pytest.mark.parametrize("title", ["Hello", " Gout again "])
def test_each_row_has_its_own_issues_verdict(scan, title):
    text = "  I have asthma, but my sister has lupus"
    post = {"id": "p", "author": "ann", "created_utc": 1_700_000_000, "title": title}
    frame, _ = scan(lines(post | {"selftext": text}))
    (whole,) = load_detector("fast").detect([f"{title.strip()}\n{text.strip()}".strip()])
    expected = {issue: verdict.probability for issue, verdict in whole.verdicts.items()}
    assert dict(frame["issue", "probability"].rows()) == pytest.approx(expected, abs=1e-5)
    assert dict(frame["issue", "subject"].rows()).items() >= {
        ("asthma", "self"),
        ("lupus", "other"),
    }


def test_a_path_may_start_at_home_and_a_frame_may_stand_in_a_list(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    posts = pl.DataFrame({"author": ["ann"], "created_at": "2024-05-01", "text": "I have asthma"})
    posts.write_csv(tmp_path / "posts.csv")
    scan_files("~/posts.csv", "~/out")
    assert read_scan("~/out")[1]["rows"] == scan_files([posts], tmp_path / "frame")["rows"] == 1
    assert (tmp_path / "out.key").exists() and not (tmp_path / "~").exists()
    with pytest.raises(InputError, match="scanned alone"):
        scan_files([posts, "posts.csv"], tmp_path / "both")
