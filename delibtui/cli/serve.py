"""`delib serve`."""

import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from delibtui.cli.consent import consent_from
from delibtui.cli.options import ConfigFile, Db, Trust
from delibtui.errors import InputError, user_path

if TYPE_CHECKING:
    from delibtui.people.host import Host

STAGES = {"lobby": "waiting", "completed": "done", "survey": "at the survey"}


def serve(
    file: Annotated[
        Path, Argument(metavar="STUDY.toml", help="A study with human seats and a [people] table.")
    ],
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets other machines connect.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, help="The port to listen on. 0 takes any that is free.")
    ] = 8000,
    db: Db = None,
    config: ConfigFile = None,
    trust: Trust = False,
) -> None:
    """Let people play a study in their web browsers. It prints their link.

    To start, offline: delib init --people
    """
    from delibtui.cli.output import say, warn
    from delibtui.people.serving import serving
    from delibtui.people.study import read_people_study

    try:
        from delibtui.web import server
    except ModuleNotFoundError as error:
        raise InputError(
            f"`delib serve` needs {error.name}. Install delib again with the extra `web`, as in: "
            'pip install ".[web]"'
        ) from None
    command = shlex.join(["delib", *sys.argv[1:]])
    study = read_people_study(user_path(file), consent_from(trust), db, config, command)
    with server.listen(host, port) as listener, serving(study, warn) as served:
        (secret, people), (preview, _) = served.hosts.items()
        origin = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"{origin}/s/{secret}/", flush=True)
        needs = study.procedure.id_parameter
        say(f"That is the participants' link{f', to which each adds ?{needs}=ID' * bool(needs)}.")
        say(f"Walk through it yourself, without using a place: {origin}/s/{preview}/")
        where = f" --db {shlex.quote(str(study.db))}" if study.db else ""
        say(f"Watch with: delib view {shlex.quote(people.run)}{where}")
        if usd := served.game_cost.likely.usd * study.procedure.games_each:
            say(f"One table's games may cost up to about ${usd:.2f}.")
        if served.game_cost.unmeasured and (
            study.options.budget_usd or study.options.budget_tokens
        ):
            say("Walk through it first: until a model's cost is known, fewer are let in at once.")
        say("Ctrl-C stops it. The same command goes on where everyone was, with the same link.")
        said = ""

        def report() -> None:
            nonlocal said
            if (line := _standing(people)) != said:
                say(said := line, "dim")

        server.serve(served, listener, warn, report)
        say("Stopping, once the calls that are under way are stored. Ctrl-C again loses them.")


def _standing(host: "Host") -> str:
    with host.lock:
        people = list(host.everyone.values())
    stages = Counter(
        STAGES.get(p.ending or p.page)
        or ("gone" if p.ending else "playing" if p.arm else "reading")
        for p in people
    )
    held = sum(person.holds_place for person in people)
    counts = (f"{count} {stage}" for stage, count in sorted(stages.items()))
    return " · ".join([f"{held} of {host.procedure.places} places", *counts])
