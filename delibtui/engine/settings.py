"""The settings that every family has, and how a setting says what came before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from delibtui.engine.model import Strict
from delibtui.engine.prompts import Prompts
from delibtui.errors import InputError, suggest

# A model in config.toml may have its own. The condition then shows the value in use.
PER_MODEL = ("temperature", "max_tokens", "scratchpad")
# What `KEY.SEAT=VALUE` can set for one seat. So can `prompt.NAME.SEAT`.
PER_SEAT = (*PER_MODEL, "scaffold", "tools", "instructions")
# The settings whose value is a text, or the name of a file that holds it.
TEXT_OR_FILE = ("instructions", "prompt")

# MASBench's three axes of talk.
Protocol = Literal["free", "structured"]
Memory = Literal["none", "private", "shared"]
Routing = Literal["none", "broadcast", "random", "gated"]
TALK_AXES = ("protocol", "memory", "routing")
PLAIN_TALK = ("free", "none", "broadcast")
OFF = ("", "none", "null", "off", "false", "default")

PROTOCOL_HELP = "the shape of a message"
MEMORY_HELP = "what is kept for a seat between turns"
ROUTING_HELP = "who hears a message"


@dataclass(frozen=True)
class Earlier:
    """On a setting added after a release: what the episodes stored without it were played under.

    Write `Annotated[int, Earlier(3)]`. One that does not say is taken to have had its default.
    """

    value: Any


class Settings(Strict):
    """An episode's condition. Each family adds its own settings, and any can be a sweep axis."""

    # A published name for a combination. It is an alias, so it is no part of the condition.
    PRESETS: ClassVar[Mapping[str, tuple[Protocol, Memory, Routing]]] = {}
    # The family's code keeps the memory and gives the structure, so a move gains no such fields.
    KEPT_BY_CODE: ClassVar[bool] = False
    # The settings that a game adds. Their defaults are part of that game, and not of a run.
    OF_THE_GAME: ClassVar[tuple[str, ...]] = ()

    scaffold: str = Field("direct", description="how a model thinks before it moves")
    temperature: float | None = Field(0.0, ge=0, description="sampling temperature")
    max_tokens: Annotated[int | None, Earlier(4096)] = Field(
        None, ge=1, description="cap on each reply; without one, a cut reply gets more room"
    )
    scratchpad: Annotated[bool | None, Earlier(True)] = Field(
        True, description="a reply opens with private reasoning"
    )
    schemas: Annotated[Literal["shared", "separate"], Earlier("separate")] = Field(
        "shared", description="whether a turn's steps share one reply schema, for caching"
    )
    seed: int = Field(0, description="seeds every draw that the game and the bots make")
    prompt: dict[str, str] = Field(
        {}, description="prompt.NAME=FILE replaces a prompt; the condition holds the file's hash"
    )
    protocol: Protocol = Field("free", description=PROTOCOL_HELP)
    memory: Memory = Field("none", description=MEMORY_HELP)
    routing: Routing = Field("broadcast", description=ROUTING_HELP)
    claims: Annotated[Literal["auto", "on", "off"], Earlier("auto")] = Field(
        "auto", description="facts may be stated as data; auto is on where a bot listens"
    )
    instructions: Annotated[str | None, Earlier(None)] = Field(
        None, description="instructions[.SEAT]=FILE or text:WORDS adds private text to a brief"
    )
    moderator: Annotated[str | None, Earlier(None)] = Field(
        None, description="the player who hears public talk, and speaks after each round"
    )
    whispers: Annotated[str | None, Earlier(None)] = Field(
        None, description="SEAT+SEAT, or all: who may also send private messages"
    )
    # By `KEY.SEAT`. In a stored condition these stand beside the other settings.
    by_seat: dict[str, Any] = Field({}, exclude=True)

    @field_validator("max_tokens", "instructions", "moderator", "whispers", mode="before")
    @classmethod
    def _none_is_off(cls, given: Any) -> Any:
        """So that an axis can hold the condition without it."""
        return None if str(given).strip().lower() in OFF else given

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if (name := given.get("preset")) is not None:
            if name not in cls.PRESETS:
                raise ValueError(f"unknown preset {name!r}. {suggest(str(name), cls.PRESETS)}")
            preset = dict(zip(TALK_AXES, cls.PRESETS[name], strict=True))
            for key, value in preset.items():
                if given.get(key, value) != value:
                    raise ValueError(f"preset={name} means {key}={value}, not {given[key]}")
            return given | preset
        # A default gives way to the routing that was asked for; an explicit choice is refused.
        routing = given.get("routing", cls.model_fields["routing"].default)
        fallbacks = {"protocol": "free"} if routing == "none" else {}
        if routing != "broadcast" and cls.model_fields["memory"].default == "shared":
            fallbacks["memory"] = "private"
        return fallbacks | given

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.routing == "none" and self.protocol == "structured":
            raise ValueError("protocol=structured shapes messages, and routing=none sends none")
        if self.memory == "shared" and self.routing != "broadcast":
            raise ValueError(
                f"memory=shared shows every seat what routing={self.routing} is meant to keep from "
                "it. Use routing=broadcast or memory=private"
            )
        return self

    def require_room(self, seats: int) -> None:
        if seats == 1 and (self.protocol, self.memory, self.routing) != PLAIN_TALK:
            raise InputError(
                "a single seat talks to nobody, so protocol, memory and routing do nothing."
            )
        if seats == 1 and (self.moderator or self.whispers):
            raise InputError("a single seat talks to nobody, so it takes no moderator or whispers.")
        if self.moderator and self.routing == "none":
            raise InputError("routing=none leaves a moderator no talk to hear.")
        if seats == 2 and self.routing == "random":
            raise InputError(
                "with two seats there is nobody to draw, so routing=random is broadcast."
            )

    def explain(self, prompts: Prompts) -> str:
        """The rules of these mechanisms, or nothing for plain talk."""
        names = [f"routing_{self.routing}"]
        if not self.KEPT_BY_CODE:
            names += [f"protocol_{self.protocol}", f"memory_{self.memory}"]
        return "\n".join(prompts.fill(name) for name in names if name in prompts.templates)

    def judge_player(self) -> str | None:
        """The model that answers a `Consult` with no seat, in families that have a judge."""
        return None

    def own(self, seat: str) -> dict[str, Any]:
        """What is set for this seat alone."""
        keys = (key.rpartition(".") for key in self.by_seat)
        return {key: self.by_seat[f"{key}.{who}"] for key, _, who in keys if who == seat}

    def whisper_partners(self, seat: str, seats: Sequence[str]) -> list[str]:
        groups = (
            [seats]
            if self.whispers == "all"
            else (g.split("+") for g in (self.whispers or "").split("/"))
        )
        partners = {other for group in groups if seat in group for other in group}
        return [other for other in seats if other in partners - {seat} and seat in seats]

    def condition(self, **options: Any) -> dict[str, Any]:
        return self.model_dump(mode="json", **options) | self.by_seat

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return cls.model_construct().model_dump(mode="json", exclude=set(cls.OF_THE_GAME))

    @classmethod
    def earlier(cls) -> dict[str, Any]:
        """What each setting was in an episode that does not record it."""
        return cls.defaults() | {
            name: mark.value
            for name, setting in cls.model_fields.items()
            for mark in setting.metadata
            if isinstance(mark, Earlier)
        }


def preset_field() -> Any:
    """Declare `preset: str | None = preset_field()` beside `PRESETS`."""
    return Field(
        None, exclude=True, description="a source's name for a combination of these settings"
    )
