"""Seeing the card, listening and labelling, in a real browser."""

import errno
import os
import re
import shutil

import pytest
import soundfile
from app.cards import FIRST, NAMES, SECONDS, row, write_card
from app.client import until
from app.test_sound import tone
from playwright.sync_api import expect

LISTEN = f"listen?name={FIRST}"
HEARD = """() => {
    window.heard = [];
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (when) {
        heard.push([this.buffer.duration, this.buffer.getChannelData(0).reduce((a, b) => Math.max(a, b))]);
        start.call(this, when);
    };
}"""


def point(page, seconds, hertz):
    """Return where a time and frequency are on the screen, while the whole recording is in view."""
    expect(canvas := page.get_by_role("application")).to_have_attribute("aria-busy", "false")
    box = canvas.bounding_box()
    return box["x"] + 46 + (box["width"] - 56) * seconds / SECONDS, box["y"] + 10 + (box["height"] - 36) * (
        1 - hertz / 4000
    )


def drag(page, start, end):
    page.mouse.move(*point(page, *start))
    page.mouse.down()
    page.mouse.move(*point(page, *end), steps=2)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def boxes(app):
    return [
        (each.label, round(each.onset, 1), round(each.offset, 1), *(round(hz, -2) for hz in each.band_hz or ()))
        for each in app.rows()
    ]


def test_the_card_shows_sites_days_and_gaps_and_leads_to_a_recording(app, visit):
    page = visit(app)
    expect(page.get_by_role("button", name=re.compile("^north, "))).to_have_count(5)
    expect(page.get_by_title("nothing recorded")).to_have_count(2)
    expect(page.get_by_text("south: from 2 May 2024, 06:00 to 5 May 2024, 06:00")).to_be_visible()
    expect(page.get_by_role("link", name="Next Find one example")).to_be_visible()
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Count days and hours in").fill("America/Los_Angeles")
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("state no zone")
    page.get_by_label("clocks were set to").fill("UTC")
    press(page, "Enter")
    page.get_by_role("button", name="south, 4 May 2024").click()
    expect(page.get_by_role("row")).to_have_count(2)
    page.get_by_role("link", name=NAMES[-1]).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(NAMES[-1])


def test_a_label_is_drawn_moved_resized_renamed_deleted_and_brought_back(app, visit):
    page = visit(app, LISTEN)
    drag(page, (1, 3000), (3, 1000))
    press(page, "Enter", *"owl", "Enter")
    until(lambda: boxes(app) == [("owl", 1, 3, 1000, 3000)])
    drag(page, (2, 2000), (6, 1500))
    until(lambda: boxes(app) == [("owl", 5, 7, 500, 2500)])
    drag(page, (7, 2500), (9, 3500))
    until(lambda: boxes(app) == [("owl", 5, 9, 500, 3500)])
    press(page, "Escape")
    page.mouse.click(*point(page, 6, 2000))
    press(page, "Enter", *"fox", "Enter")
    until(lambda: boxes(app) == [("fox", 5, 9, 500, 3500)])
    press(page, "Delete")
    until(lambda: boxes(app) == [])
    press(page, "Control+z", "Control+z")
    until(lambda: boxes(app) == [("owl", 5, 9, 500, 3500)])
    press(page, "Control+y")
    until(lambda: boxes(app) == [("fox", 5, 9, 500, 3500)])
    page.reload()
    expect(page.get_by_role("region", name="Events in view").get_by_role("button")).to_contain_text(["fox"])


def test_labelling_and_checking_need_no_mouse(app, visit):
    page = visit(app, LISTEN)
    expect(page.get_by_role("application")).to_be_focused()
    press(page, *["ArrowRight"] * 5, "i", *["ArrowRight"] * 10, "o", "Enter", *"owl", "Enter")
    until(lambda: boxes(app) == [("owl", 0.8, 2.4)])
    page.get_by_label("High (Hz)").fill("2000")
    press(page, "Tab")
    until(lambda: boxes(app) == [("owl", 0.8, 2.4, 0, 2000)])
    page.get_by_role("application").press("Escape")
    page.get_by_role("button", name="Mark as checked").press("Enter")
    page.get_by_label("Every class").press("Space")
    press(page, "Tab", "Space", "Tab", "Tab", "Enter")
    until(lambda: app.saved() == [(0, "owl", "checked"), (0.8, "owl", "yes")])
    page.get_by_role("button", name="Mark as checked").press("Enter")
    press(page, "Enter")
    until(lambda: (0, "", "checked") in app.saved())


