"""Searching, training, reviewing and exporting, in a real browser."""

import csv
import re

from app.cards import FIRST, NAMES, ONSETS, row, truth_at, write_detections
from app.client import MODEL, until
from app.test_labelling import HEARD, drag, press
from playwright.sync_api import expect

import earmark
from earmark.app.calls import CALLS, tasks

UNNAMED = """() => [...document.querySelectorAll("a, button, input, select, canvas, img, progress")]
    .filter((each) => each.checkVisibility() && !each.closest("[aria-hidden]") && !each.matches("img[alt]"))
    .filter((each) => !(each.ariaLabel || each.labels?.[0]?.innerText || each.innerText).trim())
    .map((each) => each.outerHTML)"""
TOO_WIDE = "[...document.querySelectorAll('html, main, aside')].some((each) => each.scrollWidth > each.clientWidth)"


def turned(page, call, action):
    """Do what brings a page of clips, and return its rows once they are shown."""
    with page.expect_response(f"**/api/{call}") as response:
        action()
    rows = response.value.json()
    expect(page.locator(".grid")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".tile")).to_have_count(len(rows))
    return rows


def shown(page):
    return page.locator(".tile .caption").evaluate_all("all => all.map((each) => each.title.split(',')[0])")


def heard(each):
    return truth_at((each["onset"] + each["offset"]) / 2)


def answer_truly(page, rows):
    press(page, *("y" if heard(each) == each["label"] else "n" for each in rows))


