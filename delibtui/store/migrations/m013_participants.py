"""People who take part from a browser, and what any person's seat keeps between moves."""

from sqlite_utils import Database

STATEMENTS = (
    """CREATE TABLE served_runs (  -- those of `delib serve`
    run TEXT PRIMARY KEY REFERENCES runs (name),
    secret TEXT,  -- in its link; null where the run was merged in
    people TEXT NOT NULL,  -- JSON: the study's [people] table, with its texts in full
    ranges TEXT NOT NULL,  -- JSON: each survey metric's least and most
    served_at TEXT  -- when its server last ran
)""",
    """CREATE TABLE participants (
    name TEXT PRIMARY KEY,  -- a pseudonym
    run TEXT NOT NULL REFERENCES runs (name),
    page TEXT NOT NULL,
    ending TEXT,  -- set once the page is exit
    arm TEXT,  -- with repeat, the group that it was seated in
    repeat INTEGER,
    game_list INTEGER,  -- which of the arm's; a group that replaces another has the same
    seat TEXT,
    episode TEXT,  -- its latest
    met_fault INTEGER NOT NULL,  -- 1 if a fault ended its games, so that its place is offered again
    quiz_tries INTEGER NOT NULL,
    answers TEXT NOT NULL,  -- JSON: survey question to answer
    bonuses TEXT NOT NULL,  -- JSON: episode to amount
    awaited TEXT NOT NULL,  -- what it has had `waited_s` for, while the server ran
    waited_s REAL NOT NULL,
    joined_at TEXT NOT NULL,
    seen_at TEXT NOT NULL,
    ended_at TEXT,
    withdrawn_at TEXT,
    cookie_hash TEXT,
    link_hash TEXT  -- of a new link that the researcher issued
)""",
    "CREATE INDEX participants_by_run ON participants (run)",
    """CREATE TABLE outside_ids (  -- such as Prolific's; no other table has them
    participant TEXT PRIMARY KEY REFERENCES participants (name),
    run TEXT NOT NULL,
    id TEXT NOT NULL,
    UNIQUE (run, id)
)""",
    """CREATE TABLE seat_states (  -- of a person's seat, until the episode ends
    episode TEXT NOT NULL REFERENCES episodes (id),
    seat TEXT NOT NULL,
    moves INTEGER NOT NULL,  -- those that it had made; the rest is void after one more
    took_s REAL NOT NULL,
    notes TEXT NOT NULL,  -- JSON: private steps, to be stored with its next move
    draft TEXT,  -- JSON: its unsent move
    UNIQUE (episode, seat)
)""",
    """INSERT INTO seat_states
    SELECT episodes.id, seated.key, (
        SELECT count(*) FROM events
        WHERE episode = episodes.id AND seat = seated.key AND kind IN ('move', 'forfeit')
    ), 0, '[]', draft
    FROM episodes, json_each(players) AS seated
    WHERE draft IS NOT NULL AND status != 'done' AND seated.value || ':' GLOB 'human:*'""",
    "UPDATE episodes SET draft = NULL WHERE draft IS NOT NULL",
    "ALTER TABLE episodes ADD COLUMN participants TEXT /* JSON: seat to pseudonym */",
    "ALTER TABLE episodes ADD COLUMN dropouts TEXT /* JSON: seat to its turn and stand-in */",
    "ALTER TABLE move_times ADD COLUMN keys INTEGER /* null unless a browser counted them */",
    "ALTER TABLE move_times ADD COLUMN pastes INTEGER",
    "ALTER TABLE move_times ADD COLUMN tab_switches INTEGER",
)


def migrate(db: Database) -> None:
    for statement in STATEMENTS:
        db.execute(statement)