def test_the_spectrogram_zooms_pans_and_changes_contrast(app, visit):
    page, asked = visit(app, LISTEN), []
    page.on("request", lambda request: request.url.endswith("picture") and asked.append(request.post_data_json))

    def shows(*view):
        def is_shown():
            page.wait_for_timeout(10)
            return asked and [asked[-1][edge] for edge in ("start", "stop", "low", "high")] == pytest.approx(
                view, abs=0.1
            )

        until(is_shown)

    point(page, 0, 0)
    press(page, "+", "Shift+ArrowUp")
    shows(4, 12, 0, 2000)
    press(page, "Shift+ArrowRight", "ArrowUp")
    shows(8, 16, 400, 2400)
    press(page, "0")
    page.mouse.move(*point(page, 4, 2000))
    page.mouse.wheel(0, -231)
    shows(2, 10, 0, 4000)
    page.keyboard.down("Shift")
    drag(page, (8, 2000), (4, 2000))
    shows(4, 12, 0, 4000)
    light = "canvas => canvas.getContext('2d').getImageData(60, 20, 600, 200).data.reduce((a, b) => a + b)"
    before = page.get_by_role("application").evaluate(light)
    page.get_by_label("Contrast").fill("-1")
    until(lambda: page.get_by_role("application").evaluate(light) > 1.05 * before)

    page.get_by_role("button", name="Zoom in in frequency").click()
    shows(4, 12, 0, 2000)
    page.get_by_role("button", name="Next recording").click()
    shows(0, 16, 0, 2000)
    expect(page.get_by_label("Contrast")).to_have_value("-1")


def test_a_faint_bat_is_played_loud_and_slow(serve, visit, tmp_path):
    soundfile.write(path := tmp_path / "bat.wav", 0.002 * tone(45_000, 1, 250_000), 250_000)
    page = visit(serve(path), "listen?onset=0.2&offset=0.7")
    page.evaluate(HEARD)
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_text("10× slower")).to_be_visible()  # noqa: RUF001
    assert page.evaluate("heard") == [pytest.approx([5, 0.7], abs=0.01)]


def test_classes_are_brought_in_merged_and_deleted_and_their_names_stay_text(app, visit, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    (track := tmp_path / "20240503_060000.txt").write_text(f"1\t2\twhistle\n7\t8\t{markup}\n")
    page = visit(app, "classes")
    expect(page.get_by_text("No classes yet")).to_be_visible()
    page.get_by_role("button", name="Bring in labels").click()
    page.get_by_label("Label files").set_input_files(track)
    page.get_by_role("button", name="Bring in", exact=True).click()
    page.get_by_role("button", name=f"Rename or merge {markup}").click()
    assert page.locator("main img, dialog img").count() == 0
    assert {each.filename for each in app.rows()} == {NAMES[2]}
    press(page, *"Whistle", "Enter")
    until(lambda: app.saved() == [(0, "", "checked"), (1, "whistle", "yes"), (7, "whistle", "yes")])
    page.get_by_role("button", name="Delete whistle").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    until(lambda: app.saved() == [(0, "", "checked")])
    page.get_by_role("button", name="Undo deleting whistle").click()
    expect(page.get_by_role("row").last).to_contain_text("whistle2")


def test_two_tabs_and_a_spreadsheet_see_each_others_answers(app, visit):
    app.add(row(1), row(7), row(13))
    first, second = (visit(app, "search?by=labelled") for _ in "ab")
    expect(first.locator(".tile")).to_have_count(3)
    expect(second.locator(".tile")).to_have_count(3)
    opened = (app.project / "labels.tsv").read_text()
    press(first, "n")
    press(second, "ArrowRight", "u")
    for page in (first, second):
        expect(page.locator(".badge")).to_have_text(["✕ No", "? Unsure", "✓ Yes"])
    (app.project / "labels.tsv").write_text(opened.replace("whistle", "bell", 1))
    expect(first.get_by_text("Took up the changes")).to_be_visible()
    assert app.saved() == [(1, "bell", "yes"), (7, "whistle", "unsure"), (13, "whistle", "no")]


def test_a_failed_save_is_shown_and_is_saved_once_there_is_room(app, serve, visit, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    app.add(row(1), row(7))
    page = visit(app, "search?by=labelled")
    expect(page.locator(".tile")).to_have_count(2)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        press(page, "n", "u")
        expect(page.get_by_role("alert")).to_contain_text(re.compile("2 changes are not saved.*No space left"))
        expect(page.locator(".badge")).to_have_text(["✕ No · not saved", "? Unsure · not saved"])
        assert app.saved() == [(1, "whistle", "yes"), (7, "whistle", "yes")]
    expect(page.get_by_text("All saved")).to_be_visible()
    assert app.saved() == [(1, "whistle", "unsure"), (7, "whistle", "no")]
    serve.stop()
    expect(page.get_by_role("alert")).to_contain_text("earmark is not running")


def test_a_card_that_has_moved_is_found_again(serve, visit, tmp_path):
    page = visit(serve(card := write_card(tmp_path / "card")), LISTEN)
    point(page, 0, 0)
    shutil.move(card, tmp_path / "moved")
    expect(page.get_by_text("Is the card plugged in?")).to_be_visible()
    page.get_by_role("button", name="Find them").click()
    page.get_by_label("Folder").fill(str(tmp_path / "moved"))
    press(page, "Enter")
    expect(page.get_by_text("recordings are not there")).to_have_count(0)
