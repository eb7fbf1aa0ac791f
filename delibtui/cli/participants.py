"""`delib withdraw` and `relink`."""

import sys
from typing import Annotated

from typer import Argument, Exit, Option

from delibtui.cli.options import Db

Run = Annotated[str, Argument(metavar="RUN", help="The study's run.")]
Person = Annotated[str, Argument(metavar="ID", help="Their outside id, or their pseudonym.")]


def withdraw(
    run: Run,
    given: Person,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    db: Db = None,
) -> None:
    """Erase a participant's id, their answers, and all that was said in their games."""
    from delibtui.cli.output import say, warn
    from delibtui.people import withdrawal
    from delibtui.people.roll import require_served
    from delibtui.store.database import Store
    from delibtui.store.erasure import episodes_with

    with Store(db, create=False) as store:
        person = withdrawal.find_participant(store, run, given)
        currency, earned = require_served(store, run).people.get("currency", ""), person.bonus
        if earned:
            warn(
                f"{person.name} has earned a bonus of {currency}{earned:.2f}. If it is still owed, "
                "pay it by hand: the bonus file cannot name an id that is gone."
            )
        count = len(episodes_with(store, person))
        if not (yes or _agrees(f"Erase {person.name}, and {_episodes(count)}, for good?")):
            say("Nothing was changed.")
            raise Exit(1)
        done = withdrawal.withdraw(store, person)
    if done.person.bonus != earned:
        warn(f"With the game that has just ended, the bonus is {currency}{done.person.bonus:.2f}.")
    say(f"Erased the id and the answers of {person.name}.")
    if ids := [episode.id for episode in done.episodes]:
        say(
            f"Erased all moves, words, prompts, replies and labels of {_episodes(len(ids))}"
            f", which no mean now counts: {', '.join(ids)}. "
            "The bill stays, and so do the others' answers and bonuses."
        )
    if not done.is_scrubbed:
        warn(
            f"Another program is reading {store.path}, so the old bytes are still on the disk. "
            f"Close it, and finish with: delib withdraw {run} {person.name}"
        )
        raise Exit(1)
    say("Exports, reports and copies of the database that you made earlier still hold them.")


def _episodes(count: int) -> str:
    return f"{count:,} episode{'s' * (count != 1)}"


def _agrees(question: str) -> bool:
    """A pipe is not asked."""
    if not (sys.stdin and sys.stdin.isatty()):
        return True
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def relink(run: Run, given: Person, db: Db = None) -> None:
    """Print a link with which a participant goes on in another web browser."""
    from delibtui.cli.output import say
    from delibtui.people import withdrawal
    from delibtui.store.database import Store

    with Store(db, create=False) as store:
        person = withdrawal.find_participant(store, run, given)
        print(withdrawal.relink(store, person))
    say(
        "Put the study's address before that, as in https://study.example.org/s/..., and send it "
        f"to {person.name} alone. The web browser that opens it gets their seat."
    )
