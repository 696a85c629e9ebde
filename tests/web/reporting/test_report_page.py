from builders import day_post
from selectolax.lexbor import LexborHTMLParser


def test_the_page_and_its_file_hold_the_same_report(community, client_as):
    columns = {"group": "<b id=planted>", "text": "zqtext", "author_name": "zqname"}
    community.add_posts(day_post(f"p{n}", f"zq{n % 20}", n, **columns) for n in range(100))
    client = client_as("moderator")
    page = LexborHTMLParser(client.get("/report?last=month").text)
    download = client.get(page.css_first("form a.button").attributes["href"])
    assert "report-2024-03-01-to-2024-03-31.html" in download.headers["content-disposition"]
    file = LexborHTMLParser(download.text)
    in_file, on_page = (it.css_first("article").text(strip=True) for it in (file, page))
    assert in_file == on_page
    assert "20 members wrote 31 posts" in file.text()
    assert "<b id=planted>" in file.text()
    assert not file.css("[src], [href], script, #planted")
    assert "zq" not in download.text


def test_bad_dates_keep_the_form(client_as):
    answer = client_as("moderator").get("/report?since=2024-03-02&until=2024-03-01")
    assert answer.status_code == 400
    page = LexborHTMLParser(answer.text)
    assert "is after the last" in page.css_first("[role=alert]").text()
    assert page.css_first("[name=since]").attributes["value"] == "2024-03-02"
