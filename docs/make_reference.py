"""Writes the reference pages that the code already knows: the commands and the settings."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer
from pydantic import BaseModel

from delibtui.cli.app import app
from delibtui.datasets.library import bundled_paths, load_dataset, standard_games
from delibtui.engine.settings import PER_SEAT, Settings
from delibtui.families import get_family

REFERENCE = Path(__file__).resolve().parent / "reference"
NOTICE = "<!-- Written by `make docs`. Edit the code's help texts instead. -->"
MANY = 3  # an option that this many commands take is explained once


def choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [str(value) for value in get_args(annotation)]
    return [value for part in get_args(annotation) for value in choices(part)]


def code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def commands(group: Any, path: str = "delib") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        elif not command.hidden:
            yield f"{path} {name}", command


def option_line(command: Any, option: Any) -> str:
    names = option.opts + option.secondary_opts
    # A second name with an underscore is another program's spelling.
    flags = "/".join([names[0], *(name for name in names[1:] if "_" not in name)])
    annotation = get_type_hints(command.callback)[option.name]
    value = option.metavar or "|".join(choices(annotation))
    if not value and not option.is_flag:
        value = "N" if {int, float} & {annotation, *get_args(annotation)} else "VALUE"
    default = option.show_default
    if not isinstance(default, str):
        default = None if option.is_flag else option.default
    meaning = f"{option.help or ''} {'' if default is None else f'Default: {default}.'}"
    return f"- `{f'{flags} {value}'.strip()}` {meaning.strip()}".strip()


def shown(command: Any, kind: str) -> list[Any]:
    return [p for p in command.params if p.param_type_name == kind and not p.hidden]


def usage(argument: Any) -> str:
    name = argument.metavar or argument.name.upper()
    return (name if argument.required else f"[{name}]") + ("..." if argument.nargs == -1 else "")


def commands_page() -> str:
    found = dict(commands(typer.main.get_command(app)))
    options = {
        name: {option_line(command, o): max(o.opts, key=len) for o in shown(command, "option")}
        for name, command in found.items()
    }
    # Where one flag has several meanings, only the commonest is the shared one.
    shared: dict[str, str] = {}
    for (line, flag), count in Counter(
        i for own in options.values() for i in own.items()
    ).most_common():
        if count >= MANY:
            shared.setdefault(flag, line)
    parts = [
        "# Commands",
        NOTICE,
        "Each command is listed with its arguments and options, as in `delib COMMAND --help`.",
        "## Shared options",
        "\n".join(line for _, line in sorted(shared.items())),
    ]
    for name, command in found.items():
        own = options[name]
        lines = [f"- `{usage(a)}` {a.help or ''}".strip() for a in shown(command, "argument")]
        lines += [line for line in own if line not in shared.values()]
        if common := [flag for line, flag in own.items() if line in shared.values()]:
            lines.append(f"- Shared: {code(common)}.")
        parts += [f"## {name}", command.help, "\n".join(lines)]
    return "\n\n".join(filter(None, parts)) + "\n"


def setting_lines(model: type[BaseModel], meanings: dict[str, str] | None = None) -> dict[str, str]:
    lines = {}
    for name, field in model.model_fields.items():
        if name == "by_seat":
            continue
        default = field.get_default(call_default_factory=True)
        if isinstance(default, dict):
            default = default.get("all")
        if default is not None and not isinstance(default, str):
            default = json.dumps(default)
        meaning = (meanings or {}).get(name) or field.description
        if not meaning:
            raise ValueError(f"{model.__module__} does not describe {name}.")
        values = list(model.PRESETS) if name == "preset" else choices(field.annotation)
        listed = set(values) <= set(re.findall(r"[\w-]+", meaning))
        others = [] if listed else [value for value in values if value != default]
        label = name if default is None else f"{name}={default}"
        also = f" ({'or ' * (default is not None)}{code(others)})" if others else ""
        lines[name] = f"- `{label}`{also}: {meaning.removesuffix('.')}"
    return lines


def differing(lines: dict[str, str], base: dict[str, str]) -> str:
    return "\n".join(line for name, line in lines.items() if line != base.get(name))


def constants_comments(path: Path) -> dict[str, str]:
    """A game file explains each constant in the comment on its line."""
    table = path.read_text(encoding="utf-8").partition("\n[constants]\n")[2].partition("\n\n")[0]
    return dict(re.findall(r"^(\w+) = [^#\n]*(?:# (.*))?$", table, re.M))


def settings_page() -> str:
    shared, standard = setting_lines(Settings), standard_games()
    datasets = {name: load_dataset(name) for name in sorted(bundled_paths())}
    parts = [
        "# Settings",
        NOTICE,
        "Each setting is shown with its default, if it has one. Change it with `--set rounds=4`, "
        "or compare values with `--set rounds=2,4`. `KEY.SEAT=VALUE` gives one seat its own "
        f"{code(PER_SEAT[:-1])} or `{PER_SEAT[-1]}`. A family lists only what it adds or "
        "changes. Its sizes are options of `delib data generate`.",
        "## Shared settings",
        "\n".join(shared.values()),
    ]
    families = sorted({dataset.family.name for dataset in datasets.values()})
    for name in families:
        family = get_family(name)
        parts += [f"## {name}", differing(setting_lines(family.settings_type), shared)]
        if sizes := setting_lines(family.data.sizes_type):
            parts += ["Sizes:", "\n".join(sizes.values())]
    parts += ["## Standard games", "Each has the settings of [stages](#stages), and these."]
    for name, path in sorted(standard.items()):
        kind, comments = datasets[name].family.settings_type, constants_comments(path)
        if missing := [constant for constant, comment in comments.items() if not comment]:
            raise ValueError(f"{path} has no comment beside {code(missing)}.")
        lines = setting_lines(kind, comments)
        if name not in families:
            parts += [f"### {name}", "\n".join(lines[key] for key in kind.OF_THE_GAME)]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands_page, "settings.md": settings_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (REFERENCE / name).write_text(page(), encoding="utf-8")
