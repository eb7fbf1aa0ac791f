"""runs.db: every episode, event and call, committed as it happens."""
