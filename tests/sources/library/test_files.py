import shutil

import pytest
from builders import stored_bytes, write_jsonl

from peerwell.errors import InputError, NotFoundError
from peerwell.records import Collection
from peerwell.sources import read_documents

LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"


def pdf(words, trailer=""):
    drawing = f"BT /F 12 Tf 20 100 Td ({words}) Tj ET"
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length {len(drawing)}>> stream
{drawing}
endstream endobj
trailer <</Root 1 0 R{trailer}>>
%%EOF"""


@pytest.fixture
def leaflets(tmp_path):
    files = {
        "Foot_care.txt": "Check daily.\r\n> Call us if a1c <7",
        "more/hypos.md": "---\ntitle: 'Hypos'\n---\n> Take **sugar** first",
        "pumps.html": """<title>Site</title><link rel=canonical href="https://example.org/p">
            <meta property="article:published_time" content="2024-03-31T10:00:00Z"><p>Cookies
            <main><nav>Home</nav><h1>Pumps</h1><script>x()</script><p>Café <b>tips</b></main>""",
        "eyes.pdf": pdf("Yearly screening"),
        "rows.jsonl": '{"id": "r", "text": "Rest", "source": "Us", "published_at": 2020}',
        "scan.pdf": pdf(""),
        "locked.pdf": pdf("Secret", LOCK),
        "broken.pdf": "%PDF-1.4 and no more",
        "deep.html": "<div>" * 5000 + "Lost",
        "empty.md": "",
        "letter.docx": "x",
    }
    for name, content in files.items():
        path = tmp_path / "leaflets" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, encoding="utf-8")
    (tmp_path / "leaflets" / "old.txt").write_bytes("Принимайте лекарство утром".encode("cp1251"))
    return tmp_path / "leaflets"


def test_each_kind_of_page(leaflets):
    found = {item.id: item for item in read_documents(leaflets) if hasattr(item, "id")}
    assert {name: (item.title, item.text) for name, item in found.items()} == {
        "Foot_care.txt": ("Foot care", "Check daily.\n> Call us if a1c <7"),
        "more/hypos.md": ("Hypos", "Take sugar first"),
        "pumps.html": ("Pumps", "Pumps\nCafé tips"),
        "eyes.pdf": ("eyes", "Yearly screening"),
        "r": ("", "Rest"),
    }
    assert found["pumps.html"].url == "https://example.org/p"
    assert found["pumps.html"].published_at.day == 31
    assert (found["r"].source, found["r"].published_at.year) == ("Us", 2020)


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_bad_files_are_named_and_an_archive_repeats_its_folder(community, leaflets, packing):
    first = community.add_documents(leaflets)
    assert first.skipped == {
        "scanned PDF": 1,
        "encrypted PDF": 1,
        "unreadable file": 2,
        "no text": 1,
        "unknown format": 1,
        "not UTF-8": 1,
    }
    assert any(notice.startswith("locked.pdf: it is encrypted") for notice in first.notices)
    archive = shutil.make_archive(str(leaflets), packing, leaflets.parent, "leaflets")
    again = community.add_documents(archive)
    assert (first.added, again.added, again.unchanged) == (5, 0, 5)
    assert sorted(again.notices) == sorted(first.notices)


def test_a_lone_file(community, leaflets):
    community.add_documents(leaflets / "eyes.pdf")
    (leaflets / "eyes.pdf").write_text(pdf("Screening every two years"))
    assert community.add_documents(leaflets / "eyes.pdf").updated == 1
    assert community.collections() == [Collection("documents", 1, None)]
    for name, message in ("scan.pdf", "OCR"), ("letter.docx", "save it as"), ("no.md", "No such"):
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            community.add_documents(leaflets / name)


def test_a_label_covers_the_collection_until_it_is_removed(community, leaflets):
    community.add_documents(leaflets / "eyes.pdf", "ours")
    community.add_documents(leaflets / "pumps.html", "ours", technicality=0.25)
    community.add_documents(leaflets / "rows.jsonl", "ours")
    assert community.database.column("SELECT technicality FROM documents") == [0.25] * 3
    community.remove_documents("ours")
    community.add_documents(leaflets / "eyes.pdf", "ours")
    assert community.collections() == [Collection("ours", 1, None)]
    with pytest.raises(InputError, match="Technicality is 2"):
        community.add_documents(leaflets, technicality=2)


def test_removal_leaves_no_trace(community, tmp_path):
    rows = [{"id": "a", "text": "zyxwvut pumps"}, {"id": "b", "text": "other pumps"}]
    community.add_documents(write_jsonl(tmp_path / "ours.jsonl", rows))
    database = community.database
    database.execute(
        "INSERT INTO vectors (key, model, passages, data) SELECT key, 'm', 1, x'00' FROM documents"
    )
    for collection, ids in ("ours", ["a", "absent"]), ("absent", None):
        with pytest.raises(NotFoundError, match="absent"):
            community.remove_documents(collection, ids)
    assert community.remove_documents("ours", []) == 0
    assert community.remove_documents("ours", ["a"]) == 1
    assert [hit.id for hit in community.search("pumps")] == ["b"]
    assert database.value("SELECT count(*) FROM vectors") == 1
    assert b"zyxwvut" not in stored_bytes(community.folder)


def test_a_line_break_in_a_pdf_joins_words_and_not_numbers(tmp_path):
    lines = ["For neuro-", "pathy take 10-", "20 mg, but not with COVID-", "19"]
    (tmp_path / "a.pdf").write_text(pdf(") Tj 0 -14 Td (".join(lines)))
    [document] = read_documents(tmp_path / "a.pdf")
    assert document.text.replace("\n", "") == "For neuropathy take 10-20 mg, but not with COVID-19"


@pytest.mark.parametrize(
    ("halves", "word"),
    [
        (("self", "harm"), "self-harm"),
        (("Side", "effects"), "Side-effects"),
        (("HYPO", "GLYCAEMIA"), "HYPO-GLYCAEMIA"),
        (("hypo", "glycaemia"), "hypoglycaemia"),
        (("with", "out"), "without"),
        (("in", "sulin"), "insulin"),
    ],
)
def test_a_word_that_a_pdf_splits_is_found_with_or_without_its_hyphen(
    community, tmp_path, halves, word
):
    (tmp_path / "a.pdf").write_text(pdf("On {}-) Tj 0 -14 Td ({} now".format(*halves)))
    community.add_documents(tmp_path / "a.pdf")
    for query in "-".join(halves), "".join(halves), " ".join(halves):
        if not query.startswith(("with ", "in ")):
            assert [hit.snippet for hit in community.search(query)] == [f"On {word} now"]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        *(
            ("a.txt", "Don’t skip the café: ½ tablet at 37°C", encoding)
            for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le")
        ),
        ("a.md", "El niño tomó más azúcar", "cp1252"),
        ("a.html", "Принимайте лекарство каждый день", "windows-1251"),
        ("a.html", "Don’t skip the café", "windows-1252"),
    ],
)
def test_a_page_is_read_in_its_own_encoding(tmp_path, name, text, encoding):
    declared = f"<meta charset={encoding}><p>" if name == "a.html" else ""
    (tmp_path / name).write_bytes((declared + text).encode(encoding))
    assert [document.text for document in read_documents(tmp_path / name)] == [text]


def test_a_web_page_keeps_its_doses_apart_from_its_notes(tmp_path):
    (tmp_path / "a.html").write_text(
        "<p>Take <del>10</del>5 mg until day 5<sup><a href=#n>7</a></sup>, then "
        "1<sup>1</sup>/<sub>2</sub> or <math><mfrac><mn>1</mn><mn>4</mn></mfrac></math> tablets."
    )
    [page] = read_documents(tmp_path / "a.html")
    assert page.text == "Take 5 mg until day 5 [7], then 1 1/2 or 1/4 tablets."