def table(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def train_briefly(session, effort: float):
    tasks.train(session, 0.01)


def assert_usable(page):
    assert page.evaluate(UNNAMED) == []
    assert not page.evaluate(TOO_WIDE)


def test_a_selection_finds_more_like_it_and_each_page_follows_the_answers(app, visit):
    page = visit(app, f"listen?name={FIRST}")
    page.evaluate(HEARD)
    drag(page, (1, 3200), (2, 1000))
    assert_usable(page)
    page.get_by_label("Class", exact=True).fill("whistle")
    first = turned(page, "search", page.get_by_role("button", name="Find more like it").click)
    assert [heard(each) for each in first] == ["whistle"] * 12
    assert_usable(page)

    press(page, "y", "u", "s")
    expect(page.get_by_role("dialog")).to_contain_text(first[2]["filename"])
    press(page, "n")
    expect(page.locator(".tile").nth(3)).to_be_focused()
    press(page, "o", *"bell", "Enter")
    expect(page.locator(".tile").nth(4)).to_be_focused()
    press(page, "Shift+Y")
    expect(page.locator(".badge")).to_have_text(["✓ Yes", "? Unsure", "✕ No", "→ bell", *["✓ Yes"] * 8])
    assert page.evaluate("heard.length")
    press(page, "Control+z")
    expect(page.get_by_text("4 of 12")).to_be_visible()
    assert sorted(each[1:] for each in app.saved()) == [
        ("bell", "yes"),
        *(("whistle", verdict) for verdict in ("no", "no", "unsure", "yes", "yes")),
    ]

    press(page, "Control+y")
    expect(page.get_by_text("12 of 12")).to_be_visible()
    before = shown(page)
    press(page, "Enter")
    expect(page.get_by_text(re.compile(r"^0 of \d+$"))).to_be_visible()
    second = shown(page)
    assert {*before}.isdisjoint(second)
    page.get_by_label("Most to learn from").check()
    until(lambda: shown(page) not in ([], second))


def test_the_next_page_is_ranked_ahead_and_is_used_only_if_it_has_nearly_every_answer(app, visit):
    app.add(row(1))
    page, held = visit(app, "classes"), []
    page.route("**/api/state", lambda route: route.fulfill(json=app.call("state") | {"indexed": True}))
    page.route("**/api/search", lambda route: held.append(route))

    def asked():
        until(lambda: page.wait_for_timeout(1) or held)
        return held.pop(0)

    def ranked(request, name):
        request.fulfill(json=[row(at, verdict="", name=name, confidence=0.5, band=None) for at in range(2, 14)])

    def expect_page_of(name):
        expect(page.locator(".tile").first).to_have_attribute("aria-label", re.compile(f"^{name}"))

    with page.expect_response("**/api/state"):
        page.wait_for_timeout(1)
    page.get_by_role("link", name="Find more whistle").click()
    ranked(asked(), NAMES[1])
    ahead = asked()
    assert len(ahead.request.post_data_json["skip"]) == 12
    ranked(ahead, NAMES[2])
    press(page, "y")
    too_late = asked()
    press(page, "Enter")
    expect_page_of(NAMES[2])
    ranked(too_late, NAMES[0])

    ranked(asked(), NAMES[3])
    press(page, "Shift+N")
    with_every_answer = asked()
    press(page, "Enter")
    ranked(with_every_answer, NAMES[4])
    expect_page_of(NAMES[4])


def test_naming_a_group_labels_only_the_clips_that_were_ticked(app, visit):
    page = visit(app, "explore")
    page.get_by_role("button", name="Group the sounds").click()
    page.get_by_role("button", name="Name group 1", exact=True).wait_for()
    assert_usable(page)
    assert app.saved() == []
    page.get_by_role("button", name="Name group 1", exact=True).click()
    page.get_by_label("Clip 1").uncheck()
    page.get_by_label("Class", exact=True).fill("mine")
    assert turned(page, "search", lambda: press(page, "Enter"))
    examples = next(each for each in app.call("groups") if each["name"] == "group-01")["examples"][1:6]
    assert app.saved() == sorted((each["onset"], "mine", "yes") for each in examples)


def test_another_tools_detections_are_reviewed_and_become_results(app, visit, tmp_path):
    page = visit(app, "review")
    page.get_by_role("button", name="Bring in detections").click()
    page.get_by_label("Tables of detections").set_input_files(write_detections(tmp_path / "other.csv"))
    sample = turned(page, "queue", page.get_by_role("button", name="Bring in", exact=True).click)
    assert app.saved() == []
    assert {heard(each) for each in sample} == {"whistle", "hum"}
    expect(page.get_by_role("link", name="Next Check some detections")).to_be_visible()
    assert_usable(page)

    scores = [
        [each["confidence"] for each in turned(page, "queue", page.get_by_label(name, exact=True).check)]
        for name in ("Doubtful", "All")
    ]
    assert max(scores[0]) < 0.5 < 0.6 < min(scores[1])
    best = turned(page, "queue", page.get_by_label("Best by site and day").check)
    assert sorted(each["filename"] for each in best) == NAMES
    rows = turned(page, "queue", page.get_by_label("Across scores").check)
    while rows:
        answer_truly(page, rows)
        rows = turned(page, "queue", lambda: press(page, "Enter"))
    expect(page.get_by_text("This queue is finished")).to_be_visible()
    expect(page.get_by_role("region", name="Precision")).to_contain_text(re.compile("40 of 40Precision60% exactly"))
    page.get_by_role("button", name="Use for results").click()
    expect(page.get_by_role("button", name="in use")).to_be_visible()

    page.get_by_role("link", name="Next Make the summary").click()
    expect(page.get_by_text("Only detections above these scores count: whistle 0.")).to_be_visible()
    page.get_by_label("Detection history").select_option("whistle")
    page.get_by_role("button", name="Summarise").click()
    assert [(each["events"], each["confirmed"]) for each in table(page, "summary.csv")] == [("3", "3")] * len(NAMES)
    assert [*table(page, "history-whistle.csv")[1].values()] == ["south", "1", "1", "NA", "NA", "1"]
    assert len(table(page, "events.csv")) == 3 * len(NAMES)
    expect(page.get_by_role("img", name="north")).not_to_have_js_property("naturalWidth", 0)

    page.get_by_label("Sound levels").check()
    page.get_by_role("button", name="Calibrate").click()
    page.get_by_label("A known full scale").check()
    page.get_by_label("dB re 20").fill("100")
    press(page, "Enter")
    page.get_by_role("button", name="Measure levels").click()
    assert {each["source"] for each in table(page, "levels.csv")} == {"total", "whistle", "residual"}
    expect(page.get_by_text("Levels are in dB re 20 µPa").first).to_be_visible()
    assert_usable(page)
    page.get_by_label("Report").check()
    page.get_by_label("Title").fill("<b>Owls</b>")
    page.get_by_role("button", name="Write the report").click()
    with page.expect_popup() as report:
        page.get_by_role("link", name="Open the report").click()
    expect(report.value.get_by_role("heading", level=1)).to_have_text("<b>Owls</b>")
    assert_usable(page)
    app.add(row(1, verdict="no"))
    expect(page.get_by_text("have changed since this was made")).to_be_visible()


def test_a_model_is_run_then_another_is_trained_compared_and_put_aside(app, visit, monkeypatch):
    page = visit(app, "models")
    page.get_by_role("button", name="Bring in a model").click()
    page.get_by_label("Model file").set_input_files(MODEL)
    page.get_by_role("button", name="Bring in", exact=True).click()
    page.get_by_role("button", name="Run over the card").click()
    page.get_by_role("button", name="Run again").wait_for()
    found = earmark.read_events(app.project / "detections" / "conv.tsv")
    assert found == earmark.detect(MODEL, app.call("state")["card"]["path"], jobs=1).results

    # In halves, so that the one recording that is held back has enough whistles for a test.
    halves = [(at + half, label) for label in ONSETS for at in ONSETS[label] for half in (0, 0.55)]
    for name in NAMES:
        app.add(
            row(0, "", "checked", name, offset=16),
            *(row(at, label, name=name, offset=at + 0.45) for at, label in halves),
        )
    page.get_by_role("button", name="Train a model").click()
    page.get_by_role("link", name="Listen", exact=True).click()
    drag(page, (2.5, 3000), (3.5, 1000))
    page.get_by_role("button", name="Cancel training").click()
    assert app.finished("train")["state"] == "cancelled"

    with (app.project / "labels.tsv").open("a") as file:
        file.write("deleted.wav\t1\t2\thum\tyes\n")
    monkeypatch.setitem(CALLS, "train", train_briefly)
    page.get_by_role("link", name="Models", exact=True).click()
    page.get_by_role("button", name="Train a model").click()
    expect(page.get_by_role("progressbar", name="Training")).to_have_count(2)
    assert app.finished("train")["state"] == "done"
    assert "not on this card were left out: 1 of 89" in app.finished("train")["notices"][0]
    comparison = page.get_by_role("region", name="model-1, compared with conv")
    expect(comparison.get_by_role("row").last).to_contain_text(re.compile(r"whistle.*\d+% (same as|[▲▼] from) \d+%"))
    assert_usable(page)
    page.get_by_role("button", name="Use conv").click()
    comparison = page.get_by_role("region", name="conv, compared with model-1")
    expect(comparison.get_by_role("row", name="whistle").first).to_contain_text("48 of 48")
    assert app.call("state")["settings"]["model"] == "conv"


def test_clips_with_no_band_are_shown_up_to_just_above_the_boxes_of_their_class(serve, card, visit, tmp_path):
    app = serve(card, events=write_detections(tmp_path / "other.csv"))
    app.add(row(1, band=[500, 1200]))
    page = visit(app, "review")
    expect(page.locator(".tile .scale").first).to_contain_text(re.compile("^0.2 kHz"))
    page.get_by_label("Frequencies to show").select_option("Whole band")
    expect(page.locator(".tile .scale").first).to_contain_text(re.compile("^0.4 kHz"))


def test_detections_are_on_the_spectrogram_until_they_are_answered_there(serve, card, visit, tmp_path):
    app = serve(card, events=write_detections(tmp_path / "other.csv"))
    page = visit(app, "listen?name=gone.wav")
    page.get_by_role("link", name="Choose a recording").click()
    page.get_by_role("link", name=FIRST).click()
    expect(detected := page.get_by_role("button", name="Detected")).to_have_count(5)
    detected.nth(1).click()
    page.get_by_role("button", name="Wrong").click()
    expect(detected).to_have_count(4)
    assert app.saved() == [(4, "whistle", "no")]
    assert [each["onset"] for each in app.call("events", name=FIRST, start=10.5, stop=11)["detections"]] == [10]


def test_a_task_that_fails_says_why(app, visit, tmp_path):
    (tmp_path / "other.csv").write_text("file,start,end,label,confidence\nelsewhere.wav,1,2,owl,0.5\n")
    page = visit(app, "review")
    app.call("bring_detections", batch=app.upload(tmp_path / "other.csv"))
    expect(page.get_by_role("main")).to_contain_text("such as elsewhere.wav, is on this card")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("main")).not_to_contain_text("failed")
    for number in "1345678":
        press(page, number)
        expect(page.locator("nav a").nth(int(number) - 1)).to_have_attribute("aria-current", "page")
        assert_usable(page)
