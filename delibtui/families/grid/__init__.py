"""MASBench's grid game: a team gathers items in fog and delivers them to tables."""
