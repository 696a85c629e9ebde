from builders import post, write_jsonl


def test_an_admin_adds_a_wording_and_the_glossary_shows_it(community, client_as, tmp_path):
    community.add_posts(post(f"p{n}", f"m{n}", n, text="My Sunday jab") for n in range(3))
    admin = client_as("admin")
    assert 'href="/glossary"' in admin.get("/library").text
    assert "the library is empty" in admin.get("/glossary").text
    community.add_documents(write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "text": "Semaglutide"}]))

    refused = admin.post("/glossary/add", data={"wording": "Sunday jab", "means": "<b>Zzyx"})
    assert refused.status_code == 400
    assert 'value="Sunday jab"' in refused.text
    assert "<b>Zzyx" not in refused.text

    admin.post("/glossary/add", data={"wording": "Sunday jab", "means": "Ozempic"})
    page = client_as("moderator").get("/glossary").text
    assert "3 posts" in page
    assert "Human Phenotype Ontology (20" in page and "Orphanet" in page
    assert "Add wording" not in page
    assert "3 posts" not in admin.post("/glossary/remove", data={"wording": "Sunday jab"}).text
    log = admin.get("/audit").text
    assert all(it in log for it in ("Added a wording", "Removed a wording", "Sunday jab"))
