"""Protocol, memory and routing: MASBench's three axes, as settings that any family can take."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from delibtui.engine.events import Brief, FactsT
from delibtui.engine.family import Settings
from delibtui.engine.prompts import Prompts
from delibtui.errors import InputError, suggest

Protocol = Literal["free", "structured"]
Memory = Literal["none", "private", "shared"]
Routing = Literal["none", "broadcast", "random", "gated"]

PROTOCOL_HELP = "the shape of a message"
MEMORY_HELP = "what is kept for a seat between turns"
ROUTING_HELP = "who hears a message"

TALK_TEMPLATES = {
    "mechanisms": "# Messages in this game\nWhere these rules differ from those above, these hold.",
    "protocol_structured": (
        "A message has parts. Put each thing that you know in `facts`, as one short statement "
        "that can be read alone. Put what you need to know in `question`, and anything else in "
        "`message`."
    ),
    "memory_private": (
        "What you write in `notes` is shown to you on your next turn, and to nobody else. New "
        "notes replace the old; leave them empty to keep the old."
    ),
    "memory_shared": (
        "Every statement in `facts` goes on a numbered board that all seats see, under its "
        "author's name. Nobody checks it. Post each fact once, and say whose it is."
    ),
    "routing_none": "No messages can be sent in this game.",
    "routing_random": "Each message goes to one seat, which is drawn at random and named to you.",
    "routing_gated": "Each message goes to the one seat that you name in `to`, or to nobody.",
    "recipient": "Your message this turn goes to $seat only.",
    "reachable": "You can send to: $seats.",
    "unreachable": "Nobody can hear you this turn.",
    "gate": "Step: gate. Decide whether a message is worth sending, and to whom.",
}


class TalkSettings(Settings):
    # A published name for a combination. It is an alias, so it is no part of the condition.
    PRESETS: ClassVar[Mapping[str, tuple[Protocol, Memory, Routing]]] = {}

    protocol: Protocol = Field("free", description=PROTOCOL_HELP)
    memory: Memory = Field("none", description=MEMORY_HELP)
    routing: Routing = Field("broadcast", description=ROUTING_HELP)

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if (name := given.get("preset")) is not None:
            if name not in cls.PRESETS:
                raise ValueError(f"unknown preset {name!r}. {suggest(str(name), cls.PRESETS)}")
            preset = dict(zip(("protocol", "memory", "routing"), cls.PRESETS[name], strict=True))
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
        """For `Family.verify`, since this depends on the size of the table."""
        if seats == 1 and (self.protocol, self.memory, self.routing) != (
            "free",
            "none",
            "broadcast",
        ):
            raise InputError(
                "a single seat talks to nobody, so protocol, memory and routing do nothing."
            )
        if seats == 2 and self.routing == "random":
            raise InputError(
                "with two seats there is nobody to draw, so routing=random is broadcast."
            )

    def explain(self, prompts: Prompts, *, kept_by_code: bool = False) -> str:
        """The rules of these mechanisms, or nothing for plain talk."""
        names = [f"routing_{self.routing}"]
        if not kept_by_code:
            names += [f"protocol_{self.protocol}", f"memory_{self.memory}"]
        return "\n".join(prompts.fill(name) for name in names if name in prompts.templates)

    def explained(self, brief: Brief[FactsT]) -> Brief[FactsT]:
        """For a family whose rules describe plain talk: the same brief, with what differs here."""
        if not (changes := self.explain(brief.prompts)):
            return brief
        return replace(
            brief, rules=f"{brief.rules}\n\n{brief.prompts.fill('mechanisms')}\n{changes}"
        )


def preset_field() -> Any:
    """Declare `preset: str | None = preset_field()` beside `PRESETS`."""
    return Field(None, exclude=True, description="a published name for the three settings above")
