import re

from tests.paths import ROOT

TIERS = [
    {"errors"},
    {"engine"},
    {"store", "players", "families"},
    {"datasets", "conformance"},
    {"analysis", "sweep"},
    {"api"},
    {"tui"},
    {"cli", "__main__", "__init__"},
]
RANK = {name: rank for rank, tier in enumerate(TIERS) for name in tier}


def test_imports_point_one_way():
    package = ROOT / "delibtui"
    for path in package.rglob("*.py"):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        source = path.read_text(encoding="utf-8")
        for imported in re.findall(r"from delibtui\.(\w+)", source):
            assert RANK[imported] <= RANK[layer], f"{path} imports {imported}"
        if layer != "families":
            assert "delibtui.families." not in source.replace('"delibtui.families"', ""), path
