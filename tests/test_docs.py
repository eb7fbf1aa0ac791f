"""The manual's code runs as printed, its links lead somewhere, and it leaves nothing out."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from delibtui import kit, testing
from tests.paths import ROOT
from tests.plugins import delib_process

DOCS = ROOT / "docs"


def page(name):
    return (DOCS / "reference" / name).read_text(encoding="utf-8")


def prose(path):
    return re.sub(r"^ *```.*?^ *```$", "", path.read_text(encoding="utf-8"), flags=re.M | re.S)


def links(path):
    found = re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(path)))
    return [link for link in found if not re.match(r"\w+:", link)]


def names_in(text):
    return set(re.findall(r"`(\w+)[`(]", text))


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
    assert names["Settings"].earlier()["patience"] == 1


def test_the_training_pages_examples_run(delib, capsys):
    exec("".join(blocks("training.md", "python")), {})
    assert "'party_1': 'python:step-100'" in capsys.readouterr().out
    for command in re.findall(r"^delib ([^>\n]+)", "".join(blocks("training.md", "sh")), re.M):
        done = delib(command.replace("-e 10", "-e 1"))
        assert done.status == 0, done.err
    assert done.lines[0].keys() >= {"prompt", "chosen", "rejected"}


@pytest.mark.parametrize("module", [kit, testing], ids=["kit", "testing"])
def test_the_reference_has_every_public_name(module):
    assert set(module.__all__) - names_in(page("kit.md")) == set()


def test_a_name_that_the_reference_only_lists_is_explained_by_help():
    listed = names_in(page("kit.md").partition("## The other names")[2].partition("\n## ")[0])
    assert listed & set(kit.__all__)
    for name in (listed & set(kit.__all__)) - names_in(kit.__doc__):
        thing = getattr(kit, name)
        assert getattr(thing, "__name__", "").endswith(name), f"help(kit) leaves out {name}"
        # A dataclass with no docstring is given its signature as one.
        assert not (thing.__doc__ or f"{name}(").startswith(f"{name}("), f"{name} has no docstring"


def test_the_index_lists_every_page():
    linked = {(DOCS / link).resolve() for link in links(DOCS / "README.md")}
    assert {path.resolve() for path in DOCS.glob("*/*.md")} - linked == set()


def test_the_generated_pages_are_up_to_date():
    for name, write in runpy.run_path(str(DOCS / "make_reference.py"))["PAGES"].items():
        assert page(name) == write(), f"{name} is stale. Run: make docs"


def anchors(path):
    """As GitHub makes them from headings."""
    found = []
    for heading in re.findall(r"^#+ (.+)", prose(path), re.M):
        anchor = re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
        found.append(anchor)
        if repeats := found.count(anchor) - 1:
            found.append(f"{anchor}-{repeats}")
    return found


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]:
        for link in links(path):
            file, _, anchor = link.partition("#")
            target = path.parent / file if file else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.relative_to(ROOT)}: {link}")
    assert not broken, "\n".join(broken)


def test_the_manual_is_under_35000_words():
    pages = [ROOT / "README.md", *DOCS.rglob("*.md")]
    assert sum(len(path.read_text(encoding="utf-8").split()) for path in pages) < 35_000
