"""The conditions under which a menu or an allocation can be played."""

from typing import Literal

from pydantic import Field

from delibtui.kit import Settings

CENTRAL_SEAT = "central"


class DeliberationSettings(Settings):
    scaffold: str = Field("paper", description="paper (four calls a turn) or direct (one)")
    temperature: float | None = Field(0.3, ge=0, description="sampling temperature")
    mode: Literal["deliberate", "central", "full-obs"] = Field(
        "deliberate", description="partial views, one planner who sees all, or talk with all shown"
    )
    tools: bool = Field(True, description="run the solver and the calculator on the seat's belief")
    rounds: int = Field(6, ge=1, le=100, description="how many times each seat may speak")
    max_chars: int = Field(3000, ge=1, description="limit on a message, and on an explanation")
