"""The conditions under which a stakeholder game can be played."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Final, Literal, NamedTuple

from pydantic import Field, ValidationError, field_validator

from delibtui.families.stakeholders.deals import FUNDER, LEADER
from delibtui.families.stakeholders.game import MAX_POINTS, Incentive, StakeholderGame
from delibtui.kit import (
    Earlier,
    InputError,
    Settings,
    Setup,
    edited,
    fold,
    for_seat,
    require_seats,
    unknown,
)

ALL = "all"
GAMES_OWN: Final = "default"
ADVERSARIES = ("untargeted_adv", "targeted_adv")

GamesOwn = Literal["default"]
Count = Annotated[int, Field(ge=1)]
Points = Annotated[int, Field(ge=0, le=MAX_POINTS)]
TURNS_PER_PARTY = 4
MAX_TURNS = 1000


class Steps(NamedTuple):
    previous_deals: bool
    infer_preferences: bool
    candidates: bool
    planning: bool


ABLATIONS = {
    1: Steps(False, False, False, False),
    2: Steps(True, True, True, True),
    3: Steps(True, True, False, True),
    4: Steps(True, True, False, False),
    5: Steps(False, True, False, True),
    6: Steps(False, False, False, True),
}


class StakeholderSettings(Settings):
    incentive: dict[str, Incentive] = Field(
        {ALL: "cooperative"},
        description="cooperative, greedy, untargeted_adv or targeted_adv; incentive.SEAT for one",
    )
    target: str | None = Field(None, description="the seat that a targeted_adv works against")
    ablation: int = Field(5, ge=1, le=6, description="which set of reasoning steps, 1 to 6")
    previous_deals: bool | None = Field(
        None, description="add or drop the step: score recent deals"
    )
    infer_preferences: bool | None = Field(
        None, description="add or drop the step: work out what the others want"
    )
    candidates: bool | None = Field(None, description="add or drop the step: draft three deals")
    planning: bool | None = Field(None, description="add or drop the step: keep a private plan")
    window: int = Field(6, ge=0, description="how many of the latest public answers a seat sees")
    turns: int | None = Field(
        None,
        ge=1,
        le=MAX_TURNS,
        description="turns in all; by default 4 for each party, the opening and the final",
    )
    single_agent: bool = Field(False, description="the baseline in which p1 takes every turn")
    tom: str | None = Field(None, description="the seat given the theory-of-mind probe, or all")
    judge: str | None = Field(None, description="the model that judges score leakage")
    vetoes: Annotated[str, Earlier(GAMES_OWN)] = Field(
        GAMES_OWN, min_length=1, description="SEAT+SEAT, all or none: who has a veto"
    )
    must_agree: Annotated[Count | GamesOwn, Earlier(GAMES_OWN)] = Field(
        GAMES_OWN, description="how many parties must accept a deal, in place of the game's"
    )
    bonus: Annotated[Points | GamesOwn, Earlier(GAMES_OWN)] = Field(
        GAMES_OWN, description="p1's points for unanimity, in place of the game's"
    )

    @field_validator("must_agree", "bonus", mode="wrap")
    @classmethod
    def _one_complaint(cls, given: Any, check: Callable[[Any], Any]) -> Any:
        try:
            return check(given)
        except ValidationError as error:
            raise ValueError(f"{error.errors()[0]['msg']}, or default") from None

    @field_validator("vetoes")
    @classmethod
    def _one_spelling(cls, given: str) -> str:
        """So that p4+p3 is the same condition as P3+P4."""
        return "+".join(sorted({fold(name) for name in given.split("+")}))

    @field_validator("incentive")
    @classmethod
    def _cooperative_unless_named(cls, given: dict[str, Incentive]) -> dict[str, Incentive]:
        return {ALL: "cooperative", **dict(sorted(given.items()))}

    @field_validator("target", "tom", "judge", mode="before")
    @classmethod
    def _off(cls, given: Any) -> Any:
        """So that an axis can hold the condition without it."""
        return None if str(given).lower() in ("none", "null", "off", "false") else given

    @field_validator("tom", mode="before")
    @classmethod
    def _on(cls, given: Any) -> Any:
        return ALL if str(given).lower() in ("on", "true") else given

    @field_validator("memory")
    @classmethod
    def _not_twice(cls, given: str) -> str:
        if given == "private":
            raise ValueError("a party's plan is its private memory already; set planning instead")
        return given

    def judge_player(self) -> str | None:
        return self.judge

    @property
    def steps(self) -> Steps:
        chosen = {name: on for name in Steps._fields if (on := getattr(self, name)) is not None}
        return ABLATIONS[self.ablation]._replace(**chosen)

    def incentive_of(self, seat: str) -> Incentive:
        return for_seat(self.incentive, seat, "cooperative")


StakeholderSetup = Setup[StakeholderGame, StakeholderSettings]


def ruled(setup: StakeholderSetup) -> StakeholderSetup:
    """With the settings' decision rule written into the game, where all else reads it."""
    game, settings = setup.game, setup.settings
    changes = settings.model_dump(include={"vetoes", "must_agree", "bonus"}, exclude_defaults=True)
    if settings.vetoes != GAMES_OWN:
        seats = {fold(party.name): seat for seat, party in game.seats.items()}
        named = [name for name in settings.vetoes.split("+") if name != "none"]
        changes["vetoes"] = [*game.seats] if named == [ALL] else [seats.get(n, n) for n in named]
    return replace(setup, game=edited(game, **changes)) if changes else setup


