"""What the user must say of a card or a file: its channel, its times, its calibration and its encoding."""

import shutil

import numpy as np
import pytest
import soundfile
from app.cards import FIRST, NAMES, SECONDS, row, write_card
from app.client import MODEL, until
from app.test_labelling import press
from app.test_loop import assert_usable, table
from app.test_sound import RATE, tone
from playwright.sync_api import expect

import earmark
from earmark.app.project import Project, ProjectSettings
from earmark.app.wording import worded


def test_a_channel_and_a_pattern_of_names_reach_the_pictures_and_the_jobs(serve, visit, tmp_path):
    (card := tmp_path / "card").mkdir()
    name = "pond_03-05-24_0630.wav"
    soundfile.write(card / name, np.column_stack([0.1 * tone(1000, 2), 0.01 * tone(3000, 2)]), RATE)
    soundfile.write(card / "pond_04-05-24_0630.wav", 0.1 * tone(1000, 2), RATE)
    app = serve(card, model=MODEL)

    def loudest_hz():
        levels, facts = app.array("picture", np.uint8, name=name, start=0, stop=2, low=0, high=8000, width=4, height=80)
        return np.interp((levels.argmax() // facts["columns"] + 0.5) / facts["rows"], [0, 1], [facts["high"], 0])

    assert loudest_hz() == pytest.approx(1000, abs=150)
    page = visit(app)
    page.get_by_role("button", name="Read it from the names").click()
    page.get_by_label("Pattern").fill("%Y%m%d")
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"fits no recording's name, such as {name}")
    page.get_by_label("Pattern").fill("%d-%m-%y_%H%M")
    page.get_by_label("Channel").select_option("2")
    assert_usable(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row").last).to_contain_text(f"{name}3 May 2024, 06:30")
    expect(page.get_by_text("1 file cannot be read")).to_be_visible()
    assert loudest_hz() == pytest.approx(3000, abs=150)

    app.call("detect")
    assert app.finished("detect")["state"] == "done"
    (analysed,) = earmark.outputs.read_record(app.project / "detections" / "conv.tsv").recordings
    assert (analysed.channel, analysed.start_time.isoformat()) == (2, "2024-05-03T06:30:00")


def test_a_calibrators_tone_sets_the_levels_and_is_not_measured_itself(serve, visit, tmp_path):
    for name, amplitude in {"north/tone.wav": 0.5, "north/a.wav": 0.05, "south/a.wav": 0.05}.items():
        (tmp_path / "card" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / "card" / name, amplitude * tone(1000, 3), RATE)
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 3 * RATE), RATE)
    page = visit(app := serve(tmp_path / "card"), "results?kind=levels")
    expect(page.get_by_text("Not calibrated")).to_be_visible()

    def calibrate(file, level, site):
        page.get_by_label("Its recording").set_input_files(file)
        page.get_by_label("Its level").fill(level)
        page.get_by_role("dialog").get_by_role("combobox").select_option(site)
        page.get_by_role("button", name="Calibrate", exact=True).click()

    page.get_by_role("button", name="Calibrate").click()
    calibrate(tmp_path / "hiss.wav", "94", "")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("hiss.wav: is not a calibrator's tone")
    assert_usable(page)
    calibrate(tmp_path / "card" / "north" / "tone.wav", "94", "")
    expect(page.get_by_text("Every site: full scale is 103.03 dB, from 94 dB in tone.wav")).to_be_visible()
    page.get_by_role("button", name="Calibrate").click()
    calibrate(tmp_path / "card" / "north" / "tone.wav", "114", "south")
    expect(page.get_by_text("south: full scale is 123.03 dB")).to_be_visible()
    assert app.saved() == [(0, "ignore", "yes")]
    assert not [*app.project.glob(".uploads/*")]

    page.get_by_role("button", name="Measure levels").click()
    levels = {each["site"]: float(each["LAeq"]) for each in table(page, "totals.csv")}
    assert levels == pytest.approx({"north": 74, "south": 94}, abs=0.1)
    page.get_by_role("button", name="Remove the calibration of south").click()
    expect(page.get_by_text("have changed since this was made")).to_be_visible()


def test_the_encoding_of_labels_and_detections_can_be_stated(app, visit, tmp_path):
    (labels := tmp_path / "20240503_060000.txt").write_text("1\t2\tчиж\n", "cp1251")
    page = visit(app, "classes")
    page.get_by_role("button", name="Bring in labels").click()
    page.get_by_label("Label files").set_input_files(labels)
    page.get_by_label("Encoding").select_option("Cyrillic")
    page.get_by_role("button", name="Bring in", exact=True).click()
    expect(page.get_by_role("link", name="чиж", exact=True)).to_be_visible()

    (guesses := tmp_path / "guesses.csv").write_text(
        f"file,start,end,label,confidence\n{FIRST},1,2,čáp,0.5\n", "cp1250"
    )
    for encoding, label in {"cp1252": "èáp", "cp1250": "čáp"}.items():
        app.call("bring_detections", batch=app.upload(guesses), encoding=encoding)
        assert app.finished("detections")["state"] == "done"
        assert until(lambda: app.call("state")["detections"])["classes"] == [{"label": label, "count": 1}]


def test_a_persons_own_labels_make_a_summary_and_a_report_with_no_model(serve, tmp_path):
    app = serve(write_card(tmp_path / "card"))
    app.add(row(1), row(7), row(1, name=NAMES[-1]), row(4, verdict="no"), row(0, "", "checked", offset=SECONDS))
    for kind in ("summary", "report"):
        app.call("make_result", kind=kind, source="labels")
        assert app.finished(kind)["state"] == "done"
    assert app.call("result", name="summary/totals.csv")["rows"] == [
        ["north", "whistle", "2", "2", "2.0", "1", "5"],
        ["south", "whistle", "1", "1", "1.0", "1", "3"],
    ]
    report = (app.project / "results" / "report" / "report.html").read_text("utf-8")
    assert "These are labels" in report
    assert "None of these detections" not in report
    shutil.rmtree(tmp_path / "card")
    assert "plugged in" in app.post("make_result", kind="summary", source="labels").text


def test_messages_name_the_pages_controls_and_not_a_commands_options(tmp_path):
    project = Project(tmp_path / "survey", ProjectSettings(str(tmp_path / "card")))
    said = {
        f"{project.imports / '0123abcd' / 'a.csv'}: has no labels; try --overwrite": "a.csv: has no labels",
        "--timezone: there is no zone Mars": "the time zone: there is no zone Mars",
        f"{project.audio / 'a--b.wav'}: is empty; copy it again": "a--b.wav: is empty; copy it again",
    }
    assert {message: worded(message, project) for message in said} == said
