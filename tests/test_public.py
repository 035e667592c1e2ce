"""The names that `earmark` offers, and their agreement with the commands."""

import ast
import inspect
import pkgutil
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest
from typer.main import get_command

import earmark
from earmark import audio, metrics
from earmark.cli import COMMANDS, app, commands
from earmark.features import spec

FUNCTIONS = {"features": "write_features", "stationarity": "stationarity_file", "cache": "cache_info", "app": "serve"}
# What a command does by calling a second function, and what only an array needs.
ONLY_IN_THE_COMMAND = {"train": {"output", "overwrite"}, "stationarity": {"plot"}, "cache": {"clear"}}
ONLY_IN_PYTHON = {"plot": {"sample_rate"}}
# The command's None stands for the library's list, which it cannot import without NumPy.
OTHER_DEFAULTS = {"stationarity": {"scales"}}
PUBLIC = [name for name in earmark._HOMES if inspect.isfunction(getattr(earmark, name))]
METHODS = "Detector.detect Detector.adjusted Detector.save Classifier.classify Index.search Index.ask Index.explore"
READERS = "find_audio probe read read_blocks write_audio encode_clip true_times playing_times"
DOCUMENTED = [
    *attrgetter(*PUBLIC, *METHODS.split(), "Features.from_pandas", "FeatureTransformer")(earmark),
    *attrgetter(*READERS.split())(audio),
    *filter(inspect.isfunction, attrgetter(*set(metrics.__all__) - {"score"})(metrics)),
]
REFUSING_NOTHING = {"plot_calibration", "cache_info", "clear_cache"}
HELP = """
import sys
from earmark.cli import main
try:
    main(["--help"])
finally:
    print(*sys.modules, file=sys.stderr)
"""


@pytest.mark.parametrize("name", earmark._HOMES)
def test_a_public_name_resolves_and_is_documented(name):
    thing = getattr(earmark, name)
    assert thing.__name__ == name
    assert thing.__doc__
    assert not thing.__doc__.startswith(f"{name}(")  # which is what a dataclass makes up
    assert f"`{name}" in (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")


@pytest.mark.parametrize("function", sorted(DOCUMENTED, key=attrgetter("__qualname__")), ids=attrgetter("__qualname__"))
def test_a_docstring_stands_alone(function):
    """The examples run as doctests, but for the demo's, which tests/test_docs.py runs in another way."""
    text, signature = inspect.getdoc(function), inspect.signature(function)
    sections = dict(re.findall(r"^(\w+)\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.DOTALL | re.MULTILINE))
    described = re.findall(r"^(\w[\w, ]*?)(?: :.*)?\n    \S", sections.get("Parameters", ""), re.MULTILINE)
    assert {name for line in described for name in line.split(", ")} == signature.parameters.keys() - {"self"}
    assert not re.search(r"[Aa]s for `|[Ss]ee `", sections.get("Parameters", ""))
    assert sections.keys() & {"Returns", "Yields"} or signature.return_annotation in (None, signature.empty)
    is_arithmetic = function.__module__ in ("earmark.metrics.counts", "earmark.metrics.clips")
    assert "Raises" in sections or is_arithmetic or function.__name__ in REFUSING_NOTHING
    assert ">>>" in sections["Examples"]
    assert "+SKIP" not in text or function is earmark.demo


def test_the_benchmark_times_every_command_and_function():
    jobs = (Path(__file__).parents[1] / "benchmarks" / "command_jobs.py").read_text("utf-8")
    assert {name for name in PUBLIC if f"earmark.{name}(" not in jobs} == {"serve"}
    assert {name for name in COMMANDS if not re.search(f'"{name}[ "]', jobs)} == {"app"}


def test_type_checkers_see_the_names_that_are_loaded_lazily():
    block = next(node for node in ast.parse(inspect.getsource(earmark)).body if isinstance(node, ast.If))
    declared = {alias.asname: node.module.removeprefix("earmark.") for node in block.body for alias in node.names}
    assert declared == earmark._HOMES


def test_every_listed_name_can_be_fetched_without_the_extras(monkeypatch):
    monkeypatch.delitem(sys.modules, "earmark.training.transformer", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    assert "train" in dict(inspect.getmembers(earmark))  # as help(earmark) does
    with pytest.raises(earmark.EarmarkError, match="pip install"):
        _ = earmark.FeatureTransformer


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_the_options_and_defaults_of_its_function(name):
    python = inspect.signature(getattr(earmark, FUNCTIONS.get(name, name))).parameters
    command = get_command(app).commands[name]
    shell = {each.name: each for each in command.params if each.name != "as_json"}
    assert shell.keys() - python.keys() == ONLY_IN_THE_COMMAND.get(name, set())
    assert python.keys() - shell.keys() - {"progress"} == ONLY_IN_PYTHON.get(name, set())
    for key in shell.keys() & python.keys() - OTHER_DEFAULTS.get(name, set()):
        option = shell[key]
        assert option.param_type_name == "argument" or option.opts[0] == "--" + key.replace("_", "-")
        if not option.required:
            assert (str(option.default) if isinstance(option.default, Path) else option.default) == python[key].default


def test_an_option_is_spelt_alike_in_every_command():
    spellings = {}
    for command in get_command(app).commands.values():
        for option in (each for each in command.params if each.param_type_name == "option"):
            assert spellings.setdefault(option.name, option.opts) == option.opts


def test_help_lists_every_command_with_its_whole_summary_and_loads_no_numerical_library():
    done = subprocess.run([sys.executable, "-c", HELP], capture_output=True, text=True, check=True)
    listed = [
        line.split(maxsplit=1) for line in done.stdout.partition("Start here:")[2].splitlines() if line[:2] == "  "
    ]
    listed = [each for each in listed if each and each[0] in COMMANDS]
    assert all(name in done.stdout.partition("Features, ")[2] for name in spec._HOMES)
    assert listed == [[name, getattr(commands, name).command.__doc__.splitlines()[0]] for name in COMMANDS]
    assert set(COMMANDS) == {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert {"numpy", "scipy", "numba", "matplotlib", "torch", "onnxruntime", "soundfile"}.isdisjoint(
        done.stderr.split()
    )
