import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import coref
from coref import Document, Event, Pronoun, Span

TEXT = "Rebels attacked. The attack killed two. It was <script>window.ran = 1</script><b>bad</b>."
EVENTS = [
    Event(7, 15, "Attack", 0, realis="Actual", score=0.9, participants={"agent": Span(0, 6)}),
    Event(21, 27, "Attack", 0),
    Event(28, 34, "<i>Die", 1),
]
DOCUMENT = Document(
    TEXT, '"><img src=x>', events=EVENTS, pronouns=[Pronoun(40, 42, Span(21, 27), 0)]
)


@pytest.fixture(scope="module")
def browser():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not path:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))

    def show(html):
        page.set_content("".join(html))
        return page

    yield show
    page.close()
    assert errors == []


def lit(page):
    return page.locator("mark.lit").all_text_contents()


@pytest.mark.parametrize(
    "html",
    [lambda: coref.render([DOCUMENT], "html"), DOCUMENT._repr_html_],
    ids=["page", "notebook"],
)
def test_text_stays_text_and_choosing_a_chain_lights_it_up(show, html):
    page = show(html())
    assert page.locator(".text").text_content() == TEXT and page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None
    page.locator(".chain .heading").first.click()
    assert lit(page) == ["attacked", "attack", "It"]
    assert all(
        word in page.locator(".chain.lit").text_content() for word in ("Actual", "Rebels", "0.90")
    )


def test_the_keyboard_is_enough(show):
    page = show(coref.render([DOCUMENT], "html"))
    while page.evaluate("document.activeElement.tagName") != "MARK":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    assert len(lit(page)) == 3 and page.locator("mark.current").text_content() == "attack"
    page.keyboard.press("Escape")
    assert lit(page) == []


def test_a_thousand_documents_and_chinese(show):
    chinese = Document("😀造成3人死亡。", "last", "zh", [Event(5, 7, "Life.Die", 0)])
    page = show(coref.render([*(replace(DOCUMENT, id=k) for k in range(999)), chinese], "html"))
    page.get_by_label("Filter documents").fill("死亡")
    page.wait_for_function("() => document.querySelectorAll('.document:not([hidden])').length == 1")
    page.locator(".document:not([hidden]) mark").click()
    assert lit(page) == ["死亡"]


def test_mistakes_against_gold_are_shown(show, run, tmp_path):
    found = replace(DOCUMENT, events=[EVENTS[0], replace(EVENTS[1], chain=5)], pronouns=[])
    for name, document in (("gold", DOCUMENT), ("found", found)):
        (tmp_path / f"{name}.jsonl").write_text("".join(coref.render([document], "jsonl")))
    assert (
        run(
            "score",
            tmp_path / "gold.jsonl",
            tmp_path / "found.jsonl",
            "--html",
            tmp_path / "a.html",
        ).status
        == 0
    )
    page = show((tmp_path / "a.html").read_text())
    assert "killed" in page.locator("mark.missed").all_text_contents()
    assert page.locator("mark.wrong").all_text_contents() == ["attack"]
