"""Ballots, and the rules that turn them into a decision."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from delibtui.engine.events import Move
from delibtui.engine.schema import Choice, IllegalMove, Record, Several
from delibtui.engine.script import Ask

VotingRule = Literal["plurality", "majority", "unanimity", "approval", "borda", "chair"]
Ties = Literal["none", "chair"]
Ballot = Sequence[str]  # the options that a voter names, its favourite first; empty to abstain

VOTE, APPROVE, RANKING = "vote", "approve", "ranking"


@dataclass(frozen=True)
class Tally:
    """The result of `Election.count`."""

    points: Mapping[str, float]  # for each option
    tied: Sequence[str]  # the options that share the lead, if several do
    winner: str | None  # before any veto
    vetoed_by: Sequence[str]

    @property
    def decision(self) -> str | None:
        return None if self.vetoed_by else self.winner


@dataclass(frozen=True)
class Election:
    """One vote among `options`. `weights` has every voter, and the first is the chair."""

    options: Sequence[str]
    weights: Mapping[str, float]
    rule: VotingRule = "plurality"
    vetoes: Collection[str] = ()
    ties: Ties = "none"

    @property
    def field(self) -> str:
        """The one field of a move that casts a ballot."""
        return {"approval": APPROVE, "borda": RANKING}.get(self.rule, VOTE)

    def ask(self, prompt: str, **more: Any) -> Ask:
        """A request for a ballot. `more` has other fields of an `Ask`."""
        option = Choice(tuple(self.options))
        fields = {
            VOTE: option,
            APPROVE: Several(option, help="All that you approve of, your favourite first"),
            RANKING: Several(option, help="Every option, from best to worst"),
        }
        check = self._require_whole_ranking if self.field == RANKING else None
        return Ask(Record({self.field: fields[self.field]}), prompt, check=check, **more)

    def _require_whole_ranking(self, move: Move) -> None:
        if missing := [option for option in self.options if option not in move[RANKING]]:
            raise IllegalMove(f"rank every option once: it leaves out {', '.join(missing)}")

    def ballot(self, move: Move | None) -> list[str]:
        """The ballot in a move. A forfeit abstains."""
        if move is None:
            return []
        return [move[VOTE]] if self.field == VOTE else list(move[self.field])

    def move(self, preferred: Sequence[str], approved: int = 1) -> Move:
        """A sincere ballot, for a bot that has put every option in order."""
        ballots = {VOTE: preferred[0], APPROVE: [*preferred[:approved]], RANKING: [*preferred]}
        return {self.field: ballots[self.field]}

    def count(self, ballots: Mapping[str, Ballot]) -> Tally:
        """A voter with no ballot abstains."""
        cast = {voter: ballots.get(voter, ()) for voter in self.weights}
        # As written, so that weights of 0.1 and 0.2 tie with one of 0.3.
        weights = {voter: Fraction(str(weight)) for voter, weight in self.weights.items()}
        points = dict.fromkeys(self.options, Fraction(0))
        for voter, ballot in cast.items():
            for place, option in enumerate(ballot, 1):
                worth = len(self.options) - place if self.rule == "borda" else 1
                points[option] += weights[voter] * worth

        chairs = next(iter(cast.values()))
        if self.rule == "chair":
            leaders = list(chairs)
        elif self.rule == "unanimity":
            leaders = [o for o in self.options if all(o in ballot for ballot in cast.values())]
        elif self.rule == "majority":
            leaders = [o for o in self.options if 2 * points[o] > sum(weights.values())]
        else:
            most = max(points.values())
            leaders = [o for o in self.options if points[o] == most > 0]

        tied = leaders if len(leaders) > 1 else []
        if tied:
            leaders = [o for o in chairs if o in tied] if self.ties == "chair" else []
        winner = leaders[0] if leaders else None
        vetoed_by = [
            voter
            for voter, ballot in cast.items()
            if winner is not None and voter in self.vetoes and winner not in self._backed(ballot)
        ]
        return Tally({o: float(total) for o, total in points.items()}, tied, winner, vetoed_by)

    def _backed(self, ballot: Ballot) -> Ballot:
        return ballot[:-1] if self.rule == "borda" else ballot
