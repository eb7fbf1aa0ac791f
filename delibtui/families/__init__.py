"""Game families. Each folder with a `family.py` is one, and other packages can add more."""

from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import cast

from delibtui.engine.family import AnyFamily
from delibtui.errors import unknown


@cache
def _built_in() -> dict[str, str]:
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/family.py"))
    return {folder.replace("_", "-"): f"{__name__}.{folder}.family" for folder in folders}


@cache
def _plugged_in() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="delibtui.families")}


def family_names() -> list[str]:
    return list(_built_in() | _plugged_in())


@cache
def get_family(name: str) -> AnyFamily:
    if name in _built_in():
        return cast(AnyFamily, import_module(_built_in()[name]).FAMILY)
    if name in _plugged_in():
        return cast(AnyFamily, _plugged_in()[name].load())
    raise unknown("family", name, family_names())
