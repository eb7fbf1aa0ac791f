"""Survey answers as metrics of the games that their authors played."""

from statistics import fmean

from delibtui.people.procedure import SURVEY, Procedure
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import select_episodes
from delibtui.store.participants import select_participants


def store_survey_metrics(store: Store, procedure: Procedure, run: str, pseudonym: str) -> None:
    """For each whole episode of this participant, the means over its people who answered."""
    theirs = """run = ? AND status = 'done' AND instr(participants, ?)"""
    at_table = "name IN (SELECT value FROM json_each(?))"
    with store.transaction():
        for episode in select_episodes(store, theirs, (run, to_json(pseudonym))):
            figures: dict[str, list[float]] = {}
            for person in select_participants(store, at_table, to_json(episode.participants)):
                for name, value in procedure.survey_figures(person.answers).items():
                    figures.setdefault(name, []).append(value)
            others = {k: v for k, v in episode.metrics.items() if not k.startswith(f"{SURVEY}.")}
            metrics = others | {name: fmean(values) for name, values in figures.items()}
            update = "UPDATE episodes SET metrics = ? WHERE id = ?"
            store.write(update, (to_json(metrics), episode.id))
