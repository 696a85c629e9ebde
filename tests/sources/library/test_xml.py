import gzip
import re
import tracemalloc
from datetime import UTC, datetime

import pytest

from peerwell.errors import InputError
from peerwell.records import Document
from peerwell.sources import read_documents


def paper(pmid, text="Insulin pumps", kind="Journal Article", link=""):
    return f"""<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article>
      <Journal><JournalIssue><PubDate><MedlineDate>1968 Nov-Dec</MedlineDate></PubDate>
      </JournalIssue><Title>A journal</Title></Journal><ArticleTitle>On <i>pumps</i></ArticleTitle>
      <Abstract><AbstractText Label="AIM">{text}</AbstractText></Abstract>
      <PublicationTypeList><PublicationType>{kind}</PublicationType></PublicationTypeList>
      </Article><CommentsCorrectionsList>{link}</CommentsCorrectionsList>
      </MedlineCitation></PubmedArticle>"""


@pytest.fixture
def pubmed(tmp_path):
    def write(*records, doctype=""):
        path = tmp_path / "set.xml.gz"
        text = f"{doctype}<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>"
        path.write_bytes(gzip.compress(text.encode()))
        return path

    return write


def test_a_paper_and_a_chapter(pubmed):
    chapter = """<PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>Genes</BookTitle>
      <PubDate><Year>1993</Year></PubDate></Book><ArticleTitle>MODY</ArticleTitle>
      <Abstract><AbstractText>Rare.</AbstractText></Abstract></BookDocument></PubmedBookArticle>"""
    first, second = read_documents(pubmed(paper(1, "Under 10<sup>9</sup> cells"), chapter))
    assert first == Document(
        "1",
        "pubmed",
        "On pumps",
        "AIM: Under 10^9 cells",
        "https://pubmed.ncbi.nlm.nih.gov/1/",
        1.0,
        "A journal",
        datetime(1968, 11, 1, tzinfo=UTC),
    )
    assert (second.title, second.source, second.published_at.year) == ("MODY", "Genes", 1993)


def test_an_update_file_deletes_and_retracts(community, pubmed):
    baseline = [paper(number) for number in (1, 2, 3, 4)]
    community.add_documents(pubmed(*baseline))
    community.add_documents(pubmed(paper(2)), "favourites")
    link = '<CommentsCorrections RefType="RetractionOf"><PMID>3</PMID></CommentsCorrections>'
    deletion = "<DeleteCitation><PMID>1</PMID><PMID>99</PMID></DeleteCitation>"
    update = [paper(2, kind="Retracted Publication"), paper(5, link=link), paper(6, ""), deletion]
    report = community.add_documents(pubmed(*update))
    assert report.removed == 4
    assert report.skipped == {"retracted": 1, "retraction notice": 1, "no abstract": 1}
    assert [hit.id for hit in community.search("pumps")] == ["4"]
    assert community.add_documents(pubmed(*baseline)).skipped == {"retracted": 2}


def test_jats_keeps_the_body_and_heeds_a_retraction_in_pubmed(community, pubmed, tmp_path):
    path = tmp_path / "article.nxml"
    path.write_text("""<article><front><article-meta><article-id pub-id-type="pmid">7</article-id>
      <article-id pub-id-type="pmc">70</article-id><abstract><p>Short.</p></abstract>
      </article-meta></front><body><sec><title>Doses</title><table><tr><td>1</td><td>5</td></tr>
      </table></sec></body><back><ref-list><ref>Others</ref></ref-list></back></article>""")
    [article] = read_documents(path)
    assert (article.id, article.text) == ("PMC70", "Short.\nDoses\n1 | 5")
    community.add_documents(path)
    community.add_documents(pubmed(paper(7, kind="Retracted Publication")))
    assert community.collections() == []


def test_a_retraction_reaches_an_article_that_has_only_a_doi(community, pubmed, tmp_path):
    (tmp_path / "a.nxml").write_text("""<article><front><article-meta><article-id
      pub-id-type="doi">10.1/a</article-id></article-meta></front><body>Gout</body></article>""")
    assert community.add_documents(tmp_path / "a.nxml").added == 1
    ids = '<ArticleIdList><ArticleId IdType="doi">10.1/a</ArticleId></ArticleIdList>'
    end = "</MedlineCitation>"
    record = paper(7, kind="Retracted Publication")
    community.add_documents(pubmed(record.replace(end, f"{end}<PubmedData>{ids}</PubmedData>")))
    assert community.collections() == []


def test_a_medlineplus_topic(tmp_path):
    path = tmp_path / "download"
    path.write_text("""<health-topics><health-topic id="1" title="Gout" date-created="01/07/2003">
      <also-called>Podagra</also-called><full-summary>&lt;p>Sore toes.&lt;/p></full-summary>
      </health-topic><health-topic id="2" language="Spanish"/></health-topics>""")
    topic, skipped = read_documents(path)
    assert (topic.text, topic.technicality) == ("Sore toes.\nAlso called: Podagra", 0)
    assert topic.published_at == datetime(2003, 1, 7, tzinfo=UTC)
    assert skipped.reason == "not in English"


def test_the_dtd_is_not_read(pubmed, tmp_path):
    (tmp_path / "set.dtd").write_text('<!ENTITY ge "from the DTD">')
    doctype = f'<!DOCTYPE PubmedArticleSet SYSTEM "{(tmp_path / "set.dtd").as_uri()}">'
    [document] = read_documents(pubmed(paper(1, "age &ge; 65"), doctype=doctype))
    assert document.text == "AIM: age ≥ 65"


