"""The tutorial's code runs as printed, and the kit's reference leaves nothing out."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from delibtui import kit, testing
from tests.paths import ROOT
from tests.plugins import delib_process


def page(name):
    return (ROOT / "docs" / "reference" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page(name), re.M | re.S)


@pytest.fixture
def tutorial():
    Path("outing.py").write_text("\n\n".join(blocks("tutorial.md", "python")))


def test_the_tutorials_own_tests_pass(tutorial):
    command = [sys.executable, "-m", "pytest", "-q", "outing.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_tutorials_commands_work(tutorial):
    first, commands = blocks("tutorial.md", "sh")
    early = page("tutorial.md").partition("```sh")[0]
    Path("early.py").write_text("\n\n".join(re.findall(r"```python\n(.*?)```", early, re.S)))
    for command in (first.replace("outing.py", "early.py") + commands).splitlines():
        done = delib_process(command.removeprefix("delib "))
        assert done.returncode == 0, done.stderr
    assert "agreement" in done.stdout


def test_the_tutorial_needs_only_the_public_modules():
    code = "".join(blocks("tutorial.md", "python"))
    assert re.findall(r".*delibtui.*", code) == ["from delibtui import kit, testing"]


def test_the_references_examples_run():
    names = {}
    exec("".join(blocks("kit.md", "python")), names)
    script = names["auction"](("ann", "bo"))
    assert list(next(script)) == ["ann", "bo"]
    assert script.send({"ann": {"bid": 3}, "bo": None}).data == {"ann": 3}
    lunch = names["choose_lunch"](("ann", "bo"))
    next(lunch)
    with pytest.raises(StopIteration, match="Lunch is pie"):
        lunch.send({"ann": {"ranking": ["pie", "soup"]}, "bo": None})
    said = [kit.Event(turn, "ann", kit.MESSAGE, ("ann",)) for turn in range(5)]
    assert names["recent_talk"](said) == said[2:]
    assert names["Settings"].earlier()["patience"] == 1


def test_the_training_pages_examples_run(delib, capsys):
    exec("".join(blocks("training.md", "python")), {})
    assert "'party_1': 'python:step-100'" in capsys.readouterr().out
    for command in re.findall(r"^delib ([^>\n]+)", "".join(blocks("training.md", "sh")), re.M):
        done = delib(command.replace("-e 10", "-e 1"))
        assert done.status == 0, done.err
    assert done.lines[0].keys() >= {"prompt", "chosen", "rejected"}


@pytest.mark.parametrize("module", [kit, testing], ids=["kit", "testing"])
def test_the_reference_explains_every_public_name(module):
    explained = set(re.findall(r"`(\w+)[`(]", page("kit.md")))
    assert set(module.__all__) - explained == set()


def test_the_generated_pages_are_up_to_date():
    for name, write in runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["PAGES"].items():
        assert page(name) == write(), f"{name} is stale. Run: make docs"
