import csv
import json
import sys
from datetime import date
from xml.etree import ElementTree

import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

from peerwell.errors import InputError, MissingExtraError, NotFoundError
from peerwell.exhibits import Exhibits, Manifest, Table, bars, intervals, lines

HOSTILE = "=1+1 <script>x</script> \\input{a} 5% $b$\x01"
RATES = pl.DataFrame(
    {
        "issue": [HOSTILE, "[gout]"],
        "day": [date(2025, 1, 1), date(2025, 2, 1)],
        "rate": [0.12345, None],
        "low": [0.1, None],
        "high": [0.2, None],
    }
)
TABLE = Table("Rates & more", RATES, formats={"rate": ".1%"}, missing="hidden")


def report(**figures):
    return Exhibits(HOSTILE, {"rates": TABLE}, figures, [HOSTILE], Manifest.of("rates"))


def test_csv_keeps_numbers_whole_and_runs_no_formula():
    _, first, second = csv.reader(TABLE.to_csv().splitlines())
    assert first[:3] == [f"'{HOSTILE}", "2025-01-01", "0.12345"]
    assert second[2] == ""


def test_latex_is_rounded_and_escaped():
    latex = TABLE.to_latex()
    assert r"\textbackslash{}input\{a\} 5\% \$b\$ & 2025-01-01 & 12.3\%" in latex
    assert "\n{[}gout{]} & 2025-02-01 & hidden" in latex
    assert r"\caption{Rates \& more}" in latex


@pytest.mark.parametrize(
    "figure",
    [
        intervals("A", RATES, "issue", "rate", reference=0.15, by="issue"),
        bars("A", RATES, "issue", "rate"),
        lines("A", RATES, "day", "rate", "low", "high", by="issue"),
    ],
)
def test_a_figure_draws_users_text_as_text(figure):
    words = list(ElementTree.fromstring(figure.to_svg()).itertext())
    assert any(word.startswith("=1+1 <script>") for word in words)


def test_the_page_runs_and_fetches_nothing():
    page = LexborHTMLParser(report(rates=bars(HOSTILE, RATES, "issue", "rate"))._repr_html_())
    assert not page.css("script, link")
    assert page.css_first("img").attributes["src"].startswith("data:image/svg+xml")
    assert page.css_first("td").text() == HOSTILE[:-1]


def test_saving_again_leaves_nothing_stale_and_spares_other_files(tmp_path):
    report(**{"../old": bars("A", RATES, "issue", "rate")}).save(tmp_path)
    assert (tmp_path / "old.pdf").read_bytes().startswith(b"%PDF")
    (tmp_path / "mine.csv").touch()
    report().save(tmp_path)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"mine.csv", "rates.csv", "rates.tex", "report.html", "manifest.json"}


def test_the_manifest_of_something_else_is_never_replaced(tmp_path):
    (tmp_path / "manifest.json").write_text('{"shards": 3}')
    with pytest.raises(InputError, match="another folder"):
        report().save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]


def test_a_manifest_holds_digests_and_none_of_the_text(tmp_path):
    (tmp_path / "a.csv").write_text("secret")
    manifest = Manifest.of("x", {"file": tmp_path / "a.csv", "frame": RATES}, {"seed": 1})
    assert "secret" not in manifest.to_json() and "gout" not in manifest.to_json()
    assert json.loads(manifest.to_json())["inputs"]["file"]["sha256"].startswith("2bb80d53")


def test_mistakes_are_named(tmp_path, monkeypatch):
    with pytest.raises(NotFoundError, match="There are: rates"):
        report().table("rate")
    with pytest.raises(InputError, match=r"\.csv, \.tex"):
        TABLE.save(tmp_path / "a.xlsx")
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    figure = bars("A", RATES, "issue", "rate")
    assert "peerwell[notebook]" in figure._repr_html_()
    with pytest.raises(MissingExtraError):
        figure.save(tmp_path / "a.svg")


def test_a_long_table_continues_on_further_pages_under_one_number():
    latex = Table("Counts", pl.DataFrame({"n": range(70)})).to_latex()
    assert [line for line in latex.splitlines() if line[0].isdigit()] == [
        rf"{n} \\" for n in range(70)
    ]
    assert latex.count(r"\begin{table}") == 3
    assert latex.count(r"\addtocounter{table}{-1}\caption{Counts (continued)}") == 2
