"""The page as a person uses it, in headless Chromium."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from sidelight.retrieval.index import Index
from tests import studio

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
HAND_OVER = """([kind, bytes]) => {
    const files = new DataTransfer();
    files.items.add(new File([new Uint8Array(bytes)], "photo.png"));
    const [Event, field] = kind === "drop" ? [DragEvent, "dataTransfer"] : [ClipboardEvent, "clipboardData"];
    document.body.dispatchEvent(new Event(kind, {bubbles: true, [field]: files}));
}"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
expect.set_options(timeout=60_000)  # The first query may have to compile.


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a server's page. Any script error, or request to another site, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []

    def open_page(client):
        home = str(client.base_url)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith((home, "data:")) or faults.append(request.url))
        page.goto(home)
        return page

    yield open_page
    page.close()
    assert faults == []


@pytest.fixture
def pair(tmp_path):
    return studio.save(studio.pair("rock", "weave"), tmp_path / "pair.png")


def best_match(page):
    return page.locator("#matches .name").first


def drag_across(page, start, end):
    box = page.locator("#frame").bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + box["height"] + 20, steps=3)
    page.mouse.up()


def test_upload_a_photo_and_drag_a_region(visit, serve, library, pair):
    (library / "rock.png").rename(library / "<b>x.png")
    page = visit(serve(studio.model()))
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a photo").click()
    chooser.value.set_files(pair)
    expect(page.locator("#matches .tile")).to_have_count(3)

    drag_across(page, 0.51, 1.05)
    expect(best_match(page)).to_have_text("weave.png")
    expect(page.locator("#label")).to_contain_text("weave")

    drag_across(page, 0.49, -0.02)
    expect(best_match(page)).to_have_text("<b>x.png")
    expect(page.locator("#label")).to_contain_text("rock")
    expect(page.locator("#verdict")).to_contain_text("likely the same surface")
    assert page.locator("b").count() == 0
    # The light is above and a little to the left, and an SVG's y runs down.
    x, y = (float(page.locator("#lamp").get_attribute(name)) for name in ("cx", "cy"))
    assert y < x < 0

    page.get_by_label("Show each surface").check()
    expect(page.locator("#overlay")).to_be_visible()
    assert {"rock", "weave"} <= set(page.locator("#legend .name").all_text_contents())


def test_drop_or_paste_a_photo(visit, serve, tmp_path):
    page = visit(serve())
    for way, kind in [("drop", "rock"), ("paste", "weave")]:
        page.evaluate(HAND_OVER, [way, list(studio.save(studio.photo(kind), tmp_path / "photo.png").read_bytes())])
        expect(best_match(page)).to_have_text(f"{kind}.png")
    assert page.locator("#surface").is_hidden()


def test_a_bad_upload_gets_a_message_in_place_of_the_old_results(visit, serve, pair):
    page = visit(serve())
    page.set_input_files("#file", pair)
    expect(page.locator("#results")).to_be_visible()
    page.set_input_files("#file", {"name": "<i>notes.png", "mimeType": "image/png", "buffer": b"notes"})
    expect(page.get_by_role("alert")).to_contain_text("<i>notes.png: not an image")
    assert page.locator("#results").is_hidden()


def test_the_keyboard_picks_a_photo_and_a_region(visit, serve):
    page = visit(serve())
    page.get_by_label("Filter the library").focus()
    expect(page.locator("#photos .tile")).to_have_count(3)
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#query-name")).to_have_text("rock.png")
    expect(page.locator("#verdict")).to_have_text("Nothing else in the library is close")

    page.get_by_role("button", name="Rescan").focus()
    for key in ("Tab", "ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    with page.expect_request("**/search?*region=38%2C48%2C106%2C96*"):
        page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Escape")
    assert page.locator("#region").is_hidden()


def test_a_large_library_has_pages_and_fits_a_phone(visit, serve, library):
    for number in range(62):
        shutil.copy(library / "rock.png", library / f"a-name-that-is-far-too-long-for-a-small-screen-{number}.png")
    page = visit(serve(studio.model()))
    page.set_viewport_size({"width": 320, "height": 640})
    expect(page.locator("#photos .tile")).to_have_count(60)
    page.get_by_label("Next page").click()
    expect(page.locator("#photos .tile")).to_have_count(5)
    page.locator("#photos .tile").first.click()
    expect(page.locator("#matches .tile")).to_have_count(12)
    expect(page.locator("#surface")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.get_by_label("Filter the library").fill("WEAVE")
    expect(page.locator("#photos .name")).to_have_text(["weave.png"])


def test_indexing_shows_its_progress(visit, serve, monkeypatch):
    update, go_on = Index.update, threading.Event()

    def held_update(index, *, progress, on_skip):
        progress(1, 3)
        go_on.wait(60)
        return update(index)

    monkeypatch.setattr(Index, "update", held_update)
    page = visit(serve(wait=False))
    expect(page.locator("#summary")).to_have_text("Indexing 1 of 3 photos")
    assert page.get_by_role("progressbar").is_visible()
    go_on.set()
    expect(page.locator("#photos .tile")).to_have_count(3)
    expect(page.get_by_role("progressbar")).to_be_hidden()
