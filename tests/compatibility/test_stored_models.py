import json
from pathlib import Path

import pytest
from compatibility.make import answers

import earmark
from earmark.model.archive import FORMAT_VERSION
from earmark.training import KINDS


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", [kind.name for kind in KINDS])
def test_a_stored_model_opens_and_gives_its_scores(version, kind, run):
    folder = Path(__file__).parent / f"v{version}"
    expected = json.loads((folder / "expected.json").read_text())[kind]
    found = answers(earmark.load(folder / f"{kind}.earmark"), folder / "sounds.flac")
    assert found["labels"] == expected["labels"] != []
    assert found["numbers"] == pytest.approx(expected["numbers"], abs=2e-3)
    assert json.loads(run("info", folder / f"{kind}.earmark", "--json").out)["classes"] == ["hum", "whistle"]
