"""The report in headless Chromium."""

from contextlib import closing

import pytest

from chromium import PROGRAM, Chromium
from invented import fill
from scratch import git
from tausik.reporting.page import write_report

pytestmark = pytest.mark.skipif(PROGRAM is None, reason="there is no chromium on PATH")
HOSTILE = "<script>alert(1)</script>"
SECTIONS = ("overview", "board", "tests", "findings", "memory")
FINDINGS = [
    {"code": "unused", "severity": "warn", "path": "old.py", "line": None, "message": HOSTILE, "fix": "Delete it."},
    {"code": "dead-link", "severity": "block", "path": "README.md", "line": 7, "message": "gone", "fix": HOSTILE},
]
FOCUSED = "document.activeElement.textContent"
IS_OPEN = "document.querySelector('dialog').open"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with closing(Chromium(tmp_path_factory.mktemp("profile"))) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """Whatever a test does, the page raises no error, breaks no policy and asks for nothing but itself."""
    yield chromium
    assert chromium.seen("Runtime.exceptionThrown") == chromium.seen("Log.entryAdded") == []
    requested = [event["request"]["url"] for event in chromium.seen("Network.requestWillBeSent")]
    assert [url for url in requested[1:] if not url.startswith("data:")] == []


@pytest.fixture(scope="module")
def file(proven_once, tmp_path_factory):
    return write_report(proven_once, tmp_path_factory.mktemp("page") / "page.html", FINDINGS, [HOSTILE]).file


@pytest.fixture
def page(browser, file):
    browser.open(file)
    return browser


def visit(browser, section):
    browser.click(f"nav a[href='#{section}']")
    return browser.texts("main")[0]


def test_the_board_is_filtered_and_a_receipt_opened_by_keyboard_alone(page):
    page.press("Tab", "Tab", "Tab", "Enter")
    assert page.texts(".card b") == ["Tax on books", HOSTILE]
    page.press("/", "ArrowDown", "ArrowRight", "ArrowLeft")
    assert page.value(FOCUSED).startswith("Tax on books")
    page.press("/")
    page.type("TEST_FEE 599")
    assert (page.texts(".card b"), page.texts(".tally")) == ([HOSTILE], ["1 of 2 tasks"])
    page.press("ArrowDown", "Enter")
    assert page.value(IS_OPEN)
    assert page.texts("dialog .seal b") == ["Receipt verified, for this very content"]
    assert page.texts("dialog .evidence code") == ["tests/test_shipping.py::test_fee"]
    assert page.texts("dialog .criteria .badge") == ["seen red", "checked by hand", "suite-shrank"]
    page.press("Escape")
    assert not page.value(IS_OPEN)
    assert page.value(FOCUSED).startswith(HOSTILE)
    page.press("Enter")
    assert page.value(IS_OPEN)


def test_a_cited_test_that_is_gone_is_marked_in_its_receipt(browser, proven):
    (proven / "tests/test_shipping.py").unlink()
    browser.open(write_report(proven, proven / ".tausik/page.html", [], []).file)
    assert "cited test is gone" in visit(browser, "board")
    browser.press("/")
    browser.type("test_fee")
    browser.press("ArrowDown", "Enter")
    assert "gone" in browser.texts("dialog .evidence .badge")


def test_markup_stays_text_everywhere(page):
    planted = "[document.scripts.length, document.querySelectorAll('img, [onerror]').length]"
    texts = []
    for section in SECTIONS:
        texts.append(visit(page, section))
        assert page.value(planted) == [2, 0]
    assert [HOSTILE in text for text in texts] == [True, True, False, True, False]
    page.click(".hits a[href$='memory-1']")
    page.click(".record a[href='#task/fee']")
    assert page.texts("dialog h2") == [HOSTILE]
    assert "</script><!--<img src=x onerror=alert(2)>$data" in page.texts("dialog .prose")
    assert page.value(planted) == [2, 0]


def test_the_policy_lets_nothing_be_loaded(page, tmp_path):
    (tmp_path / "dot.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg'/>")
    attempt = f"""new Promise((done) => {{
        addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
        Object.assign(new Image(), {{ src: "{(tmp_path / "dot.svg").as_uri()}", onload: () => done("loaded") }});
    }})"""
    assert page.value(attempt) == "img-src"
    assert page.value("document.querySelector('[http-equiv]').content").startswith("default-src 'none';")
    page.events.clear()


def test_a_concern_leads_to_its_tasks_and_the_lists_say_what_was_found(page):
    page.click(".concern[href='#board/waiver']")
    assert page.texts(".card b") == [HOSTILE]
    visit(page, "tests")
    assert [test.partition("::")[2] for test in page.texts(".row code")] == ["test_days", "test_food", "test_other"]
    visit(page, "findings")
    assert (page.texts(".finding code"), page.texts(".row")) == (["README.md:7", "old.py"], [HOSTILE])


def test_memory_is_searched_and_its_graph_followed(browser, file):
    browser.open(file, "#memory")
    browser.press("/")
    browser.type("емкость")
    assert browser.texts(".hits b") == ["Keep whole cents"]
    browser.press("ArrowDown", "Enter")
    assert browser.texts(".graph .kind, .graph .edge") == ["caused by", "decision #1", "gotcha #1"]
    browser.value("document.querySelector('.node:not(.chosen)').focus()")
    browser.press("Enter")
    assert browser.value(FOCUSED).startswith("Fees drift")


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def is_dark():
        return page.value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    page.prefer("dark")
    assert is_dark()
    page.prefer("light")
    assert not is_dark()
    page.click("#theme")
    assert is_dark()


def test_an_empty_project_says_what_was_not_measured(browser, project):
    browser.open(write_report(project.root, project.root / "page.html", None).file, "#task/%")
    assert browser.texts(".unmeasured") == ["not measured"] * 9
    texts = {section: visit(browser, section) for section in SECTIONS}
    assert (texts["findings"], texts["tests"].count("Not measured")) == ("The repository was not examined.", 3)


def test_a_large_project_is_drawn_a_page_at_a_time_and_searched_whole(browser, project):
    git(project.root, "init")
    fill(project.root, tasks=1_500, memories=5_000, runs=2, test_files=20)
    browser.open(write_report(project.root, project.root / ".tausik/report.html", []).file)
    assert browser.texts(".verdict h2") == ["1,350 of 1,350 done tasks have a verified receipt"]
    for section in SECTIONS:
        visit(browser, section)
        assert browser.value("document.querySelectorAll('main *').length") < 2_000
    browser.press("/")
    browser.type("#4321")
    assert browser.texts(".tally") == ["1 of 5,000 records"]
    visit(browser, "board")
    browser.click(".done .more")
    assert len(browser.texts(".done .card")) == 50
    browser.press("/")
    browser.type("tax-1004")
    assert browser.texts(".tally") == ["1 of 1,500 tasks"]
