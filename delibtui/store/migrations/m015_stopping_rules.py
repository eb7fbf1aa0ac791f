"""Runs that stop early."""

from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute(
        """CREATE TABLE stopping_rules (  -- fixed before a run's first game
    run TEXT PRIMARY KEY REFERENCES runs (name),
    rule TEXT NOT NULL  -- JSON: the baseline, the metric, and each dataset's games and looks
)"""
    )
    db.execute(
        "ALTER TABLE episodes ADD COLUMN level_share REAL"
        " /* of the 5%, what planned looks left for its arm's tests and intervals; null for all */"
    )
