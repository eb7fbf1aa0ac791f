"""Each page of the guide runs as printed, from an empty folder.

A block is a file if the paragraph before it says "Save ... as `NAME`". Other `sh` and `python`
blocks are run. A `text` block is whole lines of what the block before it printed, with `...` for
lines left out. A block that starts with `# Paid` is a dry run where its command has one, and is
otherwise only parsed.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest
import typer.main

from delibtui.cli.app import app
from tests.paths import ROOT
from tests.studies import served

PAGES = sorted((ROOT / "docs" / "guide").glob("*.md"))
BLOCK = re.compile(r"((?:^.+\n)*)\n^```(\w+)\n((?s:.*?))^```$", re.M)
SAVED = re.compile(r"\bsave\b.*\bas\s`([\w.]+)`:$", re.I | re.S)


def commands(block):
    lines = block.replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def parse(words):
    """The subcommand, once it has accepted these arguments."""
    group = typer.main.get_command(app)
    command = group.commands[words[0]]
    command.make_context(words[0], words[1:])
    return command


def take_part(words):
    """As the page on people tells its reader to."""
    parse(words)
    with served() as study:
        person = study.joined("test").press("next")
        study.play(person, number=50)
        assert "DONE" in person.press("next").press("next", pick=["7"]).text


def run_shell(block, delib):
    printed = ""
    for program, *words in commands(block):
        if block.startswith("# Paid"):
            if program == "export" or "dry_run" not in (p.name for p in parse(words).params):
                continue
            words.append("--dry-run")
        assert program == "delib"
        if words[0] == "serve":
            take_part(words)
            continue
        words, file = (words[:-2], words[-1]) if ">" in words else (words, None)
        done = delib("", *words)
        assert done.status == 0, f"delib {shlex.join(words)}\n{done.err}"
        if file:
            Path(file).write_text(done.out, encoding="utf-8")
        else:
            printed += done.err + done.out
    return printed


def shows(printed, sample):
    lines = (
        r"(?:.*\n)*?" if line == "..." else re.escape(line) + " *\n" for line in sample.splitlines()
    )
    return re.search("^" + "".join(lines), printed, re.M)


@pytest.fixture
def own_modules(monkeypatch, tmp_path):
    """A page imports the files that it wrote, as a script in that folder would."""
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs_as_printed(page, delib, capsys, own_modules):
    text = page.read_text(encoding="utf-8")
    blocks = BLOCK.findall(text)
    assert 2 * len(blocks) == text.count("```") > 0
    printed = ""
    for before, language, block in blocks:
        if saved := SAVED.search(before.strip()):
            Path(saved[1]).write_text(block, encoding="utf-8")
        elif language == "sh":
            printed = run_shell(block, delib)
        elif language == "python":
            exec(block, {"__name__": "__main__"})
            printed = capsys.readouterr().out
        else:
            assert language == "text", f"neither saved nor run:\n{block}"
            assert shows(printed, block), f"The page has:\n{block}\nbut it printed:\n{printed}"
