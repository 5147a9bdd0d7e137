"""The examples, the docstrings and the Python of the manual do what they say."""

import doctest
import importlib
import inspect
import re
import runpy
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1]
MODULES = ["warpfit", "warpfit.torch", "warpfit.torch_scatter"]


@pytest.mark.parametrize("name", ["gcn", "gat", "recommender"])
def test_an_example_trains_like_its_twin(name, monkeypatch, capsys):
    monkeypatch.syspath_prepend(PACKAGE / "examples")
    runpy.run_path(str(PACKAGE / "examples" / f"{name}.py"), run_name="__main__")
    assert "warpfit: loss" in capsys.readouterr().out


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    module = importlib.import_module(name)
    failed, attempted = doctest.testmod(module)
    assert attempted > 0 and failed == 0
    assert [each for each in module.__all__ if not inspect.getdoc(getattr(module, each))] == []


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual(page):
    blocks = re.findall(r"```pycon\n(.*?)```", (PACKAGE.parent / page).read_text(), re.DOTALL)
    shown = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(shown)
    assert attempted > 0 and failed == 0