@pytest.mark.parametrize(
    ("record", "doctype", "message"),
    [
        (paper(2, "&b;"), '<!DOCTYPE x [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>', "an entity"),
        (paper(2, "&a;"), '<!DOCTYPE x [<!ENTITY a SYSTEM "other.txt">]>', "an entity"),
        ("<a>" * 300, "", "nest deeper"),
        ("<PubmedArticle>", "", "not valid XML"),
        ("", '<?xml version="1.0" encoding="none"?>', "not valid XML"),
    ],
    ids=["nested entities", "outside entity", "deep", "cut short", "unknown encoding"],
)
def test_a_refused_file_changes_nothing(community, pubmed, record, doctype, message):
    with pytest.raises(InputError, match=f"set.xml.gz: .*{message}"):
        community.add_documents(pubmed(paper(1), record, doctype=doctype))
    assert community.collections() == []


def test_memory_does_not_grow_with_the_file(pubmed):
    path = pubmed(*(paper(number, "a" * 20_000) for number in range(500)))
    tracemalloc.start()
    count = sum(1 for _ in read_documents(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 500
    assert peak < 4_000_000


def test_the_public_samples(community, shared_data):
    community.add_documents(shared_data / "library")
    sizes = {collection.name: collection.documents for collection in community.collections()}
    assert sizes == {"articles": 3, "medlineplus": 1, "pubmed": 1}


def article_text(tmp_path, body, after=""):
    (tmp_path / "a.nxml").write_text(
        f"""<article><front><article-meta><article-id pub-id-type="pmc">1</article-id>
        </article-meta></front><body>{body}</body>{after}</article>""",
        encoding="utf-8",
    )
    [article] = read_documents(tmp_path / "a.nxml")
    return article.text


@pytest.mark.parametrize("prefix", ["mml:", "m:", ""])
@pytest.mark.parametrize(
    ("formula", "line"),
    [
        ("<mfrac><mn>1</mn><mn>4</mn></mfrac>", "1/4"),
        ("<mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac>", "2 1/2"),
        ("<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>3</mn></mfrac>", "(a+1)/3"),
        ("<msup><mn>10</mn><mrow><mo>-</mo><mn>3</mn></mrow></msup>", "10^-3"),
        ("<msub><mi>B</mi><mn>12</mn></msub>", "B12"),
        ("<msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup>", "x_1^2"),
        ("<mn>3</mn><msqrt><mn>2</mn></msqrt>", "3√2"),
        ("<mfenced><mn>1</mn><mn>5</mn></mfenced>", "(1,5)"),
        ("<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr></mtable>", "1, 2"),
        ("<semantics><mn>5</mn><annotation>5</annotation></semantics>", "5"),
    ],
)
def test_a_formula_keeps_its_value(pubmed, tmp_path, prefix, formula, line):
    math = re.sub("<(/?)", rf"<\1{prefix}", f"<math>{formula}</math>")
    [abstract] = read_documents(pubmed(paper(1, f"Take {math} daily")))
    assert abstract.text == f"AIM: Take {line} daily"
    either = f"<alternatives><tex-math>x</tex-math>{math}</alternatives>"
    assert article_text(tmp_path, f"<p>Take {either} daily</p>") == f"Take {line} daily"


@pytest.mark.parametrize(
    ("markup", "line"),
    [
        ('day 5<xref ref-type="bibr">7</xref>.', "day 5 [7]."),
        ("gout<xref>1</xref>", "gout [1]"),
        ('day 5.<xref ref-type="bibr">7</xref>', "day 5. [7]"),
        ('day 5<xref ref-type="bibr"><sup>7</sup></xref>', "day 5 [7]"),
        ("day 5<sup><xref>7</xref>,<xref>8</xref></sup>", "day 5 [7, 8]"),
        ('gout [<xref ref-type="bibr">7</xref>,<xref ref-type="bibr">8</xref>]', "gout [7,8]"),
        ('placebo<xref ref-type="table-fn">a</xref>', "placebo [a]"),
        ("placebo<sup>a</sup> on the 2<sup>nd</sup>", "placebo^a on the 2nd"),
        ('see Table <xref ref-type="table">2</xref>', "see Table 2"),
        ("never<fn><label>1</label><p>Ask.</p></fn> stop", "never [1 Ask.] stop"),
        ("<label>1</label>5 mg", "1 5 mg"),
        (r"take <tex-math>\begin{document}$$\frac{1}{2}$$\end{document}</tex-math>", "take 1/2"),
    ],
)
def test_a_citation_or_a_note_joins_no_word_or_number(tmp_path, markup, line):
    assert article_text(tmp_path, f"<p>{markup}</p>") == line


@pytest.mark.parametrize(
    "place",
    [
        "<floats-group>{}</floats-group>",
        "<floats-wrap>{}</floats-wrap>",
        "<back><app-group><app>{}</app></app-group></back>",
        "<back><sec>{}</sec></back>",
    ],
)
@pytest.mark.parametrize(
    "row",
    [
        "<tr><td>gout</td><td>3</td></tr>",
        "<oasis:row><oasis:entry>gout</oasis:entry><oasis:entry>3</oasis:entry></oasis:row>",
    ],
)
def test_tables_that_are_stored_after_the_body_are_read(tmp_path, place, row):
    table = f"<table-wrap><label>Table 1</label><table>{row}</table></table-wrap>"
    assert article_text(tmp_path, "<p>See.</p>", place.format(table)) == "See.\nTable 1\ngout | 3"
