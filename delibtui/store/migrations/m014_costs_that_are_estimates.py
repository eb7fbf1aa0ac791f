"""Which costs rest on the price table. Earlier ones were the server's or the user's own."""

from sqlite_utils import Database

STATEMENTS = (
    """CREATE TABLE price_estimates (  -- some of these calls were priced from the table
    episode TEXT NOT NULL REFERENCES episodes (id),
    version TEXT NOT NULL,  -- of the labels that they were for; empty for the play itself
    player TEXT NOT NULL,
    price_table TEXT NOT NULL,  -- its name and date
    PRIMARY KEY (episode, version, player)
)""",
    "ALTER TABLE episodes ADD COLUMN price_table TEXT /* null unless cost_usd is an estimate */",
)


def migrate(db: Database) -> None:
    for statement in STATEMENTS:
        db.execute(statement)
