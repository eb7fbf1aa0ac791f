import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.paths import ROOT

TIERS = [
    {"errors", "files"},
    {"engine"},
    {"kit"},
    {"families", "models"},
    {"store", "players", "datasets"},
    {"episodes"},
    {"sweep"},
    {"labels", "forks"},
    {"stats"},
    {"people", "training", "stopping"},
    {"output"},
    {"api", "testing", "doctor"},
    {"adapters"},
    {"tui", "web"},
    {"cli", "__main__", "__init__"},
]
RANK = {name: rank for rank, tier in enumerate(TIERS) for name in tier}


@cache
def import_graph():
    """What each module imports anywhere: in functions and under TYPE_CHECKING too."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "delibtui").rglob("*.py")
    }
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        package = ".".join(path.relative_to(ROOT).parent.parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                names = (f"{source}.{alias.name}" for alias in node.names)
                graph[module] |= {name if name in paths else source for name in names}
    return {module: imported & paths.keys() for module, imported in graph.items()}


def layer_of(module):
    return [*module.split("."), "__init__"][1]


def test_imports_point_one_way():
    for module, imported in import_graph().items():
        for other in imported - {"delibtui"}:
            assert RANK[layer_of(other)] <= RANK[layer_of(module)], f"{module} imports {other}"


def test_families_import_only_the_kit_and_nothing_else_names_one():
    for module, imported in import_graph().items():
        if module.startswith("delibtui.families."):
            assert {layer_of(other) for other in imported} <= {"kit", "families"}, module
        elif "negmas" not in module:  # that adapter is for bargaining
            assert not any(other.startswith("delibtui.families.") for other in imported), module


def test_the_architecture_page_names_every_folder_and_only_files_that_exist():
    page = (ROOT / "docs" / "reference" / "architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", page))
    assert {name for name in RANK if name[0] != "_"} <= {re.split("[./]", n)[0] for n in named}
    for name in named - {"family.py"}:
        assert (ROOT / "delibtui" / name).exists() or (ROOT / name).exists(), name


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter(import_graph()).prepare()  # its CycleError names the circle


# sqlite-utils loads numpy wherever it can, so this shows only that our own code does without.
FIRST_SCREEN = """
import sys
sys.modules["numpy"] = None
from delibtui.tui.app import DelibApp

async def leave(pilot):
    await pilot.pause()
    pilot.app.exit()

app = DelibApp()
app.run(headless=True, auto_pilot=leave)
assert app.return_code == 0
"""
BARGAINING = "from delibtui.datasets.library import load_dataset; load_dataset('bargaining')"


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [(FIRST_SCREEN, {"delibtui.sweep", "httpx"}), (BARGAINING, {"numpy"})],
    ids=["first screen", "bargaining dataset"],
)
def test_start_up_leaves_slow_modules_unloaded(script, unwanted):
    command = [sys.executable, "-c", f"{script}\nimport sys; print(*sys.modules)"]
    loaded = subprocess.check_output(command, text=True).split()
    assert unwanted & set(loaded) == set()
