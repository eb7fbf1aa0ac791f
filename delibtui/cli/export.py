"""`delib export`."""

import math
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from delibtui.cli.options import Db, GameCode, Judges, Reveal
from delibtui.errors import InputError

if TYPE_CHECKING:
    from delibtui.store.database import Store
    from delibtui.training.decisions import Decisions

NO_REPLIES = "No finished episode has an accepted reply that passes these filters."
LONG_LINES = "In TRL set max_length=None, since its default cuts each line at 1,024 tokens."
NO_PAIRS = (
    "No pairs. One needs two replies to the same prompt, against the same other players, that led "
    "to different payoffs. Make some with: delib fork RUN --turns 2 --repeats 4 --temperature 1"
)


def export(
    runs: Annotated[list[str], Argument(metavar="RUN", help="The runs to export.")],
    form: Annotated[
        Literal["jsonl", "csv", "moves", "sft", "preferences", "participants", "bonuses"],
        Option("--format", help="What to print, as described above."),
    ] = "jsonl",
    calls: Annotated[
        bool, Option("--calls", help="Print each request and raw reply, marked accepted or not.")
    ] = False,
    players: Annotated[
        list[str] | None,
        Option(
            "-m",
            "--player",
            metavar="PLAYER",
            help="Keep only this player's moves, replies or calls.",
        ),
    ] = None,
    seats: Annotated[
        list[str] | None,
        Option(
            "--seat", metavar="SEAT", help="Keep only this seat's, by its id or its role's name."
        ),
    ] = None,
    min_payoff: Annotated[
        float | None, Option(help="Keep only replies whose seat got at least this much.")
    ] = None,
    min_margin: Annotated[
        float | None, Option(help="Keep only pairs whose mean payoffs are this far apart.")
    ] = None,
    judges: Judges = None,
    reveal: Reveal = False,
    db: Db = None,
    code: GameCode = None,
) -> None:
    """Print episodes, moves, calls or training data. Of episodes, only JSON holds the events.

    moves is CSV with one row a move.

    For a run of `delib serve`, participants is CSV with one row a person, and bonuses is the file
    for Prolific's bulk payment. Only these two print outside ids.

    sft gives accepted replies with their prompts. preferences pairs replies to one prompt by the
    payoffs that followed; `delib fork RUN` makes such replies.
    """
    from delibtui.cli.output import print_json, say, warn
    from delibtui.datasets.loose import load_games
    from delibtui.episodes.marked_calls import marked_calls
    from delibtui.episodes.open_games import withheld_notice
    from delibtui.episodes.selection import Selection
    from delibtui.episodes.transcript import load_transcript
    from delibtui.labels.metrics import Labels
    from delibtui.output.csv_rows import EPISODE_COLUMNS, episode_record
    from delibtui.output.export import episode_json
    from delibtui.output.moves import write_moves
    from delibtui.output.tables import write_csv
    from delibtui.store.database import Store
    from delibtui.store.episodes import list_episodes, require_runs
    from delibtui.training.decisions import Decisions

    training = form in ("sft", "preferences")
    if calls and form != "jsonl":
        raise InputError(f"--calls prints JSON lines of its own, so leave out --format {form}.")
    if (players or seats) and not (training or calls or form == "moves"):
        raise InputError(
            "--player and --seat go with --calls, or --format moves, sft or preferences."
        )
    if judges and (calls or form not in ("jsonl", "csv")):
        raise InputError("--judge chooses the labels of episodes, so it goes with jsonl or csv.")
    _require_number("--min-payoff", min_payoff, training, "sft or preferences")
    _require_number("--min-margin", min_margin, form == "preferences", "preferences")
    if min_margin is not None and min_margin < 0:
        raise InputError(f"--min-margin is a distance, so it cannot be {min_margin:g}.")
    load_games(code or ())
    with Store(db, create=False) as store:
        if form in ("participants", "bonuses"):
            _print_people(store, require_runs(store, runs), form)
            return
        episodes = list_episodes(store, runs)
        selection = Selection(players or (), seats or ())
        selection.require_among(store, episodes)
        if not (reveal or training) and (notice := withheld_notice(episodes)):
            warn(notice)
        if training:
            decisions = Decisions(store, episodes, selection)
            least = -math.inf if min_payoff is None else min_payoff
            _print_training(decisions, form, least, min_margin or 0)
        elif form == "moves":
            write_moves(store, episodes, selection, sys.stdout, reveal)
        elif calls:
            lines = (
                marked.as_json(episode)
                for episode in episodes
                for transcript in [load_transcript(store, episode, reveal=reveal)]
                for marked in marked_calls(store, transcript)
                if selection.made(marked.call, transcript)
            )
            if not _print_lines(lines):
                say("There are no such calls. Only a model that delib itself asks makes any.")
        else:
            labelled = map(Labels(store, episodes, judges or ()).added_to, episodes)
            if form == "csv":
                records = [episode_record(episode, reveal=reveal) for episode in labelled]
                write_csv(records, sys.stdout, EPISODE_COLUMNS)
            else:
                for episode in labelled:
                    print_json(episode_json(load_transcript(store, episode, reveal=reveal)))


def _require_number(flag: str, value: float | None, applies: bool, forms: str) -> None:
    if value is not None and not applies:
        raise InputError(f"{flag} goes with --format {forms}.")
    if value is not None and not math.isfinite(value):
        raise InputError(f"{flag} needs a finite number, and not {value:g}.")


def _print_people(store: "Store", runs: list[str], form: str) -> None:
    from delibtui.cli.output import say
    from delibtui.output.participants import PARTICIPANT_COLUMNS, bonus_lines, participant_records
    from delibtui.output.tables import write_csv

    if form == "participants":
        records = [record for run in runs for record in participant_records(store, run)]
        write_csv(records, sys.stdout, PARTICIPANT_COLUMNS)
    elif lines := bonus_lines(store, runs):
        print(*lines, sep="\n")
    else:
        say("There is no bonus to pay.")


def _print_training(decisions: "Decisions", form: str, payoff: float, margin: float) -> None:
    from delibtui.cli.output import say, warn
    from delibtui.training.exports import preference_lines, sft_lines

    sft = form == "sft"
    count = _print_lines(
        sft_lines(decisions, payoff) if sft else preference_lines(decisions, payoff, margin)
    )
    for what, left_out in decisions.left_out.items():
        warn(f"Left out, {what}: {left_out:,}.")
    if count:
        say(f"{'Replies' if sft else 'Pairs'} written: {count:,}. {LONG_LINES}", "dim")
    else:
        warn(NO_REPLIES if sft else NO_PAIRS)


def _print_lines(lines: Iterable[dict[str, Any]]) -> int:
    from delibtui.cli.output import print_json

    count = 0
    for line in lines:
        print_json(line)
        count += 1
    return count
