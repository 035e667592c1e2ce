import re
import shlex
from pathlib import Path

import pytest

import earmark

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_tutorial_runs_from_the_demo_to_reviewed_events(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    demo, *steps = (shlex.split(line)[1:] for block in blocks for line in block.splitlines())
    printed = run(*demo).out
    assert "synthetic" in printed
    assert run(*shlex.split(re.search(r"earmark (detect .*)", printed)[1])).status == 0
    assert earmark.score("demo/test/events.tsv", "demo/detections.tsv")["segment"]["micro"]["f1"] > 0.8
    for step in steps:
        outcome = run(*step)
        assert outcome.status == 0, (step, outcome.err)
    assert earmark.score("demo/test/events.tsv", "reviewed.csv")["segment"]["micro"]["f1"] > 0.7
    assert earmark.load("better.earmark").classes == earmark.load("sounds.earmark").classes


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
