"""The pages in Chromium, under the site's real security policy."""

import json
import os
import shutil

import pytest
from builders import day_post
from playwright.sync_api import expect, sync_playwright

from peerwell.accounts.keys import Keys, Scope
from peerwell.web.rendering import address

MARKUP = """<img src=x id=planted>"'><b id=planted>{{ 7 * 7 }}"""
PAGES = [
    "/",
    "/overview",
    "/groups",
    address("/search", q=f"pump {MARKUP}"),
    address("/thread", id="t"),
    address("/member", id=MARKUP),
    address("/group", id=MARKUP),
    address("/document", collection="leaflets", id="d"),
    "/proof",
    "/data",
    "/import",
    "/settings",
    "/start?home=phpbb",
    "/staff",
    "/api",
    "/account",
]
WITHOUT_MARKUP = (
    "/overview",
    "/proof",
    "/data",
    "/import",
    "/settings",
    "/start?home=phpbb",
    "/api",
    "/account",
)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        arguments = ["--no-sandbox", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def forum(community, tmp_path):
    words = {"title": f"Pump {MARKUP}", "text": f"{MARKUP} pump {'long' * 40}"}
    rows = [day_post("t", MARKUP, 69, group=f"{MARKUP}|{'wide' * 20}", **words)]
    for day in range(0, 70, 5):
        rows.append(day_post(f"q{day}", f"member {day}", day, title="Sleep", group=MARKUP))
        rows.append(day_post(f"a{day}", "helper", day + 0.5, thread_id=f"q{day}", text="Rest"))
    community.add_posts(rows)
    (tmp_path / "library.jsonl").write_text(json.dumps({"id": "d", **words}))
    community.add_documents(tmp_path / "library.jsonl", "leaflets")


@pytest.fixture
def page(browser, forum, live_site):
    """A signed-in tab. An error in its console, or a request to another site, fails the test."""
    problems = []
    with browser.new_context(base_url=live_site.url) as context:
        tab = context.new_page()
        tab.on("console", lambda line: line.type in ("error", "warning") and problems.append(line))
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("request", lambda sent: sent.url.startswith(live_site.url) or problems.append(sent))
        tab.goto(live_site.sign_in_link())
        tab.wait_for_url("/")
        yield tab
    assert problems == []


def test_on_a_phone_text_stays_text_and_no_page_scrolls_sideways(page, community):
    Keys(community.database).add(MARKUP, list(Scope))
    page.set_viewport_size({"width": 340, "height": 700})
    for path in PAGES:
        assert page.goto(path).ok, path
        expect(page.locator(".chart svg")).to_have_count(page.locator(".chart").count())
        page.evaluate("document.querySelectorAll('details').forEach(item => item.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
        assert page.locator("#planted").count() == 0, path
        if path not in WITHOUT_MARKUP:
            assert MARKUP in page.inner_text("main"), path


def test_charts_are_drawn_and_follow_the_window(page):
    page.goto("/overview")
    expect(page.locator(".chart svg")).to_have_count(6)
    posts = page.locator(".chart").first
    bars = posts.locator(".mark-rect.role-mark path")
    expect(bars).to_have_count(10)
    expect(bars.last).to_have_attribute("opacity", "0.35")  # the week is not over
    expect(page.locator(".chart").nth(2).locator(".mark-symbol path")).to_have_count(6)
    page.set_viewport_size({"width": 400, "height": 700})
    expect(posts.locator("svg")).to_have_attribute("width", str(posts.bounding_box()["width"]))


def test_a_keyboard_gets_from_search_to_a_post(page):
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.get_by_role("link", name="Search").press("Enter")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("rest\n")
    page.locator("main h3 a").first.press("Enter")
    expect(page.locator(".card:target")).to_contain_text("Rest")


def test_a_menu_closes_on_a_click_elsewhere_and_leaves_the_other_links_working(page):
    menus, opened = page.locator("nav summary"), page.locator("nav details[open]")
    menus.first.click()
    expect(opened).to_have_count(1)
    page.mouse.click(5, 500)
    expect(opened).to_have_count(0)
    menus.first.click()
    menus.last.click()
    expect(opened.locator("summary")).to_have_text(menus.last.inner_text())
    page.get_by_role("link", name="Search").click()
    expect(page.get_by_role("searchbox")).to_be_visible()


def test_escape_closes_a_menu(page):
    heading = page.locator("nav summary").first
    heading.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    expect(page.locator("nav details[open]")).to_have_count(0)
    expect(heading).to_be_focused()


def test_no_column_of_groups_is_out_of_sight_on_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto("/groups")
    assert page.locator(".table-scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_second_click_decides_nothing_more(page, community):
    crises = [day_post(name, name, 69, text="I want to kill myself.") for name in ("ann", "bo")]
    community.add_posts(crises)
    page.goto("/review")
    handled = page.get_by_role("button", name="Handled")
    handled.first.click()
    expect(handled).to_have_count(1)
    pause = "document.getAnimations().forEach(it => { it.pause(); it.currentTime = 500; })"
    page.reload()
    page.evaluate(pause)  # half a second after the page came, however slow the machine
    handled.click(force=True)
    page.evaluate("document.getAnimations().forEach(it => it.finish())")
    page.get_by_role("button", name="Undo").click()
    expect(handled).to_have_count(2)
    assert sum(len(flag.decisions) for flag in community.safety.flags().items) == 2


def test_the_second_half_of_a_double_click_presses_no_button(page, community):
    page.get_by_role("button", name="Ask them").first.click()
    page.get_by_role("button", name="Copy the message").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_load_state("networkidle")
    assert community.database.value("SELECT count(*) FROM help_requests") == 0
