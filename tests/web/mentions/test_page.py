from builders import day_post
from polling import wait_until

from peerwell.arrays import SavedModel


def test_staff_see_totals_and_nothing_about_a_member(community, site, client_as):
    common = "I was diagnosed with asthma last year and I take my inhaler daily."
    posts = [day_post(f"p{n}", f"marigold{n % 12}", n * 5, text=common) for n in range(60)]
    community.add_posts([*posts, day_post("rare", "marigold1", 9, text="I have epilepsy.")])
    moderator = client_as("moderator")
    assert "An admin can start it" in moderator.get("/mentions").text
    assert moderator.get("/mentions/rates.csv").status_code == 404
    with client_as("admin") as admin:
        admin.post("/mentions/count")
        wait_until(lambda: not site.state.worker.is_due("mentions"))
    page = moderator.get("/mentions", params={"issue": "asthma"}).text
    table = moderator.get("/mentions/rates.csv").text
    assert "Personal mentions: asthma" in page
    assert "leaves out 1 issue" in page
    assert '"asthma","all",60,"own","detected",1.0,' in table
    kept = (community.folder / "models" / "mentions.npz").read_bytes().decode("latin-1")
    assert [
        word for word in ("marigold", "epilepsy", "inhaler") if word in page + table + kept
    ] == []


def test_labels_add_corrected_shares(community, client_as):
    community.add_posts(day_post(f"p{n}", f"m{n}", n, text=f"I have asthma {n}") for n in range(20))
    community.labelling.create("check", size=10)
    for item in community.labelling.unfinished("check")["item"]:
        for labeller in "one", "two":
            community.labelling.answer("check", labeller, item, "author")
    community.count_mentions()
    assert "Corrected for the model" in client_as("moderator").get("/mentions").text


def test_open_conflicts_are_told_beside_the_corrected_shares(community, client_as):
    community.add_posts(day_post(f"p{n}", f"m{n}", n, text=f"I have asthma {n}") for n in range(20))
    labelling, client = community.labelling, client_as("moderator")
    labelling.create("check", size=12)
    items = labelling.unfinished("check")["item"]
    for place, item in enumerate(items):
        labelling.answer("check", "one", item, "author")
        labelling.answer("check", "two", item, "worry" if place < 2 else "author")
    community.count_mentions()
    assert "still disagreed on 2 posts" in client.get("/mentions").text
    for item in items[:2]:
        labelling.answer("check", "three", item, "worry")
    community.count_mentions()
    assert "disagreed" not in client.get("/mentions").text


def test_a_count_from_before_long_covid_was_an_issue_says_so(community, client_as):
    community.add_posts(day_post(f"p{n}", f"m{n}", n, text=f"I have covid {n}") for n in range(8))
    community.count_mentions()
    client, notice = client_as("moderator"), "with long COVID under covid"
    assert notice not in client.get("/mentions").text
    path = community.folder / "models" / "mentions.npz"
    saved = SavedModel.from_bytes(path.read_bytes())
    del saved.manifest["detector"]
    with path.open("wb") as file:
        saved.write(file)
    assert notice in client.get("/mentions").text
