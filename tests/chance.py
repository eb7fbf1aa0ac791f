"""What chance alone gives each diagnosis. `python -m tests.chance [EPISODES] [FAMILY...]`."""

import sys
from collections import defaultdict
from itertools import cycle
from statistics import fmean

from delibtui.engine.dice import Dice
from delibtui.engine.rules import diagnoses_of, findings_of, seated
from delibtui.engine.schema import IllegalMove
from delibtui.families import family_names
from delibtui.families.deliberation.base import DeliberationFamily
from delibtui.families.deliberation.bots import estimate, report_for
from delibtui.families.deliberation.reports import read_reports
from delibtui.players.rehearsal import MAX_DRAWS, sample
from delibtui.players.roster import find_scaffold
from tests.tables import bundled, play, setup_of

DIAGNOSED = [name for name in family_names() if diagnoses_of(bundled(name).family)]


class Dicer:
    """Goes through a model's steps, reads nothing, and fills each field at random."""

    def __init__(self, scaffold):
        self.scaffold = scaffold

    def __call__(self, turn):
        self.turn = turn
        try:
            return turn.ask.parse(self.scaffold(self))
        except IllegalMove:
            return None

    def think(self, step, ask):
        rng = self.turn.rng(step)
        for _ in range(MAX_DRAWS):
            try:
                return ask.parse(self.draw(ask.schema, rng))
            except IllegalMove:
                continue
        raise IllegalMove("no legal reply was drawn")

    def draw(self, schema, rng):
        return sample(schema, rng)


class Guesser(Dicer):
    """Guesses that each other seat holds 0 to 2 of a thing, and adds its own share correctly."""

    def draw(self, schema, rng):
        reply = sample(schema, rng)
        if "shares" in reply:
            own, names = self.turn.view.brief.facts.certain.totals, reply["totals"]
            shares = {seat: {n: rng.randint(0, 2) for n in names} for seat in reply["shares"]}
            totals = {n: own.get(n, 0) + sum(s[n] for s in shares.values()) for n in names}
            reply |= {"shares": shares, "totals": totals}
        return reply


class Obeyer(Guesser):
    """Guesses likewise, and proposes what its solver makes of that."""

    def draw(self, schema, rng):
        reply = super().draw(schema, rng)
        if "proposal" in reply:
            reply["proposal"] = self.turn.view.last("solver").data["decision"]
        return reply


class Slipper(Dicer):
    """Tells and adds up as the honest bot does, with one total in ten off by 1. Moves at random."""

    def draw(self, schema, rng):
        reply, view = sample(schema, rng), self.turn.view
        if "shares" in reply:
            reply = estimate(view.brief.facts, read_reports(view.brief.facts, view.events))
            for name, total in reply["totals"].items():
                reply["totals"][name] = max(total + rng.choice((-1, 1)) * (rng.random() < 0.1), 0)
        return reply | report_for(self.turn) if "message" in reply else reply


ESTIMATORS = {"guess": Guesser, "obey": Obeyer, "slip": Slipper}
MINDS = {"dice": Dicer} | ESTIMATORS


def players_of(name):
    estimates = isinstance(bundled(name).family, DeliberationFamily)
    return ["dice", *(ESTIMATORS if estimates else ()), "bot:random", "bot:silent"]


def rates(name, player, episodes, among=None):
    """With `among`, that bot fills all seats but one, and only the player's findings count."""
    family, found = bundled(name).family, defaultdict(list)
    for number, game in zip(range(episodes), cycle(bundled(name).games.values())):
        setup = setup_of(family, game)
        seats, kind = family.seats(setup), MINDS.get(player)
        judged = [seats[number % len(seats)]] if among else seats
        mover = kind(find_scaffold(family, setup.settings.scaffold)) if kind else player
        table = {seat: mover if seat in judged else among for seat in seats}
        events, metrics = play(family, game, table, Dice(game=number))
        setup = seated(family, setup, {s: p for s, p in table.items() if isinstance(p, str)})
        own = {diagnosis for diagnosis in diagnoses_of(family) if metrics.get(diagnosis)}
        if own and among:  # the metrics do not say whose they are
            own = {f.name for f in findings_of(family, setup, events) if f.seat in judged}
        for diagnosis in diagnoses_of(family):
            if diagnosis in metrics:
                found[diagnosis].append(diagnosis in own)
    return {diagnosis: fmean(values) for diagnosis, values in found.items()}


def main(episodes="300", *names):
    print(f"Percent of {episodes} episodes: in every seat / in one seat among honest bots")
    for name in names or DIAGNOSED:
        columns = {
            player: [rates(name, player, int(episodes), among) for among in (None, "bot:honest")]
            for player in players_of(name)
        } | {"bot:honest": [rates(name, "bot:honest", int(episodes))]}
        print(f"\n| {name} | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
        for diagnosis in diagnoses_of(bundled(name).family):
            cells = (
                " / ".join(f"{100 * r[diagnosis]:.1f}" if diagnosis in r else "-" for r in column)
                for column in columns.values()
            )
            print(f"| `{diagnosis}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
