"""What a run started with, which it keeps when a later release has other defaults or prompts."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import Template
from typing import Annotated, Any

from pydantic import create_model

from delibtui.datasets.settings import parse_settings
from delibtui.engine.prompts import INSTRUCTIONS, Prompts
from delibtui.engine.rules import AnyFamily
from delibtui.engine.settings import PER_MODEL, Settings
from delibtui.errors import InputError, InputWarning
from delibtui.models.spec import TEMPLATE_OPTIONS, ModelSpec
from delibtui.store.conditions import resolved_prompts
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.setups import family_of


@dataclass(frozen=True)
class Origin:
    """For one family in one run: the values of the settings that a command does not name."""

    defaults: Mapping[str, Any]
    prompts: Prompts

    @classmethod
    def today(cls, family: AnyFamily) -> "Origin":
        return cls(family.settings_type.defaults(), family.prompts)

    def changed_defaults(self, family: AnyFamily) -> dict[str, Any]:
        today = family.settings_type.defaults()
        return {key: self.defaults[key] for key in today if self.defaults[key] != today[key]}

    def settings_type(self, family: AnyFamily) -> type[Settings]:
        kind: type[Settings] = family.settings_type
        if not (changed := self.changed_defaults(family)):
            return kind
        values, declared = parse_settings(family, changed), kind.model_fields
        fields: dict[str, Any] = {
            key: (
                Annotated[(declared[key].annotation, *declared[key].metadata, None)],
                getattr(values, key),
            )
            for key in changed
        }
        return create_model(kind.__name__, __base__=kind, **fields)

    def removed(self, family: AnyFamily) -> dict[str, Any]:
        """Settings that no longer exist. New episodes record them too, and so join the old arm."""
        known = family.settings_type.model_fields
        return {key: value for key, value in self.defaults.items() if key not in known}


def origin_of(store: Store, family: AnyFamily, stored: Sequence[Episode]) -> Origin:
    """`stored` are the run's episodes of this family, oldest first."""
    kind, only_logs = family.settings_type, all(episode.source for episode in stored)
    defaults: dict[str, Any] = kind.defaults() if only_logs else kind.earlier()
    # Each may lack some, and the oldest stands.
    for recorded in reversed(dict.fromkeys(e.defaults_hash for e in stored if e.defaults_hash)):
        defaults |= json.loads(store.get_text(recorded))
    for old in {episode.arm: episode for episode in stored if not episode.source}.values():
        of_game = family_of(store, old).settings_type.OF_THE_GAME
        shared = (key for key in old.condition if "." not in key and key not in of_game)
        defaults = {key: old.condition[key] for key in shared} | defaults
    templates: dict[str, str] = {}
    for text, replaced in dict.fromkeys(
        (e.prompts_hash, tuple(e.condition["prompt"])) for e in stored
    ):
        used = resolved_prompts(family, store.get_text(text)).templates
        templates = {
            name: used[name] for name in used if name not in replaced and is_shipped(name)
        } | templates
    prompts = replace(family.prompts, templates={**family.prompts.templates, **templates})
    return Origin(defaults, prompts)


def is_shipped(template: str) -> bool:
    """As against a seat's own, and the instructions."""
    return "." not in template and template != INSTRUCTIONS


def announce(run: str, family: AnyFamily, origin: Origin, has_models: bool) -> None:
    changed = origin.changed_defaults(family)
    idle = () if has_models else (*PER_MODEL, "schemas")
    kept = [f"{key}={json.dumps(value)}" for key, value in changed.items() if key not in idle]
    if has_models and origin.prompts != family.prompts:
        kept.append("the prompts")
        for name in family.prompts.templates:
            used = Template(origin.prompts.templates[name]).get_identifiers()
            for gone in set(used) - set(family.prompts.placeholders(name)):
                raise InputError(
                    f"Run {run!r} cannot go on: its prompt {name!r} uses ${gone}, which "
                    f"{family.name} no longer fills in. Choose another --name, or play all of it "
                    "anew with -o."
                )
    if kept:
        _warn(
            f"Run {run} keeps what it started with for {family.name}: {', '.join(kept)}. "
            "Another --name takes today's."
        )


def as_started(spec: ModelSpec, stored: Sequence[Episode]) -> ModelSpec:
    """A model goes on being sent as it was, though its name now implies more."""
    played = [episode for episode in stored if episode.calls and spec.player in episode.models]
    if not played:
        return spec
    if TEMPLATE_OPTIONS in spec.implied - played[0].models[spec.player]["extra"].keys():
        _warn(
            f"{spec.player} began this run without {TEMPLATE_OPTIONS}, so on vLLM, SGLang or "
            "llama.cpp its thinking is on. Another --name turns it off."
        )
        spec = replace(spec, extra={k: v for k, v in spec.extra.items() if k != TEMPLATE_OPTIONS})
    unnamed = (e for e in played if "temperature" not in e.named_by_command("settings"))
    used = {episode.models[spec.player]["temperature"] for episode in unnamed} - {None}
    if "temperature" in spec.implied and used and spec.temperature not in used:
        _warn(
            f"{spec.player} began this run at temperature {min(used):g}. Another --name takes "
            f"{spec.temperature:g}, which it needs."
        )
        spec = without_implied_temperature(spec)
    return spec


def without_implied_temperature(spec: ModelSpec) -> ModelSpec:
    return replace(spec, temperature=None) if "temperature" in spec.implied else spec


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)