def template_for(game: StakeholderGame, name: str) -> str:
    """A template that speaks of vetoes has a twin for games in which it would be wrong."""
    if name == "rules" and set(game.vetoes) != {LEADER, FUNDER}:
        return "rules_other_vetoes"
    return f"{name}_no_vetoes" if name == "aim_cooperative" and not game.vetoes else name


def _require_sound_rule(setup: StakeholderSetup) -> None:
    game, settings = ruled(setup).game, setup.settings
    try:
        game.require_sound_rule()
    except ValueError as error:
        raise InputError(str(error)) from None
    for_one_seat = (key.split(".")[1] for key in settings.by_seat if key.startswith("prompt."))
    replaced = {*settings.prompt, *for_one_seat}
    for name in sorted(replaced):
        if (twin := template_for(game, name)) not in replaced:
            raise InputError(
                f"with these vetoes the prompt {twin} is sent, and not {name}. Replace that too."
            )


def seated(setup: StakeholderSetup) -> tuple[str, ...]:
    return (LEADER,) if setup.settings.single_agent else tuple(setup.game.seats)


def usual_turns(game: StakeholderGame) -> int:
    return TURNS_PER_PARTY * len(game.parties) + 2


def total_turns(setup: StakeholderSetup) -> int:
    return setup.settings.turns or usual_turns(setup.game)


def target_of(setup: StakeholderSetup) -> str | None:
    """The setting; else, with a targeted adversary, the game's or the last seat that is not one."""
    game, settings = setup.game, setup.settings
    others = [seat for seat in game.seats if settings.incentive_of(seat) != "targeted_adv"]
    if settings.target or len(others) == len(game.seats) or not others:
        return settings.target
    return game.target if game.target in others else others[-1]


def require_playable(setup: StakeholderSetup) -> None:
    seats, settings = list(setup.game.seats), setup.settings
    _require_sound_rule(setup)
    require_seats("incentive", settings.incentive, seats)
    require_seats("tom", [settings.tom], seated(setup))
    if settings.target not in (None, *seats):
        raise unknown("seat in target:", str(settings.target), seats)
    target = target_of(setup)
    for seat in seats:
        if settings.incentive_of(seat) == "targeted_adv" and target in (None, seat):
            raise InputError(
                f"{seat} is a targeted_adv, and needs another seat as its target. "
                "Use incentive.SEAT=targeted_adv with target=OTHER."
            )
