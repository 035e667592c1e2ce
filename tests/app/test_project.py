"""The project's folder: finding it, finding its card, and what survives a kill or a full disk."""

import json
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from app.cards import FIRST, NAMES, row, write_card
from app.client import MODEL, Client, until

from earmark.app.serving import running
from earmark.errors import InputError


@contextmanager
def command(card, project):
    arguments = [sys.executable, "-m", "earmark", "app", card, "--project", project, "--no-browser"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, Client(process.stdout.readline().strip(), project)
        finally:
            process.kill()


def test_a_kill_loses_no_saved_answer_and_leaves_no_task_running(card, tmp_path, serve):
    saved = []
    with command(card, tmp_path / "project") as (process, app):
        app.call("make_result", kind="levels", source="labels")
        children = psutil.Process(process.pid).children()

        def answer():
            with suppress(httpx.TransportError):
                while app.add(row(onset := len(saved) / 1000)):
                    saved.append(onset)

        (thread := threading.Thread(target=answer)).start()
        until(lambda: len(saved) > 20)
        process.kill()
        thread.join()
    assert {each.onset for each in app.rows()} >= set(saved)
    assert serve(card).call("state")["answers"]["classes"][0]["yes"] in (len(saved), len(saved) + 1)

    def has_ended(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    assert children
    until(lambda: all(map(has_ended, children)))


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="limits another process's files, as Linux can")
def test_a_disk_that_fills_in_the_middle_of_a_save_loses_nothing(card, tmp_path, serve):
    with command(card, tmp_path / "project") as (process, app):
        app.add(row(1))
        limit = psutil.Process(process.pid).rlimit
        for room in (20, (app.project / "history.jsonl").stat().st_size + 60):
            limit(psutil.RLIMIT_FSIZE, (room, psutil.RLIM_INFINITY))
            assert app.post("change", add=[row(7)], remove=[]).status_code == 500
            assert app.saved() == [(1, "whistle", "yes")]
        limit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        app.add(row(13))
    assert serve(card).saved() == [(1, "whistle", "yes"), (13, "whistle", "yes")]


def test_a_card_finds_its_own_project_wherever_it_is(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    card = write_card(tmp_path / "card")
    before = {file: file.stat().st_mtime_ns for file in card.rglob("*")}
    app = serve(card, None)
    app.add(row(1))
    assert app.project == tmp_path / "earmark-projects" / "card"
    assert {file: file.stat().st_mtime_ns for file in card.rglob("*")} == before

    moved = card.rename(tmp_path / "moved")
    assert serve(moved, None).project == app.project
    assert serve(app.project, None).call("state")["card"]["path"] == str(moved)
    moved.rename(tmp_path / "away")
    namesake = serve(write_card(moved, seed=1), None)
    assert namesake.project != app.project
    assert namesake.saved() == []


def test_an_unplugged_card_is_missed_and_then_noticed_and_another_does_not_pass_for_it(serve, tmp_path):
    app = serve(card := write_card(tmp_path / "card"))
    card.rename(tmp_path / "away")
    app = serve(card)
    assert app.call("state")["card"] | {"found": False, "recordings": len(NAMES)} == app.call("state")["card"]
    write_card(card, seed=1)
    assert "plugged in" in app.post("sound", name=FIRST, start=0, stop=1).text
    assert "are not in that folder" in app.post("find_card", path=str(card)).text
    shutil.rmtree(card)
    (tmp_path / "away").rename(card)
    shutil.copy(card / FIRST, card / "new.wav")
    until(lambda: app.call("state")["card"]["recordings"] == len(NAMES) + 1)


def test_what_would_mix_or_lose_labels_is_refused(app, serve, card, tmp_path):
    def refusal(audio, project, **options):
        with pytest.raises(InputError) as caught, running(audio, project, **options):
            pass
        return str(caught.value)

    assert "already open" in refusal(card, app.project)
    assert "is in use" in refusal(card, tmp_path / "new", port=httpx.URL(app.address).port)
    serve.stop()
    assert "project of other recordings" in refusal(write_card(tmp_path / "other", seed=1), app.project)
    assert "holds other files" in refusal(card, tmp_path / "other")
    assert "is a classifier" in refusal(card, app.project, model=MODEL.with_name("linear.earmark"))
    settings = app.project / "project.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"format_version": 99}))
    assert "newer earmark" in refusal(card, app.project)


def test_a_task_whose_server_ended_before_it_began_says_nothing():
    ended = subprocess.run([sys.executable, "-m", "earmark.app.worker"], input=b"", capture_output=True, check=False)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, b"", b"")


def test_a_model_is_brought_in_once(serve, card):
    serve(card, model=MODEL)
    state = serve(card, model=MODEL).call("state")
    assert [(each["name"], each["classes"]) for each in state["models"]] == [("conv", ["hum", "whistle"])]
    assert state["settings"]["model"] == "conv"


@pytest.mark.parametrize(("version", "channel", "full_scale"), [(1, None, {}), (2, 1, {"": 103.03, "south": 120})])
def test_a_stored_project_opens_with_its_card_in_a_new_place(serve, tmp_path, version, channel, full_scale):
    stored = Path(__file__).parents[1] / "compatibility"
    shutil.copytree(stored / f"project-{version}", tmp_path / "project")
    (card := tmp_path / "card").mkdir()
    shutil.copy(stored / "v1" / "sounds.flac", card)
    app = serve(card)
    assert app.saved() == [(0, "", "checked"), (0.45, "whistle", "yes"), (2.54, "hum", "yes"), (2.54, "whistle", "no")]
    assert [each.columns.get("note") for each in app.rows() if each.label == "hum"] == ["a fridge"]
    settings = app.call("state")["settings"]
    assert (settings["timezone"], settings["channel"]) == ("Europe/London", channel)
    assert {site: each["full_scale"] for site, each in settings["calibration"].items()} == full_scale
    app.call("undo", revision=app.call("state")["answers"]["revision"])
    assert [each.columns.get("note", "") for each in app.rows() if each.label == "hum"] == [""]
